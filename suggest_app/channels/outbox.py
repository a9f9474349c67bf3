"""Lists the replies in the outbox, names their states, and settles what only a person can decide.

Every channel that sends over a network shares this outbox.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from store import mailboxes, outbox
from store.database import Connection
from store.keys import now
from suggest_app.errors import UserError
from suggest_app.workspace import Workspace

_LONGEST_SEND = timedelta(minutes=3)

_WORDS = {
    "copied": "Copied",
    "drafted": "Draft saved",
    "queued": "Waiting to send",
    "deferred": "Waiting to send",  # the server said "later"
    "sending": "Sending",
    "sent": "Sent",
    "filed": "Sent",  # and copied to the Sent folder
    "unknown": "May not have been sent",
    "failed": "Not sent",
    "bounced": "Bounced",
    "discarded": "Discarded",
}

TROUBLED = ("unknown", "failed", "bounced")

Decision = Literal["sent", "again", "discard"]

SERVER = "smtp"
_WAITING = ("queued", "deferred")


def true_state(state: str, since: datetime) -> str:
    """A send that never ended was cut off by a crash, before or after the server took the mail."""
    return "unknown" if state == "sending" and now() - since > _LONGEST_SEND else state


def words_for(state: str, since: datetime) -> str:
    return _WORDS[true_state(state, since)]


@dataclass(frozen=True)
class OutboxEntry:
    reply_id: str
    attempt: int
    state: str
    since: datetime
    detail: str
    recipients: list[str]
    subject: str
    text: str

    @property
    def troubled(self) -> bool:
        return self.state in TROUBLED

    @property
    def due(self) -> bool:
        """After "try later" the wait doubles each time, from a minute."""
        pause = timedelta(minutes=2 ** min(self.attempt - 1, 8))
        return self.state == "queued" or (self.state == "deferred" and now() >= self.since + pause)


def obstacle(workspace: Workspace) -> str:
    """Why the last try did not reach the server, if it did not."""
    with workspace.database.read() as connection:
        server = mailboxes.get(connection, SERVER)
    return server.error if server else ""


def unsettled(workspace: Workspace) -> list[OutboxEntry]:
    """Mail that has not gone yet, or may not have."""
    with workspace.database.read() as connection:
        rows = outbox.in_state(connection, (*_WAITING, "sending", *TROUBLED))
    cause = obstacle(workspace)
    return [
        OutboxEntry(
            row.reply_id,
            row.attempt,
            true_state(row.state, row.created_at),
            row.created_at,
            row.detail or (cause if row.state == "queued" else ""),
            row.recipients,
            row.subject,
            row.text,
        )
        for row in rows
    ]


def settle(workspace: Workspace, entry: OutboxEntry, decision: Decision) -> None:
    """Act on a person's word about a reply as they saw it. A discarded reply reopens its ticket."""
    state = {"sent": "sent", "again": "queued", "discard": "discarded"}[decision]
    with workspace.database.write() as connection:
        unchanged = is_still(connection, entry.reply_id, entry.attempt, entry.state)
        if entry.state == "sending" or not unchanged:
            raise UserError("This mail has moved on meanwhile. Look at the outbox again.")
        detail = "" if decision == "again" else f"{workspace.agent} decided so."
        outbox.advance(connection, entry.reply_id, entry.attempt + 1, state, detail)
        if decision == "discard":
            outbox.reopen_ticket(connection, entry.reply_id)


def is_still(connection: Connection, reply_id: str, attempt: int, state: str) -> bool:
    event = outbox.latest(connection, reply_id)
    if event is None:
        return False
    return event.attempt == attempt and true_state(event.state, event.created_at) == state


def delivery_states(workspace: Workspace, ticket_id: str) -> dict[str, str]:
    """What became of each of a ticket's replies, in words, by the id of its message."""
    with workspace.database.read() as connection:
        events = outbox.latest_in_ticket(connection, ticket_id)
    return {event.reply_id: words_for(event.state, event.created_at) for event in events}
