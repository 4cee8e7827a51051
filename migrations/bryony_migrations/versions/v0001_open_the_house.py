"""The log, the state that is kept beside it, and the projections. The house comes first in every key."""

from bryony_migrations.sql import run

revision = "0001"
down_revision = None

SCHEMA = """
-- Writers take turns on this row. It changes with every commit, so it has room to be updated in place.
CREATE TABLE heads (
    house       text COLLATE "C" PRIMARY KEY,
    salt        bytea NOT NULL,  -- With the installation's secret, gives the house's keys.
    fingerprint bytea NOT NULL,  -- Of that secret.
    size        bigint NOT NULL,
    frontier    bytea NOT NULL,
    seal        bytea NOT NULL,
    at          text COLLATE "C" NOT NULL,  -- Of the last event, as the log writes it.
    due         text COLLATE "C"            -- The earliest deadline, likewise.
) WITH (fillfactor = 20);

-- `line` is the event. The other columns only repeat what it says, for searching.
CREATE TABLE events (
    position     bigint NOT NULL,
    at           timestamptz NOT NULL,
    secret       boolean NOT NULL,
    ends_command boolean NOT NULL,
    house        text COLLATE "C" NOT NULL,
    stream       text COLLATE "C" NOT NULL,
    round        text COLLATE "C",
    actor        text COLLATE "C" NOT NULL,
    type         text COLLATE "C" NOT NULL,
    line         bytea NOT NULL,
    PRIMARY KEY (house, position)
);
CREATE INDEX events_by_stream ON events (house, stream, position);
-- These two name a block of 2,048 positions and not each one. PostgreSQL stores equal keys once, so they are small.
CREATE INDEX events_by_actor ON events (house, actor, (position >> 11));
CREATE INDEX events_by_type ON events (house, type, (position >> 11));
-- A round's own events mark its ends, and the rest lie between them in its table's stream.
CREATE INDEX events_by_round ON events (house, round) WHERE type LIKE 'round.%';

-- The events that concern a player, with the balance after each one that moved their coin.
CREATE TABLE entries (
    position bigint NOT NULL,
    balance  bigint,
    house    text COLLATE "C" NOT NULL,
    player   text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, player, position)
);

-- The larger subtrees of the Merkle tree. Smaller ones are hashed again from their events.
CREATE TABLE tree (
    index bigint NOT NULL,
    level smallint NOT NULL,
    house text COLLATE "C" NOT NULL,
    hash  bytea NOT NULL,
    PRIMARY KEY (house, level, index)
);

CREATE TABLE balances (
    house   text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    balance bigint NOT NULL,
    PRIMARY KEY (house, account),
    CONSTRAINT no_overdraft CHECK (balance >= 0 OR account = 'cage'),
    CONSTRAINT exact_in_javascript CHECK (abs(balance) <= 9007199254740991)
) WITH (fillfactor = 50);

-- Players, tables, tokens and the like, as JSON. They can all be rebuilt from the log.
CREATE TABLE records (
    house text COLLATE "C" NOT NULL,
    kind  text COLLATE "C" NOT NULL,
    id    text COLLATE "C" NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (house, kind, id)
) WITH (fillfactor = 70);

-- The answer given under each idempotency key. `key` and `fingerprint` are keyed hashes.
CREATE TABLE requests (
    at          timestamptz NOT NULL,
    status      smallint NOT NULL,
    house       text COLLATE "C" NOT NULL,
    key         bytea NOT NULL,
    fingerprint bytea NOT NULL,
    answer      bytea NOT NULL,
    player      text COLLATE "C",  -- These three only for a refusal.
    actor       text COLLATE "C",
    request     text,
    PRIMARY KEY (house, key)
);
CREATE INDEX requests_by_age ON requests USING brin (at) WITH (autosummarize = on);
CREATE INDEX refusals_by_player ON requests (house, player, at) WHERE player IS NOT NULL;

-- A keyed hash of each token's secret.
CREATE TABLE credentials (
    house  text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    token  text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, digest)
);

-- Free text about people stays out of the log, so that it can be erased.
CREATE TABLE people (
    house  text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
    name   text,
    ref    text COLLATE "C",
    PRIMARY KEY (house, player),
    UNIQUE (house, ref)
);

-- A note, a reason or a token's name. `subject` is the position of its event, or the token's id.
CREATE TABLE notes (
    house   text COLLATE "C" NOT NULL,
    subject text COLLATE "C" NOT NULL,
    player  text COLLATE "C",
    text    text NOT NULL,
    PRIMARY KEY (house, subject)
);
CREATE INDEX notes_by_player ON notes (house, player) WHERE player IS NOT NULL;

-- The planner's statistics are samples of a column, and would keep a name after its erasure.
ALTER TABLE people ALTER name SET STATISTICS 0, ALTER ref SET STATISTICS 0;
ALTER TABLE notes ALTER text SET STATISTICS 0;

-- How far the projections have followed the log. A rebuild makes the next generation beside the one that reports read.
CREATE TABLE cursors (
    house           text COLLATE "C" PRIMARY KEY,
    generation      integer NOT NULL,
    position        bigint NOT NULL,
    next_generation integer,
    next_position   bigint
) WITH (fillfactor = 20);

-- `expected` and `variance` are numerators, over `scale` and its square.
CREATE TABLE edge (
    rounds     bigint NOT NULL,
    scale      bigint NOT NULL,
    generation integer NOT NULL,
    house      text COLLATE "C" NOT NULL,
    grouping   text COLLATE "C" NOT NULL,
    day        text COLLATE "C" NOT NULL,
    "table"    text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    circle     text COLLATE "C" NOT NULL,
    game       text COLLATE "C" NOT NULL,
    turnover   numeric NOT NULL,
    house_win  numeric NOT NULL,
    rake       numeric NOT NULL,
    expected   numeric NOT NULL,
    variance   numeric NOT NULL,
    net        numeric NOT NULL,
    PRIMARY KEY (house, generation, grouping, day, "table", key, circle, scale)
) WITH (fillfactor = 70);

-- What the alerts and the house's report remember of each day, table, player and pair of players, as JSON.
CREATE TABLE watches (
    generation integer NOT NULL,
    raised     boolean NOT NULL,
    house      text COLLATE "C" NOT NULL,
    kind       text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    state      text NOT NULL,
    PRIMARY KEY (house, generation, kind, id)
) WITH (fillfactor = 70);
CREATE INDEX watches_raised ON watches (house, generation) WHERE raised;
"""


def upgrade() -> None:
    run(SCHEMA)
