"""Measures how suggestions are used, over time and by agent, tone, card and model."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from store import models as stored_models
from store.filters import Filter
from suggest_app.workflows import usage_totals
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.usage_totals import A_MONDAY, DAY, Sums
from suggest_app.workspace import Workspace

_TONES = ["apologetic", "neutral", "cheerful", ""]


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
    """Measure the replies that pass the filter."""
    with workspace.database.read() as connection:
        totals = usage_totals.add_up(connection, chosen, workspace.cache)
        names = stored_models.names(connection)
    if not totals.count:
        return UsageReport()
    overall, periods, agents, tones, cards, models = (
        {key: _usage(sums) for key, sums in totals.by[cut].items()}
        for cut in ("all", "period", "agent", "tone", "position", "model_id")
    )
    over_time = {
        A_MONDAY + n * totals.step: periods.get(n, UsageStats())
        for n in range(min(periods), max(periods) + 1)
    }
    by = {
        "agent": dict(sorted(agents.items(), key=lambda item: -item[1].total)),
        "tone": {tone.capitalize() or "Unknown": tones[tone] for tone in _TONES if tone in tones},
        "card": {f"Card {n}" if n else "No card": cards[n] for n in sorted(cards, key=lambda n: (not n, n))},
        "model": {names.get(model, model) or "No model": usage for model, usage in models.items()},
    }
    return UsageReport(overall[None], totals.step, over_time, by)


def write_report(masked: MaskedLibrary, out: Path, chosen: Filter) -> None:
    """Write the report on the filter's days. It takes a `MaskedLibrary` only to run in that one's process."""
    from suggest_app.workflows import report_files  # the window imports this module, and numpy would stall it
    from suggest_app.workflows.report import USUAL_DAYS, period_of

    first, last = chosen.first_day, chosen.last_day
    days = (last - first).days + 1 if first and last else USUAL_DAYS
    report_files.write(masked.workspace, out, period_of(days, last))


def _usage(sums: Sums) -> UsageStats:
    outcomes, saved, timed = sums.outcomes, sums.saved / sums.outcomes.total(), len(sums.seconds)
    median = (sums.seconds[(timed - 1) // 2] + sums.seconds[timed // 2]) / 2 if timed else None
    return UsageStats(**outcomes, saved=saved, seconds=median, timed=timed)
