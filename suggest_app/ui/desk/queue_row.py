"""Paints a row of the queue: the customer, the wait and the mood, the title, and the latest words."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from suggest_app import formatting
from suggest_app.ui import icons
from suggest_app.ui.desk.queue_model import QueueModel
from suggest_app.ui.desk.snooze_dialog import soon
from suggest_app.ui.row_list import Index, elided, paint_background, split_at
from suggest_app.ui.theme import colors, font
from suggest_app.workflows.queue import QueueEntry

HEIGHT, _LINE = 78, 19
_COMPARED = 8  # words, as a title and a preview cut the same message at different lengths
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class QueueRow(QStyledItemDelegate):
    def __init__(self, model: QueueModel) -> None:
        super().__init__(model)
        self._model = model
        self._strong, self._plain, self._small = font(13, QFont.Weight.DemiBold), font(13), font(12)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_background(painter, option)
        self._paint_lines(
            painter, QRect(18, option.rect.top() + 10, option.rect.width() - 34, _LINE), index.row()
        )
        painter.restore()

    def _paint_lines(self, painter: QPainter, line: QRect, row: int) -> None:
        entry, theme = self._model.entries[row], colors()
        first, second, third = (line.translated(0, _LINE * number) for number in range(3))
        when = formatting.TICKET_STATES.get(entry.state), formatting.time_waited(entry.waiting_since)
        if entry.state == "snoozed" and entry.snoozed_until:
            when = "", f"Until {soon(entry.snoozed_until)}"
        self._trail(painter, first, " · ".join(filter(None, when)), theme.muted)
        if entry.id in self._model.selected:
            icons.draw(painter, QRect(first.left(), first.top() + 1, 17, 17), "done", "accent")
            first.adjust(22, 0, 0, 0)
        if mood := self._model.mood(entry):
            self._trail(painter, first, mood.name, getattr(theme, mood.color))
            icons.draw(painter, QRect(first.right() - 8, first.top() + 3, 14, 14), mood.icon, mood.color)
            first.adjust(0, 0, -16, 0)
        if colleague := self._model.colleague(entry):
            self._trail(painter, third, colleague, theme.warning)
        if entry.has_draft:
            self._trail(painter, third, "Draft", theme.accent)
        _write(painter, first, entry.customer, self._strong, theme.text)
        painter.setFont(self._plain)
        title, rest = _title_lines(painter, entry, second.width())
        _write(painter, second, title, self._plain, theme.text)
        _write(painter, third, rest or entry.customer_address, self._small, theme.muted)

    def _trail(self, painter: QPainter, line: QRect, text: str, color: str) -> None:
        """Write at the line's right end, and take that room from the line."""
        painter.setFont(self._small)
        painter.setPen(QColor(color))
        used = painter.drawText(line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
        line.setRight(used.left() - 10)


def _title_lines(painter: QPainter, entry: QueueEntry, width: int) -> tuple[str, str]:
    """Give a row's title and the line below it: the rest of a long title, or else the latest words."""
    start, rest = split_at(painter, entry.title, width)
    if entry.subject:
        return start, rest or entry.preview
    is_latest = entry.title.split()[:_COMPARED] == entry.preview.split()[:_COMPARED]
    return (start, rest) if is_latest else (entry.title, entry.preview)


def _write(painter: QPainter, line: QRect, text: str, face: QFont, color: str) -> None:
    painter.setFont(face)
    painter.setPen(QColor(color))
    painter.drawText(line, _LEFT, elided(painter, text, line.width()))
