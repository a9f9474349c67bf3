"""Draws three measures side by side, over time or by category."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, log10
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from suggest_app.formatting import counted, duration
from suggest_app.ui.plots import CENTRE, LINE, RIGHT, Plot, draw_grid, draw_line, ink, point, write
from suggest_app.ui.widgets import column, label, plain_tip, row
from suggest_app.workflows.usage import UsageStats

# In the order stacked, with the opacity of each: the less the suggestion was used, the paler.
OUTCOMES = {"unchanged": ("Unchanged", 1.0), "edited": ("Edited", 0.55), "own": ("By hand", 0.2)}
_ROW, _NAMES, _FIGURE, _WIDEST_BAR = 24, 96, 66, 44  # pixels

Series = Sequence[tuple[str, UsageStats]]


class Charted(NamedTuple):
    """Says how one measure is drawn."""

    name: str
    field: str  # of UsageStats
    color: str
    words: Callable[[float], str]
    round_up: Callable[[float], float]  # to a top of the scale whose half is round too


def _round_count(count: float) -> int:
    unit = 2 * 10 ** int(log10(max(1, count / 2)))
    return unit * max(1, ceil(count / unit))


def _round_seconds(seconds: float) -> int:
    unit = 20 if seconds <= 60 else 120
    return unit * max(1, ceil(seconds / unit))


REPLIES = Charted("Replies", "total", "accent", "{:,.0f}".format, _round_count)
SAVED = Charted("Typing saved", "saved", "success", "{:.0%}".format, lambda _: 1)
TIME = Charted("Time to reply", "seconds", "muted", duration, _round_seconds)


class Chart(Plot):
    """Draws one measure. Pointing at a bar gives its figures, and a screen reader gets them all."""

    def __init__(self, measure: Charted) -> None:
        super().__init__(measure.name)
        self.measure = measure
        self.series: Series = []

    @property
    def values(self) -> list[float | None]:
        return [getattr(used, self.measure.field) for _, used in self.series]

    @property
    def largest(self) -> float:
        return max(filter(None, self.values), default=1)

    def display(self, series: Series) -> None:
        self.series = series
        self.setAccessibleDescription(". ".join(_describe(*each) for each in series))
        self.update()

    def place_at(self, position: QPoint) -> int:
        raise NotImplementedError

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        place = self.place_at(event.pos())
        words = _describe(*self.series[place]) if 0 <= place < len(self.series) else ""
        QToolTip.showText(event.globalPos(), plain_tip(words), self)
        return True

    def parts(self, used: UsageStats) -> Iterator[tuple[float, float, QColor]]:
        """Yield where each part of a bar starts and ends. Only replies have more than one."""
        if self.measure is not REPLIES:
            yield 0, getattr(used, self.measure.field) or 0, ink(self.measure.color)
            return
        start = 0
        for outcome, (_, opacity) in OUTCOMES.items():
            yield start, (start := start + getattr(used, outcome)), ink("accent", opacity)


class OverTime(Chart):
    def place_at(self, position: QPoint) -> int:
        area = self.area(self._ticks().values())
        return int((position.x() - area.left()) * len(self.series) // area.width())

    def draw(self, painter: QPainter) -> None:
        area, top = self.area(self._ticks().values()), self.measure.round_up(self.largest)
        across = [(place + 0.5) / len(self.series) for place in range(len(self.series))]
        draw_grid(painter, area, self._ticks())
        self._draw_dates(painter, area, across)
        if self.measure is REPLIES:
            self._draw_bars(painter, area, across, top)
        else:
            known = ((x, value) for x, value in zip(across, self.values, strict=True) if value is not None)
            points = [point(area, x, value / top) for x, value in known]
            draw_line(painter, points, QPen(ink(self.measure.color), 2))

    def _ticks(self) -> dict[float, str]:
        top = self.measure.round_up(self.largest)
        return {share: self.measure.words(share * top) for share in (0, 0.5, 1)}

    def _draw_dates(self, painter: QPainter, area: QRectF, across: list[float]) -> None:
        stride = ceil(len(across) / max(1, area.width() // 70)) or 1
        for place in range(stride // 2, len(across) - (stride - 1) // 2, stride):
            x = point(area, across[place], 0).x()
            write(painter, self.series[place][0], x, area.bottom() + LINE - 4, CENTRE)

    def _draw_bars(self, painter: QPainter, area: QRectF, across: list[float], top: float) -> None:
        for x, (_, used) in zip(across, self.series, strict=True):
            half = min(_WIDEST_BAR, 0.7 * area.width() / len(across)) / 2
            for start, end, color in self.parts(used):
                bar = QRectF(point(area, x, end / top), point(area, x, start / top))
                painter.fillRect(bar.adjusted(-half, 0, half, 0), color)


class ByCategory(Chart):
    """Draws a bar for each category. Each ends in its figure, so the rows need no scale."""

    def display(self, series: Series) -> None:
        self.setMinimumHeight(LINE * len(series))
        super().display(series)

    def place_at(self, position: QPoint) -> int:
        return position.y() // self._row_height()

    def draw(self, painter: QPainter) -> None:
        left, height = _NAMES if self.measure is REPLIES else 0, self._row_height()
        scale = (self.width() - left - (2 * _FIGURE if self.measure is TIME else _FIGURE)) / self.largest
        for place, ((name, used), value) in enumerate(zip(self.series, self.values, strict=True)):
            y = (place + 0.5) * height
            if left:
                fitted = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, left - 8)
                write(painter, fitted, left - 8, y, RIGHT)
            for start, end, color in self.parts(used):
                painter.fillRect(QRectF(left + start * scale, y - 6, (end - start) * scale, 12), color)
            figure = "no figure" if value is None else self.measure.words(value)
            figure += f" (on {used.timed:,})" if self.measure is TIME and used.timed else ""
            write(painter, figure, left + (value or 0) * scale + 6, y)

    def _row_height(self) -> int:
        return min(_ROW, self.height() // max(1, len(self.series)))


class Charts(QWidget):
    def __init__(self, kind: type[Chart]) -> None:
        super().__init__()
        self.charts = [kind(measure) for measure in (REPLIES, SAVED, TIME)]
        titled = (column(label(chart.measure.name, "section"), (chart, 1), gap=4) for chart in self.charts)
        self.setLayout(row(*zip(titled, (7, 5, 6), strict=True), gap=14))

    def display(self, series: Series) -> None:
        for chart in self.charts:
            chart.display(series)


class Swatch(QWidget):
    def __init__(self, opacity: float) -> None:
        super().__init__()
        self._opacity = opacity
        self.setFixedSize(10, 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), ink("accent", self._opacity))


def _describe(name: str, used: UsageStats) -> str:
    if not used.total:
        return f"{name}: no replies"
    outcomes = ", ".join(f"{getattr(used, key):,} {words.lower()}" for key, (words, _) in OUTCOMES.items())
    time = "" if used.seconds is None else f"; {duration(used.seconds)} to reply, on {used.timed:,} timed"
    return f"{name}: {counted(used.total, 'reply')} ({outcomes}); {used.saved:.0%} of typing saved{time}"
