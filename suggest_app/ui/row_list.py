"""Shows the list of replies in Review and Library, and paints rows for it and for the queue."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QListView,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from suggest_app.formatting import one_line
from suggest_app.ui.theme import colors, font
from suggest_app.ui.widgets import Tint, set_kind

Index = QModelIndex | QPersistentModelIndex

_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_TAG, _USES, _DATE = 80, 56, 88  # pixels for these columns of a dense row
_SEARCHED, _VISIBLE, _LEAD = (
    5000,
    200,
    30,
)  # characters: looked at, on a line at most, and shown before a match

TOP = QModelIndex()
Item = TypeVar("Item")


class Summary(NamedTuple):
    tag: str
    tint: Tint
    heading: str
    text: str
    uses: str = ""
    date: str = ""  # only a dense row shows it


class SummaryPainter(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, 80)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        summary = index.model().summary(index)  # type: ignore[attr-defined]
        inside = option.rect.adjusted(18, 11, -14, -8)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_background(painter, option)
        _paint_heading(painter, QRect(inside.left(), inside.top(), inside.width(), 18), summary)
        _paint_text(painter, inside.adjusted(0, 23, 0, 0), summary.text)
        painter.restore()


class DensePainter(QStyledItemDelegate):
    """Paints a row on one line, with the words that were searched for marked."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.terms: list[str] = []

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, 32)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        summary = index.model().summary(index)  # type: ignore[attr-defined]
        line = option.rect.adjusted(18, 7, -14, -7)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_background(painter, option)
        _paint_tag(painter, line, summary)
        painter.setFont(font(12))
        painter.setPen(QColor(colors().muted))
        painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, summary.date)
        painter.drawText(line.adjusted(0, 0, -_DATE, 0), _MIDDLE | Qt.AlignmentFlag.AlignRight, summary.uses)
        text = one_line(": ".join(filter(None, [summary.heading, summary.text])), _SEARCHED)
        self._paint_marked(painter, line.adjusted(_TAG, 0, -_DATE - _USES, 0), text)
        painter.restore()

    def _paint_marked(self, painter: QPainter, room: QRect, text: str) -> None:
        """Paint the text, from a few words before the first match if that would be out of sight."""
        painter.setFont(font(13))
        width = painter.fontMetrics().horizontalAdvance
        spans = matches(text, self.terms)
        if spans and (spans[0][1] > _VISIBLE or width(text[: spans[0][1]]) > room.width() - 20):
            text = "…" + text[text.find(" ", max(0, spans[0][0] - _LEAD), spans[0][0]) + 1 or spans[0][0] :]
        text = elided(painter, text, room.width())
        for start, end in matches(text, self.terms):
            mark = QRect(room.left() + width(text[:start]), room.top(), width(text[start:end]), room.height())
            painter.fillRect(mark, QColor(colors().warning_soft))
            painter.fillRect(mark.adjusted(0, room.height() - 1, 0, 0), QColor(colors().warning))
        painter.setPen(QColor(colors().text))
        painter.drawText(room, _MIDDLE, text)


def matches(text: str, terms: Sequence[str]) -> list[tuple[int, int]]:
    """Find where the text has any of the terms, in any case."""
    pattern = "|".join(re.escape(term.replace("’", "'")) for term in terms) or "(?!)"
    return [found.span() for found in re.finditer(pattern, text.replace("’", "'"), re.IGNORECASE)]


def paint_background(painter: QPainter, option: QStyleOptionViewItem) -> None:
    """Paint a row's background. The selected one has a bar, so that colour is not the only sign."""
    theme, state, box = colors(), option.state, option.rect.toRectF().adjusted(5.5, 1.5, -5.5, -1.5)
    is_selected = QStyle.StateFlag.State_Selected in state
    if is_selected or QStyle.StateFlag.State_MouseOver in state:
        painter.setBrush(QColor(theme.accent_soft if is_selected else theme.hover))
        has_focus = QStyle.StateFlag.State_HasFocus in state
        painter.setPen(QColor(theme.accent) if has_focus else Qt.PenStyle.NoPen)
        painter.drawRoundedRect(box, 8, 8)
    if is_selected:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.primary))
        inset = min(12, box.height() / 4)
        painter.drawRoundedRect(
            QRectF(box.left() + 2.5, box.top() + inset, 3, box.height() - 2 * inset), 1.5, 1.5
        )


def _paint_tag(painter: QPainter, line: QRect, summary: Summary) -> QRect:
    theme = colors()
    painter.setFont(font(11, QFont.Weight.DemiBold))
    tag = QRect(line.left(), line.top(), painter.fontMetrics().horizontalAdvance(summary.tag) + 14, 18)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(getattr(theme, f"{summary.tint}_soft", theme.hover)))
    painter.drawRoundedRect(tag, 9, 9)
    painter.setPen(QColor(getattr(theme, summary.tint, theme.muted)))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, summary.tag)
    return tag


def _paint_heading(painter: QPainter, line: QRect, summary: Summary) -> None:
    theme, tag = colors(), _paint_tag(painter, line, summary)
    painter.setPen(QColor(theme.accent))
    count = painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, summary.uses)
    room = line.adjusted(tag.width() + 8, 0, -count.width() - 8, 0)
    painter.setFont(font(12))
    painter.setPen(QColor(theme.muted))
    painter.drawText(room, _MIDDLE, elided(painter, summary.heading, room.width()))


def _paint_text(painter: QPainter, room: QRect, text: str) -> None:
    painter.setFont(font(13))
    painter.setPen(QColor(colors().text))
    first, rest = split_at(painter, text, room.width())
    for number, line in enumerate([first, rest]):
        painter.drawText(
            QRect(room.left(), room.top() + 18 * number, room.width(), 18),
            _MIDDLE,
            elided(painter, line, room.width()),
        )


def split_at(painter: QPainter, text: str, width: int) -> tuple[str, str]:
    """Split a text after the words that fit the width, or at least after one."""
    words, length = one_line(text).split(" "), painter.fontMetrics().horizontalAdvance
    count = bisect(range(1, len(words) + 1), width, key=lambda n: length(" ".join(words[:n]))) or 1
    return " ".join(words[:count]), " ".join(words[count:])


def elided(painter: QPainter, text: str, width: int) -> str:
    return painter.fontMetrics().elidedText(one_line(text, 200), Qt.TextElideMode.ElideRight, width)


class RowList(QListView, Generic[Item]):
    """Holds the items themselves, and asks `summarise` only for those in sight."""

    moved = Signal()

    def __init__(self, name: str, summarise: Callable[[Item], Summary]) -> None:
        super().__init__(uniformItemSizes=True)
        self._rows = _Rows(self, summarise)
        self.setModel(self._rows)
        self.setItemDelegate(SummaryPainter(self))
        self.setAccessibleName(name)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        set_kind(self, "bare")

    @property
    def items(self) -> Sequence[Item]:
        return self._rows.items

    @property
    def position(self) -> int:
        return self.currentIndex().row()

    @property
    def current(self) -> Item | None:
        return self.items[self.position] if self.position >= 0 else None

    @property
    def selected(self) -> list[Item]:
        """List the selected items in their order, or else the current one."""
        places = sorted(index.row() for index in self.selectedIndexes()) or [self.position]
        return [self.items[place] for place in places if place >= 0]

    def fill(self, items: Sequence[Item], position: int = 0) -> None:
        scrolled = self.verticalScrollBar().value()
        self._rows.replace(items)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self.go_to(position)
        if not items:
            self.moved.emit()

    def go_to(self, position: int) -> None:
        index = self._rows.index(max(0, min(position, len(self.items) - 1)))
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.moved.emit()

    def keyboardSearch(self, search: str) -> None:
        """Ignore typing, as a stray letter must not move the selection just before a decision."""


class _Rows(QAbstractListModel):
    def __init__(self, parent: QListView, summarise: Callable[[Any], Summary]) -> None:
        super().__init__(parent)
        self.items: Sequence[Any] = []
        self._summarise = summarise

    def replace(self, items: Sequence[Any]) -> None:
        self.beginResetModel()
        self.items = items
        self.endResetModel()

    def summary(self, index: Index) -> Summary:
        return self._summarise(self.items[index.row()])

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole or not index.isValid():
            return None
        summary = self.summary(index)
        return ". ".join(filter(None, [summary.tag, summary.heading, summary.uses, summary.text[:300]]))


def show_one_of(page: QWidget, body: QStackedWidget, shown: QWidget) -> None:
    """Switch between a list and its empty state. Qt would hand the focus to a field that swallows keys."""
    had_focus = page.isVisible() and (page.hasFocus() or body.isAncestorOf(page.focusWidget()))
    body.setCurrentIndex(1 if isinstance(shown, RowList) else 0)
    page.setFocusProxy(shown)
    if had_focus:
        page.setFocus()
