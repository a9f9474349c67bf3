"""Shortens the cards' texts evenly, so that all three cards are in sight on a small screen.

Nothing is sent unread for it: a picked card is whole in the editor, and a shortened one in its tooltip.
"""

import re
from bisect import bisect

from PySide6.QtCore import QCoreApplication, QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QTextLayout, QTextOption
from PySide6.QtWidgets import QLabel, QLayout, QSizePolicy, QWidget

from suggest_app.ui.widgets import FittingArea, plain_tip, set_kind

_LONGEST = 3000  # characters that are laid out; an article's passage may be a whole list of steps
_LEAST_LINES, _MOST_LINES = 2, 60


class Excerpt(QLabel):
    """Shows the first lines of a text without its empty ones, and ends in an ellipsis if there are more."""

    def __init__(self, kind: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._lines: dict[int, list[str]] = {}  # by width, as a layout asks for the same few again and again
        set_kind(self, kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWordWrap(True)
        self.most_lines = _MOST_LINES

    def setText(self, text: str) -> None:
        self._lines = {}
        super().setText(text[:_LONGEST] + "…" * (len(text) > _LONGEST))

    def limit(self, lines: int) -> None:
        if lines != self.most_lines:
            self.most_lines = lines
            self.updateGeometry()
            self.update()
        self.setToolTip(plain_tip(self.text()) if len(self.lines(self.width())) > lines else "")

    def lines(self, width: int) -> list[str]:
        if width not in self._lines:
            self._lines[width] = _wrapped(self.text(), max(width, 100), self.font())
        return self._lines[width]

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._lines = {}
        super().changeEvent(event)

    def heightForWidth(self, width: int) -> int:
        return min(len(self.lines(width)), self.most_lines) * self.fontMetrics().lineSpacing()

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().lineSpacing())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        lines, metrics = self.lines(self.width()), self.fontMetrics()
        shown = lines[: self.most_lines]
        if rest := lines[self.most_lines :]:
            goes_on = f"{shown[-1]}{rest[0]}…"
            shown[-1] = metrics.elidedText(goes_on, Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            for place, line in enumerate(shown):
                painter.drawText(QPointF(0, metrics.ascent() + place * metrics.lineSpacing()), line)


def _wrapped(text: str, width: int, font: QFont) -> list[str]:
    """Wrap a text without its empty lines. A greeting goes on the line of what follows it."""
    option, lines = QTextOption(), []
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    text = re.sub(r"^([^\n]{1,40},)\n+", r"\1 ", text.strip())
    for paragraph in (f"{each} " for each in text.splitlines() if each.strip()):
        layout, units = QTextLayout(paragraph, font), paragraph.encode("utf-16-le", "surrogatepass")
        layout.setTextOption(option)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start, end = line.textStart(), line.textStart() + line.textLength()  # in UTF-16's units
            lines.append(units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass"))
        layout.endLayout()
    return lines


class ExcerptArea(FittingArea):
    """Gives the excerpts in it as many lines as its `room` allows. It scrolls if two each are too many."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(layout)
        self._room = 0

    def set_room(self, pixels: int) -> None:
        if pixels != self._room:
            self._room = pixels
            self._ask_for_fit()

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible():
            self._fit()
        return is_handled

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize, QEvent.Type.Show):
            self._ask_for_fit()
        return super().viewportEvent(event)

    def _ask_for_fit(self) -> None:
        """Fit as a part of the layout, so that no card is painted at a length that it does not keep."""
        QCoreApplication.postEvent(self, QEvent(QEvent.Type.LayoutRequest))

    def _is_laid_out(self, part: QWidget) -> bool:
        """Say whether the last change to a part has reached this area. It climbs one widget in each round."""
        holder = part.parentWidget()
        layout = holder.layout() if holder else None
        return not holder or layout is None or (not layout.geometry().isNull() and self._is_laid_out(holder))

    def _fit(self) -> None:
        shown = [each for each in self.findChildren(Excerpt) if each.isVisible()]
        if not all(map(self._is_laid_out, shown)):
            return  # its height would be out of date, and the layout asks again when it gets here
        bar = self.width() - self.viewport().width()  # whose room they get back if they come to fit
        around = self._layout.heightForWidth(self.width())
        around -= sum(each.heightForWidth(each.width() + bar) for each in shown)
        sizes = [(len(each.lines(each.width() + bar)), each.fontMetrics().lineSpacing()) for each in shown]
        limits = range(_LEAST_LINES, _MOST_LINES + 1)
        fitting = bisect(
            limits, self._room - around, key=lambda n: sum(min(n, a) * high for a, high in sizes)
        )
        limit, policy = limits[fitting - 1] if fitting else None, Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if limit else policy.ScrollBarAsNeeded)
        for each in shown:
            each.limit(limit or _LEAST_LINES)
