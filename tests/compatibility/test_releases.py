"""Whatever an earlier release stored or offered, this one reads and offers too. docs/compatibility.md has the rules."""

import contextlib
import gzip
import io
import json
import subprocess
from itertools import chain
from pathlib import Path

import pytest

from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.upgrades import newest
from bryony_service.audit.inspection import inspect
from bryony_service.audit.verification import verify
from bryony_service.backups.restoring import examine, load, restore
from bryony_service.base import clock
from bryony_service.base.installation import Installation
from bryony_service.cli import main
from bryony_service.node import upgrade
from bryony_service.witness import checks
from tests.compatibility.interfaces import Api, CommandLine, breaks, described
from tests.compatibility.night import finish_the_round
from tests.compatibility.tables import schema_of
from tests.compatibility.unfinished import finish_all
from tests.conftest import scratch_database
from tests.contract import document
from tests.databases import connected, waiting_on_locks
from tests.floor import Caller, serve
from tests.process import BRYONY
from tests.wall_clock import WallClock
from tests.witnesses import bryony

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def kept(release, name):
    return json.loads(gzip.decompress((release / f"{name}.json.gz").read_bytes()))


def events_of(release):
    return [json.loads(line) for line in gzip.decompress((release / "export.jsonl.gz").read_bytes()).splitlines()[1:]]


def installed(release, folder):
    (folder / "owner.token").write_text(kept(release, "house")["tokens"]["owner"])
    (folder / "secret.key").write_bytes((release / "secret.key").read_bytes())
    return Installation.open(folder, create=False)


def as_far_as_known(now, then):
    """An answer, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as_known(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as_known, now, then))
    return now


def test_the_newest_fixtures_hold_every_game_settled_and_live():
    events = events_of(RELEASES[-1])
    games = {event["stream"]: event["data"]["game"] for event in events if event.get("type") == "table.opened"}
    settled = {event["data"]["game"] for event in events if event.get("type") == "round.settled"}
    assert settled == {games[table] for table in kept(RELEASES[-1], "house")["live"]} <= set(GAMES)
    assert settled and any("withheld" in event for event in events)


@each_release
def test_its_export_is_still_sound(release):
    with (release / "export.jsonl.gz").open("rb") as export:
        verdict = verify(export, kept(release, "house")["key"])
    assert (verdict.problem, verdict.size) == (None, len(events_of(release)))


@each_release
def test_its_receipts_are_still_sound_and_hold_each_of_its_games(release):
    key, receipts = kept(release, "house")["key"], kept(release, "receipts")
    for round, receipt in receipts.items():
        verdict = verify(io.BytesIO(receipt.encode()), key)
        assert (verdict.problem, verdict.round) == (None, round)
    games = {
        event["round"]: event["data"]["game"] for event in events_of(release) if event.get("type") == "round.opened"
    }
    assert {games[round] for round in receipts} == set(games.values())


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
def test_its_closes_reports_schedule_and_shares_still_agree_with_its_export(release, tmp_path):
    papers = {flag: [] for flag in kept(release, "papers")}
    for flag, texts in kept(release, "papers").items():
        for number, text in enumerate(texts):
            (file := tmp_path / f"{flag.strip('-')}{number}").write_bytes(text.encode())
            papers[flag].append(f"{flag}={file}")
    export, once_each = (release / "export.jsonl.gz", "--key", kept(release, "house")["key"]), papers.pop("--since")
    result = bryony("verify", *export, *chain(*papers.values()))
    assert (result.exit_code, result.stdout.count("agrees with the log")) == (0, len(papers["--against"])), (
        result.output
    )
    for since in once_each:
        result = bryony("verify", *export, since)
        assert result.exit_code == 0, result.output


async def load_unmigrated(release, folder, url):
    """Gives its checkpoint."""
    with (release / "backup.gz").open("rb") as file:
        installation = installed(release, folder)
        checkpoint = examine(file, installation).checkpoints["main"]
        await load(file, installation, url)
    return checkpoint


@contextlib.asynccontextmanager
async def served(release, folder, database):
    async with serve(folder, database) as floor:
        for role, token in kept(release, "house")["tokens"].items():
            setattr(floor, role, Caller(floor.http, token))
        yield floor


async def answers_as_before(floor, house):
    for role, path, then in house["answers"]:
        then.pop("deadline", None)  # Clocks start again with the service.
        assert as_far_as_known(await getattr(floor, role).get(path), then) == then, path
    request, answer = house["remembered"]
    assert await floor.owner.post(**request) == answer


async def plays_on(floor, house):
    for table in house["live"]:
        round = (await floor.view(table))["round"]
        await finish_the_round(floor, table)
        assert (await floor.auditor.get(f"/rounds/{round}"))["phase"] == "settled"


async def is_sound(floor, house, checkpoint):
    assert (await inspect(await floor.node.house("main"))).differences == []
    export = io.BytesIO((await floor.auditor.send("GET", "/export")).content)
    assert verify(export, house["key"], since=checkpoint).problem is None


@each_release
async def test_its_database_is_migrated_served_and_played_on(release, postgres, tmp_path, monkeypatch):
    house = kept(release, "house")
    monkeypatch.setattr(clock, "now", lambda: house["at"])
    monkeypatch.setattr(checks, "RELEASE", "the next")  # The version is raised only when that is released.
    async with scratch_database(postgres, migrated=False) as database:
        checkpoint = await load_unmigrated(release, tmp_path, database.owner)
        assert await schema_of(database.owner) == kept(release, "schema"), "a released migration has been changed"
        await upgrade.migrate(database.owner, postgres.service_role)
        async with served(release, tmp_path, database) as floor:
            await answers_as_before(floor, house)
            await finish_all(floor, house.get("unfinished", {}))

        WallClock(monkeypatch, "2025-06-21T20:00")
        async with floor.another_node() as floor:
            await plays_on(floor, house)
            assert await floor.node.houses["main"].writer.read(lambda books: books.house.versions) == newest()
            raised = [event["position"] for event in await floor.events(type="house.versions_raised")]
            assert len(raised) <= 1 and all(position > len(events_of(release)) for position in raised)
            await is_sound(floor, house, checkpoint)


@pytest.mark.parametrize(
    ("lock", "stopped_at"),
    [
        ("LOCK events IN ACCESS SHARE MODE", ""),
        ("SELECT FROM requests WHERE house = 'main' FOR UPDATE", "SET seal"),
    ],
    ids=["migrating", "sealing"],
)
async def test_a_first_start_that_is_killed_half_way_loses_nothing(postgres, tmp_path, monkeypatch, lock, stopped_at):
    release, house = RELEASES[0], kept(RELEASES[0], "house")
    monkeypatch.setattr(clock, "now", lambda: house["at"])
    async with scratch_database(postgres, migrated=False) as database:
        checkpoint = await load_unmigrated(release, tmp_path, database.owner)
        if stopped_at:
            await upgrade.migrate(database.owner)
        before = await schema_of(database.owner)
        async with connected(database.owner) as holder, holder.transaction():
            await holder.execute(lock)
            command = [*BRYONY, "serve", "--data", tmp_path, "--port", "0", "--database-url", database.owner]
            with subprocess.Popen(command) as node:
                try:
                    await waiting_on_locks(database, statement=stopped_at)
                finally:
                    node.kill()
        assert await schema_of(database.owner) == before

        await upgrade.migrate(database.owner, postgres.service_role)
        async with served(release, tmp_path, database) as floor:
            await answers_as_before(floor, house)
            await is_sound(floor, house, checkpoint)


@each_release
async def test_its_backup_is_restored(release, database, tmp_path):
    with (release / "backup.gz").open("rb") as file:
        (restored,) = await restore(file, installed(release, tmp_path), database.owner)
    assert restored.size == len(events_of(release))
    assert restored.rounds >= len(kept(release, "house")["live"])


@each_release
def test_nothing_that_its_api_offered_is_broken(release):
    assert breaks(Api(kept(release, "openapi")), Api(document())) == []


@each_release
def test_nothing_that_its_command_line_offered_is_broken(release):
    assert breaks(CommandLine(kept(release, "commands")), CommandLine(described(main))) == []
