"""Looks up the stored tickets and messages that an import may repeat."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row, select

from store.database.bulk import select_in
from store.schema import attachments, mail_headers, messages, outbox, tickets


class TicketRef(NamedTuple):
    """Names a ticket that a thread may belong to."""

    id: str
    customer_address: str
    message_id: str = ""  # the stored message by which it was found, if any


def has_tickets(connection: Connection, source: str) -> bool:
    return connection.execute(select(tickets.c.id).filter_by(source=source).limit(1)).first() is not None


def mail_with_ids(connection: Connection, mail_ids: Collection[str]) -> Iterator[Row]:
    """Find the tickets that hold mail with these Message-IDs."""
    query = """SELECT h.mail_id, t.id, t.customer_address FROM mail_headers h
        JOIN messages m ON m.id = h.message_id JOIN tickets t ON t.id = m.ticket_id WHERE h.mail_id IN ({})"""
    return select_in(connection, query, mail_ids)


def mail_contents(connection: Connection, mail_id: str) -> Sequence[Row]:
    """Read the mails with this Message-ID. A reply from here has no import, and may have its `content`."""
    columns = *messages.c["id", "import_id", "text", "original"], tickets.c.customer_address, outbox.c.content
    query = (
        select(mail_headers.c.headers, *columns)
        .join_from(mail_headers, messages)
        .join(tickets, tickets.c.id == messages.c.ticket_id)
        .outerjoin(outbox, outbox.c.reply_id == messages.c.id)
    )
    return connection.execute(query.where(mail_headers.c.mail_id == mail_id)).all()


def attachment_digests(connection: Connection, message_id: str) -> Sequence[str]:
    return connection.scalars(select(attachments.c.digest).filter_by(message_id=message_id)).all()


def refs_of_messages(
    connection: Connection, source: str, external_ids: Collection[str]
) -> dict[str, TicketRef]:
    query = """SELECT m.external_id, t.id, t.customer_address, m.id FROM messages m
        JOIN tickets t ON t.id = m.ticket_id WHERE t.source = ? AND m.external_id IN ({})"""
    return {row[0]: TicketRef(*row[1:]) for row in select_in(connection, query, external_ids, source)}


def refs_named(connection: Connection, source: str, external_ids: Collection[str]) -> dict[str, TicketRef]:
    query = "SELECT external_id, id, customer_address FROM tickets WHERE source = ? AND external_id IN ({})"
    return {row[0]: TicketRef(*row[1:]) for row in select_in(connection, query, external_ids, source)}


def tickets_named(connection: Connection, source: str, external_ids: Collection[str]) -> set[str]:
    query = "SELECT id FROM tickets WHERE source = ? AND external_id IN ({})"
    return {row[0] for row in select_in(connection, query, external_ids, source)}


def fingerprints_among(connection: Connection, source: str, digests: Collection[int]) -> dict[str, list[int]]:
    """Find the tickets that have any of these fingerprints, and which they have."""
    query = """SELECT f.ticket_id, f.digest FROM fingerprints f JOIN tickets t ON t.id = f.ticket_id
        WHERE t.source = ? AND f.digest IN ({})"""
    found = defaultdict(list)
    for ticket_id, digest in select_in(connection, query, digests, source):
        found[ticket_id].append(digest)
    return found


def conversations(connection: Connection, ticket_ids: Collection[str]) -> Iterator[Row]:
    """Read the tickets' messages in order. The time is null for one whose file gave it no date."""
    query = """SELECT t.external_id AS name, t.customer_address, t.subject, t.customer_name, t.status,
        m.ticket_id, m.id, m.import_id, m.external_id, m.role, m.kind, m.text, NULLIF(m.sent_at, i.created_at)
        FROM tickets t JOIN messages m ON m.ticket_id = t.id LEFT JOIN imports i ON i.id = m.import_id
        WHERE t.id IN ({}) ORDER BY t.id, m.sent_at, m.id"""
    return select_in(connection, query, sorted(ticket_ids))
