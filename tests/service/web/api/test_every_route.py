"""What holds for every route of a house. The routes are read from the application, so a new one is tried too."""

import asyncio
import re

import pytest

from bryony_service.usecases.call import Call
from bryony_service.web.api.app import application
from bryony_service.web.api.fast_path import FAST
from bryony_service.web.api.openapi.operations import operations
from tests.floor import ROLES, Caller, client_for, code

ROUTES = [each for each in operations(application()) if each.in_house and each.roles]
BET = {"type": "bet", "kind": "red", "amount": 1}
FIELDS = {"amount": 1, "days": 1, "loss": 1, "faces": [1], "move": BET}


def path_of(route, **ids):
    return re.sub(r"{(\w+)}", lambda name: ids.get(name[1], "none"), route.path.removeprefix("/v1/houses/{house}"))


def body_of(route, player):
    names = getattr(route.hints.get("body"), "__struct_encode_fields__", ())
    return {name: value for name, value in (FIELDS | {"player": player}).items() if name in names} or None


async def test_no_route_does_anything_for_a_token_that_was_revoked_on_another_node(floor, other, monkeypatch):
    player = await floor.player()
    table = await floor.table("roulette", player)
    callers = {role: await floor.token(role) for role in ("owner", *ROLES)}
    callers["player"] = await floor.token("player", player=player)
    for caller in callers.values():
        await caller.get("/me")  # So that this node knows it.
        await other.owner.delete(f"/tokens/{caller.id}")
    before = await floor.size(), await floor.sql("SELECT count(*) FROM requests")
    started = []
    for route in ROUTES:
        # One that is `direct` starts, but goes straight to the writer, where its `work` must not.
        if not route.subject.direct:
            monkeypatch.setattr(route.subject, "function", lambda *_, route=route, **__: started.append(route.path))
    submit = Call.submit
    monkeypatch.setattr(Call, "submit", lambda call, work, **more: submit(call, started.append, **more))

    for route in ROUTES:
        allowed = next((role for role in callers if role in route.roles), "owner")
        for role in {allowed, "auditor"}:
            for body in (body_of(route, player), {"malformed": True}) if route.method != "GET" else (None,):
                answer = await callers[role].send(route.method, path_of(route, player=player, table=table), body)
                assert code(answer) == (401, "unauthorized"), (route.method, route.path, role, body)
    monkeypatch.undo()
    assert started == []
    assert (await floor.size(), await floor.sql("SELECT count(*) FROM requests")) == before


async def test_a_revoked_token_is_turned_away_before_its_upload_takes_a_place(floor):
    await floor.cashier.get("/me")
    await floor.owner.delete(f"/tokens/{floor.cashier.id}")
    reader, writer = await asyncio.open_connection("127.0.0.1", floor.http.base_url.port)
    head = (
        f"POST /v1/houses/main/imports/players HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {floor.cashier.token}\r\n"
    )
    writer.write(f"{head}Idempotency-Key: k\r\nContent-Length: 900000\r\n\r\n".encode() + b"name\n" * 20_000)
    try:
        assert await asyncio.wait_for(reader.readline(), 20) == b"HTTP/1.1 401 Unauthorized\r\n"
        assert not floor.node.uploads
    finally:
        writer.transport.abort()


@pytest.mark.parametrize("closed", [False, True])
async def test_no_route_lets_a_guest_add_to_the_refusals_of_another(floor, closed):
    anne, bess = await floor.player(), await floor.player()
    table = await floor.table("roulette", anne)
    if closed:
        await floor.manager.post(f"/tables/{table}/close")
    guest = await floor.token("player", player=anne)
    for route in ROUTES:
        body = body_of(route, bess)
        if route.method != "GET" and "player" in route.roles and ("{player}" in route.path or "player" in (body or ())):
            answer = await guest.send(route.method, path_of(route, player=bess, table=table), body)
            assert answer.status_code in (400, 403, 404), (route.method, route.path)
    move = await guest.send("POST", f"/tables/{table}/moves", {"player": bess, "move": BET})
    assert code(move) == (403, "forbidden")
    assert await floor.cashier.get(f"/players/{bess}/refusals") == {"refusals": []}


async def test_the_fast_path_and_litestar_give_the_same_answers(floor):
    """A final slash takes a request past the fast path."""
    player = await floor.player()
    table = await floor.table("roulette")
    await floor.manager.post(f"/tables/{table}/close")
    fast = [route for route in ROUTES if route.subject in [each.usecase for each in FAST]]
    assert len(fast) == len(FAST)
    async with client_for(floor.url, "none") as elsewhere:
        for route in fast:
            path, body = path_of(route, player=player, table=table), body_of(route, player)
            for caller in (floor.owner, floor.auditor, floor.nobody, Caller(elsewhere, floor.owner.token)):
                answers = [await caller.send(route.method, path + end, body) for end in ("", "/")]
                first, second = (
                    (each.status_code, each.json().get("code"), sorted(each.headers), each.headers["content-type"])
                    for each in answers
                )
                assert first == second, (route.method, path)


async def test_a_repeated_refusal_says_that_it_is_one_on_either_path(floor):
    player = await floor.player(0)
    table = await floor.table("roulette", player)
    for path, body in (
        (f"/players/{player}/cash-outs", {"amount": 1}),
        (f"/tables/{table}/seats", {"player": player}),
    ):
        first, again = [await floor.owner.send("POST", path, body, key=path) for _ in range(2)]
        assert (first.status_code, "idempotent-replayed" in first.headers) == (409, False)
        assert (again.content, again.headers["idempotent-replayed"]) == (first.content, "true")


async def test_head_and_options_are_answered_and_a_wrong_method_is_told_the_right_ones(floor):
    table = f"/tables/{await floor.table()}"
    for path in (table, f"{table}/stream", "/export", "/me"):
        answer = await floor.owner.send("HEAD", path)
        assert (answer.status_code, answer.content) == (200, b"")
    assert (await floor.nobody.send("OPTIONS", table)).status_code == 204
    allowed = (await floor.owner.send("PUT", table)).headers["allow"]
    assert set(allowed.split(", ")) == {"GET", "HEAD", "PATCH", "OPTIONS"}
