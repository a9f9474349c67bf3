"""Defines the tables that tie tickets and replies to their counterparts at a connected helpdesk."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, String, Table, Text

from store.schema.columns import link, metadata, moment, words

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
