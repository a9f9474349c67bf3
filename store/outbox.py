"""Stores the replies and notes that wait to go out, and what has become of each reply.

A reply's state is its latest event. Each step is an insert that only one process can make, which is what
keeps two sessions, or a session and its restarted self, from sending the same mail.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Row, Select, and_, exists, or_, select

from store.keys import now
from store.schema import delivery_events, mail_headers, messages, outbox, replies, tickets

_events, _later = delivery_events.c, delivery_events.alias().c
_IS_LATEST = ~exists().where(
    _later.reply_id == _events.reply_id,
    or_(_later.attempt > _events.attempt, and_(_later.attempt == _events.attempt, _later.id > _events.id)),
)


def _latest() -> Select:
    return select(*_events["reply_id", "channel", "state", "attempt", "detail", "created_at"]).where(
        _IS_LATEST
    )


def latest(connection: Connection, reply_id: str) -> Row | None:
    return connection.execute(_latest().where(_events.reply_id == reply_id)).first()


def latest_in_ticket(connection: Connection, ticket_id: str) -> Sequence[Row]:
    of_ticket = select(replies.c.id).where(replies.c.ticket_id == ticket_id)
    is_listed = exists().where(outbox.c.reply_id == _events.reply_id).label("is_in_outbox")
    return connection.execute(_latest().add_columns(is_listed).where(_events.reply_id.in_(of_ticket))).all()


def in_state(connection: Connection, states: Collection[str]) -> Sequence[Row]:
    """List the messages in these states, oldest first, with whom each is for and what it says."""
    about = (
        *outbox.c["mail_id", "sender", "recipients"],
        *messages.c["ticket_id", "kind", "text"],
        tickets.c.subject,
    )
    query = (
        _latest()
        .add_columns(*about)
        .join_from(delivery_events, outbox, outbox.c.reply_id == _events.reply_id)
        .join(messages, messages.c.id == _events.reply_id)
        .join(tickets, tickets.c.id == messages.c.ticket_id)
    )
    return connection.execute(query.where(outbox.c.state.in_(states)).order_by(outbox.c.created_at)).all()


def advance(
    connection: Connection, reply_id: str, attempt: int, state: str, detail: str = "", channel: str = "smtp"
) -> bool:
    """Record a reply's next state. Returns False when this step of this attempt was already taken.

    A reply keeps the channel of its first state.
    """
    step = {"reply_id": reply_id, "attempt": attempt, "state": state}
    if connection.scalar(select(exists().where(*(_events[name] == value for name, value in step.items())))):
        return False
    before = latest(connection, reply_id)
    channel = before.channel if before else {"copied": "clipboard", "drafted": "draft"}.get(state, channel)
    connection.execute(delivery_events.insert().values(channel=channel, detail=detail, **step))
    current = _latest().with_only_columns(_events.state).where(_events.reply_id == reply_id).scalar_subquery()
    connection.execute(outbox.update().where(outbox.c.reply_id == reply_id).values(state=current))
    return True


def add(
    connection: Connection, reply_id: str, mail_id: str, sender: str, recipients: list[str], content: bytes
) -> None:
    mail = {"mail_id": mail_id, "sender": sender, "recipients": recipients, "content": content}
    connection.execute(outbox.insert().values(reply_id=reply_id, state="queued", **mail))


def get(connection: Connection, reply_id: str) -> Row:
    return connection.execute(select(outbox).where(outbox.c.reply_id == reply_id)).one()


def last_recipient(connection: Connection, ticket_id: str) -> str:
    """Give the address of the ticket's last mail that was neither discarded nor refused, if there is one."""
    query = (
        select(outbox.c.recipients)
        .join_from(outbox, messages, messages.c.id == outbox.c.reply_id)
        .where(messages.c.ticket_id == ticket_id, outbox.c.state.not_in(["discarded", "failed", "bounced"]))
    )
    recipients = connection.scalar(query.order_by(outbox.c.created_at.desc()).limit(1))
    return recipients[0] if recipients else ""


def reply_with(connection: Connection, mail_id: str) -> str | None:
    return connection.scalar(select(outbox.c.reply_id).where(outbox.c.mail_id == mail_id))


def set_mail_id(connection: Connection, reply_id: str, mail_id: str) -> None:
    """Record a reply's Message-ID, by which we know it when it comes back, and the answer to it."""
    connection.execute(mail_headers.insert().values(message_id=reply_id, mail_id=mail_id, headers={}))


def reply(connection: Connection, reply_id: str) -> Row:
    return connection.execute(select(*messages.c["ticket_id", "text"]).where(messages.c.id == reply_id)).one()


def reopen_ticket(connection: Connection, reply_id: str) -> None:
    ticket = tickets.c.id == reply(connection, reply_id).ticket_id, tickets.c.status != "open"
    connection.execute(tickets.update().where(*ticket).values(status="open", waiting_since=now()))
