"""Finds the changes that agents keep making to the same suggestion.

It takes two steps, so that suggestions wait only for the second, which asks the engine what is on offer.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from engine.config import MAX_CHARACTERS
from store import insights
from store.filters import Filter
from suggest_app.workflows.library import example_at
from suggest_app.workflows.library_listing import Listing, catalogue_of
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workflows.word_diff import WordChange, apply, carry_over, changes

MIN_REPEATS = 3  # twice may be a coincidence
LATEST = 2000  # edits that are read, so that the time does not grow with the log


class Edit(NamedTuple):
    """Holds one reply that was made from a suggestion. Both texts have slots for personal details."""

    suggested: str
    final: str
    agent: str
    origin_id: str | None = None


class EditPattern(NamedTuple):
    suggested: str
    proposal: str  # the suggestion with the recurring changes made, and none of the one-off ones
    edits: list[Edit]  # those that made the commonest change


@dataclass(frozen=True)
class RecurringEdit:
    entry: Listing  # what `library_editing.save` rewords
    proposal: str
    times: int
    agents: tuple[str, ...]


def patterns(masked: MaskedLibrary, chosen: Filter) -> list[EditPattern]:
    """Find the patterns in the latest edits, the commonest first."""
    edits = []
    with masked.reading() as connection:
        for row in insights.latest_edits(connection, chosen, LATEST):
            example = example_at(connection, row.ticket_id, row.id, row.text[:MAX_CHARACTERS])
            edits.append(
                Edit(
                    masked.as_reusable(example, row.suggested),
                    masked.as_reusable(example),
                    row.agent,
                    row.origin_id,
                )
            )
    return find_patterns(edits)


def still_offered(suggester: Suggester, found: list[EditPattern]) -> list[RecurringEdit]:
    """Keep the patterns whose suggestion is still on offer, each with the entry behind it."""
    catalogue = catalogue_of(suggester)
    return [
        _recurring(entry, habit)
        for habit in found
        if (entry := catalogue.behind(habit.suggested, {edit.origin_id for edit in habit.edits}))
    ]


def find_patterns(edits: Iterable[Edit]) -> list[EditPattern]:
    by_suggestion = defaultdict(list)
    for edit in edits:
        by_suggestion[edit.suggested].append(edit)
    found = (_pattern(same) for same in by_suggestion.values() if len(same) >= MIN_REPEATS)
    return sorted(filter(None, found), key=lambda habit: -len(habit.edits))


def _recurring(entry: Listing, habit: EditPattern) -> RecurringEdit:
    """Carry the changes to the entry's own text, which may have slots and links that the suggestion lost."""
    proposal = carry_over(habit.suggested, habit.proposal, entry.text) or habit.proposal
    agents = tuple(sorted({edit.agent for edit in habit.edits}))
    return RecurringEdit(entry, proposal, len(habit.edits), agents)


def _pattern(edits: list[Edit]) -> EditPattern | None:
    made = [changes(edit.suggested, edit.final) for edit in edits]
    counts = Counter(change for some in made for change in some)
    if not counts or max(counts.values()) < MIN_REPEATS:
        return None
    commonest = max(counts, key=counts.__getitem__)
    makers = [position for position, some in enumerate(made) if commonest in some]
    suggested = edits[0].suggested
    return EditPattern(
        suggested, apply(suggested, _shared([made[n] for n in makers])), [edits[n] for n in makers]
    )


def _shared(made: list[list[WordChange]]) -> list[WordChange]:
    """Keep only the changes that most agents made, so that rival rewordings are never mixed."""
    counts = Counter(change for some in made for change in some)
    return [change for change, times in counts.items() if times >= MIN_REPEATS and 2 * times > len(made)]
