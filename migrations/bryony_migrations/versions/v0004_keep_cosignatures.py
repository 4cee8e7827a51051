"""Each witness's newest cosignature."""

from bryony_migrations.sql import run

revision = "0004"
down_revision = "0003"

SCHEMA = """
CREATE TABLE cosignatures (
    house   text COLLATE "C" NOT NULL,
    witness text COLLATE "C" NOT NULL,
    size    bigint NOT NULL,
    time    bigint NOT NULL,
    line    text NOT NULL,
    PRIMARY KEY (house, witness)
);
"""


def upgrade() -> None:
    run(SCHEMA)
