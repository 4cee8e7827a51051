"""Play and its batches, served ahead of litestar: its work would cost more than deciding a bet."""

from typing import Any

from litestar.config.cors import CORSConfig
from litestar.types import Receive, Send

from bryony_service.base.answers import Answer
from bryony_service.node.node import Node
from bryony_service.usecases.call import Call
from bryony_service.web.api import refs
from bryony_service.web.api.auth import bearer
from bryony_service.web.api.batches import read_batch, send_batch
from bryony_service.web.api.play_routes import PLAY, Play, Routes
from bryony_service.web.api.reading import read_arguments
from bryony_service.web.api.replies import App, answer_of, headers_of, problem_for

FAST = (*PLAY, Play("POST", "/batches", send_batch))

_find = Routes(FAST).find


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
        if (found := _find(scope["method"], scope["path"])) is None:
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
            if usecase is send_batch:
                arguments = await read_batch(call, scope, receive)
            else:
                arguments = await read_arguments(call, usecase, scope, receive, path)
            answer: Answer[Any] = answer_of(await usecase(call, **arguments))
        except Exception as error:
            answer = problem_for(error, state["request_id"], call)
        sent = headers_of(answer)
        sent += self._cors_headers.get(headers.get(b"origin", b""), ())
        await send({"type": "http.response.start", "status": answer.status, "headers": sent})
        await send({"type": "http.response.body", "body": answer.body, "more_body": False})
