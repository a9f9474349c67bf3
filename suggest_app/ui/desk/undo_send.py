"""Holds each reply for the five seconds during which a send can be undone.

Until they end the reply is only a saved draft on an open ticket, so a killed process loses nothing.
"""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMimeData, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from suggest_app.channels.markup import formatted_html
from suggest_app.channels.protocol import Route
from suggest_app.ui.outbox_dialog import open_draft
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
        self._copied = "", ""  # a reply's id, and its text on the clipboard
        shell.finishing.connect(self._release_all)

    def hold(self, reply: Reply, route: Route) -> None:
        timer = QTimer(self, singleShot=True)
        timer.timeout.connect(partial(self._release, reply.id))
        timer.start(round(UNDO_SECONDS * 1000))
        self._held[reply.id] = reply, timer
        self._shell.unsent.add(reply.id)
        if route.transport == "clipboard":
            self.copy(reply, route)
            self._check_now(reply)

    def forget_cards(self) -> None:
        """Drop the held replies' cards, which may quote a customer who has just been erased."""
        for reply_id, (reply, timer) in self._held.items():
            self._held[reply_id] = replace(reply, shown=(), picked=None), timer

    def take_back(self, reply_id: str) -> Reply | None:
        """Stop a held reply and return it, or None when it is too late."""
        if reply_id not in self._held:
            return None
        reply, timer = self._held.pop(reply_id)
        self._shell.unsent.discard(reply_id)
        timer.stop()
        timer.deleteLater()
        return reply

    def copy(self, reply: Reply, route: Route) -> None:
        """Copy a reply at once, since the agent is about to paste it into another helpdesk."""
        self._copied = reply.id, sending.signed(self._shell.workspace, route.handle, reply.text)
        data = QMimeData()
        data.setText(self._copied[1])
        if html := formatted_html(self._copied[1]):  # which a helpdesk's rich editor takes instead
            data.setHtml(html)
        QGuiApplication.clipboard().setMimeData(data)

    def has_copied(self, text: str) -> bool:
        """Say whether this is the reply that was copied last, which may not be in the log."""
        return text.split() == self._copied[1].split()

    def _check_now(self, reply: Reply) -> None:
        """Check for a conflict just after copying. Copying later would leave the last reply to be pasted."""

        def stop(reason: str) -> None:
            if self.take_back(reply.id):
                self._stopped(reply, reason)

        work = partial(tickets.check_unchanged, self._shell.workspace, reply)
        self._shell.tasks.database(self, work, failed=stop)

    def _release(self, reply_id: str) -> None:
        if reply := self.take_back(reply_id):
            self._shell.unsent.add(reply.id)
            self._shell.tasks.database(
                self,
                partial(sending.send_reply, self._shell.workspace, reply),
                partial(self._delivered, reply),
                failed=partial(self._stopped, reply),
                changes=["tickets", "replies", "mail"],
                repeatable=True,  # its id makes it one reply
            )

    def _release_all(self) -> None:
        """Wait for the mail to leave, or it would sit in the outbox until the window next opens."""
        for reply_id in list(self._held):
            self._release(reply_id)
        if self._shell.unsent:
            self._shell.tasks.drain(seconds=15)

    def _stopped(self, reply: Reply, reason: str) -> None:
        self._shell.unsent.discard(reply.id)
        if self._copied == (reply.id, QGuiApplication.clipboard().text()):
            QGuiApplication.clipboard().clear()
        self.returned.emit(reply.ticket_id, reason)

    def _delivered(self, reply: Reply, sent: sending.SentReply) -> None:
        self._shell.unsent.discard(reply.id)
        self.logged.emit(reply.ticket_id)
        if sent.path:
            open_draft(self._shell, sent.path)
