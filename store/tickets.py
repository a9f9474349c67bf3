"""Finds a ticket, reads its messages and attachments, and adds private notes and flags to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Literal

from sqlalchemy import Connection, Row, select

from store import StoreError
from store.schema import attachments, flags, messages, tickets

IN_ORDER = messages.c.sent_at, messages.c.id
_MESSAGE = messages.c["id", "role", "kind", "author", "text", "sent_at"]


@dataclass(frozen=True, slots=True)
class StoredAttachment:
    name: str
    size: int
    digest: str | None  # None when an export named the file without holding it
    link: str = ""
    media_type: str = ""


@dataclass(frozen=True, slots=True)
class StoredMessage:
    """A message of a ticket. Only the ticket's timeline fills in the last three fields."""

    id: str
    role: Literal["user", "assistant"]
    kind: str  # public, note, automatic, unknown; or takeover, for that event in a timeline
    author: str
    text: str
    sent_at: datetime
    original: str | None = None  # with its quotes and signature
    files: tuple[StoredAttachment, ...] = ()
    delivery: str = ""  # what became of a reply, in words


def get(connection: Connection, ticket_id: str) -> Row | None:
    return connection.execute(select(tickets).where(tickets.c.id == ticket_id)).first()


def named(connection: Connection, name: str) -> Row:
    """Find the ticket with this id, or else the one that had this id in the file it came from."""
    if ticket := get(connection, name):
        return ticket
    found = connection.execute(select(tickets).where(tickets.c.external_id == name).limit(2)).all()
    if len(found) != 1:
        cause = "Several tickets were imported as" if found else "There is no ticket"
        raise StoreError(f"{cause} {name!r}. Use an id that `suggest-app tickets` lists.")
    return found[0]


def public_messages(connection: Connection, ticket_id: str) -> list[StoredMessage]:
    """Read what the customer and the team said to each other: no notes, no automatic mail."""
    query = select(*_MESSAGE).where(messages.c.ticket_id == ticket_id, messages.c.kind == "public")
    return [StoredMessage(*row) for row in connection.execute(query.order_by(*IN_ORDER))]


def with_public_messages(connection: Connection) -> Iterator[tuple[Row, list[Row]]]:
    """Yield every ticket with its public messages, one at a time."""
    public = (messages.c.ticket_id == tickets.c.id) & (messages.c.kind == "public")
    about = tickets.c["id", "external_id", "source", "subject", "status", "customer_name", "customer_address"]
    columns = *about, *messages.c["role", "text"]
    query = select(*columns).outerjoin_from(tickets, messages, public).order_by(tickets.c.id, *IN_ORDER)
    with connection.execute(query.execution_options(yield_per=2000)) as rows:
        for _, group in groupby(rows, attrgetter("id")):
            conversation = list(group)
            yield conversation[0], [row for row in conversation if row.role]


def all_messages(connection: Connection, ticket_id: str) -> list[StoredMessage]:
    """Read every message of a ticket, private ones too, with its original text and its attachments."""
    files = defaultdict(list)
    for row in _attachments(connection, ticket_id):
        files[row.message_id].append(
            StoredAttachment(row.name, row.size, row.digest, row.link, row.media_type)
        )
    query = select(*_MESSAGE, messages.c.original).where(messages.c.ticket_id == ticket_id)
    rows = connection.execute(query.order_by(*IN_ORDER))
    return [StoredMessage(**row._mapping, files=tuple(files[row.id])) for row in rows]


def _attachments(connection: Connection, ticket_id: str) -> Sequence[Row]:
    query = select(attachments).join(messages).where(messages.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(attachments.c.id)).all()


def add_note(connection: Connection, ticket_id: str, agent: str, text: str) -> None:
    note = {"role": "assistant", "kind": "note", "author": agent, "text": text}
    connection.execute(messages.insert().values(ticket_id=ticket_id, **note))


def add_flag(connection: Connection, ticket_id: str, **flag: str | None) -> None:
    connection.execute(flags.insert().values(ticket_id=ticket_id, **flag))


def flagged_texts(connection: Connection, ticket_id: str) -> Sequence[str]:
    return connection.scalars(select(flags.c.text).where(flags.c.ticket_id == ticket_id)).all()
