"""The index of streams holds only hashes of their names, and of their houses'."""

import asyncpg
import pytest

from bryony_service.store.log import find_events, in_stream

TWO_NAMES_WITH_ONE_HASH = """SELECT array_agg(name) FROM generate_series(1, 300000) AS number, concat('tbl_', number) AS name
                             GROUP BY hashtext(name) HAVING count(*) = 2 LIMIT 1"""
INSERT = """INSERT INTO events (house, stream, position, at, secret, ends_command, actor, type, line)
            SELECT $1, $2, unnest($3::bigint[]), now(), false, true, 'tok_1', 'table.paused', ''"""


@pytest.fixture
async def connection(floor):
    connection = await asyncpg.connect(floor.database.superuser)
    yield connection
    await connection.close()


async def test_streams_and_houses_whose_names_share_a_hash_are_kept_apart(connection):
    one, other = await connection.fetchval(TWO_NAMES_WITH_ONE_HASH)
    await connection.executemany(INSERT, [(one, one, [1, 3]), (one, other, [2, 4]), (other, one, [5])])
    assert [event.position for event in await find_events(connection, one, 0, 9, None, stream=one)] == [1, 3]


async def test_the_end_of_a_quiet_stream_is_found_without_reading_a_busy_one(connection):
    await connection.executemany(INSERT, [("inn", "tbl_quiet", [1, 2]), ("inn", "tbl_busy", range(3, 20_000))])
    await connection.execute("ANALYZE events")
    last = f"SELECT line FROM events WHERE house = $1 AND {in_stream('$2')} ORDER BY position DESC LIMIT 1"
    plan = "\n".join(line for (line,) in await connection.fetch(f"EXPLAIN ANALYZE {last}", "inn", "tbl_quiet"))
    assert "events_by_stream" in plan
    assert "Rows Removed" not in plan
