"""Tables' refs, the notices that are not events, and webhooks."""

from bryony_migrations.sql import run

revision = "0005"
down_revision = "0004"

SCHEMA = """
CREATE TABLE table_refs (
    house text COLLATE "C" NOT NULL,
    id    text COLLATE "C" NOT NULL,
    ref   text COLLATE "C" NOT NULL,
    PRIMARY KEY (house, id),
    UNIQUE (house, ref)
);

-- An alert or an exception, placed after the event that was the log's last when it was first seen.
CREATE TABLE raised_notices (
    house    text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    number   integer NOT NULL,
    subject  text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL,
    notice   bytea NOT NULL,
    PRIMARY KEY (house, position, number),
    UNIQUE (house, subject)
);

CREATE TABLE webhooks (
    house        text COLLATE "C" NOT NULL,
    id           text COLLATE "C" NOT NULL,
    url          text NOT NULL,
    origin       text NOT NULL,
    types        text[] NOT NULL,
    after        text COLLATE "C" NOT NULL,  -- The id of the last notice that was taken.
    checked      bigint NOT NULL,            -- The size of the log when nothing was left to send.
    lease        text,                       -- Whose turn it is to send,
    leased_until timestamptz NOT NULL,       -- and until when. After a failure, nobody's until then.
    delivered_at timestamptz,
    failures     integer NOT NULL DEFAULT 0, -- In a row.
    failed_at    timestamptz,
    failure      text,
    PRIMARY KEY (house, id)
) WITH (fillfactor = 30);
"""


def upgrade() -> None:
    run(SCHEMA)
