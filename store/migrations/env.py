"""Runs the migrations for Alembic, on the connection that `migrations.upgrade` hands it."""

from alembic import context

import store.schema.columns  # noqa: F401 (it says how text columns sort)

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
