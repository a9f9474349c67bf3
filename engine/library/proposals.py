"""The library as a supervisor sees it: what is on offer, and which one-off replies are worth approving."""

from collections import defaultdict
from itertools import islice

import numpy as np
import torch

from engine.library.index import Index
from engine.library.library import Library
from engine.privacy.names import without_vocatives
from engine.records import LibraryEntry
from engine.text.acts import NEEDS_CHECK, SUBSTANCE, Act
from engine.text.tokens import SLOT, identity

SAME_ANSWER = 0.55  # the cosine from which a reply would have done for the one that was sent
CONSIDERED, PROPOSED = 3000, 200  # the newest replies that are weighed, and as many as anyone will read
_PERSONAL = int(NEEDS_CHECK | Act.CONDOLENCE)


def entries(library: Library) -> list[LibraryEntry]:
    """List the macros by title, and then each reusable wording, the most used first."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row in reversed(range(len(library.past))):
        if (reply := library.replies[row]).needs is not None:
            rows[" ".join(each.identity for each in reply.sentences)].append(row)
    wordings = []
    for same in sorted(rows.values(), key=len, reverse=True):
        approved = [row for row in same if library.past[row].example.reusable_text]
        ids = tuple(library.past[row].example.id for row in same)
        reply = library.replies[(approved or same)[0]]
        wordings.append(LibraryEntry(reply.text, ids, approved=bool(approved), echoes=bool(reply.needs)))
    macros = sorted(library.macros, key=lambda macro: macro.title.casefold())
    return [LibraryEntry(macro.text, macro=macro) for macro in macros] + wordings


def contradictions(library: Library) -> list[tuple[LibraryEntry, ...]]:
    """Group the entries that state a rule with different numbers, or with and without a negation."""
    texts = {reply.text: reply for reply in library.replies if reply.needs is not None}
    rivals: defaultdict[tuple[str, ...], dict[tuple[str, ...], LibraryEntry]] = defaultdict(dict)
    for entry in entries(library):
        for sentence in texts[entry.text.strip()].sentences:
            if sentence.frame and not sentence.acts & Act.CLAIM:
                rivals[sentence.frame].setdefault(tuple(sentence.words), entry)
    return list(
        dict.fromkeys(tuple(each.values()) for each in rivals.values() if len(set(each.values())) > 1)
    )


def proposals(index: Index) -> list[LibraryEntry]:
    """List the one-off replies that look general, by how many past tickets each would have answered.

    A ticket counts once, and only if its own reply is not reusable, so the list does not repeat itself.
    """
    library = index.library
    unserved = np.flatnonzero(~index.are_reusable)
    newest_first = (row for row in reversed(unserved.tolist()) if _looks_general(library, row))
    general = sorted(islice(newest_first, CONSIDERED))
    replies = torch.from_numpy(library.reply_vectors)
    asked, answered = index.asked[unserved].T, replies[unserved].T
    covers = np.zeros((len(general), len(unserved)), bool)
    for start in range(0, len(general), 256):  # in parts, to bound the memory
        rows = general[start : start + 256]
        alike = (index.asked[rows] @ asked >= index.weights.familiar) & (
            replies[rows] @ answered >= SAME_ANSWER
        )
        covers[start : start + 256] = alike.numpy()
    counts, is_open = covers.sum(1), np.ones(len(unserved), bool)
    found: dict[str, LibraryEntry] = {}
    while len(found) < PROPOSED and counts.max(initial=0) > 0:
        best = len(counts) - 1 - int(counts[::-1].argmax())  # the newest of equals
        reply, served = library.replies[general[best]], covers[best] & is_open
        entry = LibraryEntry(reply.text, (str(reply.origin_id),), would_answer=int(counts[best]))
        found.setdefault(identity(reply.text), entry)
        counts, is_open = counts - covers[:, served].sum(1), is_open & ~served
    return list(found.values())


def _looks_general(library: Library, row: int) -> bool:
    """Say whether a whole reply informs or asks, and says nothing of one customer's case."""
    past, reply = library.past[row], library.replies[row]
    has_blank = set(SLOT.findall(reply.text)) - {"{customer_name}", "{order_number}"}
    has_name = without_vocatives(reply.text) != reply.text  # one that the desk saw too seldom to know
    is_personal = reply.acts & _PERSONAL or has_blank or has_name
    return past.has_start and past.has_end and bool(reply.acts & SUBSTANCE) and not is_personal
