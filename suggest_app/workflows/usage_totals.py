"""Adds up logged replies by period, agent, tone, card and model.

A logged reply never changes. So the totals of the whole log are kept in the cache, and only the replies
that were logged since are read. The file holds no text of any ticket.
"""

import marshal
import time
from array import array
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import fsum
from operator import attrgetter
from pathlib import Path
from typing import Any

from store import change_feed, insights
from store.database import Connection
from store.filters import Filter
from store.insights import ReplyStats
from suggest_app.runtime.atomic_files import replacing

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
A_MONDAY = datetime(2001, 1, 1)  # periods are counted from here, so weeks start on Mondays
FEW = 100  # replies; so many are quicker to add one by one, and to read again than to save

FILE, _LAYOUT = "usage-totals", 1


@dataclass
class Sums:
    outcomes: Counter[str] = field(default_factory=Counter)
    saved: float = 0.0
    seconds: array = field(default_factory=lambda: array("d"))  # all of them, in order, for an exact median

    def add(self, rows: Sequence[ReplyStats]) -> None:
        self.outcomes.update([row.outcome for row in rows])
        self.saved += fsum([row.saved for row in rows])
        timed = [row.seconds for row in rows if row.seconds is not None]
        if len(timed) > FEW:
            self.seconds = array("d", sorted([*self.seconds, *timed]))
        else:
            for seconds in timed:
                insort(self.seconds, seconds)


@dataclass
class Totals:
    step: timedelta  # the length of a period
    count: int = 0
    until: float | None = None  # the timestamp of the latest reply
    by: dict[str, dict[Any, Sums]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, rows: Sequence[ReplyStats]) -> None:
        """Add replies that are later than all before them, oldest first."""
        keys: dict[str, Callable[[ReplyStats], Any]] = {
            "all": lambda row: None,
            "period": lambda row: (datetime.fromtimestamp(row.timestamp) - A_MONDAY) // self.step,
            **{name: attrgetter(name) for name in ("agent", "tone", "position", "model_id")},
        }
        for cut, key_of in keys.items():
            groups = defaultdict(list)
            for row in rows:
                groups[key_of(row)].append(row)
            for key, group in groups.items():
                self.by[cut].setdefault(key, Sums()).add(group)
        if rows:
            self.count, self.until = self.count + len(rows), rows[-1].timestamp


def add_up(connection: Connection, chosen: Filter, cache: Path) -> Totals:
    """Add up the replies that pass the filter. Under any filter, the time grows with their number."""
    if chosen == Filter():
        return _whole_log(connection, cache / FILE)
    rows = insights.reply_stats(connection, chosen)
    totals = Totals(_step(rows[0].timestamp, rows[-1].timestamp) if rows else DAY)
    totals.add(rows)
    return totals


def _whole_log(connection: Connection, path: Path) -> Totals:
    count, first, last = insights.log_extent(connection)
    step, zone = _step(first, last), (time.timezone, time.altzone, time.tzname)
    basis = repr((_LAYOUT, step, zone, change_feed.stamp(connection).deletions))
    totals = _load(path, basis, step)
    rows = insights.reply_stats(connection, Filter(), totals.until)
    if totals.count + len(rows) != count:  # a reply was deleted, or logged by a clock that was behind
        totals, rows = Totals(step), insights.reply_stats(connection, Filter())
    totals.add(rows)
    if len(rows) > FEW:
        _save(path, basis, totals)
    return totals


def _step(first: float, last: float) -> timedelta:
    span = datetime.fromtimestamp(last) - datetime.fromtimestamp(first)
    return HOUR if span < 2 * DAY else DAY if span < 10 * WEEK else WEEK


def _load(path: Path, basis: str, step: timedelta) -> Totals:
    """Read the saved totals, or start afresh if they are missing, damaged or were made on another basis."""
    with suppress(OSError, EOFError, ValueError, TypeError), path.open("rb") as file:
        saved_basis, count, until, parts = marshal.load(file)
        if saved_basis == basis:
            totals = Totals(step, count, until)
            for _ in range(parts):  # one at a time, which spares two copies of the whole file
                cut, key, outcomes, saved, seconds = marshal.load(file)
                totals.by[cut][key] = Sums(Counter(outcomes), saved, array("d", seconds))
            return totals
    return Totals(step)


def _save(path: Path, basis: str, totals: Totals) -> None:
    parts = [
        (cut, key, dict(sums.outcomes), sums.saved, sums.seconds.tobytes())
        for cut, groups in totals.by.items()
        for key, sums in groups.items()
    ]
    with suppress(OSError), replacing(path) as draft:  # a read-only disk must not stop the charts
        header = basis, totals.count, totals.until, len(parts)
        draft.write_bytes(b"".join(map(marshal.dumps, (header, *parts))))
