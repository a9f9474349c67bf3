"""Conversations to suggest replies for, given as text or in a file. They are not imported."""

from pathlib import Path
from typing import Any

from engine.records import Conversation, Message
from store import tickets
from suggest_app.errors import UserError
from suggest_app.importers import native
from suggest_app.importers.files import InputFile, Unreadable
from suggest_app.importers.json_records import read_records
from suggest_app.importers.threads import Thread
from suggest_app.workspace import Workspace

Named = tuple[Any, Conversation]  # the caller's own id, returned as it was given


def from_text(text: str) -> list[Named]:
    return [("text", Conversation((Message("user", text),)))]


def from_file(workspace: Workspace, path: Path) -> tuple[list[Named], list[str]]:
    """The conversations of a JSON Lines file, and a complaint for each line that is not one."""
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
    if not isinstance(record, dict) or not native.recognises(record):
        raise Unreadable('not a ticket, which is {"id", "messages"}')
    thread = next(item for item in native.read(record) if isinstance(item, Thread))
    said = tuple(Message(post.role or "user", post.text) for post in thread.posts if post.kind == "public")
    # With its name, a ticket of this workspace gets the very suggestions that `reply --pick` chooses from.
    with workspace.database.read() as connection:
        ticket = tickets.get(connection, thread.id)
    return record.get("id", line), Conversation(
        said, ticket.customer_name if ticket else thread.customer.name
    )
