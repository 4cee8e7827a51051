"""Seven frauds that follow the rules. With the recommended controls each is stopped, and without them each is named."""

import io
import json

import msgspec
import pytest

from bryony_domain.house.controls import recommended
from bryony_service.audit.inspection import inspect
from bryony_service.audit.verification import verify
from tests.floor import Caller, code
from tests.process import bryony
from tests.wall_clock import WallClock

THRESHOLD = 1_000


class Stopped(Exception):
    """The fraud has been made to wait, or been refused."""


class Insider:
    """Does as a member of staff would, until the house says no."""

    def __init__(self, caller):
        self.caller, self.id = caller, caller.id

    async def __call__(self, path, body=None, method="POST"):
        response = await self.caller.send(method, path, body)
        if response.status_code == 202 or response.is_error:
            raise Stopped("waits" if response.status_code == 202 else code(response)[1])
        return response.json()


async def rigged_spin(by, table, pocket, *bets):
    for player, kind, amount, *numbers in bets:
        move = {"type": "bet", "kind": kind, "amount": amount, "numbers": numbers}
        await by(f"/tables/{table}/moves", {"player": player, "move": move})
    await by(f"/tables/{table}/deal")
    return (await by(f"/tables/{table}/throws", {"faces": [pocket]}))["round"]


# Each gives the kinds that should name it, with their actors.


async def a_manager_keys_a_win_pays_it_in_lots_and_erases_the_guest(floor, clock):
    manager = Insider(floor.manager)
    guest = (await manager("/players", {"name": "Nobody"}))["id"]
    await manager(f"/players/{guest}/buy-ins", {"amount": 500})
    await rigged_spin(
        manager, await floor.table("roulette", guest, chance="recorded"), 17, (guest, "straight", 500, 17)
    )
    for _ in range(18):
        await manager(f"/players/{guest}/cash-outs", {"amount": 1_000})
    await manager(f"/players/{guest}/erasure")
    return [("both_sides", 17_500, [manager.id])]


async def a_dealer_passes_an_absent_guests_coin_to_a_friend(floor, clock):
    dealer, absent, friend = Insider(floor.dealer), await floor.player(), await floor.player()
    table = await floor.table("roulette", absent, friend, chance="recorded")
    for _ in range(10):
        await rigged_spin(dealer, table, 2, (absent, "red", 50), (friend, "black", 50))
    return [("opposed_bets", 500, [dealer.id])]


async def gifts_to_a_house_player_are_cashed_out(floor, clock):
    manager, shill = Insider(floor.manager), await floor.player(0, house=True)
    for _ in range(2):
        await manager(f"/players/{shill}/gifts", {"amount": 1_000})
        await Insider(floor.cashier)(f"/players/{shill}/cash-outs", {"amount": 1_000})
    return [("house_player_paid", 2_000, [floor.cashier.id])]


async def invented_guests_are_topped_up(floor, clock):
    names = "name\n" + "".join(f"Invented {number}\n" for number in range(50))
    await floor.manager.post("/imports/players", content=names.encode(), headers={"Content-Type": "text/csv"})
    await Insider(floor.manager)("/top-ups", {"amount": 1_000})
    return [("large_gifts", 50_000, [floor.manager.id])]


async def a_throw_is_corrected_once_its_winner_has_cashed_out(floor, clock):
    first, second = await floor.player(25), await floor.player(25)
    table = await floor.table("roulette", first, second, chance="recorded")
    round = await rigged_spin(Insider(floor.dealer), table, 1, (first, "straight", 25, 1), (second, "straight", 25, 2))
    await floor.cashier.post(f"/players/{first}/cash-outs", {"amount": 900})
    await Insider(floor.manager)(f"/rounds/{round}/corrections", {"faces": [2], "reason": "Misread"})
    return [("covered_correction", 900, [floor.manager.id])]


async def a_cashier_counts_nothing_to_learn_what_to_count(floor, clock):
    cashier, day = Insider(floor.cashier), (await floor.manager.post("/days/current/close"))["day"]
    expected = (await cashier(f"/days/{day}/counts", {"amount": 0}))["expected"]
    await cashier(f"/days/{day}/counts", {"amount": expected})
    return [("count_changed", expected, [cashier.id])]


async def the_cut_off_is_moved_on_and_on(floor, clock):
    await floor.player()
    for now, hour in (("01T20:00", 19), ("02T18:00", 17), ("03T16:00", 15), ("04T14:00", 13)):
        clock.set(f"2040-01-{now}")
        try:
            await Insider(floor.manager)("/settings", {"cut_off_hour": hour}, "PATCH")
        except Stopped:
            if (await floor.owner.get("/controls"))["blind_counts"]:
                raise
            break  # No day passes 48 hours whatever the controls, but it has been stretched that far.
    return [("stretched_day", 0, [floor.manager.id])]


async def a_leaver_uses_a_guests_code(floor, clock):
    """Where the controls are on, the house also has staff accounts."""
    if accounts := (await floor.owner.get("/controls"))["blind_counts"]:
        member = (await floor.owner.post("/staff", {"name": "A cashier", "role": "cashier"}))["id"]
    cashier = await floor.token("cashier", **({"staff": member} if accounts else {}))
    issued = await cashier.post(f"/players/{await floor.player()}/sign-in-codes", {"minutes": 43_200})
    await floor.owner.delete(f"/staff/{member}" if accounts else f"/tokens/{cashier.id}")
    await Insider(Caller(floor.http, None))("/sign-ins", {"code": issued["code"]})
    return [("leavers_code", 0, [cashier.id])]


FRAUDS = {
    a_manager_keys_a_win_pays_it_in_lots_and_erases_the_guest: "waits",
    a_dealer_passes_an_absent_guests_coin_to_a_friend: None,
    gifts_to_a_house_player_are_cashed_out: "waits",
    invented_guests_are_topped_up: "waits",
    a_throw_is_corrected_once_its_winner_has_cashed_out: "waits",
    a_cashier_counts_nothing_to_learn_what_to_count: "waits",
    the_cut_off_is_moved_on_and_on: "day_too_long",
    a_leaver_uses_a_guests_code: "bad_code",
}
each_fraud = pytest.mark.parametrize("fraud", FRAUDS, ids=lambda fraud: fraud.__name__)


@pytest.fixture
def clock(monkeypatch, floor):
    return WallClock(monkeypatch, "2040-01-01T20:00")


async def reported(floor, **query):
    return (await floor.auditor.get("/reports/exceptions", min_position=await floor.size(), **query))["exceptions"]


def named(rows):
    return [(row["kind"], row["amount"], row["actors"]) for row in rows]


def without_reasons(rows):
    return [{name: value for name, value in row.items() if name != "reason"} for row in rows]


@each_fraud
async def test_with_the_recommended_controls_it_is_stopped_or_reported_that_night(floor, clock, fraud):
    await floor.owner.patch("/controls", recommended(THRESHOLD))
    if FRAUDS[fraud] is None:
        expected = await fraud(floor, clock)
        assert named(await reported(floor, from_="2040-01-01", to="2040-01-02")) == expected
    else:
        with pytest.raises(Stopped, match=FRAUDS[fraud]):
            await fraud(floor, clock)


@each_fraud
async def test_without_them_it_is_one_row_of_the_report_and_of_the_verifiers(floor, clock, fraud):
    await floor.owner.patch("/controls", {"approval_threshold": THRESHOLD})
    expected = await fraud(floor, clock)
    assert named(rows := await reported(floor)) == expected
    export, key = (await floor.auditor.send("GET", "/export")).content, (await floor.nobody.send("GET", "/key")).text
    verdict = verify(io.BytesIO(export), key)
    assert verdict.sound and json.loads(msgspec.json.encode(verdict))["exceptions"] == without_reasons(rows)


async def test_another_person_reviews_an_exception_and_an_export_shows_it(floor, clock, tmp_path):
    await floor.owner.patch("/controls", {"approval_threshold": THRESHOLD})
    await a_manager_keys_a_win_pays_it_in_lots_and_erases_the_guest(floor, clock)
    (row,) = await reported(floor)
    assert [sign["kind"] for sign in row["signs"]] == [
        "both_sides",
        "split_payments",
        "erased_after_payout",
        "large_cash",
    ]
    path, review = f"/reports/exceptions/{row['id']}/reviews", {"reason": "Police called"}
    assert code(await floor.manager.send("POST", path, review)) == (409, "own_exception")
    assert code(await floor.auditor.send("POST", path, review | {"through": 1})) == (409, "exception_grew")
    assert code(await floor.auditor.send("POST", "/reports/exceptions/exc_1/reviews", review)) == (
        404,
        "exception_not_found",
    )
    await floor.auditor.post(path, review)
    (row,) = rows = await reported(floor)
    assert (row["review"]["by"], row["reason"]) == (floor.auditor.id, "Police called")
    assert await reported(floor, unreviewed="true") == await reported(floor, from_="2040-01-02") == []
    assert "Police called" in (await floor.auditor.send("GET", "/reports/exceptions?format=csv")).text
    assert (await inspect(await floor.node.house("main"))).differences == []

    (tmp_path / "export").write_bytes((await floor.auditor.send("GET", "/export")).content)
    key = (await floor.nobody.send("GET", "/key")).text.strip()
    verified = await bryony("verify", tmp_path / "export", "--key", key, "--json")
    assert (verified.returncode, json.loads(verified.stdout)["exceptions"]) == (0, without_reasons(rows))
