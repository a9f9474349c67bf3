"""Connecting with psycopg, and putting its errors into words."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import psycopg
from psycopg.abc import PQGen
from psycopg.types.string import StrDumperUnknown

from store.database.sqlite import BUSY_SECONDS
from store.errors import DatabaseDamaged, DatabaseUnavailable, NotAllowed, SignInFailed, StoreError

DOUBT_SECONDS = 5

# Without these, a pulled cable or a closed lid would leave the other end waiting for a quarter of an hour.
_PATIENCE = {
    "connect_timeout": 10,
    "tcp_user_timeout": 20_000,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
}
# A session's queries are short: compiling one, or starting workers for it, takes longer than running it.
_SESSION = f"""SET search_path = public; SET lock_timeout = '{BUSY_SECONDS}s'; SET jit = off;
    SET max_parallel_workers_per_gather = 0; SET cursor_tuple_fraction = 1; SET extra_float_digits = 3;
    SET tcp_user_timeout = 20000; SET tcp_keepalives_idle = 10;
    SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3"""

_AWAY = DatabaseUnavailable, "cannot be reached. Check the network, and that its server is running"
_SIGN_IN = SignInFailed, "did not accept your name and password. Enter them with `suggest-app team join`"
_DAMAGED = DatabaseDamaged, "is damaged. Move a restored backup into a new database"
_WRONG_OPTION = StoreError, "has a wrong option in its URL. Check what follows the question mark"
_NO_SLOT = DatabaseUnavailable, "has no connection to spare. Raise max_connections at its server"
_BY_CODE = {
    "25006": (StoreError, "is read-only. Ask its administrator to make it writable"),
    "25P03": _AWAY,
    "40P01": (StoreError, "is busy. Try again"),
    "42501": (NotAllowed, "does not allow this in your role. Ask a supervisor"),
    "53100": (StoreError, "has no room, as its server's disk is full. Free some space there, then try again"),
    "53200": (StoreError, "has run out of memory. Try again, or give its server more"),
    "54000": (StoreError, "cannot hold so long a name. Shorten it"),
    "55P03": (StoreError, "is busy. Wait for your colleague's long job to finish, then try again"),
    "57014": (StoreError, "stopped a query. Try again, or raise statement_timeout at its server"),
    "58030": (StoreError, "cannot be read or written. Check its server's disk"),
    "SG001": (StoreError, "knows your name as a colleague's. Choose another under Name and signature"),
    "XX001": _DAMAGED,
    "XX002": _DAMAGED,
}
# libpq gives no code for a connection that was refused.
_BY_WORDS = {
    "password": _SIGN_IN,
    "role ": _SIGN_IN,
    "permission denied for database": (NotAllowed, "is not open to you. Ask a supervisor to add you"),
    "certificate": (StoreError, "has no certificate that you trust. Add ?sslrootcert=FILE to the URL"),
    "does not support SSL": (StoreError, "offers no encryption. Set ssl = on at its server"),
    "pg_hba.conf": (StoreError, "does not admit this machine. Add it to the server's pg_hba.conf"),
    "does not exist": (StoreError, "does not exist. Check the URL, or create it with createdb"),
    "too many": _NO_SLOT,
    "connection slots": _NO_SLOT,
    " value": _WRONG_OPTION,
}


class _TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, and one pasted character must not cost a reply."""

    def dump(self, text: str) -> bytes:
        return text.replace("\0", "\ufffd").encode()


class _Connection(psycopg.Connection):
    """A frozen server's system still answers TCP's probes. A new connection tells it from a long query."""

    conninfo: Callable[[], str]

    def wait(self, gen: PQGen[Any], *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._doubting(gen), *arguments, **options)
        except psycopg.errors.ConnectionTimeout:
            self.close()
            raise

    def _doubting(self, steps: PQGen[Any]) -> PQGen[Any]:
        """psycopg resumes this ten times a second, with whether the socket is ready."""
        try:
            awaited, heard = next(steps), time.monotonic()
            while True:
                ready = yield awaited
                if is_overdue := not ready and time.monotonic() - heard > DOUBT_SECONDS:
                    self._knock()
                if ready or is_overdue:
                    heard = time.monotonic()
                awaited = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _knock(self) -> None:
        """Raises unless the server answers. A refusal is an answer."""
        try:
            psycopg.connect(self.conninfo()).close()
        except psycopg.errors.ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            pass


def connect(url: str, password: str, encryption: dict[str, str]) -> psycopg.Connection:
    conninfo = partial(_conninfo, url, password, encryption)
    connection = _Connection.connect(conninfo(), prepare_threshold=None)  # a plan fits only its own values
    connection.conninfo = conninfo
    connection.adapters.register_dumper(str, _TextDumper)
    connection.execute(_SESSION)
    connection.commit()
    return connection


def explain(error: Exception, name: str) -> StoreError | None:
    """None for an unexpected error, which is cleared of the values that PostgreSQL quotes in it."""
    cause = getattr(error, "orig", error)
    if not isinstance(cause, psycopg.Error):
        return None
    if found := _cure(cause):
        return found[0](f"The database {name} {found[1]}.")
    if code := cause.sqlstate:
        summary = cause.diag.message_primary if code.startswith(("23", "42")) else type(cause).__name__
        error.args = cause.args = (f"{code}: {summary}",)
    return None


def _conninfo(url: str, password: str, encryption: dict[str, str]) -> str:
    given = psycopg.conninfo.conninfo_to_dict(url)
    options = {"application_name": "Suggest", **_PATIENCE, **given, **encryption, "client_encoding": "UTF8"}
    return psycopg.conninfo.make_conninfo("", password=password or None, **options)


def _cure(error: psycopg.Error) -> tuple[type[StoreError], str] | None:
    if error.sqlstate:
        return _AWAY if error.sqlstate.startswith(("08", "57P")) else _BY_CODE.get(error.sqlstate)
    if isinstance(error, psycopg.OperationalError):
        return next((cure for words, cure in _BY_WORDS.items() if words in str(error)), _AWAY)
    return _WRONG_OPTION if "URI" in str(error) or "connect_timeout" in str(error) else None
