"""The tables of tickets and their messages, where both came from, and their backups and removals.

A restore keeps the rows of backups, removals and tombstones, as they tell of the world outside.
"""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, String, Table, Text

from store.schema.columns import Moment, key, link, metadata, moment, words

imports = Table(
    "imports",
    metadata,
    key(),
    words("name"),  # the files, as shown to the user
    words("mode"),  # history, tickets
    Column("counts", JSON),
    moment("created_at"),
    Column("finished_at", Moment, index=True),
    Column("undone_at", Moment, index=True),  # the row outlives the undo, so that libraries notice it
)

column_mappings = Table(
    "column_mappings",
    metadata,
    Column("headers", Text, primary_key=True),
    Column("mapping", JSON, nullable=False),
)

tickets = Table(
    "tickets",
    metadata,
    key(),
    link("import_id", "imports", nullable=True),
    words("source"),  # the system that `external_id` belongs to: native, twitter, mail, zendesk, ...
    Column("external_id", Text),
    words("subject"),
    words("customer_name"),
    words("customer_address"),  # e-mail address or handle
    Column("status", Text, nullable=False),  # open, waiting, done, history, set_aside
    words("preview"),  # the start of the customer's latest message
    Column("assignee", Text),
    Column("claimed_by", Text),  # a session; the claim counts only while that session lives
    Column("snoozed_until", Moment),
    moment("created_at"),
    moment("waiting_since"),  # when it entered its status; for an open ticket, when the customer wrote
    Column("is_grave", Boolean),  # true or null, so that its index holds only the few that are
    Column("assessed_to", String(32)),  # the id of the last message that was read for `is_grave`
    Index(None, "external_id"),  # not unique: unrelated files reuse ids
    Index(None, "status", "waiting_since", "id"),
    Index(None, "waiting_since", "id"),
    Index(None, "customer_address"),
)

# Read in the order (sent_at, id). Imports insert millions of these, so indexes are few.
messages = Table(
    "messages",
    metadata,
    key(),
    link("ticket_id", "tickets", index=True),
    link("import_id", "imports", nullable=True),
    Column("external_id", Text),  # the source's own id, when it has one
    Column("role", Text, nullable=False),  # user, assistant
    Column("kind", Text, nullable=False),  # public, note, automatic, unknown
    words("author"),
    Column("text", Text, nullable=False),  # without quotes and signature
    Column("original", Text),  # null when nothing was folded
    moment("sent_at"),
    Column("utc_offset", Integer),  # the source's, in minutes; null when the zone or the time is a guess
    Column("needs_review", Boolean),  # true for the team's words when an agent's login brought them in
    Index(None, "external_id"),
)

# What a ticket was before an import changed it or its messages, for undo.
earlier_states = Table(
    "earlier_states",
    metadata,
    link("import_id", "imports", primary_key=True),
    link("ticket_id", "tickets", "CASCADE", primary_key=True, index=True),
    words("status"),
    words("preview"),
    moment("waiting_since"),
)

# Messages of unknown visibility that an import called public, for undo.
disclosures = Table(
    "disclosures",
    metadata,
    link("message_id", "messages", "CASCADE", primary_key=True),
    link("import_id", "imports"),
)

# The last stored message of a ticket that a later import also held. No undo of another import takes it.
repeats = Table(
    "repeats",
    metadata,
    link("message_id", "messages", "CASCADE", primary_key=True),
    link("import_id", "imports", primary_key=True),
)

attachments = Table(
    "attachments",
    metadata,
    key(),
    link("message_id", "messages", "CASCADE", index=True),
    words("name"),
    words("media_type"),
    Column("size", BigInteger, nullable=False),
    Column("digest", Text),  # SHA-256, the file's name in the workspace; null when the content was not given
    words("link"),  # where a helpdesk keeps it; shown, never fetched
)

# Hashes of how a conversation opens, which find it again in a table or JSON Lines with other ids or none.
fingerprints = Table(
    "fingerprints",
    metadata,
    link("ticket_id", "tickets", "CASCADE", primary_key=True),
    Column("digest", BigInteger, primary_key=True, index=True),
)

# Models that learned a message which an import has since shown to be private, or whose import was undone.
withdrawn_models = Table(
    "withdrawn_models", metadata, link("model_id", "models", "CASCADE", primary_key=True)
)

backups = Table("backups", metadata, key(), words("path"), moment("created_at"))

# After a new row here, whatever was read or cached before it may be gone.
removals = Table(
    "removals",
    metadata,
    key(),
    Column("kind", Text, nullable=False),  # erasure, restore
    words("author"),
    moment("created_at"),
)

# Hashes by which an erased customer's messages are known again.
erased_marks = Table(
    "erased_marks", metadata, Column("mark", String(32), primary_key=True), moment("erased_at")
)
