"""Stores the trained models, what each one learned, and which one is active."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, exists, select

from store.schema import activations, model_examples, models, withdrawn_models

STARTER = "starter"  # ships with the app, so it has no row

_WITHDRAWN = select(withdrawn_models.c.model_id)


class TrainedExample(NamedTuple):
    example_id: str
    ticket_id: str
    digest: str


def add(connection: Connection, examples: Iterable[TrainedExample], **model: Any) -> None:
    connection.execute(models.insert().values(model))
    if rows := [example._asdict() | {"model_id": model["id"]} for example in examples]:
        connection.execute(model_examples.insert(), rows)


def trained(connection: Connection) -> Sequence[Row]:
    """List the trained models, newest first."""
    return connection.execute(select(models).order_by(models.c.created_at.desc())).all()


def names(connection: Connection) -> dict[str, str]:
    """Name the models by their ids. They are numbered in the order of their training."""
    ids = connection.scalars(select(models.c.id).order_by(models.c.created_at, models.c.id))
    return {STARTER: "Starter"} | {model_id: f"Model {number}" for number, model_id in enumerate(ids, 1)}


def active_id(connection: Connection) -> str:
    latest = select(activations.c.model_id).order_by(activations.c.id.desc()).limit(1)
    return connection.scalar(latest.where(activations.c.model_id.not_in(_WITHDRAWN))) or STARTER


def withdrawn(connection: Connection) -> set[str]:
    """Collect the models that learned a message which has since been made private or taken out."""
    return set(connection.scalars(_WITHDRAWN))


def activate(connection: Connection, model_id: str) -> None:
    connection.execute(activations.insert().values(model_id=model_id))


def lineage(connection: Connection, model_id: str) -> list[str]:
    """List the model, its parent, and so on back to the starter."""
    parents = {row.id: row.parent_id for row in connection.execute(select(*models.c["id", "parent_id"]))}
    line = [model_id]
    while line[-1] != STARTER:
        line.append(parents.get(line[-1]) or STARTER)
    return line


def with_descendants(connection: Connection, model_ids: set[str]) -> list[str]:
    """List these models, and those trained from one of them."""
    return [row.id for row in trained(connection) if model_ids.intersection(lineage(connection, row.id))]


def withdraw(connection: Connection, model_ids: Iterable[str]) -> set[str]:
    """Take models out of use for good, and return those that were not withdrawn before."""
    if new := set(model_ids) - withdrawn(connection):
        connection.execute(withdrawn_models.insert(), [{"model_id": model_id} for model_id in new])
    return new


def taught_by(connection: Connection, example_ids: Sequence[str]) -> list[str]:
    """List the models that learned any of these examples, through an ancestor too."""
    lessons = model_examples.c.model_id == models.c.id, model_examples.c.example_id.in_(example_ids)
    return with_descendants(
        connection, set(connection.scalars(select(models.c.id).where(exists().where(*lessons))))
    )


def trained_examples(connection: Connection, model_id: str) -> set[TrainedExample]:
    """Collect all that the model has learned, through its ancestors too."""
    query = select(*model_examples.c["example_id", "ticket_id", "digest"])
    rows = connection.execute(query.where(model_examples.c.model_id.in_(lineage(connection, model_id))))
    return {TrainedExample(*row) for row in rows}
