"""Tracks the sessions that are at work, and which ticket each has claimed.

A session is one open window or one running command, and a row of the table `desks`. A claim or a lease
counts only while its session lives, so a crash ends both.
"""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, FunctionElement, Row, ScalarSelect, func, select
from sqlalchemy.ext.compiler import compiles

from store.schema import desks, takeovers, tickets

LIFE_SECONDS = 60
_KEPT_SECONDS = 86_400


class DatabaseClock(FunctionElement[float]):
    """Reads the database's clock in Unix seconds, as the machines' own clocks may differ."""

    type = Double()
    inherit_cache = True


@compiles(DatabaseClock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(DatabaseClock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


IS_ALIVE = desks.c.alive_until > DatabaseClock()


def renew(connection: Connection, session_id: str, agent: str) -> None:
    """Extend a session's life. One that comes back late keeps whatever nobody has taken meanwhile."""
    life = {"agent": agent, "alive_until": DatabaseClock() + LIFE_SECONDS}
    if not connection.execute(desks.update().where(desks.c.id == session_id).values(life)).rowcount:
        connection.execute(desks.delete().where(desks.c.alive_until < DatabaseClock() - _KEPT_SECONDS))
        connection.execute(desks.insert().values(id=session_id, **life))


def remove(connection: Connection, session_id: str) -> None:
    connection.execute(desks.delete().where(desks.c.id == session_id))


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(IS_ALIVE)).scalar_one()


def agent_at(session_id: ColumnElement) -> ScalarSelect:
    """Select the agent at a session, or null unless that session lives."""
    return select(desks.c.agent).where(desks.c.id == session_id, IS_ALIVE).scalar_subquery()


def is_present(agent: ColumnElement) -> ColumnElement[bool]:
    return select(desks).where(desks.c.agent == agent, IS_ALIVE).exists()


def is_free_for(session_id: str, holder: ColumnElement) -> ColumnElement[bool]:
    return (holder == session_id) | agent_at(holder).is_(None)


HOLDER = agent_at(tickets.c.claimed_by).label("holder")


def claim(connection: Connection, ticket_id: str, session_id: str) -> bool:
    """Claim a ticket. Returns False when it is not open, or another session has it."""
    free = tickets.c.status == "open", is_free_for(session_id, tickets.c.claimed_by)
    claim = tickets.update().where(tickets.c.id == ticket_id, *free).values(claimed_by=session_id)
    return connection.execute(claim.returning(tickets.c.id)).first() is not None


def release_claims(connection: Connection, session_id: str, keeping: Collection[str] = ()) -> None:
    left = tickets.c.claimed_by == session_id, tickets.c.id.not_in(keeping)
    connection.execute(tickets.update().where(*left).values(claimed_by=None))


def take_over(connection: Connection, ticket_id: str, session_id: str, agent: str) -> None:
    ticket = tickets.c.id == ticket_id
    if holder := connection.scalar(select(HOLDER).where(ticket, tickets.c.claimed_by != session_id)):
        connection.execute(takeovers.insert().values(ticket_id=ticket_id, agent=agent, taken_from=holder))
    connection.execute(tickets.update().where(ticket).values(claimed_by=session_id, assignee=agent))


def takeovers_of(connection: Connection, ticket_id: str) -> Sequence[Row]:
    query = select(takeovers).where(takeovers.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(takeovers.c.id)).all()
