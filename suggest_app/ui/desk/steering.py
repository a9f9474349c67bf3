"""Lets the agent say in shorthand what the reply should do, in one line and with chips for the likely parts.

The line is apart from the draft, so shorthand can never reach a customer.
"""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from suggest_app.ui.actions import DeskAction
from suggest_app.ui.stock import Stock
from suggest_app.ui.widgets import Flow, action_button, button, set_kind

_LONGEST = 500  # characters; more is a reply, and belongs in the editor
_USUAL_CHIPS = 6
_PROMPT = f"{DeskAction.STEER.native_keys}  Say what the reply should do"
_EXAMPLE = "sorry, ask order no, refund 5 days"


def parts_of(say: str) -> list[str]:
    return [part.strip() for part in say.split(",") if part.strip()]


def toggled(say: str, label: str) -> str:
    """Add a label to the shorthand, or take it out if it is one of the parts."""
    others = [part for part in parts_of(say) if part.casefold() != label.casefold()]
    return ", ".join(others if others != parts_of(say) else [*others, label])


def _name_chip(chip: QPushButton, label: str) -> None:
    chip.setText(label.replace("&", "&&"))


class ShorthandControls(QObject):
    """Holds the shorthand that the cards follow. A chip is on when its label is one of the parts."""

    changed = Signal()
    left = Signal()  # the agent wants to go back to the editor

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.say = ""
        self.chips: dict[str, QPushButton] = {}
        self.line = QLineEdit(placeholderText=_PROMPT, maxLength=_LONGEST)
        self.line.setAccessibleName(DeskAction.STEER.label)
        self.line.setToolTip(f"Type shorthand such as “{_EXAMPLE}”, and press Enter")
        self.line.returnPressed.connect(self._apply)
        self.line.installEventFilter(self)
        set_kind(self.line, "slim")
        self.back = action_button(DeskAction.UNSTEER, self.clear, "link", text="Clear")
        self.back.hide()
        self.chip_row, flow = QWidget(visible=False), Flow()
        self.chip_row.setLayout(flow)
        self._stock = Stock(flow, self._chip, _name_chip, _USUAL_CHIPS)

    def load(self, say: str) -> None:
        """Start afresh for another ticket, with nothing to undo."""
        self.line.setText(say)
        self.say = say
        self._leave_chips()

    def start(self) -> None:
        """Go to the line, or from it back to the editor with the cards as they are."""
        if self._has_focus():
            self.left.emit()
        else:
            self.line.setFocus()
            self.line.end(False)

    def clear(self) -> None:
        self._write("")

    def show_intents(self, labels: tuple[str, ...]) -> None:
        if labels != tuple(self.chips):
            focused = self._leave_chips()
            self.chips = dict(zip(labels, self._stock.fill(labels), strict=True))
            self.chip_row.setVisible(bool(labels))
            if focused in self.chips:
                self.chips[focused].setFocus()
        self._show_state()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let Down and Up go between the line and the chips, and Esc go back to the usual cards."""
        if watched is self.line and event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.line.setPlaceholderText(_EXAMPLE if event.type() == QEvent.Type.FocusIn else _PROMPT)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            QTimer.singleShot(0, self, self._show_state)  # once the focus has arrived
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        chips = list(self.chips.values())
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.left.emit()
        elif event.key() == Qt.Key.Key_Up:
            self.line.setFocus()
        elif not isinstance(watched, QPushButton):
            if event.key() != Qt.Key.Key_Down or not chips:
                return False
            chips[0].setFocus()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Down):
            step = -1 if event.key() == Qt.Key.Key_Left else 1
            chips[(chips.index(watched) + step) % len(chips)].setFocus()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            watched.click()
        else:
            return False
        return True

    def _has_focus(self) -> bool:
        return any(each.hasFocus() for each in (self.line, *self.chips.values()))

    def _leave_chips(self) -> str | None:
        """Move the focus from a chip to the line, and give that chip's label."""
        focused = next((label for label, chip in self.chips.items() if chip.hasFocus()), None)
        if focused:
            self.line.setFocus()
        return focused

    def _chip(self, position: int) -> QPushButton:
        chip = button("", partial(self._toggle, position), "chip")
        chip.setCheckable(True)
        chip.installEventFilter(self)
        return chip

    def _toggle(self, position: int) -> None:
        self._write(toggled(self.line.text(), list(self.chips)[position]))

    def _write(self, say: str) -> None:
        """Put the shorthand in the line as typing would, so that Ctrl+Z there brings the old one back."""
        self.line.selectAll()
        self.line.insert(say)
        self._apply()

    def _apply(self) -> None:
        before, self.say = self.say, ", ".join(parts_of(self.line.text()))
        self._show_state()
        if self.say != before:
            self.changed.emit()

    def _show_state(self) -> None:
        parts = {part.casefold() for part in parts_of(self.say)}
        for label, chip in self.chips.items():
            chip.setChecked(label.casefold() in parts)
        self.back.setVisible(bool(self.say))
        # At rest the likeliest chips get one line, and the cards the rest.
        is_in_use = self.say or self._has_focus()
        one_line = max((chip.sizeHint().height() for chip in self.chips.values()), default=0)
        self.chip_row.setMaximumHeight(one_line * (2 * len(self.chips) if is_in_use else 1))
