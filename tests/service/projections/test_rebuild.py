import asyncio

import pytest

from bryony_domain.ledger.refusals import Refusal
from bryony_service.projections import cursors, rebuild
from bryony_service.store import repair
from tests.floor import eventually
from tests.process import bryony


@pytest.fixture(autouse=True)
def short_slices(monkeypatch):
    monkeypatch.setattr(cursors, "SLICE", 7)
    monkeypatch.setattr(rebuild, "SWEEP", 5)


@pytest.fixture
async def house(floor):
    """Ten coins lost on each of five spins, and a live round of Liar's Dice."""
    floor.anne, shill = await floor.player(10**6), await floor.player(house=True)
    floor.wheel = await floor.table("roulette", floor.anne, chance="recorded")
    for pocket in range(1, 6):
        await lose(floor, floor, pocket)
    cups = await floor.table("liars_dice", floor.anne, shill)
    for player in (floor.anne, shill):
        await floor.move(cups, player, {"type": "enter"})
    await floor.dealer.post(f"/tables/{cups}/deal")
    return floor


async def lose(floor, house, pocket):
    await floor.bet(house.wheel, house.anne, "straight", 10, [0])
    return (await floor.spin(house.wheel, pocket))["position"]


async def everything(house):
    size = await house.size()
    queries = [("edge", {"by": by}) for by in ("game", "table", "bet", "player", "dealer", "day")]
    queries += [(name, {}) for name in ("house", "luck", "standings", "alerts")] + [("faces", {"table": house.wheel})]
    return [await house.auditor.get(f"/reports/{name}", min_position=size, **query) for name, query in queries]


async def generations(house):
    return {row[0] for row in await house.sql("SELECT generation FROM edge UNION SELECT generation FROM watches")}


def differences(house):
    return rebuild.differences(house.node.database, "main")


async def test_rows_that_were_edited_are_named_and_a_rebuild_mends_them(house):
    before = await everything(house)
    assert await differences(house) == []
    await house.sql("UPDATE edge SET house_win = 0 WHERE grouping = 'table'")
    await house.sql("UPDATE edge SET key = 'red' WHERE grouping = 'bet'")
    await house.sql("UPDATE watches SET state = '{}' WHERE id = $1", house.wheel)
    found = await differences(house)
    assert [(fault.split()[1:4], fault.rpartition(") ")[2]) for fault in found[-1:]] == [
        (["monitor", "(table,", f"{house.wheel})"], "differs from the log.")
    ]
    assert [fault.rpartition(") ")[2] for fault in found[:-1]] == [
        "is not in the log.",
        "is missing.",
        "differs from the log.",
    ]
    assert await everything(house) != before
    await house.manager.post("/reports/rebuilds")
    assert await everything(house) == before
    assert await differences(house) == []
    assert await generations(house) == {2}


async def test_a_rebuild_that_is_asked_for_again_under_its_key_happens_once(house):
    assert await house.manager.post("/reports/rebuilds", key="once") == await house.manager.post(
        "/reports/rebuilds", key="once"
    )
    assert await generations(house) == {2}


async def test_play_goes_on_and_reports_are_whole_at_every_step_of_a_rebuild(house, monkeypatch):
    spins, advance = [1] * 5, rebuild.advance

    async def play_between_slices(*arguments):
        reached = await advance(*arguments)
        position = await house.size()
        if len(spins) < 12:
            position = await lose(house, house, len(spins))
            spins.append(1)
        (row,) = (await house.auditor.get("/reports/edge", min_position=position))["rows"]
        assert row["house_win"] == 10 * len(spins)
        return reached

    monkeypatch.setattr(rebuild, "advance", play_between_slices)
    assert await rebuild.rebuild(house.node.database, "main") == await house.size()
    assert len(spins) == 12
    assert await differences(house) == []


async def test_a_later_rebuild_takes_over_and_clears_away_what_an_earlier_one_left(house, monkeypatch):
    before, advance = await everything(house), rebuild.advance

    async def overtaken(database, name, cursor, size):
        if cursor.generation == 2 and cursor.position > 28:
            await rebuild.rebuild(database, name)
        return await advance(database, name, cursor, size)

    monkeypatch.setattr(rebuild, "advance", overtaken)
    with pytest.raises(Refusal, match="Another rebuild"):
        await rebuild.rebuild(house.node.database, "main")
    assert await everything(house) == before
    assert await generations(house) == {3}


async def test_a_slice_that_two_nodes_have_both_worked_out_is_counted_once(house):
    database = house.node.database
    await everything(house)
    await house.sql("UPDATE cursors SET next_generation = 2, next_position = 0")
    both = [cursors.advance(database, "main", cursors.Cursor(2, 0), 100) for _ in range(2)]
    assert set(await asyncio.gather(*both)) == {7, None}


async def test_two_nodes_follow_one_house_without_counting_twice(house, other):
    for spin in range(6, 21):
        position = await lose(other if spin % 2 else house, house, spin)
        reports = await asyncio.gather(
            *(node.auditor.get("/reports/edge", min_position=position) for node in (house, other))
        )
        assert [report["rows"][0]["house_win"] for report in reports] == [10 * spin] * 2
    assert await differences(house) == []


async def test_the_projections_catch_up_with_nobody_asking(house):
    size = await house.size()
    await eventually(lambda: house.sql("SELECT true FROM cursors WHERE position = $1", size))


async def test_the_command_rebuilds_a_house_that_is_being_served(house):
    before = await everything(house)
    await house.sql("DELETE FROM edge")
    await house.sql("UPDATE cursors SET position = position + 1000")
    done = await bryony("rebuild", "--data", house.folder, "--database-url", house.database.service)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"through position {await house.size()}" in done.stdout
    assert "already agreed with the log" in done.stdout
    assert await everything(house) == before


def mend(house):
    return repair.repair_books(house.node.database, "main", house.node.houses["main"].keys.seal)


async def state(house):
    return [await house.sql(f"SELECT * FROM {table} ORDER BY 2, 3") for table in ("balances", "records")]


async def test_balances_and_records_that_were_edited_are_put_back_as_the_log_has_them(house):
    before = await state(house)
    await house.sql("UPDATE balances SET balance = 1 WHERE account = 'vault'")
    await house.sql("DELETE FROM records WHERE kind = 'player' AND id = $1", house.anne)
    await house.sql("INSERT INTO records VALUES ('main', 'player', 'ply_ghost', '{}')")
    assert set(await mend(house)) == {("balance", "vault"), ("player", house.anne), ("player", "ply_ghost")}
    assert await state(house) == before


async def test_a_repair_takes_in_the_play_that_went_on_meanwhile(house, monkeypatch):
    lock_head = repair.lock_head

    async def after_another_spin(*arguments):
        await lose(house, house, 9)
        return await lock_head(*arguments)

    monkeypatch.setattr(repair, "lock_head", after_another_spin)
    await house.sql("UPDATE balances SET balance = 1 WHERE account = $1", f"bank:{house.wheel}")
    await mend(house)
    assert (await house.accounts())[f"bank:{house.wheel}"] == 10**6 + 60


@pytest.mark.parametrize("forged", ['"amount":2000000000', '"amount":'])
async def test_nothing_is_mended_from_a_log_that_was_edited(house, forged):
    before = await state(house)
    await house.sql(
        "UPDATE events SET line = replace(encode(line, 'escape'), $1, $2)::bytea",
        '"amount":1000000000',
        forged,
    )
    with pytest.raises(Refusal, match="nothing is rebuilt"):
        await mend(house)
    assert await state(house) == before
