"""Every error code in the source, with its statuses, found by reading the source."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import get_args

from bryony_domain.tables.table import Status
from bryony_service.base.answers import _STATUS
from bryony_service.web.api.app import operations

ROOT = Path(__file__).parents[1]

_RAISED = {kind.__name__: status for kind, status in _STATUS.items()}
_PASSED_ON = ("rejection.code", "problem['code']")


def _made_at_run_time():
    return {
        "f'table_{table.status}'": [f"table_{status}" for status in get_args(Status)],
        "f'game_{state}'": ["game_on", "game_off"],
        "f'{name}_not_found'": [
            f"{name}_not_found"
            for each in operations()
            for name in re.findall(r"{(\w+)}", each.path)
            if name in each.hints
        ],
    }


def _codes(node, tree):
    match node:
        case ast.Constant(value=code):
            return [code]
        case ast.IfExp(body=one, orelse=other):
            return _codes(one, tree) + _codes(other, tree)
        case ast.Name(id=name):
            assigned = [each for each in ast.walk(tree) if isinstance(each, ast.Assign)]
            return [
                code for each in assigned if ast.unparse(each.targets[0]) == name for code in _codes(each.value, tree)
            ]
    return [] if ast.unparse(node) in _PASSED_ON else _made_at_run_time()[ast.unparse(node)]


def _own_code(subclass):
    calls = [node for node in ast.walk(subclass) if isinstance(node, ast.Call)]
    return next((call.args[0] for call in calls if ast.unparse(call.func) == "super().__init__"), None)


@cache
def in_the_source():
    """The console's pages are for people, and their own errors no part of the API."""
    found = defaultdict(set)
    for path in [*ROOT.glob("domain/**/*.py"), *ROOT.glob("service/**/*.py")]:
        if "console" in path.relative_to(ROOT).parts:
            continue
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            match node:
                case ast.Call(args=[ast.Constant(value=int(status)), code, _]) if 400 <= status < 600:
                    pass
                case ast.Call(func=ast.Name(id=kind), args=[code, _]) if kind in _RAISED:
                    status = _RAISED[kind]
                case ast.ClassDef(bases=[ast.Name(id=kind)]) if kind in _RAISED and (code := _own_code(node)):
                    status = _RAISED[kind]
                case _:
                    continue
            for each in _codes(code, tree):
                found[each].add(status)
    return dict(found)
