import asyncio

import pytest

from tests.floor import code


async def test_a_key_acts_once_however_its_requests_race_and_on_whichever_node(floor, other):
    player = await floor.player(0)
    sent = [
        (floor, other)[n % 2].cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 7}, key="k")
        for n in range(30)
    ]
    answers = await asyncio.gather(*sent)
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert (answers[0].json()["balance"], await floor.balance(player)) == (7, 7)


async def test_racing_bets_and_cash_outs_on_two_nodes_never_overdraw(floor, other):
    player = await floor.player(100)
    tables = [await floor.table("roulette", player) for _ in range(2)]
    bet = {"player": player, "move": {"type": "bet", "kind": "red", "amount": 7}}
    sent = [node.client.send("POST", f"/tables/{table}/moves", bet) for node in (floor, other) for table in tables * 8]
    sent += [node.cashier.send("POST", f"/players/{player}/cash-outs", {"amount": 7}) for node in (floor, other) * 8]
    answers = await asyncio.gather(*sent)
    positions = [answer.json()["position"] for answer in answers if answer.is_success]
    assert len(set(positions)) == len(positions) == 100 // 7
    assert {code(answer) for answer in answers if answer.is_error} == {(409, "insufficient_funds")}
    assert (await floor.balance(player), await other.balance(player)) == (2, 2)


async def test_racing_registrations_cannot_share_a_reference(floor, other):
    sent = [node.cashier.send("POST", "/players", {"name": "Twin", "ref": "r1"}) for node in (floor, other) * 5]
    assert sorted(answer.status_code for answer in await asyncio.gather(*sent)) == [201] + [409] * 9
    assert len((await floor.cashier.get("/players"))["players"]) == 1


async def test_a_key_is_needed_may_be_quoted_and_belongs_to_its_token_and_its_request(floor):
    player = await floor.player(0)
    path = f"/players/{player}/buy-ins"
    unkeyed = await floor.http.post(path, json={"amount": 1}, headers=floor.cashier.headers)
    assert code(unkeyed) == (400, "idempotency_key_required")
    first = await floor.cashier.post(path, {"amount": 1}, key='a"b')
    assert await floor.cashier.post(path, {"amount": 1}, key='"a\\"b"') == first
    for other_path, amount in ((path, 2), (f"/players/{player}/cash-outs", 1), ("/players/ply_none/buy-ins", 1)):
        answer = await floor.cashier.send("POST", other_path, {"amount": amount}, key='a"b')
        assert code(answer) == (422, "idempotency_key_reused")
    assert (await floor.manager.post(path, {"amount": 1}, key='a"b'))["balance"] == 2


async def test_a_refusal_is_remembered_and_a_malformed_request_is_not(floor):
    player = await floor.player(0)
    path = f"/players/{player}/cash-outs"
    refused = await floor.cashier.send("POST", path, {"amount": 5}, key="refused")
    assert (await floor.cashier.send("POST", path, {"amount": "5"}, key="malformed")).status_code == 400
    await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 5})
    again = await floor.cashier.send("POST", path, {"amount": 5}, key="refused")
    assert (code(again), again.text) == ((409, "insufficient_funds"), refused.text)
    assert (await floor.cashier.post(path, {"amount": 5}, key="malformed"))["balance"] == 0


async def test_a_tokens_secret_is_given_once_and_stored_nowhere(floor, service_log):
    request = {"role": "dealer", "name": "Night dealer"}
    first, again = [await floor.owner.post("/tokens", request, key="k") for _ in range(2)]
    assert again == {"id": first["id"], "position": first["position"]}
    for (table,) in await floor.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        assert first["token"] not in str(await floor.sql(f"SELECT * FROM {table}"))
    assert first["token"].encode() not in service_log.getvalue()


@pytest.mark.parametrize(("days", "balance"), [(30, 1), (40, 2)])
async def test_a_key_is_remembered_for_thirty_days_but_not_for_ever(floor, days, balance):
    path = f"/players/{await floor.player(0)}/buy-ins"
    await floor.cashier.post(path, {"amount": 1}, key="k")
    await floor.sql("UPDATE requests SET at = now() - make_interval(days => $1)", days)
    await floor.node.forget_old_keys()
    assert (await floor.cashier.post(path, {"amount": 1}, key="k"))["balance"] == balance
