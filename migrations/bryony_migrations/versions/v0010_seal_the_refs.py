"""A keyed hash on each player's and table's ref, since a request may name them by it."""

from bryony_migrations.sql import run, undistribute

revision = "0010"
down_revision = "0009"

SCHEMA = """
ALTER TABLE people ADD seal bigint;
ALTER TABLE people ALTER seal SET STATISTICS 0;
ALTER TABLE table_refs ADD seal bigint;
"""


def upgrade() -> None:
    undistribute("people")  # To set its statistics.
    run(SCHEMA)
