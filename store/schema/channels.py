"""Defines the tables of the channels: incoming mail, the outbox, deliveries, and a helpdesk's tickets."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
)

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

helpdesks = Table(
    "helpdesks",
    metadata,
    Column("url", Text, primary_key=True),
    Column("part", Text, primary_key=True),  # changes, history: different sessions may sync them
    Column("position", JSON, nullable=False),  # how far that part has come
)

remote_tickets = Table(
    "remote_tickets",
    metadata,
    Column("url", Text, primary_key=True),  # of the helpdesk
    Column("remote_id", Text, primary_key=True),
    link("ticket_id", "tickets", "CASCADE", nullable=True, index=True),  # null when nothing of it is kept
    words("number"),  # as agents know it
    words("page"),  # its address in the helpdesk's own pages
    Column("stamp", Double),  # the helpdesk's time of its last change; null while it must be read again
    Column("closed", Boolean, nullable=False, default=False),
    Column("awaits_removal", Boolean, nullable=False, default=False),  # which an agent's login may not do
    Column("version", String(32), nullable=False),  # new with each save, so that a stale reading is noticed
    moment("seen_at"),  # when the helpdesk last showed that it still has the ticket
    words("error"),  # why it could not be read
    Index(None, "url", "stamp"),
    Index(None, "url", "closed", "seen_at"),
)

# What a reply or note that was written here became at the helpdesk.
remote_messages = Table(
    "remote_messages",
    metadata,
    link("message_id", "messages", "CASCADE", primary_key=True),
    words("remote_id"),
    words("digest"),  # of its wording there, which may add a signature; empty until it has been read back
)
