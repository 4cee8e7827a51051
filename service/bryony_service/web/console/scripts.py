"""The API for a page's script: /console/api/SIDE/PATH is the house's PATH, with the session in place of a token."""

from typing import Any

import msgspec
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Receive, Send

from bryony_domain.ledger.codes import UNAUTHORIZED
from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import Problem, rejected
from bryony_service.web.console.guards import require_proof
from bryony_service.web.console.sessions import SIDES, ConsoleSession
from bryony_service.web.console.visit import Visit

PREFIX = "/console/api/"

_PROBLEM = "application/problem+json"
_HANDED_ON = (b"idempotency-key", b"content-length", b"content-type", b"last-event-id")


async def hand_on(api: ASGIApp, visit: Visit, scope: Any, receive: Receive, send: Send) -> None:
    asked, _, path = scope["path"].removeprefix(PREFIX).partition("/")
    side = next((side for side in SIDES if side == asked), None)
    try:
        if not side or not (session := await ConsoleSession.unsealed(visit.node, side, visit.cookie(side))):
            raise UNAUTHORIZED("Your session has ended. Sign in again.")
        if scope["method"] not in ("GET", "HEAD"):
            require_proof(session, visit.request.headers.get("x-csrf-token"))
    except Rejection as rejection:
        answer = rejected(rejection)
        await ASGIResponse(body=answer.body, status_code=answer.status, media_type=_PROBLEM)(scope, receive, send)
        return
    refused = False

    async def rewording(message: Any) -> None:
        """A script shows a refusal's `detail` as it is."""
        nonlocal refused
        if message["type"] == "http.response.start" and (refused := message["status"] in (400, 404, 409, 422)):
            message["headers"] = [header for header in message["headers"] if header[0] != b"content-length"]
        elif refused and message.get("body"):
            problem = msgspec.json.decode(message["body"], type=Problem)
            detail = await visit.explain(problem.rejection(), side)
            message["body"] = msgspec.json.encode(msgspec.structs.replace(problem, detail=detail))
        await send(message)

    path = f"/v1/houses/{session.house.name}/{path}"
    headers = [header for header in scope["headers"] if header[0] in _HANDED_ON]
    headers.append((b"authorization", f"Bearer {session.token}".encode()))
    state = {"request_id": scope["state"]["request_id"]}
    try:
        await api(
            scope | {"path": path, "raw_path": path.encode(), "headers": headers, "state": state}, receive, rewording
        )
    finally:
        scope["state"]["operation"] = state.get("operation", "console")
