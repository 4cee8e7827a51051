"""The tables that hold houses, as the database lists them, so that no migration can leave one out of a backup."""

from bryony_service.backups.files import TableHeading
from bryony_service.postgres.database import Connection

# A copy takes as long as it takes, and its text must mean the same to any server, whatever either is set to.
SETTINGS = """
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL DateStyle = 'ISO';
SET LOCAL TimeZone = 'UTC';
SET LOCAL bytea_output = 'escape';
-- Citus has a snapshot for each connection to a worker, so a house must be read through one.
SET LOCAL citus.multi_shard_modify_mode = 'sequential'
"""


async def house_tables(connection: Connection) -> list[TableHeading]:
    """Those beside `heads` whose key begins with the house, `heads` first."""
    rows = await connection.fetch(
        """SELECT own.relname::text, array(SELECT attname::text FROM pg_attribute
                                           WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                                           ORDER BY attnum)
           FROM pg_class heads
           JOIN pg_class own ON (own.relnamespace, own.relowner) = (heads.relnamespace, heads.relowner)
           JOIN pg_index ON indrelid = own.oid AND indisprimary
           JOIN pg_attribute first ON first.attrelid = own.oid AND first.attnum = indkey[0]
           WHERE heads.oid = 'heads'::regclass AND first.attname = 'house' AND NOT own.relispartition
           ORDER BY own.oid <> heads.oid, own.relname"""
    )
    return [TableHeading(name, columns) for name, columns in rows]


def quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)
