"""Names that integrators' programs depend on. Fields may be added to these, but none renamed, dropped or newly required."""

import pytest

from tests.contract import document

SCHEMAS = document()["components"]["schemas"]

# A `?` marks what a request may leave out.
PROMISED = [
    ("POST /tokens", "role name player?", "position id token"),
    ("DELETE /tokens/{token}", "", "position"),
    ("GET /me", "", "role balance tables"),
    ("POST /vault/deposits", "amount", "position"),
    ("POST /players", "name ref? house?", "position id"),
    ("GET /players", "ref? limit? after?", "players"),
    ("GET /tables", "game? player? limit? after?", "tables"),
    ("GET /players/{player}", "", "id name balance at_stake"),
    ("POST /players/{player}/buy-ins", "amount note?", "position balance"),
    ("POST /players/{player}/cash-outs", "amount note?", "position balance"),
    ("POST /players/{player}/gifts", "amount note?", "position balance"),
    ("POST /imports/players", "", "position players players.id"),
    ("POST /tables", "game name? bank? chance? options?", "position id"),
    (
        "GET /tables/{table}",
        "as?",
        "id game round step phase commitment deadline seats.seat seats.player to_move awaiting state moves more_moves "
        "last_round position reset",
    ),
    ("GET /tables/{table}/stream", "as?", ""),
    ("GET /stream", "", ""),
    ("POST /tables/{table}/seats", "player", "position seat"),
    ("DELETE /tables/{table}/seats/{player}", "", "position"),
    ("POST /tables/{table}/moves", "player move seed? round? step?", "position"),
    ("POST /tables/{table}/deal", "round?", "position"),
    ("POST /tables/{table}/throws", "faces round? step?", "position"),
    ("GET /rounds/{round}", "", "phase commitment seed events results.player results.net results.items"),
    ("POST /rounds/{round}/void", "reason", "position"),
    ("GET /events", "player? table? round? type? actor? from? to? limit? after?", "events"),
    (
        "GET /reports/edge",
        "by? game? table? from? to? min_position? format?",
        "position rows.game rows.table rows.bet rows.player rows.dealer rows.day rows.rounds rows.turnover "
        "rows.house_win rows.rake rows.expected_win rows.variance rows.edge rows.expected_edge rows.z",
    ),
    ("GET /reports/trial-balance", "min_position? format?", "position accounts.account accounts.balance"),
    ("GET /reports/alerts", "min_position? format?", "position alerts.kind alerts.table alerts.detail"),
    ("GET /key", "", ""),
    ("GET /checkpoint", "", ""),
    ("GET /proofs/inclusion", "position size?", "hashes"),
    ("GET /proofs/consistency", "old size?", "hashes"),
    ("GET /export", "", ""),
]


def resolved(schema):
    """Of a union by game, roulette stands for all."""
    while inner := schema.get("items") or schema.get("oneOf", [None])[0] or SCHEMAS.get(schema.get("$ref", "")[21:]):
        schema = inner
    return schema


def json_of(described):
    return resolved(described.get("content", {}).get("application/json", {}).get("schema", {}))


@pytest.mark.parametrize(("route", "takes", "gives"), PROMISED, ids=[route for route, *_ in PROMISED])
def test_a_promised_route_takes_and_gives_its_promised_fields(route, takes, gives):
    method, path = route.split()
    operation = document()["paths"]["/v1/houses/{house}" + path][method.lower()]
    body = json_of(operation.get("requestBody", {}))
    required = {name: name in body["required"] for name in body.get("properties", ())}
    required |= {each["name"]: each["required"] for each in operation["parameters"] if each["in"] == "query"}
    assert {name.rstrip("?") for name in takes.split()} <= set(required)
    assert {name for name in required if required[name]} == {name for name in takes.split() if "?" not in name}

    for field in gives.split():
        schema = json_of(operation["responses"].get("201") or operation["responses"]["200"])
        for name in field.split("."):
            assert name in schema["properties"], field
            schema = resolved(schema["properties"][name])
