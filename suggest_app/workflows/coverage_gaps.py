"""Finds clusters of similar tickets that the library has no good answer to.

It takes three steps, so that the engine can judge a few tickets at a time and suggest in between.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from engine.config import MAX_CHARACTERS
from engine.records import Conversation, Example
from engine.text.cleaning import without_handles
from engine.text.tokens import words
from store import insights
from store.filters import Filter
from suggest_app.workflows.library import example_at
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.suggesting import Suggester

if TYPE_CHECKING:
    import numpy as np

MIN_TICKETS = 3  # two alike may be a coincidence
MIN_WORDS = 4  # "Thanks!" is no topic
LATEST = 300  # answered tickets, and as many open ones; the engine must judge each
SIMILAR = 0.5  # the cosine from which two questions are on one topic
_TITLE_WORDS = 30  # enough of a question to find its macro by


class GapCandidate(NamedTuple):
    conversation: Conversation
    question: str
    title: str  # the question with slots, for a macro
    draft: str  # what an agent wrote, with slots; empty if none did
    topic: bytes = b""  # the question's vector


@dataclass(frozen=True)
class Gap:
    questions: tuple[str, ...]  # one for each ticket, the most typical first
    title: str
    draft: str


def candidates(masked: MaskedLibrary, chosen: Filter) -> list[GapCandidate]:
    """List the open tickets, and those on which suggestions saved little."""
    with masked.reading() as connection:
        found = {key: example_at(connection, key) for key in insights.open_tickets(connection, LATEST)}
        for row in insights.poorly_served(connection, chosen, LATEST):
            found.setdefault(row.ticket_id, example_at(connection, row.ticket_id, row.id, row.text))
    return [_candidate(masked, each) for each in found.values() if len(words(_question(each))) >= MIN_WORDS]


def unanswered(suggester: Suggester, some: list[GapCandidate]) -> list[GapCandidate]:
    """Keep the tickets with no good match, each with its topic. Each is judged once for each library."""
    engine = suggester.refresh()
    topics = _judged(suggester, suggester.version)
    if new := [each for each in some if each.conversation not in topics]:
        weak = [each for each in new if not engine.is_confident(each.conversation)]
        vectors = engine.embed([each.question for each in weak])
        topics |= {each.conversation: b"" for each in new}
        topics |= {each.conversation: vector.tobytes() for each, vector in zip(weak, vectors, strict=True)}
    return [each._replace(topic=topic) for each in some if (topic := topics[each.conversation])]


def cluster(suggester: Suggester, weak: list[GapCandidate]) -> list[Gap]:
    """Group the tickets by topic, the largest first. A topic in a macro's title counts as answered."""
    import numpy as np  # the window imports this module, and numpy would stall it

    if len(weak) < MIN_TICKETS:
        return []
    titles = [macro.title for macro in suggester.library.macros]
    answered = suggester.refresh().embed(titles)
    topics = np.stack([np.frombuffer(each.topic, np.float32) for each in weak])
    groups = (group for group in neighbourhoods(topics) if not (answered @ topics[group[0]] >= SIMILAR).any())
    found = (_gap([weak[n] for n in group]) for group in groups)
    return [gap for gap in found if gap.title not in titles]


def neighbourhoods(vectors: "np.ndarray") -> list[list[int]]:
    """Group the vectors. Each group is the one with the most neighbours left, and those neighbours."""
    likeness, found = vectors @ vectors.T, []
    near = likeness >= SIMILAR
    while near.any() and (sizes := near.sum(axis=1)).max() >= MIN_TICKETS:
        centre = (sizes + (likeness * near).mean(axis=1)).argmax()
        members = [int(n) for n in (-likeness[centre]).argsort(kind="stable") if near[centre, n]]
        found.append(members)
        near[members], near[:, members] = False, False
    return found


@lru_cache(maxsize=1)
def _judged(_suggester: Suggester, _version: int) -> dict[Conversation, bytes]:
    """Give one library's cache of topics by ticket. A topic is empty where the library has a good match."""
    return {}


def _candidate(masked: MaskedLibrary, example: Example) -> GapCandidate:
    title = " ".join(masked.context(example)[-1].content.split()[:_TITLE_WORDS])
    return GapCandidate(example.context, _question(example), title, masked.as_reusable(example))


def _question(example: Example) -> str:
    """Give the customer's last message, or nothing when the team spoke last."""
    return "".join(
        without_handles(last.content[:MAX_CHARACTERS])
        for last in example.context.messages[-1:]
        if last.role == "user"
    )


def _gap(tickets: list[GapCandidate]) -> Gap:
    draft = next((each.draft for each in tickets if each.draft), "")
    return Gap(tuple(each.question for each in tickets), tickets[0].title, draft)
