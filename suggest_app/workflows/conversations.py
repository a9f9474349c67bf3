"""Builds the `Conversation` that the engine reads: from a stored ticket, from text, or from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.records import Conversation, Message
from store import tickets
from store.tickets import StoredMessage
from suggest_app.errors import UserError
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows.conflicts import Seen
from suggest_app.workflows.library import own_email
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
        rows = tickets.all_messages(connection, found.id)
    seen = Seen.of(found.status, [row for row in rows if row.kind == "public"])
    return TicketSnapshot(found.id, ticket_conversation(found, rows, workspace.agent), seen)


def ticket_conversation(ticket: Any, messages: Sequence[StoredMessage], agent: str) -> Conversation:
    """Build the conversation of a stored ticket, given its row or its entry in the queue."""
    writers = [
        each.author for each in messages if each.role == "user" and each.kind == "public" and each.author
    ]
    return replace(
        conversation_of(messages),
        customer_name=writers[-1] if writers and writers[-1] != writers[0] else ticket.customer_name,
        customer_email=own_email(ticket.customer_address),
        id=ticket.id,
        subject=ticket.subject,
        agent=agent,
    )


def conversation_of(messages: Sequence[StoredMessage | Post]) -> Conversation:
    """Keep the public messages, and the private notes apart from them. Automatic mail is left out."""
    public = (Message(each.role or "user", each.text) for each in messages if each.kind == "public")
    return Conversation(tuple(public), notes=tuple(each.text for each in messages if each.kind == "note"))


def from_text(text: str) -> list[Named]:
    return [("text", conversation_of([Post("user", text)]))]


def from_file(workspace: Workspace, path: Path) -> tuple[list[Named], list[str]]:
    """Read the conversations of a JSON Lines file, and a complaint for each line that is not one."""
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
    from suggest_app.importers.json_records import at, text_of

    if not isinstance(record, dict) or not native.recognises(record):
        raise Unreadable('not a ticket, which is {"id", "messages"}')
    thread = next(item for item in native.read(record) if isinstance(item, Thread))
    # With its details, a ticket of this workspace gets the very suggestions that `reply --pick` chooses from.
    with workspace.database.read() as connection:
        ticket = tickets.get(connection, thread.id)
        rows = tickets.all_messages(connection, ticket.id) if ticket else []
    known = ticket_conversation(ticket, rows, workspace.agent) if ticket else NO_CONVERSATION
    said = conversation_of(thread.posts)
    agent = text_of(at(record, "agent").get("name") or record.get("agent")).strip()
    return record.get("id", line), Conversation(
        said.messages,
        known.customer_name or thread.customer.name or text_of(record.get("customer")).strip(),
        own_email(thread.customer.email) or known.customer_email,
        said.notes or known.notes,
        known.id,
        thread.subject.strip() or known.subject,
        agent or known.agent,
    )
