import asyncpg
import pytest

from bryony_service.postgres.guarded import array_literal


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("text", ()),
        ("text", ("null", None, "", " a, b ", "{x}", "Zoë\u2028", "[1]")),
        ("text", ('{"a":"b\\n"}', None, "", "NULL", "two\nlines\t\x01", "\\", '"')),
        ("text", ('{"a":"b"}', None, '"', '","')),
        ("bigint", (0, None, -(2**63), 2**63 - 1)),
        ("bool", (True, False, None)),
    ],
)
async def test_postgresql_reads_an_array_literal_as_the_values_that_it_was_made_of(database, kind, column):
    connection = await asyncpg.connect(database.service)
    try:
        assert await connection.fetchval(f"SELECT $1::text::{kind}[]", array_literal(column)) == list(column)
    finally:
        await connection.close()
