"""Carries out the agent's commands on the open ticket. Whatever takes it out of the queue can be undone."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from store.keys import now
from suggest_app.channels import clipboard
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.placeholders import GAP, without_gaps
from suggest_app.ui.actions import DeskAction
from suggest_app.ui.desk.queue_panel import QueuePanel
from suggest_app.ui.desk.snooze_dialog import SnoozeDialog, soon
from suggest_app.ui.desk.ticket_view import EarlierTickets, TicketView
from suggest_app.ui.desk.undo_send import UndoSend
from suggest_app.ui.dialogs import confirm
from suggest_app.ui.shell import Shell
from suggest_app.ui.toasts import Notice
from suggest_app.ui.widgets import numbered, pop_up
from suggest_app.workflows import queue, sending, sessions
from suggest_app.workflows.queue import QueueEntry
from suggest_app.workflows.sending import Reply, check_sendable
from suggest_app.workflows.tickets import Ticket

_SENDING = {
    "clipboard": "Copied. Paste it for {}.",
    "draft": "Saving a mail to {}.",
    "smtp": "Sending to {}.",
    "helpdesk": "Sending to {}.",
}
DEBOUNCE_SECONDS = 0.4  # a second Ctrl+Enter within these, with nothing typed between, is a slip


class TicketCommands(QObject):
    def __init__(self, shell: Shell, panel: QueuePanel, view: TicketView) -> None:
        super().__init__(view)
        self._shell, self._panel, self._view = shell, panel, view
        self._undo: Callable[[], None] | None = None
        self._deaf_until = 0.0
        self._objected = "", ""  # a ticket's id, and the slip that its agent has been told of
        for editor in (view.composer.reply, view.composer.note):
            editor.edited.connect(self._listen)
        view.composer.fields.edited.connect(self._listen)
        self.undo_send = UndoSend(shell)
        self.undo_send.logged.connect(view.autosave.sent)
        self.undo_send.logged.connect(panel.let_in)
        self.undo_send.returned.connect(self._returned)

    def send(self, ticket: Ticket, closes: bool = False) -> None:
        if time.monotonic() < self._deaf_until:
            return
        if self._view.composer.files.is_busy:
            self._view.composer.refuse("The files are still being saved. Send again in a moment.")
        elif self._view.composer.is_note:
            self._add_note(ticket)
        elif self._asks_about_gaps("Send anyway", partial(self.send, ticket, closes)):
            return
        elif (reply := self._sendable()) and self._may_send(ticket, reply) and self._may_go_ahead(ticket):
            self._hold(
                ticket, replace(reply, seen=ticket.seen, session_id=self._shell.session_id, closes=closes)
            )
        self._deaf_until = time.monotonic() + DEBOUNCE_SECONDS

    def copy(self, ticket: Ticket) -> None:
        if self._asks_about_gaps("Copy anyway", partial(self.copy, ticket)):
            return
        if reply := self._sendable():
            self.undo_send.copy(reply, ticket.route)
            has_files = any(not file.is_note for file in ticket.files)
            self._shell.notify(f"Copied{', without its files' * has_files}. The ticket stays open.")

    def snooze(self, ticket: Ticket) -> None:
        times = queue.snooze_times(now())
        choices: dict[str, Callable[[], object]] = {
            name: partial(self._snooze, ticket, at) for name, at in times.items()
        }
        choices["Until a date…"] = lambda: SnoozeDialog(self._view, partial(self._snooze, ticket)).open()
        pop_up(self._view.menu_anchor, numbered(choices))

    def close_or_reopen(self, ticket: Ticket) -> None:
        if ticket.entry.state in ("open", "waiting"):
            self._put_aside(ticket, "Closed {}'s ticket.", queue.close)
        else:
            self._write(queue.reopen, ticket.id, repeatable=True)

    def toggle_mine(self, ticket: Ticket) -> None:
        self._write(queue.toggle_mine, ticket.id)

    def take_over(self, ticket: Ticket) -> None:
        if ticket.entry.held_by_other(self._shell.session_id):
            self._write(sessions.take_over, ticket.id, self._shell.session_id, repeatable=True)
        else:
            self._shell.notify("Nobody else is working on this ticket.")

    def show_earlier(self, ticket: Ticket) -> None:
        if ticket.earlier:
            EarlierTickets(self._shell, self._view, ticket).open()
        else:
            self._shell.notify("This customer has no other tickets.")

    def paste(self) -> None:
        if not (text := QGuiApplication.clipboard().text()).strip():
            self._shell.warn("The clipboard holds no text. Copy the customer's message first.")
        elif self.undo_send.has_copied(text):
            self._shell.warn(clipboard.OWN_REPLY)
        else:
            self._write(clipboard.add_ticket, text, done=self._panel.choose)

    def open_in_helpdesk(self, ticket: Ticket) -> None:
        if (page := QUrl(ticket.route.page)).scheme() not in ("https", "http"):
            self._shell.notify("This ticket is not from a connected helpdesk.")
        elif not QDesktopServices.openUrl(page):
            self._shell.warn(f"No browser opened. The ticket is at {ticket.route.page}")

    def delete_pasted(self, ticket: Ticket) -> None:
        if ticket.entry.source != clipboard.SOURCE:
            self._shell.notify("Only a pasted ticket can be deleted.")
            return
        question = (
            f"Delete {ticket.entry.customer[:40]}'s pasted ticket, with its replies? This cannot be undone."
        )
        confirm(self._view, question, "Delete", partial(self._write, queue.delete_pasted, ticket.id))

    def offer_undo(self, message: str, undo: Callable[[], None]) -> None:
        self._undo = undo
        self._shell.notify(message, f"Undo  {DeskAction.UNDO.native_keys}", self.undo)

    def undo(self) -> None:
        undo, self._undo = self._undo, None
        if undo:
            undo()

    def _listen(self) -> None:
        self._deaf_until = 0.0

    def _hold(self, ticket: Ticket, reply: Reply) -> None:
        self.undo_send.hold(reply, ticket.route)
        entry, message = (
            ticket.entry,
            _SENDING[ticket.route.transport] + " The ticket is closed." * reply.closes,
        )
        if reply.addressing and reply.addressing.to != ticket.route.addressing.to:
            entry = replace(entry, customer_name=reply.addressing.to)  # as the notice names them
        self._move_on(entry, message, partial(self._unsend, reply))

    def _may_send(self, ticket: Ticket, reply: Reply) -> bool:
        """Check the recipients and the files. What only looks like a slip stops the reply once."""
        composer, route = self._view.composer, ticket.route
        try:
            sending.check_route(route, reply.addressing, bool(reply.draft_files))
        except UserError as error:
            composer.refuse(str(error))
            if route.is_mail:
                composer.fields.unfold()
            return False
        named = f"{ticket.signatures} {composer.fields.summary}"
        lacks_files = route.transport != "clipboard" and not reply.draft_files
        objection = sending.objection(reply.text, ticket.conversation, named, lacks_files)
        if objection and self._objected != (ticket.id, objection):
            self._objected = ticket.id, objection
            composer.refuse(f"{objection} Send again if that is right.")
            return False
        return True

    def _asks_about_gaps(self, verb: str, go_on: Callable[[], None]) -> bool:
        """Ask whether to leave a letter's requests unanswered, if any is. A yes takes their gaps out."""
        editor, shown = self._view.composer.reply, self._view.ticket

        def leave_out() -> None:
            if shown and self._view.ticket and self._view.ticket.id == shown.id:
                editor.replace_all(without_gaps(editor.text))
                go_on()

        if gaps := GAP.findall(editor.text):
            editor.next_slot()
            question = f"This reply leaves {counted(len(gaps), 'request')} unanswered."
            confirm(self._view, "\n\n".join([question, *gaps[:5]]), verb, leave_out)
        return bool(gaps)

    def _sendable(self) -> Reply | None:
        reply, composer = self._view.autosave.reply(), self._view.composer
        try:
            check_sendable(reply.text)
        except UserError as error:
            composer.reply.next_slot()
            composer.refuse(str(error))
            return None
        return reply

    def _may_go_ahead(self, ticket: Ticket) -> bool:
        if objection := self._view.conflict_banner.objection(ticket):
            self._view.composer.refuse(objection)
        return not objection

    def _add_note(self, ticket: Ticket) -> None:
        composer = self._view.composer
        if not composer.note.text.strip():
            composer.refuse("The note is empty.")
            return
        if self._shell.tasks.outage.cause:
            composer.refuse("Add the note once the database is back.")
            return
        note, files = self._view.autosave.take_note(), composer.files.ids
        done, failed = (partial(end, ticket.id, note) for end in (self._note_added, self._note_failed))
        self._write(sending.add_note, ticket.id, note, (), files, done=done, failed=failed)
        composer.write_note(False)

    def _note_added(self, ticket_id: str, note: str, _result: object) -> None:
        self._view.autosave.forget_note(ticket_id, note)

    def _note_failed(self, ticket_id: str, note: str, cause: str) -> None:
        self._view.autosave.restore_note(ticket_id, note)
        self._shell.warn(cause)

    def _snooze(self, ticket: Ticket, until: datetime) -> None:
        self._put_aside(
            ticket, f"Snoozed {{}}'s ticket until {soon(until)}.", partial(queue.snooze, until=until)
        )

    def _put_aside(self, ticket: Ticket, message: str, work: Callable[..., None]) -> None:
        if self._may_go_ahead(ticket):
            self._move_on(ticket.entry, message, partial(self._put_back, ticket.entry))
            failed = partial(self._returned, ticket.id)
            self._write(work, ticket.id, ticket.seen, self._shell.session_id, failed=failed, repeatable=True)
            self._panel.let_in(ticket.id)

    def _move_on(self, entry: QueueEntry, message: str, undo: Callable[[], None]) -> None:
        self._panel.hold_out(entry.id)
        customer = (entry.customer_name or entry.customer_address)[:40] or "the customer"
        self.offer_undo(message.format(customer), undo)

    def _put_back(self, entry: QueueEntry) -> None:
        self._write(queue.put_back, entry, repeatable=True)
        self._come_back(entry.id, "The ticket is back.")

    def _unsend(self, reply: Reply) -> None:
        if self.undo_send.take_back(reply.id):
            self._come_back(reply.ticket_id, "Undone. The reply is a draft again.")
        elif reply.id in self._shell.unsent:
            self._shell.warn("It is too late to undo. That reply goes as soon as the database takes it.")
        else:
            self._shell.warn("That reply has already gone. Its ticket is under Waiting.")

    def _come_back(self, ticket_id: str, message: str) -> None:
        self._panel.let_in(ticket_id)
        self._panel.choose(ticket_id)
        self._shell.notify(message)

    def _returned(self, ticket_id: str, reason: str) -> None:
        self._view.conflict_banner.unsent[ticket_id] = reason
        self._panel.let_in(ticket_id)
        self._shell.noticed.emit(
            Notice(reason, "Open it", partial(self._panel.choose, ticket_id), problem=True)
        )

    def _write(self, work: Callable[..., object], *args: object, **options: Any) -> None:
        asked = partial(work, self._shell.workspace, *args)
        self._shell.tasks.database(self, asked, changes=["tickets"], **options)
