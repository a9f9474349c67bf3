"""Stores imported documents, which are help articles and macros.

A changed document is a new row, and the old one is marked with the import that withdrew it. So an import can
be undone.
"""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, bindparam, func, select

from store.schema import articles, macros

DocumentKind = Literal["articles", "macros"]

_TABLES = {"articles": articles, "macros": macros}


def standing(connection: Connection, kind: DocumentKind) -> Sequence[Row]:
    """List the imported documents that no import has withdrawn, including macros that were retired."""
    table = _TABLES[kind]
    query = select(table).where(table.c.external_id != "", table.c.withdrawn_by.is_(None))
    return connection.execute(query.order_by(table.c.external_id)).all()


def article_version(connection: Connection) -> tuple[object, ...]:
    """Return a value that changes whenever the standing articles do."""
    query = select(func.count(), func.max(articles.c.id)).where(articles.c.withdrawn_by.is_(None))
    return tuple(connection.execute(query).one())


def article_text(connection: Connection, external_id: str) -> str | None:
    return connection.scalar(select(articles.c.text).filter_by(external_id=external_id, withdrawn_by=None))


def add(connection: Connection, kind: DocumentKind, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(_TABLES[kind].insert(), rows)


def update(connection: Connection, kind: DocumentKind, changes: dict[str, dict[str, Any]]) -> None:
    """Set the same columns in several rows, given the values by each row's id."""
    if changes:
        table = _TABLES[kind]
        values = [{"row_id": row_id} | change for row_id, change in changes.items()]
        connection.execute(table.update().where(table.c.id == bindparam("row_id")), values)


def withdraw(connection: Connection, kind: DocumentKind, row_ids: Collection[str], import_id: str) -> None:
    update(connection, kind, {row_id: {"withdrawn_by": import_id} for row_id in row_ids})


def undo_import(connection: Connection, import_id: str) -> int:
    """Delete what an import added, and bring back what it withdrew. Returns how many were deleted.

    Where a later import has withdrawn this one's wording, the wording before it passes to that import.
    """
    deleted = 0
    for table in _TABLES.values():
        later = table.alias()
        successor = select(later.c.withdrawn_by).where(
            later.c.import_id == import_id,
            later.c.external_id == table.c.external_id,
            later.c.withdrawn_by.is_not(None),
        )
        passed_on = table.update().filter_by(withdrawn_by=import_id).where(successor.exists())
        connection.execute(passed_on.values(withdrawn_by=successor.scalar_subquery()))
        deleted += connection.execute(table.delete().filter_by(import_id=import_id)).rowcount
        taken = select(later.c.external_id).where(later.c.withdrawn_by.is_(None))
        restored = table.update().filter_by(withdrawn_by=import_id).where(table.c.external_id.not_in(taken))
        connection.execute(restored.values(withdrawn_by=None))
    return deleted
