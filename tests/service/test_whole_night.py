"""A night in London on which the clocks change, through the API alone. Every account of it must agree with the others."""

import json
from collections import Counter
from datetime import datetime, timedelta
from random import Random

import pytest

from bryony_domain.core.times import later
from tests.floor import serve
from tests.process import bryony
from tests.reconciling import assert_reconciles
from tests.service.reports.test_hledger import judged
from tests.service.reports.test_hledger import pytestmark as needs_hledger
from tests.wall_clock import WallClock, at

pytestmark = needs_hledger

GUESTS = "Guests tonight\nName;Ref;Buy-in\nAnne;a;1000,00\nBob;b;500\nZoë;z;\nDan;d;2000\nEve;e;2000\n".encode("cp1252")


class Night:
    def __init__(self, floor):
        self.floor = floor
        self.random = Random(21)

    async def evening(self):
        floor = self.floor
        imported = await floor.cashier.post("/imports/players", content=GUESTS)
        self.anne, self.bob, self.zoe, *others = [player["id"] for player in imported["players"]]
        self.regulars = [*others, await floor.player(2000, "The Master of Revels", house=True)]
        await floor.manager.post("/top-ups", {"amount": 200})  # Which only Zoë needs.
        self.wheel = await floor.table("roulette", self.anne, self.bob, self.zoe, bank=50_000, chance="recorded")
        self.seeded = [
            await floor.table("roulette", *self.regulars, bank=10_000, betting_seconds=None),
            await floor.table("ladys_hazard", *self.regulars, bank=10_000),
            await floor.table("knucklebones", *self.regulars, bank=0, stake=50, rake=500),
            await floor.table("gluckshaus", *self.regulars[:2], bank=0, stake=3, purse=1),
        ]

        # The ball falls in 7, which is red, but the dealer types 17. Bob leaves with most of his false win.
        await floor.bet(self.wheel, self.anne, "red", 100)
        await floor.bet(self.wheel, self.bob, "straight", 10, [17])
        self.mistyped = (await floor.view(self.wheel))["round"]
        await floor.spin(self.wheel, 17)
        await floor.cashier.post(f"/players/{self.bob}/cash-outs", {"amount": 800})

        slip = await floor.cashier.post(f"/players/{self.zoe}/buy-ins", {"amount": 900})
        await floor.manager.post("/reversals", {"position": slip["position"], "reason": "It was 90"})
        await floor.cashier.post(f"/players/{self.zoe}/buy-ins", {"amount": 90})
        await floor.manager.post(f"/players/{self.anne}/gifts", {"amount": 25, "note": "Best mask"})
        await floor.bet(self.wheel, self.zoe, "odd", 40)
        await floor.manager.post(f"/rounds/{(await floor.view(self.wheel))['round']}/void", {"reason": "Lost ball"})
        await floor.manager.post(f"/tables/{self.wheel}/fills", {"amount": 3000})
        await floor.manager.post(f"/tables/{self.wheel}/credits", {"amount": 700})

    async def a_round_at_each_seeded_table(self):
        floor = self.floor
        for table in self.seeded:
            view = await floor.view(table)
            round = view["round"]
            for seat in view["seats"]:
                await floor.move(table, seat["player"], (await floor.view(table, seat["player"]))["moves"][0])
            await floor.dealer.post(f"/tables/{table}/deal")
            while (view := await floor.view(table))["round"] == round:
                player = view["to_move"][0]
                await floor.move(table, player, self.random.choice((await floor.view(table, player))["moves"]))

    async def morning_after(self):
        floor = self.floor
        await floor.spin(self.wheel, 2)
        await floor.manager.post(f"/rounds/{self.mistyped}/corrections", {"faces": [7], "reason": "The camera shows 7"})
        await floor.manager.post(f"/tables/{self.wheel}/close")
        await floor.manager.post(f"/players/{self.zoe}/erasure")


def total(accounts, *kinds):
    return sum(balance for account, balance in accounts.items() if account.partition(":")[0] in kinds)


def nonzero(accounts):
    return {account: balance for account, balance in accounts.items() if balance}


async def assert_all_agree(floor, day, next_day, accounts):
    """`accounts` is the trial balance as it stood when the day closed."""
    figures, days = day["figures"], {"from": day["day"], "to": next_day}
    assert_reconciles(figures)

    assert sum(accounts.values()) == 0
    assert figures["closing_liability"] == total(accounts, "player", "stakes")
    assert figures["in_play"] == total(accounts, "stakes")
    assert figures["closing_cash"] == -accounts["cage"]
    assert figures["closing_banks"] == total(accounts, "bank", "rake")

    journal = await floor.auditor.send("GET", "/reports/journal", params=days)
    assert nonzero(judged(journal.text)) == nonzero(accounts)

    moved = Counter()
    for player in (await floor.cashier.get("/players"))["players"]:
        statement = await floor.cashier.get(
            f"/players/{player['id']}/statement", from_=day["opened_at"], to=day["closed_at"], limit=1000
        )
        assert statement["key"] == day["key"]
        assert statement["closing_balance"] == accounts.get(f"player:{player['id']}", 0)
        amounts = sum(movement["amount"] for movement in statement["movements"])
        assert statement["opening_balance"] + amounts == statement["closing_balance"]
        for movement in statement["movements"]:
            moved[movement["type"]] += movement["amount"]
            if movement["type"] == "round.settled":
                moved["won at the tables"] += sum(item["net"] for item in movement["items"])
    assert moved["cage.bought_in"] == figures["buy_ins"]
    assert moved["cage.cashed_out"] == -figures["cash_outs"]
    assert moved["cage.gift_given"] + moved["cage.topped_up"] == figures["gifts"]
    assert moved["cage.reversed"] == figures["reversals"]
    assert moved["round.voided"] == figures["refunded"]
    assert moved["round.resettled"] == figures["covered"] - figures["corrected_win"]
    assert moved["won at the tables"] == figures["corrected_win"] - figures["win"]

    (edge,) = (await floor.auditor.get("/reports/edge", by="day", min_position=day["position"], **days))["rows"]
    assert (edge["day"], edge["house_win"], edge["rounds"]) == (day["day"], figures["win"], figures["rounds"])
    guests, *_ = (await floor.auditor.get("/reports/house", **days))["totals"]
    assert guests["gifts"] == figures["gifts"]


@pytest.mark.parametrize(
    ("opens", "change", "ends", "hours"),
    [
        pytest.param("2026-10-24T05:00", "2026-10-25T01:00", "2026-10-25T06:00", 25, id="clocks go back"),
        pytest.param("2027-03-27T06:00", "2027-03-28T01:00", "2027-03-28T05:00", 23, id="clocks go forward"),
    ],
)
async def test_the_close_statements_trial_balance_journal_and_verifier_agree(
    database, tmp_path, monkeypatch, opens, change, ends, hours
):
    wall = WallClock(monkeypatch, opens)
    wall.at = later(at(opens), -12 * 3600)
    async with serve(tmp_path / "data", database) as floor:
        night = Night(await floor.staffed(vault=100_000))
        await floor.manager.patch("/settings", {"time_zone": "Europe/London", "cut_off_hour": 6})
        wall.set(opens)
        await night.evening()
        for seconds in (-1800, 1800):
            wall.at = later(at(change), seconds)
            await night.a_round_at_each_seeded_table()
        wall.at = later(at(ends), -1)
        await floor.bet(night.wheel, night.anne, "red", 60)  # Still on the table at the cut-off.
        at_the_cut_off = await floor.accounts()

        wall.set(ends)
        first = await floor.auditor.get(f"/days/{opens[:10]}")
        await night.morning_after()
        wall.at = later(at(ends), 3600)
        second = await floor.manager.post(f"/days/{ends[:10]}/close")
        count = await floor.cashier.post(f"/days/{ends[:10]}/counts", {"amount": 100_000 + 7590 - 800})

        assert (first["opened_at"], first["closed_at"], first["closed_by"]) == (at(opens), at(ends), "timer")
        assert datetime.fromisoformat(ends) - datetime.fromisoformat(opens) == timedelta(hours=hours)
        assert await floor.auditor.get(f"/days/{opens[:10]}") == first
        known = {"buy_ins": 8490, "cash_outs": 800, "gifts": 225, "reversals": -900, "fills": 73_000, "credits": 700}
        assert first["figures"].items() >= (known | {"rounds": 9, "voids": 1, "refunded": 40}).items()
        # The Glückshaus table's account may hold fees, which are not rake.
        assert first["figures"]["rake"] == at_the_cut_off.get(f"rake:{night.seeded[2]}", 0)
        # Anne's lost 100 becomes a win of 100, and Bob's win of 350 a loss of 10. Of the 360 he has 50 left.
        known = {"corrections": 1, "corrected_win": 360 - 200, "covered": 360 - 50, "win": 60 + 160, "rounds": 1}
        assert second["figures"].items() >= known.items()
        assert second["figures"]["opening_liability"] == first["figures"]["closing_liability"]
        assert [await floor.balance(guest) for guest in (night.anne, night.bob, night.zoe)] == [1065, 0, 290]
        assert count["difference"] == 0

        await assert_all_agree(floor, first, second["day"], at_the_cut_off)
        await assert_all_agree(floor, second, f"{second['day']}.02", await floor.accounts())
        (tmp_path / "export.jsonl").write_bytes((await floor.auditor.send("GET", "/export")).content)

    (tmp_path / "close.json").write_text(json.dumps(first))
    checked = await bryony(
        "verify", tmp_path / "export.jsonl", "--key", first["key"], "--since", tmp_path / "close.json", "--json"
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    verdict = json.loads(checked.stdout)
    assert (verdict["size"], verdict["extends"], verdict["days_closed"]) == (count["position"], first["position"], 3)
    events = map(json.loads, (tmp_path / "export.jsonl").read_text().splitlines()[1:])
    verified = [event["data"]["figures"] for event in events if event["type"] == "day.closed"]
    assert verified[1:] == [first["figures"], second["figures"]]
