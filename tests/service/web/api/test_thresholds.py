"""The controls of version 2, as programs meet them."""

from bryony_domain.house.controls import recommended
from tests.floor import code
from tests.wall_clock import WallClock


async def test_the_owner_sets_any_controls_at_once_and_the_change_is_significant(floor):
    assert code(await floor.manager.send("PATCH", "/controls", {"daily_threshold": 1})) == (403, "forbidden")
    assert code(await floor.owner.send("PATCH", "/controls", {})) == (400, "invalid_request")
    await floor.owner.patch("/controls", recommended(1_000) | {"reason": "After the audit"})
    now = await floor.owner.patch("/controls", {"win_threshold": None})
    assert (now["approval_threshold"], now["daily_threshold"], now["win_threshold"]) == (1_000, 3_000, None)
    first, second = (await floor.auditor.get("/significant-events", type="house.controls_set"))["events"]
    assert (first["reason"], second["was"], second["now"]) == (
        "After the audit",
        {"win_threshold": 1_000},
        {"win_threshold": None},
    )


async def test_a_blind_count_tells_a_cashier_nothing(floor):
    await floor.owner.patch("/controls", {"blind_counts": True})
    till = (await floor.cashier.post("/tills", {"name": "Door", "float": 500}))["id"]
    closed = await floor.cashier.post(f"/tills/{till}/close", {"counted": 0})
    seen = await floor.cashier.get(f"/tills/{till}")
    assert [closed["expected"], closed["difference"], seen["expected"], seen["closes"][0]["difference"]] == [None] * 4
    day = (await floor.manager.post("/days/current/close"))["day"]
    assert list(await floor.cashier.post(f"/days/{day}/counts", {"amount": 0})) == ["position"]
    assert (await floor.manager.post(f"/days/{day}/counts", {"amount": 10**9 - 500}))["difference"] == 0


async def test_counts_credits_and_corrections_wait_and_are_granted(floor):
    await floor.owner.patch("/controls", recommended(100))
    guest = await floor.player()
    table = await floor.table("roulette", guest, chance="recorded")
    round = (await floor.bet(table, guest, "straight", 10, [7]))["round"]
    await floor.spin(table, 8)
    till = (await floor.cashier.post("/tills", {"name": "Door", "float": 500}))["id"]
    day = (await floor.manager.post("/days/current/close"))["day"]
    for path, body, cause in [
        (f"/rounds/{round}/corrections", {"faces": [7], "reason": "Misread"}, "correction"),
        (f"/tables/{table}/credits", {"amount": 301}, "daily_total"),
        (f"/tills/{till}/close", {"counted": 1}, "count"),
        (f"/tills/{till}/recounts", {"counted": 500, "reason": "Mistyped"}, "count"),
        (f"/days/{day}/counts", {"amount": 0}, "count"),
    ]:
        assert (await floor.manager.send("POST", path, body)).status_code == 202, path
        (waiting,) = (await floor.owner.get("/approvals"))["approvals"]
        assert (waiting["cause"], waiting["reason"]) == (cause, body.get("reason"))
        await floor.owner.post(f"/approvals/{waiting['id']}/grant")
    await floor.bet(table, guest, "straight", 10, [7])
    await floor.spin(table, 7)
    await floor.cashier.post(f"/players/{guest}/cash-outs", {"amount": 1})
    (waiting,) = (await floor.owner.get("/approvals"))["approvals"]
    assert list(waiting["unconfirmed_wins"].values()) == [-10 + 350]  # The correction has had its second person.


async def test_a_cash_out_that_is_granted_80_hours_later_has_lapsed(floor, monkeypatch):
    clock = WallClock(monkeypatch, "2040-01-01T20:00")
    await floor.owner.patch("/controls", {"approval_threshold": 10, "approval_minutes": 60})
    asked = await floor.cashier.post(f"/players/{await floor.player()}/cash-outs", {"amount": 500})
    clock.set("2040-01-05T04:00")
    assert code(await floor.manager.send("POST", f"/approvals/{asked['approval']}/grant")) == (409, "approval_lapsed")
    assert (await floor.manager.get("/approvals"))["approvals"] == []


async def test_excluding_the_guest_whom_an_automatic_deal_waits_for_deals(floor):
    *entered, last = [await floor.player() for _ in range(3)]
    table = await floor.table("liars_dice", *entered, last, auto_deal=True)
    for player in entered:
        await floor.move(table, player, {"type": "enter"})
    await floor.cashier.post(f"/players/{last}/self-exclusions", {"days": 1})
    assert (await floor.view(table))["phase"] == "playing"


async def test_a_week_later_the_seats_of_two_who_never_staked_are_free(floor, monkeypatch):
    clock = WallClock(monkeypatch, "2040-01-01T20:00")
    *idle, newcomer = [await floor.player() for _ in range(3)]
    table = await floor.table("merelon", *idle, idle_rounds=1)
    clock.set("2040-01-08T20:00")
    assert (await floor.client.get("/tables"))["tables"][0]["free_seats"] == 2
    await floor.dealer.post(f"/tables/{table}/seats", {"player": newcomer})
    assert [seat["player"] for seat in (await floor.view(table))["seats"]] == [newcomer, idle[1]]


async def test_the_evening_after_the_zone_is_set_has_its_own_standings(floor, monkeypatch):
    clock = WallClock(monkeypatch, "2040-01-02T06:30")
    await floor.manager.patch("/settings", {"time_zone": "America/Los_Angeles"})
    guests = [await floor.player() for _ in range(2)]
    table = await floor.table("roulette", *guests, chance="recorded")
    for guest in guests:
        await floor.bet(table, guest)
        await floor.spin(table, 1)
        tonight = await floor.client.get("/reports/standings", min_position=await floor.size())
        assert [row["player"] for row in tonight["standings"]] == [guest]
        clock.set("2040-01-03T04:00")
