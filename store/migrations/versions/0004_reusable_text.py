"""Lets a review hold the wording that a supervisor approved for reuse. Earlier approvals have none."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("reviews", sa.Column("reusable_text", sa.Text))
