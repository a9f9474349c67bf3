"""Shows the Insights page: how suggestions are used, recurring edits, and unanswered questions."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QStackedWidget, QTabBar, QWidget

from store.filters import Filter
from suggest_app.formatting import counted, duration, one_line
from suggest_app.ui.dialogs import pick_destination
from suggest_app.ui.diff_view import fitted_difference
from suggest_app.ui.filters import FOUR_WEEKS, FilterBar
from suggest_app.ui.library_editor import LibraryEditor
from suggest_app.ui.shell import Shell
from suggest_app.ui.usage_charts import OUTCOMES, ByCategory, Charts, OverTime, Swatch
from suggest_app.ui.widgets import EmptyState, Line, Part, button, column, frame, label, row
from suggest_app.workflows import coverage_gaps, recurring_edits, usage
from suggest_app.workflows.coverage_gaps import Gap, GapCandidate
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.recurring_edits import EditPattern, RecurringEdit
from suggest_app.workflows.usage import UsageReport
from suggest_app.workflows.usage_totals import DAY, HOUR

CUTS = {"agent": "By agent", "tone": "By tone", "card": "By card", "model": "By model"}
FIGURES = "Replies", "From a suggestion", "Typing saved", "Median time to reply"
_JUDGED_AT_ONCE = 4  # tickets, which is all that a request for suggestions may have to wait for
_NO_MATCH = "No reply matches", "Choose other filters to see more."
_NO_REPLIES = "No replies yet", "Charts appear here once agents have answered tickets."
_NONE_LATELY = (
    "No replies in the last 28 days",
    "Charts appear here once agents have answered tickets. Choose other dates for older replies.",
)

SHOWN = 8  # the next ones move up as these are dealt with
_UNLIMITED = 2**24 - 1  # Qt's own default


class InsightsPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._library_editor, self._report = shell, LibraryEditor(shell, self), UsageReport()
        self.filters, self.cuts = FilterBar(shell), QTabBar(expanding=False)
        # The period of the report. It also keeps the page as quick after years as in its first month.
        self.filters.days.choose(FOUR_WEEKS)
        self._usual_filter = self.filters.filter
        self.figures = {name: label(kind="figure") for name in FIGURES}
        self.bases = {name: Line(kind="small") for name in FIGURES}
        self.over_time, self.by_cut = Charts(OverTime), Charts(ByCategory)
        self.edits = Findings(
            "Edits that agents keep making",
            "None yet. An edit shows here once agents have made it three times.",
        )
        self.gaps = Findings(
            "Tickets with no good answer",
            "None yet. A question shows here once three tickets have asked it in vain.",
        )
        self._lay_out()
        self.setFocusProxy(self.cuts)
        self.cuts.currentChanged.connect(self._draw_cut)
        self.filters.changed.connect(self.load)
        shell.watch(self, {"library", "replies"}, self.load)

    def showEvent(self, event: QShowEvent) -> None:
        self.load()

    def load(self) -> None:
        tasks, chosen = self._shell.tasks, self.filters.filter
        tasks.job(self, lambda _: usage.report(self._shell.workspace, chosen), self._draw, key="usage")
        tasks.library(
            self, recurring_edits.patterns, chosen, done=self._match, failed=self.edits.say, key="edits"
        )
        tasks.library(
            self, coverage_gaps.candidates, chosen, done=self._judge, failed=self.gaps.say, key="gaps"
        )

    def write_report(self, out: Path) -> None:
        """Write the report on the chosen days, or else on the usual ones."""

        def written(_: None) -> None:
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(out)))
            self._shell.notify(f"Wrote {out.name}, with a CSV beside it.", "Open", show)

        self._shell.notify("Writing the report…")
        self._shell.tasks.library(self, usage.write_report, out, self.filters.filter, done=written)

    def _ask_destination(self) -> None:
        pick_destination(self, "Write the report", f"suggest-report-{date.today()}.html", self.write_report)

    def _match(self, found: list[EditPattern]) -> None:
        ask = partial(self._shell.tasks.model, self, failed=self.edits.say, key="edits")
        ask(recurring_edits.still_offered, found, done=self._list_edits)

    def _judge(self, waiting: list[GapCandidate], weak: tuple[GapCandidate, ...] = ()) -> None:
        ask = partial(self._shell.tasks.model, self, failed=self.gaps.say, key="gaps")
        if waiting:
            some, rest = waiting[:_JUDGED_AT_ONCE], waiting[_JUDGED_AT_ONCE:]
            ask(coverage_gaps.unanswered, some, done=lambda found: self._judge(rest, (*weak, *found)))
        else:
            ask(coverage_gaps.cluster, list(weak), done=self._list_gaps)

    def _draw(self, report: UsageReport) -> None:
        self._report, used = report, report.overall
        self._body.setCurrentIndex(1 if used.total else 0)
        if not used.total:
            reasons = {Filter(): _NO_REPLIES, self._usual_filter: _NONE_LATELY}
            self.empty.say(*reasons.get(self.filters.filter, _NO_MATCH))
            return
        time = "–" if used.seconds is None else duration(used.seconds)
        figures = f"{used.total:,}", f"{1 - used.own / used.total:.0%}", f"{used.saved:.0%}", time
        replies = counted(used.total, "reply")
        agents, picked = counted(len(report.by["agent"]), "agent"), used.total - used.own
        bases = (
            f"by {agents}",
            f"{picked:,} of {replies}",
            f"mean of {replies}",
            f"on {used.timed:,} of {replies}",
        )
        for name, figure, basis in zip(FIGURES, figures, bases, strict=True):
            self.figures[name].setText(figure)
            self.bases[name].setText(basis)
        period, form = {HOUR: ("hour", "%a %H:%M"), DAY: ("day", "%d %b")}.get(
            report.step, ("week", "%d %b %y")
        )
        self._period.setText(f"By {period}")
        self.over_time.display(
            [(start.strftime(form).lstrip("0"), part) for start, part in report.over_time.items()]
        )
        self._draw_cut()

    def _draw_cut(self) -> None:
        if parts := self._report.by.get(list(CUTS)[self.cuts.currentIndex()]):
            self.by_cut.display(list(parts.items()))

    def _list_edits(self, found: list[RecurringEdit]) -> None:
        self.edits.display(map(partial(edit_card, self._library_editor), found[:SHOWN]), len(found))

    def _list_gaps(self, found: list[Gap]) -> None:
        self.gaps.display(map(partial(gap_card, self._library_editor), found[:SHOWN]), len(found))

    def _lay_out(self) -> None:
        self.empty, self._body = EmptyState("chart", "", ""), QStackedWidget()
        self.report_button = button("Report…", self._ask_destination, icon="page")
        findings = column((self.edits, 1), (self.gaps, 1), gap=12)
        findings.addStretch(0)
        heading = row(label("Insights", "title"), 16, (self.filters, 1), self.report_button)
        self.setLayout(
            column(heading, (row((self._body, 7), (findings, 3), gap=16), 1), gap=12, margin=(24, 16, 24, 16))
        )
        self._body.addWidget(self.empty)
        self._body.addWidget(self._chart_cards())

    def _chart_cards(self) -> QWidget:
        self.cuts.setAccessibleName("Break down")
        for name in CUTS.values():
            self.cuts.addTab(name)
        self._period, rows = label(kind="strong"), QScrollArea(widgetResizable=True)
        rows.setWidget(self.by_cut)
        cards = (
            frame(column(label(name, "small"), figure, self.bases[name], gap=0, margin=(14, 10, 14, 8)))
            for name, figure in self.figures.items()
        )
        over_time = frame(
            column(row(self._period, None, _legend()), (self.over_time, 1), margin=(14, 12, 14, 8))
        )
        by_cut = frame(column(row(self.cuts, None), (rows, 1), margin=(14, 4, 14, 8)))
        return frame(column(row(*cards, gap=10), (over_time, 1), (by_cut, 1), gap=10), "")


def _legend() -> QHBoxLayout:
    return row(
        *(row(Swatch(opacity), label(words, "small"), gap=5) for words, opacity in OUTCOMES.values()), gap=12
    )


class Findings(QWidget):
    """Shows a column of cards under a heading, or else a remark."""

    def __init__(self, heading: str, when_none: str) -> None:
        super().__init__()
        self.cards: list[QWidget] = []
        self._when_none, self._count = when_none, label(kind="muted")
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(row(label(heading, "strong"), self._count, None), self._area))
        self.say("Looking…")

    def say(self, text: str) -> None:
        self.cards = []
        self._count.clear()
        self._hold([frame(column(label(text, "muted", wrap=True), margin=14))])

    def display(self, cards: Iterable[QWidget], total: int) -> None:
        if total:
            self.cards = list(cards)
            self._count.setText(f"{total:,}")
            self._hold(self.cards)
        else:
            self.say(self._when_none)

    def _hold(self, cards: list[QWidget]) -> None:
        self._area.setWidget(frame(column(*cards, None), ""))
        self.setMaximumHeight(_UNLIMITED if self.cards else 110)  # a remark leaves the room to the other list


def edit_card(library_editor: LibraryEditor, found: RecurringEdit) -> QWidget:
    difference = fitted_difference(tallest=150)
    difference.compare(found.entry.text, found.proposal)
    who = Line(f"{counted(found.times, 'time')}, by {', '.join(found.agents)}", "small")
    apply = partial(library_editor.reword, found.entry, "Apply to the library", found.proposal)
    return _card(difference, row((who, 1), button("Apply to the library", apply, "link")))


def gap_card(library_editor: LibraryEditor, gap: Gap) -> QWidget:
    typical = one_line(gap.questions[0], 200)
    others = [Line(question, "muted") for question in gap.questions[1:3]]
    write = partial(library_editor.reword, Listing(), "Write an answer", gap.draft, gap.title)
    size = Line(counted(len(gap.questions), "ticket"), "small")
    return _card(label(typical, wrap=True), *others, row((size, 1), button("Write one", write, "link")))


def _card(*parts: Part) -> QWidget:
    return frame(column(*parts, gap=4, margin=(12, 10, 8, 6)))
