"""The helpdesk channel: tickets come from a connected helpdesk, and replies and notes are posted there.

The network code is imported when it is first used, as its libraries would delay the window's start.
"""

from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING

from store import helpdesks, outbox, tickets
from store.database import Connection
from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.channels.protocol import Addressing, Route
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from suggest_app.channels.helpdesks.poller import SaveDocuments


class HelpdeskChannel:
    def __init__(self, workspace: Workspace, save_documents: "SaveDocuments") -> None:
        self._workspace, self._save_documents = workspace, save_documents

    @cached_property
    def _settings(self) -> HelpdeskSettings:
        return self._workspace.load(HelpdeskSettings)

    def route(self, connection: Connection, ticket_id: str) -> Route | None:
        """Accept a helpdesk's tickets. An agent who has not signed in there copies the reply out."""
        if not (link := helpdesks.link_of(connection, ticket_id)):
            return None
        if link.url != self._settings.url:
            return Route("clipboard", number=link.number, page=link.page)
        ticket = tickets.named(connection, ticket_id)
        customer = ticket.customer_address or ticket.customer_name or "the customer"
        return Route(
            "helpdesk", (customer,), number=link.number, page=link.page, helpdesk=self._settings.name
        )

    def deliver(
        self, connection: Connection, ticket_id: str, reply_id: str, text: str, addressing: Addressing | None
    ) -> None:
        """Queue a reply or a note. Only a session with this agent's sign-in will post it."""
        route = self.route(connection, ticket_id)
        if not route or route.transport != "helpdesk":
            outbox.advance(connection, reply_id, 1, "copied")
            return
        outbox.add(connection, reply_id, reply_id, self._settings.user_id, list(route.to), text.encode())
        outbox.advance(connection, reply_id, 1, "queued", channel="helpdesk")

    def send_outbox(self, session_id: str) -> None:
        if self._settings.url:
            from suggest_app.channels.helpdesks import posting

            posting.send_outbox(self._workspace)

    def fetch(self, session_id: str, stop: Event) -> int:
        if not self._settings.url:
            return 0
        from suggest_app.channels.helpdesks import poller

        return poller.check_helpdesk(self._workspace, session_id, stop, self._save_documents)
