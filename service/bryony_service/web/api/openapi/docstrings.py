"""The docstrings under a class's fields, which Python keeps nowhere but in the source."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def of_fields(kind: type) -> dict[str, str]:
    """By the field's name in Python, inherited ones included."""
    found: dict[str, str] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("bryony_"):
            found |= _in_module(base.__module__).get(base.__name__, {})
    return found


@cache
def _in_module(module: str) -> dict[str, dict[str, str]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _in_class(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _in_class(node: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(node.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
