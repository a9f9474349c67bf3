"""Shows how a trained model compared with its parent: scores, loss curve and examples side by side."""

from itertools import cycle
from math import ceil, isfinite

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QLayout, QScrollArea, QWidget

from suggest_app.formatting import duration
from suggest_app.ui.actions import ModelsAction
from suggest_app.ui.plots import LINE, RIGHT, Plot, draw_grid, draw_line, ink, point, write
from suggest_app.ui.widgets import action_button, chip, column, frame, label, row, set_kind
from suggest_app.workflows.evaluation import MEASURES, Comparison, Losses, ScoredCards, SideBySide

_HELP = {
    "saved": "The share of the real reply that the best suggestion would have typed",
    "rouge": "Words and phrases shared with the real reply",
    "meaning": "Closeness in meaning to the real reply",
    "specific": "How much closer to this ticket's reply than to those of other tickets",
}
_RIGHT = Qt.AlignmentFlag.AlignRight

_LOOKS = ("accent", Qt.PenStyle.SolidLine), ("success", Qt.PenStyle.DashLine)

LONGEST_SHOWN = 600


class ComparisonView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.basis = chip(), label(kind="small", wrap=True)
        self.figures = {
            key: [label(kind="muted"), label(), label(kind="strong"), label()] for key in MEASURES
        }
        self.curve, self.examples = LossCurve(), ExamplesView()
        self.curve.setFixedHeight(150)
        head = row(label("Old and new", "strong"), None, self.verdict)
        scores = frame(column(head, self._grid(), None, self.basis, margin=14))
        chart = frame(column(label("Loss during training", "strong"), (self.curve, 1), None, margin=14))
        examples = frame(column(self.examples, margin=(14, 8, 14, 12)))
        self.setLayout(column(row((scores, 1), (chart, 1), gap=12), (examples, 1), gap=12))

    def display(self, comparison: Comparison, pairs: list[SideBySide]) -> None:
        self.verdict.setText("Did better" if comparison.won else "Did no better")
        set_kind(self.verdict, "success" if comparison.won else "warning", "chip")
        self.basis.setText(
            f"On {comparison.replies} recent replies that neither had seen. The next training learns them."
        )
        for key, (search, old, new, change) in self.figures.items():
            search.setText(f"{comparison.search[key]:.1%}")
            old.setText(f"{comparison.old[key]:.1%}")
            new.setText(f"{comparison.new[key]:.1%}")
            change.setText(f"{100 * (comparison.new[key] - comparison.old[key]):+.1f}")
        self.curve.display(comparison.losses)
        self.examples.display(pairs)

    def _grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setVerticalSpacing(6)
        for place, title in enumerate(("Search", "Old", "New", "Change"), 1):
            grid.addWidget(label(title, "section"), 0, place, _RIGHT)
        for line, (key, name) in enumerate(MEASURES.items(), 1):
            grid.addWidget(measure := label(name), line, 0)
            measure.setToolTip(_HELP[key])
            for place, figure in enumerate(self.figures[key], 1):
                grid.addWidget(figure, line, place, _RIGHT)
        return grid


class LossCurve(Plot):
    def __init__(self) -> None:
        super().__init__("Loss curve")
        self.losses: Losses = {}

    def display(self, losses: Losses) -> None:
        start = min((line[0][0] for line in losses.values() if line), default=0)
        self.losses = {
            stage: [(seconds - start, loss) for seconds, loss in line if isfinite(loss)]
            for stage, line in losses.items()
        }
        self.update()

    def draw(self, painter: QPainter) -> None:
        points = [each for line in self.losses.values() for each in line]
        end, top = (ceil(max([1, *(each[axis] for each in points)])) for axis in (0, 1))
        ticks = {share: f"{share * top:.1f}" for share in (0, 0.5, 1)}
        area = self.area(ticks.values()).adjusted(0, LINE, 0, 0)
        draw_grid(painter, area, ticks)
        write(painter, duration(0), area.left(), area.bottom() + LINE - 4)
        write(painter, duration(end), area.right(), area.bottom() + LINE - 4, RIGHT)
        legend = area.left()
        for (stage, line), (color, style) in zip(self.losses.items(), cycle(_LOOKS)):
            pen = QPen(ink(color), 2, style)
            draw_line(painter, [point(area, seconds / end, loss / top) for seconds, loss in line], pen)
            legend = _draw_key(painter, stage, pen, legend)


def _draw_key(painter: QPainter, name: str, pen: QPen, x: float) -> float:
    """Draw one key of the legend, and return where the next key goes."""
    painter.setPen(pen)
    painter.drawLine(QLineF(x, LINE / 2, x + 18, LINE / 2))
    write(painter, name, x + 24, LINE / 2)
    return x + 40 + painter.fontMetrics().horizontalAdvance(name)


class ExamplesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[SideBySide] = []
        self._place = 0
        self.count = label(kind="muted")
        self.body = QScrollArea(widgetResizable=True)
        self.body.setAccessibleName("Example")
        back = action_button(ModelsAction.PREVIOUS, lambda: self.step(-1), "quiet", text="Previous")
        on = action_button(ModelsAction.NEXT, lambda: self.step(1), "quiet", text="Next")
        head = row(label("Side by side", "strong"), self.count, None, back, on)
        self.setLayout(column(head, (self.body, 1), gap=4))

    def display(self, pairs: list[SideBySide]) -> None:
        self.pairs, self._place = pairs, 0
        self.step(0)

    def step(self, by: int) -> None:
        content = QWidget()
        if self.pairs:
            self._place = (self._place + by) % len(self.pairs)
            content.setLayout(_layout(self.pairs[self._place]))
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
