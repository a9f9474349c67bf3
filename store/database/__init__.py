"""Opens an SQLite or PostgreSQL database, migrates it, and runs transactions on it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection

from store import (
    DatabaseUnavailable,
    NotAllowed,
    SignInRefused,
    StoreError,
    change_feed,
    keys,
    migrations,
    roles,
)
from store.database import sqlite
from store.database.postgres import Server

# Where the order of keys decides something. Keys from "1" on would date from after the year 2500.
_ORDERED = "activations delivery_events exports imports library_edits messages removals reviews".split()
_LATEST = "SELECT version_num, {} FROM alembic_version".format(
    ", ".join(f"(SELECT max(id) FROM {table} WHERE id < '1')" for table in _ORDERED)
)


class Database:
    """Holds an open database, which threads may share. One user action is one `write`."""

    def __init__(
        self,
        place: Path | Server,
        before_migration: Callable[["Database"], object] = lambda database: None,
        *,
        as_found: bool = False,
        on_shut_out: Callable[[], object] = lambda: None,
    ) -> None:
        """Open the database and bring its schema up to date.

        `before_migration` gets the database in its older schema. If it raises, nothing is migrated.
        A server that is away is checked once it answers. With `as_found`, which is for copying, the schema
        is neither checked nor changed. `on_shut_out` is called whenever the server refuses this person's
        sign-in or a read, which is all that a removed person is ever told.
        """
        self.place = place if isinstance(place, Server) else sqlite.SQLiteFile(Path(place))
        self.role: roles.Role | None = None  # until the database has answered
        self._engine, self._before_migration = self.place.engine(), before_migration
        self._on_shut_out = on_shut_out
        self._is_checked, self._checking = as_found, threading.RLock()
        try:
            with suppress(DatabaseUnavailable):
                self.check()
        except BaseException:
            self.close()
            raise

    @property
    def is_shared(self) -> bool:
        return isinstance(self.place, Server)

    def check(self) -> None:
        """Refuse the database or bring it up to date, unless that was done."""
        with self._checking:
            if self._is_checked:
                return
            self._is_checked = True  # for the reads and writes of the check itself
            try:
                self._bring_up_to_date()
            except BaseException:
                self._is_checked = False
                raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open one consistent view, which never waits for a writer."""
        with self.connect(only_reads=True) as connection:
            self.place.begin_read(connection)
            yield connection

    @contextmanager
    def write(self, *, checks_links: bool = True, is_slow: bool = False) -> Iterator[Connection]:
        """Open a transaction. The write lock is taken first, so what is read inside stays true to the end.

        Keys and times that are made inside follow those of every earlier write, from whichever session.
        Without `checks_links`, SQLite trusts the foreign keys of new rows, and cascades nothing.
        With `is_slow`, PostgreSQL takes neither a long pause nor a long statement for a frozen session.
        """
        with self.lock(checks_links=checks_links, is_slow=is_slow) as connection:
            revision, *latest = connection.exec_driver_sql(_LATEST).one()
            self._refuse_newer(revision)  # a colleague may have updated since this session opened
            keys.continue_after(max(key or "" for key in latest))
            with change_feed.tracking(connection):
                yield connection

    @contextmanager
    def lock(self, *, checks_links: bool = True, is_slow: bool = True) -> Iterator[Connection]:
        """Open a `write` that assumes nothing about the schema, for migrating and copying."""
        with (
            self.connect() as connection,
            nullcontext() if checks_links or self.is_shared else sqlite.without_foreign_keys(connection),
        ):
            self.place.begin_write(connection, is_slow)
            yield connection
            connection.commit()

    @contextmanager
    def alone(self) -> Iterator[Connection]:
        """Open an SQLite file exclusively, so that it can be retired. The database is closed afterwards."""
        self.close()
        try:
            with self.connect() as connection:
                sqlite.lock_exclusively(connection)
                yield connection
        finally:
            self.close()

    @contextmanager
    def connect(self, *, only_reads: bool = False) -> Iterator[Connection]:
        """Connect without a lock or a view, for upkeep such as VACUUM."""
        self.check()
        try:
            with self._engine.connect() as connection:
                yield connection
        except Exception as error:
            if explained := self.place.explain(error):
                if isinstance(explained, SignInRefused) or (only_reads and isinstance(explained, NotAllowed)):
                    self._on_shut_out()
                raise explained from None  # the driver's words may quote a ticket
            raise

    def close(self) -> None:
        self._engine.dispose()

    def _bring_up_to_date(self) -> None:
        with self.read() as connection:
            revision = migrations.revision_of(connection)
            self._refuse_newer(revision)
            if revision is None and self.is_shared:
                raise StoreError(
                    f"The database {self.place} holds no desk. Check the URL, or use `suggest-app team move`."
                )
            self.role = roles.current(connection)
        if revision != migrations.REVISIONS[-1]:
            self._migrate(is_new=revision is None)

    def _migrate(self, is_new: bool) -> None:
        if self.role != "supervisor":
            raise NotAllowed(
                f"The database {self.place} is from an older release. "
                "Ask a supervisor to update Suggest and open it once."
            )
        if not is_new:
            self._before_migration(self)
        if not self.is_shared:
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.lock() as connection:
            self._refuse_newer(migrations.revision_of(connection))
            migrations.upgrade(connection)
            roles.renew(connection)

    def _refuse_newer(self, revision: str | None) -> None:
        if revision is not None and revision not in migrations.REVISIONS:
            raise StoreError(f"The database {self.place} is from a newer release. Update Suggest to open it.")
