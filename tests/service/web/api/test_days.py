import asyncio
import csv
import io
import json

import pytest

from tests.floor import code, eventually, serve
from tests.reconciling import assert_reconciles
from tests.wall_clock import WallClock, at


@pytest.fixture(autouse=True)
def wall(monkeypatch):
    return WallClock(monkeypatch, "2026-12-21T20:00")


async def test_a_close_prints_the_key_and_the_checkpoint_of_its_own_position_for_ever(floor, other):
    anne = await floor.player(100)
    closed = await floor.manager.post("/days/2026-12-21/close", key="close")
    assert closed["key"] == (await floor.nobody.send("GET", "/key")).text.strip()
    assert closed["checkpoint"] == (await floor.nobody.send("GET", "/checkpoint")).text
    assert (closed["closed_by"], closed["figures"]["closing_liability"]) == (floor.manager.id, 100)

    await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 30})
    assert await other.manager.post("/days/2026-12-21/close", key="close") == closed
    assert await other.auditor.get("/days/2026-12-21") == closed
    assert code(await other.manager.send("POST", "/days/2026-12-21/close")) == (409, "wrong_day")

    so_far = await other.auditor.get("/days/current")
    assert (so_far["day"], so_far["closed_at"], so_far["first_position"]) == (
        "2026-12-21.02",
        None,
        closed["position"] + 1,
    )
    assert (so_far["figures"]["opening_liability"], so_far["figures"]["closing_liability"]) == (100, 70)
    assert_reconciles(so_far["figures"])


async def test_a_counted_day_is_read_as_a_sheet_and_as_csv(floor):
    await floor.player(1200)
    assert code(await floor.cashier.send("POST", "/days/current/counts", {"amount": 1})) == (409, "day_open")
    await floor.manager.patch("/settings", {"time_zone": "europe/paris"})
    closed = await floor.manager.post("/days/current/close")
    counted = await floor.cashier.post("/days/2026-12-21/counts", {"amount": 10**9 + 1195, "note": "A fiver short"})
    assert (counted["expected"], counted["difference"]) == (10**9 + 1200, -5)

    sheet = (await floor.auditor.send("GET", "/days/2026-12-21?format=text")).text
    lines = [" ".join(line.split()) for line in sheet.splitlines()]
    assert {"Opened 2026-12-21 21:00:00 CET", "Buy-ins 1,200", "over or short -5", closed["key"]} <= set(lines)
    assert sheet.endswith(closed["checkpoint"])

    text = (await floor.auditor.send("GET", "/days/2026-12-21?format=csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["buy_ins"], row["difference"], json.loads(row["checkpoint"])) == ("1200", "-5", closed["checkpoint"])


async def test_the_timer_closes_an_idle_house_once_however_many_nodes_watch(floor, other, wall):
    await other.auditor.get("/settings")
    wall.set("2026-12-22T06:00")
    await eventually(lambda: floor.sql("SELECT 1 FROM events WHERE type = 'day.closed'"))
    await asyncio.gather(floor.player(), other.player())
    (event,) = await floor.events(type="day.closed")
    assert (event["actor"], event["data"]["next_cut_off"]) == ("timer", at("2026-12-23T06:00"))


async def test_the_close_comes_before_a_command_or_a_deadline_that_meets_the_cut_off(floor, wall):
    anne = await floor.player(100)
    table = await floor.table("roulette", anne, betting_seconds=30)
    await floor.bet(table, anne)
    before = await floor.size()
    wall.set("2026-12-22T06:00")
    await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 5})
    types = [event["type"] for event in (await floor.events())[before:]]
    assert (types[0], types[1], types[-1]) == ("day.closed", "round.started", "cage.bought_in")


async def test_a_house_that_was_off_for_weeks_closes_its_last_day_and_opens_todays(database, tmp_path, wall):
    async with serve(tmp_path / "data", database) as floor:
        await (await floor.staffed()).player(100)
    wall.set("2027-01-20T12:00")
    async with serve(tmp_path / "data", database) as floor:
        (day,) = (await floor.owner.get("/days"))["days"]
        assert (day["day"], day["cut_off"], day["figures"]["buy_ins"]) == ("2026-12-21", at("2026-12-22T06:00"), 100)
        assert (await floor.owner.get("/settings"))["day"] == "2027-01-20"


async def test_a_run_of_dates_takes_in_every_part_of_each(floor, wall):
    async def days(**query):
        return [day["day"] for day in (await floor.auditor.get("/days", **query))["days"]]

    await floor.manager.post("/days/current/close")
    wall.set("2026-12-22T07:00")
    await floor.manager.post("/days/current/close")
    assert await days() == ["2026-12-21", "2026-12-21.02", "2026-12-22"]
    assert await days(from_="2026-12-21", to="2026-12-22") == ["2026-12-21", "2026-12-21.02"]
    assert await days(after="2026-12-21", limit=1) == ["2026-12-21.02"]
    assert len((await floor.auditor.send("GET", "/days?format=csv")).text.splitlines()) == 1 + 3


async def test_settings_move_the_cut_off_and_what_is_wrong_is_named(floor):
    changed = await floor.manager.patch("/settings", {"time_zone": "America/New_York", "cut_off_hour": 4})
    assert (changed["day"], changed["cut_off"]) == ("2026-12-21", at("2026-12-22T09:00"))
    changed = await floor.manager.patch("/settings", {"cut_off_hour": 0})
    assert (changed["time_zone"], changed["cut_off"]) == ("America/New_York", at("2026-12-22T05:00"))
    for caller, method, path, body, expected in [
        (floor.manager, "PATCH", "/settings", {"time_zone": "Mars/Olympus"}, (422, "unknown_time_zone")),
        (floor.manager, "PATCH", "/settings", {"cut_off_hour": 24}, (400, "invalid_request")),
        (floor.manager, "PATCH", "/settings", {}, (400, "invalid_request")),
        (floor.cashier, "PATCH", "/settings", {"cut_off_hour": 1}, (403, "forbidden")),
        (floor.cashier, "POST", "/days/current/close", {}, (403, "forbidden")),
        (floor.dealer, "GET", "/days/current", None, (403, "forbidden")),
        (floor.auditor, "GET", "/days/2020-01-01", None, (404, "day_not_found")),
    ]:
        assert code(await caller.send(method, path, body)) == expected


async def test_a_close_says_how_many_of_its_exceptions_nobody_has_reviewed(floor):
    await floor.player(10_001)
    (large_cash,) = (await floor.auditor.get("/reports/exceptions", min_position=await floor.size()))["exceptions"]
    assert (await floor.manager.post("/days/current/close"))["unreviewed"] == 1
    reviewed = await floor.auditor.post(f"/reports/exceptions/{large_cash['id']}/reviews", {"reason": "Known"})
    await floor.auditor.get("/reports/exceptions", min_position=reviewed["position"])
    assert (await floor.auditor.get("/days/2026-12-21"))["unreviewed"] == 0
