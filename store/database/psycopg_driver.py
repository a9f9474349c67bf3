"""Connects with psycopg, limits how long a query may stay silent, and puts errors into words."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import PGconn, Ping
from psycopg.types.string import StrDumperUnknown

from store import DatabaseDamaged, DatabaseUnavailable, NotAllowed, SignInFailed, SignInRefused, StoreError
from store.database.sqlite import BUSY_SECONDS

DOUBT_SECONDS = 5  # of silence, after which a second connection checks that the server still runs
STUCK_SECONDS = 2 * BUSY_SECONDS  # of silence, after which a query is given up; a wait for a lock is shorter

# Without these, a pulled cable or a closed lid would leave the other end waiting for a quarter of an hour.
_TIMEOUTS = {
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

Cure = tuple[type[StoreError], str]

_AWAY = DatabaseUnavailable, "cannot be reached. Check the network, and that its server is running"
_SIGN_IN = SignInFailed, "did not accept your name and password. Enter them with `suggest-app team join`"
_DAMAGED = DatabaseDamaged, "is damaged. Move a restored backup into a new database"
_WRONG_OPTION = StoreError, "has a wrong option in its URL. Check what follows the question mark"
_NO_SLOT = DatabaseUnavailable, "has no connection to spare. Raise max_connections at its server"
_STUCK = StoreError, "did not finish a query in time. Check whether your last change was made, then try again"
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
# What libpq finds by itself has no code. Its words are English, whatever the server's language.
_BY_WORDS = {
    "no password supplied": _SIGN_IN,
    "certificate": (StoreError, "has no certificate that you trust. Add ?sslrootcert=FILE to the URL"),
    "does not support SSL": (StoreError, "offers no encryption. Set ssl = on at its server"),
    " value": _WRONG_OPTION,
}
_SERVER_WORDS = re.compile(r":  (.+)")  # libpq puts two spaces after FATAL or DETAIL, in any language


class _Refused(psycopg.OperationalError):
    """The server answered a new connection, and turned it down."""

    def __init__(self, cure: Cure) -> None:
        super().__init__(cure[1])
        self.cure = cure


class _Stuck(psycopg.OperationalError):
    """The server runs, but a query has been silent for too long."""


class _TextDumper(StrDumperUnknown):
    """Replaces NUL, which PostgreSQL's text cannot hold. One pasted character must not cost a reply."""

    def dump(self, text: str) -> bytes:
        return text.replace("\0", "\ufffd").encode()


class _Connection(psycopg.Connection):
    """Gives up on a frozen server and on a stuck query, which TCP's probes cannot see.

    Silence is timed here and not by statement_timeout, which a frozen backend would not honour, and which
    would cut off a large result on a slow line.
    """

    conninfo: Callable[[], str]
    stuck_seconds: float | None = None  # a slow write's own limit

    def wait(self, gen: PQGen[Any], *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._timed(gen), *arguments, **options)
        except _Stuck:
            with suppress(psycopg.Error):
                self.cancel_safe(timeout=DOUBT_SECONDS)  # or the query would run on, and keep its locks
            self.close()
            raise
        except psycopg.errors.ConnectionTimeout:
            self.close()
            raise

    def _timed(self, steps: PQGen[Any]) -> PQGen[Any]:
        """Pass on psycopg's steps. It resumes this ten times a second, with whether the socket is ready."""
        try:
            awaited = next(steps)
            heard = checked = time.monotonic()
            while True:
                if ready := (yield awaited):
                    heard = checked = time.monotonic()
                elif time.monotonic() - heard > (self.stuck_seconds or STUCK_SECONDS):
                    raise _Stuck
                elif time.monotonic() - checked > DOUBT_SECONDS:
                    self._check_server()
                    checked = time.monotonic()
                awaited = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _check_server(self) -> None:
        """Raise unless the server answers a new connection. A refusal is an answer."""
        try:
            psycopg.connect(self.conninfo()).close()
        except psycopg.errors.ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            pass


def connect(url: str, password: str, encryption: dict[str, str]) -> psycopg.Connection:
    conninfo = partial(_conninfo, url, password, encryption)
    try:
        connection = _open(conninfo())
    except _Refused as refusal:
        if refusal.cure is not _NO_SLOT:
            raise
        connection = _open(conninfo())  # a server that has just finished starting looks full too, but once
    connection.conninfo = conninfo
    connection.adapters.register_dumper(str, _TextDumper)
    connection.execute(_SESSION)
    connection.commit()
    return connection


def _open(conninfo: str) -> _Connection:
    try:
        return _Connection.connect(conninfo, prepare_threshold=None)  # a plan fits only its own values
    except psycopg.OperationalError as error:
        if error.pgconn and (said := _SERVER_WORDS.findall(str(error))):
            user, database = error.pgconn.user.decode(), error.pgconn.db.decode()
            raise _Refused(_refusal(said, user, database) or _turned_away(conninfo)) from None
        raise


def end_slow_write(connection: _Connection | None, _record: object) -> None:
    """Give a connection its usual limit again as it returns to the pool. A broken one comes as None."""
    if connection:
        connection.stuck_seconds = None


def explain(error: Exception, name: str) -> StoreError | None:
    """Put an expected error into words. For any other, strip the values that it quotes and return None."""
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
    options = {"application_name": "Suggest", **_TIMEOUTS, **given, **encryption, "client_encoding": "UTF8"}
    return psycopg.conninfo.make_conninfo("", password=password or None, **options)


def _refusal(said: list[str], user: str, database: str) -> Cure | None:
    """Tell why the server refused a connection by what its lines name, which no translation changes.

    libpq gives no code for a refusal. It may have tried twice, with and without encryption, so a line
    about pg_hba.conf counts only when no attempt got further.
    """
    lines = {line for line in said if "pg_hba.conf" not in line}
    further = " ".join(lines)

    def names(name: str) -> bool:
        return bool(re.search(rf"[^\w\s]\s?{re.escape(name)}\s?[^\w\s]", further))  # in any quotation marks

    # A CONNECTION LIMIT names its role or database too, so it can be told apart only in English.
    if "too many connections" in further:
        return _NO_SLOT
    if names(database) and len(lines) > 1:  # a line of detail names the missing privilege
        return NotAllowed, "is not open to you. Ask a supervisor to add you"
    if names(user):
        return SignInRefused, f"{_SIGN_IN[1]}. Its server says: {said[0].rstrip('.')}"
    if names(database):
        return StoreError, (
            "does not exist, or is closed. Check the URL, or create it with createdb. "
            f"Its server says: {said[0].rstrip('.')}"
        )
    if not further:
        return StoreError, "does not admit this machine. Add it to the server's pg_hba.conf"
    return None


def _turned_away(conninfo: str) -> Cure:
    """Tell a full server from one that is starting or stopping. Neither names anything as it refuses."""
    return _NO_SLOT if PGconn.ping(conninfo.encode()) == Ping.OK else _AWAY


def _cure(error: psycopg.Error) -> Cure | None:
    if isinstance(error, _Refused):
        return error.cure
    if isinstance(error, _Stuck):
        return _STUCK
    if error.sqlstate:
        return _AWAY if error.sqlstate.startswith(("08", "57P")) else _BY_CODE.get(error.sqlstate)
    if isinstance(error, psycopg.OperationalError):
        return next((cure for words, cure in _BY_WORDS.items() if words in str(error)), _AWAY)
    return _WRONG_OPTION if "URI" in str(error) or "connect_timeout" in str(error) else None
