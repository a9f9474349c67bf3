"""Stores replies: one draft for each ticket and agent, then the log, with all that the agent was shown."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Row, case, exists, func, select

from store.keys import new_id, now
from store.reviews import standing_reviews
from store.schema import draft_files, drafts, flags, messages, replies, suggestions, tickets


@dataclass(frozen=True)
class ShownSuggestion:
    batch: int
    position: int
    text: str
    source: str
    tone: float
    origin_id: str | None
    model_id: str
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class LoggedReply:
    id: str
    ticket_id: str
    suggestion_id: str | None
    outcome: str
    saved: float
    tone: float | None
    confident: int | None
    model_id: str
    agent: str
    seconds: float | None
    created_at: datetime = field(default_factory=now)


@dataclass(frozen=True, slots=True)
class DraftFile:
    """A file that waits with an agent's reply or private note."""

    id: str
    name: str
    size: int
    is_note: bool


def is_logged(connection: Connection, reply_id: str) -> bool:
    return bool(connection.scalar(select(exists().where(replies.c.id == reply_id))))


def add(connection: Connection, reply: LoggedReply, text: str, shown: list[ShownSuggestion]) -> None:
    """Log a reply, and leave its ticket waiting for the customer."""
    _add_message(connection, reply, text)
    if shown:
        connection.execute(suggestions.insert(), [asdict(card) | {"reply_id": reply.id} for card in shown])
    connection.execute(replies.insert(), asdict(reply))
    waiting = {
        "status": "waiting",
        "waiting_since": reply.created_at,
        "snoozed_until": None,
        "claimed_by": None,
    }
    connection.execute(tickets.update().where(tickets.c.id == reply.ticket_id).values(waiting))
    own_draft = drafts.c.ticket_id == reply.ticket_id, drafts.c.agent == reply.agent
    connection.execute(drafts.delete().where(*own_draft))


def logged(connection: Connection) -> Iterator[Row]:
    """Yield every reply, oldest first, with its text, its pick and the review that stands."""
    picked = suggestions.c.position.label("pick"), suggestions.c.text.label("suggested")
    review = standing_reviews.c.verdict, standing_reviews.c.text.label("correction")
    query = (
        select(replies, messages.c.text, *picked, *review)
        .join_from(replies, messages, messages.c.id == replies.c.id)
        .outerjoin(suggestions, suggestions.c.id == replies.c.suggestion_id)
        .outerjoin(standing_reviews, standing_reviews.c.reply_id == replies.c.id)
        .order_by(replies.c.created_at, replies.c.id)
    )
    with connection.execute(query.execution_options(yield_per=2000)) as rows:
        yield from rows


def impressions(connection: Connection, after: str, limit: int) -> Sequence[Row]:
    """List the cards that were chosen among for the latest replies after an id, oldest first.

    Those of other batches were passed over for their tone or for the agent's shorthand, and are left out.
    """
    latest = select(replies).where(replies.c.id > after).order_by(replies.c.id.desc()).limit(limit).subquery()
    picked = suggestions.alias()
    saved = case((suggestions.c.id == latest.c.suggestion_id, latest.c.saved)).label("saved")
    query = (
        select(latest.c.id, suggestions.c.text, suggestions.c.position, saved)
        .join_from(latest, suggestions, suggestions.c.reply_id == latest.c.id)
        .outerjoin(picked, picked.c.id == latest.c.suggestion_id)
        .where(suggestions.c.batch == func.coalesce(picked.c.batch, 1))
    )
    return connection.execute(query.order_by(latest.c.id, suggestions.c.position)).all()


def flagged_cards(connection: Connection, after: str, limit: int) -> Sequence[Row]:
    """List the latest cards that were flagged after an id, oldest first."""
    query = select(flags.c.id, flags.c.text).where(flags.c.id > after).order_by(flags.c.id.desc())
    return connection.execute(query.limit(limit)).all()[::-1]


def shown_with(connection: Connection, reply_id: str) -> list[Row]:
    query = select(suggestions).where(suggestions.c.reply_id == reply_id)
    return list(connection.execute(query.order_by(suggestions.c.batch, suggestions.c.position)))


def _add_message(connection: Connection, reply: LoggedReply, text: str) -> None:
    # A customer's clock may run ahead of ours, and the reply must still follow the question.
    latest = connection.scalar(
        select(func.max(messages.c.sent_at)).where(messages.c.ticket_id == reply.ticket_id)
    )
    sent_at = max(reply.created_at, latest + timedelta(milliseconds=1)) if latest else reply.created_at
    message = {"role": "assistant", "kind": "public", "author": reply.agent, "text": text, "sent_at": sent_at}
    connection.execute(messages.insert().values(id=reply.id, ticket_id=reply.ticket_id, **message))


def get_draft(connection: Connection, ticket_id: str, agent: str) -> Row | None:
    return connection.execute(select(drafts).where(_is_draft_of(ticket_id, agent))).first()


def put_draft(connection: Connection, ticket_id: str, agent: str, text: str, state: str) -> None:
    discard_draft(connection, ticket_id, agent)
    connection.execute(drafts.insert().values(ticket_id=ticket_id, agent=agent, text=text, state=state))


def discard_draft(connection: Connection, ticket_id: str, agent: str) -> None:
    connection.execute(drafts.delete().where(_is_draft_of(ticket_id, agent)))


def hand_over_drafts(connection: Connection, agent: str, successor: str) -> None:
    """Give an agent's drafts to a successor. Where both have one for a ticket, each keeps their own."""
    taken = select(drafts.c.ticket_id).where(drafts.c.agent == successor).correlate(None)
    theirs = drafts.c.agent == agent, drafts.c.ticket_id.not_in(taken)
    connection.execute(drafts.update().where(*theirs).values(agent=successor))
    connection.execute(draft_files.update().filter_by(agent=agent).values(agent=successor))


def files_with_draft(connection: Connection, ticket_id: str, agent: str) -> tuple[DraftFile, ...]:
    query = select(*draft_files.c["id", "name", "size", "is_note"]).filter_by(
        ticket_id=ticket_id, agent=agent
    )
    return tuple(DraftFile(*row) for row in connection.execute(query.order_by(draft_files.c.id)))


def add_draft_file(connection: Connection, ticket_id: str, agent: str, **file: object) -> None:
    connection.execute(draft_files.insert().values(ticket_id=ticket_id, agent=agent, **file))


def take_draft_files(connection: Connection, file_ids: Sequence[str]) -> list[Row]:
    """Delete these files from their draft, and return them with their bytes."""
    taken = draft_files.delete().where(draft_files.c.id.in_(file_ids)).returning(draft_files)
    return sorted(connection.execute(taken), key=lambda row: row.id)


def _is_draft_of(ticket_id: str, agent: str) -> ColumnElement[bool]:
    return (drafts.c.ticket_id == ticket_id) & (drafts.c.agent == agent)
