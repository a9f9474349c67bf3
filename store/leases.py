"""Duties that one desk at a time does for all."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, select

from store import sessions
from store.keys import now
from store.schema import leases

LeaseKind = Literal["mailbox", "outbox", "folder"]

_ROWS = select(leases, sessions.agent_at(leases.c.desk_id).label("holder"))


class Lease(NamedTuple):
    duty: LeaseKind
    name: str = ""


def get(connection: Connection, lease: Lease) -> Row | None:
    """`holder` is the agent at the desk that has it, while that desk lives."""
    return connection.execute(_ROWS.where(_is(lease))).first()


def of_kind(connection: Connection, duty: LeaseKind) -> Sequence[Row]:
    """Newest first."""
    return connection.execute(_ROWS.where(leases.c.duty == duty).order_by(leases.c.offered_at.desc())).all()


def offer(connection: Connection, lease: Lease, about: dict[str, str]) -> None:
    """Make the duty known."""
    if not (known := get(connection, lease)):
        connection.execute(leases.insert().values(**lease._asdict(), about=about))
    elif known.about != about:
        connection.execute(leases.update().where(_is(lease)).values(about=about, offered_at=now()))


def take(connection: Connection, lease: Lease, desk_id: str) -> bool:
    """False while another desk has it."""
    free = leases.update().where(_is(lease), sessions.is_free_for(desk_id, leases.c.desk_id))
    return connection.execute(free.values(desk_id=desk_id).returning(leases.c.duty)).first() is not None


def release(connection: Connection, lease: Lease, desk_id: str) -> None:
    connection.execute(leases.update().where(_is(lease), leases.c.desk_id == desk_id).values(desk_id=None))


def withdraw(connection: Connection, lease: Lease) -> None:
    connection.execute(leases.delete().where(_is(lease)))


def _is(lease: Lease) -> ColumnElement[bool]:
    return (leases.c.duty == lease.duty) & (leases.c.name == lease.name)
