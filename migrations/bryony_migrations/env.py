"""Alembic's entry point. `bryony migrate` hands it a connection whose transaction is open."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
