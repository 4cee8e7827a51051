"""A smaller index of streams."""

from bryony_migrations.sql import run

revision = "0011"
down_revision = "0010"

SCHEMA = """
-- Only with so small a key does PostgreSQL fill the pages of each stream. The house keeps a column of its own,
-- without which the planner would sort a whole stream to find one event.
DROP INDEX events_by_stream;
CREATE INDEX events_by_stream ON events (hashtext(house), hashtext(stream), position) WITH (fillfactor = 100);
ALTER INDEX events_pkey SET (fillfactor = 100);
ANALYZE events;
"""


def upgrade() -> None:
    run(SCHEMA)
