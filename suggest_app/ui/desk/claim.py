"""Keeps this session's claims on the ticket in view and on those whose reply can still be undone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from suggest_app.ui.desk.queue_panel import QueuePanel
from suggest_app.ui.desk.ticket_view import TicketView
from suggest_app.ui.shell import Shell
from suggest_app.workflows import sessions
from suggest_app.workflows.tickets import Ticket

_FALLBACKS = 100


class Claim(QObject):
    """A ticket shows before its claim is granted, so that opening one never waits for the database."""

    def __init__(
        self, shell: Shell, panel: QueuePanel, view: TicketView, refresh: Callable[[], None]
    ) -> None:
        super().__init__(view)
        self._shell, self._panel, self._view, self._refresh = shell, panel, view, refresh
        self._is_asking = False

    def update(self) -> None:
        """When a colleague was quicker to the next ticket, the one after it will do as well."""
        panel, is_shown = self._panel, self._panel.isVisibleTo(self._panel.window())
        wanted = [panel.current] if panel.current and is_shown else []
        may_move = bool(wanted) and panel.is_next and panel.model.is_work and self._is_untouched()
        wanted += panel.following(_FALLBACKS) if may_move else []
        work = partial(
            sessions.claim_first,
            self._shell.workspace,
            self._shell.session_id,
            wanted,
            tuple(panel.model.leaving),
        )
        self._is_asking = True
        done = partial(self._answered, wanted, may_move)
        self._shell.tasks.database(self, work, done, failed=self._failed, key="claim")

    def follow(self, ticket: Ticket) -> None:
        """The open ticket may have become free, or open again."""
        is_free = ticket.entry.status == "open" and not ticket.entry.holder
        if is_free and self._panel.isVisible() and not self._is_asking:
            self.update()

    def _answered(self, wanted: list[str], may_move: bool, granted: str | None) -> None:
        self._is_asking = False
        if not may_move or granted == wanted[0]:
            self._panel.is_next = False
        elif self._is_untouched():
            self._panel.choose(granted)
        else:
            self._panel.is_next = False
            self.update()
        self._refresh()

    def _failed(self, cause: str) -> None:
        self._is_asking = False
        self._shell.warn(cause)

    def _is_untouched(self) -> bool:
        return not self._view.ticket or self._view.autosave.draft.is_empty
