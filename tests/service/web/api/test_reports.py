import csv
import io
from datetime import date, timedelta
from fractions import Fraction

import pytest

from bryony_domain.core.times import later
from bryony_service.base import clock
from bryony_service.projections import follower
from bryony_service.usecases import reporting
from tests.floor import code

REPORTS = ("edge", "house", "luck", "standings", "alerts", "faces", "trial-balance")


async def report(floor, name, **query):
    return await floor.auditor.get(f"/reports/{name}", min_position=await floor.size(), **query)


async def rows(floor, **query):
    return (await report(floor, "edge", **query))["rows"]


async def sheet(floor, name, **query):
    response = await floor.auditor.send(
        "GET", f"/reports/{name}", params={"format": "csv", "min_position": await floor.size(), **query}
    )
    assert response.headers["content-type"] == "text/csv; charset=utf-8", response.text
    assert int(response.headers["bryony-position"]) == await floor.size()
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def picked(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock at 20:00 on a day to come, well clear of a cut-off, and moves it on when asked."""
    now = [f"{date.today() + timedelta(days=2)}T20:00:00.000000Z"]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def wait(seconds):
        now[0] = later(now[0], seconds)
        return now[0][:10]

    return wait


@pytest.fixture
async def night(wait, floor):
    """On 17: Anne wins 350 on it, Bert loses 20 on red, and the house's own player loses 30 on the last dozen."""
    floor.anne, floor.bert = await floor.player(100, "Anne"), await floor.player(300, "=Bert()")
    floor.shill = await floor.player(500, "Zoë", house=True)
    floor.wheel = await floor.table("roulette", floor.anne, floor.bert, floor.shill, chance="recorded")
    await floor.bet(floor.wheel, floor.anne, "straight", 10, [17])
    await floor.bet(floor.wheel, floor.bert, "red", 20)
    await floor.bet(floor.wheel, floor.shill, "last_dozen", 30)
    await floor.spin(floor.wheel, 17)
    return floor


async def test_edge_rows_come_by_every_grouping(night, wait):
    whole = 1, 60, -300, "50/37"
    figures = "rounds", "turnover", "house_win", "expected_win"
    assert picked(await rows(night), "game", *figures) == [("roulette", *whole)]
    assert picked(await rows(night, by="table"), "table", "name", *figures) == [(night.wheel, "Roulette", *whole)]
    assert picked(await rows(night, by="dealer"), "dealer", "name", *figures) == [
        (night.dealer.id, "Test dealer", *whole)
    ]
    assert picked(await rows(night, by="day"), "day", *figures) == [(wait(0), *whole)]
    assert picked(await rows(night, by="bet"), "bet", "expected_win", "return_to_player") == [
        ("last_dozen", "30/37", 0),
        ("red", "10/37", 0),
        ("straight", "10/37", 36),
    ]
    assert sorted(picked(await rows(night, by="player"), "name", "house", "net")) == [
        ("=Bert()", False, -20),
        ("Anne", False, 350),
        ("Zoë", True, -30),
    ]


async def test_house_players_are_shown_apart_from_guests(night):
    assert picked(await rows(night, players="house"), "rounds", "house_win", "variance") == [
        (1, 30, str(Fraction(90**2 * 12 * 25, 37**2)))
    ]
    house = await report(night, "house")
    expected = [("guests", 400, -330, -330 / 400), ("house", 500, 30, 30 / 500)]
    assert picked(house["totals"], "players", "drop", "house_win", "hold") == expected
    assert picked(house["rows"][-2:], "players", "drop", "house_win", "hold") == expected


async def test_a_run_of_days_takes_in_from_and_leaves_out_to(night, wait):
    first, second = wait(0), wait(86_400)
    await night.bet(night.wheel, night.bert, "red", 7)
    await night.spin(night.wheel, 2)
    assert picked(await rows(night, by="day"), "day", "house_win") == [(first, -300), (second, 7)]
    assert picked(await rows(night, from_=first, to=second), "house_win") == [(-300,)]
    assert picked(await rows(night, from_=second), "house_win") == [(7,)]
    assert picked(await rows(night, from_=first), "rounds", "house_win") == [(2, -293)]
    assert await rows(night, to=first) == await rows(night, game="merelon") == await rows(night, table="tbl_none") == []
    assert picked((await report(night, "house", from_=second))["totals"], "drop", "house_win", "hold") == [
        (0, 7, None),
        (0, 0, None),
    ]
    assert picked((await report(night, "standings"))["standings"], "name", "net") == [("=Bert()", -7)]
    assert len((await report(night, "standings", day=first))["standings"]) == 2


@pytest.mark.parametrize("by", ["bet", "player"])
async def test_edge_rows_can_be_paged(night, by):
    first, *rest = await rows(night, by=by)
    assert await rows(night, by=by, limit=1) == [first]
    assert await rows(night, by=by, after=first.get("player") or f"roulette:{first['bet']}") == rest


async def test_a_report_too_long_to_give_whole_is_refused_and_never_cut_short(night, monkeypatch):
    monkeypatch.setattr(reporting, "MAX_ROWS", 2)
    assert code(
        await night.auditor.send("GET", "/reports/edge", params={"by": "player", "min_position": await night.size()})
    ) == (422, "too_many_rows")


async def test_sums_stay_exact_at_the_greatest_stakes(floor):
    for _ in range(36):
        await floor.owner.post("/vault/deposits", {"amount": 10**12})
    player = await floor.player(10**12)
    table = await floor.table("roulette", player, chance="recorded", bank=10**12)
    for _ in range(34):
        await floor.manager.post(f"/tables/{table}/fills", {"amount": 10**12})
    await floor.bet(table, player, "straight", 10**12 - 1, [17])
    await floor.spin(table, 1)
    assert picked(await rows(floor), "variance") == [(str(Fraction((10**12 - 1) ** 2 * 36**3, 37**2)),)]


async def test_the_run_of_luck_adds_up_through_the_night(night, wait):
    wait(60)
    await night.bet(night.wheel, night.anne, "straight", 10, [17])
    await night.spin(night.wheel, 1)
    points = (await report(night, "luck"))["points"]
    assert picked(points, "rounds", "house_win") == [(1, -300), (2, -290)]
    assert [point["expected_win"] for point in points] == pytest.approx([50 / 37, 60 / 37])
    assert points[1]["band"] ** 2 - points[0]["band"] ** 2 == pytest.approx((1.96 * 2160 / 37) ** 2, rel=1e-4)


async def test_standings_rank_guests_by_what_they_won_and_equals_share_a_rank(night):
    cleo = await night.player(20, "Cleo")
    table = await night.table("roulette", cleo, chance="recorded")
    await night.bet(table, cleo, "red", 20)
    await night.spin(table, 2)
    await night.manager.post(f"/players/{cleo}/gifts", {"amount": 1_000})
    standings = (await night.client.get("/reports/standings", min_position=await night.size()))["standings"]
    assert picked(standings, "rank", "net") == [(1, 350), (2, -20), (2, -20)]
    assert (await report(night, "standings", after=standings[0]["player"], limit=1))["standings"] == standings[1:2]


async def test_a_crooked_wheel_raises_bias_and_shows_in_its_counts(night, wait):
    for _ in range(10):
        await night.bet(night.wheel, night.bert, "red", 1)
        await night.spin(night.wheel, 17)
    assert picked((await report(night, "alerts"))["alerts"], "kind", "table") == [("bias", night.wheel)]
    faces = (await report(night, "faces", table=night.wheel))["faces"]
    assert picked(faces, "face", "count") == [(pocket, 11 if pocket == 17 else 0) for pocket in range(37)]
    await night.bet(night.wheel, night.bert, "red", 1)
    wait(600)
    assert picked((await report(night, "alerts"))["alerts"], "kind") == [("bias",), ("stalled",)]


async def test_face_counts_show_nothing_of_a_live_cup(floor):
    players = [await floor.player(), await floor.player()]
    table = await floor.table("liars_dice", *players)
    for player in players:
        await floor.move(table, player, {"type": "enter"})
    await floor.dealer.post(f"/tables/{table}/deal")
    assert (await report(floor, "faces", table=table))["faces"] == []
    await floor.manager.post(f"/rounds/{(await floor.view(table))['round']}/void", {"reason": "A test"})
    assert sum(face["count"] for face in (await report(floor, "faces", table=table))["faces"]) == 10


async def test_every_report_comes_as_csv_that_is_safe_in_a_spreadsheet(night):
    sheets = {name: await sheet(night, name, **({"table": night.wheel} if name == "faces" else {})) for name in REPORTS}
    assert picked(sheets["standings"], "name", "net") == [("Anne", "350"), ("'=Bert()", "-20")]
    assert picked(sheets["edge"], "house_win", "expected_win", "exact_expected_win") == [
        ("-300", str(50 / 37), "'50/37")
    ]
    assert {row["account"]: int(row["balance"]) for row in sheets["trial-balance"]} == await night.accounts()
    assert [len(sheets[name]) for name in ("luck", "faces", "alerts")] == [1, 37, 0]
    assert picked(sheets["house"][-2:], "players", "drop") == [("guests", "400"), ("house", "500")]
    assert sorted(picked(await sheet(night, "edge", by="player"), "name")) == [("'=Bert()",), ("Anne",), ("Zoë",)]


async def test_a_report_is_for_auditors_and_refuses_a_position_beyond_the_log(night):
    beyond = await night.size() + 1
    for name in (*REPORTS, "journal"):
        query = {"min_position": beyond} | ({"table": night.wheel} if name == "faces" else {})
        assert code(await night.auditor.send("GET", f"/reports/{name}", params=query)) == (422, "position_beyond_log")
        assert code(await night.dealer.send("GET", f"/reports/{name}", params=query)) == (403, "forbidden")
    assert code(await night.auditor.send("POST", "/reports/rebuilds")) == (403, "forbidden")


async def test_a_bad_query_is_refused_by_name(floor):
    for name, value in [
        ("from", "2026-13-01"),
        ("to", "20261221"),
        ("to", "2026-12-21.2"),
        ("by", "moon"),
        ("format", "xls"),
    ]:
        response = await floor.auditor.send("GET", "/reports/edge", params={name: value})
        assert code(response) == (400, "invalid_request")
        assert name in response.json()["detail"]
    assert code(await floor.auditor.send("GET", "/reports/faces?table=tbl_none")) == (404, "table_not_found")


async def test_a_report_that_is_behind_says_so_and_is_503_only_to_who_asked_for_more(night, monkeypatch):
    reached = (await report(night, "edge"))["position"]

    async def broken(*_):
        raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr(follower, "advance", broken)
        patch.setattr(reporting, "WAIT_SECONDS", 0.05)
        patch.setattr(reporting, "GRACE_SECONDS", 0.05)
        position = (await night.bet(night.wheel, night.bert))["position"]
        assert (await night.auditor.get("/reports/edge"))["position"] == reached
        assert code(await night.auditor.send("GET", f"/reports/edge?min_position={position}")) == (503, "report_behind")
    assert (await report(night, "edge"))["position"] == position
