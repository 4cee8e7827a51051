"""The judge of breaking changes, tried on changes to the real document and the real commands."""

import copy

import pytest

from bryony_service.cli import main
from tests.compatibility.interfaces import Api, CommandLine, breaks, described
from tests.contract import document

MOVES, PLAYERS = "/v1/houses/{house}/tables/{table}/moves", "/v1/houses/{house}/players"
TEXT = {"type": "string"}


def parameter(required):
    return {"name": "mask", "in": "query", "required": required, "schema": TEXT}


class Draft:
    """A copy of the document, to be changed."""

    def __init__(self):
        self.document = copy.deepcopy(document())
        self.paths, self.types = self.document["paths"], self.document["components"]["schemas"]
        self.query = self.paths[PLAYERS]["get"]["parameters"]

    def fields(self, name):
        return self.types[name]["properties"]

    def breaks(self):
        return breaks(Api(document()), Api(self.document))


BREAKING = {
    f"gone: POST {MOVES}": lambda api: api.paths.pop(MOVES),
    f"gone: POST {MOVES} by dealer": lambda api: api.paths[MOVES]["post"]["x-roles"].remove("dealer"),
    f"gone: GET {PLAYERS} query ref": lambda api: api.query.clear(),
    f"new: GET {PLAYERS} requires query mask": lambda api: api.query.append(parameter(True)),
    "gone: answered Played.round": lambda api: api.fields("Played").pop("round"),
    "gone: answered Played always has round": lambda api: api.types["Played"]["required"].remove("round"),
    "new: answered Played.position may be of type string": lambda api: api.fields("Played").update(position=TEXT),
    "gone: answered ErrorCode may be 'forbidden'": lambda api: api.types["ErrorCode"]["enum"].remove("forbidden"),
    "gone: sent MoveRequest.seed": lambda api: api.fields("MoveRequest").pop("seed"),
    "new: sent MoveRequest requires seed": lambda api: api.types["MoveRequest"]["required"].append("seed"),
    "gone: sent Move may be SpotBet": lambda api: api.types["Move"]["anyOf"].pop(0),
    "gone: sent TokenRequest.role may be 'auditor'": lambda api: api.fields("TokenRequest")["role"]["enum"].pop(0),
    "new: sent SpotBet.amount has a tighter maximum": lambda api: api.fields("SpotBet")["amount"].update(maximum=9),
}


@pytest.mark.parametrize("named", BREAKING)
def test_a_breaking_change_to_the_api_is_named(named):
    BREAKING[named](api := Draft())
    assert named in api.breaks()


def test_an_addition_to_the_api_breaks_nothing():
    api = Draft()
    api.paths["/v1/masks"] = api.paths[MOVES]
    api.query.append(parameter(False))
    api.types["ErrorCode"]["enum"].append("no_mask")
    api.fields("Played")["mask"] = TEXT
    api.types["Played"]["required"].append("mask")
    api.fields("MoveRequest")["mask"] = {"properties": {"name": TEXT}, "required": ["name"]}
    del api.fields("SpotBet")["amount"]["maximum"]
    assert api.breaks() == []


def test_a_flag_may_be_added_but_not_removed_or_newly_required():
    now, changed = described(main), described(main)
    changed["bryony serve"]["--mask"] = {"variable": "BRYONY_MASK", "required": False, "choices": []}
    changed["bryony serve"]["--host"]["required"] = True
    del changed["bryony houses create"]["--seed"]
    assert breaks(CommandLine(now), CommandLine(changed)) == [
        "gone: bryony houses create --seed",
        "gone: bryony houses create --seed as BRYONY_SEED",
        "new: bryony serve requires --host",
    ]
