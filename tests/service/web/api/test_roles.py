from tests.floor import Caller, client_for, code

MANAGERS = {"owner", "manager"}


async def test_each_role_may_do_what_the_contract_says_and_no_more(floor):
    anne, bess = await floor.player(), await floor.player()
    seeded = await floor.table("roulette", anne, bess)
    recorded = await floor.table("roulette", anne, bess, chance="recorded")
    callers = {role: getattr(floor, role) for role in ("owner", "manager", "cashier", "dealer", "auditor", "client")}
    callers["player"] = await floor.token("player", player=anne)
    coin, bet = {"amount": 1}, {"type": "bet", "kind": "red", "amount": 1}
    round = (await floor.view(seeded))["round"]
    for method, path, body, allowed in (
        ("POST", "/tokens", {"role": "dealer", "name": "New"}, {"owner"}),
        ("DELETE", "/tokens/tok_none", None, {"owner"}),
        ("POST", "/vault/deposits", coin, {"owner"}),
        ("POST", "/players", {"name": "New"}, MANAGERS | {"cashier", "client"}),
        ("POST", f"/players/{anne}/buy-ins", coin, MANAGERS | {"cashier"}),
        ("POST", f"/players/{anne}/cash-outs", coin, MANAGERS | {"cashier"}),
        ("POST", f"/players/{anne}/gifts", coin, MANAGERS),
        ("GET", f"/players/{anne}", None, MANAGERS | {"cashier", "auditor", "client", "player"}),
        ("GET", f"/players/{bess}", None, MANAGERS | {"cashier", "auditor", "client"}),
        ("POST", "/tables", {"game": "roulette"}, MANAGERS),
        ("POST", f"/tables/{seeded}/fills", coin, MANAGERS),
        ("POST", f"/tables/{seeded}/credits", coin, MANAGERS),
        ("POST", f"/rounds/{round}/void", {"reason": "Test"}, MANAGERS),
        ("POST", f"/tables/{seeded}/seats", {"player": anne}, MANAGERS | {"dealer", "client", "player"}),
        ("POST", f"/tables/{seeded}/seats", {"player": bess}, MANAGERS | {"dealer", "client"}),
        ("POST", f"/tables/{seeded}/moves", {"player": anne, "move": bet}, {"client", "player"}),
        ("POST", f"/tables/{seeded}/moves", {"player": bess, "move": bet}, {"client"}),
        ("POST", f"/tables/{recorded}/moves", {"player": bess, "move": bet}, MANAGERS | {"dealer", "client"}),
        ("DELETE", f"/tables/{recorded}/seats/{bess}", None, MANAGERS | {"dealer", "client"}),
        ("GET", f"/tables/{seeded}", None, set(callers)),
        ("GET", f"/tables/{seeded}?as={anne}", None, {"client", "player"}),
        ("GET", f"/tables/{seeded}?as={bess}", None, {"client"}),
        ("POST", f"/tables/{seeded}/deal", None, MANAGERS | {"dealer", "client"}),
        ("POST", f"/tables/{recorded}/deal", None, MANAGERS | {"dealer"}),
        ("POST", f"/tables/{recorded}/throws", {"faces": [1]}, MANAGERS | {"dealer"}),
        ("GET", "/events", None, MANAGERS | {"auditor"}),
        ("GET", "/reports/edge", None, MANAGERS | {"auditor"}),
        ("GET", "/reports/trial-balance", None, MANAGERS | {"auditor"}),
    ):
        statuses = {role: (await caller.send(method, path, body)).status_code for role, caller in callers.items()}
        assert {role for role, status in statuses.items() if status != 403} == allowed, (method, path, statuses)
        assert max(statuses.values()) < 500
        assert code(await floor.nobody.send(method, path, body)) == (401, "unauthorized")
    assert code(await floor.owner.send("GET", f"/tables/{seeded}/stream?as={anne}")) == (403, "forbidden")


async def test_revoking_takes_effect_at_once_on_every_node_even_for_a_remembered_answer(floor, other):
    path = f"/players/{await floor.player()}/buy-ins"
    for method, target, body, key in (
        ("POST", path, {"amount": 1}, "new"),
        ("POST", path, {"amount": 1}, "used"),
        ("POST", path, {"amount": "malformed"}, None),
        ("GET", "/players", None, None),
        ("GET", "/events", None, None),
    ):
        cashier = await floor.token("cashier")
        await cashier.post(path, {"amount": 1}, key="used")
        await other.owner.delete(f"/tokens/{cashier.id}")
        assert code(await cashier.send(method, target, body, key=key)) == (401, "unauthorized")


async def test_a_token_works_in_its_own_house_only(floor):
    issued = []
    await floor.node.found("annex", issued.append)
    async with client_for(floor.url, "annex") as annex:
        assert (await Caller(annex, issued[0]).get("/me"))["role"] == "owner"
        assert code(await Caller(annex, floor.owner.token).send("GET", "/me")) == (401, "unauthorized")
    assert code(await Caller(floor.http, issued[0]).send("GET", "/me")) == (401, "unauthorized")


async def test_a_player_sees_their_own_balance_and_tables(floor):
    player = await floor.player(50)
    table = await floor.table("roulette", player)
    await floor.bet(table, player, amount=20)
    me = await (await floor.token("player", player=player)).get("/me")
    assert (me["role"], me["balance"], me["at_stake"], me["tables"]) == ("player", 30, 20, [table])


async def test_nobody_sees_as_a_player_who_does_not_exist(floor):
    table = await floor.table()
    for path in (f"/tables/{table}", f"/tables/{table}/stream"):
        assert code(await floor.client.send("GET", f"{path}?as=ply_nobody")) == (404, "player_not_found")
