import asyncio
import os
import stat
import subprocess

from bryony_service.postgres.embedded import EmbeddedServer, find_programs
from tests.floor import Urls, serve
from tests.process import BRYONY, Service, bryony


async def test_an_open_embedded_house_moves_to_an_outside_server_of_another_version_and_back(tmp_path, monkeypatch):
    old, held, file = tmp_path / "old", tmp_path / "held", tmp_path / "night.gz"
    held.mkdir()
    async with Service(old, "--backup-dir", held) as service, service.floor() as floor:
        await floor.staffed()
        anne = await floor.player(100, "Anne")
        await floor.bet(await floor.table("roulette", anne), anne)
        taken = await bryony("backup", file, "--data", old)
        assert (taken.returncode, stat.S_IMODE(file.stat().st_mode)) == (0, 0o600), taken.stderr
        await floor.manager.post("/days/current/close")
    assert len(list(held.glob("main-*.backup.gz"))) == 1

    major = int((old / "postgres" / "PG_VERSION").read_text())
    with monkeypatch.context() as patch:
        if os.environ.get("CI"):  # Another version may have to be downloaded.
            patch.setenv("BRYONY_POSTGRES", str(find_programs(16 if major == 17 else 17).bin))
        (outside := EmbeddedServer(tmp_path / "outside")).start()
    try:
        new = tmp_path / "new"
        there = "--data", new, "--database-url", outside.owner_url, "--grant", outside.service_role
        moved = await bryony("restore", file, *there, "--secret-file", old / "secret.key")
        assert moved.returncode == 0, moved.stderr
        for told in ("Voided 1 unended round", "Tokens revoked since", "People erased since"):
            assert told in moved.stdout
        assert stat.S_IMODE((new / "secret.key").stat().st_mode) == 0o600
        (new / "owner.token").write_text(floor.owner.token)
        async with serve(new, Urls(outside.service_url, outside.owner_url, outside.superuser_url)) as again:
            assert await again.with_tokens_of(floor).balance(anne) == 100
            await again.cashier.post(f"/players/{anne}/buy-ins", {"amount": 5})

        out = [*BRYONY, "backup", "-", "--data", new, "--database-url", outside.service_url]
        back = [*BRYONY, "restore", "-", "--data", tmp_path / "fresh", "--secret-file", old / "secret.key"]
        with subprocess.Popen(out, stdout=subprocess.PIPE) as piping:
            await asyncio.to_thread(subprocess.run, back, stdin=piping.stdout, check=True)
    finally:
        outside.stop()
    (tmp_path / "fresh" / "owner.token").write_text(floor.owner.token)
    async with Service(tmp_path / "fresh") as service, service.floor() as fresh:
        assert await fresh.with_tokens_of(floor).balance(anne) == 105


async def test_after_any_other_rewind_one_command_voids_the_rounds_of_every_house(database, tmp_path):
    async with serve(tmp_path, database) as floor:
        await floor.staffed()
        await floor.node.found("annex", lambda _: None)
        anne = await floor.player(100)
        table = await floor.table("roulette", anne)
        await floor.table("merelon")
        await floor.bet(table, anne)
        shown = (await floor.view(table))["round"]

    done = await bryony("after-rewind", "--data", tmp_path, "--database-url", database.service)

    assert done.returncode == 0, done.stderr
    annex, main = done.stdout.splitlines()[:2]
    assert annex.endswith("Voided 0 unended rounds.") and main.endswith("Voided 2 unended rounds.")
    async with serve(tmp_path, database) as again:
        assert (await again.with_tokens_of(floor).auditor.get(f"/rounds/{shown}"))["phase"] == "void"
        assert await again.balance(anne) == 100


async def test_a_backup_or_restore_that_cannot_work_says_why_and_leaves_nothing(floor, tmp_path):
    file, new, stranger = tmp_path / "night.gz", tmp_path / "new", tmp_path / "stranger.key"
    here = "--data", floor.folder, "--database-url", floor.database.service
    stranger.write_text("00" * 32)
    assert (await bryony("backup", file, *here)).returncode == 0
    before = sorted(tmp_path.rglob("*"))
    for arguments, cause in [
        (("backup", tmp_path / "x.gz", *here, "--house", "attic"), "no house 'attic'"),
        (("backup", tmp_path / "x.gz", "--data", floor.folder), "no embedded database"),
        (("backup", floor.folder / "secret.key", *here), "would replace the secret"),
        (("backup", tmp_path / "unmounted" / "x.gz", *here), "no folder"),
        (("restore", file, "--data", new), "--secret-file"),
        (("restore", file, "--data", new, "--secret-file", stranger), "another secret"),
        (("restore", file, *here), "never overwrites"),
    ]:
        failed = await bryony(*arguments)
        assert (failed.returncode, cause in failed.stderr, "Traceback" in failed.stderr) == (1, True, False), failed
    assert sorted(tmp_path.rglob("*")) == before


async def test_serving_does_not_begin_without_the_folder_for_backups(tmp_path):
    failed = await bryony("serve", "--data", tmp_path / "house", "--port", 0, "--backup-dir", tmp_path / "unmounted")
    assert (failed.returncode, "does not exist" in failed.stderr, list(tmp_path.iterdir())) == (2, True, [])
