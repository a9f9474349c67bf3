"""Shows short notices over the status bar, where they hide no work and never take the focus."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from suggest_app.ui.widgets import Glyph, announce, button, label, row, set_kind


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    button: str = ""
    on_click: Callable[[], object] | None = None
    problem: bool = False
    seconds: float = 5


class Toast(QFrame):
    """Shows the newest notice. A problem stays three times as long."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        set_kind(self, "toast")
        self._notice = Notice("")
        self._glyph = Glyph("done", "success", 16)
        self.message = label(wrap=True)
        self.button = button("", self._act, "link")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self._glyph, (self.message, 100), self.button, None, margin=(10, 0, 8, 0)))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def announce(self, notice: Notice) -> None:
        self._notice = notice
        self._glyph.change(*(("alert", "danger") if notice.problem else ("done", "success")))
        self.message.setText(notice.text)
        # No wider than its words, so that the button stands beside them.
        self.message.setMaximumWidth(self.message.fontMetrics().horizontalAdvance(notice.text) + 8)
        self.button.setText(notice.button or "Dismiss")
        self._timer.start(round(notice.seconds * (3000 if notice.problem else 1000)))
        self.show()
        announce(self, notice.text)

    def place(self, room: QRect) -> None:
        """Fill the room, and grow beyond it, within the window, if the notice needs more lines."""
        height = max(room.height(), self.heightForWidth(room.width()))
        self.setGeometry(room.left(), max(0, room.bottom() + 1 - height), room.width(), height)
        self.raise_()

    def _act(self) -> None:
        self.hide()
        if self._notice.on_click:
            self._notice.on_click()
