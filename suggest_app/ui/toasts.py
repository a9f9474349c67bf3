"""Short notices that float over the window's lower left corner and never take the focus."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from suggest_app.ui.widgets import Glyph, announce, button, label, row, set_kind

_NARROWEST, _WIDEST = 284, 560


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
        self._glyph = Glyph("done", "success", 18)
        self.message = label(wrap=True)
        self.button = button("", self._act, "link")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self._glyph, (self.message, 1), self.button, margin=(12, 10, 8, 10)))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def announce(self, notice: Notice) -> None:
        self._notice = notice
        self._glyph.change(*(("alert", "danger") if notice.problem else ("done", "success")))
        self.message.setText(notice.text)
        self.button.setText(notice.button or "Dismiss")
        self._timer.start(round(notice.seconds * (3000 if notice.problem else 1000)))
        self.show()
        self.place()
        announce(self, notice.text)

    def place(self) -> None:
        width = min(max(_NARROWEST, self.minimumSizeHint().width()), _WIDEST)  # a file's name cannot wrap
        self.resize(width, self.heightForWidth(width))
        if parent := self.parentWidget():
            self.move(78, parent.height() - self.height() - 12)
        self.raise_()

    def _act(self) -> None:
        self.hide()
        if self._notice.on_click:
            self._notice.on_click()
