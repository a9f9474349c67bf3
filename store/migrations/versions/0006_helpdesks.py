"""Adds the tables of connected helpdesks, and lets the outbox hold a private note as well as a reply."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "helpdesks",
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("part", sa.Text, nullable=False),
        sa.Column("position", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("url", "part", name="helpdesks_key"),
    )
    op.create_table(
        "remote_tickets",
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("remote_id", sa.Text, nullable=False),
        sa.Column("ticket_id", sa.String(32)),
        *map(_words, ("number", "page")),
        sa.Column("stamp", sa.Double),
        sa.Column("closed", sa.Boolean, nullable=False),
        sa.Column("awaits_removal", sa.Boolean, nullable=False),
        sa.Column("version", sa.String(32), nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        _words("error"),
        sa.PrimaryKeyConstraint("url", "remote_id", name="remote_tickets_key"),
        sa.ForeignKeyConstraint(
            ["ticket_id"], ["tickets.id"], name="remote_tickets_ticket_id_link", ondelete="CASCADE"
        ),
    )
    for columns in (["ticket_id"], ["url", "stamp"], ["url", "closed", "seen_at"]):
        op.create_index(f"remote_tickets_by_{'_'.join(columns)}", "remote_tickets", columns)
    op.create_table(
        "remote_messages",
        sa.Column("message_id", sa.String(32), nullable=False),
        *map(_words, ("remote_id", "digest")),
        sa.PrimaryKeyConstraint("message_id", name="remote_messages_key"),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name="remote_messages_message_id_link", ondelete="CASCADE"
        ),
    )
    for table in ("outbox", "delivery_events"):
        with op.batch_alter_table(table) as batch:
            batch.drop_constraint(f"{table}_reply_id_link", type_="foreignkey")
            batch.create_foreign_key(f"{table}_reply_id_link", "messages", ["reply_id"], ["id"])


def _words(name: str) -> sa.Column:
    return sa.Column(name, sa.Text, nullable=False, server_default="")
