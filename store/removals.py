"""Records erasures and restores, and keeps the tombstones of erased customers.

Work that began before a removal may hold what was removed, so it asks here before it keeps its result. A
tombstone is a hash by which a later import knows an erased customer's message again.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, exists, func, select

from store import StoreError, models
from store.schema import erased_marks, messages, model_examples, removals

Tombstones = dict[str, datetime]  # when each was erased


def add_removal(connection: Connection, kind: Literal["erasure", "restore"], author: str) -> None:
    connection.execute(removals.insert().values(kind=kind, author=author))


def last_removal(connection: Connection) -> str | None:
    return connection.scalar(select(func.max(removals.c.id)))


def refuse_if_removed_since(connection: Connection, last: str | None, work: str) -> None:
    """Refuse work that overlapped a removal, as its result may hold someone whom no erasure will list."""
    if last_removal(connection) != last:
        raise StoreError(
            f"Data was erased or restored during the {work}, so it was not kept. Start it again."
        )


def refuse_if_trained_on_private(connection: Connection, model_id: str) -> None:
    """Refuse a new model that learned a private or deleted message. Nothing withdrew it during training."""
    examples = model_examples.c.model_id == model_id, model_examples.c.example_id == messages.c.id
    is_secret = connection.scalar(select(exists().where(*examples, messages.c.kind != "public")))
    if is_secret or models.withdrawn(connection).intersection(models.lineage(connection, model_id)):
        raise StoreError("A reply was made private during the training, so it was not kept. Start it again.")
    is_gone = ~exists().where(messages.c.id == model_examples.c.example_id)
    if connection.scalar(select(exists().where(model_examples.c.model_id == model_id, is_gone))):
        raise StoreError("A reply was taken out during the training, so it was not kept. Start it again.")


def tombstones(connection: Connection) -> Tombstones:
    return {row.mark: row.erased_at for row in connection.execute(select(erased_marks))}


def add_tombstones(connection: Connection, new: Mapping[str, datetime]) -> None:
    """Add tombstones. A customer who came back and was erased again counts from the later time."""
    known = tombstones(connection)
    for mark in new.keys() & known.keys():
        if new[mark] > known[mark]:
            connection.execute(erased_marks.update().filter_by(mark=mark).values(erased_at=new[mark]))
    if rows := [{"mark": mark, "erased_at": new[mark]} for mark in new.keys() - known.keys()]:
        connection.execute(erased_marks.insert(), rows)
