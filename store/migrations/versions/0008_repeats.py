"""Records which stored messages a later import also held."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "repeats",
        sa.Column("message_id", sa.String(32), nullable=False),
        sa.Column("import_id", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("message_id", "import_id", name="repeats_key"),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], name="repeats_message_id_link", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], name="repeats_import_id_link"),
    )
