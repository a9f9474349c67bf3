"""Paints the parts of charts. Loading a plotting library would stall the window for half a second."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from suggest_app.ui.theme import colors, font

LEFT, RIGHT, CENTRE = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight, Qt.AlignmentFlag.AlignHCenter
LINE = 18  # the height of a line of text


class Plot(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(150, 110)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(11))
            self.draw(painter)

    def area(self, ticks: Iterable[str]) -> QRectF:
        """Give the area for the data, leaving room for the ticks' labels and for a line below."""
        left = max(map(self.fontMetrics().horizontalAdvance, ticks)) + 4
        return self.rect().toRectF().adjusted(left, LINE / 2, -4, -LINE - 4)


def ink(color: str, opacity: float = 1) -> QColor:
    chosen = QColor(getattr(colors(), color))
    chosen.setAlphaF(opacity)
    return chosen


def write(painter: QPainter, text: str, x: float, y: float, side: Qt.AlignmentFlag = LEFT) -> None:
    """Write a text so that its `side` lies at x."""
    painter.setPen(ink("muted"))
    flags = side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextSingleLine
    painter.drawText(QRectF(x, y, 0, 0).adjusted(-0.5, -0.5, 0.5, 0.5), flags, text)


def draw_grid(painter: QPainter, area: QRectF, ticks: Mapping[float, str]) -> None:
    """Draw a labelled line for each tick, at its share of the height."""
    for share, words in ticks.items():
        y = round(point(area, 0, share).y()) + 0.5
        painter.setPen(ink("border"))
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        write(painter, words, area.left() - 6, y, RIGHT)


def draw_line(painter: QPainter, points: list[QPointF], pen: QPen) -> None:
    painter.setPen(pen)
    painter.drawPolyline(points)
    if len(points) < 32:
        painter.setPen(QPen(pen.color(), 6, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)


def point(area: QRectF, across: float, up: float) -> QPointF:
    """Locate a point by its shares of the width and the height, from the lower left corner."""
    return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())
