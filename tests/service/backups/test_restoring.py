import asyncio
import gzip
import io
import json
import zlib

import asyncpg
import pytest

from bryony_domain.house.roles import OPERATOR
from bryony_migrations import REVISIONS, SERVICE_PRIVILEGES
from bryony_service.audit.verification import verify
from bryony_service.backups import restoring
from bryony_service.backups.files import BackupError, BackupReader
from bryony_service.backups.restoring import STAGING, examine, restore
from bryony_service.backups.taking import take
from bryony_service.base.installation import Installation, InstallationError
from bryony_service.postgres import schema
from tests.conftest import scratch_database
from tests.databases import connected
from tests.floor import code, serve
from tests.service.web.console.accounts import accept, at_work, join
from tests.service.web.console.browsing import browsing
from tests.wall_clock import WallClock

AWKWARD = 'Zoë \\. "\\N" 🎭'


@pytest.fixture
async def spare(postgres):
    async with scratch_database(postgres) as urls:
        yield urls


async def backup_of(floor, *houses):
    file = io.BytesIO()
    await take(floor.node.installation, floor.database.service, houses, file)
    return file


async def restored(file, floor, into, *houses, **options):
    examine(file, floor.node.installation)
    return await restore(file, floor.node.installation, into.owner, houses, **options)


async def sql(urls, statement):
    async with connected(urls.superuser) as connection:
        return [tuple(row) for row in await connection.fetch(statement)]


async def is_untouched(urls):
    rows = [await sql(urls, f"SELECT FROM {table}") for table in SERVICE_PRIVILEGES if table != "alembic_version"]
    return not any(rows) and not await sql(urls, f"SELECT FROM pg_namespace WHERE nspname = '{STAGING}'")


async def verdict_on(floor, since=None):
    export, key = await floor.auditor.send("GET", "/export"), await floor.nobody.send("GET", "/key")
    return verify(io.BytesIO(export.content), key.text, since)


async def test_an_open_till_comes_back_with_its_name_its_cash_and_its_slips(floor, spare):
    till = (await floor.cashier.post("/tills", {"name": AWKWARD, "float": 500}))["id"]
    await floor.cashier.post("/chips/sales", {"amount": 70, "tender": "card", "slip": "A1042"})
    await restored(await backup_of(floor), floor, spare)
    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        assert (await again.manager.get(f"/tills/{till}"))["name"] == AWKWARD
        assert (await again.manager.get("/cage/transactions", till=till))["transactions"][0]["slip"] == "A1042"
        assert (await again.cashier.post(f"/tills/{till}/close", {"counted": 500}))["difference"] == 0
        assert (await verdict_on(again)).sound


async def test_a_house_comes_back_with_its_currency_its_staff_and_its_register(floor, spare):
    await floor.manager.patch("/settings", {"currency": "EUR", "decimals": 2})
    await floor.owner.patch("/controls", {"retention_days": 30})
    await join(floor, AWKWARD)
    invited = await floor.owner.post("/staff", {"name": "Ned", "role": "dealer"})
    gone = await floor.player(150, "Ivy Lane", ref="M-1041", born="1990-02-28")
    await floor.cashier.post(f"/players/{gone}/self-exclusions", {"days": 365})
    await floor.manager.post(f"/players/{gone}/erasure")
    paths = ("/settings", "/controls", "/staff", f"/players/{gone}")
    before = [await floor.auditor.get(path) for path in paths]
    assert (before[0]["currency"], before[-1]["name"]) == ("EUR", "Ivy Lane")

    await restored(await backup_of(floor), floor, spare)

    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        assert [await again.auditor.get(path) for path in paths] == before
        async with at_work(again, AWKWARD), browsing(again) as browser:
            assert (await accept(browser, invited["invitation"])).url.path == "/console/account"
        refused = await again.cashier.send("POST", "/players", {"name": "Ivy", "ref": "M-1041"})
        assert code(refused) == (409, "self_excluded")
        assert (await verdict_on(again)).sound


async def test_a_house_comes_back_with_its_tokens_names_notes_keys_and_reports(floor, spare):
    zoe = await floor.player(100, AWKWARD, ref="z")
    paid = {"amount": 5, "note": "Paid in \\ coin"}
    first = await floor.cashier.post(f"/players/{zoe}/buy-ins", paid, key="once")
    table = await floor.table("roulette", zoe, chance="recorded")
    await floor.dealer.post(
        f"/tables/{table}/moves", {"player": zoe, "move": {"type": "bet", "kind": "red", "amount": 10}}
    )
    await floor.spin(table, 2)
    gone = await floor.token("cashier")
    await floor.owner.delete(f"/tokens/{gone.id}")
    edge = await floor.auditor.get("/reports/edge", by="game", min_position=await floor.size())
    file = await backup_of(floor)

    await restored(file, floor, spare)

    saved = {table.table for table, _ in BackupReader(file).tables(floor.node.installation.backup_key)}
    assert saved == SERVICE_PRIVILEGES.keys() - {"alembic_version"}
    for kept in ("people", "notes", "credentials", "requests", "edge"):
        rows = await sql(floor.database, f"SELECT * FROM {kept}")
        assert rows and set(rows) == set(await sql(spare, f"SELECT * FROM {kept}"))
    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        assert await again.cashier.post(f"/players/{zoe}/buy-ins", paid, key="once") == first
        player = await again.cashier.get(f"/players/{zoe}")
        assert (player["name"], player["balance"]) == (AWKWARD, 100 + 5 - 10)
        assert (await again.auditor.get("/reports/edge", by="game"))["rows"] == edge["rows"]
        assert code(await again.nobody.send("GET", "/me", headers=gone.headers)) == (401, "unauthorized")
        assert (await verdict_on(again)).sound


async def test_a_backup_taken_during_play_is_one_moment_with_all_that_was_answered(floor, spare):
    players = [await floor.player(0) for _ in range(4)]
    answered, playing = [], True

    async def buy_in(player):
        while playing:
            answered.append((await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1}))["position"])

    async with asyncio.TaskGroup() as group:
        for player in players:
            group.create_task(buy_in(player))
        while len(answered) < 20:
            await asyncio.sleep(0.01)
        before = max(answered)
        file = await backup_of(floor)
        playing = False

    (house,) = await restored(file, floor, spare)  # Which holds every table against the log.
    assert before <= house.size < max(answered)


async def test_every_unended_round_is_voided_and_a_kept_checkpoint_shows_the_fork(floor, spare):
    anne, bob = await floor.player(100), await floor.player(100)
    staked, empty = await floor.table("roulette", anne), await floor.table("roulette")
    cups = await floor.table("liars_dice", anne, bob, stake=10)
    await floor.bet(staked, anne, amount=30)
    for player in (anne, bob):
        await floor.move(cups, player, {"type": "enter"})
    await floor.dealer.post(f"/tables/{cups}/deal")
    live = {table: await floor.view(table) for table in (staked, empty, cups)}
    file = await backup_of(floor)
    await floor.dealer.post(f"/tables/{staked}/deal")  # Its seed is now known.
    kept = (await floor.nobody.send("GET", "/checkpoint")).text

    (house,) = await restored(file, floor, spare)

    assert (house.rounds, house.day_closed) == (3, False)
    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        voids = await again.events(type="round.voided")
        assert {(void["round"], void["actor"], void["data"]["cause"]) for void in voids} == {
            (view["round"], OPERATOR, "rewind") for view in live.values()
        }
        for table, view in live.items():
            assert (await again.view(table))["commitment"] != view["commitment"]
        assert (await again.balance(anne), await again.balance(bob)) == (100, 100)
        while await again.size() <= int(kept.splitlines()[1]):
            await again.player()
        assert (await verdict_on(again, BackupReader(file).heading.checkpoints["main"])).sound
        assert (await verdict_on(again, kept)).problem.code == "fork"


async def test_a_missed_cut_off_closes_the_day_but_no_timer_plays_a_round(database, spare, tmp_path, monkeypatch):
    wall = WallClock(monkeypatch, "2026-12-21T20:00")
    async with serve(tmp_path, database) as floor:
        await floor.staffed()
        anne = await floor.player(100)
        await floor.bet(await floor.table("roulette", anne, betting_seconds=30), anne)
        file = await backup_of(floor)

    (house,) = await restored_slowly(file, floor, spare, wall, monkeypatch)

    assert house.day_closed
    after = await sql(spare, f"SELECT type FROM events WHERE position > {house.size} ORDER BY position")
    assert after == [("day.closed",), ("round.voided",), ("round.opened",)]


async def restored_slowly(file, floor, into, wall, monkeypatch):
    """Three days later, and with an hour gone between the node's start and the voids."""
    inspect = restoring.inspect

    async def slowly(*arguments):
        wall.set("2026-12-24T21:00")
        return await inspect(*arguments)

    wall.set("2026-12-24T20:00")
    monkeypatch.setattr(restoring, "inspect", slowly)
    return await restored(file, floor, into)


async def test_one_house_is_restored_beside_others_and_none_is_overwritten(floor, spare):
    await floor.node.found("annex", lambda _: None)
    assert list(BackupReader(await backup_of(floor, "annex")).heading.checkpoints) == ["annex"]
    file = await backup_of(floor)

    await restored(file, floor, spare, "main")
    with pytest.raises(BackupError, match="a house main here already"):
        await restored(file, floor, spare)
    with pytest.raises(BackupError, match="no house 'attic'"):
        await restored(file, floor, spare, "attic")
    assert await sql(spare, "SELECT DISTINCT house FROM events") == [("main",)]
    await restored(file, floor, spare, "annex")
    assert await sql(spare, "SELECT house FROM heads ORDER BY house") == [("annex",), ("main",)]


async def test_a_backup_does_not_join_houses_that_have_another_secret(floor, spare, tmp_path):
    await floor.node.found("annex", lambda _: None)
    async with serve(tmp_path / "stranger", spare):
        with pytest.raises(InstallationError, match="not the secret"):
            await restored(await backup_of(floor, "annex"), floor, spare)


async def test_books_that_do_not_follow_from_their_log_are_restored_only_on_request(floor, spare):
    anne = await floor.player(100)
    await floor.bet(await floor.table("roulette", anne), anne, amount=10)
    await floor.node.found("annex", lambda _: None)
    await floor.sql("UPDATE balances SET balance = 900 WHERE account = $1", f"player:{anne}")
    file = await backup_of(floor)
    await sql(
        spare, f"CREATE SCHEMA {STAGING} AUTHORIZATION {spare.owner.split('//')[1].split(':')[0]}"
    )  # As a kill leaves it.

    with pytest.raises(BackupError, match="holds 900; the log gives 90"):
        await restored(file, floor, spare)
    assert await is_untouched(spare)  # Not even the annex, which was sound and came first.
    assert [house.house for house in await restored(file, floor, spare, replay=False)] == ["annex", "main"]
    async with connected(spare.owner) as connection:
        assert await connection.fetchval("SELECT balance FROM balances WHERE account = $1", f"player:{anne}") == 100


async def test_a_head_that_the_house_did_not_seal_is_not_backed_up(floor):
    await floor.sql("UPDATE heads SET size = size - 1")
    with pytest.raises(BackupError, match="seal on the log of main is wrong"):
        await backup_of(floor)


async def test_an_older_backup_goes_through_the_migrations_after_its_rows_are_loaded(floor, spare, monkeypatch):
    await floor.player(name="anne")
    file = await backup_of(floor)
    upgrade, asked = schema.upgrade, []

    async def with_a_later_revision(url, revision="head"):
        asked.append(revision)
        await upgrade(url, revision)
        if revision == "head":
            connection = await asyncpg.connect(url)
            await connection.execute("UPDATE people SET name = upper(name)")
            await connection.close()

    monkeypatch.setattr(schema, "REVISIONS", (*REVISIONS, "next"))
    monkeypatch.setattr(schema, "upgrade", with_a_later_revision)
    await restored(file, floor, spare)
    assert asked == [REVISIONS[-1], "head"]
    assert await sql(spare, "SELECT name FROM people") == [("ANNE",)]


def flipped(packed):
    """With a byte changed near its middle. A few flips only point to another copy of the same text, and harm nothing."""
    for at in range(len(packed) // 2, len(packed)):
        spoiled = packed[:at] + bytes([packed[at] ^ 0xFF]) + packed[at + 1 :]
        try:
            gzip.decompress(spoiled)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return spoiled
    raise AssertionError("No flip damages it.")


async def test_a_file_that_is_not_whole_or_not_ours_is_refused_with_its_cause(floor, tmp_path):
    await floor.player(name="Anne")
    whole = (await backup_of(floor)).getvalue()
    text = gzip.decompress(whole)
    export = (await floor.auditor.send("GET", "/export")).content
    await floor.sql("UPDATE alembic_version SET version_num = '9999'")
    spoiled = [
        *((whole[:length], "cut short") for length in (10, len(whole) // 2, len(whole) - 1)),
        (gzip.compress(text[: text.rindex(b'{"mac"')]), "cut short"),
        (flipped(whole), "damaged"),
        (gzip.compress(text.replace(b"Anne", b"Anna")), "changed since it was written"),
        (gzip.compress(text.replace(f"\t{floor.dealer.id}\t".encode(), b"\ttok_owner\t")), "changed since"),
        (whole + whole, "changed since it was written"),
        *((other, "not a backup") for other in (b"", text, export, gzip.compress(export), gzip.compress(b"\xff\n"))),
        (gzip.compress(json.dumps({"backup": 2}).encode() + b"\n"), "only a later release"),
        ((await backup_of(floor)).getvalue(), "revision 9999, newer than this release"),
    ]
    for content, cause in spoiled:
        with pytest.raises(BackupError, match=cause):
            examine(io.BytesIO(content), floor.node.installation)
    with pytest.raises(BackupError, match="another secret"):
        examine(io.BytesIO(whole), Installation.open(tmp_path / "stranger", create=True))
