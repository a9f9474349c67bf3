"""Copies a whole database to another, of either kind.

The tables are read from the database and not from `store.schema`, so an older schema can be copied too.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON, Connection, LargeBinary, Text, cast, column, func, inspect, select, table

from store import StoreError, migrations
from store.database import Database
from store.database.bulk import insert_rows

OnProgress = Callable[[float], object]  # gets the share that is done, and raises to cancel

# Each database has its own release, logins, marks and word index.
_NOT_COPIED = "alembic_version", "name_owners", "pulses", "search_"


def copy(
    source: Connection, target: Connection, on_progress: OnProgress = lambda share: None
) -> dict[str, int]:
    """Fill `target`, which is empty and has the same schema or none. Returns each table's number of rows."""
    revision = migrations.revision_of(source)
    if revision and migrations.revision_of(target) is None:
        migrations.upgrade(target, revision)
    if migrations.revision_of(target) != revision:
        raise StoreError("The two databases are from different releases. Open both with this one first.")
    if any(counts(target).values()):
        raise StoreError("The database to copy into already holds data. Choose an empty one.")
    expected, done = counts(source), 0
    for name in expected:
        for rows in _copy_table(source, target, name):
            on_progress((done := done + rows) / sum(expected.values()))
    if counts(target) != expected:
        raise StoreError(
            "The copy came out incomplete, so it was not kept. Check the database, then try again."
        )
    if target.dialect.name == "postgresql":
        target.exec_driver_sql(f"ANALYZE {', '.join(expected)}")  # or the first queries are planned blind
    return expected


def to_file(source: Connection, path: Path, on_progress: OnProgress = lambda share: None) -> dict[str, int]:
    """Write a new SQLite file. After a failure it is empty."""
    with closing(Database(path, as_found=True)) as file:
        with file.lock() as target:
            copied = copy(source, target, on_progress)
        with file.connect() as target:
            target.exec_driver_sql("PRAGMA journal_mode = WAL")
    return copied


def counts(connection: Connection) -> dict[str, int]:
    return {
        name: connection.execute(select(func.count()).select_from(table(name))).scalar_one()
        for name in _tables(connection)
    }


def clear(connection: Connection) -> None:
    """Delete every row, to make way for a `copy` in the same transaction."""
    for name in reversed(_tables(connection)):
        connection.execute(table(name).delete())  # TRUNCATE would also empty the views that readers hold


def _tables(connection: Connection) -> list[str]:
    """List the tables to copy, each after those that it points to."""
    ordered = inspect(connection).get_sorted_table_and_fkc_names()
    return [name for name, _ in ordered if name and not name.startswith(_NOT_COPIED)]


def _copy_table(source: Connection, target: Connection, name: str) -> Iterator[int]:
    types = {each["name"]: each["type"] for each in inspect(source).get_columns(name)}
    values = [
        cast(column(key), Text) if isinstance(kind, JSON) else column(key) for key, kind in types.items()
    ]
    at_once = 4 if any(isinstance(kind, LargeBinary) for kind in types.values()) else 1000
    key = inspect(source).get_pk_constraint(name)["constrained_columns"]
    query = select(*values).select_from(table(name)).order_by(*map(column, key))  # indexes then only grow
    with source.execute(query.execution_options(yield_per=at_once)) as result:
        for rows in result.partitions():
            insert_rows(target, name, list(types), map(tuple, rows))
            yield len(rows)
