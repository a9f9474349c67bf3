"""Asks whom a reply should go to, when its mail came from a no-reply box or a colleague."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from suggest_app.channels.mail.settings import is_address
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.widgets import button, column, label, row

_WHY = (
    "This mail came from a colleague, or from an address that nobody reads. "
    "Later replies on this ticket go to the same person."
)


class RecipientDialog(Dialog):
    """Starts with no address, so that a second press of the key that opened it sends nothing."""

    def __init__(self, parent: QWidget, choices: Sequence[str], then: Callable[[str], object]) -> None:
        super().__init__(parent, "Recipient")
        self.address = QLineEdit(placeholderText="Choose below, or type an address" if choices else "Address")
        self.address.setAccessibleName("Send to")
        self.choices = self._list(choices)
        self.send_button = button("Send", self.accept, "primary")
        self.send_button.setDefault(True)
        self.address.textChanged.connect(self._check)
        self.accepted.connect(lambda: then(self._entered))
        title, why = label("Whom should this reply go to?", "heading"), label(_WHY, "muted", wrap=True)
        buttons = row(None, button("Cancel", self.reject), self.send_button)
        self.setLayout(column(title, why, self.address, self.choices, buttons, gap=12, margin=20))
        self.choices.setVisible(bool(choices))
        self.setMinimumWidth(460)
        self._check()

    @property
    def _entered(self) -> str:
        return self.address.text().strip()

    def _list(self, choices: Sequence[str]) -> QListWidget:
        made = QListWidget()
        made.setAccessibleName("Addresses in this mail")
        made.addItems(list(choices))
        made.setMaximumHeight(130)
        made.itemSelectionChanged.connect(lambda: self.address.setText(made.currentItem().text()))
        return made

    def _check(self) -> None:
        self.send_button.setEnabled(is_address(self._entered))
