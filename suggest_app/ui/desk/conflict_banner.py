"""Above the conversation: what others have done on the open ticket, and the pause that this puts on Send."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from suggest_app.ui.actions import DeskAction
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, Tint, action_button, announce, row
from suggest_app.workflows.conflicts import Seen
from suggest_app.workflows.tickets import Ticket


class ConflictBanner(QWidget):
    asked = Signal(object)  # a Desk action

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.unsent: dict[str, str] = {}  # why a ticket's reply came back
        self._shell, self._seen, self._takeovers = shell, Seen(), 0
        self.message = Banner()
        self.take_over = action_button(DeskAction.TAKE_OVER, lambda: self.asked.emit(DeskAction.TAKE_OVER))
        self.setLayout(row((self.message, 1), self.take_over))
        self.hide()

    def open(self, ticket: Ticket) -> None:
        self._seen, self._takeovers = ticket.seen, _takeovers(ticket)
        self.follow(ticket)

    def follow(self, ticket: Ticket) -> None:
        colleague = ticket.entry.held_by_other(self._shell.session_id)
        if colleague and colleague == self._shell.workspace.agent:
            self._say("You have this ticket open in another window.")
        elif colleague and _takeovers(ticket) > self._takeovers:
            self._say(f"{colleague} took this ticket over. Your draft is kept.")
        elif colleague:
            self._say(f"{colleague} is working on this ticket.")
        elif change := self._change(ticket):
            self._say(f"{change}. Your draft is unchanged.", "accent")
        else:
            self._say(self.unsent.get(ticket.id, ""))
        self.take_over.setVisible(bool(colleague))

    def objection(self, ticket: Ticket) -> str:
        """Why the agent should stop before acting. News stops them once, as they may not have looked up."""
        if ticket.entry.held_by_other(self._shell.session_id):
            return f"Take it over first, with {DeskAction.TAKE_OVER.native_keys}."
        if change := self._change(ticket):
            self._seen = ticket.seen
            self._say(f"{change}. Read it below. To go ahead anyway, press the same key again.")
            return "Stopped: the ticket has changed."
        self.unsent.pop(ticket.id, None)
        return ""

    def _change(self, ticket: Ticket) -> str:
        return self._seen.change(ticket.entry.status, ticket.public)

    def _say(self, text: str, tint: Tint = "warning") -> None:
        if text and text != self.message.text():
            announce(self, text)
        self.message.say(text, tint)
        self.setVisible(bool(text))


def _takeovers(ticket: Ticket) -> int:
    return sum(message.kind == "takeover" for message in ticket.messages)
