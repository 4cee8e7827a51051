import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import stat
from urllib.parse import urlsplit

import asyncpg
import pytest

from bryony_service.usecases.seed_files import shipped_seed
from tests.conftest import scratch_database
from tests.docs.examples import ROOT, Step
from tests.floor import Caller, code, eventually
from tests.process import Service, bryony


async def test_the_embedded_house_outlives_a_kill_of_either_process(tmp_path):
    async with Service(tmp_path / "house") as service, service.floor() as floor:
        assert stat.S_IMODE((service.folder / "owner.token").stat().st_mode) == 0o600
        await floor.staffed()
        player = await floor.player(100)
        table = await floor.table("roulette", player)
        first = await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 5}, key="k")
        await service.kill()
        await service.start()
        assert await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 5}, key="k") == first

        (pid_file,) = service.folder.glob("**/postmaster.pid")
        killed = pid_file.read_text().split()[0]
        os.kill(int(killed), signal.SIGKILL)

        async def back():
            with contextlib.suppress(FileNotFoundError):
                restarted = pid_file.read_text().split()[:1] != [killed]
                return restarted and (await floor.http.get(f"{service.url}/healthz")).is_success

        await eventually(back, 60)
        await floor.bet(table, player)
        assert await floor.balance(player) == 95

        async with floor.auditor.stream(f"/tables/{table}/stream") as messages:
            await anext(messages)
            assert await service.stop() == 0
        assert not pid_file.exists()
    assert all(json.loads(line)["level"] for line in service.log.read_text().splitlines())


async def test_a_lost_owners_token_is_replaced_while_the_house_is_open_or_shut(tmp_path):
    folder = tmp_path / "house"
    async with Service(folder) as service, service.floor() as floor:
        second = Caller(floor.http, (await bryony("owner-token", "--data", folder)).stdout.strip())
        assert (await second.get("/me"))["role"] == "owner"
        assert code(await floor.owner.send("GET", "/me")) == (401, "unauthorized")
    third = await bryony("owner-token", env={"BRYONY_DATA": str(folder)})
    assert third.stdout == (folder / "owner.token").read_text() != second.token + "\n"


async def test_an_outside_database_is_migrated_by_its_owner_and_served_by_a_restricted_role(postgres, tmp_path):
    async with scratch_database(postgres, migrated=False) as urls:
        early = await bryony("serve", "--data", tmp_path / "a", "--port", 0, "--database-url", urls.service)
        assert (early.returncode, "bryony migrate" in early.stderr) == (1, True)
        grant = "migrate", "--database-url", urls.owner, "--grant", urlsplit(urls.service).username
        assert [done.returncode for done in await asyncio.gather(bryony(*grant), bryony(*grant))] == [0, 0]
        for url, warned in ((urls.service, False), (urls.owner, True)):
            async with Service(tmp_path / "a", env={"BRYONY_DATABASE_URL": url}) as service, service.floor() as floor:
                await floor.owner.post("/players", {"name": "Guest"})
            assert ("could change events" in service.log.read_text()) == warned

        connection = await asyncpg.connect(urls.owner)
        await connection.execute("UPDATE alembic_version SET version_num = '9999'")
        await connection.close()
        late = await bryony("serve", "--data", tmp_path / "a", "--port", 0, "--database-url", urls.service)
        assert (late.returncode, "newer than this release" in late.stderr) == (1, True)


@pytest.mark.parametrize("trouble", ["port", "unreachable", "nonsense"])
async def test_a_start_that_cannot_work_says_why_without_a_traceback(tmp_path, trouble):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        flags = {
            "port": ("--port", taken.getsockname()[1]),
            "unreachable": ("--port", 0, "--database-url", f"postgresql://u:hush@127.0.0.1:{deaf.getsockname()[1]}/x"),
            "nonsense": ("--port", 0, "--database-url", "mysql://u:hush@127.0.0.1/x"),
        }[trouble]
        failed = await bryony("serve", "--data", tmp_path, *flags)
    assert (failed.returncode, failed.stderr.startswith("Error: Cannot"), "hush" in failed.stderr) == (1, True, False)


async def test_the_demo_plays_every_table_balances_its_books_and_is_audited_as_the_readme_shows(tmp_path, monkeypatch):
    played = await bryony("demo", "--data", tmp_path / "night", "--port", 0, "--rounds", 1, "--exit")
    assert played.returncode == 0, played.stderr
    assert ["Sum", "0"] in [line.split() for line in played.stdout.splitlines()]
    assert "The luck leaves out counted tables and outside games." in played.stdout
    monkeypatch.chdir(tmp_path / "night/audit")
    shown = dict(re.findall(r"^\$ bryony (verify .*)\n((?:[^$`\n].*\n)+)", (ROOT / "README.md").read_text(), re.M))
    assert len(shown) == 2
    assert re.search(r"biased_throws of 1,750 at \d+, by Mallory", played.stdout)
    assert "Drawn with a trusted witness's share: 1 round." in played.stdout
    for command, output in shown.items():
        repeated = await bryony(*command.split())
        assert f"$ bryony {command}\n{repeated.stdout.partition('Not checked')[0]}" in played.stdout
        # Ids and counts differ from night to night, and plurals with them.
        for line in re.sub(r"\S*\d\S*|exception,|(?<=closed day)s", "…", output).splitlines():
            assert Step(None, command, line).printed(repeated.stdout), repeated.stdout
    async with Service(tmp_path / "night") as service, service.floor() as floor:
        rows = (await floor.owner.get("/reports/edge", by="game"))["rows"]
        assert {row["game"] for row in rows} >= {
            "counted",
            "outside",
            *(table.game for table in shipped_seed("longest_night").tables),
        }
        # After a zero, a wheel's timer spins once more for its prisoners, if the night lasts that long.
        opened = (await floor.owner.get("/events", type="round.opened", limit=1000))["events"]
        sequels = {event["round"] for event in opened if event["data"].get("prisoners")}
        witnessed = (await floor.owner.get("/events", type="round.witnessed"))["events"]
        shares = [event for event in witnessed if event["round"] not in sequels]
        assert len(shares) == sum(table.witnessed for table in shipped_seed("longest_night").tables) > 0
        tills = (await floor.owner.get("/tills", status="closed"))["tills"]
        assert [till["closes"][0]["difference"] for till in tills] == [-5, 0]


async def test_the_demo_stays_out_of_a_real_house(tmp_path):
    (tmp_path / "secret.key").write_text("00" * 32)
    refused = await bryony("demo", "--data", tmp_path, "--port", 0, "--exit")
    assert (refused.returncode, "real house" in refused.stderr) == (1, True)
