"""The database schema, as alembic revisions."""

REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009", "0010", "0011")
"""Oldest first. Listed here so that a node can tell that its schema is current without loading alembic."""

SERVICE_PRIVILEGES = {
    # What happened can only be added to.
    "events": "SELECT, INSERT",
    "entries": "SELECT, INSERT",
    "tree": "SELECT, INSERT",
    "heads": "SELECT, INSERT, UPDATE",
    "balances": "SELECT, INSERT, UPDATE",
    "records": "SELECT, INSERT, UPDATE, DELETE",
    "requests": "SELECT, INSERT, UPDATE, DELETE",
    "credentials": "SELECT, INSERT, UPDATE",
    "people": "SELECT, INSERT, UPDATE",
    "notes": "SELECT, INSERT, UPDATE, DELETE",
    "held_refs": "SELECT, INSERT, DELETE",
    "retained": "SELECT, INSERT, DELETE",
    "mentions": "SELECT, INSERT, DELETE",
    "passwords": "SELECT, INSERT, UPDATE, DELETE",
    "guesses": "SELECT, INSERT, UPDATE, DELETE",
    "ended_sessions": "SELECT, INSERT, DELETE",
    "imports": "SELECT, INSERT, UPDATE (removed)",
    "outside_refs": "SELECT, INSERT, DELETE",
    "table_refs": "SELECT, INSERT",
    "raised_notices": "SELECT, INSERT",
    "webhooks": "SELECT, INSERT, UPDATE, DELETE",
    "cursors": "SELECT, INSERT, UPDATE",
    "edge": "SELECT, INSERT, UPDATE, DELETE",
    "watches": "SELECT, INSERT, UPDATE, DELETE",
    "cosignatures": "SELECT, INSERT, UPDATE",
    "exceptions": "SELECT, INSERT, UPDATE, DELETE",
    "exception_states": "SELECT, INSERT, UPDATE, DELETE",
    "period_sums": "SELECT, INSERT, UPDATE, DELETE",
    "past_balances": "SELECT, INSERT, UPDATE, DELETE",
    "ended_rounds": "SELECT, INSERT, UPDATE, DELETE",
    "alembic_version": "SELECT",
}
"""All that the service's role needs, by table."""
