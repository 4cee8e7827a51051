"""The routes of play: those that the fast path serves, and whose commands a batch takes."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from litestar.types import Method

from bryony_service.usecases import outside, play, tables
from bryony_service.usecases.call import UseCase
from bryony_service.web.api.handlers import HOUSE


class Play(NamedTuple):
    method: Method
    path: str
    usecase: UseCase[..., Any]
    status: int = 200
    may_wait: bool = False


PLAY = (
    Play("POST", "/tables/{table:str}/moves", play.make_move),
    Play("POST", "/tables/{table:str}/debits", outside.debit_player, 201),
    Play("POST", "/tables/{table:str}/payouts", outside.pay_player, 201, may_wait=True),
    Play("POST", "/tables/{table:str}/deal", play.deal),
    Play("POST", "/tables/{table:str}/throws", play.record_throw),
    Play("POST", "/tables/{table:str}/seats", tables.take_seat, 201),
    Play("DELETE", "/tables/{table:str}/seats/{player:str}", tables.retire),
    Play("GET", "/tables/{table:str}", tables.get_table),
    Play("POST", "/tables/{table:str}/rollbacks", outside.roll_back, 201, may_wait=True),
)
"""The commonest first. These are litestar's routes too, for OpenAPI and for HEAD, a preflight or a final slash."""


class Routes:
    def __init__(self, routes: Iterable[Play]) -> None:
        self._matchers = [
            (each.method, re.compile(re.sub(r"{(\w+):str}", r"(?P<\1>[^/]+)", HOUSE + each.path)).fullmatch, each)
            for each in routes
        ]

    def find(self, method: str, path: str) -> tuple[Play, dict[str, str]] | None:
        """The route, and the parameters in its path."""
        for takes, match, each in self._matchers:
            if takes == method and (found := match(path)):
                return each, found.groupdict()
        return None
