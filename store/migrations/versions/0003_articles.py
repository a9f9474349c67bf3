"""Adds help articles, and records where an imported macro came from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "articles",
        sa.Column("id", sa.String(32), nullable=False),
        _words("title"),
        sa.Column("text", sa.Text, nullable=False),
        _words("url"),
        sa.Column("internal", sa.Boolean, nullable=False),
        *_provenance(),
        sa.PrimaryKeyConstraint("id", name="articles_key"),
    )
    for column in _provenance():
        op.add_column("macros", column)


def _words(name: str) -> sa.Column:
    return sa.Column(name, sa.Text, nullable=False, server_default="")


def _provenance() -> list[sa.Column]:
    return [
        *map(_words, ("external_id", "source", "file")),
        sa.Column("import_id", sa.String(32)),
        sa.Column("withdrawn_by", sa.String(32)),
    ]
