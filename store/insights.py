"""Reads the parts of the log that insights and the report are drawn from."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from sys import intern
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, Row, Select, case, func, select, type_coerce

from store.filters import Filter, picked, tone_band, with_pick
from store.reviews import APPROVING, HEAVY_EDIT, standing_reviews
from store.schema import messages, replies, tickets


class ReplyStats(NamedTuple):
    outcome: str
    saved: float
    seconds: float | None
    agent: str
    model_id: str
    position: int | None  # of the card that was picked
    tone: str
    timestamp: float  # a number is quicker to read than a datetime


_timestamp = type_coerce(replies.c.created_at, Double)


def log_extent(connection: Connection) -> tuple[int, float, float]:
    """Count the logged replies, and give the timestamps of the first and the last."""
    figures = func.count(), func.min(_timestamp), func.max(_timestamp)
    # Asked apart, each is answered from an index.
    queries = (select(each).select_from(replies).scalar_subquery() for each in figures)
    count, first, last = connection.execute(select(*queries)).one()
    return count, first or 0, last or 0


def reply_stats(connection: Connection, chosen: Filter, after: float | None = None) -> list[ReplyStats]:
    """List each reply's figures, oldest first. Equal strings are shared, to save memory."""
    query = select(*replies.c["outcome", "saved", "seconds", "agent", "model_id"], picked.c.position)
    query = query.add_columns(tone_band.label("tone"), _timestamp.label("timestamp"))
    query = query.select_from(with_pick).where(*chosen.conditions(connection))
    if after is not None:
        query = query.where(_timestamp > after)
    rows: Iterable[Sequence] = connection.execute(query.order_by(replies.c.created_at))
    return [
        ReplyStats(
            intern(outcome), saved, seconds, intern(agent), intern(model), position, intern(tone), timestamp
        )
        for outcome, saved, seconds, agent, model, position, tone, timestamp in rows
    ]


class ReportedReply(NamedTuple):
    ticket_id: str
    agent: str
    outcome: str
    saved: float
    seconds: float | None
    sent_at: datetime
    asked_again: datetime | None  # when the customer next wrote in the ticket
    day: date  # local


def reported(connection: Connection, chosen: Filter) -> list[ReportedReply]:
    """List what the report measures of each reply."""
    later = messages.alias()
    asks = later.c.ticket_id == messages.c.ticket_id, later.c.role == "user", later.c.kind == "public"
    asked_again = select(func.min(later.c.sent_at)).where(*asks, later.c.sent_at > messages.c.sent_at)
    facts = replies.c["ticket_id", "agent", "outcome", "saved", "seconds", "created_at"]
    query = select(*facts, asked_again.scalar_subquery()).select_from(with_pick)
    query = query.join(messages, messages.c.id == replies.c.id).where(*chosen.conditions(connection))
    return [
        ReportedReply._make((*row, row.created_at.astimezone().date())) for row in connection.execute(query)
    ]


def questions(connection: Connection, chosen: Filter, length: int) -> tuple[dict[str, str], set[str]]:
    """Give each answered ticket's subject and opening by its id, and the names of the customers."""
    answered = select(replies.c.ticket_id).select_from(with_pick).where(*chosen.conditions(connection))
    asks = (
        (messages.c.ticket_id == tickets.c.id) & (messages.c.role == "user") & (messages.c.kind == "public")
    )
    query = select(*tickets.c["id", "subject", "customer_name"], func.substr(messages.c.text, 1, length))
    # What they wrote after a reply stays out, or reopened tickets would become a topic of their own.
    first_reply = select(func.min(replies.c.created_at)).where(replies.c.ticket_id == tickets.c.id)
    asks &= messages.c.sent_at <= first_reply.correlate(tickets).scalar_subquery()
    query = query.select_from(tickets.outerjoin(messages, asks)).where(tickets.c.id.in_(answered))
    found, names = dict[str, str](), set[str]()
    rows: Iterable[Sequence] = connection.execute(query.order_by(tickets.c.id, messages.c.sent_at))
    for ticket_id, subject, name, text in rows:
        found[ticket_id] = f"{found.get(ticket_id, subject)} {text or ''}"[:length]
        names.add(name)
    return found, names


def latest_edits(connection: Connection, chosen: Filter, limit: int) -> Sequence[Row]:
    """List the picks that an agent edited or a supervisor corrected, and that nobody rejected."""
    review = standing_reviews.c
    query = _with_text(func.coalesce(review.text, messages.c.text))
    query = query.where(picked.c.id.is_not(None), (replies.c.outcome == "edited") | review.text.is_not(None))
    query = query.where(
        review.verdict.is_(None) | review.verdict.in_(APPROVING), *chosen.conditions(connection)
    )
    return connection.execute(query.limit(limit)).all()


def poorly_served(connection: Connection, chosen: Filter, limit: int) -> Sequence[Row]:
    """List the latest replies that suggestions helped little with. One that is no example has no text."""
    review = standing_reviews.c
    text = case((review.verdict.not_in(APPROVING), ""), else_=func.coalesce(review.text, messages.c.text))
    query = _with_text(text).where(replies.c.saved < HEAVY_EDIT, *chosen.conditions(connection))
    return connection.execute(query.limit(limit)).all()


def open_tickets(connection: Connection, limit: int) -> list[str]:
    query = select(tickets.c.id).where(tickets.c.status == "open").order_by(tickets.c.waiting_since.desc())
    return list(connection.scalars(query.limit(limit)))


def _with_text(text: ColumnElement[str]) -> Select:
    return (
        select(*replies.c["id", "ticket_id", "agent"], text.label("text"))
        .add_columns(picked.c.text.label("suggested"), picked.c.origin_id)
        .select_from(with_pick)
        .join(messages, messages.c.id == replies.c.id)
        .outerjoin(standing_reviews, standing_reviews.c.reply_id == replies.c.id)
        .order_by(replies.c.id.desc())
    )
