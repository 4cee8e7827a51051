"""Bringing a database up to this release's schema, and giving a role just what the service needs."""

from collections.abc import Sequence
from typing import Any

import asyncpg
import structlog

from bryony_migrations import REVISIONS, SERVICE_PRIVILEGES
from bryony_service.postgres import citus
from bryony_service.postgres.database import Connection, connect, has_citus
from bryony_service.postgres.guarded import GuardedWrite

_MIGRATION_LOCK = 0x6272796F6E79  # "bryony"

log = structlog.get_logger()


class SchemaError(Exception):
    """The database cannot be used as it is. The message says what to do."""


async def migrate(url: str, grant: str | None = None, writes: Sequence[GuardedWrite] = ()) -> bool:
    """Whether there was anything to migrate. Any number of processes may call this at once.

    On Citus, each of `writes` is made a function.
    """
    connection = await connect(url)
    try:
        if grant and not await connection.fetchval("SELECT true FROM pg_roles WHERE rolname = $1", grant):
            raise SchemaError(f"There is no role {grant!r}. Create it first, with LOGIN and a password.")
        behind = await _is_behind(connection)
        if behind:
            log.info("migrating the schema", to=REVISIONS[-1])
            await upgrade(url)
            log.info("schema migrated")
        if await has_citus(connection) and not await citus.is_distributed(connection, writes):
            await _distribute(connection, writes)
            behind = True
        if grant:
            await _grant(connection, grant)
        return behind
    finally:
        await connection.close()


async def _is_behind(connection: Connection) -> bool:
    version, encoding, migrated = await connection.fetchval(
        """SELECT (current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
                   to_regclass('alembic_version') IS NOT NULL)"""
    )
    if version < 15:
        raise SchemaError(f"Bryony needs PostgreSQL 15 or later; this server is version {version}.")
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise SchemaError(f"This database is encoded as {encoding}, which cannot hold every name. Create it as UTF8.")
    try:
        revision = await connection.fetchval("SELECT version_num FROM alembic_version") if migrated else None
    except asyncpg.InsufficientPrivilegeError:
        raise SchemaError(
            "This role may not read the schema. As its owner, run `bryony migrate --grant ROLE`."
        ) from None
    if revision is not None and revision not in REVISIONS:
        raise SchemaError(
            f"The database's schema is at revision {revision}, newer than this release knows ({REVISIONS[-1]}). "
            "Run the release that migrated it, or a later one."
        )
    return revision != REVISIONS[-1]


async def upgrade(url: str, revision: str = "head") -> None:
    # Imported here because they take longer to load than all the rest of the service.
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import NullPool, text
    from sqlalchemy.exc import ProgrammingError
    from sqlalchemy.ext.asyncio import create_async_engine

    def run(connection: Any) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "bryony_migrations:")
        command.upgrade(config, revision)

    engine = create_async_engine("postgresql+asyncpg://", async_creator=lambda: connect(url), poolclass=NullPool)
    try:
        async with engine.begin() as connection:
            await connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            await connection.run_sync(run)
    except (ProgrammingError, asyncpg.PostgresError) as error:
        raise SchemaError(
            f"The schema is behind this release, and migrating failed: {getattr(error, 'orig', error)}. "
            "Run `bryony migrate` as the schema's owner, in a database of Bryony's own."
        ) from None
    finally:
        await engine.dispose()


async def _distribute(connection: Connection, writes: Sequence[GuardedWrite]) -> None:
    try:
        async with connection.transaction():
            await connection.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
            await citus.distribute(connection, writes)
    except asyncpg.PostgresError as error:
        raise SchemaError(
            f"This database has Citus, and distributing the houses failed: {error}. "
            "Run `bryony migrate` on the coordinator, as the schema's owner."
        ) from None


async def _grant(connection: Connection, role: str) -> None:
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
        name, schema, owns = await connection.fetchval(
            """SELECT (quote_ident($1), relnamespace::regnamespace::text, pg_get_userbyid(relowner) = $1)
               FROM pg_class WHERE oid = 'events'::regclass""",
            role,
        )
        if owns:
            raise SchemaError(
                f"{role} owns the schema, so nothing can restrict it. Give the service a role of its own."
            )
        await connection.execute(f"GRANT USAGE ON SCHEMA {schema} TO {name}")
        for table, privileges in SERVICE_PRIVILEGES.items():
            await connection.execute(f"REVOKE ALL ON {table} FROM {name}; GRANT {privileges} ON {table} TO {name}")
        # PostgreSQL only warns of a grant that it does not make, and revokes nothing that a role has from elsewhere.
        if not await connection.fetchval("SELECT has_table_privilege($1, 'events', 'INSERT')", role):
            raise SchemaError(f"Nothing was granted to {role}. Connect as the schema's owner.")
        if await can_change_events(connection, role):
            raise SchemaError(
                f"{role} can still change events: it has that privilege, is a superuser, owns the schema or "
                "the database, or can become a role that does. "
                "Give the service a role of its own."
            )


async def can_change_events(connection: Connection, role: str | None = None) -> bool:
    """Of that role, or else of the one that signed in. Whoever owns what holds the table can drop it."""
    question = """
        SELECT EXISTS (
            SELECT FROM pg_roles reached, pg_class events, pg_namespace namespace, pg_database own
            WHERE events.oid = 'events'::regclass AND namespace.oid = relnamespace AND datname = current_database()
              AND pg_has_role(coalesce($1, session_user), reached.oid, 'MEMBER')
              AND (reached.oid IN (relowner, nspowner, datdba)
                   OR has_table_privilege(reached.oid, events.oid, 'DELETE, TRUNCATE, TRIGGER')
                   OR has_any_column_privilege(reached.oid, events.oid, 'UPDATE')
                   OR rolname IN ('pg_write_server_files', 'pg_execute_server_program')
                   -- Before version 16, it can make itself a member of any role.
                   OR rolcreaterole AND current_setting('server_version_num')::int < 160000))"""
    return bool(await connection.fetchval(question, role))
