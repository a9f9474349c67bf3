"""How far each mailbox and watched folder has been read, and how its last check went."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from store.keys import now
from store.schema import mail_headers, mailboxes, messages, watched_files
from store.tickets import IN_ORDER


def get(connection: Connection, name: str) -> Row | None:
    return connection.execute(select(mailboxes).where(mailboxes.c.name == name)).first()


def move_cursor(connection: Connection, name: str, uid_validity: int, last_uid: int) -> None:
    _put(connection, name, uid_validity=uid_validity, last_uid=last_uid)


def record_check(connection: Connection, name: str, error: str = "") -> None:
    _put(connection, name, checked_at=now(), error=error, **({} if error else {"succeeded_at": now()}))


def _put(connection: Connection, name: str, **values: Any) -> None:
    if not connection.execute(mailboxes.update().where(mailboxes.c.name == name).values(values)).rowcount:
        connection.execute(mailboxes.insert().values(name=name, **values))


def file_stamps(connection: Connection, folder: str) -> dict[str, str]:
    return {row.path: row.stamp for row in connection.execute(_files_in(folder))}


def unread_files(connection: Connection, folder: str) -> Sequence[Row]:
    return connection.execute(_files_in(folder).where(watched_files.c.error != "")).all()


def _files_in(folder: str) -> Select:
    return select(watched_files).where(watched_files.c.path.startswith(f"{folder}/", autoescape=True))


def forget_file(connection: Connection, path: str) -> None:
    connection.execute(watched_files.delete().where(watched_files.c.path == path))


def remember_file(connection: Connection, path: str, stamp: str, error: str) -> None:
    forget_file(connection, path)
    connection.execute(watched_files.insert().values(path=path, stamp=stamp, error=error))


def ticket_with(connection: Connection, mail_ids: Collection[str]) -> str | None:
    query = select(messages.c.ticket_id).join_from(mail_headers, messages)
    return connection.scalar(query.where(mail_headers.c.mail_id.in_(mail_ids)).limit(1))


def mail_in(connection: Connection, ticket_id: str) -> Sequence[Row]:
    """A ticket's mails, oldest first. Those sent from here have empty headers."""
    columns = *messages.c["id", "role", "kind"], *mail_headers.c["mail_id", "headers"]
    query = select(*columns).join_from(messages, mail_headers).where(messages.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(*IN_ORDER)).all()
