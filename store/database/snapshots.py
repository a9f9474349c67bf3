"""Works on the database as a whole: copies it to a file, checks it, and scrubs out deleted text.

Backups, the integrity check and erasure need these, and each differs between SQLite and PostgreSQL.
"""

from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from store import StoreError
from store.database import Database, copying


def write(database: Database, path: Path) -> None:
    """Write one moment of the database as an SQLite file, whatever its schema."""
    if database.is_shared:
        with database.read() as source:
            copying.to_file(source, path)
        return
    with database.connect() as source:
        try:
            source.exec_driver_sql("VACUUM INTO ?", (str(path),))
        except OperationalError:  # the fault is the other disk's, which the database's own words would hide
            raise StoreError(
                "The backup cannot be written, as its disk is full or faulty. Free some space."
            ) from None


def problems(connection: Connection) -> list[str]:
    """List the faults in SQLite's pages and foreign keys. PostgreSQL checks its own."""
    if connection.dialect.name != "sqlite":
        return []
    faults = [
        fault for fault in connection.exec_driver_sql("PRAGMA integrity_check").scalars() if fault != "ok"
    ]
    orphans = set(connection.exec_driver_sql("PRAGMA foreign_key_check").scalars())
    return faults + [f"rows of {table} point to nothing" for table in sorted(orphans)]


def scrub(database: Database) -> None:
    """Rewrite an SQLite file, as deleted text lingers in its word indexes, free pages and log."""
    if database.is_shared:
        return
    with database.connect() as connection:
        run = connection.exec_driver_sql
        for index in run("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'").scalars().all():
            run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        run("VACUUM")  # keeps the rowids of tables that have an index, by which the word indexes know them
        if run("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
            raise StoreError("The database is busy. Wait for the export or listing to end, then try again.")
