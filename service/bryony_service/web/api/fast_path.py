"""The commands of play, and a table's view, served ahead of litestar: its work would cost more than deciding a bet."""

import re
from typing import Any, NamedTuple

from litestar.config.cors import CORSConfig
from litestar.types import Method, Receive, Send

from bryony_service.base.answers import Answer
from bryony_service.node.node import Node
from bryony_service.usecases import outside, play, tables
from bryony_service.usecases.call import Call, UseCase
from bryony_service.web.api import refs
from bryony_service.web.api.auth import bearer
from bryony_service.web.api.handlers import HOUSE
from bryony_service.web.api.reading import read_arguments
from bryony_service.web.api.replies import App, answer_of, headers_of, problem_for


class Play(NamedTuple):
    method: Method
    path: str
    usecase: UseCase[..., Any]
    status: int = 200
    may_wait: bool = False


PLAY = (
    Play("POST", "/tables/{table:str}/moves", play.make_move),
    Play("POST", "/tables/{table:str}/deal", play.deal),
    Play("POST", "/tables/{table:str}/throws", play.record_throw),
    Play("POST", "/tables/{table:str}/seats", tables.take_seat, 201),
    Play("DELETE", "/tables/{table:str}/seats/{player:str}", tables.retire),
    Play("GET", "/tables/{table:str}", tables.get_table),
    Play("POST", "/tables/{table:str}/debits", outside.debit_player, 201),
    Play("POST", "/tables/{table:str}/payouts", outside.pay_player, 201, may_wait=True),
    Play("POST", "/tables/{table:str}/rollbacks", outside.roll_back, 201),
)
"""These are litestar's routes too, for OpenAPI and for whatever is unusual: HEAD, a preflight, a final slash."""

_MATCHERS = [(re.compile(re.sub(r"{(\w+):str}", r"(?P<\1>[^/]+)", HOUSE + each.path)).fullmatch, each) for each in PLAY]


def find_play(method: str, path: str) -> tuple[Play, dict[str, str]] | None:
    for match, each in _MATCHERS:
        if each.method == method and (found := match(path)):
            return each, found.groupdict()
    return None


class FastPath:
    def __init__(self, node: Node, rest: App, cors: CORSConfig | None) -> None:
        self._node = node
        self._rest = rest
        shared = (
            [(name.lower().encode(), value.encode()) for name, value in cors.simple_headers.items()] if cors else []
        )
        self._cors_headers = {
            origin: [(b"access-control-allow-origin", origin), (b"vary", b"Origin"), *shared]
            for origin in map(str.encode, cors.allow_origins if cors else ())
        }

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        if refs.PREFIX in scope["path"]:
            scope["path"] = refs.routable(scope["raw_path"])
        if (found := find_play(scope["method"], scope["path"])) is None:
            await self._rest(scope, receive, send)
            return
        (_, _, usecase, status, _), path = found
        state, headers, call = scope["state"], dict(scope["headers"]), None
        state["operation"] = usecase.__name__
        try:
            house = self._node.houses.get(path["house"]) or await self._node.house(path["house"])
            call = Call(
                self._node, house, await house.caller(bearer(headers.get(b"authorization", b""))), status=status
            )
            await usecase.admit(call)
            arguments = await read_arguments(call, usecase, scope, receive, path)
            answer: Answer[Any] = answer_of(await usecase(call, **arguments))
        except Exception as error:
            answer = problem_for(error, state["request_id"], call)
        sent = [*headers_of(answer), *self._cors_headers.get(headers.get(b"origin", b""), ())]
        await send({"type": "http.response.start", "status": answer.status, "headers": sent})
        await send({"type": "http.response.body", "body": answer.body, "more_body": False})
