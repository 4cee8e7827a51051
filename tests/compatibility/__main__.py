"""Write this release's fixtures: python -m tests.compatibility"""

import asyncio
import gzip
import io
import json
import shutil
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import click

from bryony_domain.core.books import RECORD_KINDS
from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.core.times import stamp
from bryony_domain.games.catalogue import GAMES
from bryony_migrations import SERVICE_PRIVILEGES
from bryony_service.backups.taking import take
from bryony_service.base import clock, logs
from bryony_service.cli import main
from bryony_service.postgres import schema
from bryony_service.postgres.embedded import EmbeddedServer
from tests.compatibility import night, unfinished
from tests.compatibility.interfaces import described
from tests.compatibility.papers import papers_of, receipts_of
from tests.compatibility.tables import schema_of
from tests.floor import ROLES, Urls, serve

TEST_ONLY_SECRET = "7e57" * 16
# In the past on every machine, so that no test finds the log ahead of its clock.
EVENING = datetime(2024, 12, 21, 20, tzinfo=UTC)
NOT_IN_ONE_NIGHT = {
    "house.versions_raised",  # The tests write it, when they upgrade the house.
    "approval.lapsed",  # Only once 1,000 requests are waiting.
}


@click.command()
@click.option("--replace", is_flag=True, help="Write over those of this version. Only until it is released.")
def write(replace):
    folder = Path(__file__).parent / "releases" / version("bryony")
    if folder.exists() and not replace:
        raise click.ClickException(f"{folder} exists. Raise the version, or use --replace if it was never released.")
    logs.configure("error")
    ago = datetime.now(UTC) - EVENING
    clock.now = lambda: stamp(datetime.now(UTC) - ago)
    with tempfile.TemporaryDirectory() as scratch, EmbeddedServer(Path(scratch, "data")) as server:
        (draft := Path(scratch, "draft")).mkdir()
        asyncio.run(_write(server, draft))
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    click.echo(f"Wrote {sum(file.stat().st_size for file in folder.iterdir()):,} bytes in {folder}")


async def _write(server, folder):
    for place in (server.folder, folder):
        (place / "secret.key").write_text(TEST_ONLY_SECRET + "\n")
    await schema.migrate(server.owner_url, server.service_role)
    async with serve(server.folder, Urls(server.service_url, server.owner_url, server.superuser_url)) as floor:
        await floor.staffed(vault=200_000)
        tables = await night.play(floor)
        left = await unfinished.leave_all(floor)
        live = [await night.begin_a_round(bots) for bots in tables]
        remembered = {"path": "/vault/deposits", "body": {"amount": 7}, "key": "remembered"}
        last = await floor.owner.post(**remembered)
        house = {
            "at": clock.now(),
            "key": (await floor.nobody.send("GET", "/key")).text,
            "tokens": {role: getattr(floor, role).token for role in ("owner", *ROLES)},
            "remembered": [remembered, last],
            "live": live,
            "unfinished": left,
            "answers": [
                [role, path, await getattr(floor, role).get(path)]
                for role, path in await _reads(floor, live, last["position"])
            ],
        }
        await _require_everything(floor)
        await take(floor.node.installation, server.service_url, (), backup := io.BytesIO())
        for name, content in {
            "backup": gzip.decompress(backup.getvalue()),  # To be packed tighter.
            "export.jsonl": (await floor.auditor.send("GET", "/export")).content,
            "receipts.json": json.dumps(await receipts_of(floor)).encode(),
            "papers.json": json.dumps(await papers_of(floor)).encode(),
            "openapi.json": (await floor.http.get(f"{floor.url}/openapi.json")).content,
            "house.json": json.dumps(house).encode(),
            "schema.json": json.dumps(await schema_of(server.owner_url)).encode(),
            "commands.json": json.dumps(described(main)).encode(),
        }.items():
            (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


async def _reads(floor, live, position):
    reports = [f"/reports/edge?by={by}&min_position={position}" for by in ("game", "bet", "player")]
    books = ["/players", "/tokens", "/days", "/approvals", "/reports/trial-balance", *reports]
    books += ["/staff", "/controls", "/settings", "/settings/accounts", "/imports", "/witnesses", "/tables?all=true"]
    books += ["/tills", "/tills?status=closed", "/cage/accounts", "/cage/transactions", "/reports/cage", "/notices"]
    books += ["/rounds", "/reports/revenue", "/reports/exceptions"]
    hands = [f"/tables/{table}?as={(await floor.view(table))['seats'][0]['player']}" for table in live]
    return [*(("owner", path) for path in books), *(("client", path) for path in hands)]


async def _require_everything(floor):
    """What the night leaves out, no later release is held to."""
    types = {type for (type,) in await floor.sql("SELECT DISTINCT type FROM events")}
    missing = [type for type in EVENT_TYPES.keys() - types - NOT_IN_ONE_NIGHT if type.partition(".")[0] not in GAMES]
    missing += [table for table in SERVICE_PRIVILEGES if not await floor.sql(f"SELECT FROM {table} LIMIT 1")]
    missing += set(RECORD_KINDS) - {kind for (kind,) in await floor.sql("SELECT DISTINCT kind FROM records")}
    if missing:
        raise click.ClickException(f"The night lacks these event types, records or tables: {sorted(missing)}")


write()
