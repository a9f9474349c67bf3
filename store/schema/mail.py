"""Defines the tables of incoming mail, of the outbox, and of what became of each reply."""

from sqlalchemy import JSON, BigInteger, Column, Integer, LargeBinary, Table, Text, UniqueConstraint

from store.schema.columns import Moment, key, link, metadata, moment, words

mail_headers = Table(
    "mail_headers",
    metadata,
    link("message_id", "messages", "CASCADE", primary_key=True),
    Column("mail_id", Text, nullable=False, index=True),  # the Message-ID header
    Column("headers", JSON, nullable=False),  # what an answer needs: references, reply-to, cc, ...
)

mailboxes = Table(
    "mailboxes",
    metadata,
    Column("name", Text, primary_key=True),  # an IMAP folder, a postponed mail, a watched folder, a helpdesk
    Column("uid_validity", BigInteger),
    Column("last_uid", BigInteger, nullable=False, server_default="0"),
    Column("checked_at", Moment),
    Column("succeeded_at", Moment),
    words("error"),
)

watched_files = Table(
    "watched_files",
    metadata,
    Column("path", Text, primary_key=True),
    words("stamp"),  # size and time of change when it was read
    words("error"),
)

outbox = Table(
    "outbox",
    metadata,
    link("reply_id", "messages", primary_key=True),  # a reply, or a note for a helpdesk
    Column("mail_id", Text, nullable=False, unique=True),
    words("sender"),  # an address, or the agent's id at a helpdesk
    Column("recipients", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("state", Text, nullable=False, server_default="", index=True),  # that of its latest event
    moment("created_at"),
)

delivery_events = Table(
    "delivery_events",
    metadata,
    key(),
    link("reply_id", "messages"),
    words("channel"),  # clipboard, draft, smtp, helpdesk
    Column("state", Text, nullable=False),  # copied, drafted, queued, sending, sent, failed, unknown, ...
    Column("attempt", Integer),
    words("detail"),
    moment("created_at"),
    UniqueConstraint("reply_id", "attempt", "state"),  # only one process can start an attempt
)
