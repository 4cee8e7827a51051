"""Searching the log, looking back on a round, and a player's statement."""

import csv
import io
import json

import pytest

from bryony_domain.core.times import later
from bryony_service.audit.inspection import inspect
from bryony_service.audit.kept import kept_checkpoint
from bryony_service.audit.verification import verify
from bryony_service.base import clock
from bryony_service.base.signed_notes import VerifierKey
from tests.floor import code


@pytest.fixture
async def dealt(floor):
    """A round of Fourteen in which one card has been discarded face down: its table, id, mover and the other player."""
    players = [await floor.player(), await floor.player()]
    table = await floor.table("fourteen", *players)
    for player in players:
        await floor.move(table, player, {"type": "bet", "amount": 5})
    await floor.dealer.post(f"/tables/{table}/deal")
    (mover,) = (await floor.view(table))["to_move"]
    view = await floor.view(table, mover)
    await floor.move(table, mover, next(move for move in view["moves"] if move["type"] == "discard"))
    return table, view["round"], mover, next(player for player in players if player != mover)


async def test_each_filter_finds_what_reading_the_whole_log_would(floor):
    players = [await floor.player(), await floor.player()]
    tables = [await floor.table("roulette", *players, chance="recorded") for _ in range(2)]
    for pocket, table in enumerate(tables * 2, 1):
        for player in players[: pocket % 2 + 1]:
            await floor.bet(table, player)
        await floor.spin(table, pocket)
    log = await floor.events()
    round, start, end = log[-8]["round"], log[14]["at"], log[-9]["at"]
    filters = {
        "player": (players[1], lambda event: players[1] in json.dumps(event) and event["type"] != "round.opened"),
        "table": (tables[0], lambda event: event["stream"] == tables[0]),
        "round": (round, lambda event: event["round"] == round),
        "type": ("round.settled", lambda event: event["type"] == "round.settled"),
        "actor": (floor.dealer.id, lambda event: event["actor"] == floor.dealer.id),
        "from": (start, lambda event: event["at"] >= start),
        "to": (end, lambda event: event["at"] < end),
    }
    for one, (value, holds) in filters.items():
        assert any(map(holds, log)) and not all(map(holds, log))
        for other, (other_value, also_holds) in filters.items():
            due = [event for event in log if holds(event) and also_holds(event)]
            assert await floor.events(**{one: value} | {other: other_value}) == due, (one, other)
        due = [event for event in log if holds(event)]
        page = await floor.auditor.get("/events", after=due[0]["position"], limit=2, **{one: value})
        assert page["events"] == due[1:3]
    assert await floor.events(round="rnd_none") == []


async def test_no_trail_tells_of_a_live_hand(floor, dealt):
    table, round, mover, other = dealt
    hands = [card for player in (mover, other) for card in (await floor.view(table, player))["state"]["hand"]]
    own = await floor.token("player", player=other)
    refused = {"player": other, "move": {"type": "call"}}
    assert code(await own.send("POST", f"/tables/{table}/moves", refused)) == (422, "too_early_to_call")

    for path in ("/events", "/export", f"/events?player={mover}", f"/rounds/{round}", f"/rounds/{round}/steps"):
        seen = (await floor.auditor.send("GET", path)).text
        assert "withheld" in seen and not any(card in seen for card in hands), path
    assert await floor.events(type="fourteen.discarded") == await floor.events(type="draw.shuffled") == []
    assert code(await floor.owner.send("GET", f"/rounds/{round}/steps?as={mover}")) == (403, "forbidden")
    assert code(await own.send("GET", f"/rounds/{round}/steps?as={mover}")) == (403, "forbidden")
    for path in ("draws", "receipt"):
        assert code(await own.send("GET", f"/rounds/{round}/{path}")) == (409, "round_live")
    assert (await own.get(f"/rounds/{round}/steps"))["steps"][-1]["view"]["state"]["hand"] == hands[-2:]

    async def codes(caller):
        return [refusal["code"] for refusal in (await caller.get(f"/players/{other}/refusals"))["refusals"]]

    assert (await codes(floor.manager), await codes(own)) == ([None], ["too_early_to_call"])
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "test"})
    assert await codes(floor.manager) == ["too_early_to_call"]
    assert len(await floor.events(type="fourteen.discarded")) == 1


async def test_an_ended_round_is_stepped_through_from_any_seat_recomputed_and_receipted(floor, dealt):
    table, round, mover, other = dealt
    saw = await floor.view(table, mover)
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "test"})
    record = await floor.auditor.get(f"/rounds/{round}")
    steps = (await floor.auditor.get(f"/rounds/{round}/steps", as_=mover))["steps"]
    assert [event for step in steps for event in step["events"]] == record["events"]
    assert [len(step["view"]["state"].get("hand", ())) for step in steps] == [0, 0, 0, 0, 2, 1, 1]
    assert (steps[-2]["view"]["state"], steps[-1]["view"]["phase"]) == (saw["state"], "void")
    page = await floor.auditor.get(f"/rounds/{round}/steps", as_=mover, after=steps[3]["position"], limit=2)
    assert page["steps"] == steps[4:6]

    own = await floor.token("player", player=other)
    again = await own.get(f"/rounds/{round}/draws")
    assert (again["seed"], again["seed_matches"]) == (record["seed"], True)
    assert [(draw["of"], draw["agrees"]) for draw in again["draws"]] == [("cards", True)]
    receipt = (await own.send("GET", f"/rounds/{round}/receipt")).content
    verdict = verify(io.BytesIO(receipt), (await floor.nobody.send("GET", "/key")).text)
    assert (verdict.sound, verdict.round, verdict.checked.events) == (True, round, len(record["events"]))
    assert code(await own.send("GET", "/rounds/rnd_none/steps")) == (404, "round_not_found")


async def test_a_statement_answers_i_was_short_paid(floor, monkeypatch):
    player = await floor.player(coins=0)
    await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 100, "note": "=cash"})
    table = await floor.table("roulette", player, chance="recorded", betting_seconds=None)
    await floor.bet(table, player, "split", 2, [17, 20])
    await floor.bet(table, player, "red", 10)
    await floor.spin(table, 17)
    then = later(clock.now(), 1)
    monkeypatch.setattr(clock, "now", lambda: then)
    await floor.bet(table, player, "odd", 4)
    await floor.spin(table, 2)

    path, own = f"/players/{player}/statement", await floor.token("player", player=player)
    statement = await floor.cashier.get(path)
    assert [(line["cause"], line["amount"], line["balance"]) for line in statement["movements"]] == [
        ("Buy-in", 100, 100),
        ("Roulette: bet on split 17 20", -2, 98),
        ("Roulette: bet on red", -10, 88),
        ("Roulette: won 24", 36, 124),
        ("Roulette: bet on odd", -4, 120),
        ("Roulette: lost 4", 0, 120),
    ]
    assert statement["movements"][3]["items"] == [
        {"bet": "split", "stake": 2, "net": 34, "numbers": [17, 20], "odds": 17},
        {"bet": "red", "stake": 10, "net": -10},
    ]
    assert (statement["movements"][0]["note"], (await own.get(path))["movements"][0]["note"]) == ("=cash", None)
    key = VerifierKey(statement["key"])
    assert (
        key.checkpoint(kept_checkpoint(io.BytesIO(json.dumps(statement, indent=2).encode()))).head.size
        == await floor.size()
    )

    def summary(part):
        return part["opening_balance"], len(part["movements"]), part["closing_balance"], part["more"]

    assert summary(await own.get(path, from_=then)) == (124, 2, 120, False)
    assert summary(await own.get(path, to=then)) == (0, 4, 124, False)
    assert summary(await own.get(path, after=statement["movements"][0]["position"], limit=2)) == (100, 2, 88, True)
    assert summary(await own.get(path, after=10**9)) == (120, 0, 120, False)

    rows = list(
        csv.DictReader(io.StringIO((await floor.cashier.send("GET", path + "?format=csv")).content.decode("utf-8-sig")))
    )
    assert [row["balance"] for row in rows] == ["0", "100", "98", "88", "124", "120", "120", "120"]
    assert rows[1]["note"] == "'=cash"
    assert rows[4]["items"] == "split 17 20, stake 2, paid 17 to 1, net +34; red, stake 10, net -10"
    assert kept_checkpoint(io.BytesIO(rows[-1]["checkpoint"].encode())) == statement["checkpoint"]

    stranger = await floor.player()
    for what in ("statement", "refusals"):
        assert code(await own.send("GET", f"/players/{stranger}/{what}")) == (403, "forbidden")
        assert code(await floor.dealer.send("GET", f"/players/{player}/{what}")) == (403, "forbidden")
        assert code(await floor.auditor.send("GET", f"/players/ply_none/{what}")) == (404, "player_not_found")


async def test_a_corrected_round_shows_its_results_as_they_stand(floor):
    player = await floor.player(coins=100)
    table = await floor.table("roulette", player, chance="recorded")
    round = (await floor.view(table))["round"]
    await floor.bet(table, player, "straight", 1, [7])
    await floor.spin(table, 17)
    await floor.bet(table, player, "red", 10)
    await floor.manager.post(f"/rounds/{round}/corrections", {"faces": [7], "reason": "typed 17 for 7"})

    record = await floor.auditor.get(f"/rounds/{round}")
    assert (record["corrected"], [result["net"] for result in record["results"]]) == (True, [35])
    assert [event["type"] for event in record["events"][-3:]] == ["round.settled", "round.corrected", "round.resettled"]
    page = await floor.auditor.get("/events", round=round, after=record["events"][-4]["position"], limit=2)
    assert page["events"] == record["events"][-3:-1]
    line = (await floor.auditor.get(f"/players/{player}/statement"))["movements"][-1]
    assert (line["cause"], line["amount"], line["balance"], line["items"][0]["odds"]) == (
        "Result corrected",
        36,
        125,
        35,
    )
    receipt = (await floor.client.send("GET", f"/rounds/{round}/receipt")).content
    verdict = verify(io.BytesIO(receipt), (await floor.nobody.send("GET", "/key")).text)
    assert (verdict.sound, verdict.results[0].net) == (True, 35)
    assert (await inspect(floor.node.houses["main"])).differences == []


async def test_a_players_refused_commands_are_listed_in_pages(floor, monkeypatch):
    player, stranger = await floor.player(coins=5), await floor.player(coins=0)
    table = await floor.table("roulette", player, stranger)
    for who in (player, stranger):
        await floor.cashier.send("POST", f"/players/{who}/cash-outs", {"amount": 6})
    then = later(clock.now(), 1)
    monkeypatch.setattr(clock, "now", lambda: then)
    for _ in range(3):
        await floor.client.send("POST", f"/tables/{table}/moves", {"player": player, "move": {"type": "withdraw"}})

    path = f"/players/{player}/refusals"
    listed = (await floor.auditor.get(path))["refusals"]
    assert [refusal["code"] for refusal in listed] == ["insufficient_funds", *["nothing_staked"] * 3]
    assert (listed[1]["at"], listed[1]["actor"]) == (then, floor.client.id)
    assert listed[1]["request"] == f"POST /v1/houses/main/tables/{table}/moves"
    assert (await floor.auditor.get(path, after=listed[1]["id"], limit=1))["refusals"] == listed[2:3]
    assert (await floor.auditor.get(path, from_=then))["refusals"] == listed[1:]
    assert (await floor.auditor.get(path, to=then))["refusals"] == listed[:1]
    assert (await floor.auditor.get(path, after="ref_0" + "f" * 45))["refusals"] == []
    assert code(await floor.auditor.send("GET", path + "?after=ref_1")) == (400, "invalid_request")
