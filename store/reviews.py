"""Lists the review queue, and stores the decisions made on it.

For each reply, the decision that stands is the latest one that was not undone.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    Select,
    and_,
    case,
    exists,
    func,
    select,
    true,
)

from store.filters import Filter, picked, with_pick
from store.keys import new_id
from store.schema import flags, library_edits, messages, replies, reviews, tickets

APPROVING = ("approved", "corrected")
FAULTING = ("rejected", "misplaced")

HEAVY_EDIT = 0.6  # a pick that saved less of the typing than this was heavily edited
IDS_A_QUERY = 5000

State = Literal["waiting", "approved", "rejected", "all"]
# Only "rejected" bars a text. A reply that is "misplaced" or "not_reused" just does not become an example.
Verdict = Literal["approved", "corrected", "not_reused", "misplaced", "rejected"]


def _not_undone(rows: FromClause, table: FromClause) -> ColumnElement[bool]:
    undoing = table.alias()
    return and_(rows.c.undoes.is_(None), ~exists().where(undoing.c.undoes == rows.c.id))


def _is_latest(table: FromClause, subject: str) -> ColumnElement[bool]:
    later = table.alias()
    same_subject = later.c[subject] == table.c[subject]
    overruled = exists().where(same_subject, later.c.id > table.c.id, _not_undone(later, table))
    return and_(_not_undone(table, table), ~overruled)


standing_reviews = select(reviews).where(_is_latest(reviews, "reply_id")).subquery("standing_reviews")
standing_edits = (
    select(library_edits).where(_is_latest(library_edits, "example_id")).subquery("standing_edits")
)


def retired_texts(connection: Connection) -> set[str]:
    """Collect what must never be offered: rejected replies, and retired or reworded library texts."""
    retired: set[str] = set()
    edits = select(library_edits.c.old_text, library_edits.c.text).order_by(library_edits.c.id)
    edits = edits.where(library_edits.c.action != "barred")
    for old_text, text in connection.execute(edits.where(_not_undone(library_edits, library_edits))):
        retired.add(old_text or "")
        retired.discard(text)  # an edit may bring an earlier wording back
    rejected = select(standing_reviews.c.reply_id).where(standing_reviews.c.verdict == "rejected")
    retired.update(connection.scalars(select(messages.c.text).where(messages.c.id.in_(rejected))))
    return retired - {""}


class Priority(IntEnum):
    FLAGGED = 0
    HEAVY_EDIT = 1
    OWN = 2
    LIGHT_EDIT = 3
    UNCHANGED = 4


_priority = case(
    (replies.c.ticket_id.in_(select(flags.c.ticket_id)), Priority.FLAGGED.value),
    (replies.c.outcome == "unchanged", Priority.UNCHANGED.value),
    (replies.c.outcome == "own", Priority.OWN.value),
    (replies.c.saved < HEAVY_EDIT, Priority.HEAVY_EDIT.value),
    else_=Priority.LIGHT_EDIT.value,
)


def queue(connection: Connection, state: State, chosen: Filter, limit: int) -> list[Row]:
    """List the replies in a state. Waiting ones come most urgent first, and the others newest first."""
    order = (_priority, replies.c.id) if state == "waiting" else (replies.c.id.desc(),)
    ids = list(connection.scalars(_matching(connection, state, chosen).order_by(*order).limit(limit)))
    rows = {row.id: row for row in connection.execute(_described().where(replies.c.id.in_(ids)))}
    return [rows[reply_id] for reply_id in ids]


def count(connection: Connection, state: State, chosen: Filter) -> dict[Priority, int]:
    """Count the replies by priority. Only waiting ones have one, and the others count as the lowest."""
    matching = _matching(connection, state, chosen)
    if state != "waiting":
        return {Priority.UNCHANGED: connection.execute(matching.with_only_columns(func.count())).scalar_one()}
    found = matching.with_only_columns(_priority.label("priority")).subquery()
    counts = connection.execute(select(found.c.priority, func.count()).group_by(found.c.priority))
    return {Priority(priority): number for priority, number in counts}


def waiting_unchanged(connection: Connection, chosen: Filter) -> list[str]:
    query = _matching(connection, "waiting", chosen).where(_priority == Priority.UNCHANGED.value)
    return list(connection.scalars(query))


def waiting_texts(connection: Connection) -> Sequence[Row]:
    """List the id and the text of each reply that waits for review."""
    query = select(replies.c.id, messages.c.text).join(messages, messages.c.id == replies.c.id)
    return connection.execute(query.where(replies.c.review_state == "waiting")).all()


def feedback(connection: Connection, agent: str, limit: int, after: str = "") -> Sequence[Row]:
    """Describe an agent's corrected and rejected replies, the latest decision first, down to `after`."""
    review = standing_reviews.c
    query = (
        _described()
        .add_columns(review.id.label("review_id"))
        .where(replies.c.agent == agent, review.id > after)
    )
    query = query.where(review.verdict.in_(("corrected", *FAULTING)))
    return connection.execute(query.order_by(review.id.desc()).limit(limit)).all()


def verdicts(connection: Connection, reply_ids: Sequence[str]) -> dict[str, str | None]:
    """Give each logged reply's standing verdict, or None while it waits. Unknown ids are left out."""
    query = select(replies.c.id, _verdict())
    found = (connection.execute(query.where(replies.c.id.in_(some))) for some in chunks(reply_ids))
    return {reply_id: verdict for rows in found for reply_id, verdict in rows}


def decide(
    connection: Connection, texts: Mapping[str, str | None], verdict: Verdict, reviewer: str, reason: str = ""
) -> None:
    """Store a review for each reply in `texts`, whose values are corrections, as one batch."""
    shared = {"verdict": verdict, "reviewer": reviewer, "reason": reason, "batch_id": new_id()}
    if texts:
        rows = [shared | {"reply_id": reply_id, "text": text} for reply_id, text in texts.items()]
        connection.execute(reviews.insert(), rows)
        _update_states(connection, list(texts))


def approve_for_reuse(connection: Connection, texts: Mapping[str, str | None], reviewer: str) -> None:
    """Approve the replies as one batch, each with its reusable wording if it has one. Corrections stay."""
    standing = select(*standing_reviews.c["reply_id", "text"])
    corrections = {
        reply_id: text
        for some in chunks(list(texts))
        for reply_id, text in connection.execute(standing.where(standing_reviews.c.reply_id.in_(some)))
    }
    rows = [
        {
            "reply_id": reply_id,
            "verdict": "corrected" if corrections.get(reply_id) else "approved",
            "text": corrections.get(reply_id),
            "reusable_text": text,
        }
        for reply_id, text in texts.items()
    ]
    if rows:
        connection.execute(reviews.insert().values(reviewer=reviewer, batch_id=new_id()), rows)
        _update_states(connection, list(texts))


def logged(connection: Connection, reply_id: str) -> Row | None:
    """Describe one logged reply as the queue does."""
    return connection.execute(_described().where(replies.c.id == reply_id)).first()


def undo(connection: Connection, reviewer: str) -> list[str]:
    """Take back the reviewer's latest batch. Returns the ids of its replies."""
    undoing = reviews.alias()
    in_force = reviews.c.verdict != "undone", ~exists().where(undoing.c.undoes == reviews.c.id)
    latest = select(reviews.c.batch_id).where(reviews.c.reviewer == reviewer, *in_force)
    batch_id = connection.scalar(latest.order_by(reviews.c.id.desc()).limit(1)) or ""
    batch = select(reviews.c.reply_id, reviews.c.id.label("undoes")).where(reviews.c.batch_id == batch_id)
    rows = [row._asdict() for row in connection.execute(batch.where(*in_force).order_by(reviews.c.id))]
    if rows:
        connection.execute(reviews.insert().values(verdict="undone", reviewer=reviewer), rows)
    reply_ids = [row["reply_id"] for row in rows]
    _update_states(connection, reply_ids)
    return reply_ids


def size(connection: Connection) -> int:
    """Count the logged replies and the reviews, so that a page can notice a colleague's work."""
    return sum(
        connection.scalar(select(func.count()).select_from(table)) or 0 for table in (replies, reviews)
    )


def flags_on(connection: Connection, ticket_id: str) -> Sequence[Row]:
    return connection.execute(select(flags).where(flags.c.ticket_id == ticket_id).order_by(flags.c.id)).all()


def _update_states(connection: Connection, reply_ids: Sequence[str]) -> None:
    states = dict.fromkeys((*APPROVING, "not_reused"), "approved") | dict.fromkeys(FAULTING, "rejected")
    update = replies.update().values(review_state=case(states, value=_verdict(), else_="waiting"))
    for some in chunks(reply_ids):
        connection.execute(update.where(replies.c.id.in_(some)))


def _matching(connection: Connection, state: State, chosen: Filter) -> Select:
    in_state = true() if state == "all" else replies.c.review_state == state
    query = select(replies.c.id).select_from(with_pick if chosen.tone else replies)
    return query.where(in_state, *chosen.conditions(connection))


def _verdict() -> ColumnElement[str]:
    return (
        select(standing_reviews.c.verdict)
        .where(standing_reviews.c.reply_id == replies.c.id)
        .scalar_subquery()
    )


def _described() -> Select:
    review = standing_reviews.c
    return (
        select(replies, messages.c.text, *tickets.c["subject", "customer_name", "preview"])
        .add_columns(_priority.label("priority"), picked.c.text.label("suggested"))
        .add_columns(
            *review["verdict", "reason", "reviewer", "reusable_text"], review.text.label("correction")
        )
        .select_from(with_pick)
        .join(messages, messages.c.id == replies.c.id)
        .join(tickets, tickets.c.id == replies.c.ticket_id)
        .outerjoin(standing_reviews, review.reply_id == replies.c.id)
    )


def chunks(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    """Cut ids into runs that one query can hold."""
    return (ids[start : start + IDS_A_QUERY] for start in range(0, len(ids), IDS_A_QUERY))
