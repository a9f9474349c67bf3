"""The rows, columns and small widgets that pages are made of. All show text as text, never as markup."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QLocale, QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLayoutItem,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from suggest_app.formatting import one_line
from suggest_app.ui import icons
from suggest_app.ui.actions import Action

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
Margin = int | tuple[int, int, int, int]
Box = TypeVar("Box", bound=QBoxLayout)

Tint = Literal["neutral", "accent", "success", "warning", "danger"]


def row(*parts: Part, gap: int = 8, margin: Margin = 0) -> QHBoxLayout:
    """Make a row. A part is a widget, a layout, `(either, stretch)`, pixels to skip, or None for a spring."""
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = 8, margin: Margin = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def _fill(box: Box, parts: tuple[Part, ...], gap: int, margin: Margin) -> Box:
    box.setSpacing(gap)
    box.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin,) * 4))
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch)
        else:
            box.addWidget(item, stretch)
    return box


class Flow(QLayout):
    """Lays widgets out like words, going on to another line when one is full."""

    def __init__(self, gap: int = 4) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._sizes: list[tuple[QLayoutItem, int, int]] | None = None  # Qt asks many times in one layout
        self.setSpacing(gap)
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)
        self._sizes = None

    def invalidate(self) -> None:
        self._sizes = None
        super().invalidate()

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        self._sizes = None
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((top + high for _, _, top, _, high in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.geometry().width()))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, left, top, wide, high in self._places(rect.width()):
            item.setGeometry(QRect(rect.left() + left, rect.top() + top, wide, high))

    def _places(self, width: int) -> Iterator[tuple[QLayoutItem, int, int, int, int]]:
        if self._sizes is None:
            hints = ((item, item.sizeHint()) for item in self._items if not item.isEmpty())
            self._sizes = [(item, hint.width(), hint.height()) for item, hint in hints]
        left, top, gap = 0, 0, self.spacing()
        for item, wide, high in self._sizes:
            if left and left + wide > width:
                left, top = 0, top + high + gap
            yield item, left, top, min(wide, width), high
            left += wide + gap


def scrolling(layout: QLayout) -> QScrollArea:
    """Make an area that scrolls up and down only, and is no stop for the Tab key."""
    return _scroll(QScrollArea(), layout)


def _scroll(area: QScrollArea, layout: QLayout) -> QScrollArea:
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    body = QWidget(area.viewport())  # now, or all that it holds would be styled once more
    body.setLayout(layout)
    area.setWidget(body)
    return area


class FittingArea(QScrollArea):
    """A scrolling area that asks for just the height of what it holds, and scrolls when it gets less."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self._layout = layout
        _scroll(self, layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

    def reveal(self, part: QWidget) -> None:
        """Scroll to a part once it has been laid out."""
        QTimer.singleShot(0, part, lambda: self.ensureWidgetVisible(part, 0, 12))

    def sizeHint(self) -> QSize:
        return QSize(0, max(0, self._layout.heightForWidth(self.width())))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().viewportEvent(event)


def set_kind(widget: QWidget, value: object, name: str = "kind") -> None:
    """Choose one of the looks in style.qss."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            widget.update()


def frame(layout: QLayout, kind: str = "card") -> QFrame:
    """Make a frame of the kind card, panel or header."""
    made = QFrame()
    set_kind(made, kind)
    made.setLayout(layout)
    return made


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """Make a label. Its kinds are title, heading, strong, figure, section, muted, small, error and key."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    set_kind(made, kind)
    return made


def prose(text: str = "", kind: str = "") -> QLabel:
    """Make a label that wraps to the width that it is given, so that a long link cannot widen its page."""
    made = label(text, kind)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    made.setWordWrap(True)  # last, as a new size policy would stop its height from following its width
    return made


def key_cap(action: Action) -> QLabel:
    made = label(action.native_keys, "key")
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return made


def refill(box: QLayout, widgets: Iterable[QWidget]) -> None:
    """Put these widgets in the place of all that the box holds."""
    while (item := box.takeAt(0)) and (old := item.widget()):
        old.hide()
        old.deleteLater()
    for widget in widgets:
        box.addWidget(widget)


def chip(text: str = "", tint: Tint = "neutral") -> QLabel:
    made = label(text)
    set_kind(made, tint, "chip")
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return made


def button(text: str, on_click: Callable[[], object], kind: str = "", icon: str = "") -> QPushButton:
    """Make a button. Its kinds are primary (one a screen), danger, quiet, link and chip."""
    made = QPushButton(text.replace("&", "&&"), autoDefault=False)
    set_kind(made, kind)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the cursor where the user was typing
    made.clicked.connect(lambda: on_click())
    if icon:
        made.setIcon(icons.icon(icon, "white" if kind == "primary" else "muted"))
        made.setIconSize(QSize(20, 16))  # the spare width parts it from the text
    return made


def action_button(
    action: Action, on_click: Callable[[], object], kind: str = "", icon: str = "", text: str | None = None
) -> QPushButton:
    """Make a button that takes its name and its tooltip from an action. `text=""` leaves only the icon."""
    made = button(action.label if text is None else text, on_click, kind, icon)
    made.setAccessibleName(action.label)
    if text == "":
        made.setIconSize(QSize(16, 16))
    made.setToolTip(action.hint)
    return made


def file_size(size: int) -> str:
    return QLocale().formattedDataSize(size, 0, QLocale.DataSizeFormat.DataSizeSIFormat)


def plain_tip(text: str) -> str:
    """Escape users' text for a tooltip, as Qt guesses whether one is markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text[:1000])}</p>' if text else ""


def announce(widget: QWidget, text: str) -> None:
    """Say the text to a screen reader, which would not notice what appears away from the focus."""
    QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def numbered(choices: Mapping[str, Callable[[], object]]) -> dict[str, Callable[[], object]]:
    """Give the first nine choices of a menu a digit that takes them."""
    names = (name.replace("&", "&&") for name in choices)
    shown = (f"&{n}  {name}" if n < 10 else f"    {name}" for n, name in enumerate(names, 1))
    return dict(zip(shown, choices.values(), strict=True))


def pop_up(anchor: QWidget, choices: Mapping[str, Callable[[], object]], at: QPoint | None = None) -> None:
    """Open a menu under the anchor, ready for Enter. In a choice, & marks the key that takes it."""
    menu = QMenu(anchor)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, choose in choices.items():
        menu.addAction(text).triggered.connect(lambda _=False, choose=choose: choose())
    menu.popup(anchor.mapToGlobal(at or anchor.rect().bottomLeft()))
    menu.setActiveAction(menu.actions()[0])


class Banner(QLabel):
    """A tinted remark, which is hidden while it has nothing to say."""

    def __init__(self, tint: Tint = "warning") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._tint = tint
        self.say("")  # now, as a label takes its padding from the look that it first has

    def say(self, text: str, tint: Tint | None = None) -> None:
        set_kind(self, tint or self._tint, "banner")
        self.setText(text)
        self.setVisible(bool(text))


class Line(QLabel):
    """One line of text that ends in an ellipsis rather than widen its page."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__(one_line(text, 500), textFormat=Qt.TextFormat.PlainText)
        set_kind(self, kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(one_line(text, 500))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Glyph(QWidget):
    """An icon that stands alone."""

    def __init__(self, name: str, color: str = "muted", size: int = 16) -> None:
        super().__init__()
        self.setFixedSize(QSize(size, size))
        self.change(name, color)

    def change(self, name: str, color: str) -> None:
        self._name, self._color = name, color
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icons.draw(painter, self.rect(), self._name, self._color)


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.text = label(title, "heading"), label(text, "muted", wrap=True)
        for words in (self.title, self.text):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setMaximumWidth(420)
        glyph = row(None, Glyph(icon, "accent", 36), None)
        text_row = row(None, (self.text, 100), None)
        self.setLayout(
            column(None, glyph, 4, self.title, text_row, 8, row(None, *buttons, None), None, margin=24)
        )

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
