"""Records backups, and carries over into a restored database what a restore must not forget."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, Table, select

from store import outbox
from store.imports import withdraw_models
from store.schema import (
    backups,
    desks,
    export_examples,
    exports,
    leases,
    messages,
    metadata,
    removals,
    tickets,
)

_SETTLED = "sent", "filed", "bounced", "discarded"
_HELD = "It was unsent when the restored backup was made. Look in the Sent folder."


def add_backup(connection: Connection, path: str, made_at: datetime) -> None:
    """Record a backup, and forget the one that it replaced at the same path."""
    connection.execute(backups.delete().filter_by(path=path))
    connection.execute(backups.insert().values(path=path, created_at=made_at))


def backups_since(connection: Connection, moment: datetime) -> list[str]:
    later = select(backups.c.path).where(backups.c.created_at >= moment)
    return list(dict.fromkeys(connection.scalars(later.order_by(backups.c.created_at))))


def existing(connection: Connection, table: str, ids: Collection[str]) -> set[str]:
    """Keep those of the ids that the table still has."""
    key = metadata.tables[table].c.id
    return {each for each in ids if connection.scalar(select(key).where(key == each))}


def carry_over(present: Connection, restored: Connection) -> int:
    """Copy into the restored data what a restore cannot undo: backups, exports, removals and sent mail.

    Returns how many replies are held in the outbox until someone decides on them.
    """
    for table in (backups, removals, exports, export_examples):
        _add_missing(restored, table, present)
    for table in (desks, leases):  # who is at work now
        restored.execute(table.delete())
        _add_missing(restored, table, present)
    restored.execute(tickets.update().where(tickets.c.claimed_by.is_not(None)).values(claimed_by=None))
    _keep_private(present, restored)
    return _hold_unsent(present, restored)


def _keep_private(present: Connection, restored: Connection) -> None:
    """Make private again what became so after the backup, or it would be suggested again."""
    notes = select(messages.c.id).where(messages.c.kind == "note").execution_options(yield_per=5000)
    hide = messages.update().where(messages.c.kind != "note").values(kind="note").returning(messages.c.id)
    with present.scalars(notes) as ids:
        for some in ids.partitions():
            withdraw_models(restored, restored.scalars(hide.where(messages.c.id.in_(some))).all())


def _hold_unsent(present: Connection, restored: Connection) -> int:
    """Keep the backup's unsent replies from going out twice, and count those whose fate is unknown."""
    held = 0
    for entry in outbox.in_state(restored, ["queued", "deferred", "sending", "unknown", "failed"]):
        since = outbox.latest(present, entry.reply_id)
        if since and since.state in _SETTLED:
            outbox.advance(restored, entry.reply_id, entry.attempt + 1, since.state, since.detail)
        elif entry.state != "unknown":  # this database, or another copy, may have sent it
            held += outbox.advance(restored, entry.reply_id, entry.attempt + 1, "unknown", _HELD)
    return held


def _add_missing(connection: Connection, table: Table, source: Connection) -> None:
    rows = (row._asdict() for row in source.execute(select(table)))
    keys = table.primary_key.columns.keys()
    known = set(map(tuple, connection.execute(select(*table.primary_key))))
    if new := [row for row in rows if tuple(row[key] for key in keys) not in known]:
        connection.execute(table.insert(), new)
