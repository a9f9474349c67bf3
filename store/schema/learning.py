"""Defines the tables of what supervisors decided, and of what was made from it."""

from sqlalchemy import JSON, Column, Integer, String, Table, Text

from store.schema.columns import key, link, metadata, moment, words

reviews = Table(
    "reviews",
    metadata,
    key(),
    link("reply_id", "messages", "CASCADE", index=True),  # a logged reply, or an imported one
    Column("verdict", Text, nullable=False, index=True),  # one of `store.reviews.Verdict`, or undone
    Column("text", Text),  # the correction
    Column("undoes", String(32), index=True),  # the review that an "undone" row takes back
    Column("batch_id", String(32), index=True),  # shared by the reviews of one action
    words("reason"),
    words("reviewer"),
    moment("created_at"),
    Column("reusable_text", Text),  # the wording, with slots, that was approved for any customer
)

library_edits = Table(
    "library_edits",
    metadata,
    key(),
    link("example_id", "messages", "SET NULL", nullable=True, index=True),  # null for the network's writing
    Column("action", Text, nullable=False),  # approved (for reuse), edited, retired, barred, undone
    Column("old_text", Text),  # never offered again; for "barred", a phrase, and `text` its successor
    Column("text", Text),  # the reusable wording, which an edited example also says instead
    Column("old_macro_id", String(32)),  # the macro that this retired
    Column("macro_id", String(32)),  # the macro that this added
    Column("undoes", String(32), index=True),
    Column("batch_id", String(32), index=True),
    words("author"),
    moment("created_at"),
)

exports = Table(
    "exports",
    metadata,
    key(),
    words("path"),
    words("format"),
    Column("count", Integer, nullable=False),
    Column("manifest", JSON),
    moment("created_at"),
)

export_examples = Table(
    "export_examples",
    metadata,
    link("export_id", "exports", primary_key=True),
    Column("example_id", String(32), primary_key=True),
)

models = Table(
    "models",
    metadata,
    Column("id", String(32), primary_key=True),  # also its folder's name
    Column("parent_id", String(32)),
    Column("card", JSON, nullable=False),
    Column("comparison", JSON),
    moment("created_at"),
)

# What a model learned that its ancestors had not.
model_examples = Table(
    "model_examples",
    metadata,
    link("model_id", "models", primary_key=True),
    Column("example_id", String(32), primary_key=True),
    Column("ticket_id", String(32), nullable=False),
    words("digest"),  # of the reply, so that a later correction counts as new
)

# The latest row is the active model.
activations = Table(
    "activations",
    metadata,
    key(),
    Column("model_id", String(32), nullable=False),
    moment("created_at"),
)
