"""Lists tickets and logged replies, for the window and for scripts, and closes, snoozes or assigns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, time, timedelta
from operator import attrgetter
from typing import Any

from store import erasure, helpdesks, queue, removals, replies, search, tickets
from store.erasure import ErasureScope
from store.keys import now
from store.queue import View
from suggest_app.channels import clipboard
from suggest_app.channels.mail.channel import MailChannel
from suggest_app.errors import UserError
from suggest_app.workflows.conflicts import Seen, check_conflicts
from suggest_app.workspace import Workspace

COUNTED: tuple[View, ...] = ("open", "mine", "waiting")

_SHOWN = attrgetter("status", "preview", "latest_message_id")  # a picture alone leaves the preview as it was
_LOGGED = "id", "ticket_id", "text", "agent", "outcome", "pick", "suggested", "tone", "saved", "seconds"


@dataclass(frozen=True, slots=True)
class QueueEntry:
    """A ticket as the queue shows it."""

    id: str
    subject: str
    customer_name: str
    customer_address: str
    preview: str
    status: str
    assignee: str | None
    snoozed_until: datetime | None
    waiting_since: datetime
    created_at: datetime
    source: str = ""
    opening: str | None = None  # what the customer first asked, if there is no subject
    has_draft: bool = False
    claimed_by: str | None = None
    holder: str | None = None  # the agent at that session, while it lives
    is_reserved: bool | None = False  # assigned to a colleague who is at work
    is_grave: bool | None = None  # the customer may be writing of a death, an injury or legal action
    latest_message_id: str | None = None  # the last to be saved, of those between the customer and the team

    @classmethod
    def of(cls, row: Any) -> "QueueEntry":
        return cls(
            **{field.name: getattr(row, field.name) for field in fields(cls) if field.name in row._fields}
        )

    @property
    def customer(self) -> str:
        return self.customer_name or self.customer_address or "Customer"

    @property
    def title(self) -> str:
        return self.subject or self.opening or self.preview

    @property
    def state(self) -> str:
        """Give the status, or "snoozed"."""
        return "snoozed" if self.status == "open" and queue.is_snoozed(self.snoozed_until) else self.status

    def held_by_other(self, session_id: str) -> str:
        """Name the agent who is working on it in another session, if any."""
        return self.holder or "" if self.claimed_by != session_id else ""

    def is_free_for(self, session_id: str) -> bool:
        """Say whether "next ticket" may stop here."""
        return not self.held_by_other(session_id) and not (self.is_reserved and self.status == "open")


def listing(workspace: Workspace, view: View, words: str, size: int) -> list[QueueEntry]:
    """List the start of a view or, given words, of the search results."""
    with workspace.database.read() as connection:
        if words.strip():
            rows = queue.matching(connection, words, workspace.agent, size)
        else:
            rows = queue.page(connection, view, workspace.agent, size)
    return [QueueEntry.of(row) for row in rows]


def counts(workspace: Workspace, without: Collection[str] = ()) -> dict[View, int]:
    with workspace.database.read() as connection:
        return {view: queue.count(connection, view, workspace.agent, without) for view in COUNTED}


def index_more(workspace: Workspace) -> bool:
    """Make a few more messages quick to search. True while there are others."""
    if workspace.database.is_shared:  # PostgreSQL keeps its own index up to date
        return False
    with workspace.database.write() as connection:
        return search.index_more(connection, 500)


def close(workspace: Workspace, ticket_id: str, seen: Seen, session_id: str) -> None:
    _put_aside(workspace, ticket_id, seen, session_id, status="done", waiting_since=now(), snoozed_until=None)


def snooze(workspace: Workspace, ticket_id: str, seen: Seen, session_id: str, until: datetime) -> None:
    """Hide a ticket until then. It comes back to the place in the queue that its wait has earned."""
    _put_aside(workspace, ticket_id, seen, session_id, status="open", snoozed_until=until)


def reopen(workspace: Workspace, ticket_id: str) -> None:
    with workspace.database.write() as connection:
        queue.change(connection, ticket_id, status="open", snoozed_until=None)


def delete_pasted(workspace: Workspace, ticket_id: str) -> None:
    """Delete a pasted ticket with all that hangs on it. It leaves no tombstone, so it can be pasted again."""
    workspace.require_supervisor("delete a ticket")
    with workspace.database.write() as connection:
        if tickets.named(connection, ticket_id).source != clipboard.SOURCE:
            raise UserError("Only a pasted ticket can be deleted. Close this one, or erase its customer.")
        scope = ErasureScope(ticket_ids=[ticket_id])
        if any(message.role == "assistant" for message in tickets.public_messages(connection, ticket_id)):
            erasure.erase(connection, scope)
            removals.add_removal(connection, "erasure", workspace.agent)
        else:  # nothing was learned from it, and a recorded removal would cancel a training
            helpdesks.delete_rows(connection, scope)


def put_back(workspace: Workspace, *entries: QueueEntry) -> None:
    """Undo a close or a snooze, unless the customer or a colleague has moved the ticket on since."""
    with workspace.database.write() as connection:
        for entry in entries:
            before = {name: getattr(entry, name) for name in ("status", "waiting_since", "snoozed_until")}
            ticket = tickets.get(connection, entry.id)
            if ticket and QueueEntry.of(ticket).state in ("done", "snoozed"):
                queue.change(connection, entry.id, **before)


def toggle_mine(workspace: Workspace, ticket_id: str) -> None:
    with workspace.database.write() as connection:
        is_mine = tickets.named(connection, ticket_id).assignee == workspace.agent
        queue.change(connection, ticket_id, assignee=None if is_mine else workspace.agent)


def colleagues(workspace: Workspace) -> list[str]:
    with workspace.database.read() as connection:
        return sorted(queue.agents(connection) - {workspace.agent}, key=str.casefold)


def _change_several(
    workspace: Workspace, listed: Sequence[QueueEntry], session_id: str, **values: object
) -> list[QueueEntry]:
    """Close or assign tickets from their rows in the queue, and return those that were changed.

    One stays as it is if a colleague is working on it, or if it has moved on since its row was listed.
    """
    changed = []
    with workspace.database.write() as connection:
        for before in listed:
            row = queue.entry(connection, before.id, workspace.agent)
            if row and _is_as_listed(current := QueueEntry.of(row), before, session_id):
                queue.change(connection, before.id, claimed_by=None, **values)
                changed.append(current)
    return changed


def _is_as_listed(current: QueueEntry, listed: QueueEntry, session_id: str) -> bool:
    is_same = _SHOWN(current) == _SHOWN(listed)
    return is_same and current.status in ("open", "waiting") and not current.held_by_other(session_id)


def close_several(workspace: Workspace, listed: Sequence[QueueEntry], session_id: str) -> list[QueueEntry]:
    return _change_several(
        workspace, listed, session_id, status="done", waiting_since=now(), snoozed_until=None
    )


def assign(
    workspace: Workspace, listed: Sequence[QueueEntry], session_id: str, agent: str | None
) -> list[QueueEntry]:
    return _change_several(workspace, listed, session_id, assignee=agent)


def undo_assign(workspace: Workspace, entries: Sequence[QueueEntry], agent: str | None) -> None:
    """Give tickets back to whom they had, unless someone has assigned them anew."""
    with workspace.database.write() as connection:
        for entry in entries:
            if (ticket := tickets.get(connection, entry.id)) and ticket.assignee == agent:
                queue.change(connection, entry.id, assignee=entry.assignee)


def arrivals(workspace: Workspace, after: str | None) -> tuple[str, list[QueueEntry]]:
    """Give the id of the newest message, and the tickets on which a customer wrote after an earlier one."""
    with workspace.database.read() as connection:
        rows = () if after is None else queue.arrived_after(connection, after, workspace.agent)
        return queue.newest_message_id(connection), list(map(QueueEntry.of, rows))


def snooze_times(moment: datetime) -> dict[str, datetime]:
    """List the times that a snooze can end. Mornings are at nine on this machine's clock."""
    today = moment.astimezone().date()
    tomorrow, monday = (
        datetime.combine(today + timedelta(days), time(9)).astimezone() for days in (1, 7 - today.weekday())
    )
    return {
        "For an hour": moment + timedelta(hours=1),
        "For four hours": moment + timedelta(hours=4),
        "Until tomorrow morning": tomorrow,
        "Until Monday morning": monday,
    }


def _put_aside(workspace: Workspace, ticket_id: str, seen: Seen, session_id: str, **values: object) -> None:
    """Take a ticket out of the queue, unless it has an unread message or a colleague is answering it."""
    with workspace.database.write() as connection:
        ticket = tickets.get(connection, ticket_id)
        if ticket and ticket.status == values["status"] == "done":
            return
        check_conflicts(connection, ticket_id, seen, workspace.agent, session_id, "it stays where it is")
        queue.change(connection, ticket_id, claimed_by=None, **values)


def all_tickets(workspace: Workspace) -> Iterator[dict[str, Any]]:
    """Yield every ticket as `tickets --json` prints it."""
    mail = MailChannel(workspace)
    with workspace.database.read() as connection:
        for ticket, messages in tickets.with_public_messages(connection):
            route = mail.route(connection, ticket.id) if ticket.source == "mail" else None
            email = ticket.customer_address if ticket.source != "twitter" else ""
            yield {
                "id": ticket.id,
                "imported_id": ticket.external_id,
                "subject": ticket.subject,
                "status": ticket.status,
                "customer": {"name": ticket.customer_name, "email": email},
                "to": list(route.to) if route else [],
                "cc": list(route.cc) if route else [],
                "messages": [{"role": message.role, "content": message.text} for message in messages],
            }


def all_replies(workspace: Workspace) -> Iterator[dict[str, Any]]:
    with workspace.database.read() as connection:
        for reply in replies.logged(connection):
            yield {name: getattr(reply, name) for name in _LOGGED} | {
                "model": reply.model_id or None,
                "logged_at": reply.created_at.isoformat(timespec="seconds"),
                "review": reply.verdict,
                "correction": reply.correction,
                "shown": [
                    {"text": card.text, "source": card.source, "tone": card.tone}
                    for card in replies.shown_with(connection, reply.id)
                ],
            }
