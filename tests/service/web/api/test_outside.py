import asyncio
import csv
import io
import re

import pytest

from bryony_domain.core.times import later
from bryony_domain.tables.wallet import Ref
from bryony_service.base import clock
from bryony_service.usecases import outside_transactions
from bryony_service.usecases.call import Call
from bryony_service.usecases.outside import DebitRequest, debit_player
from bryony_service.writer.cache import Cache
from tests.floor import code
from tests.outside import Game
from tests.reconciling import assert_reconciles
from tests.service.web.api.test_cage import assert_sound


@pytest.fixture
async def game(floor):
    return await Game.open(floor, edge=400)


async def close_day(floor):
    day = (await floor.manager.get("/settings"))["day"]
    await floor.manager.post(f"/days/{day}/close")
    figures = (await floor.manager.get(f"/days/{day}"))["figures"]
    assert_reconciles(figures)
    return figures


async def test_a_night_at_an_outside_game_reaches_the_close_the_reports_and_the_statement(floor, game, monkeypatch):
    anne = await game.player(1000)
    assert (await game.debit("d1", anne, 100, round="r1")).json()["balance"] == 900
    assert (await game.payout("p1", anne, 30, debit="d1", round="r1")).json()["balance"] == 930
    await game.debit("d2", anne, 50, round="r2")
    await game.payout("p2", anne, 0, round="r2")
    await game.debit("d3", anne, 25)
    await game.debit("d4", anne, 7)
    await game.rollback("d4", anne)
    await game.payout("b1", anne, 5, kind="bonus")
    await game.payout("j1", anne, 11, kind="jackpot")

    assert [each["ref"] for each in await game.listed()] == ["d1", "p1", "d2", "p2", "d3", "d4", "d4", "b1", "j1"]
    assert [each["ref"] for each in await game.listed(unsettled=True)] == ["d3"]
    assert [(each["ref"], each["debit"]) for each in await game.listed(round="r1")] == [("d1", None), ("p1", "d1")]
    undone = [(each["type"], each["net"], each["status"]) for each in await game.listed(ref="d4", player=anne)]
    assert undone == [("debit", -7, "rolled_back"), ("rollback", 7, "stands")]
    monkeypatch.setattr(outside_transactions, "_CSV_PAGE", 3)
    sheet = await game.provider.send("GET", f"{game.path}/transactions", params={"format": "csv"})
    assert sum(int(row["net"]) for row in csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig")))) == -129

    (row,) = (await floor.auditor.get("/reports/edge", by="table", min_position=await floor.size()))["rows"]
    assert (row["rounds"], row["turnover"], row["house_win"], row["declared_win"]) == (3, 175, 129, 129)
    movements = (await floor.cashier.get(f"/players/{anne}/statement"))["movements"]
    assert (movements[-1]["cause"], movements[-1]["balance"]) == ("Payout from an outside game: jackpot", 871)
    figures = await close_day(floor)
    assert [figures[name] for name in ("win", "outside_win", "outside_bonuses", "outside_jackpots")] == [
        129,
        129,
        5,
        11,
    ]
    assert (await floor.accounts())[f"outside:{game.table}"] == 129
    await assert_sound(floor)


async def test_a_ref_acts_once_even_when_no_node_has_it_in_memory(floor, game, monkeypatch):
    monkeypatch.setattr(Ref, "cached", 0)
    anne = await game.player(100)
    first = (await game.debit("d1", anne, 40)).json()
    assert (await floor.node.house("main")).writer._cache.books.by_kind[Ref.kind] == {}
    assert code(await game.debit("d2", anne, 61)) == (409, "insufficient_funds")
    await game.new_token()
    assert [each.json() for each in await asyncio.gather(*(game.debit("d1", anne, 40) for _ in range(3)))] == [
        first
    ] * 3
    assert code(await game.debit("d1", anne, 41)) == code(await game.payout("d1", anne, 40)) == (409, "ref_reused")
    assert (await game.debit("d2", anne, 60)).json()["balance"] == 0
    async with floor.another_node() as other:
        assert (await game.at(other).debit("d1", anne, 40)).json() == first  # Though the purse could not pay it now.
    await assert_sound(floor)


async def test_a_provider_reaches_only_its_own_table_and_players_with_a_session(floor, game):
    rival, anne = await Game.open(floor), await game.player(100)
    guest = await floor.token("player", player=anne)
    seen = await game.provider.get(f"/players/{anne}")
    assert (seen["balance"], seen["name"], (await game.provider.get("/me"))["table"]) == (100, None, game.table)
    await game.debit("d1", anne, 10)
    for method, path, body in [
        ("POST", "/debits", {"ref": "d1", "player": anne, "amount": 10}),
        ("POST", "/rollbacks", {"ref": "d1", "player": anne}),
        ("POST", "/sessions", {"player": anne}),
        ("GET", "/transactions", None),
    ]:
        assert code(await rival.provider.send(method, game.path + path, body)) == (403, "forbidden")
    assert code(await rival.provider.send("GET", f"/players/{anne}")) == (409, "no_session")
    assert code(await rival.debit("d1", anne, 1)) == code(await rival.payout("p1", anne, 1)) == (409, "no_session")
    assert (await rival.rollback("d1", anne)).json()["balance"] is None
    for role, table in (("provider", None), ("client", game.table)):
        asked = {"role": role, "name": "Slots", "table": table}
        assert code(await floor.owner.send("POST", "/tokens", asked)) == (422, "table_and_role")

    assert [each["table"] for each in (await guest.get(f"/players/{anne}/sessions"))["sessions"]] == [game.table]
    await guest.delete(f"{game.path}/sessions/{anne}")
    assert code(await game.debit("d2", anne, 1)) == (409, "no_session")
    await floor.manager.post(f"/players/{anne}/bar", {"reason": "Unruly"})
    await floor.manager.post(f"{game.path}/close")
    assert (await game.payout("p1", anne, 5, debit="d1")).json()["balance"] == 95
    assert (await game.rollback("p1", anne)).json()["balance"] == 90


async def test_a_payout_is_rolled_back_before_its_debit_and_what_was_spent_is_reported(floor, game):
    anne, bede = await game.player(10), await game.player(0)
    await game.debit("d1", anne, 10)
    assert code(await game.payout("p1", bede, 50, debit="d1")) == (409, "unknown_debit")
    await game.payout("p1", anne, 50, debit="d1", kind="jackpot")
    assert code(await game.rollback("d1", anne)) == (409, "payout_stands")
    await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 30})
    undone = (await game.rollback("p1", anne)).json()
    assert (undone["balance"], undone["unrecovered"]) == (0, 30)
    assert (await game.rollback("d1", anne)).json()["balance"] == 10
    assert code(await game.payout("p2", anne, 1, debit="d1")) == (409, "rolled_back")
    figures = await close_day(floor)
    assert [figures.get(f"outside_{name}") for name in ("win", "unrecovered", "jackpots")] == [-30, 30, None]
    await assert_sound(floor)


async def test_an_earlier_days_rollback_makes_no_room_under_a_loss_limit(floor, game, monkeypatch):
    anne = await game.player(1000, minutes=60)
    await floor.cashier.patch(f"/players/{anne}/limits", {"loss": 100})
    await game.debit("d1", anne, 100)
    assert code(await game.debit("d2", anne, 1)) == (409, "loss_limit")
    await game.payout("p1", anne, 30)
    assert (await game.debit("d2", anne, 30)).status_code == 201
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: later(now(), 86_400))
    assert code(await game.debit("d3", anne, 100)) == (409, "no_session")
    await floor.client.post(f"{game.path}/sessions", {"player": anne})
    await game.debit("d3", anne, 100)
    await game.rollback("d1", anne)
    assert code(await game.debit("d4", anne, 1)) == (409, "loss_limit")
    await game.rollback("d3", anne)
    assert (await game.debit("d4", anne, 100)).status_code == 201
    assert (await floor.auditor.send("GET", "/reports/edge", params={"by": "day"})).status_code == 200


async def test_net_payouts_above_the_threshold_wait_for_a_manager(floor):
    game = await Game.open(floor, payout_threshold=100)
    anne = await game.player(50)
    await game.debit("d1", anne, 50)
    assert (await game.payout("p1", anne, 150)).status_code == 201
    held, again = await game.payout("p2", anne, 1), await game.payout("p2", anne, 1)
    assert (held.status_code, again.status_code, again.json()) == (202, 202, held.json())
    assert code(await game.payout("p2", anne, 2)) == (409, "ref_reused")
    grant = f"/approvals/{held.json()['approval']}/grant"
    assert code(await floor.cashier.send("POST", grant)) == (403, "forbidden")
    await floor.manager.post(grant)
    assert (await game.payout("p2", anne, 1)).json()["balance"] == 151

    declined = (await game.payout("p3", anne, 9)).json()["approval"]
    await floor.manager.post(f"/approvals/{declined}/decline")
    await game.debit("d2", anne, 100)
    assert (await game.payout("p3", anne, 9)).json()["approval"] != declined
    await game.rollback("p3", anne)
    assert (await floor.manager.get("/approvals"), await floor.balance(anne)) == ({"approvals": []}, 51)
    assert code(await game.payout("p3", anne, 9)) == (409, "rolled_back")
    assert [each["status"] for each in await game.listed(ref="p2")] == ["approved", "stands"]
    assert [each["status"] for each in await game.listed(ref="p3")] == ["declined", "rolled_back", "stands"]
    await assert_sound(floor)


async def test_the_rollback_of_a_debit_that_made_room_for_a_payout_waits_for_a_manager(floor):
    game = await Game.open(floor, payout_threshold=10)
    anne = await game.player(100)
    for spin in "123":
        await game.debit(f"d{spin}", anne, 100)
        await game.payout(f"p{spin}", anne, 100)
    await game.debit("honest", anne, 100)
    assert (await game.rollback("honest", anne)).status_code == 201
    held, again = await game.rollback("d1", anne), await game.rollback("d1", anne)
    assert (held.status_code, again.json(), await floor.balance(anne)) == (202, held.json(), 100)
    grant = f"/approvals/{held.json()['approval']}/grant"
    assert code(await floor.cashier.send("POST", grant)) == (403, "forbidden")
    await floor.manager.post(grant)
    assert (await game.rollback("d1", anne)).json()["balance"] == 200
    assert (await game.payout("p4", anne, 10)).status_code == 201, "what was approved is left out of the sum"

    declined = (await game.rollback("d2", anne)).json()["approval"]
    await floor.manager.post(f"/approvals/{declined}/decline")
    assert (await game.rollback("d2", anne)).json()["approval"] != declined
    assert await floor.balance(anne) == 210
    await assert_sound(floor)


async def test_so_does_that_of_an_earlier_nights_debit(floor, monkeypatch):
    game = await Game.open(floor, payout_threshold=10)
    anne = await game.player(100)
    await game.debit("small", anne, 10)
    await game.debit("large", anne, 90)
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: later(now(), 86_400))
    assert [(await game.rollback(ref, anne)).status_code for ref in ("small", "large")] == [201, 202]


async def test_debits_share_commits_and_fetch_nothing(floor, game, monkeypatch):
    anne = await game.player(100)
    await game.debit("first", anne, 1)
    call = Call(floor.node, house := await floor.node.house("main"), await house.caller(game.provider.token.encode()))
    for costly in ("fetch", "catch_up"):  # The second follows the taking of the lock.
        monkeypatch.delattr(Cache, costly)
    debits = (debit_player(call, game.table, DebitRequest(f"d{n}", anne, 1, f"r{n}")) for n in range(10))
    assert [answer.value.balance for answer in await asyncio.gather(*debits)] == list(range(98, 88, -1))
    monkeypatch.undo()
    assert len({each["at"] for each in (await game.listed())[1:]}) == 1


async def test_a_refs_text_stays_out_of_the_log_and_goes_with_its_player(floor, game):
    anne, bede = await game.player(10), await game.player(10)
    first = (await game.debit("anne@example.org/1", anne, 10, round="anne-spin")).json()
    await game.debit("=1+1", bede, 1)
    assert not re.search(r"\banne\b", (await floor.auditor.send("GET", "/export")).text)
    await floor.manager.post(f"/players/{anne}/erasure")
    assert [(each["ref"], each["round"]) for each in await game.listed()] == [(None, None), ("=1+1", None)]
    assert (await game.debit("anne@example.org/1", anne, 10, round="anne-spin")).json() == first
    assert [row["ref"] for row in await floor.sql("SELECT ref FROM outside_refs")] == ["=1+1"]


async def test_an_erasure_ends_the_guests_sessions_but_what_they_have_won_is_still_paid(floor):
    game = await Game.open(floor)
    anne = await game.player(100)
    await floor.manager.post(f"/players/{anne}/erasure")
    assert code(await game.debit("d", anne, 10)) == (409, "no_session")
    assert (await game.payout("p", anne, 5)).json()["balance"] == 105
