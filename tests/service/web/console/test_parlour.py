from tests.floor import code
from tests.service.web.console.browsing import browsing, words


async def test_a_guest_learns_the_names_of_those_at_their_own_table_and_no_others(floor):
    guest, neighbour, stranger = [await floor.player(name=name) for name in ("Hare", "Wren", "Raven")]
    own, other = await floor.table("roulette", guest, neighbour), await floor.table("roulette", stranger)
    async with browsing(floor, await floor.token("player", player=guest)) as browser:
        assert (await browser.get(f"/console/play/tables/{own}/names")).json() == {guest: "Hare", neighbour: "Wren"}
        assert (await browser.get(f"/console/play/tables/{other}/names")).json() == {}
        for page in ("/console/play", f"/console/play/tables/{other}"):
            assert "Raven" not in await browser.read(page)
        assert (await browser.get("/console/play/tables/tbl_none")).status_code == 404


async def test_a_guest_can_lower_their_loss_limit_and_exclude_themselves(floor):
    guest, table = await floor.player(), await floor.table()
    purse = "/console/play/purse"
    async with browsing(floor, await floor.token("player", player=guest)) as browser:
        assert "at most 50 in a day" in words(await browser.submit(purse, f"{purse}/loss-limit", loss="50"))
        weekly = await browser.submit(purse, f"{purse}/loss-limit", loss="200", period="weekly")
        assert "at most 200 in a week" in words(weekly)
        raised = await browser.submit(purse, f"{purse}/loss-limit", loss="51")
        assert (raised.status_code, "only a manager can raise it" in words(raised)) == (403, True)

        assert "Take a seat" in await browser.read("/console/play")
        await browser.submit(purse, f"{purse}/self-exclusion", days="7")
        lobby = await browser.read("/console/play")
        assert "You have excluded yourself until" in lobby and "Take a seat" not in lobby
    assert code(await floor.dealer.send("POST", f"/tables/{table}/seats", {"player": guest})) == (409, "self_excluded")


async def test_a_rounds_events_come_in_pages_with_its_secrets_withheld(floor):
    players = [await floor.player() for _ in range(2)]
    table = await floor.table("whiras_luck", *players, auto_deal=True)
    for player in players:
        round = (await floor.move(table, player, {"type": "enter"}))["round"]
    guest = await floor.token("player", player=players[0])
    whole = (await guest.get(f"/rounds/{round}"))["events"]
    first = (await guest.get(f"/rounds/{round}/events", limit=2))["events"]
    rest = (await guest.get(f"/rounds/{round}/events", after=first[-1]["position"]))["events"]
    assert (first, rest) == (whole[:2], whole[2:])
    assert any("withheld" in event for event in rest) and "_of_" not in str(rest)
    assert await guest.get(f"/rounds/{round}/events", after=whole[-1]["position"]) == {"events": []}
    assert code(await guest.send("GET", "/rounds/rnd_none/events")) == (404, "round_not_found")
