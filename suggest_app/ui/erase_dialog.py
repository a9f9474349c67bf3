"""Finds a customer, shows what erasing them would delete, and erases them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from suggest_app.ui.dialogs import Dialog, confirm
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, button, column, frame, label, row
from suggest_app.workflows import erasure
from suggest_app.workflows.erasure import Customer, Footprint

_MOST_LISTED = 200  # people; nobody tells more namesakes apart
_BEYOND = "What erasing does not reach"


class EraseDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Erase a customer")
        self._shell, self._found = shell, list[Customer]()
        self._is_erasing = False
        self.name = QLineEdit(placeholderText="E-mail address, handle, full name or ticket id")
        self.people, self.remarks = QListWidget(), QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.summary, self.problem = label(kind="strong", wrap=True), Banner()
        self.erase, self.leave = button("Erase…", self._ask, "danger"), button("Cancel", self.reject)
        self.in_hand = button("Find the customer of the open ticket", self._find_open_ticket, "link")
        self.people.setWordWrap(True)
        self.people.itemChanged.connect(self._survey)
        self._lay_out()
        self.in_hand.setVisible(bool(shell.open_ticket_id))
        self._show("")

    @property
    def chosen(self) -> list[Customer]:
        ticks = (self.people.item(place).checkState() for place in range(self.people.count()))
        return [each for each, tick in zip(self._found, ticks, strict=True) if tick == Qt.CheckState.Checked]

    def reject(self) -> None:
        if not self._is_erasing:  # or its list of backups, exports and models would never be seen
            super().reject()

    def _find_open_ticket(self) -> None:
        self.name.setText(self._shell.open_ticket_id)
        self._find()

    def _find(self) -> None:
        workspace, name = self._shell.workspace, self.name.text()
        self._show("Looking…")
        self._shell.tasks.job(
            self, lambda _: erasure.find(workspace, name), self._list, failed=self._warn, key="ask"
        )

    def _list(self, found: list[Customer]) -> None:
        self._found = found[:_MOST_LISTED]
        self.people.clear()
        for customer in self._found:
            item = QListWidgetItem(str(customer))
            is_sure = len(found) == 1 and not customer.is_doubtful
            item.setCheckState(Qt.CheckState.Checked if is_sure else Qt.CheckState.Unchecked)
            self.people.addItem(item)
        self._survey()

    def _survey(self) -> None:
        workspace, chosen = self._shell.workspace, self.chosen
        idle = (
            "Tick each one who is this customer."
            if self._found
            else "No customer goes by that. Search for their ticket on the desk, and open it."
        )
        self._show("Counting…" if chosen else idle)
        self._shell.tasks.job(
            self,
            lambda _: chosen and erasure.survey(workspace, chosen),
            self._offer,
            failed=self._warn,
            key="ask",
        )

    def _offer(self, footprint: Footprint | None) -> None:
        if footprint:
            self._show(f"Will be erased: {footprint.summary}.", footprint)
            self.erase.setEnabled(True)

    def _ask(self) -> None:
        question = f"Erase {erasure.names_of(self.chosen)}?\n\n{self.summary.text()} This cannot be undone."
        confirm(self, question, "Erase", self._erase)

    def _erase(self) -> None:
        workspace, chosen = self._shell.workspace, self.chosen
        self._show("Erasing…")
        self._hold(True)
        self._shell.tasks.job(
            self, lambda _: erasure.erase(workspace, chosen), self._erased, failed=self._warn
        )

    def _erased(self, footprint: Footprint) -> None:
        self._hold(False)
        self._found = []
        self.people.clear()
        self.name.clear()
        self.leave.setText("Close")
        self.leave.setFocus()
        self.in_hand.hide()
        self._show(f"Erased: {footprint.summary}.", footprint)

    def _hold(self, is_erasing: bool) -> None:
        self._is_erasing = is_erasing
        for part in (self.name, self._search, self.in_hand, self.people, self.leave):
            part.setEnabled(not is_erasing)

    def _show(self, summary: str, footprint: Footprint | None = None) -> None:
        self.summary.setText(summary)
        remarks = (
            "\n\n".join(footprint.remarks()) or "No backup, export or model holds them." if footprint else ""
        )
        self.remarks.setPlainText(remarks)
        self._beyond.setVisible(bool(remarks))
        self.erase.setEnabled(False)
        self.problem.hide()

    def _warn(self, cause: str) -> None:
        self._hold(False)
        self._show("")
        self.problem.say(cause)

    def _lay_out(self) -> None:
        self._search = button("Find", self._find)
        self._search.setDefault(True)
        for part, name in ((self.name, "Customer"), (self.people, "Found"), (self.remarks, _BEYOND)):
            part.setAccessibleName(name)
        about = (
            "Their tickets go for good and are never imported again. If they write anew, that opens a ticket."
        )
        self._beyond = frame(column(label(_BEYOND, "section"), self.remarks), "")
        self.setLayout(
            column(
                *(label("Erase a customer", "title"), label(about, "muted", wrap=True), 6),
                *(
                    row(self.name, self._search),
                    row(self.in_hand, None),
                    (self.people, 1),
                    self.summary,
                    self.problem,
                    4,
                ),
                *((self._beyond, 2), 6, row(None, self.leave, self.erase)),
                margin=24,
            )
        )
        self.resize(660, 540)
