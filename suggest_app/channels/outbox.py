"""Lists the replies in the outbox, names their states, and settles what only a person can decide.

Every channel that sends over a network shares this outbox.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from store import DatabaseUnavailable, helpdesks, mailboxes, outbox, shared_files
from store.database import Connection
from store.keys import now
from suggest_app.channels.protocol import Transport, draft_file
from suggest_app.errors import UserError
from suggest_app.importers.threads import Attachment
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workspace import Workspace

_LONGEST_SEND = timedelta(minutes=3)  # past every timeout of a hand-over
_MOST_ATTEMPTS = 10  # with doubling pauses, these span half a day
_PATIENCE_SECONDS = 60  # a database restarts within these

_WORDS = {
    "copied": "Copied",
    "drafted": "Not sent yet",  # saved for the agent's own mail program
    "queued": "Waiting to send",
    "deferred": "Waiting to send",  # the server said "later"
    "sending": "Sending",
    "sent": "Sent",
    "filed": "Sent",  # and copied to the Sent folder, or posted to a helpdesk
    "unknown": "May not have been sent",
    "failed": "Not sent",
    "bounced": "Bounced",
    "discarded": "Discarded",
}

TROUBLED = ("unknown", "failed", "bounced")

Decision = Literal["sent", "again", "discard"]

SERVER = "smtp"
REFUSED_COPY = "The server refused the copy to"  # starts the detail of a mail that reached only some
WAITING = ("queued", "deferred")
MAIL: tuple[Transport, ...] = "smtp", "draft"
EVERY: tuple[Transport, ...] = *MAIL, "helpdesk"


def true_state(state: str, since: datetime) -> str:
    """Call a send that never ended unknown: a crash cut it off, before or after the server took the mail."""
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
    transport: Transport
    ticket_id: str
    sender: str
    is_note: bool

    @property
    def troubled(self) -> bool:
        return self.state in TROUBLED

    @property
    def due(self) -> bool:
        """Whether to send it now. After "try later" the wait doubles each time, from a minute."""
        pause = timedelta(minutes=2 ** min(self.attempt - 1, 8))
        return self.state == "queued" or (self.state == "deferred" and now() >= self.since + pause)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of handing one message to a server. Deferred and failed mean that it certainly did not go."""

    state: Literal["sent", "filed", "deferred", "failed", "unknown"]
    detail: str = ""


def attempt_once(
    workspace: Workspace, entry: OutboxEntry, hand_over: Callable[[], Outcome]
) -> Outcome | None:
    """Hand a message over and record the outcome. Returns None when it has moved on since it was listed."""
    attempt = entry.attempt + (entry.state == "deferred")
    # "sending" is on disk before the first byte leaves, so a crash can only leave it unknown.
    with workspace.database.write() as connection:
        unchanged = is_still(connection, entry.reply_id, entry.attempt, entry.state)
        if not (unchanged and outbox.advance(connection, entry.reply_id, attempt, "sending")):
            return None
    outcome = hand_over()
    state = "failed" if outcome.state == "deferred" and attempt >= _MOST_ATTEMPTS else outcome.state
    _record(workspace, entry.reply_id, attempt, state, outcome.detail)
    return outcome


def _record(workspace: Workspace, reply_id: str, attempt: int, state: str, detail: str) -> None:
    """Wait out a restart of the database, or a person would have to find out whether this message went."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with workspace.database.write() as connection:
                if outbox.latest(connection, reply_id):  # else it was erased meanwhile
                    outbox.advance(connection, reply_id, attempt, state, detail)
            return
        except DatabaseUnavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def obstacle(workspace: Workspace) -> str:
    """Say why the last try did not reach the server, if it did not."""
    with workspace.database.read() as connection:
        server = mailboxes.get(connection, SERVER)
    return server.error if server else ""


def unsettled(workspace: Workspace, transports: Collection[Transport] = MAIL) -> list[OutboxEntry]:
    """List what has not gone yet, or may not have."""
    with workspace.database.read() as connection:
        rows = outbox.in_state(connection, (*WAITING, "sending", "drafted", *TROUBLED))
    cause = obstacle(workspace)
    return [
        OutboxEntry(
            row.reply_id,
            row.attempt,
            true_state(row.state, row.created_at),
            row.created_at,
            row.detail or (cause if row.state == "queued" and row.channel in MAIL else ""),
            row.recipients,
            row.subject,
            row.text,
            row.channel,
            row.ticket_id,
            row.sender,
            row.kind == "note",
        )
        for row in rows
        if row.channel in transports
    ]


def settle(workspace: Workspace, entry: OutboxEntry, decision: Decision) -> None:
    """Act on a person's word about a reply as they saw it. A discarded reply reopens its ticket."""
    # The agent's mail program and a helpdesk keep their own copy.
    went = "filed" if entry.state == "drafted" or entry.transport == "helpdesk" else "sent"
    state = {"sent": went, "again": "queued", "discard": "discarded"}[decision]
    with workspace.database.write() as connection:
        unchanged = is_still(connection, entry.reply_id, entry.attempt, entry.state)
        if entry.state == "sending" or not unchanged:
            raise UserError("This message has moved on meanwhile. Look at the outbox again.")
        detail = "" if decision == "again" else f"{workspace.agent} decided so."
        outbox.advance(connection, entry.reply_id, entry.attempt + 1, state, detail)
        if decision == "discard" and not entry.is_note:
            outbox.reopen_ticket(connection, entry.reply_id)
    if decision == "discard":
        with suppress(OSError):  # on Windows, a mail program may hold it open
            draft_file(workspace, entry.reply_id).unlink()


def attached_files(workspace: Workspace, connection: Connection, message_id: str) -> list[Attachment]:
    """Read the files that go with a reply or a note."""
    files = []
    for row in helpdesks.files_of(connection, message_id):
        path = workspace.attachments / row.digest
        content = path.read_bytes() if path.exists() else shared_files.attachment(connection, row.digest)
        if content is None:
            raise UserError(f"The attachment {row.name} is missing. Write the message again.")
        files.append(Attachment(row.name, row.media_type, content))
    return files


def save_draft(workspace: Workspace, reply_id: str, content: bytes) -> Path:
    path = draft_file(workspace, reply_id)
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(content)
    return path


def restore_draft(workspace: Workspace, reply_id: str) -> Path:
    """Write a draft's file again, as it may have been saved on a colleague's machine."""
    with workspace.database.read() as connection:
        return save_draft(workspace, reply_id, outbox.get(connection, reply_id).content)


def is_still(connection: Connection, reply_id: str, attempt: int, state: str) -> bool:
    event = outbox.latest(connection, reply_id)
    if event is None:
        return False
    return event.attempt == attempt and true_state(event.state, event.created_at) == state


def delivery_states(workspace: Workspace, ticket_id: str) -> dict[str, str]:
    """Say what became of each of a ticket's replies, in words, by the id of its message."""
    with workspace.database.read() as connection:
        events = outbox.latest_in_ticket(connection, ticket_id)
    # Earlier releases listed no drafts, so nobody was asked whether theirs went.
    unlisted = {
        each.reply_id: "Draft saved" for each in events if each.state == "drafted" and not each.is_in_outbox
    }
    partly = {
        each.reply_id: f"Sent. {each.detail}" for each in events if each.detail.startswith(REFUSED_COPY)
    }
    return {each.reply_id: words_for(each.state, each.created_at) for each in events} | unlisted | partly
