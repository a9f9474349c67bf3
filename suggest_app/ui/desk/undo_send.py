"""Replies in the five seconds during which a send can be undone.

Until they end the reply is only a saved draft on an open ticket, so a killed process loses nothing.
"""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication

from suggest_app.ui.shell import Shell
from suggest_app.workflows import sending, tickets
from suggest_app.workflows.sending import Reply

UNDO_SECONDS = 5.0


class UndoSend(QObject):
    logged = Signal(str)  # the ticket's id
    returned = Signal(str, str)  # the ticket's id, and why its reply could not be sent

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._held: dict[str, tuple[Reply, QTimer]] = {}
        self._copied = "", ""  # an answer's id, and its text on the clipboard
        shell.finishing.connect(self._release_all)

    def hold(self, answer: Reply, route: sending.Route) -> None:
        timer = QTimer(self, singleShot=True)
        timer.timeout.connect(partial(self._release, answer.id))
        timer.start(round(UNDO_SECONDS * 1000))
        self._held[answer.id] = answer, timer
        self._shell.unsent.add(answer.id)
        if route.way == "clipboard":
            self.copy(answer, route)
            self._check_now(answer)

    def forget_cards(self) -> None:
        """They may quote a customer who has just been erased."""
        for answer_id, (answer, timer) in self._held.items():
            self._held[answer_id] = replace(answer, shown=(), picked=None), timer

    def take_back(self, answer_id: str) -> Reply | None:
        """None when it is too late."""
        if answer_id not in self._held:
            return None
        answer, timer = self._held.pop(answer_id)
        self._shell.unsent.discard(answer_id)
        timer.stop()
        timer.deleteLater()
        return answer

    def copy(self, answer: Reply, route: sending.Route) -> None:
        """At once, since the agent is about to paste it into another helpdesk."""
        self._copied = answer.id, sending.signed(self._shell.workspace, route.handle, answer.text)
        QGuiApplication.clipboard().setText(self._copied[1])

    def _check_now(self, answer: Reply) -> None:
        """Before the agent can paste it. Waiting for this to copy would leave the last reply to be pasted."""

        def stop(reason: str) -> None:
            if self.take_back(answer.id):
                self._stopped(answer, reason)

        work = partial(tickets.check_unchanged, self._shell.workspace, answer)
        self._shell.tasks.database(self, work, failed=stop)

    def _release(self, answer_id: str) -> None:
        if answer := self.take_back(answer_id):
            self._shell.unsent.add(answer.id)
            self._shell.tasks.database(
                self,
                partial(sending.send, self._shell.workspace, answer),
                partial(self._delivered, answer),
                failed=partial(self._stopped, answer),
                changes=["tickets", "replies", "mail"],
                repeatable=True,  # its id makes it one reply
            )

    def _release_all(self) -> None:
        """Wait for the mail to leave, or it would sit in the outbox until the window next opens."""
        for answer_id in list(self._held):
            self._release(answer_id)
        if self._shell.unsent:
            self._shell.tasks.drain(seconds=15)

    def _stopped(self, answer: Reply, reason: str) -> None:
        self._shell.unsent.discard(answer.id)
        if self._copied == (answer.id, QGuiApplication.clipboard().text()):
            QGuiApplication.clipboard().clear()
        self.returned.emit(answer.ticket_id, reason)

    def _delivered(self, answer: Reply, delivery: sending.Delivery) -> None:
        self._shell.unsent.discard(answer.id)
        self.logged.emit(answer.ticket_id)
        if delivery.path and not QDesktopServices.openUrl(QUrl.fromLocalFile(delivery.path)):
            self._shell.warn(f"No mail program opened the reply. Open and send {delivery.path} yourself.")
