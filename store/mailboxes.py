"""Stores how far each mailbox and watched folder has been read, and how its last check went.

A mail that the server would not hand over has a row of its own, so that the folder's cursor can move on.
"""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from store.keys import now
from store.schema import mail_headers, mailboxes, messages, tickets, watched_files
from store.tickets import IN_ORDER


def get(connection: Connection, name: str) -> Row | None:
    return connection.execute(select(mailboxes).where(mailboxes.c.name == name)).first()


def move_cursor(connection: Connection, name: str, uid_validity: int, last_uid: int) -> None:
    _put(connection, name, uid_validity=uid_validity, last_uid=last_uid)


def record_check(connection: Connection, name: str, error: str = "") -> None:
    _put(connection, name, checked_at=now(), error=error, **({} if error else {"succeeded_at": now()}))


def postponed(connection: Connection, folder: str) -> Sequence[Row]:
    """List a folder's mails that are to be fetched again. `last_uid` is the mail's own UID."""
    of_folder = mailboxes.c.name.startswith(_mail_name(folder, ""), autoescape=True)
    return connection.execute(select(mailboxes).where(of_folder).order_by(mailboxes.c.last_uid)).all()


def postpone(connection: Connection, folder: str, uid_validity: int, uid: int) -> None:
    _put(connection, _mail_name(folder, uid), uid_validity=uid_validity, last_uid=uid, checked_at=now())


def record_stub(connection: Connection, folder: str, uid: int, cause: str) -> None:
    """Record why a postponed mail has been given a stub. It stays postponed."""
    _put(connection, _mail_name(folder, uid), error=cause)


def forget_postponed(connection: Connection, folder: str, uid: int) -> None:
    connection.execute(mailboxes.delete().where(mailboxes.c.name == _mail_name(folder, uid)))


def _mail_name(folder: str, uid: int | str) -> str:
    return f"{folder}/;UID={uid}"  # as an IMAP address names a mail (RFC 5092)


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
    """Read a ticket's mails, oldest first. Those sent from here have empty headers."""
    columns = *messages.c["id", "role", "kind", "text", "original"], *mail_headers.c["mail_id", "headers"]
    query = select(*columns).join_from(messages, mail_headers).where(messages.c.ticket_id == ticket_id)
    return connection.execute(query.order_by(*IN_ORDER)).all()


def answered_customers(connection: Connection, limit: int) -> set[str]:
    """Give the customers' addresses of the latest tickets that are no longer open."""
    answered = tickets.c.status.not_in(["open", "set_aside"])
    query = select(tickets.c.customer_address).where(answered).order_by(tickets.c.waiting_since.desc())
    return set(connection.scalars(query.limit(limit)))
