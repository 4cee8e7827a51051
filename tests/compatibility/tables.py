"""What a database's schema is made of, as lines that can be compared."""

from tests.databases import connected

_PARTS = """
WITH own AS (SELECT oid, relname, reloptions FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
             AND relname <> 'alembic_version'
             AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'))
SELECT concat_ws(' ', relname, reloptions) FROM own
UNION ALL
SELECT concat_ws(' ', relname, attnum, attname, format_type(atttypid, atttypmod), nullif(attcollation, 0)::regcollation,
                 CASE WHEN attnotnull THEN 'NOT NULL' END, pg_get_expr(adbin, adrelid))
FROM own JOIN pg_attribute ON attrelid = own.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL
SELECT pg_get_indexdef(indexrelid) FROM own JOIN pg_index ON indrelid = own.oid
UNION ALL
SELECT concat_ws(' ', relname, conname, pg_get_constraintdef(pg_constraint.oid))
FROM own JOIN pg_constraint ON conrelid = own.oid AND contype <> 'n'
"""


async def schema_of(url):
    """A line for each table, column, index and constraint."""
    async with connected(url) as connection:
        return sorted(line for (line,) in await connection.fetch(_PARTS))
