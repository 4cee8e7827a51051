"""Sharing the houses among the workers of a Citus cluster. All of one house's rows lie on one worker."""

from collections.abc import Sequence

from bryony_service.postgres.database import Connection, Database
from bryony_service.postgres.guarded import GuardedWrite


async def is_distributed(connection: Connection, writes: Sequence[GuardedWrite]) -> bool:
    return not await _local_tables(connection) and not await missing_functions(connection, writes)


async def distribute(connection: Connection, writes: Sequence[GuardedWrite]) -> None:
    """Distribute whatever is not yet, with any rows that it holds. For the schema's owner, in a transaction."""
    # Functions can be sent to the workers only in a transaction that uses one connection to each.
    await connection.execute("SET LOCAL citus.multi_shard_modify_mode = 'sequential'")
    for table in await _local_tables(connection):
        beside = "none" if table == "heads" else "heads"
        await connection.execute(
            "SELECT create_distributed_table($1::text, 'house', colocate_with => $2)", table, beside
        )
        # The coordinator would keep a copy of the rows, out of erasure's reach.
        await connection.execute("SELECT truncate_local_data_after_distributing_table($1::text)", table)
    for write in await missing_functions(connection, writes):
        await connection.execute(
            "SELECT create_distributed_function($1::text::regprocedure, '$1', 'heads', force_delegation => true)",
            await create_function(connection, write),
        )


async def by_worker(database: Database, houses: list[str]) -> list[list[str]]:
    """These houses, in a list for each worker. The coordinator answers alone."""
    rows = await database.poll(
        """SELECT array_agg(house) FROM unnest($1::text[]) house
           JOIN pg_dist_placement ON shardid = get_shard_id_for_distribution_column('heads', house) GROUP BY groupid""",
        houses,
    )
    return [names for (names,) in rows]


async def create_function(connection: Connection, write: GuardedWrite) -> str:
    """Gives its signature."""
    parameters = (await connection.prepare(write.statement, name="")).get_parameters()
    signature = f"{write.function}({', '.join(parameter.name for parameter in parameters)})"
    # The worker that runs it knows nothing of the caller's search path.
    await connection.execute(
        f"""CREATE FUNCTION {signature} RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT
            AS $body${write.body}$body$"""
    )
    return signature


async def _local_tables(connection: Connection) -> list[str]:
    """Those that have a house and are not yet distributed, `heads` first."""
    rows = await connection.fetch(
        """SELECT found.oid::regclass::text FROM pg_class heads
           JOIN pg_class found USING (relnamespace, relowner, relkind)
           JOIN pg_attribute ON attrelid = found.oid AND attname = 'house'
           WHERE heads.oid = 'heads'::regclass AND NOT relation_is_a_known_shard(found.oid)
             AND found.oid NOT IN (SELECT logicalrelid FROM pg_dist_partition WHERE partmethod = 'h')
           ORDER BY found.oid <> heads.oid, 1"""
    )
    return [table for (table,) in rows]


async def missing_functions(connection: Connection, writes: Sequence[GuardedWrite]) -> list[GuardedWrite]:
    return [w for w in writes if await connection.fetchval("SELECT to_regproc($1) IS NULL", w.function)]
