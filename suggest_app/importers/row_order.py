"""Puts the rows of a table's conversation in the order in which they were written.

Dates decide where they can. Rows of the same day or minute keep the order of the file, or its reverse if the
file lists the newest first, which is judged from a sample of its conversations.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, time
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from suggest_app.importers.threads import ImportNotice, Role

_SAMPLE = 2000  # conversations
_MIDNIGHT = time()


class RowTurn(NamedTuple):
    """What a row says about its place in a conversation."""

    at: datetime | None
    role: Role | None


class RowOrder:
    """Orders the conversations of one table. `conversations` reads them all again, in the file's order."""

    def __init__(self, name: str, conversations: Callable[[], Iterable[list[RowTurn]]]) -> None:
        self._name, self._conversations, self._notice = name, conversations, ""

    def oldest_first(self, times: Sequence[datetime | None]) -> Sequence[int]:
        """Return the places of one conversation's rows, given their times."""
        places, known = range(len(times)), [at for at in times if at]
        if len(times) < 2 or not known:
            return places
        if len(set(known)) < len(times):
            trend = _trend(known)
            if trend <= 0 and self._reverses_ties(trend):
                places = places[::-1]
        return sorted(places, key=known.__getitem__) if len(known) == len(times) else places

    def notices(self) -> Iterator[ImportNotice]:
        if self._notice:
            yield ImportNotice(
                f"{self._name}: some messages have the same date, and were taken to be listed {self._notice} "
                "first. If that is wrong, undo the import and add their times"
            )

    def _reverses_ties(self, own_trend: int) -> bool:
        within, across, openers, has_times = self._evidence
        if openers > 0:  # also a file that a spreadsheet sorted by date, which leaves ties as they were
            return False
        if own_trend or within:
            return (own_trend or within) < 0
        if openers and across < 0:
            return True
        # Tickets may be listed one way and their messages the other, so what remains is a guess.
        reverses = across <= 0 if openers else across < 0 and not has_times
        if openers or reverses:
            self._notice = "newest" if reverses else "oldest"
        return reverses

    @cached_property
    def _evidence(self) -> tuple[int, int, int, bool]:
        """Count the votes for oldest first, less those against: by the dates within conversations, by the
        dates across them, and by who opens. The last value tells whether any date has a time of day."""
        votes, starts = Counter[str](), []
        for turns in islice(self._conversations(), _SAMPLE):
            if times := [turn.at for turn in turns if turn.at]:
                starts.append(start := min(times))
                votes["within"] += (trend := _trend(times))
                votes["times"] += any(at.time() != _MIDNIGHT for at in times)
                opening = [turn.role for turn in turns if turn.at in (start, None) and turn.role]
                if opening and trend <= 0:
                    votes["openers"] += (opening[0] == "user") - (opening[-1] == "user")
        across = sum(_trend(pair) for pair in pairwise(starts))
        return votes["within"], across, votes["openers"], bool(votes["times"])


def _trend(times: Sequence[datetime]) -> int:
    """Return 1 if the last is later than the first, -1 if it is earlier, and otherwise 0."""
    return (times[-1] > times[0]) - (times[-1] < times[0])
