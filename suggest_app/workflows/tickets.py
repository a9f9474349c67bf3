"""One ticket, with all that the Desk page shows of it."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from operator import attrgetter
from pathlib import Path

from engine.records import Conversation, Macro, Message, Suggestion
from engine.text.slots import fill_with, known_values
from store import library, queue, reviews, sessions, tickets
from store.database import Connection
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workflows import drafts, sending, shared_files
from suggest_app.workflows.conflicts import Seen, check_conflicts
from suggest_app.workflows.queue import QueueEntry
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Workspace

MAX_EARLIER = 50


@dataclass(frozen=True, slots=True)
class StoredAttachment:
    name: str
    size: int
    digest: str | None
    link: str = ""


@dataclass(frozen=True, slots=True)
class TimelineEntry:
    id: str
    role: str
    kind: str
    author: str
    text: str
    original: str | None
    sent_at: datetime
    files: tuple[StoredAttachment, ...]
    delivery: str


@dataclass(frozen=True)
class Ticket:
    entry: QueueEntry
    posts: tuple[TimelineEntry, ...]
    earlier: tuple[QueueEntry, ...]
    flagged: tuple[str, ...]
    draft: drafts.Draft
    route: sending.Route

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def conversation(self) -> Conversation:
        """What the engine may read: no notes and no automatic mail."""
        said = [Message(post.role, post.text) for post in self.public]  # type: ignore[arg-type]
        return Conversation(tuple(said), self.entry.customer_name)

    @property
    def public(self) -> list[TimelineEntry]:
        return [post for post in self.posts if post.kind == "public"]

    @property
    def seen(self) -> Seen:
        return Seen.of(self.entry.status, self.public)


def read(workspace: Workspace, ticket_id: str) -> Ticket | None:
    """None once it is erased, or its import undone."""
    draft, deliveries = drafts.read(workspace, ticket_id), sending.delivery_states(workspace, ticket_id)
    with workspace.database.read() as connection:
        if not (row := queue.entry(connection, ticket_id, workspace.agent)):
            return None
        return Ticket(
            QueueEntry.of(row),
            _timeline(connection, ticket_id, deliveries),
            tuple(map(QueueEntry.of, queue.of_same_customer(connection, row, MAX_EARLIER))),
            tuple(tickets.flagged_texts(connection, ticket_id)),
            draft,
            sending.route(connection, workspace, ticket_id),
        )


def check_unchanged(workspace: Workspace, reply: Reply) -> None:
    """The check that logging the answer will make, for a text that is on the clipboard already."""
    with workspace.database.read() as connection:
        check_conflicts(
            connection, reply.ticket_id, reply.seen, workspace.agent, reply.session_id, "nothing was sent"
        )


def add_pasted(workspace: Workspace, text: str) -> str:
    from suggest_app.workflows.importing import add_ticket  # its file readers would delay the window's start

    return add_ticket(workspace, text)


def add_note(workspace: Workspace, ticket_id: str, text: str) -> None:
    with workspace.database.write() as connection:
        tickets.add_note(connection, tickets.named(connection, ticket_id).id, workspace.agent, text.strip())


def flag(workspace: Workspace, ticket_id: str, card: Suggestion, model_id: str) -> None:
    about = {"text": card.text, "source": card.source, "origin_id": card.origin_id, "model_id": model_id}
    with workspace.database.write() as connection:
        tickets.add_flag(connection, ticket_id, agent=workspace.agent, **about)


def filled_macros(workspace: Workspace, conversation: Conversation) -> list[Macro]:
    """Without those whose wording a supervisor has rejected."""
    from engine.text.wording import wording  # numpy would delay the window's start

    with workspace.database.read() as connection:
        retired, stored = (
            set(map(wording, reviews.retired_texts(connection))),
            library.macros_in_use(connection),
        )
    values = known_values(conversation)
    allowed = (each for each in stored if wording(each.text) not in retired)
    filled = (Macro(each.id, each.title, fill_with(each.text, values)) for each in allowed)
    return [macro for macro in filled if wording(macro.text) not in retired]


def save_file(workspace: Workspace, file: StoredAttachment, destination: Path) -> None:
    assert file.digest
    with replacing(destination) as draft:
        shutil.copyfile(shared_files.attachment(workspace, file.digest), draft)


def _timeline(
    connection: Connection, ticket_id: str, deliveries: dict[str, str]
) -> tuple[TimelineEntry, ...]:
    files = defaultdict(list)
    for row in tickets.all_attachments(connection, ticket_id):
        files[row.message_id].append(StoredAttachment(row.name, row.size, row.digest, row.link))
    posts = [
        TimelineEntry(
            *(row.id, row.role, row.kind, row.author, row.text, row.original, row.sent_at),
            files=tuple(files[row.id]),
            delivery=deliveries.get(row.id, ""),
        )
        for row in tickets.all_messages(connection, ticket_id)
    ]
    return tuple(merge(posts, _takeovers(connection, ticket_id), key=attrgetter("sent_at")))


def _takeovers(connection: Connection, ticket_id: str) -> Iterator[TimelineEntry]:
    for row in sessions.takeovers_of(connection, ticket_id):
        text = f"Took this ticket over from {row.taken_from}."
        yield TimelineEntry(row.id, "assistant", "takeover", row.agent, text, None, row.created_at, (), "")
