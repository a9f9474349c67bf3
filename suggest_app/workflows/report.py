"""Measures how suggestions were used in a period, against the period before, by week, topic and agent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean, median
from typing import NamedTuple

from store import insights
from store.filters import Filter
from store.insights import ReportedReply
from store.keys import now
from suggest_app.errors import UserError
from suggest_app.formatting import duration
from suggest_app.workflows.topics import READ, topics_of
from suggest_app.workspace import Workspace

USUAL_DAYS, MOST_DAYS = 28, 366  # four weeks hold each weekday equally often
ENOUGH = 10  # replies; a figure on fewer is marked, and is not tested against chance
REOPENED_WITHIN = timedelta(days=3)  # every reply gets the same time, or the latest would look best
CHANCE = 0.05  # the usual level of significance


class Measure(NamedTuple):
    key: str
    name: str
    method: str
    value: Callable[[ReportedReply], float | None]  # None when the reply does not count
    average: Callable[[list[float]], float] = fmean
    written: Callable[[float], str] = "{:.0%}".format


def _reopened(reply: ReportedReply) -> float | None:
    deadline = reply.sent_at + REOPENED_WITHIN
    return (
        None if deadline > now() else float(reply.asked_again is not None and reply.asked_again <= deadline)
    )


MEASURES = (
    Measure(
        "began_as_card",
        "Began as a suggestion",
        "The share of replies for which the agent picked a suggestion, and sent it unchanged or edited.",
        lambda reply: float(reply.outcome != "own"),
    ),
    Measure(
        "typing_saved",
        "Typing saved",
        "The share of a reply's words that the agent did not have to add, change or delete after picking a "
        "suggestion. The figure is the mean, with 0 for a reply written by hand. It is no measure of time.",
        lambda reply: reply.saved,
    ),
    Measure(
        "seconds_to_reply",
        "Time to reply",
        "The median time from opening a ticket to sending. Only replies sent from the window are timed.",
        lambda reply: reply.seconds,
        median,
        duration,
    ),
    Measure(
        "reopened",
        "Reopened",
        "The share of replies after which the customer wrote again in the ticket "
        f"within {REOPENED_WITHIN.days} days, also only to say thanks. A younger reply is not counted yet.",
        _reopened,
    ),
)


@dataclass(frozen=True)
class Figure:
    measure: Measure
    values: list[float]  # one for each reply that counts
    replies: int  # with those that do not

    @property
    def value(self) -> float | None:
        return self.measure.average(self.values) if self.values else None

    @property
    def is_firm(self) -> bool:
        return len(self.values) >= ENOUGH

    def differs_from(self, other: "Figure") -> bool | None:
        """Tell whether the two differ beyond chance, by a Mann-Whitney test. None when either is too thin."""
        from scipy.stats import mannwhitneyu  # it takes half a second to import

        if not (self.is_firm and other.is_firm):
            return None
        return (
            len({*self.values, *other.values}) > 1 and mannwhitneyu(self.values, other.values).pvalue < CHANCE
        )


class Period(NamedTuple):
    first: date
    last: date

    @property
    def before(self) -> "Period":
        return Period(self.first - (self.last - self.first) - timedelta(1), self.first - timedelta(1))

    def weeks(self) -> list["Period"]:
        """Cut the period into runs of seven days that end on its last day."""
        ends = [self.last - timedelta(back) for back in range(0, (self.last - self.first).days + 1, 7)]
        return [Period(max(self.first, end - timedelta(6)), end) for end in reversed(ends)]

    def of(self, replies: Iterable[ReportedReply]) -> list[ReportedReply]:
        return [each for each in replies if self.first <= each.day <= self.last]


class Row(NamedTuple):
    """Holds each measure's figure for some replies, in the period and in the one before."""

    now: list[Figure]
    before: list[Figure]


@dataclass(frozen=True)
class Report:
    period: Period
    overall: Row
    weeks: dict[Period, list[Figure]]  # of both periods
    topics: dict[str, Row]  # the largest first, like the agents
    agents: dict[str, Row]


def period_of(days: int = USUAL_DAYS, last: date | None = None) -> Period:
    """Give the local days up to `last`, which by default is today."""
    last = last or date.today()
    if not 1 <= days <= MOST_DAYS:
        raise UserError(f"A report covers from 1 to {MOST_DAYS} days. Choose such a period.")
    if not 2000 <= last.year < 3000:
        raise UserError(f"There are no replies of the year {last.year}. Check the date.")
    return Period(last - timedelta(days - 1), last)


def measure(workspace: Workspace, period: Period) -> Report:
    """Measure the replies that were logged in the period, and in as many days before it."""
    both = Filter(first_day=period.before.first, last_day=period.last)
    with workspace.database.read() as connection:
        replies = insights.reported(connection, both)
        questions, customers = insights.questions(connection, both, READ)
    people = {*customers, *(reply.agent for reply in replies)}
    topics = dict(zip(questions, topics_of(list(questions.values()), people), strict=True))
    return Report(
        period,
        _row(replies, period),
        {week: _figures(week.of(replies)) for week in (*period.before.weeks(), *period.weeks())},
        _rows(replies, period, lambda reply: topics[reply.ticket_id]),
        _rows(replies, period, lambda reply: reply.agent),
    )


def _rows(
    replies: list[ReportedReply], period: Period, name: Callable[[ReportedReply], str]
) -> dict[str, Row]:
    groups = defaultdict(list)
    for reply in replies:
        groups[name(reply)].append(reply)
    rows = {key: _row(group, period) for key, group in groups.items()}
    return dict(sorted(rows.items(), key=lambda item: (-item[1].now[0].replies, item[0])))


def _row(replies: list[ReportedReply], period: Period) -> Row:
    return Row(_figures(period.of(replies)), _figures(period.before.of(replies)))


def _figures(replies: Sequence[ReportedReply]) -> list[Figure]:
    return [
        Figure(each, [value for value in map(each.value, replies) if value is not None], len(replies))
        for each in MEASURES
    ]
