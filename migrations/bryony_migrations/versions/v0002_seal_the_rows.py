"""A keyed hash on each row that a decision or a sign-in reads, and more accounts that may stand below zero.

A node seals the rows that exist, since only it has the keys.
"""

from bryony_migrations.sql import run

revision = "0002"
down_revision = "0001"

SCHEMA = """
ALTER TABLE balances ADD seal bigint;
ALTER TABLE records ADD seal bigint;
ALTER TABLE requests ADD seal bigint;
ALTER TABLE credentials ADD seal bigint;

ALTER TABLE balances DROP CONSTRAINT no_overdraft;
ALTER TABLE balances ADD CONSTRAINT no_overdraft CHECK (balance >= 0 OR split_part(account, ':', 1) IN (
    'cage', 'till', 'tender', 'chip_stock', 'chips', 'over_short', 'outside', 'sundry', 'bank'));
"""


def upgrade() -> None:
    run(SCHEMA)
