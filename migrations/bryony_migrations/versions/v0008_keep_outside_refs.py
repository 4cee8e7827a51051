"""The text of outside games' refs and rounds. The log holds only their hashes."""

from bryony_migrations.sql import run

revision = "0008"
down_revision = "0007"

SCHEMA = """
CREATE TABLE outside_refs (
    position bigint NOT NULL,  -- Of the ref's first event.
    house    text COLLATE "C" NOT NULL,
    "table"  text COLLATE "C" NOT NULL,
    hash     text COLLATE "C" NOT NULL,
    ref      text COLLATE "C" NOT NULL,
    round    text COLLATE "C",
    PRIMARY KEY (house, "table", position)
);
CREATE INDEX outside_refs_by_round ON outside_refs (house, "table", round) WHERE round IS NOT NULL;

-- The planner's samples would outlive an erasure.
ALTER TABLE outside_refs ALTER ref SET STATISTICS 0, ALTER round SET STATISTICS 0;
"""


def upgrade() -> None:
    run(SCHEMA)
