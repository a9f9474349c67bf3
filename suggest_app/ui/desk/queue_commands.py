"""Assigns the open ticket to a colleague, and closes or assigns the selected tickets together."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from suggest_app.formatting import counted
from suggest_app.ui.desk.queue_panel import QueuePanel
from suggest_app.ui.desk.ticket_commands import TicketCommands
from suggest_app.ui.desk.ticket_view import TicketView
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import numbered, pop_up
from suggest_app.workflows import queue
from suggest_app.workflows.queue import QueueEntry

Entries = Sequence[QueueEntry]

_LEFT_OUT = "{} stayed as before: a colleague is on it, or it has moved on."


class QueueCommands(QObject):
    """Acts on the selected tickets or, while none is selected, on the open one."""

    def __init__(self, shell: Shell, panel: QueuePanel, view: TicketView, single: TicketCommands) -> None:
        super().__init__(view)
        self._shell, self._panel, self._view, self._single = shell, panel, view, single

    def close(self) -> None:
        if entries := self._panel.selected:
            self._change(
                entries, queue.close_several, "Closed {}.", lambda closed: self._undo(queue.put_back, *closed)
            )
        elif self._view.ticket:
            self._single.close_or_reopen(self._view.ticket)

    def assign_to_me(self) -> None:
        if entries := self._panel.selected:
            self._assign(entries, self._shell.workspace.agent)
        elif self._view.ticket:
            self._single.toggle_mine(self._view.ticket)

    def assign(self) -> None:
        """Ask to whom, in a menu. Colleagues come first, as Alt+A already serves for oneself."""
        entries = self._panel.selected or [ticket.entry for ticket in [self._view.ticket] if ticket]
        anchor = self._panel.selection_bar if self._panel.selected else self._view.menu_anchor
        work = partial(queue.colleagues, self._shell.workspace)
        if entries:
            self._shell.tasks.read(self, work, partial(self._offer, anchor, entries), key="colleagues")

    def _offer(self, anchor: QWidget, entries: Entries, colleagues: list[str]) -> None:
        me = self._shell.workspace.agent
        people = {**{name: name for name in colleagues}, f"{me} (you)": me, "Nobody": None}
        pop_up(
            anchor, numbered({name: partial(self._assign, entries, agent) for name, agent in people.items()})
        )

    def _assign(self, entries: Entries, agent: str | None) -> None:
        whom = (agent or "nobody")[:40].replace("{", "{{").replace("}", "}}")
        work, undo = partial(queue.assign, agent=agent), partial(self._undo, queue.undo_assign, agent=agent)
        stays = agent in (None, self._shell.workspace.agent)
        self._change(entries, work, f"Assigned {{}} to {whom}.", undo, stays)

    def _change(
        self,
        entries: Entries,
        work: Callable[..., Entries],
        message: str,
        undo: Callable[[Entries], None],
        stays: bool = False,
    ) -> None:
        """Make a change, and go on to the next ticket if the open one is among those that are done with."""
        self._view.autosave.save()  # first, as the first save of a draft assigns its ticket
        ids = [] if stays else [entry.id for entry in entries]
        self._panel.clear_selection()
        self._panel.hold_out(*ids)
        asked = partial(work, self._shell.workspace, entries, self._shell.session_id)
        self._shell.tasks.database(
            self, asked, partial(self._changed, entries, message, undo), changes=["tickets"]
        )
        self._panel.let_in(*ids)

    def _changed(
        self, asked: Entries, message: str, undo: Callable[[Entries], None], changed: Entries
    ) -> None:
        left_out = _LEFT_OUT.format(counted(len(asked) - len(changed), "ticket")) * (
            len(changed) < len(asked)
        )
        if changed:
            done = message.format(counted(len(changed), "ticket"))
            self._single.offer_undo(f"{done} {left_out}".strip(), partial(undo, changed))
        else:
            self._shell.warn(left_out)

    def _undo(self, work: Callable[..., None], *args: object, **options: object) -> None:
        asked = partial(work, self._shell.workspace, *args, **options)
        self._shell.tasks.database(self, asked, lambda _: self._shell.notify("Undone."), changes=["tickets"])
