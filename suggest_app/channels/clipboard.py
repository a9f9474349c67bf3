"""The clipboard channel, for working beside any other helpdesk: tickets are pasted in, replies copied out.

It answers every ticket that no other channel does. Only the window touches the system's clipboard.
"""

from threading import Event

from store import outbox, tickets
from store.database import Connection
from store.keys import new_id
from suggest_app.channels.protocol import Route
from suggest_app.errors import UserError
from suggest_app.importers.threads import Post, Thread, clean_text
from suggest_app.workspace import Workspace


class ClipboardChannel:
    """Keeps no state and needs no settings, so it works in every workspace."""

    def route(self, connection: Connection, ticket_id: str) -> Route:
        """Accept every ticket. A reply to a tweet must start with the customer's handle."""
        ticket = tickets.get(connection, ticket_id)
        handle = ticket.customer_address.lstrip("@") if ticket and ticket.source == "twitter" else ""
        return Route("clipboard", handle=handle)

    def deliver(self, connection: Connection, ticket_id: str, reply_id: str, text: str, to: str) -> None:
        """Record the copy. The window put the text on the clipboard when the agent pressed Send."""
        outbox.advance(connection, reply_id, 1, "copied")

    def send_outbox(self, session_id: str) -> None:
        """Nothing waits: the agent pastes each reply."""

    def fetch(self, session_id: str, stop: Event) -> int:
        """Nothing arrives unasked: the agent pastes each ticket, with `add_ticket`."""
        return 0


def add_ticket(workspace: Workspace, text: str) -> str:
    """Open a ticket for text that an agent typed or pasted, and return its id."""
    from suggest_app.importers.saving import import_threads  # the importers would delay the window's start

    name = new_id()
    counts = import_threads(workspace, [Thread("pasted", name, [Post("user", clean_text(text))])])
    if not counts.added:
        cause = counts.failures[0].reason if counts.failures else next(iter(counts.skips))
        raise UserError(f"No ticket was made: {cause}. Copy the customer's message first.")
    with workspace.database.read() as connection:
        return tickets.named(connection, name).id
