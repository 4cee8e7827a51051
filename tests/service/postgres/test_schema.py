"""Databases and roles as operators have made them."""

from urllib.parse import urlsplit

import pytest

from bryony_service.node import upgrade
from bryony_service.postgres.schema import SchemaError
from tests.databases import execute, in_database, skip_on_citus
from tests.floor import Urls, serve


@pytest.mark.parametrize(
    "power",
    [
        "ALTER ROLE {role} NOINHERIT; GRANT {owner} TO {role}",
        "ALTER DATABASE {name} OWNER TO {role}; ALTER SCHEMA public OWNER TO {owner}",
        "ALTER SCHEMA public OWNER TO {role}",
        "GRANT UPDATE (line) ON events TO PUBLIC",
        "GRANT pg_write_all_data TO {role}",
        "GRANT pg_execute_server_program TO {role}",
    ],
)
async def test_grant_does_not_vouch_for_a_role_that_has_another_way_to_the_events(database, power):
    await skip_on_citus(database, "not every one of these reaches the workers")
    owner, name = urlsplit(database.owner).username, urlsplit(database.owner).path[1:]
    role = f"{name}_suspect"
    await execute(database.superuser, f"CREATE ROLE {role}")
    try:
        await upgrade.migrate(database.superuser, role)
        await execute(database.superuser, power.format(role=role, owner=owner, name=name))
        with pytest.raises(SchemaError, match="can still change"):
            await upgrade.migrate(database.superuser, role)
    finally:
        await execute(
            database.superuser, f"REASSIGN OWNED BY {role} TO {owner}; DROP OWNED BY {role}; DROP ROLE {role}"
        )


async def test_a_name_is_found_and_erased_in_a_sql_ascii_database(database, postgres, tmp_path):
    await skip_on_citus(database, "a database is made on every worker")
    owner, name = urlsplit(database.owner).username, urlsplit(database.owner).path[1:] + "_ascii"
    urls = Urls(*(in_database(url, name) for url in database))
    await execute(
        database.superuser, f"CREATE DATABASE {name} OWNER {owner} ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0"
    )
    try:
        await upgrade.migrate(urls.owner, postgres.service_role)
        async with serve(tmp_path, urls) as floor:
            await floor.staffed()
            zoe, other = await floor.player(0, "Zoë Müller (née $mith)"), await floor.player(0)
            await floor.cashier.post(f"/players/{other}/buy-ins", {"amount": 1, "note": "For ZOË MÜLLER (NÉE $MITH)."})
            assert [found["id"] for found in (await floor.cashier.get("/players", search="ZOË"))["players"]] == [zoe]

            await floor.manager.post(f"/players/{zoe}/erasure")
            assert [row[0] for row in await floor.sql("SELECT text FROM notes WHERE player = $1", other)] == [
                "For [erased]."
            ]
    finally:
        await execute(database.superuser, f"DROP DATABASE {name} WITH (FORCE)")
