"""Hooks for schemathesis. An id that it made up becomes a real one, so that requests get past 404 to the rules.

Only what is well formed is replaced: what was meant to be refused stays as it was.
"""

import json
import os
import re
import uuid
from calendar import isleap
from random import Random

import schemathesis

from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.refusals import Malformed
from bryony_domain.tables.reading import read_move

REAL = json.loads(os.environ["FUZZ_IDS"])
RANDOM = Random(1)

_is_key = re.compile(r"[!#-~][ -~]{0,254}").fullmatch
_is_leap_day = re.compile(r"([0-9]{4})-02-29(\.[0-9]{2})?").fullmatch


@schemathesis.hook
def before_call(context, case, kwargs):
    # An edit would make it forget that it means to leave a header out.
    if case.meta.generation.mode.is_negative and case.meta.phase.data.parameter_location == "header":
        return
    if isinstance(case.body, dict):
        case.body = _whole(case.body)
    for part in (case.path_parameters, case.query, case.body):
        for name, value in part.items() if isinstance(part, dict) else ():
            if name in REAL and _is_id(value):
                part[name] = RANDOM.choice(REAL[name])
            elif isinstance(value, str) and (day := _is_leap_day(value)) and not isleap(int(day[1])):
                part[name] = value.replace("-02-29", "-02-28")  # A day's pattern cannot tell which years have it.
    if isinstance(case.body, dict) and isinstance(named := case.body.get("players"), list):
        case.body["players"] = [RANDOM.choice(REAL["player"]) if _is_id(each) else each for each in named]
    if isinstance(case.body, dict) and type(position := case.body.get("position")) is int and 0 < position < 2**53:
        case.body["position"] = RANDOM.choice(REAL["positions"])
    if isinstance(case.body, dict) and "move" in case.body and case.path_parameters.get("table") in REAL["table"]:
        tables = [table for table, game in zip(REAL["table"], GAMES.values(), strict=True) if _reads(game, case.body)]
        case.path_parameters["table"] = RANDOM.choice(tables or REAL["table"])
    # Its keys repeat, and a repeat is refused before the rules are reached.
    if isinstance(key := case.headers.get("Idempotency-Key"), str) and _is_key(key):
        case.headers["Idempotency-Key"] = uuid.uuid4().hex


def _is_id(value):
    return isinstance(value, str) and re.fullmatch(r"[A-Za-z0-9_.:-]{1,64}", value)


def _whole(value):
    """JSON Schema cannot tell 5.0 from 5. The house can, and refuses it on purpose: coin is never floating point."""
    if isinstance(value, dict):
        return {name: _whole(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_whole(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _reads(game, body):
    try:
        return bool(read_move(game, json.dumps(body["move"]).encode()))
    except Malformed:
        return False
