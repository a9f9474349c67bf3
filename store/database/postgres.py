"""Opens a team's database on a PostgreSQL server. psycopg is an extra, so it loads on first use."""

import os
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from sqlalchemy import Connection, Engine, create_engine, event

from store import StoreError, keys

# A session that falls silent in the middle of a write is cut off before the others have given up waiting.
SILENT_SECONDS, SLOW_SECONDS = 20, 3600

_WRITE_LOCK = int.from_bytes(b"Suggest")
_CLOCK = "SELECT date_part('epoch', clock_timestamp())"
_TAKE_LOCK = f"""{_CLOCK}, set_config('idle_in_transaction_session_timeout', %s, true)
    FROM pg_advisory_xact_lock({_WRITE_LOCK})"""
_THIS_MACHINE = "localhost", "127.0.0.1", "::1"


@dataclass(frozen=True)
class Server:
    """Locates a PostgreSQL database. Without a password, libpq looks in PGPASSWORD and its password file."""

    url: str  # never holds the password
    password: str = field(default="", repr=False)

    @classmethod
    def at(cls, url: str) -> Self:
        """Parse a URL as a person types it, and take the password out of it."""
        try:
            parts = urlsplit(url.strip())
            is_whole = parts.hostname and parts.port != 0 and parts.path[1:] and "@" not in parts.path
        except ValueError:
            is_whole = False
        if not is_whole or parts.scheme.partition("+")[0] not in ("postgresql", "postgres") or parts.fragment:
            raise StoreError("That is not a database URL. Write it as postgresql://NAME@HOST/DATABASE.")
        options = dict(parse_qsl(parts.query))
        password = options.pop("password", unquote(parts.password or ""))
        user = f"{quote(unquote(parts.username), safe='')}@" if parts.username else ""
        place = user + parts.netloc.rpartition("@")[2]
        query = urlencode(options, safe="/", quote_via=quote)
        return cls(parts._replace(scheme="postgresql", netloc=place, query=query).geturl(), password)

    def url_for(self, person: str) -> str:
        parts = urlsplit(self.url)
        return parts._replace(netloc=f"{quote(person, safe='')}@{parts.netloc.rpartition('@')[2]}").geturl()

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        return f"{unquote(parts.path[1:])} on {parts.netloc.rpartition('@')[2]}"

    def engine(self) -> Engine:
        if not find_spec("psycopg"):
            raise StoreError('PostgreSQL needs its driver. Run: pip install "psycopg[binary]"')
        from store.database.psycopg_driver import connect, end_slow_write

        engine = create_engine(
            "postgresql+psycopg://",
            creator=partial(connect, self.url, self.password, self.encryption()),
            isolation_level="READ COMMITTED",  # so that a write sees all that was done before its lock
            hide_parameters=True,
            pool_pre_ping=True,  # replaces the connections that a restart has broken
            pool_size=2,  # idle ones: a server has only so many for the whole team
            max_overflow=-1,
            use_native_hstore=False,
        )
        event.listen(engine, "checkin", end_slow_write)
        return engine

    def encryption(self) -> dict[str, str]:
        """Return libpq's TLS options. Its defaults accept an impostor, so the URL must ask for those."""
        parts = urlsplit(self.url)
        chosen = dict(parse_qsl(parts.query))
        hosts = {parts.hostname, chosen.get("host"), chosen.get("hostaddr")} - {None, *_THIS_MACHINE}
        mode = chosen.get("sslmode") or os.getenv("PGSSLMODE") or ("verify-full" if hosts else "prefer")
        if mode != "verify-full" or "sslrootcert" in chosen or os.getenv("PGSSLROOTCERT"):
            return {"sslmode": mode}
        import certifi

        return {"sslmode": mode, "sslrootcert": certifi.where()}

    def begin_read(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        # Slight differences are left alone, as another thread may be in the middle of a write.
        keys.set_clock(connection.exec_driver_sql(_CLOCK).scalar_one(), tolerance=2)

    def begin_write(self, connection: Connection, is_slow: bool) -> None:
        """Take the write lock. Writers get it in the order in which they asked, so none starves."""
        if is_slow:
            connection.connection.driver_connection.stuck_seconds = SLOW_SECONDS  # type: ignore[union-attr]
        patience = f"{SLOW_SECONDS if is_slow else SILENT_SECONDS}s"
        keys.set_clock(connection.exec_driver_sql(_TAKE_LOCK, (patience,)).one()[0])

    def explain(self, error: Exception) -> StoreError | None:
        from store.database.psycopg_driver import explain

        return explain(error, str(self))
