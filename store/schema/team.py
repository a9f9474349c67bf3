"""The tables by which sessions that share a database coordinate, and pass each other files.

On one machine the two tables of files stay empty, and the workspace's folders hold everything.
"""

from sqlalchemy import JSON, Column, Index, Integer, LargeBinary, String, Table, Text

from store.schema.columns import Moment, key, link, metadata, moment, words
from store.schema.conversations import tickets

# One open window, or one running command.
desks = Table(
    "desks",
    metadata,
    key(),
    words("agent"),
    Column("alive_until", Moment, nullable=False),  # by the database's clock
)

# On PostgreSQL, the one login that may work under each name.
name_owners = Table(
    "name_owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("login", Text, nullable=False),
)

team_settings = Table(
    "team_settings",
    metadata,
    Column("name", Text, primary_key=True),  # signature, pinned_questions
    Column("value", JSON, nullable=False),
)

takeovers = Table(
    "takeovers",
    metadata,
    key(),
    link("ticket_id", "tickets", "CASCADE", index=True),
    words("agent"),
    words("taken_from"),
    moment("created_at"),
)

# Work that one session does for all. A row outlives its holder, so that others know what is not being done.
leases = Table(
    "leases",
    metadata,
    Column("duty", Text, primary_key=True),  # mailbox, outbox, folder, helpdesk
    Column("name", Text, primary_key=True),
    Column("desk_id", String(32)),
    Column(
        "about", JSON, nullable=False
    ),  # what sessions without the mail settings must know; never a secret
    moment("offered_at"),
)

pulses = Table(
    "pulses",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("mark", String(32), nullable=False),  # new with each change
)

attachment_contents = Table(
    "attachment_contents",
    metadata,
    Column("digest", Text, primary_key=True),  # as in `attachments`
    Column("content", LargeBinary, nullable=False),
)

model_files = Table(
    "model_files",
    metadata,
    link("model_id", "models", "CASCADE", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("piece", Integer, primary_key=True),  # from 0: a tuned encoder is too large for one value
    Column("digest", Text, nullable=False),  # SHA-256 of the whole file
    Column("content", LargeBinary, nullable=False),
)


# Few tickets have any of these, so the indexes cost an import nothing. The migrations say so for
# PostgreSQL too: naming its dialect here would load it in every command.
for _column in tickets.c["claimed_by", "snoozed_until"]:
    Index(None, _column, sqlite_where=_column.is_not(None))
Index(
    None,
    *tickets.c["is_grave", "status", "waiting_since", "id"],
    sqlite_where=tickets.c.is_grave.is_not(None),
)
