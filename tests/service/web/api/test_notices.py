"""The feed of notices."""

import json
import re

from bryony_domain.core.times import later
from bryony_service.base import clock
from tests.contract import conforms
from tests.floor import code


async def notices(caller, **query):
    found = (await caller.get("/notices", **query))["notices"]
    assert all(conforms("Notice", notice) for notice in found)
    return found


def told(notice):
    return {name: value for name, value in notice.items() if name not in ("id", "at", "position", "results")}


async def test_a_client_hears_of_all_that_touches_its_players_in_order_and_without_names(floor):
    player = await floor.player(100, name="Anne Elliot", ref="anne@example.org")
    table = await floor.table("roulette", player, chance="recorded")
    await floor.bet(table, player)
    settled = (await floor.spin(table, 1))["round"]
    await floor.manager.post(f"/rounds/{settled}/corrections", {"faces": [2], "reason": "Anne Elliot said so"})
    await floor.manager.patch(f"/tables/{table}", {"options": {"min_bet": 2}})
    voided = (await floor.bet(table, player))["round"]
    await floor.manager.post(f"/rounds/{voided}/void", {"reason": "Anne Elliot left"})
    paid = await floor.cashier.post(f"/players/{player}/cash-outs", {"amount": 30, "note": "Anne Elliot"})
    await floor.manager.post("/reversals", {"position": paid["position"], "reason": "Slip"})
    await floor.owner.patch("/controls", {"approval_threshold": 5})
    approval = (await floor.manager.post(f"/players/{player}/gifts", {"amount": 6}))["approval"]
    await floor.owner.post(f"/approvals/{approval}/grant")
    await floor.manager.post(f"/players/{player}/bar", {"reason": "Anne Elliot"})
    await floor.client.post(f"/players/{player}/self-exclusions", {"days": 1})
    until = (await floor.client.get(f"/players/{player}/limits"))["excluded_until"]
    day = (await floor.manager.post("/days/current/close"))["day"]
    assert not re.search(r"(?i)\banne|elliot", json.dumps(await notices(floor.manager)))
    await floor.manager.post(f"/players/{player}/erasure")

    def change(cause, amount, balance):
        return {
            "type": "balance.changed",
            "player": player,
            "cause": f"cage.{cause}",
            "amount": amount,
            "balance": balance,
        }

    feed = await notices(floor.client)
    assert list(map(told, feed)) == [
        change("bought_in", 100, 100),
        {"type": "round.settled", "table": table, "round": settled, "faces": [1]},
        {"type": "round.corrected", "table": table, "round": settled},
        {"type": "round.voided", "table": table, "round": voided, "cause": "staff"},
        change("cashed_out", -30, 60),
        change("reversed", 30, 90),
        {"type": "approval.granted", "player": player, "approval": approval, "requested_by": floor.manager.id},
        change("gift_given", 6, 96),
        {"type": "player.barred", "player": player},
        {"type": "player.self_excluded", "player": player, "until": until},
        {"type": "player.erased", "player": player},
    ]
    assert [notice["results"][0]["net"] for notice in feed[1:4]] == [10, -10, 0]
    assert await notices(floor.client, after=feed[2]["id"], limit=2) == feed[3:5]
    assert await notices(floor.client, after=feed[8]["position"]) == feed[9:]
    assert {"type": "day.closed", "day": day} in map(told, await notices(floor.manager))
    assert code(await floor.dealer.send("GET", "/notices")) == (403, "forbidden")


async def test_an_alert_takes_its_place_once_after_all_that_a_manager_has_read(floor, other, monkeypatch):
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    await floor.bet(table, player)
    await floor.manager.post(f"/players/{player}/gifts", {"amount": 1})
    read = await notices(floor.manager)
    now = later(clock.now(), 601)
    monkeypatch.setattr(clock, "now", lambda: now)
    (alert,) = [it for it in await notices(floor.manager, after=read[-1]["id"]) if it["type"] != "day.closed"]
    assert (alert["type"], alert["kind"], alert["table"]) == ("alert.raised", "stalled", table)
    await floor.manager.post(f"/players/{player}/gifts", {"amount": 1})
    feed = await notices(other.manager)
    assert feed.count(alert) == 1 and feed[-1]["type"] == "balance.changed"
    assert [notice["id"] for notice in feed] == sorted({notice["id"] for notice in feed})
    assert alert not in await notices(floor.client)


async def test_a_live_round_has_no_notice_and_its_secret_dice_are_no_faces_afterwards(floor):
    players = [await floor.player() for _ in range(2)]
    table = await floor.table("liars_dice", *players, bank=0, auto_deal=True)
    start = await floor.size()
    for player in players:
        answer = await floor.move(table, player, {"type": "enter"})
    while "results" not in answer:
        assert await notices(floor.manager, after=start) == []
        (player,) = (view := await floor.view(table))["to_move"]
        assert view["last_result"] is None
        moves = (await floor.view(table, player))["moves"]
        answer = await floor.move(table, player, next((it for it in moves if it["type"] == "challenge"), moves[0]))
    (ended,) = await notices(floor.client, after=start)
    assert (ended["results"], "faces" in ended) == (answer["results"], False)
    assert (await floor.view(table))["last_result"]["faces"] is None


async def test_an_exception_is_told_once_and_to_no_client(floor):
    player = await floor.player(0)
    await floor.manager.post(f"/players/{player}/gifts", {"amount": 50_000})
    await floor.manager.post(f"/players/{player}/cash-outs", {"amount": 50_000})
    rows = (await floor.manager.get("/reports/exceptions", min_position=await floor.size()))["exceptions"]
    for _ in range(2):
        raised = [it for it in await notices(floor.manager) if it["type"] == "exception.raised"]
        assert [(it["exception"], it["players"]) for it in raised] == [(row["id"], [player]) for row in rows] != []
    assert {it["type"] for it in await notices(floor.client)} == {"balance.changed"}
