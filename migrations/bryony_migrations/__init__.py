"""The database schema, as alembic revisions."""

REVISIONS = ("0001",)
"""Oldest first. Listed here so that a node can tell that its schema is current without loading alembic."""

SERVICE_PRIVILEGES = {
    # What happened can only be added to.
    "events": "SELECT, INSERT",
    "entries": "SELECT, INSERT",
    "tree": "SELECT, INSERT",
    "heads": "SELECT, INSERT, UPDATE",
    "balances": "SELECT, INSERT, UPDATE",
    "records": "SELECT, INSERT, UPDATE, DELETE",
    "requests": "SELECT, INSERT, DELETE",
    "credentials": "SELECT, INSERT",
    "people": "SELECT, INSERT, UPDATE",
    "notes": "SELECT, INSERT, UPDATE, DELETE",
    "cursors": "SELECT, INSERT, UPDATE",
    "edge": "SELECT, INSERT, UPDATE, DELETE",
    "watches": "SELECT, INSERT, UPDATE, DELETE",
    "alembic_version": "SELECT",
}
"""All that the service's role needs, by table."""
