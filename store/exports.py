"""Reads what an export needs beyond the approved examples, and records what each export held."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from store.filters import Filter, picked, with_pick
from store.reviews import FAULTING, standing_edits, standing_reviews
from store.schema import export_examples, exports, messages, replies


def logged_facts(connection: Connection) -> dict[str, Row]:
    """Describe how each reviewed reply came about."""
    query = select(*replies.c["id", "tone", "model_id"], picked.c.text.label("suggested")).select_from(
        with_pick
    )
    return {
        row.id: row
        for row in connection.execute(query.where(replies.c.id.in_(select(standing_reviews.c.reply_id))))
    }


def matching(connection: Connection, chosen: Filter) -> set[str]:
    """Collect the ids of the team's messages, logged or imported, that pass the filter."""
    query = select(messages.c.id).outerjoin(replies, replies.c.id == messages.c.id)
    query = query.outerjoin(picked, picked.c.id == replies.c.suggestion_id).where(
        messages.c.role == "assistant"
    )
    return set(connection.scalars(query.where(*chosen.conditions(connection, history=True))))


def rejected(connection: Connection) -> Sequence[Row]:
    ids = select(standing_reviews.c.reply_id).where(standing_reviews.c.verdict.in_(FAULTING))
    query = select(*messages.c["id", "ticket_id", "text"]).where(messages.c.id.in_(ids))
    return connection.execute(query.order_by(messages.c.id)).all()


def already_exported(connection: Connection, format: str) -> dict[str, str]:
    """Give the latest export in this format of each example that was not decided on or edited since."""
    example_id = export_examples.c.example_id
    query = (
        select(example_id, exports.c.id)
        .join_from(export_examples, exports)
        .outerjoin(standing_reviews, standing_reviews.c.reply_id == example_id)
        .outerjoin(standing_edits, standing_edits.c.example_id == example_id)
        .where(exports.c.format == format)
        .where(
            *(exports.c.id > func.coalesce(later.c.id, "") for later in (standing_reviews, standing_edits))
        )
    )
    return {row.example_id: row.id for row in connection.execute(query.order_by(exports.c.id))}


def record(
    connection: Connection, export_id: str, path: str, manifest: dict[str, Any], example_ids: Collection[str]
) -> None:
    """Record an export before its files get their names, so that an erasure knows of every file.

    `export_id` is made before the examples are read, so that a later decision counts as new.
    """
    facts = {"path": path, "count": len(example_ids), "manifest": manifest}
    connection.execute(exports.insert().values(id=export_id, **facts))
    rows = [{"export_id": export_id, "example_id": example_id} for example_id in example_ids]
    connection.execute(export_examples.insert(), rows)


def finish(connection: Connection, export_id: str, format: str) -> None:
    """Mark an export as complete, from when its examples count as exported."""
    connection.execute(exports.update().filter_by(id=export_id).values(format=format))
