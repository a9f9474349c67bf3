"""Checks spelling against English and the words that the team uses."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from rapidfuzz import process
from rapidfuzz.distance import OSA

from engine.records import Conversation
from engine.text import english
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from suggest_app.workflows.library import StoredLibrary

# A word that is no part of a slot, link, address, handle or code.
WORD = re.compile(r"(?<![\w@#/{'’=])(?<!\w\.)[^\W\d_]+(?:['’][^\W\d_]+)?(?![\w@/}]|[.:'’][\w/])")
_ENDING = re.compile(r"['’](?:s|ll|ve|re|d|m)$")


@dataclass(frozen=True)
class Dictionary:
    """Holds the words that the agent has marked as right."""

    words: list[str] = field(default_factory=list)


def misspelt(text: str, known: Set[str]) -> frozenset[str]:
    return frozenset(word for word in WORD.findall(text) if not _is_right(word, known))


def corrections(word: str, known: Set[str]) -> list[str]:
    """List the five nearest words, by typing distance and then by how common they are."""
    choices = [*english.listed_words(), *known]
    near = process.extract(word.lower(), choices, scorer=OSA.distance, score_cutoff=2, limit=None)
    ranked = dict.fromkeys(
        found for found, *_ in sorted(near, key=lambda hit: (hit[1], english.rank(hit[0])))
    )
    return [found.capitalize() if word[0].isupper() else found for found in list(ranked)[:5]]


def learn(workspace: Workspace, word: str) -> None:
    workspace.save(Dictionary(sorted({*workspace.load(Dictionary).words, _stem(word)})))


def team_words(workspace: Workspace, library: "StoredLibrary") -> frozenset[str]:
    """Collect the words of the agent's dictionary and name, the macros and the approved replies."""
    added = " ".join([*workspace.load(Dictionary).words, workspace.agent, *(m.text for m in library.macros)])
    return _common_words(library, len(library.approved) // 20).union(map(_stem, WORD.findall(added)))


def names_in(conversation: Conversation) -> set[str]:
    """Collect the customer's name and what they capitalise within a sentence, but not their typos."""
    said = " ".join(message.content[:5000] for message in conversation.recent)
    names = " ".join([conversation.customer_name, *re.findall(r"(?<=[\w,] )[A-Z]\w+", said)])
    return set(map(_stem, WORD.findall(names)))


@lru_cache(maxsize=1)
def _common_words(library: "StoredLibrary", _size: int) -> frozenset[str]:
    """Collect the words that several approved replies use, as a word in only one may be a typo.

    `_size` is only a key for the cache, so that the words are counted again every twenty approvals.
    """
    counts = Counter(
        word for each in library.approved[-20_000:] for word in set(WORD.findall(each.text.lower()))
    )
    return frozenset(_stem(word) for word, count in counts.items() if count > 1)


def _stem(word: str) -> str:
    return _ENDING.sub("", word.lower()).replace("’", "'")


def _is_right(word: str, known: Set[str]) -> bool:
    stem = _stem(word)
    is_code = len(stem) < 2 or not word[1:].islower()  # DM, iPhone, and scripts without letter case
    return is_code or stem in known or english.rank(stem) < english.UNRANKED or english.is_english(stem)
