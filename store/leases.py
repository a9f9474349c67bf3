"""Stores leases: each gives one session at a time a task to do for all, such as checking the mailbox."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, select

from store import sessions
from store.keys import now
from store.schema import leases

LeaseKind = Literal["mailbox", "outbox", "folder", "helpdesk"]

_ROWS = select(leases, sessions.agent_at(leases.c.desk_id).label("holder"))


class Lease(NamedTuple):
    kind: LeaseKind  # the column `duty`
    name: str = ""


def get(connection: Connection, lease: Lease) -> Row | None:
    """Read a lease. Its `holder` is the agent at the session that has it, while that session lives."""
    return connection.execute(_ROWS.where(_is(lease))).first()


def of_kind(connection: Connection, kind: LeaseKind) -> Sequence[Row]:
    """List the leases of one kind, newest first."""
    return connection.execute(_ROWS.where(leases.c.duty == kind).order_by(leases.c.offered_at.desc())).all()


def offer(connection: Connection, lease: Lease, about: dict[str, str]) -> None:
    """Make the lease known, so that other sessions can tell when nobody holds it."""
    if not (known := get(connection, lease)):
        connection.execute(leases.insert().values(duty=lease.kind, name=lease.name, about=about))
    elif known.about != about:
        connection.execute(leases.update().where(_is(lease)).values(about=about, offered_at=now()))


def take(connection: Connection, lease: Lease, session_id: str) -> bool:
    """Give the lease to a session. Returns False while another session has it."""
    free = leases.update().where(_is(lease), sessions.is_free_for(session_id, leases.c.desk_id))
    return connection.execute(free.values(desk_id=session_id).returning(leases.c.duty)).first() is not None


def release(connection: Connection, lease: Lease, session_id: str) -> None:
    connection.execute(leases.update().where(_is(lease), leases.c.desk_id == session_id).values(desk_id=None))


def withdraw(connection: Connection, lease: Lease) -> None:
    connection.execute(leases.delete().where(_is(lease)))


def _is(lease: Lease) -> ColumnElement[bool]:
    return (leases.c.duty == lease.kind) & (leases.c.name == lease.name)
