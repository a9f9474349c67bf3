"""Checks that a ticket is still as its agent saw it, inside the write, so nobody can slip between."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from store import queue, tickets
from store.database import Connection
from store.tickets import StoredMessage
from suggest_app.errors import UserError


@dataclass(frozen=True)
class Seen:
    """Records a ticket as its agent saw it. By default it was only open, so a follow-up is refused."""

    status: str = "open"
    message_ids: frozenset[str] | None = None  # all of them, as a late mail may sort anywhere

    @classmethod
    def of(cls, status: str, public: Sequence[StoredMessage]) -> Self:
        return cls(status, frozenset(message.id for message in public))

    def news(self, status: str, public: Sequence[StoredMessage]) -> Sequence[StoredMessage]:
        if self.message_ids is None:
            return public[-1:] if status == "waiting" != self.status else []
        return [message for message in public if message.id not in self.message_ids]

    def change(self, status: str, public: Sequence[StoredMessage]) -> str:
        """Describe what has happened since, or return "" when nothing should stop the agent."""
        news = self.news(status, public)
        if answers := [message for message in news if message.role == "assistant"]:
            return f"{answers[-1].author[:40] or 'A colleague'} answered meanwhile"
        if news:
            return "The customer wrote again meanwhile"
        if status in (self.status, "open"):
            return ""
        return "This ticket was closed meanwhile" if self.status == "open" else "This ticket has moved on"


class Conflict(UserError):
    """Someone else got there first. `news` is what they wrote: the message may be logged, so it has none."""

    def __init__(self, message: str, news: Sequence[StoredMessage] = ()) -> None:
        super().__init__(message)
        self.news = news


def check_conflicts(
    connection: Connection, ticket_id: str, seen: Seen, agent: str, session_id: str, outcome: str
) -> None:
    """Raise Conflict if the ticket has changed since `seen`, or another session has claimed it.

    Without a session, as on the command line, the agent's own windows are no obstacle.
    """
    if not (ticket := queue.entry(connection, ticket_id, agent)):
        raise UserError(f"This ticket was erased or its import undone, so {outcome}.")
    public = tickets.public_messages(connection, ticket_id)
    if change := seen.change(ticket.status, public):
        raise Conflict(f"{change}, so {outcome}. Read the ticket again.", seen.news(ticket.status, public))
    if ticket.holder and (ticket.claimed_by != session_id if session_id else ticket.holder != agent):
        cure = "Leave it to them, or take it over."
        raise Conflict(f"{ticket.holder} is working on this ticket, so {outcome}. {cure}")
