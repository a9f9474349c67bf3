"""Lists the tickets of each of the agent's views, and moves a ticket between them."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Select, case, exists, func, or_, select, union

from store import search, sessions
from store.keys import now
from store.schema import desks, draft_files, drafts, imports, messages, name_owners, replies, tickets

View = Literal["open", "mine", "waiting", "done"]

MOST_COUNTED = 1000
MOST_ASSESSED = 2000  # the newest open tickets, so that a look costs the same however long the queue is

_OLDEST_FIRST = tickets.c.waiting_since, tickets.c.id
_NEWEST_FIRST = tickets.c.waiting_since.desc(), tickets.c.id.desc()
_ARCHIVES = "done", "set_aside", "history"

_LATELY = timedelta(days=60)  # whoever has replied since then is taken to be on the team still
_ASKED = messages.c.role == "user", messages.c.kind == "public"

_GREETING = 20  # characters; a shorter message, such as "Hello there!", seldom says what a chat is about
_START = func.substr(messages.c.text, 1, 200)  # more than any title shows
_FIRST_WORDS = (
    select(_START)
    .where(messages.c.ticket_id == tickets.c.id, *_ASKED)
    .order_by(func.length(_START) < _GREETING, messages.c.sent_at, messages.c.id)
    .limit(1)
)
_OPENING = case((tickets.c.subject == "", _FIRST_WORDS.scalar_subquery())).label("opening")
# By id, as a late mail may sort anywhere. The empty string keeps a planner from walking all messages by key.
_LATEST_MESSAGE = (
    select(func.max(messages.c.id + ""))
    .where(messages.c.ticket_id == tickets.c.id, messages.c.kind.in_(["public", "unknown"]))
    .scalar_subquery()
    .label("latest_message_id")
)


def page(connection: Connection, view: View, agent: str, size: int) -> list[Row]:
    """List the start of a view.

    Open and Mine begin with grave matters. Done holds closed tickets, then automatic mail, then history.
    """
    if view == "done":
        parts = [tickets.c.status == status for status in _ARCHIVES]
    elif view == "waiting":
        parts = [_in_view(view, agent)]
    else:
        parts = [_in_view(view, agent) & (tickets.c.is_grave == is_grave) for is_grave in (True, None)]
    # One part at a time, so that an index gives the order and millions of rows need no sorting.
    found: list[Row] = []
    for part in parts:
        query = _rows(agent).where(part).order_by(*(_NEWEST_FIRST if view == "done" else _OLDEST_FIRST))
        found += connection.execute(query.limit(size - len(found)))
    return found


def entry(connection: Connection, ticket_id: str, agent: str) -> Row | None:
    return connection.execute(_rows(agent).where(tickets.c.id == ticket_id)).first()


def matching(connection: Connection, words: str, agent: str, size: int) -> list[Row]:
    """List the first search results, from every view: the ticket with this very id, then open tickets."""
    wanted, has_words = words.replace("\0", "").strip(), search.matches(connection, words)
    named = (tickets.c.id == wanted) | (tickets.c.external_id == wanted)
    found: list[Row] = []
    # Apart, so that an index gives each part its order, and a common word is found without sorting all.
    for part in (named, has_words & (tickets.c.status == "open"), has_words & (tickets.c.status != "open")):
        query = _rows(agent).where(part, tickets.c.id.not_in([row.id for row in found]))
        found += connection.execute(query.order_by(*_NEWEST_FIRST).limit(size - len(found)))
    return found


def count(connection: Connection, view: View, agent: str, without: Collection[str] = ()) -> int:
    """Count a view up to MOST_COUNTED, as every session counts again after each change."""
    counted = select(tickets.c.id).where(_in_view(view, agent), tickets.c.id.not_in(without))
    query = select(func.count()).select_from(counted.limit(MOST_COUNTED).subquery())
    return connection.execute(query).scalar_one()


def next_waking(connection: Connection) -> datetime | None:
    """Find when the next snooze ends."""
    return connection.scalar(select(func.min(tickets.c.snoozed_until)).where(tickets.c.snoozed_until > now()))


def of_same_customer(connection: Connection, ticket: Row, limit: int) -> Sequence[Row]:
    """List the customer's other tickets, newest first. Two may share a name, so only the address counts."""
    if not ticket.customer_address:
        return []
    same = tickets.c.customer_address == ticket.customer_address, tickets.c.id != ticket.id
    query = select(tickets, _OPENING).where(*same).order_by(tickets.c.created_at.desc()).limit(limit)
    return connection.execute(query).all()


def latest_question(connection: Connection, ticket_id: str) -> str:
    asked = messages.c.ticket_id == ticket_id, *_ASKED
    query = select(messages.c.text).where(*asked).order_by(messages.c.sent_at.desc(), messages.c.id.desc())
    return connection.scalar(query.limit(1)) or ""


def unassessed(connection: Connection, limit: int) -> Sequence[str]:
    """List the open tickets with a message that nobody has read for grave matters yet, newest first."""
    is_new = messages.c.id > func.coalesce(tickets.c.assessed_to, "")
    has_news = exists().where(messages.c.ticket_id == tickets.c.id, is_new, *_ASKED)
    newest = select(tickets.c.id).where(tickets.c.status == "open").order_by(*_NEWEST_FIRST).correlate(None)
    query = select(tickets.c.id).where(tickets.c.id.in_(newest.limit(MOST_ASSESSED)), has_news)
    query = query.order_by(*_NEWEST_FIRST)
    return connection.scalars(query.limit(limit)).all()


def newest_message_id(connection: Connection) -> str:
    return connection.scalar(select(func.max(messages.c.id))) or ""


def arrived_after(connection: Connection, message_id: str, agent: str) -> Sequence[Row]:
    """List the open tickets on which a customer has written since that message, less those of colleagues."""
    written = select(messages.c.ticket_id).where(messages.c.id > message_id, *_ASKED)
    is_ours = tickets.c.assignee.is_(None) | (tickets.c.assignee == agent)
    query = select(tickets, _OPENING).where(tickets.c.id.in_(written), _in_view("open", agent), is_ours)
    return connection.execute(query.order_by(*_NEWEST_FIRST).limit(MOST_COUNTED)).all()


def agents(connection: Connection) -> set[str]:
    """Collect the names of those who have lately had a window open or replied, or who have a login."""
    replied = select(replies.c.agent).where(replies.c.created_at > now() - _LATELY)
    return set(connection.scalars(union(select(desks.c.agent), replied, select(name_owners.c.name)))) - {""}


def latest_from(connection: Connection, source: str, limit: int) -> Sequence[Row]:
    """List the tickets of a source that moved last. Imported history, which may be huge, is not searched."""
    recent = tickets.c.status.in_(["open", "waiting", "done"]), tickets.c.source == source
    return connection.execute(select(tickets).where(*recent).order_by(*_NEWEST_FIRST).limit(limit)).all()


def latest_replies(connection: Connection, limit: int) -> Sequence[str]:
    query = select(messages.c.text).join_from(replies, messages, messages.c.id == replies.c.id)
    return connection.scalars(query.order_by(replies.c.created_at.desc()).limit(limit)).all()


def histories_imported(connection: Connection) -> int:
    finished = select(func.count(imports.c.finished_at)).where(imports.c.mode == "history")
    return connection.execute(finished).scalar_one()


def change(connection: Connection, ticket_id: str, **values: Any) -> None:
    connection.execute(tickets.update().where(tickets.c.id == ticket_id).values(values))


def hand_over(connection: Connection, agent: str, successor: str) -> None:
    connection.execute(tickets.update().where(tickets.c.assignee == agent).values(assignee=successor))


def is_snoozed(until: datetime | None) -> bool:
    return until is not None and until > now()


def _rows(agent: str) -> Select:
    written, attached = (
        exists().where(table.c.ticket_id == tickets.c.id, table.c.agent == agent)
        for table in (drafts, draft_files)
    )
    drafted = written | attached
    reserved = sessions.is_present(tickets.c.assignee) & (tickets.c.assignee != agent)
    marks = drafted.label("has_draft"), sessions.HOLDER, reserved.label("is_reserved")
    return select(tickets, _OPENING, _LATEST_MESSAGE, *marks)


def _in_view(view: View, agent: str) -> ColumnElement[bool]:
    status, until = tickets.c.status, tickets.c.snoozed_until
    awake = (status == "open") & or_(until.is_(None), until <= now())
    return {
        "open": awake,
        "mine": awake & (tickets.c.assignee == agent),
        "waiting": (status == "waiting") | ((status == "open") & (until > now())),
        "done": status.in_(_ARCHIVES),
    }[view]
