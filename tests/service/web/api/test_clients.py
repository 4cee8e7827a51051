"""What a front end needs: powers, its own ids, errors as data, and results without asking."""

import ast
import json
import re
from urllib.parse import quote

import pytest

from bryony_service.web.api.refs import KINDS
from tests.contract import conforms
from tests.docs.limits import SOURCES
from tests.floor import code
from tests.outside import Game
from tests.service.web.api.test_every_route import ROUTES, body_of, path_of
from tests.service.web.api.test_streams import take
from tests.witnesses import Appointed

ODD = "gateway/ß 7%2F?#@x"
ALL = ["open_tables", "give_gifts", "move_cash", "erase"]
BET = {"type": "bet", "kind": "red", "amount": 10}


def facts(response):
    return {name: fact for name, fact in response.json().items() if name not in ("type", "title", "status", "detail")}


async def test_a_client_has_only_the_powers_and_the_budget_that_the_owner_gives(floor, other):
    player = await floor.player(0)
    gift = f"/players/{player}/gifts"
    assert code(await floor.client.send("POST", gift, {"malformed": True})) == (403, "forbidden")
    bot = await floor.token("client", may=["give_gifts"], budget=100)
    await bot.post(gift, {"amount": 70}, key="once")
    until = (await floor.owner.get("/days/current"))["cut_off"]
    refusal = facts(await bot.send("POST", gift, {"amount": 31}))
    assert refusal == {"code": "budget_spent", "needed": 31, "available": 30, "limit": 100, "until": until}
    assert (await bot.get("/me"))["powers"] == {"may": ["give_gifts"], "budget": 100, "spent": 70}
    await other.owner.patch(f"/tokens/{bot.id}", {"may": ["move_cash"]})
    assert code(await bot.send("POST", gift, {"amount": 1})) == (403, "forbidden")
    assert (await bot.post(f"/players/{player}/cash-outs", {"amount": 20}))["balance"] == 50
    listed = {token["id"]: token["powers"] for token in (await floor.auditor.get("/tokens"))["tokens"]}
    assert (listed[bot.id], listed[floor.dealer.id]) == ({"may": ["move_cash"], "budget": 100, "spent": 70}, None)
    size = await floor.size()
    refused = await floor.owner.send("POST", "/tokens", {"role": "dealer", "name": "D", "may": ["erase"]})
    assert (code(refused), await floor.size()) == ((422, "not_a_client"), size)


async def test_a_ref_of_any_characters_stands_in_a_path_a_query_and_a_body_and_is_stored_nowhere_else(
    floor, service_log
):
    bot = await floor.token("client", may=ALL)
    player, ref = await floor.player(ref=ODD), f"ref:{ODD}"
    table = (await bot.post("/tables", {"game": "roulette", "bank": 1000, "ref": ODD, "invited": [ref]}))["id"]
    at, who = f"/tables/{quote(ref, safe='')}", f"/players/{quote(ref, safe='')}"
    await bot.post(f"{at}/seats", {"player": ref})
    await bot.post(f"{at}/moves", content=json.dumps({"player": ref, "move": BET}).replace("ref:", r"ref\u003a"))
    assert code(await bot.send("DELETE", f"{at}/seats/{quote(ref, safe='')}")) == (409, "stake_in_play")
    view = await bot.get(at, as_=ref)
    assert (view["id"], view["as"], view["balance"]) == (table, player, 990)
    assert (await floor.cashier.get(f"{who}/statement"))["player"] == player
    assert [(it["id"], it["ref"]) for it in (await bot.get("/tables", player=ref, ref=ODD))["tables"]] == [(table, ODD)]
    (refusal,) = (await floor.cashier.get(f"{who}/refusals"))["refusals"]
    assert refusal["request"].endswith(f"/tables/{table}/seats/{player}")
    assert "gateway" not in (await floor.auditor.send("GET", "/export")).text + service_log.getvalue().decode()
    for path, body, holder in (("/players", {"name": "Twin"}, player), ("/tables", {"game": "merelon"}, table)):
        assert facts(await bot.send("POST", path, body | {"ref": ODD})) == {
            "code": "ref_taken",
            "field": "ref",
            "id": holder,
        }


async def test_every_route_that_takes_a_players_or_a_tables_id_names_an_unknown_ref(floor):
    player = await floor.player()
    known, tried = {"player": player, "table": await floor.table("roulette", player)}, 0
    for route in ROUTES:
        caller = floor.owner if "owner" in route.roles else floor.client
        if not {"owner", "client"} & route.roles:
            continue
        named = {part: getattr(route.hints.get(part), "__struct_encode_fields__", ()) for part in ("query", "body")}
        for part, names in (named | {"path": re.findall(r"{(\w+)}", route.path)}).items():
            for name in KINDS.keys() & set(names):
                given = {name: "ref:nobody"}
                path = path_of(route, **known | (given if part == "path" else {}))
                body = given if part == "body" else body_of(route, player)
                answer = await caller.send(route.method, path, body, params=given if part == "query" else None)
                expected = {"code": f"{KINDS[name]}_not_found", "field": name, "id": "ref:nobody"}
                assert facts(answer) == expected, (route.method, route.path, name)
                tried += 1
    assert tried > 50


async def test_a_request_that_erases_its_own_ref_can_be_repeated(floor):
    bot = await floor.token("client", may=["erase"])
    await bot.post("/players", {"name": "Anne", "ref": "anne"})
    first, again = [await bot.send("POST", "/players/ref:anne/erasure", key="k") for _ in range(2)]
    assert (again.status_code, again.content, again.headers["idempotent-replayed"]) == (200, first.content, "true")
    assert code(await bot.send("POST", "/players/ref:anne/erasure")) == (404, "player_not_found")


async def test_a_guest_cannot_learn_whose_refs_the_house_knows(floor):
    anne, _ = await floor.player(ref="anne"), await floor.player(ref="bess")
    guest = await floor.token("player", player=anne)
    assert (await guest.get("/players/ref:anne"))["id"] == anne
    known, unknown = [(await guest.send("GET", f"/players/ref:{ref}")).text for ref in ("bess", "cass")]
    assert known == unknown.replace("cass", "bess")


async def test_nor_can_a_provider_or_a_witness(floor, other, tmp_path):
    game, anne = await Game.open(floor), await floor.player(ref="anne")
    witness = (await Appointed.by(floor, tmp_path / "witness")).caller
    for ask in (
        lambda ref: game.rollback("r", ref),
        lambda ref: witness.send("GET", "/events", params={"player": ref}),
    ):
        known, unknown = [await ask(f"ref:{ref}") for ref in ("anne", "cass")]
        assert (code(known), known.text) == ((404, "player_not_found"), unknown.text.replace("cass", "anne"))
    await other.client.post(f"{game.path}/sessions", {"player": anne})
    assert (await game.debit("d", "ref:anne", 10)).json()["balance"] == 990


async def test_a_list_goes_on_after_a_ref(floor):
    for name, body in (("players", {"name": "Guest"}), ("tables", {"game": "merelon"})):
        _, second = [(await floor.manager.post(f"/{name}", body | {"ref": ref}))["id"] for ref in "ab"]
        assert [each["id"] for each in (await floor.client.get(f"/{name}", after="ref:a"))[name]] == [second]


async def test_players_are_found_by_many_refs(floor):
    anne, _, cass = [await floor.player(ref=ref) for ref in ("anne", "bess", "null")]
    found = await floor.client.get("/players", ref=["null", "nobody", "anne"])
    assert [player["id"] for player in found["players"]] == [anne, cass]


async def test_a_private_table_is_in_no_lobby_but_those_of_the_invited(floor):
    anne, bess = await floor.player(), await floor.player()
    private = (await floor.manager.post("/tables", {"game": "merelon", "invited": [anne]}))["id"]
    public = await floor.table()
    stranger = await floor.token("player", player=bess)
    for caller, query, tables in (
        (await floor.token("player", player=anne), {}, [private, public]),
        (stranger, {}, [public]),
        (stranger, {"limit": 1}, [public]),
        (floor.client, {"as": bess}, [public]),
        (floor.dealer, {}, [private, public]),
    ):
        assert [table["id"] for table in (await caller.get("/tables", **query))["tables"]] == tables
    assert code(await stranger.send("GET", "/tables", params={"as": anne})) == (403, "forbidden")
    for method, path, body in (("GET", "", None), ("GET", "/stream", None), ("POST", "/seats", {"player": bess})):
        assert code(await stranger.send(method, f"/tables/{private}{path}", body)) == (403, "not_invited")


async def test_a_private_tables_rounds_are_read_by_no_guest_but_the_invited(floor):
    anne, bess = await floor.player(), await floor.player()
    table = (await floor.manager.post("/tables", {"game": "roulette", "bank": 1000, "invited": [anne]}))["id"]
    await floor.dealer.post(f"/tables/{table}/seats", {"player": anne})
    await floor.bet(table, anne, "straight", numbers=[17])  # After zero, a bet on red would keep the round live.
    round = (await floor.dealer.post(f"/tables/{table}/deal"))["round"]
    invited, stranger = [await floor.token("player", player=each) for each in (anne, bess)]
    for part in ("", "/events", "/events?after=999", "/steps", f"/steps?as={anne}", "/draws", "/receipt"):
        assert code(await stranger.send("GET", f"/rounds/{round}{part}")) == (403, "not_invited")
        for reader in (invited, floor.client):
            assert (await reader.send("GET", f"/rounds/{round}{part}")).status_code == 200


async def test_standings_take_a_range_of_days_and_one_player(floor):
    anne, bess = await floor.player(ref="anne"), await floor.player()
    table = await floor.table("roulette", anne, bess, chance="recorded")
    await floor.bet(table, anne, "black")
    await floor.bet(table, bess, "red")
    position = (await floor.spin(table, 1))["position"]
    today = (await floor.owner.get("/days/current"))["day"]

    async def standings(**query):
        found = await floor.client.get("/reports/standings", min_position=position, **query)
        return [(it["rank"], it["player"], it["net"]) for it in found["standings"]]

    assert await standings(from_="2000-01-01") == [(1, bess, 10), (2, anne, -10)]
    assert await standings(from_=today, to="2999-01-01", player="ref:anne") == [(2, anne, -10)]
    assert await standings(to=today) == []
    both = await floor.client.send("GET", "/reports/standings", params={"day": today, "from": today})
    assert code(both) == (400, "invalid_request")


async def test_a_problem_carries_its_facts_and_so_does_its_repeat(floor):
    player = await floor.player(40)
    table = await floor.table("roulette", player, min_bet=5, max_bet=50)

    async def bet(**move):
        body = {"player": player, "move": BET | move}
        first, again = [
            await floor.client.send("POST", f"/tables/{table}/moves", body, key=str(move)) for _ in range(2)
        ]
        assert first.json() == again.json() and conforms("Problem", first.json())
        return facts(first)

    assert await bet(amount=45) == {
        "code": "insufficient_funds",
        "needed": 45,
        "available": 40,
        "id": f"player:{player}",
    }
    assert await bet(amount=4) == {"code": "below_min_bet", "field": "move.amount", "limit": 5}
    assert await bet(amount="4") == {"code": "invalid_request", "field": "move.amount"}
    assert await bet(colour=1) == {"code": "invalid_request", "field": "move.colour"}
    await floor.client.patch(f"/players/{player}/limits", {"loss": 20})
    assert (await bet(amount=21)).items() >= {"code": "loss_limit", "needed": 21, "available": 20, "limit": 20}.items()
    await floor.client.post(f"/players/{player}/self-exclusions", {"days": 1})
    until = (await floor.client.get(f"/players/{player}/limits"))["excluded_until"]
    assert await bet(amount=6) == {"code": "self_excluded", "id": player, "until": until}
    for body, field in (({}, "game"), ({"game": "roulette", "options": {"min_bet": 0}}, "options.min_bet")):
        assert facts(await floor.manager.send("POST", "/tables", body)) == {"code": "invalid_request", "field": field}


async def test_whatever_ends_a_round_gives_its_results_and_the_view_keeps_them(floor, other):
    player = await floor.player(100)
    table = await floor.table("roulette", player, chance="recorded")
    assert "results" not in await floor.bet(table, player) and (await floor.view(table))["last_result"] is None
    spun = await floor.spin(table, 1)
    assert [(it["player"], it["net"]) for it in spun["results"]] == [(player, 10)]
    view = await other.view(table, player)
    last = view["last_result"]
    assert (last["round"], last["faces"], last["results"], last["corrected"]) == (
        spun["round"],
        [1],
        spun["results"],
        False,
    )
    assert (view["balance"], (await floor.view(table))["balance"]) == (110, None)
    assert (await floor.dealer.get(f"/tables/{table}", as_=player))["balance"] is None
    await floor.manager.post(f"/rounds/{spun['round']}/corrections", {"faces": [2], "reason": "Mistyped"})
    last = (await other.view(table))["last_result"]
    assert (last["faces"], last["results"][0]["net"], last["corrected"]) == ([2], -10, True)
    round = (await floor.bet(table, player))["round"]
    voided = await floor.manager.post(f"/rounds/{round}/void", {"reason": "Dropped"})
    assert [it["net"] for it in voided["results"]] == [0]
    await floor.manager.post(f"/tables/{table}/close")
    last = (await other.view(table))["last_result"]
    assert (last["round"], last["phase"], last["faces"]) == (round, "void", None)


@pytest.mark.parametrize("resumed", [False, True])
async def test_a_compact_message_and_a_players_part_add_up_to_their_view(floor, other, resumed):
    players = [await floor.player() for _ in range(2)]
    table = await floor.table("liars_dice", *players, bank=0)
    seen, start = [], (await floor.view(table))["position"]
    async with floor.client.stream("/stream?compact=true", after=start) as live:
        for _ in range(3):
            for player in players:
                await floor.move(table, player, {"type": "enter"})
                seen.append([await floor.view(table, viewer) for viewer in (None, *players)])
            round = (await floor.client.post(f"/tables/{table}/deal"))["round"]
            seen.append([await floor.view(table, viewer) for viewer in (None, *players)])
            await floor.manager.post(f"/rounds/{round}/void", {"reason": "Again"})
            seen.append([await floor.view(table, viewer) for viewer in (None, *players)])
        messages = await take(live, len(seen))
    if resumed:
        seen = seen[5:]
        async with other.client.stream("/stream?compact=true", after=messages[4][0]) as past:
            messages = await take(past, len(seen))
    for (id, message), (spectator, *views) in zip(messages, seen, strict=True):
        assert conforms("CompactView", message) and id == spectator["position"]
        parts = message.pop("players")
        assert spectator.keys() - message.keys() == {"as", "moves", "more_moves", "balance"}
        for view, part in zip((spectator, *views), ({"player": None}, *parts), strict=True):
            whole = message | {"as": part.pop("player")} | part | {"deadline": view["deadline"]}
            assert whole.items() <= view.items() and ("state" in part) == (view["state"] != spectator["state"])


async def test_a_compact_stream_shows_a_guest_their_own_part_and_staff_none(floor):
    anne, bess = await floor.player(), await floor.player()
    table = await floor.table("liars_dice", anne, bess, bank=0, auto_deal=True)
    for player in (anne, bess):
        await floor.move(table, player, {"type": "enter"})
    for caller, parts in ((await floor.token("player", player=bess), [bess]), (floor.owner, [])):
        for path in ("/stream", f"/tables/{table}/stream"):
            async with caller.stream(f"{path}?compact=true") as messages:
                ((_, message),) = await take(messages, 1)
            assert [part["player"] for part in message["players"]] == parts


def test_each_refusal_of_these_kinds_is_raised_with_its_facts():
    due = {
        "TOO_MANY_(?!GUESSES)": "limit",
        "INSUFFICIENT_FUNDS|_CANNOT_COVER|_LIMIT$|BUDGET": "needed",
        "REF_TAKEN": "id",
    }
    lacking = [
        f"{module}:{call.lineno} lacks {fact}"
        for (_, module), source in SOURCES.items()
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id.isupper()
        for pattern, fact in due.items()
        if re.search(pattern, call.func.id) and fact not in [keyword.arg for keyword in call.keywords]
    ]
    assert lacking == []
