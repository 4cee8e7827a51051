import asyncio
import csv
import io
import re

from bryony_domain.audit.significant import CHANGES
from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.core.times import later
from bryony_service.audit.verification import verify
from bryony_service.base import clock
from tests.floor import Caller, code, eventually
from tests.process import bryony

WHY = {"reason": "Because"}


async def assert_verifies(floor):
    export, key = await floor.auditor.send("GET", "/export"), await floor.nobody.send("GET", "/key")
    verdict = verify(io.BytesIO(export.content), key.text)
    assert verdict.sound, verdict.problem


async def significant(floor, **filters):
    return (await floor.auditor.get("/significant-events", **filters))["events"]


async def test_a_correction_reaches_balances_the_round_the_statement_and_the_edge_report(floor, other):
    anne, ben = await floor.player(), await floor.player()
    table = await floor.table("roulette", anne, ben, chance="recorded")
    await floor.bet(table, anne, "straight", 10, [17])
    await floor.bet(table, ben, "straight", 20, [7])
    round = (await floor.spin(table, 17))["round"]
    await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 1300})
    path, body = f"/rounds/{round}/corrections", {"faces": [7], "reason": "Typed 17 for 7"}

    corrected = await other.manager.post(path, body, key="once")

    assert corrected["differences"] == [
        {"player": anne, "amount": -360, "covered": 310},
        {"player": ben, "amount": 720, "covered": 0},
    ]
    assert await floor.manager.post(path, body, key="once") == corrected
    assert code(await floor.manager.send("POST", path, body)) == (409, "same_throw")
    assert code(await floor.manager.send("POST", "/rounds/rnd_none/corrections", body)) == (404, "round_not_found")
    live = (await floor.view(table))["round"]
    assert code(await floor.manager.send("POST", f"/rounds/{live}/corrections", body)) == (409, "round_not_settled")
    assert [await floor.balance(anne), await floor.balance(ben)] == [0, 1700]
    assert [result["net"] for result in (await floor.auditor.get(f"/rounds/{round}"))["results"]] == [-10, 700]
    last = (await floor.cashier.get(f"/players/{anne}/statement"))["movements"][-1]
    assert (last["amount"], last["balance"]) == (-50, 0)
    (row,) = (await floor.auditor.get("/reports/edge", by="game", min_position=corrected["position"]))["rows"]
    assert (row["rounds"], row["turnover"], row["house_win"]) == (1, 30, -690)
    (listed,) = await significant(floor, type="round.corrected")
    assert (listed["actor_name"], listed["was"], listed["now"]) == ("Test manager", [17], [7])
    assert (listed["round"], listed["reason"]) == (round, "Typed 17 for 7")
    await assert_verifies(floor)


async def test_a_correction_finds_the_round_that_decided_its_prisoners(floor):
    anne = await floor.player()
    table = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(table, anne)
    zero = (await floor.spin(table, 0))["round"]
    await floor.move(table, anne, {"type": "imprison", "kind": "red"})
    await floor.manager.post(f"/rounds/{(await floor.view(table))['round']}/void", WHY)
    await floor.spin(table, 2)
    async with floor.another_node() as cold:
        corrected = await cold.manager.post(f"/rounds/{zero}/corrections", {"faces": [1], **WHY})
    assert await floor.balance(anne) == 1010
    (row,) = (await floor.auditor.get("/reports/edge", by="game", min_position=corrected["position"]))["rows"]
    assert (row["rounds"], row["house_win"], row["expected_win"]) == (1, -10, "5/37")
    await assert_verifies(floor)


async def test_a_reversal_is_linked_explained_and_made_once(floor):
    anne = await floor.player(0)
    position = (await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 500}))["position"]
    assert code(await floor.manager.send("POST", "/reversals", {"position": position})) == (400, "invalid_request")
    reversal = await floor.manager.post("/reversals", {"position": position, "reason": "Meant 50"})
    assert reversal["balance"] == 0
    for at, refusal in (
        (position, (409, "already_reversed")),
        (1, (422, "not_reversible")),
        (0, (404, "event_not_found")),
        (10**9, (404, "event_not_found")),
    ):
        assert code(await floor.manager.send("POST", "/reversals", {"position": at, **WHY})) == refusal
    assert (await floor.cashier.get(f"/players/{anne}/statement"))["movements"][-1]["note"] == "Meant 50"
    await assert_verifies(floor)


async def test_above_the_threshold_a_request_is_answered_202_and_waits_for_another(floor, other):
    anne = await floor.player()
    table = await floor.table("roulette", anne)
    round = (await floor.bet(table, anne, amount=200))["round"]
    await floor.owner.patch("/controls", {"approval_threshold": 100})
    asked = [
        await floor.manager.send("POST", path, body)
        for path, body in (
            (f"/players/{anne}/gifts", {"amount": 101, "note": "Birthday"}),
            (f"/rounds/{round}/void", WHY),
            ("/top-ups", {"amount": 5000}),
        )
    ]
    assert [response.status_code for response in asked] == [202] * 3
    gift, void, top_up = (response.json()["approval"] for response in asked)
    waiting = (await other.cashier.get("/approvals"))["approvals"]
    assert [(entry["id"], entry["amount"], entry["reason"]) for entry in waiting] == [
        (gift, 101, "Birthday"),
        (void, 200, "Because"),
        (top_up, 4000, None),
    ]
    assert (await floor.cashier.get("/approvals", after=gift, limit=1))["approvals"] == [waiting[1]]
    assert code(await floor.manager.send("POST", f"/approvals/{gift}/grant")) == (409, "own_request")

    await other.owner.post(f"/approvals/{gift}/grant")
    await floor.owner.post(f"/approvals/{void}/grant", {"reason": "Saw it"})
    await floor.manager.post(f"/approvals/{top_up}/decline")

    assert await floor.balance(anne) == 1101
    assert (await other.cashier.get("/approvals"))["approvals"] == []
    assert [event["reason"] for event in await significant(floor, type="round.voided")] == ["Because"]
    assert (await significant(floor, type="cage.gift_given", player=anne))[0]["reason"] == "Birthday"
    await assert_verifies(floor)


async def test_limits_and_bars_hold_on_every_node_and_their_reasons_can_be_erased(floor, other):
    anne = await floor.player()
    table = await floor.table("roulette", anne)
    own, path = await floor.token("player", player=anne), f"/players/{anne}"
    await other.view(table, anne)
    limits = await own.patch(f"{path}/limits", {"loss": 5})
    assert (limits["loss"], limits["buy_in"], limits["bought_in_today"]) == (5, None, 1000)
    stake = {"player": anne, "move": {"type": "bet", "kind": "red", "amount": 6}}
    assert code(await other.client.send("POST", f"/tables/{table}/moves", stake)) == (409, "loss_limit")
    assert code(await own.send("PATCH", f"{path}/limits", {"loss": None})) == (403, "forbidden")
    assert code(await own.send("PATCH", f"{path}/limits", {})) == (400, "invalid_request")
    assert (await floor.manager.post(f"{path}/bar", {"reason": "Threw a glass"}))["barred"]
    assert (await other.view(table, anne))["moves"] == []
    await floor.manager.post(f"{path}/unbar")
    await own.post(f"{path}/self-exclusions", {"days": 30})
    assert (await other.cashier.get(f"{path}/limits"))["excluded_until"] > later(clock.now(), 29 * 86_400)
    await floor.manager.post(f"{path}/erasure")
    assert [event["reason"] for event in await significant(floor, type="player.barred")] == [None]


async def test_the_view_the_lobby_and_the_streams_follow_a_table_through_its_close(floor):
    anne = await floor.player()
    table = await floor.table("roulette", anne, chance="recorded")
    path, start = f"/tables/{table}", await floor.size()
    async with floor.client.stream(f"{path}/stream?as={anne}") as live:
        await anext(live)
        await floor.bet(table, anne)
        await floor.manager.post(f"{path}/pause")
        assert (await floor.manager.post(f"{path}/close", WHY))["status"] == "closing"
        await floor.spin(table, 1)
        seen = [(await anext(live))[1] for _ in range(5)]
    assert [view["status"] for view in seen] == ["open", "paused", "closing", "closing", "closed"]
    async with floor.another_node() as cold:
        assert await cold.view(table, anne) == seen[-1]
        async with cold.client.stream(f"{path}/stream", after=start) as resumed:
            assert [(await anext(resumed))[1]["status"] for _ in seen] == [view["status"] for view in seen]
        assert (await cold.client.get("/tables", status="open"))["tables"] == []
        assert [entry["round"] for entry in (await cold.client.get("/tables", status="closed"))["tables"]] == [None]
        assert (await cold.cashier.get(f"/players/{anne}"))["tables"] == []
        assert code(await cold.dealer.send("POST", f"{path}/deal")) == (409, "table_closed")
        await cold.manager.patch(path, {"options": {"min_bet": 5}})
        await cold.manager.post(f"{path}/reopen", {"bank": 900})
    await floor.dealer.post(f"{path}/seats", {"player": anne})
    assert (await floor.view(table, anne))["moves"][0]["amount"] == 5
    assert (await floor.manager.post("/games/roulette/switch-off"))["games_off"] == ["roulette"]
    assert (await floor.view(table, anne))["moves"] == []
    assert code(await floor.manager.send("POST", "/games/whist/switch-off")) == (404, "game_not_found")
    await assert_verifies(floor)


async def test_stopped_clocks_hold_a_round_until_they_are_started_from_the_command_line(floor):
    anne = await floor.player()
    table = await floor.table("roulette", anne, betting_seconds=0.05)
    assert (await floor.manager.post("/clocks/stop", {"reason": "Wi-Fi"}))["clocks_stopped"]
    round = (await floor.bet(table, anne, "straight", 1, [5]))["round"]
    async with floor.another_node() as cold:
        view = await cold.view(table)
    assert (view["round"], view["deadline"], view["clock_stopped"]) == (round, None, True)

    done = await bryony("clocks", "start", "--data", floor.folder, "--database-url", floor.database.service)

    assert done.stdout == "The clocks of main are running.\n", done.stderr
    await eventually(lambda: floor.events(type="round.settled"))
    started, settled = [(await floor.events(type=type))[0] for type in ("house.clocks_started", "round.settled")]
    assert started["position"] < settled["position"]


async def test_a_code_signs_its_player_in_once_and_is_kept_nowhere(floor, other, service_log):
    anne = await floor.player()
    issued = await floor.cashier.post(f"/players/{anne}/sign-in-codes", key="again")
    secret = issued.pop("code")
    assert issued.pop("url") == f"{floor.url}/console/sign-in?house=main#code={secret}"
    assert re.fullmatch(r"(\w{4}-){2}\w{4}", secret)
    assert await floor.cashier.post(f"/players/{anne}/sign-in-codes", key="again") == issued
    assert (await floor.owner.get("/tokens", player=anne))["tokens"][0]["role"] == "sign_in_code"

    typed = {"code": secret.lower().replace("-", " ").replace("0", "o").replace("1", "l")}
    signed_in = await other.nobody.post("/sign-ins", typed, key="1")

    player = Caller(floor.http, signed_in.pop("token"))
    assert (await player.get("/me"))["balance"] == 1000
    assert await floor.nobody.post("/sign-ins", typed, key="1") == signed_in
    assert code(await floor.nobody.send("POST", "/sign-ins", typed)) == (401, "bad_code")
    for bearer in (secret, secret.replace("-", "")):
        assert code(await Caller(floor.http, bearer).send("GET", "/me")) == (401, "unauthorized")
    tables = ("events", "requests", "credentials", "records", "notes")
    rows = [row for table in tables for row in await floor.sql(f"SELECT * FROM {table}")]
    kept = f"{[list(row) for row in rows]}{service_log.getvalue()}"
    assert not any(text in kept for text in (secret, secret.replace("-", ""), player.token))
    await player.post("/sign-outs")
    assert code(await player.send("GET", "/me")) == (401, "unauthorized")
    await assert_verifies(floor)


async def test_a_sheet_has_a_code_for_everyone_or_for_nobody_and_every_bad_code_is_told_the_same(floor, monkeypatch):
    players = [await floor.player(0) for _ in range(4)]
    for listed, refusal in (
        ([*players, "ply_none"], (404, "player_not_found")),
        (players * 2, (422, "repeated_player")),
    ):
        assert code(await floor.client.send("POST", "/sign-in-codes", {"players": listed})) == refusal
    assert await significant(floor, type="sign_in.code_issued") == []
    first, second, revoked, expired = (await floor.client.post("/sign-in-codes", {"players": players, "minutes": 1}))[
        "codes"
    ]
    for card, player in zip((first, second), players, strict=False):
        assert (await floor.nobody.post("/sign-ins", {"code": card["code"]}, key="same"))["player"] == player
    await floor.owner.delete(f"/tokens/{revoked['id']}")
    monkeypatch.setattr(clock, "now", lambda: expired["expires"])
    bad = (first["code"], revoked["code"], expired["code"], "0000-0000-0000", "", "\0ß")
    answers = [await floor.nobody.send("POST", "/sign-ins", {"code": typed}) for typed in bad]
    assert {(code(answer), answer.text) for answer in answers} == {((401, "bad_code"), answers[0].text)}


async def test_significant_events_page_both_ways_and_leave_out_play(floor):
    anne = await floor.player()
    table = await floor.table("roulette", anne, chance="recorded")
    start = await floor.size()
    await floor.manager.patch(f"/tables/{table}", {"options": {"max_bet": 50}, "reason": "=1+1"})
    await floor.bet(table, anne)
    await floor.manager.post(f"/rounds/{(await floor.spin(table, 0))['round']}/void", WHY)
    await floor.manager.patch("/settings", {"cut_off_hour": 7})
    await floor.owner.delete(f"/tokens/{floor.dealer.id}")

    listed = await significant(floor, after=start)

    assert [event["what"] for event in listed] == [
        "Table changed",
        "Round voided after a draw",
        "Cut-off changed",
        "Token revoked",
    ]
    assert (listed[0]["was"], listed[0]["now"], listed[0]["role"]) == ({"max_bet": 10**12}, {"max_bet": 50}, "manager")
    assert listed[-1]["subject_name"] == "Test dealer"
    assert await significant(floor, order="newest", limit=2, after=listed[-1]["position"]) == [listed[2], listed[1]]
    assert await significant(floor, table=table, actor=floor.manager.id, after=start) == listed[:2]
    sheet = await floor.auditor.send("GET", "/significant-events", params={"format": "csv", "after": start})
    assert next(csv.DictReader(io.StringIO(sheet.text)))["reason"] == "'=1+1"
    assert code(await floor.cashier.send("GET", "/significant-events")) == (403, "forbidden")
    (dealer,) = (await floor.auditor.get("/tokens", role="dealer"))["tokens"]
    assert (dealer["id"], dealer["name"], dealer["revoked"]) == (floor.dealer.id, "Test dealer", True)


def test_every_significant_type_is_a_type_of_event():
    assert set(CHANGES) <= set(EVENT_TYPES)


async def test_a_full_sheet_is_issued_and_a_race_for_one_code_has_one_winner(floor, other):
    guests = await floor.cashier.post("/imports/players", content="name\n" + "Guest\n" * 1000)
    players = [guest["id"] for guest in guests["players"]]
    cards = (await other.cashier.post("/sign-in-codes", {"players": players}))["codes"]
    assert [card["player"] for card in cards] == players
    assert len({card["code"] for card in cards}) == 1000
    too_many = await floor.cashier.send("POST", "/sign-in-codes", {"players": [*players, "ply_more"]})
    assert code(too_many) == (400, "invalid_request")
    racing = (node.nobody.send("POST", "/sign-ins", {"code": cards[-1]["code"]}) for node in (floor, other) * 3)
    assert sorted(answer.status_code for answer in await asyncio.gather(*racing)) == [201, *[401] * 5]


async def test_a_view_offers_stakes_again_when_an_exclusion_runs_out_in_an_idle_house(floor, monkeypatch):
    player = await floor.player()
    table = await floor.table("roulette", player)
    until = (await floor.client.post(f"/players/{player}/self-exclusions", {"days": 1}))["excluded_until"]
    monkeypatch.setattr(clock, "now", lambda: later(until, -1))
    assert (await floor.client.get(f"/tables/{table}", **{"as": player}))["moves"] == []
    monkeypatch.setattr(clock, "now", lambda: until)
    assert (await floor.client.get(f"/tables/{table}", **{"as": player}))["moves"] != []
