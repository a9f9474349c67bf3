"""Finds a ticket, reads its messages and attachments, and adds private notes and flags to it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from sqlalchemy import Connection, Row, select

from store.errors import StoreError
from store.schema import attachments, flags, messages, tickets

IN_ORDER = messages.c.sent_at, messages.c.id


def get(connection: Connection, ticket_id: str) -> Row | None:
    return connection.execute(select(tickets).where(tickets.c.id == ticket_id)).first()


def named(connection: Connection, name: str) -> Row:
    """The ticket with this id, or else the one that had this id in the file it came from."""
    if ticket := get(connection, name):
        return ticket
    found = connection.execute(select(tickets).where(tickets.c.external_id == name).limit(2)).all()
    if len(found) != 1:
        cause = "Several tickets were imported as" if found else "There is no ticket"
        raise StoreError(f"{cause} {name!r}. Use an id that `suggest-app tickets` lists.")
    return found[0]


def public_messages(connection: Connection, ticket_id: str) -> Sequence[Row]:
    """What the customer and the team said to each other: no notes, no automatic mail."""
    public = messages.c.ticket_id == ticket_id, messages.c.kind == "public"
    return connection.execute(
        select(*messages.c["id", "role", "text"]).where(*public).order_by(*IN_ORDER)
    ).all()


def with_public_messages(connection: Connection) -> Iterator[tuple[Row, list[Row]]]:
    """Every ticket, one at a time."""
    public = (messages.c.ticket_id == tickets.c.id) & (messages.c.kind == "public")
    columns = *tickets.c["id", "external_id", "subject", "status"], *messages.c["role", "text"]
    query = select(*columns).outerjoin_from(tickets, messages, public).order_by(tickets.c.id, *IN_ORDER)
    with connection.execute(query.execution_options(yield_per=2000)) as rows:
        for _, group in groupby(rows, attrgetter("id")):
            conversation = list(group)
            yield conversation[0], [row for row in conversation if row.role]


def all_messages(connection: Connection, ticket_id: str) -> Sequence[Row]:
    query = select(messages).where(messages.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(*IN_ORDER)).all()


def all_attachments(connection: Connection, ticket_id: str) -> Sequence[Row]:
    query = select(attachments).join(messages).where(messages.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(attachments.c.id)).all()


def add_note(connection: Connection, ticket_id: str, agent: str, text: str) -> None:
    note = {"role": "assistant", "kind": "note", "author": agent, "text": text}
    connection.execute(messages.insert().values(ticket_id=ticket_id, **note))


def add_flag(connection: Connection, ticket_id: str, **flag: str | None) -> None:
    connection.execute(flags.insert().values(ticket_id=ticket_id, **flag))


def flagged_texts(connection: Connection, ticket_id: str) -> Sequence[str]:
    return connection.scalars(select(flags.c.text).where(flags.c.ticket_id == ticket_id)).all()
