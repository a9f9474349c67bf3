"""Builds the `Conversation` that the engine reads: from a stored ticket, from text, or from a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.records import Conversation, Message
from store import tickets
from store.tickets import StoredMessage
from suggest_app.errors import UserError
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows.conflicts import Seen
from suggest_app.workspace import Workspace

Named = tuple[Any, Conversation]  # the caller's own id, returned as it was given
NO_CONVERSATION = Conversation(())  # for a widget that has no ticket yet


@dataclass(frozen=True)
class TicketSnapshot:
    ticket_id: str
    conversation: Conversation
    seen: Seen

    @property
    def status(self) -> str:
        return self.seen.status


def read_snapshot(workspace: Workspace, ticket: str) -> TicketSnapshot:
    """Read a ticket for the engine, and remember its state, so that a reply can notice a change."""
    with workspace.database.read() as connection:
        found = tickets.named(connection, ticket)
        rows = tickets.public_messages(connection, found.id)
    return TicketSnapshot(found.id, conversation_of(rows, found.customer_name), Seen.of(found.status, rows))


def conversation_of(messages: Iterable[StoredMessage | Post], customer_name: str = "") -> Conversation:
    """Keep only what the engine may read: no private notes and no automatic mail."""
    public = (Message(each.role or "user", each.text) for each in messages if each.kind == "public")
    return Conversation(tuple(public), customer_name)


def from_text(text: str) -> list[Named]:
    return [("text", conversation_of([Post("user", text)]))]


def from_file(workspace: Workspace, path: Path) -> tuple[list[Named], list[str]]:
    """The conversations of a JSON Lines file, and a complaint for each line that is not one."""
    from suggest_app.importers.files import InputFile, Unreadable  # these would delay the window's start
    from suggest_app.importers.json_records import read_records

    if not path.is_file():
        raise UserError(f"There is no file {path}. Check its name.")
    file, asked = InputFile(path, path.name), []
    try:
        for line, record in read_records(file):
            try:
                asked.append(_named(workspace, record, line))
            except Unreadable as error:
                file.fail(f"line {line}", str(error))
    except Unreadable as error:
        raise UserError(f"{path.name}: {error}.") from error
    return asked, [f"{failure.where}: {failure.reason}." for failure in file.failures]


def _named(workspace: Workspace, record: object, line: int) -> Named:
    from suggest_app.importers import native
    from suggest_app.importers.files import Unreadable

    if not isinstance(record, dict) or not native.recognises(record):
        raise Unreadable('not a ticket, which is {"id", "messages"}')
    thread = next(item for item in native.read(record) if isinstance(item, Thread))
    # With its name, a ticket of this workspace gets the very suggestions that `reply --pick` chooses from.
    with workspace.database.read() as connection:
        ticket = tickets.get(connection, thread.id)
    return record.get("id", line), conversation_of(
        thread.posts, ticket.customer_name if ticket else thread.customer.name
    )
