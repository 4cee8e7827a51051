import asyncio
import uuid

import pytest

from bryony_service.node import shares
from bryony_service.usecases import call
from bryony_service.web.api.batches import MAX_BATCH_BODY
from bryony_service.writer import writer
from bryony_service.writer.commit import Commit
from tests.floor import code
from tests.outside import Game
from tests.service.web.api.test_cage import assert_sound

UNDONE = "batch_undone"


def command(path, body=None, key=None, **more):
    return {"key": key or uuid.uuid4().hex, "path": path, **({"body": body} if body else {}), **more}


def bet(table, player, amount=10, key=None):
    move = {"type": "bet", "kind": "red", "amount": amount}
    return command(f"/tables/{table}/moves", {"player": player, "move": move}, key)


def post(caller, *commands, **more):
    return caller.http.post("/batches", json={"commands": commands, **more}, headers=caller.headers)


async def send(caller, *commands, **more):
    response = await post(caller, *commands, **more)
    assert response.status_code == 200, response.text
    return response.json()["results"]


def alone(caller, command):
    return caller.send("POST", command["path"], command.get("body"), key=command["key"])


def told(results):
    return [result["body"].get("code", result["status"]) for result in results]


@pytest.fixture
async def seat(floor):
    """A table, and a player there who has 100."""
    player = await floor.player(100)
    return await floor.table("roulette", player), player


async def test_a_whole_round_is_played_in_order_past_a_refusal(floor):
    anne, table = await floor.player(100), await floor.table("roulette", chance="recorded")
    path = f"/tables/{table}"
    results = await send(
        floor.dealer,
        command(f"{path}/seats", {"player": anne}),
        *(bet(table, anne, amount) for amount in (60, 60, 40)),
        command(f"{path}/deal"),
        command(f"{path}/throws", {"faces": [1]}),
        command(f"{path}/seats/{anne}", method="DELETE"),
    )
    assert told(results) == [201, 200, "insufficient_funds", 200, 200, 200, 200]
    assert await floor.balance(anne) == 200
    await assert_sound(floor)


async def test_each_error_is_the_one_that_the_request_would_get_alone(floor, seat):
    table, anne = seat
    guest, bess = await floor.token("player", player=anne), await floor.player()
    commands = [
        bet(table, anne, 101),
        bet(table, anne, "5"),
        bet(table, bess),
        bet("tbl_none", anne),
        bet("ref:none", anne),
        command(f"/tables/{table}/moves", {"player": anne}),
        command(f"/tables/{table}/moves", {"player": anne, "move": {"type": "x" * 70_000}}),
        command(f"/tables/{table}/deal"),
    ]
    results = await send(guest, *commands)
    answers = [await alone(guest, each | {"key": uuid.uuid4().hex}) for each in commands]
    assert results == [{"status": each.status_code, "body": each.json()} for each in answers]
    assert [each["status"] for each in results] == [409, 400, 403, 404, 404, 400, 413, 403]


async def test_a_key_acts_once_alone_in_this_batch_or_in_another_on_any_node(floor, other, seat):
    first, second = bet(*seat, 1), bet(*seat, 2)
    answer = await alone(floor.client, first)
    results = await send(floor.client, first, second, second, bet(*seat, 4, second["key"]))
    assert told(results) == [200, 200, 200, "idempotency_key_reused"]
    assert results[0] == {"status": 200, "body": answer.json(), "replayed": True}
    assert await send(other.client, second) == [results[2]] == [results[1] | {"replayed": True}]
    assert (await alone(other.client, second)).json() == results[1]["body"]
    assert await floor.balance(seat[1]) == 97


async def test_refs_stand_for_ids_and_keep_their_place_in_the_order(floor):
    anne = await floor.player(100, ref="chat/Zoë")
    table = (await floor.manager.post("/tables", {"game": "roulette", "bank": 10**6, "ref": "hall/é"}))["id"]
    sit = command("/tables/ref:hall%2F%C3%A9/seats", {"player": "ref:chat/Zoë"})
    assert told(await send(floor.client, sit, bet(table, anne), bet("ref:hall%2Fé", anne))) == [201, 200, 200]
    assert (await alone(floor.client, sit)).headers["idempotent-replayed"] == "true"


async def test_one_refusal_undoes_an_atomic_batch_and_its_repeat_but_leaves_the_other_keys_unused(floor, other, seat):
    commands, before = [bet(*seat, 60), bet(*seat, 50), bet(*seat, 1)], await floor.size()
    results = await send(floor.client, *commands, atomic=True)
    assert told(results) == [UNDONE, "insufficient_funds", UNDONE]
    assert (results[0]["status"], results[0]["body"]["field"]) == (424, "commands[1]")
    assert (await floor.size(), await floor.balance(seat[1])) == (before, 100)
    await floor.cashier.post(f"/players/{seat[1]}/buy-ins", {"amount": 100})
    for node in (floor, other):
        assert told(await send(node.client, *commands, atomic=True)) == told(results)
    assert told(await send(floor.client, commands[0], commands[2], atomic=True)) == [200, 200]
    assert await floor.balance(seat[1]) == 139
    await assert_sound(floor)


async def test_a_command_that_acted_earlier_is_never_said_to_be_undone(floor, seat):
    done, fresh = bet(*seat, 1), bet(*seat, 2)
    await alone(floor.client, done)
    results = await send(floor.client, fresh, bet("tbl_none", seat[1]), done, atomic=True)
    assert told(results) == [UNDONE, "table_not_found", 200]
    reused = await send(floor.client, fresh, bet(*seat, 4, fresh["key"]), atomic=True)
    assert told(reused) == [UNDONE, "idempotency_key_reused"]
    assert told(await send(floor.client, fresh)) == [200]
    assert await floor.balance(seat[1]) == 97


async def test_an_atomic_batch_cannot_take_back_a_draw(floor, seat):
    deal = f"/tables/{seat[0]}/deal"
    only_if_won = await send(floor.client, bet(*seat, 100), command(deal), bet(*seat, 100), atomic=True)
    assert told(only_if_won) == [UNDONE, "cannot_be_undone", UNDONE]
    assert told(await send(floor.client, bet(*seat, 100), command(deal), atomic=True)) == [200, 200]


async def test_an_atomic_batch_cannot_try_a_move_to_see_what_follows(floor):
    players = [await floor.player() for _ in range(3)]
    table = await floor.table("yarock", *players)
    for player in players:
        await floor.move(table, player, (await floor.view(table, player))["moves"][0])
    await floor.dealer.post(f"/tables/{table}/deal")
    player = (await floor.view(table))["to_move"][0]
    move = {"player": player, "move": (await floor.view(table, player))["moves"][0]}
    tries = [command(f"/tables/{table}/moves", move) for _ in range(2)]
    assert told(await send(floor.client, *tries, atomic=True)) == ["cannot_be_undone", UNDONE]


async def test_a_providers_bet_and_win_stand_or_fall_together(floor):
    game = await Game.open(floor)
    anne = await game.player(100)
    debit = command(f"{game.path}/debits", {"ref": "d", "player": anne, "amount": 30})
    win = command(f"{game.path}/payouts", {"ref": "p", "player": anne, "amount": 50, "debit": "d"})
    too_much = command(f"{game.path}/debits", {"ref": "e", "player": anne, "amount": 500})
    assert told(await send(game.provider, debit, win, too_much, atomic=True)) == [UNDONE, UNDONE, "insufficient_funds"]
    assert await game.listed() == []
    assert [each["body"]["balance"] for each in await send(game.provider, debit, win, atomic=True)] == [70, 120]
    assert [each["ref"] for each in await game.listed()] == ["d", "p"]
    await assert_sound(floor)


async def test_batches_and_lone_bets_that_share_commits_keep_apart(floor, seat, monkeypatch):
    monkeypatch.setattr(writer, "SMALLEST_HALF", 1)
    falling = [send(floor.client, *(bet(*seat, 1) for _ in range(9)), bet(*seat, 99), atomic=True) for _ in range(8)]
    await asyncio.gather(*falling, *(floor.bet(*seat, amount=1) for _ in range(8)))
    assert await floor.balance(seat[1]) == 92
    await assert_sound(floor)


async def test_a_commit_that_fails_fails_the_whole_batch(floor, seat, monkeypatch):
    commands, write = [bet(*seat, 1), bet(*seat, 2)], Commit.write

    async def once(*_):
        monkeypatch.setattr(Commit, "write", write)
        raise RuntimeError

    monkeypatch.setattr(Commit, "write", once)
    assert code(await post(floor.client, *commands, atomic=True)) == (500, "internal_error")
    assert await floor.balance(seat[1]) == 100
    assert told(await send(floor.client, *commands, atomic=True)) == [200, 200]


async def test_a_malformed_batch_is_refused_whole_and_the_item_named(floor, seat):
    good = bet(*seat)
    for bad, field in (
        ({"path": good["path"]}, "key"),
        (good | {"key": "é"}, "key"),
        (good | {"path": "/vault/deposits"}, "path"),
        (good | {"path": f"/tables/{seat[0]}"}, "path"),
        (good | {"path": f"x{good['path']}"}, "path"),
        (good | {"method": "GET"}, "method"),
        (good | {"body": [1]}, "body"),
    ):
        answer = await post(floor.client, good, bad)
        assert (code(answer), answer.json()["field"]) == ((400, "invalid_request"), f"commands[1].{field}")
    assert code(await post(floor.client)) == (400, "invalid_request")
    many = (await post(floor.client, *[good] * 501)).json()
    assert (many["field"], many["limit"]) == ("commands[500]", 500)
    for content, status in ((b" " * (MAX_BATCH_BODY + 1), 413), (b'{"commands":[{"body":' + b"[" * 200_000, 400)):
        assert (await floor.client.send("POST", "/batches", content=content)).status_code == status
    assert await floor.balance(seat[1]) == 100
    assert told(await send(floor.client, *[good] * 500)) == [200] * 500


async def test_a_batch_counts_as_its_commands_in_flight_and_in_the_queue(floor, seat, monkeypatch):
    for module, limit, refusal in (
        (call, "IN_FLIGHT_LIMIT", (429, "too_many_requests")),
        (writer, "QUEUE_LIMIT", (503, "overloaded")),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 3)
            assert code(await post(floor.client, *(bet(*seat, 1) for _ in range(4)))) == refusal
            assert told(await send(floor.client, *(bet(*seat, 1) for _ in range(3)))) == [200] * 3
    assert await floor.balance(seat[1]) == 94
    assert not floor.node.houses["main"].in_flight


async def test_a_guests_batch_uses_their_allowance_and_undone_bets_use_their_rate(floor, seat, monkeypatch):
    guest, taken = await floor.token("player", player=seat[1]), []
    monkeypatch.setattr(shares.Bucket, "take", lambda _, amount: taken.append(amount))
    await send(guest, *(bet(*seat, 1) for _ in range(5)), bet("tbl_none", seat[1]), atomic=True)
    assert sum(taken) == 6
    monkeypatch.setattr(shares, "GUEST_COMMANDS_A_DAY", 2)
    results = await send(guest, *(bet(*seat, 101) for _ in range(3)))
    assert told(results) == ["insufficient_funds", "insufficient_funds", "too_many_commands"]


async def test_a_revoked_token_does_nothing_and_learns_nothing(floor, other, seat):
    done = bet(*seat, 1)
    await send(floor.client, done)
    await other.owner.delete(f"/tokens/{floor.client.id}")
    for first in (done, bet(*seat), bet("ref:none", seat[1]), command(done["path"]), command("/nowhere")):
        for atomic in (False, True):
            assert code(await post(floor.client, first, bet(*seat), atomic=atomic)) == (401, "unauthorized")
    assert await floor.balance(seat[1]) == 99
