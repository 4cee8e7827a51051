import html
import re

from tests.floor import Caller
from tests.outside import Game
from tests.service.web.console.browsing import browsing, words


async def test_staff_open_a_game_and_reconcile_it_and_a_guest_allows_and_stops_it(floor):
    anne = await floor.player(100, name="Anne")
    guest = await floor.token("player", player=anne)
    async with browsing(floor, floor.manager) as manager, browsing(floor, floor.owner) as owner:
        terms = {"name": "Slots", "option.edge": "4", "option.payout_threshold": "50"}
        here = (opened := await manager.submit("/console/outside", "/console/outside", **terms)).url.path
        assert "The owner issues one here" in words(opened)
        shown = await owner.submit(here, f"{here}/providers", name="Spinworks")
        provider = Caller(floor.http, re.search(r'value="(bry_[^"]+)"', shown.text)[1])
        game = Game(floor, here.rpartition("/")[2], provider)

        async with browsing(floor, guest) as phone:
            lobby = await phone.submit("/console/play", f"/console/play/games/{game.table}/start", minutes="60")
            assert "It may take bets from your purse until" in words(lobby)
            await game.debit("first", anne, 10)
            await game.payout("won", anne, 4, debit="first")
            await game.debit("<b>stuck</b>", anne, 7)
            lobby = await phone.submit("/console/play", f"/console/play/games/{game.table}/end")
            assert "Allow for an hour" in words(lobby)
        assert (await game.debit("late", anne, 1)).json()["code"] == "no_session"
        await game.payout("big", anne, 64, kind="jackpot")
        await floor.auditor.get("/reports/edge", min_position=await floor.size())

        day = (await floor.manager.get("/settings"))["day"]
        page = await manager.read(here, day=day)
        assert f"{day} 2 17 4 +13" in page
        assert "Anne · Payout held: jackpot of 64 Waiting big" in page
        assert "It is for Anne" in await manager.read("/console/approvals")
        unsettled = await manager.get(here, params={"day": day, "unsettled": "true"})
        assert ("<b>stuck</b>" in words(unsettled), "first" in words(unsettled)) == (True, False)
        sheet = await manager.get(html.unescape(re.search(r'href="([^"]+format=csv[^"]*)"', unsettled.text)[1]))
        assert [line.split(",")[3] for line in sheet.text.splitlines()] == ["ref", "<b>stuck</b>"]

        await manager.submit(here, f"{here}/options", **{"option.payout_threshold": ""})
        assert "no payout waits" in words(await manager.submit(here, f"{here}/status/pause"))
        await owner.submit(here, f"{here}/providers/{(await provider.get('/me'))['id']}/revoke")
        assert (await game.rollback("first", anne)).status_code == 401
    async with browsing(floor, floor.dealer) as dealer:
        assert "Transactions" not in await dealer.read(here)


async def test_a_counted_tables_edge_is_changed_on_its_page(floor):
    table = (await floor.manager.post("/tables", {"game": "counted", "name": "Blackjack"}))["id"]
    here = f"/console/tables/{table}"
    async with browsing(floor, floor.manager) as manager:
        page = words(await manager.submit(here, f"{here}/options", **{"option.edge": "1.5"}))
    assert "Earlier ratings keep the edge" in page and "Declared edge 1.50%" in page
