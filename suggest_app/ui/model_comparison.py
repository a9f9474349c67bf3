"""Shows how a trained model compared with its parent: scores, topics, losses and examples side by side."""

from math import isfinite
from statistics import fmean

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QLayout, QScrollArea, QTabWidget, QWidget

from suggest_app.formatting import counted, duration
from suggest_app.ui.actions import ModelsAction
from suggest_app.ui.plots import LINE, RIGHT, Plot, draw_grid, draw_line, ink, point, write
from suggest_app.ui.widgets import Banner, action_button, chip, column, frame, label, refill, row, set_kind
from suggest_app.workflows.comparison import Comparison, Losses, ScoredCards, SideBySide
from suggest_app.workflows.evaluation import MEASURES

LONGEST_SHOWN = 600  # characters of a text
_POINTS = 40  # on a loss curve, each the mean of its steps, as single batches swing widely
_ABOUT_SEARCH = "Search is a yardstick with no model: the replies to the most similar past questions."
_ABOUT_TOPICS = "Quality is the mean of the four measures. Filler is the share of cards that fit any ticket."


class ComparisonView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.curves, self.examples = Banner(), LossCurves(), ExamplesView()
        self.scores, self.topics, tabs = QScrollArea(), QScrollArea(), QTabWidget()
        for area, name in ((self.scores, "Measures"), (self.topics, "Topics")):
            area.setWidgetResizable(True)
            tabs.addTab(area, name)
        tabs.addTab(self.curves, "Loss during training")
        tabs.setAccessibleName("Comparison")
        parts = (frame(column(part, margin=(14, 4, 14, 10))) for part in (tabs, self.examples))
        self.setLayout(column(self.verdict, *zip(parts, (4, 5), strict=True), gap=10))

    def display(self, comparison: Comparison, pairs: list[SideBySide]) -> None:
        basis = f"Compared on {counted(comparison.replies, 'recent reply')} that neither model had seen"
        basis += f", and {counted(comparison.pinned, 'pinned question')}" if comparison.pinned else ""
        verdict = ", and ".join(comparison.objections) or "is better beyond chance, and worse nowhere"
        self.verdict.say(f"This model {verdict}. {basis}.", "success" if comparison.won else "warning")
        self.scores.setWidget(_table(_score_rows(comparison), label(_ABOUT_SEARCH, "small", wrap=True)))
        self.topics.setWidget(_table(_topic_rows(comparison), label(_ABOUT_TOPICS, "small", wrap=True)))
        self.curves.display(comparison.losses)
        self.examples.display(pairs)


def _score_rows(found: Comparison) -> list[list[QWidget]]:
    titles = "Measure", "For the best suggestion", "Search", "Old", "New", "Change"
    rows: list[list[QWidget]] = [[label(title, "section") for title in titles]]
    for key, (name, meaning) in MEASURES.items():
        search, old, new = (f"{scores[key]:.1%}" for scores in (found.search, found.old, found.new))
        figures = label(search, "muted"), label(old), label(new, "strong")
        change = label(f"{100 * (found.new[key] - found.old[key]):+z.1f}")
        rows.append([label(name), label(meaning, "muted"), *figures, change])
    return rows


def _topic_rows(found: Comparison) -> list[list[QWidget]]:
    rows: list[list[QWidget]] = [
        [label(title, "section") for title in ("Topic", "", "Replies", "Quality", "Filler")]
    ]
    for topic in sorted(found.topics, key=lambda each: not each["is_worse"]):
        changes = (label(f"{old:.0%} → {new:.0%}") for old, new in (topic["quality"], topic["filler"]))
        mark = chip("Worse", "danger") if topic["is_worse"] else label()
        rows.append([label(topic["name"]), mark, label(f"{topic['replies']:,}"), *changes])
    return rows


def _table(rows: list[list[QWidget]], *notes: QWidget) -> QWidget:
    """Lay out two columns of words, and then figures."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(24)
    grid.setColumnStretch(1, 1)
    for line, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            grid.addWidget(
                cell, line, place, Qt.AlignmentFlag.AlignRight if place > 1 else Qt.AlignmentFlag.AlignLeft
            )
    return frame(column(grid, *notes, None, margin=(0, 10, 8, 0)), "")


class LossCurves(QWidget):
    """Draws each stage of a training on its own scales, as their losses and lengths are unlike."""

    def __init__(self) -> None:
        super().__init__()
        self.losses: Losses = {}
        self._curves: dict[str, _Curve] = {}
        self._row = row(gap=24, margin=(0, 8, 0, 0))
        self.setLayout(self._row)

    def display(self, losses: Losses) -> None:
        self.losses = losses
        if list(losses) != list(self._curves):
            self._curves = {stage: _Curve(stage) for stage in losses}
            refill(self._row, self._curves.values())
        for stage, curve in self._curves.items():
            curve.points = _smoothed([each for each in losses[stage] if isfinite(each[1])])
            curve.update()


class _Curve(Plot):
    def __init__(self, stage: str) -> None:
        super().__init__(stage)
        self.points: list[tuple[float, float]] = []

    def draw(self, painter: QPainter) -> None:
        if not self.points:
            return
        (start, first), (end, last) = self.points[0], self.points[-1]
        low, high = (extreme(loss for _, loss in self.points) for extreme in (min, max))
        span = max(high - low, 0.02)
        ticks = {share: f"{low + share * span:.2f}" for share in (0, 0.5, 1)}
        area = self.area(ticks.values()).adjusted(0, LINE + 4, 0, 0)
        write(painter, f"{self.accessibleName()}: {first:.2f} → {last:.2f} (lower is better)", 0, LINE / 2)
        draw_grid(painter, area, ticks)
        write(painter, duration(0), area.left(), area.bottom() + LINE - 4)
        write(painter, duration(end - start), area.right(), area.bottom() + LINE - 4, RIGHT)
        line = [
            point(area, (at - start) / (end - start or 1), (loss - low) / span) for at, loss in self.points
        ]
        draw_line(painter, line, QPen(ink("accent"), 2))


def _smoothed(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    size = len(points) // _POINTS + 1
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return [(run[-1][0], fmean(loss for _, loss in run)) for run in runs]


class ExamplesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[SideBySide] = []
        self._place = 0
        self.count, self.remark = label(kind="muted"), chip()
        self.body = QScrollArea(widgetResizable=True)
        self.body.setAccessibleName("Example")
        back = action_button(ModelsAction.PREVIOUS, lambda: self.step(-1), "quiet", text="Previous")
        on = action_button(ModelsAction.NEXT, lambda: self.step(1), "quiet", text="Next")
        head = row(label("Side by side", "strong"), self.count, self.remark, None, back, on)
        self.setLayout(column(head, (self.body, 1), gap=4))

    def display(self, pairs: list[SideBySide]) -> None:
        self.pairs, self._place = pairs, 0
        self.step(0)

    def step(self, by: int) -> None:
        content = QWidget()
        if self.pairs:
            self._place = (self._place + by) % len(self.pairs)
            content.setLayout(_layout(self.pairs[self._place]))
        remark = self.pairs[self._place].remark if self.pairs else ""
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))
        set_kind(self.remark, "danger" if remark.startswith("Worse") else "accent", "chip")
        self.count.setText(
            f"{self._place + 1} of {len(self.pairs)}"
            if self.pairs
            else "Erasing a customer or undoing an import removed the examples"
        )
        self.body.setWidget(content)
        content.setAutoFillBackground(False)


def _layout(pair: SideBySide) -> QLayout:
    real = (
        _side(label("The customer wrote", "section"), [pair.question]),
        _side(label("The team answered", "section"), [pair.reply]),
    )
    offers = (
        _offer("The old model suggested", pair.old),
        _offer("This model suggested", pair.new),
    )
    return column(row(*real, gap=24), row(*offers, gap=24), None, gap=14)


def _offer(title: str, offer: ScoredCards) -> tuple[QLayout, int]:
    head = row(label(title, "section"), chip(f"saves {offer['saved']:.0%}"), None)
    return _side(head, [f"{position}. {text}" for position, text in enumerate(offer["texts"], 1)])


def _side(head: QWidget | QLayout, texts: list[str]) -> tuple[QLayout, int]:
    lines = [label(text[:LONGEST_SHOWN] + "…" * (len(text) > LONGEST_SHOWN), wrap=True) for text in texts]
    for line in lines:
        line.setMinimumWidth(1)  # one long word must not widen its side
    return column(head, *lines, None, gap=6), 1
