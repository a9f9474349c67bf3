"""Lets the agent change a mail's To, Cc, Bcc and subject. The fields stay folded until they are wanted."""

from dataclasses import astuple
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit

from suggest_app.channels.protocol import Addressing, Route
from suggest_app.ui.widgets import label, pop_up, set_kind

_NAMES = "To", "Cc", "Bcc", "Subject"
_NO_BCC = "Add a Bcc in your mail program"


class AddressFields(QFrame):
    """Follows the ticket's route until the agent types in a field. Enter and Esc fold it again."""

    edited = Signal()
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.hide()
        set_kind(self, "fields")
        self._route = Route("clipboard")
        self._fields = self.to, self.cc, self.bcc, self.subject = [QLineEdit() for _ in _NAMES]
        grid = QGridLayout(self)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(4, 2, 0, 4)
        for place, (name, field) in enumerate(zip(_NAMES, self._fields, strict=True)):
            field.setAccessibleName(name)
            field.setAcceptDrops(False)  # a dropped file is to be attached
            set_kind(field, "bare")
            field.textEdited.connect(lambda _: self.edited.emit())
            grid.addWidget(label(name, "small"), place, 0)
            grid.addWidget(field, place, 1)

    @property
    def changes(self) -> Addressing | None:
        """Give the fields as they stand, or None while they say just what the route does."""
        typed = Addressing(*(field.text() for field in self._fields))
        return typed if self._route.is_mail and typed != self._route.addressing else None

    @property
    def summary(self) -> str:
        """Say in one line whom the reply goes to, and under which subject if that was changed."""
        texts = [field.text().strip() for field in self._fields]
        texts[-1] = "" if texts[-1] == self._route.subject else texts[-1]
        return " · ".join(f"{name} {text}" for name, text in zip(_NAMES, texts, strict=True) if text)

    def load(self, route: Route, typed: Addressing | None) -> None:
        self._route = route
        for field, text in zip(self._fields, astuple(typed or route.addressing), strict=True):
            if field.text() != text:
                field.setText(text)
        self.bcc.setPlaceholderText(_NO_BCC if route.transport == "draft" else "")

    def unfold(self) -> None:
        """Show the fields. While To is empty, offer the addresses that the mail names."""
        self.show()
        self.to.setFocus()
        if self._route.choices and not self.to.text().strip():
            choices = {each.replace("&", "&&"): partial(self.to.insert, each) for each in self._route.choices}
            QTimer.singleShot(0, self, partial(pop_up, self.to, choices))  # once the field has its place

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.left.emit()
        else:
            super().keyPressEvent(event)
