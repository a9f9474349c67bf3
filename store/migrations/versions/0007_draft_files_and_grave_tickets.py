"""Adds the files that wait with a draft, and marks the tickets that raise a grave matter."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "draft_files",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("ticket_id", sa.String(32), nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("is_note", sa.Boolean, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="draft_files_key"),
        sa.ForeignKeyConstraint(
            ["ticket_id"], ["tickets.id"], name="draft_files_ticket_id_link", ondelete="CASCADE"
        ),
    )
    op.create_index("draft_files_by_ticket_id", "draft_files", ["ticket_id"])
    op.add_column("tickets", sa.Column("is_grave", sa.Boolean))
    op.add_column("tickets", sa.Column("assessed_to", sa.String(32)))
    columns, is_set = ["is_grave", "status", "waiting_since", "id"], sa.text("is_grave IS NOT NULL")
    op.create_index(
        f"tickets_by_{'_'.join(columns)}", "tickets", columns, sqlite_where=is_set, postgresql_where=is_set
    )
