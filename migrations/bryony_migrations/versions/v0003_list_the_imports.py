"""Where in the log each imported list of guests lies, so that it can be undone."""

from bryony_migrations.sql import run

revision = "0003"
down_revision = "0002"

SCHEMA = """
CREATE TABLE imports (
    house     text COLLATE "C" NOT NULL,
    first     bigint NOT NULL,
    last      bigint NOT NULL,
    at        timestamptz NOT NULL,
    actor     text COLLATE "C" NOT NULL,
    guests    integer NOT NULL,
    bought_in bigint NOT NULL,
    removed   integer NOT NULL,
    PRIMARY KEY (house, first)
);
"""


def upgrade() -> None:
    run(SCHEMA)
