"""Stores an import: the rows that it adds, what it changes in older tickets, and its undo.

This is the one way in which threads get into the database. An undo never loses work that was done on the
import's tickets since.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, or_, select, update

from store import models
from store.database.bulk import insert_flat, select_in
from store.erasure import ErasureScope, models_with
from store.keys import new_id, now
from store.schema import (
    attachments,
    column_mappings,
    disclosures,
    drafts,
    earlier_states,
    fingerprints,
    imports,
    mail_headers,
    messages,
    repeats,
    tickets,
)

_ENDINGS = [f"{number:03x}" for number in range(16**3)]

# New rows are one flat list of values in these orders, with times in Unix seconds: there may be millions.
TICKET_COLUMNS = (
    "id", "import_id", "source", "external_id", "subject", "customer_name", "customer_address", "status",
    "preview", "created_at", "waiting_since",
)  # fmt: skip
MESSAGE_COLUMNS = (
    "id", "ticket_id", "import_id", "external_id", "role", "kind", "author", "text", "original", "sent_at",
    "utc_offset",
)  # fmt: skip

_STEP = 5000  # ids in one query

UNDO_STEP = 5000  # messages in one transaction, so that agents can write in between


@dataclass
class NewRows:
    tickets: list[object] = field(default_factory=list)
    messages: list[object] = field(default_factory=list)
    fingerprints: list[object] = field(default_factory=list)
    mail_headers: list[dict[str, Any]] = field(default_factory=list)
    attachments: list[dict[str, Any]] = field(default_factory=list)


def row_ids() -> Iterator[str]:
    """Make rising keys, at a fraction of the cost of `new_id` each."""
    return chain.from_iterable(map(start.__add__, _ENDINGS) for start in iter(lambda: new_id()[:29], None))


def start(connection: Connection, import_id: str, name: str, mode: str, at: datetime) -> None:
    if not get(connection, import_id):
        connection.execute(insert(imports).values(id=import_id, name=name, mode=mode, created_at=at))


def finish(connection: Connection, import_id: str, counts: dict[str, int]) -> None:
    connection.execute(
        update(imports).where(imports.c.id == import_id).values(counts=counts, finished_at=now())
    )


def standing(connection: Connection, limit: int) -> Sequence[Row]:
    """List the latest imports that have a name and have not been undone, newest first."""
    query = (
        select(imports)
        .where(imports.c.undone_at.is_(None), imports.c.name != "")
        .order_by(imports.c.id.desc())
    )
    return connection.execute(query.limit(limit)).all()


def get(connection: Connection, import_id: str) -> Row | None:
    return connection.execute(select(imports).where(imports.c.id == import_id)).first()


def add(connection: Connection, new: NewRows) -> None:
    insert_flat(connection, tickets, TICKET_COLUMNS, new.tickets)
    insert_flat(connection, messages, MESSAGE_COLUMNS, new.messages)
    insert_flat(connection, fingerprints, ("digest", "ticket_id"), new.fingerprints)
    for table, rows in ((mail_headers, new.mail_headers), (attachments, new.attachments)):
        if rows:
            connection.execute(insert(table), rows)


def last_repeated(connection: Connection, import_id: str, message_ids: Collection[str]) -> set[str]:
    """Find each ticket's last one among these messages that another import added, unless it is recorded.

    One is enough, as an undo keeps all that comes before a message that stays.
    """
    query = "SELECT max(id) FROM messages WHERE import_id <> ? AND id IN ({}) GROUP BY ticket_id"
    last = {row[0] for row in select_in(connection, query, message_ids, import_id)}
    query = "SELECT message_id FROM repeats WHERE import_id = ? AND message_id IN ({})"
    return last - {row[0] for row in select_in(connection, query, last, import_id)}


def add_repeats(connection: Connection, import_id: str, message_ids: Collection[str]) -> None:
    values: list[object] = [value for each in sorted(message_ids) for value in (each, import_id)]
    insert_flat(connection, repeats, ("message_id", "import_id"), values)


def forget_if_same_file(connection: Connection, import_id: str) -> bool:
    """Forget an import that changed nothing, if one that stands has its name and the same messages.

    Otherwise a file that was imported twice would have to be undone twice.
    """
    own = connection.execute(select(imports).filter_by(id=import_id)).one()
    namesakes = select(imports).filter_by(name=own.name, undone_at=None).where(imports.c.id != import_id)
    alike = [
        row.id
        for row in connection.execute(namesakes)
        if row.counts and row.counts["added"] + row.counts["already_present"] == own.counts["already_present"]
    ]
    theirs = repeats.alias()
    is_repeated = exists().where(theirs.c.message_id == messages.c.id, theirs.c.import_id.in_(alike))
    held = select(messages.c.id).join_from(repeats, messages).where(repeats.c.import_id == import_id)
    if not alike or connection.scalar(held.where(messages.c.import_id.not_in(alike), ~is_repeated).limit(1)):
        return False
    connection.execute(delete(repeats).filter_by(import_id=import_id))
    connection.execute(delete(imports).filter_by(id=import_id))
    return True


def state_of(connection: Connection, ticket_id: str) -> Row:
    """Read a ticket, and when its customer or its team last wrote."""
    spoken = messages.c.ticket_id == ticket_id, messages.c.kind.in_(["public", "unknown"])
    latest = select(messages.c.sent_at).where(*spoken).order_by(messages.c.sent_at.desc()).limit(1)
    query = select(tickets, latest.scalar_subquery().label("spoken_at")).where(tickets.c.id == ticket_id)
    return connection.execute(query).one()


def unanswered_history(connection: Connection, ticket_ids: Collection[str]) -> list[str]:
    """Find those of the tickets that are history, and in which the customer wrote last."""
    query = """SELECT t.id FROM tickets t WHERE t.status || '' = 'history' AND 'user' = (
            SELECT m.role FROM messages m WHERE m.ticket_id = t.id AND m.kind IN ('public', 'unknown')
            ORDER BY m.sent_at DESC, m.id DESC LIMIT 1
        ) AND t.id IN ({})"""  # the empty string keeps SQLite from walking all history by the status index
    return [row[0] for row in select_in(connection, query, set(ticket_ids))]


def hold_for_review(connection: Connection, ticket_id: str) -> None:
    """Keep a ticket's imported replies from counting as approved history."""
    theirs = (
        messages.c.ticket_id == ticket_id,
        messages.c.role == "assistant",
        messages.c.import_id.is_not(None),
    )
    connection.execute(update(messages).where(*theirs).values(needs_review=True))


def mappings(connection: Connection) -> dict[str, dict[str, int]]:
    return {row.headers: row.mapping for row in connection.execute(select(column_mappings))}


def remember_mapping(connection: Connection, headers: str, mapping: dict[str, int]) -> None:
    connection.execute(delete(column_mappings).where(column_mappings.c.headers == headers))
    connection.execute(insert(column_mappings).values(headers=headers, mapping=mapping))


def change_state(connection: Connection, import_id: str, ticket: Row, **values: object) -> None:
    """Change a ticket, and remember for undo what it was before this import first touched it."""
    keys = {"import_id": import_id, "ticket_id": ticket.id}
    if not connection.execute(select(earlier_states).filter_by(**keys)).first():
        earlier = {"status": ticket.status, "preview": ticket.preview, "waiting_since": ticket.waiting_since}
        connection.execute(insert(earlier_states).values(**keys, **earlier))
    connection.execute(update(tickets).where(tickets.c.id == ticket.id).values(**values))


def change_kind(connection: Connection, import_id: str, ticket: Row, message_id: str, kind: str) -> bool:
    """Change who could read a message. Only an unknown one becomes public, and only that can be undone."""
    before = ["unknown"] if kind == "public" else ["unknown", "public"]
    imported = messages.c.id == message_id, messages.c.import_id.is_not(None)
    change = update(messages).where(*imported, messages.c.kind.in_(before))
    if not connection.execute(change.values(kind=kind)).rowcount:
        return False
    if kind == "public":
        connection.execute(insert(disclosures).values(import_id=import_id, message_id=message_id))
    change_state(connection, import_id, ticket, status=ticket.status)  # libraries notice the ticket by this
    return True


def withdraw_models(connection: Connection, message_ids: Collection[str]) -> set[str]:
    """Withdraw the models that learned to write these messages, as a network cannot forget."""
    ids, taught = list(message_ids), set[str]()
    for start in range(0, len(ids), _STEP):
        written = messages.c.id.in_(ids[start : start + _STEP]), messages.c.role == "assistant"
        scope = ErasureScope(message_ids=connection.scalars(select(messages.c.id).where(*written)).all())
        taught.update(models_with(connection, scope))
    return models.withdraw(connection, taught) if taught else taught


def remove_some(connection: Connection, import_id: str, after: str) -> tuple[Sequence[str], set[str]]:
    """Delete the next messages that can go. Returns their ids, and the digests of their attachments.

    A message stays while another import holds it, or its ticket has a draft or a later message that stays.
    """
    later = messages.alias()
    stays = or_(
        later.c.import_id.is_(None),
        ~_is_undone(later.c.import_id, import_id),
        _is_repeated(later.c.id, import_id),
    )
    needed = exists().where(later.c.ticket_id == messages.c.ticket_id, later.c.id > messages.c.id, stays)
    drafted = exists().where(drafts.c.ticket_id == messages.c.ticket_id, drafts.c.text != "")
    free = select(messages.c.id, messages.c.ticket_id).where(
        _is_undone(messages.c.import_id, import_id),
        ~_is_repeated(messages.c.id, import_id),
        ~needed,
        ~drafted,
    )
    rows = connection.execute(
        free.where(messages.c.id > after).order_by(messages.c.id).limit(UNDO_STEP)
    ).all()
    ids, emptied = [row.id for row in rows], list({row.ticket_id for row in rows})
    digests = set(connection.scalars(select(attachments.c.digest).where(attachments.c.message_id.in_(ids))))
    connection.execute(delete(messages).where(messages.c.id.in_(ids)))
    connection.execute(
        delete(tickets).where(
            tickets.c.id.in_(emptied), ~exists().where(messages.c.ticket_id == tickets.c.id)
        )
    )
    return ids, digests - {None}


def finish_undo(connection: Connection, import_id: str) -> int:
    """Give older tickets their status back. Returns how many of the import's messages had to stay."""
    moved_on = exists().where(messages.c.ticket_id == earlier_states.c.ticket_id, messages.c.id > import_id)
    for state in connection.execute(
        select(earlier_states).filter_by(import_id=import_id).where(~moved_on)
    ).all():
        values = {"status": state.status, "preview": state.preview, "waiting_since": state.waiting_since}
        connection.execute(update(tickets).where(tickets.c.id == state.ticket_id).values(**values))
    connection.execute(delete(earlier_states).filter_by(import_id=import_id))
    disclosed = messages.c.id.in_(select(disclosures.c.message_id).filter_by(import_id=import_id))
    connection.execute(update(messages).filter_by(kind="public").where(disclosed).values(kind="unknown"))
    connection.execute(delete(disclosures).filter_by(import_id=import_id))
    connection.execute(delete(repeats).filter_by(import_id=import_id))
    connection.execute(update(imports).filter_by(id=import_id).values(undone_at=now()))
    return connection.scalar(select(func.count()).where(messages.c.import_id == import_id)) or 0


def unused_attachments(connection: Connection, digests: set[str]) -> set[str]:
    return digests.difference(connection.scalars(select(attachments.c.digest))) if digests else digests


def _is_repeated(column: ColumnElement[str], import_id: str) -> ColumnElement[bool]:
    """Match the messages that another import than this one also held."""
    return exists().where(repeats.c.message_id == column, repeats.c.import_id != import_id)


def _is_undone(column: ColumnElement[str], import_id: str) -> ColumnElement[bool]:
    """Match this import and those undone before it, whose remaining messages may now be free to go."""
    return column.in_(
        select(imports.c.id).where(imports.c.undone_at.is_not(None) | (imports.c.id == import_id))
    )
