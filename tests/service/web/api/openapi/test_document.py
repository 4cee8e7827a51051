import re
from itertools import combinations
from random import Random

import pytest

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.games.catalogue import GAMES
from bryony_service.web.api.openapi.schemas import nodes
from tests.contract import conforms, document, judge, untyped

SCHEMAS = document()["components"]["schemas"]
HOUSE = "/v1/houses/{house}"


def test_nothing_is_left_untyped_but_what_is_free_by_nature():
    free = {"GameEntry.options": "a JSON Schema", "SignificantEvent.was": "any value", "SignificantEvent.now": "any"}
    free["BatchCommand.body"] = "that of the route which its `path` names"
    assert set(untyped()) == set(free)


def test_every_event_and_game_has_a_schema_of_its_own():
    assert set(SCHEMAS["Event"]["discriminator"]["mapping"]) == set(EVENT_TYPES)
    assert list(SCHEMAS["TableView"]["discriminator"]["mapping"]) == list(GAMES)


def test_names_and_patterns_suit_any_language():
    assert [name for name in SCHEMAS if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", name)] == []
    assert len({name.lower() for name in SCHEMAS}) == len(SCHEMAS)
    ids = [operation["operationId"] for path in document()["paths"].values() for operation in path.values()]
    assert len(set(ids)) == len(ids)
    assert [node for node in nodes(document()) if re.search(r"\(\?|\\Z", node.get("pattern", ""))] == []


def test_an_operation_states_its_roles_and_statuses_and_a_field_its_meaning():
    cash_out = document()["paths"][f"{HOUSE}/players/{{player}}/cash-outs"]["post"]
    assert cash_out["x-roles"] == ["owner", "manager", "cashier", "client"]
    assert "`cashier`" in cash_out["description"]
    assert " ".join(cash_out["responses"]) == "201 202 400 401 403 404 408 409 413 422 429 431 500 503"
    assert SCHEMAS["Done"]["properties"]["position"]["description"] == "The last event written."


def test_a_move_or_option_of_another_game_does_not_conform():
    assert conforms("RouletteMove", {"type": "bet", "kind": "red", "amount": 5})
    assert not conforms("RouletteMove", {"type": "bet", "amount": 5})
    assert not conforms("MerelonMove", {"type": "throw"})
    assert conforms("TableRequest", {"game": "merelon", "options": {"stake": 5}})
    assert not conforms("TableRequest", {"game": "roulette", "options": {"stake": 5}})


@pytest.fixture
def judged(floor):
    floor.http.event_hooks["response"].append(judge)
    return floor


async def test_the_requests_views_and_events_of_every_game_are_as_described(judged):
    floor, random, seen = judged, Random(1), set()
    players = [await floor.player() for _ in range(4)]
    for id, game in GAMES.items():
        seated = players[: max(2, game.players[0])]
        table = await floor.table(id, *seated, betting_seconds=None, move_seconds=None)
        for player in seated:
            view = await floor.view(table, player)
            await floor.move(table, player, view["moves"][0], seed="mine")
        round = (await floor.dealer.post(f"/tables/{table}/deal"))["round"]
        await floor.auditor.get(f"/rounds/{round}")
        # Enough to pass through each stage of a hand. A void then shows what was withheld.
        for _ in range(45):
            if (view := await floor.view(table))["round"] != round:
                break
            moves = (await floor.view(table, view["to_move"][0]))["moves"]
            await floor.move(table, view["to_move"][0], random.choice(moves[:3]))
        else:
            await floor.manager.send("POST", f"/rounds/{round}/void", {"reason": "Time is short"})
        seen |= {event["type"] for event in (await floor.auditor.get(f"/rounds/{round}"))["events"]}
        steps = await floor.auditor.get(f"/rounds/{round}/steps", as_=seated[0])
        assert any(step["view"]["state"] for step in steps["steps"])
        await floor.auditor.get(f"/rounds/{round}/draws")
        await floor.manager.post(f"/tables/{table}/close")
        await floor.view(table)
    await floor.auditor.get("/tables")
    assert await floor.events()
    assert {type.partition(".")[0] for type in seen} >= set(GAMES)


def test_no_set_of_options_is_listed_before_one_that_extends_it():
    listed = [set(SCHEMAS[each["$ref"].rpartition("/")[2]]["required"]) for each in SCHEMAS["TableOptions"]["anyOf"]]
    assert not any(earlier < later for earlier, later in combinations(listed, 2))
