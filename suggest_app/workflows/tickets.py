"""Reads one ticket with all that the Desk page shows of it."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import merge
from operator import attrgetter
from pathlib import Path

from engine.privacy.slots import fill, slot_values
from engine.records import Conversation, Macro, Suggestion
from engine.text.tokens import identity
from store import library, queue, replies, reviews, sessions, tickets
from store.database import Connection
from store.replies import DraftFile
from store.tickets import StoredAttachment, StoredMessage
from suggest_app.channels import outbox
from suggest_app.channels.protocol import Route
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workflows import drafts, sending, shared_files
from suggest_app.workflows.conflicts import Seen, check_conflicts
from suggest_app.workflows.conversations import ticket_conversation
from suggest_app.workflows.policy import Policy
from suggest_app.workflows.queue import QueueEntry
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Workspace

MAX_EARLIER = 50


@dataclass(frozen=True)
class Ticket:
    entry: QueueEntry
    messages: tuple[StoredMessage, ...]
    earlier: tuple[QueueEntry, ...]
    flagged: tuple[str, ...]
    draft: drafts.Draft
    route: Route
    agent: str  # who has it open
    files: tuple[DraftFile, ...] = ()  # that wait with the draft

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def conversation(self) -> Conversation:
        return ticket_conversation(self.entry, self.messages, self.agent)

    @property
    def public(self) -> list[StoredMessage]:
        return [message for message in self.messages if message.kind == "public"]

    @property
    def signatures(self) -> str:
        """Give the names and the folded endings of the customer's messages, where a nickname may stand."""
        asked = [each for each in self.public if each.role == "user"][-5:]
        endings = [(each.original or "").removeprefix(each.text)[:300] for each in asked]
        return " ".join([self.entry.customer_name, *(each.author for each in asked), *endings])

    @property
    def seen(self) -> Seen:
        return Seen.of(self.entry.status, self.public)


def read(workspace: Workspace, ticket_id: str) -> Ticket | None:
    """Read a ticket, or None once it is erased or its import undone."""
    draft, deliveries = drafts.read(workspace, ticket_id), outbox.delivery_states(workspace, ticket_id)
    with workspace.database.read() as connection:
        if not (row := queue.entry(connection, ticket_id, workspace.agent)):
            return None
        return Ticket(
            QueueEntry.of(row),
            _timeline(connection, ticket_id, deliveries),
            tuple(map(QueueEntry.of, queue.of_same_customer(connection, row, MAX_EARLIER))),
            tuple(tickets.flagged_texts(connection, ticket_id)),
            draft,
            sending.find_route(connection, workspace, ticket_id)[1],
            workspace.agent,
            replies.files_with_draft(connection, ticket_id, workspace.agent),
        )


def check_unchanged(workspace: Workspace, reply: Reply) -> None:
    """Raise `Conflict` now if sending would, since the reply is on the clipboard already."""
    with workspace.database.read() as connection:
        check_conflicts(
            connection, reply.ticket_id, reply.seen, workspace.agent, reply.session_id, "nothing was sent"
        )


def flag(workspace: Workspace, ticket_id: str, card: Suggestion, model_id: str) -> None:
    about = {"text": card.text, "source": card.source, "origin_id": card.origin_id, "model_id": model_id}
    with workspace.database.write() as connection:
        tickets.add_flag(connection, ticket_id, agent=workspace.agent, **about)


def filled_macros(workspace: Workspace, conversation: Conversation) -> list[Macro]:
    """List the macros with their slots filled, less those that were rejected or say a barred phrase."""
    with workspace.database.read() as connection:
        retired, policy = set(map(identity, reviews.retired_texts(connection))), Policy.read(connection)
        stored = [each for each in library.macros_in_use(connection) if not policy.bars(each.text)]
    values = slot_values(conversation)
    allowed = (each for each in stored if identity(each.text) not in retired)
    filled = (Macro(each.id, each.title, fill(each.text, values)) for each in allowed)
    return [macro for macro in filled if identity(macro.text) not in retired]


def save_file(workspace: Workspace, file: StoredAttachment, destination: Path) -> None:
    assert file.digest
    with replacing(destination) as draft:
        shutil.copyfile(shared_files.attachment(workspace, file.digest), draft)


def _timeline(
    connection: Connection, ticket_id: str, deliveries: dict[str, str]
) -> tuple[StoredMessage, ...]:
    stored = tickets.all_messages(connection, ticket_id)
    messages = (replace(message, delivery=deliveries.get(message.id, "")) for message in stored)
    return tuple(merge(messages, _takeovers(connection, ticket_id), key=attrgetter("sent_at")))


def _takeovers(connection: Connection, ticket_id: str) -> Iterator[StoredMessage]:
    for row in sessions.takeovers_of(connection, ticket_id):
        text = f"Took this ticket over from {row.taken_from}."
        yield StoredMessage(row.id, "assistant", "takeover", row.agent, text, row.created_at)
