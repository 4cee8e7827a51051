"""The projections behind the summary journal, the revenue report, past trial balances and the list of rounds."""

from bryony_migrations.sql import run

revision = "0009"
down_revision = "0008"

SCHEMA = """
-- `figure` is a posting, by ordinary account, or a drop, by table. Each is summed by date and again by month.
CREATE TABLE period_sums (
    generation integer NOT NULL,
    monthly    boolean NOT NULL,
    house      text COLLATE "C" NOT NULL,
    figure     text COLLATE "C" NOT NULL,
    first_day  text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    amount     numeric NOT NULL,
    PRIMARY KEY (house, generation, figure, monthly, first_day, key)
) WITH (fillfactor = 70);

-- An account's balance at the end of each block of 2,048 positions in which it moved. The players' are in `entries`.
CREATE TABLE past_balances (
    block      bigint NOT NULL,
    balance    bigint NOT NULL,
    generation integer NOT NULL,
    house      text COLLATE "C" NOT NULL,
    account    text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, generation, account, block)
);

-- `position` is that of a round's end, and `latest` that of the event which holds its results as they stand.
CREATE TABLE ended_rounds (
    position   bigint NOT NULL,
    latest     bigint NOT NULL,
    generation integer NOT NULL,
    magnitude  smallint NOT NULL,  -- The bits in the greatest win, so that a search for large ones passes over the small.
    house      text COLLATE "C" NOT NULL,
    "table"    text COLLATE "C" NOT NULL,
    day        text COLLATE "C" NOT NULL,
    wins       text NOT NULL,      -- JSON: each winner's net.
    PRIMARY KEY (house, generation, position)
);
-- A search that orders by `position + 0` cannot be planned along the primary key, where a rare match means reading it all.
CREATE INDEX ended_rounds_by_table ON ended_rounds (house, generation, "table", (position + 0));
CREATE INDEX ended_rounds_by_win ON ended_rounds (house, generation, magnitude, (position + 0)) WHERE magnitude > 0;

-- The projections share one cursor, so all are followed again from the start of the log.
DELETE FROM edge;
DELETE FROM watches;
DELETE FROM exceptions;
DELETE FROM exception_states;
DELETE FROM cursors;
"""


def upgrade() -> None:
    run(SCHEMA)
