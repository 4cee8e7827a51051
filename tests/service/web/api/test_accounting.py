"""What an accountant takes away. tests/two_months.py has the arithmetic."""

import csv
import io
from collections import Counter

import pytest

from bryony_service.projections import cursors, rebuild, slices
from bryony_service.reports import balances
from tests.floor import code
from tests.reconciling import assert_reconciles
from tests.two_months import VAULT, two_months
from tests.wall_clock import WallClock

pytestmark = pytest.mark.usefixtures("wall")


@pytest.fixture
def wall(monkeypatch):
    return WallClock(monkeypatch, "2026-01-30T20:00")


async def current(floor, path, **query):
    return await floor.auditor.get(path, min_position=await floor.size(), **query)


async def as_csv(floor, path, **query):
    response = await floor.auditor.send("GET", path, params=query | {"format": "csv"})
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


async def refusal(floor, address):
    return code(await floor.auditor.send("GET", address))


async def test_revenue_is_by_date_and_to_date_and_a_late_box_joins_its_tray(floor, wall):
    house = await two_months(floor, wall)

    def seen(rows):
        return {(row["period"], row["first_day"], row["game"]): (row["drop"], row["win"]) for row in rows}

    january = await current(floor, "/reports/revenue", from_="2026-01-31", to="2026-02-01")
    assert seen(january["rows"]) == {
        ("day", "2026-01-31", "roulette"): (0, 100),
        ("day", "2026-01-31", "counted"): (1500, 1100),
        **{(period, "2026-01-01", "roulette"): (0, 150) for period in ("month", "year")},
        **{(period, "2026-01-01", "counted"): (4500, 1800) for period in ("month", "year")},
    }
    # 150 on red at 1/74, with its prison, and 200 of rated turnover at 1.5%.
    assert {key: january["totals"][1][key] for key in ("win", "hold", "expected_win")} == {
        "win": 1950,
        "hold": 0.4,
        "expected_win": "186/37",
    }
    february = await current(floor, "/reports/revenue", day="2026-02-01")
    assert seen(february["totals"]) == {
        ("day", "2026-02-01", None): (0, -200),
        ("month", "2026-02-01", None): (0, -200),
        ("year", "2026-01-01", None): (4500, 1750),
    }
    (row,) = await as_csv(floor, "/reports/revenue", table=house.blackjack)
    assert (row["period"], row["last_day"], row["name"], row["win"]) == ("year", "2026-02-02", "Blackjack", "1800")

    for days, wins in (({}, [1950, -200]), ({"from_": "2026-01-31"}, [1200, -200])):
        months = (await current(floor, "/reports/edge", by="month", **days))["rows"]
        assert {row["month"]: row["house_win"] for row in months} == dict(
            zip(("2026-01", "2026-02"), wins, strict=True)
        )
    for query in ("day=2026-01-31.02", "from=2026-02-01&to=2026-01-01", "from=2020-01-01", "day=9999-12-31"):
        assert await refusal(floor, f"/reports/revenue?{query}") == (400, "invalid_request")

    whole = await floor.auditor.get("/days/2026-01-31/whole")
    assert whole["parts"] == ["2026-01-31", "2026-01-31.02"]
    figures = whole["figures"]
    assert [figures[name] for name in ("opening_liability", "cash_outs", "win", "closing_liability")] == [
        950,
        70,
        -300,
        810,
    ]
    assert_reconciles(figures)
    assert (await as_csv(floor, "/days/2026-01-31/whole"))[0]["over_short"] == "-5"
    assert await refusal(floor, "/days/2026-01-29/whole") == (404, "day_not_found")


async def test_the_summary_has_an_entry_for_each_date_under_the_houses_own_names(floor, wall):
    house = await two_months(floor, wall)
    await floor.manager.post("/reversals", {"position": house.gift, "reason": "Wrong guest"})
    await floor.manager.patch("/settings", {"currency": "EUR", "decimals": 2})
    names = {"cash": "1000 Kasse", "win:roulette": "4000 Tables", "win:counted": "4000 Tables", "gifts": "x"}
    await floor.manager.patch("/settings/accounts", {"names": names})
    await floor.manager.patch("/settings/accounts", {"names": {"gifts": None}})
    for bad in ({"cash": "a  b"}, {"cash": "a;b"}, {"cash": "(a)"}, {"chips": "1000 Kasse"}, {"win:chess": "a"}, {}):
        response = await floor.manager.send("PATCH", "/settings/accounts", {"names": bad})
        assert code(response) == (400, "invalid_request")

    query = {"style": "summary", "decimals": "true", "from": "2026-01-31", "min_position": await floor.size()}
    lines = await as_csv(floor, "/reports/journal", **query)
    assert [(line["Date"][5:], line["Account"], line["Debit"], line["Credit"]) for line in lines] == [
        ("01-31", "1000 Kasse", "", "0.50"),
        ("01-31", "assets:not yet counted", "15.00", ""),
        ("01-31", "liabilities:chips outstanding", "", "4.00"),
        ("01-31", "liabilities:owed to players", "1.40", ""),
        ("01-31", "4000 Tables", "", "12.00"),
        ("01-31", "revenues:other:fees", "", "0.25"),
        ("01-31", "expenses:gifts", "0.30", ""),
        ("01-31", "expenses:over and short", "0.05", ""),
        ("02-01", "1000 Kasse", "9.00", ""),
        ("02-01", "assets:not yet counted", "", "15.00"),
        ("02-01", "liabilities:owed to players", "", "2.00"),
        ("02-01", "equity:owner", "6.00", ""),
        ("02-01", "4000 Tables", "2.00", ""),
        ("02-02", "liabilities:owed to players", "0.30", ""),
        ("02-02", "expenses:gifts", "", "0.30"),
    ]
    assert await refusal(floor, "/reports/journal?format=csv") == (400, "invalid_request")


async def test_a_trial_balance_is_that_of_any_position_or_close(floor, wall, monkeypatch):
    # Small blocks and slices, so that a short log has many ends of each.
    for module in (slices, balances):
        monkeypatch.setattr(module, "BLOCK_BITS", 3)
    monkeypatch.setattr(cursors, "SLICE", 5)
    await rebuild.rebuild(floor.node.database, "main")
    await two_months(floor, wall)
    held = Counter()
    for event in await floor.events():
        for transfer in event["transfers"]:
            held.update({transfer["from"]: -transfer["amount"], transfer["to"]: transfer["amount"]})
        then = await floor.auditor.get("/reports/trial-balance", at=event["position"])
        assert {row["account"]: row["balance"] for row in then["accounts"]} == dict(held)
    assert await rebuild.differences(floor.node.database, "main") == []

    closed = await floor.auditor.get("/reports/trial-balance", day="2026-01-31")
    assert closed["position"] == (await floor.auditor.get("/days/2026-01-31.02"))["position"]
    assert {"account": "cage", "balance": -(VAULT + 1000 + 3000 - 50)} in closed["accounts"]
    assert await refusal(floor, "/reports/trial-balance?day=2026-02-02") == (409, "day_open")
    assert await refusal(floor, "/reports/trial-balance?day=2026-03-02") == (404, "day_not_found")
    assert (await refusal(floor, "/reports/trial-balance?at=99999"))[0] == 422


async def test_what_a_cashier_paid_out_on_a_day_takes_one_request(floor, wall):
    house = await two_months(floor, wall)
    saturday = await floor.auditor.get("/reports/cage", cashier=floor.cashier.id, day="2026-01-31")
    assert (saturday["taken"], saturday["paid"], saturday["over_short"]) == (25, 70, -5)
    (row,) = saturday["rows"]
    assert (row["till_name"], row["cashier_name"], row["cash_outs"]) == ("Window 1", "Test cashier", 70)
    assert [entry["note"] for entry in saturday["entries"]] == ["Entry", "Taxi home", None]
    (card,) = await as_csv(floor, "/reports/cage", tender="card", to="2026-02-01")
    assert (card["day"], card["taken"], card["slip"]) == ("2026-01-30", "400", "A-17")

    # It is the cashier's payment, whoever approves it, and so is its reversal.
    await floor.owner.patch("/controls", {"approval_threshold": 50})
    waiting = await floor.cashier.post(f"/players/{house.anne}/cash-outs", {"amount": 60, "note": "Large"})
    paid = await floor.manager.post(f"/approvals/{waiting['approval']}/grant")
    wall.set("2026-02-03T20:00")
    waiting = await floor.manager.post("/reversals", {"position": paid["position"], "reason": "Never paid"})
    undone = await floor.owner.post(f"/approvals/{waiting['approval']}/grant")
    owner = (await floor.owner.get("/me"))["id"]
    entries = (await floor.auditor.get("/reports/cage", cashier=floor.cashier.id, from_="2026-02-01"))["entries"]
    assert [(each["day"], each["paid"], each["actor"], each["note"], each["reversed_by"]) for each in entries] == [
        ("2026-02-02", 60, floor.manager.id, "Large", undone["position"]),
        ("2026-02-03", -60, owner, "Never paid", None),
    ]
    assert [row["paid"] for row in await as_csv(floor, "/reports/cage", csv="rows")] == ["-60"]
    assert (await floor.auditor.get("/reports/cage", cashier=floor.manager.id, from_="2026-01-01"))["entries"] == []


async def test_rounds_and_events_are_found_by_gaming_day(floor, wall):
    house = await two_months(floor, wall)
    bert = await floor.player()
    other = await floor.table("roulette", house.anne, bert, chance="recorded")
    await floor.bet(other, house.anne, "black", 10)
    await floor.bet(other, bert, "straight", 10, [1])
    big = (await floor.spin(other, 1))["round"]

    async def found(**query):
        return [round["id"] for round in (await current(floor, "/rounds", **query))["rounds"]]

    assert await found() == [house.lost, house.corrected, big]
    assert await found(table=house.wheel, order="newest") == [house.corrected, house.lost]
    assert await found(min_win=100) == [house.corrected, big]
    assert await found(min_win=101) == await found(player=bert) == await found(from_day="2026-02-01") == [big]
    assert await found(min_win=1, player=house.anne) == await found(day="2026-01-31") == [house.corrected]
    (first, second) = (await current(floor, "/rounds", limit=2))["rounds"]
    assert await found(after=first["position"], limit=1) == [house.corrected]
    assert (second["day"], second["corrected"], second["top_win"]) == ("2026-01-31.02", True, 100)
    assert second["results"] == [{"player": house.anne, "stake": 100, "net": 100}]
    assert [row["turnover"] for row in await as_csv(floor, "/rounds")] == ["50", "100", "20"]

    page = await floor.auditor.get("/events", type="day.closed,cage.cashed_out,cage.cashedout", day="2026-01-31")
    assert [event["type"] for event in page["events"]] == ["cage.cashed_out", "day.closed", "day.closed"]
    assert page["warnings"] == ["No type of event is called 'cage.cashedout'. Did you mean cage.cashed_out?"]
    assert await floor.auditor.get("/events", type="day.closed", to_day="2026-01-30") == {"events": []}
    response = await floor.auditor.send("GET", "/events?type=nothing,chips.sold&format=csv")
    (sold,) = csv.DictReader(io.StringIO(response.text))
    assert sold["transfers"] == '[{"from":"tender:card","to":"chips","amount":400}]'
    assert "No type of event is called 'nothing'" in response.headers["bryony-warning"]
