"""Splits the approved examples into those that a model is taught and those that it is tested on."""

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from math import ceil
from typing import TypeVar

import engine
from engine.records import Example
from store import models
from store.examples import ApprovedExample
from store.models import TrainedExample
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.models import find
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace

HELD_OUT_SHARE = 0.05  # small, as the new model does not learn from these
# In conversations. Fewer than ten prove nothing. A good training gains only about a sixth of the standard
# deviation between tickets, so it takes several hundred to show that beyond chance.
FEWEST_HELD_OUT, USUAL_HELD_OUT, MOST_HELD_OUT = 10, 30, 500
MOST_TESTED = 700  # replies; more would take the time from training

Item = TypeVar("Item")


@dataclass(frozen=True)
class Readiness:
    new_replies: int
    shortfall: str  # how much more is needed; empty when training can start


@dataclass(frozen=True)
class Split:
    library: StoredLibrary
    train_set: list[Example]  # everything outside the held-out conversations
    new_examples: list[TrainedExample]  # those of `train_set` that are new to the model
    test_set: list[Example]
    held_out: int  # conversations
    new_replies: int

    @property
    def shortfall(self) -> str:
        replies = max(0, engine.MIN_EXAMPLES - len(self.new_examples))
        conversations = max(0, FEWEST_HELD_OUT - self.held_out)
        if not (replies or conversations):
            return ""
        own_words = f", {conversations} of them edited or written by hand" if conversations else ""
        return (
            f"Training needs at least {replies + conversations} more approved replies{own_words} "
            f"(new so far: {self.new_replies}). Approve some in review, or import your history."
        )


def readiness(suggester: Suggester) -> Readiness:
    """Say whether training can start, from the library that is already in memory."""
    split = make_split(suggester.workspace, find(suggester.workspace).id, library=suggester.library)
    return Readiness(split.new_replies, split.shortfall)


def make_split(
    workspace: Workspace, model_id: str, share: float = HELD_OUT_SHARE, library: StoredLibrary | None = None
) -> Split:
    """Hold out recent conversations that the model has not learned from, and leave the rest for training."""
    with workspace.database.read() as connection:
        learned = models.trained_examples(connection, model_id)
        if library is None:
            (library := StoredLibrary()).refresh(connection)
    new = [example for example in map(_trained_example, library.approved) if example not in learned]
    seen = {example.ticket_id for example in learned}
    evidence = [each for each in library.approved if each.ticket_id not in seen and _is_evidence(each)]
    held_out, testable = _hold_out(library.approved, evidence, new, share), {each.id for each in evidence}
    test_set = [each for each in library.examples if each.conversation_id in held_out and each.id in testable]
    return Split(
        library,
        train_set=[each for each in library.examples if each.conversation_id not in held_out],
        new_examples=[example for example in new if example.ticket_id not in held_out],
        test_set=spread(test_set, MOST_TESTED),
        held_out=len(held_out),
        new_replies=len(new),
    )


def spread(items: list[Item], limit: int) -> list[Item]:
    """Pick at most `limit` items, evenly spaced."""
    count = min(limit, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def _hold_out(
    approved: list[ApprovedExample], evidence: list[ApprovedExample], new: list[TrainedExample], share: float
) -> set[str]:
    """Choose the latest conversations. Beyond the fewest, they take at most a third of what is new."""
    wanted = ceil(share * len({each.ticket_id for each in approved}))
    recent = list(dict.fromkeys(each.ticket_id for each in reversed(evidence)))
    sizes = Counter(example.ticket_id for example in new)
    spare = min(len(new) // 3, len(new) - engine.MIN_EXAMPLES)
    chosen: set[str] = set()
    for ticket_id in recent[: min(max(wanted, USUAL_HELD_OUT), MOST_HELD_OUT)]:
        spare -= sizes[ticket_id]
        if spare < 0 and len(chosen) >= FEWEST_HELD_OUT:
            break
        chosen.add(ticket_id)
    return chosen


def _is_evidence(example: ApprovedExample) -> bool:
    """Say whether a reply can test a model. An unchanged pick only shows that one agrees with itself."""
    return example.outcome != "unchanged" or example.corrected


def _trained_example(example: ApprovedExample) -> TrainedExample:
    return TrainedExample(example.id, example.ticket_id, sha256(example.text.encode()).hexdigest()[:16])
