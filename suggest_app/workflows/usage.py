"""Measures how suggestions are used, over time and by agent, tone, card and model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter
from pathlib import Path
from statistics import fmean, median
from typing import TypeVar

from store import insights
from store import models as stored_models
from store.filters import Filter
from store.insights import ReplyStats
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workspace import Workspace

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
_A_MONDAY = datetime(2001, 1, 1)  # periods are counted from here, so weeks start on Mondays
_TONES = ["apologetic", "neutral", "cheerful", ""]

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class UsageStats:
    unchanged: int = 0
    edited: int = 0
    own: int = 0
    saved: float | None = None  # the mean share of typing; a reply written by hand saves none
    seconds: float | None = None  # the median, which a ticket left open over lunch does not move
    timed: int = 0  # the replies behind `seconds`

    @property
    def total(self) -> int:
        return self.unchanged + self.edited + self.own


@dataclass(frozen=True)
class UsageReport:
    overall: UsageStats = UsageStats()
    step: timedelta = DAY
    over_time: dict[datetime, UsageStats] = field(default_factory=dict)  # by local time, without gaps
    by: dict[str, dict[str, UsageStats]] = field(default_factory=dict)  # agent, tone, card, model


def report(workspace: Workspace, chosen: Filter) -> UsageReport:
    """Measure the replies that pass the filter. The time that this takes grows with their number."""
    with workspace.database.read() as connection:
        rows, names = insights.reply_stats(connection, chosen), stored_models.names(connection)
    if not rows:
        return UsageReport()
    agents, tones, cards, models = (
        _by(rows, attrgetter(key)) for key in ("agent", "tone", "position", "model_id")
    )
    by = {
        "agent": dict(sorted(agents.items(), key=lambda item: -item[1].total)),
        "tone": {tone.capitalize() or "Unknown": tones[tone] for tone in _TONES if tone in tones},
        "card": {f"Card {n}" if n else "No card": cards[n] for n in sorted(cards, key=lambda n: (not n, n))},
        "model": {names.get(model, model) or "No model": usage for model, usage in models.items()},
    }
    return UsageReport(_usage(rows), *_over_time(rows), by)


def write_report(masked: MaskedLibrary, out: Path, chosen: Filter) -> None:
    """Write the report on the filter's days. It takes a `MaskedLibrary` only to run in that one's process."""
    from suggest_app.workflows import report_files  # the window imports this module, and numpy would stall it
    from suggest_app.workflows.report import USUAL_DAYS, period_of

    first, last = chosen.first_day, chosen.last_day
    days = (last - first).days + 1 if first and last else USUAL_DAYS
    report_files.write(masked.workspace, out, period_of(days, last))


def _over_time(rows: Sequence[ReplyStats]) -> tuple[timedelta, dict[datetime, UsageStats]]:
    first, last = (datetime.fromtimestamp(row.timestamp) for row in (rows[0], rows[-1]))
    step = HOUR if last - first < 2 * DAY else DAY if last - first < 10 * WEEK else WEEK
    periods = _by(rows, lambda row: (datetime.fromtimestamp(row.timestamp) - _A_MONDAY) // step)
    return step, {
        _A_MONDAY + n * step: periods.get(n, UsageStats()) for n in range(min(periods), max(periods) + 1)
    }


def _by(rows: Sequence[ReplyStats], key: Callable[[ReplyStats], Key]) -> dict[Key, UsageStats]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {name: _usage(group) for name, group in groups.items()}


def _usage(rows: Sequence[ReplyStats]) -> UsageStats:
    outcomes, saved = Counter(row.outcome for row in rows), fmean([row.saved for row in rows])
    timed = [row.seconds for row in rows if row.seconds is not None]
    return UsageStats(**outcomes, saved=saved, seconds=median(timed) if timed else None, timed=len(timed))
