"""Defines an approved example, once, for the export, the library and training."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Row,
    Select,
    desc,
    exists,
    select,
    tuple_,
    type_coerce,
)

from store.reviews import APPROVING, FAULTING, standing_edits, standing_reviews
from store.schema import messages, replies, reviews, tickets

MAX_CONTEXT = 40  # messages; without a limit, a long conversation would cost its length squared

_TICKETS_AT_ONCE = 1000
_PART = re.compile(r"(?<![\d/])([1-9]) ?(?:/|of) ?([2-9])(?![\d/])|^(?:@\w+ )*([1-9]): ")


class ContextMessage(NamedTuple):
    role: Literal["user", "assistant"]
    content: str


class ApprovedExample(NamedTuple):
    id: str  # of its message, which is also the id of the logged reply, if there is one
    ticket_id: str
    customer_name: str
    context: tuple[ContextMessage, ...]  # the public messages before it, as they were sent
    text: str  # after corrections and library edits
    origin: Literal["reviewed", "imported"]
    sent_at: datetime
    outcome: str | None  # unchanged, edited or own; None when it was not logged here
    corrected: bool  # a supervisor changed the text
    reusable_text: str  # the wording that a supervisor approved or wrote for any customer, if there is one
    customer_address: str  # an e-mail address or a handle
    subject: str
    author: str


def approved(
    connection: Connection, ticket_ids: Collection[str] | None = None, *, history: bool = True
) -> Iterator[ApprovedExample]:
    """Yield the approved examples, ticket by ticket. Without `history`, only those approved in review."""
    query = _public_messages()
    if ticket_ids is not None:
        query = query.where(messages.c.ticket_id.in_(ticket_ids))
    if not history:
        reviewed = messages.alias()
        with_review = select(reviewed.c.ticket_id).where(
            reviewed.c.id.in_(select(standing_reviews.c.reply_id))
        )
        query = query.where(messages.c.ticket_id.in_(with_review))
    with connection.execute(query.execution_options(yield_per=2000)) as rows:
        for _, conversation in groupby(rows, attrgetter("ticket_id")):
            yield from (found for found in _examples(conversation) if history or found.origin == "reviewed")


def latest(connection: Connection, count: int) -> list[ApprovedExample]:
    """List at least `count` examples, if there are so many: the latest reviewed ones, then imported ones."""
    found: list[ApprovedExample] = []
    read: set[str] = set()
    for origin, find in (("reviewed", _reviewed_tickets), ("imported", _imported_tickets)):
        waiting = (ticket_id for ticket_id in find(connection) if ticket_id not in read)
        enough = sum(each.origin == "reviewed" for each in found)
        while enough < count and (some := set(islice(waiting, _TICKETS_AT_ONCE))):
            read |= some
            found += (new := list(approved(connection, some)))
            enough += sum(each.origin == origin for each in new)
    return found


def recent_replies(connection: Connection, count: int) -> Sequence[str]:
    """Give the texts of the team's public messages that were stored last, approved or not."""
    query = select(messages.c.text).where(messages.c.role == "assistant", messages.c.kind == "public")
    return connection.scalars(query.order_by(messages.c.id.desc()).limit(count)).all()


def _reviewed_tickets(connection: Connection) -> Iterator[str]:
    """Yield the tickets with an approval, the latest first."""
    approving = reviews.c.verdict.not_in([*FAULTING, "not_reused", "undone"])  # IN loses the key's order
    query = select(messages.c.ticket_id).join_from(reviews, messages).where(approving)
    return _backwards(connection, query, [reviews.c.id])


def _imported_tickets(connection: Connection) -> Iterator[str]:
    """Yield the tickets with a reply that was not logged here, the latest first."""
    by_team = (
        messages.c.ticket_id == tickets.c.id,
        messages.c.role == "assistant",
        messages.c.kind == "public",
    )
    answered = exists().where(*by_team, ~exists().where(replies.c.id == messages.c.id))
    order = type_coerce(tickets.c.waiting_since, Double), tickets.c.id  # a datetime would be rounded
    return _backwards(connection, select(tickets.c.id).where(answered), order)


def _backwards(connection: Connection, ids: Select, order: Sequence[ColumnElement]) -> Iterator[str]:
    """Read ids a page at a time, so that no cursor is left open when the caller has enough."""
    page = query = ids.add_columns(*order).order_by(*map(desc, order)).limit(_TICKETS_AT_ONCE)
    while rows := connection.execute(page).all():
        yield from (row[0] for row in rows)
        page = query.where(tuple_(*order) < tuple(rows[-1][1:]))


def _public_messages() -> Select:
    review, edit = standing_reviews.c, standing_edits.c
    return (
        select(*messages.c["id", "ticket_id", "role", "author", "text", "sent_at", "needs_review"])
        .add_columns(*tickets.c["customer_name", "customer_address", "subject"], review.reusable_text)
        .add_columns(replies.c.outcome, review.verdict, review.text.label("correction"), edit.action)
        .add_columns(edit.text.label("library_text"), (edit.id > review.id).label("edited_last"))
        .join_from(messages, tickets)
        .outerjoin(replies, replies.c.id == messages.c.id)
        .outerjoin(standing_reviews, review.reply_id == messages.c.id)
        .outerjoin(standing_edits, edit.example_id == messages.c.id)
        .where(messages.c.kind == "public")
        .order_by(messages.c.ticket_id, messages.c.sent_at, messages.c.id)
    )


def _examples(conversation: Iterable[Row]) -> Iterator[ApprovedExample]:
    turns: list[ContextMessage] = []
    for row, text in _whole_messages(conversation):
        if row.role == "assistant" and turns and _is_approved(row, answers=turns[-1].role == "user"):
            final = _correction(row) or text
            yield ApprovedExample(
                row.id,
                row.ticket_id,
                row.customer_name,
                tuple(turns[-MAX_CONTEXT:]),
                final,
                "reviewed" if row.verdict else "imported",
                row.sent_at,
                row.outcome,
                final != text,
                _reusable_text(row),
                row.customer_address,
                row.subject,
                row.author,
            )
        turns.append(ContextMessage(row.role, text))


def _is_approved(row: Row, answers: bool) -> bool:
    """Say whether a message is an example. An imported follow-up ("Are you there?") is only context."""
    if row.action == "retired":
        return False
    return row.verdict in APPROVING if row.verdict else not _awaits_review(row) and answers


def _awaits_review(row: Row) -> bool:
    """Say whether a reply needs approval: it was logged here, or an agent imported it."""
    return bool(row.outcome or row.needs_review)


def _correction(row: Row) -> str | None:
    """Return the later of a correction in review and a rewording in the library."""
    rewording = row.library_text if row.action == "edited" else None
    return rewording if rewording and (row.edited_last or not row.correction) else row.correction


def _reusable_text(row: Row) -> str:
    """Return the later of what review and the library let any customer get. A correction withdraws it."""
    if row.library_text and (row.edited_last or not (row.correction or row.reusable_text)):
        return row.library_text
    return row.reusable_text or ""


def _whole_messages(conversation: Iterable[Row]) -> Iterator[tuple[Row, str]]:
    """Yield each message with its text. A reply that was sent in parts comes once, under its first part."""
    groups: list[list[Row]] = []
    for row in conversation:
        if groups and _continues(groups[-1][-1], row):
            groups[-1].append(row)
        elif row.text.strip():
            groups.append([row])
    return ((parts[0], " ".join([part.text for part in parts])) for parts in groups)


def _continues(first: Row, second: Row) -> bool:
    if first.role != "assistant" or second.role != "assistant" or any(map(_awaits_review, (first, second))):
        return False
    promises_more = any(part and part < total for part, total, _ in _PART.findall(first.text))
    return promises_more or any((part or number) > "1" for part, _, number in _PART.findall(second.text))
