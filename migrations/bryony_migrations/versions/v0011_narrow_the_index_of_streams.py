"""A smaller index of streams."""

from bryony_migrations.sql import run

revision = "0011"
down_revision = "0010"

SCHEMA = """
-- Two integers are half the size of the names. Only with so small a key does PostgreSQL fill the pages of each stream.
DROP INDEX events_by_stream;
CREATE INDEX events_by_stream ON events (hashtextextended(house || ' ' || stream, 0), position) WITH (fillfactor = 100);
ALTER INDEX events_pkey SET (fillfactor = 100);
ANALYZE events;
"""


def upgrade() -> None:
    run(SCHEMA)
