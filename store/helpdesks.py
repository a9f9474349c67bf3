"""Stores how far a helpdesk has been synced, and which of its tickets and messages are which of ours."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from store.erasure import ErasureScope, hanging_on
from store.keys import new_id, now
from store.schema import (
    attachments,
    delivery_events,
    helpdesks,
    messages,
    metadata,
    outbox,
    remote_messages,
    remote_tickets,
    tickets,
)
from store.shared_files import drop_unused_attachments
from store.tickets import IN_ORDER

_remote = remote_tickets.c


def position(connection: Connection, url: str, part: str) -> dict[str, Any]:
    return connection.scalar(select(helpdesks.c.position).filter_by(url=url, part=part)) or {}


def set_position(connection: Connection, url: str, part: str, values: dict[str, Any]) -> None:
    connection.execute(helpdesks.delete().filter_by(url=url, part=part))
    connection.execute(helpdesks.insert().values(url=url, part=part, position=values))


def links(connection: Connection, url: str, remote_ids: Collection[str]) -> dict[str, Row]:
    """Read what is known of these tickets of a helpdesk, by their ids there."""
    query = select(remote_tickets).where(*_among(url, remote_ids))
    return {row.remote_id: row for row in connection.execute(query)}


def link_of(connection: Connection, ticket_id: str) -> Row | None:
    return connection.execute(select(remote_tickets).filter_by(ticket_id=ticket_id)).first()


def add_links(connection: Connection, url: str, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(remote_tickets.insert().values(url=url, version=new_id()), rows)


def change_link(connection: Connection, url: str, remote_id: str, /, **values: Any) -> None:
    change = remote_tickets.update().where(*_among(url, [remote_id]))
    connection.execute(change.values(values | {"version": new_id()}))


def mark_seen(
    connection: Connection, url: str, remote_ids: Collection[str], until: datetime | None = None
) -> None:
    """Record that the helpdesk still has these tickets. With `until`, nobody asks after them before then."""
    change = remote_tickets.update().where(*_among(url, remote_ids))
    connection.execute(change.values(seen_at=until or now()))


def unsettled(connection: Connection, url: str, limit: int) -> list[str]:
    """List the tickets that must be read again, whether or not the helpdesk lists them as changed."""
    return _longest_unseen(connection, url, limit, _remote.stamp.is_(None))


def awaiting_removal(connection: Connection, url: str, limit: int) -> list[str]:
    return _longest_unseen(connection, url, limit, _remote.awaits_removal)


def unseen_since(connection: Connection, url: str, moment: datetime, limit: int) -> list[str]:
    return _longest_unseen(connection, url, limit, _remote.seen_at < moment, _remote.ticket_id.is_not(None))


def longest_unseen_open(connection: Connection, url: str) -> list[str]:
    is_queued = exists().where(tickets.c.id == _remote.ticket_id, tickets.c.status == "open")
    return _longest_unseen(connection, url, 1, _remote.closed.is_(False), is_queued)


def unreadable(connection: Connection, url: str, limit: int) -> Sequence[Row]:
    query = select(remote_tickets).filter_by(url=url, stamp=None).where(_remote.error != "")
    return connection.execute(query.limit(limit)).all()


def count(connection: Connection, url: str) -> int:
    return connection.execute(select(func.count()).where(_remote.url == url)).scalar_one()


def imported_twins(connection: Connection, source: str, remote_ids: Collection[str]) -> Sequence[Row]:
    """Find the tickets with these ids that came from a helpdesk's export, and that no helpdesk has yet."""
    is_linked = exists().where(_remote.ticket_id == tickets.c.id)
    named = tickets.c.external_id.in_(remote_ids), tickets.c.source == source
    return connection.execute(select(tickets).where(*named, ~is_linked)).all()


def messages_of(connection: Connection, ticket_id: str) -> Sequence[Row]:
    """Read a ticket's messages. Those written here come with what is known of their way to the helpdesk."""
    events = delivery_events.c
    has_left = exists().where(
        events.reply_id == messages.c.id, events.state.in_(["sending", "unknown", "filed"])
    )
    query = (
        select(messages, *remote_messages.c["remote_id", "digest"], *outbox.c["sender", "state"])
        .add_columns(has_left.label("may_have_left"))
        .outerjoin_from(messages, remote_messages)
        .outerjoin(outbox, outbox.c.reply_id == messages.c.id)
    )
    return connection.execute(query.where(messages.c.ticket_id == ticket_id).order_by(*IN_ORDER)).all()


def link_message(connection: Connection, message_id: str, remote_id: str, digest: str = "") -> None:
    connection.execute(remote_messages.delete().filter_by(message_id=message_id))
    connection.execute(
        remote_messages.insert().values(message_id=message_id, remote_id=remote_id, digest=digest)
    )


def add_files(connection: Connection, message_id: str, files: Sequence[dict[str, Any]]) -> None:
    for file in files:
        connection.execute(attachments.insert().values(message_id=message_id, **file))


def files_of(connection: Connection, message_id: str) -> Sequence[Row]:
    query = select(attachments).filter_by(message_id=message_id)
    return connection.execute(query.order_by(attachments.c.id)).all()


def delete_rows(connection: Connection, scope: ErasureScope) -> None:
    """Delete tickets and messages with all that hangs on them. Use `erase` if any was an example."""
    for table in reversed(metadata.sorted_tables):
        if table.foreign_keys:
            connection.execute(table.delete().where(hanging_on(scope, table)))
    drop_unused_attachments(connection)


def _among(url: str, remote_ids: Collection[str]) -> tuple[ColumnElement[bool], ...]:
    return _remote.url == url, _remote.remote_id.in_(remote_ids)


def _longest_unseen(connection: Connection, url: str, limit: int, *where: ColumnElement[bool]) -> list[str]:
    query = select(_remote.remote_id).where(_remote.url == url, *where)
    return list(connection.scalars(query.order_by(_remote.seen_at).limit(limit)))
