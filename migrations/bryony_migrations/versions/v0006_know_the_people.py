"""Staff's passwords and sign-ins, and what outlives a guest's erasure. Times are as the log writes them."""

from bryony_migrations.sql import run, undistribute

revision = "0006"
down_revision = "0005"

SCHEMA = """
-- A password's hash and a one-time code's secret, encrypted.
CREATE TABLE passwords (
    house  text COLLATE "C" NOT NULL,
    staff  text COLLATE "C" NOT NULL,
    sealed bytea NOT NULL,
    PRIMARY KEY (house, staff)
);

CREATE TABLE guesses (
    house      text COLLATE "C" NOT NULL,
    id         bytea NOT NULL,  -- A keyed hash of who guesses at what.
    wrong      integer NOT NULL,
    not_before text COLLATE "C" NOT NULL,
    until      text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, id)
);

CREATE TABLE ended_sessions (
    house   text COLLATE "C" NOT NULL,
    session text COLLATE "C" NOT NULL,
    until   text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, session)
);

ALTER TABLE people ADD born date;

-- A keyed hash of each reference that a barred or excluded guest has had.
CREATE TABLE held_refs (
    house  text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (house, player, digest)
);

-- Erased guests, as auditors still see them.
CREATE TABLE retained (
    house  text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
    name   text NOT NULL,
    ref    text COLLATE "C",
    born   date,
    until  text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, player)
);

-- The notes that hold part of an erased guest's name, with keyed hashes of those words.
CREATE TABLE mentions (
    house   text COLLATE "C" NOT NULL,
    player  text COLLATE "C" NOT NULL,
    subject text COLLATE "C" NOT NULL,
    words   bytea[] NOT NULL,
    PRIMARY KEY (house, player, subject)
);

-- The planner's statistics would keep samples of these after their deletion.
ALTER TABLE people ALTER born SET STATISTICS 0;
ALTER TABLE retained ALTER name SET STATISTICS 0, ALTER ref SET STATISTICS 0, ALTER born SET STATISTICS 0;
"""


def upgrade() -> None:
    undistribute("people")  # To set its statistics.
    run(SCHEMA)
