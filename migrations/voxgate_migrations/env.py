"""Runs the migrations on the connection, and inside the transaction, that the caller hands over."""

from alembic import context

attributes = context.config.attributes
context.configure(connection=attributes["connection"], **attributes.get("autogenerate", {}))
context.run_migrations()
