"""The projection behind the exceptions report."""

from bryony_migrations.sql import run

revision = "0007"
down_revision = "0006"

SCHEMA = """
CREATE TABLE exceptions (
    through    bigint NOT NULL,
    generation integer NOT NULL,
    review     boolean NOT NULL,
    house      text COLLATE "C" NOT NULL,
    day        text COLLATE "C" NOT NULL,
    incident   text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    entry      text NOT NULL,
    PRIMARY KEY (house, generation, day, incident, key)
);

CREATE TABLE exception_states (
    generation integer NOT NULL,
    house      text COLLATE "C" NOT NULL,
    kind       text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    state      text NOT NULL,
    PRIMARY KEY (house, generation, kind, id)
) WITH (fillfactor = 70);

-- The projections share one cursor, so all are followed again from the start of the log.
DELETE FROM edge;
DELETE FROM watches;
DELETE FROM cursors;
"""


def upgrade() -> None:
    run(SCHEMA)
