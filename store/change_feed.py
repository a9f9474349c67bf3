"""Tells every process what another has changed, in a few small reads.

Each write gives the subjects that it touched a new version, in its own transaction. A reader that holds
the approved examples then asks `changed_tickets` which of them to read again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, CursorResult, Select, UpdateBase, event, func, select, true

from store.keys import new_id
from store.schema import earlier_states, imports, library_edits, messages, pulses, removals, reviews

_SUBJECTS = {
    "tickets": ("tickets", "messages", "imports", "delivery_events"),
    "imports": ("imports",),
    "library": ("reviews", "library_edits", "macros", "articles"),
    "models": ("models", "activations", "withdrawn_models"),
    "outbox": ("outbox",),
    "mailbox": ("mailboxes", "watched_files", "leases"),
}

MOST_FOLLOWED = 5000  # rows of a kind; after more, the latest examples are quicker to read afresh


_FOLLOWED = reviews.c.id, library_edits.c.id, imports.c.finished_at, imports.c.undone_at, removals.c.id


@contextmanager
def tracking(connection: Connection) -> Iterator[None]:
    """Give a new version to each subject that the statements within change, in their transaction."""
    changed: set[str] = set()

    def record(clauseelement: object, result: CursorResult, **_: Any) -> None:
        if isinstance(clauseelement, UpdateBase) and (result.returns_rows or result.rowcount):
            table = clauseelement.table.description
            changed.update(subject for subject, tables in _SUBJECTS.items() if table in tables)

    event.listen(connection, "after_execute", record, named=True)
    yield
    for subject in sorted(changed):
        _bump(connection, subject)


def versions(connection: Connection) -> dict[str, str]:
    return {row.subject: row.mark for row in connection.execute(select(pulses))}


def _bump(connection: Connection, subject: str) -> None:
    version = new_id()
    if not connection.execute(
        pulses.update().where(pulses.c.subject == subject).values(mark=version)
    ).rowcount:
        connection.execute(pulses.insert().values(subject=subject, mark=version))


class Stamp(NamedTuple):
    """Names the newest row of each table that the library follows. Each takes one step into an index."""

    review: str | None
    edit: str | None
    import_finished: datetime | None
    import_undone: datetime | None
    removal: str | None

    @property
    def deletions(self) -> tuple[datetime | None, str | None]:
        """Return a value that changes whenever rows are deleted."""
        return self.import_undone, self.removal


_STAMP = select(*(select(func.max(column)).scalar_subquery() for column in _FOLLOWED))


def stamp(connection: Connection) -> Stamp:
    return Stamp(*connection.execute(_STAMP).one())


def changed_tickets(connection: Connection, before: Stamp | None, after: Stamp) -> set[str] | None:
    """Return the ids of the tickets whose examples may differ, or None when any may or too many do."""
    if before is None or before.deletions != after.deletions:
        return None
    queries = [*_decided_on(before), *_imported(connection, before)]
    found = [connection.scalars(query.limit(MOST_FOLLOWED)).all() for query in queries]
    return None if MOST_FOLLOWED in map(len, found) else set[str]().union(*found)


def _decided_on(since: Stamp) -> list[Select]:
    reviewed = select(reviews.c.reply_id).where(_since(reviews.c.id, since.review))
    edited = select(library_edits.c.example_id).where(_since(library_edits.c.id, since.edit))
    return [select(messages.c.ticket_id).where(messages.c.id.in_(ids)) for ids in (reviewed, edited)]


def _imported(connection: Connection, since: Stamp) -> list[Select]:
    """Select the tickets that later imports touched. An import's messages all have ids after its own."""
    finished = select(imports.c.id).where(_since(imports.c.finished_at, since.import_finished))
    if not (first := min(connection.scalars(finished), default=None)):
        return []
    return [
        select(messages.c.ticket_id).where(messages.c.id > first),
        select(earlier_states.c.ticket_id).where(earlier_states.c.import_id >= first),
    ]


def _since(column: ColumnElement, version: object) -> ColumnElement[bool]:
    return true() if version is None else column > version
