"""Defines the tables of what agents were shown and what they wrote."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, String, Table, Text

from store.schema.columns import Moment, key, link, metadata, moment, words


def _provenance() -> list[Column]:
    """Make the columns that say where an imported macro or article came from, and whether it still stands."""
    return [
        words("external_id"),  # a file's name, or an id at the helpdesk; empty for a macro written here
        words("source"),  # the folder, ZIP, file or helpdesk that was imported
        words("file"),  # within the source
        Column("import_id", String(32)),
        Column("withdrawn_by", String(32)),  # the import that replaced it, or no longer found it
    ]


suggestions = Table(
    "suggestions",
    metadata,
    key(),
    link("reply_id", "messages", index=True),
    Column("batch", Integer, nullable=False),  # from 1: a new tone or "three more" shows another batch
    Column("position", Integer, nullable=False),  # from 1, within the batch
    Column("text", Text, nullable=False),
    Column("source", Text, nullable=False),  # generated, library, macro
    Column("tone", Double, nullable=False),
    Column("origin_id", Text),  # the example or macro that it came from
    words("model_id"),
)

# A reply shares its id with the message that holds its text.
replies = Table(
    "replies",
    metadata,
    link("id", "messages", primary_key=True),
    link("ticket_id", "tickets", index=True),
    link("suggestion_id", "suggestions", nullable=True, index=True),
    Column("outcome", Text, nullable=False),  # unchanged, edited, own
    Column("saved", Double, nullable=False),  # the share of typing that the pick saved
    Column("tone", Double),  # as asked; null for auto
    Column("confident", Integer),  # 1 or 0 as the engine said; null when nothing was shown
    words("model_id"),
    words("agent"),
    Column("seconds", Double),  # from opening the ticket to sending
    Column("created_at", Moment, nullable=False, index=True),
    # waiting, approved, rejected. It follows from `reviews`, and spares the queue reading all of them.
    Column("review_state", Text, nullable=False, server_default="waiting"),
    Index(None, "review_state", "id", "outcome", "saved", "ticket_id"),
    Index(None, "agent"),
    Index(None, "model_id"),
)

drafts = Table(
    "drafts",
    metadata,
    link("ticket_id", "tickets", "CASCADE", primary_key=True),
    Column("agent", Text, primary_key=True),
    words("text"),
    words("state"),  # JSON: what was shown and picked so far
    moment("updated_at"),
)

# A row holds its own bytes, so that erasure, backup and a move to PostgreSQL need to know nothing of them.
draft_files = Table(
    "draft_files",
    metadata,
    key(),
    link("ticket_id", "tickets", "CASCADE", index=True),
    Column("agent", Text, nullable=False),
    Column("is_note", Boolean, nullable=False),  # it belongs to the private note, and not to the reply
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

macros = Table(
    "macros",
    metadata,
    key(),
    words("title"),
    Column("text", Text, nullable=False),
    words("author"),
    moment("created_at"),
    Column("retired_at", Moment),
    *_provenance(),
)

articles = Table(
    "articles",
    metadata,
    key(),
    words("title"),
    Column("text", Text, nullable=False),
    words("url"),
    Column("internal", Boolean, nullable=False),  # agents may read it, but no customer may
    *_provenance(),
)

flags = Table(
    "flags",
    metadata,
    key(),
    link("ticket_id", "tickets", "CASCADE", index=True),
    Column("text", Text, nullable=False),  # the suggestion
    words("source"),
    Column("origin_id", Text),
    words("model_id"),
    words("reason"),
    words("agent"),
    moment("created_at"),
)
