"""What a request passes on its way to a page: its session and role, and for a form the check against forgery."""

import re
from collections.abc import Set
from hmac import compare_digest
from typing import Any

import msgspec
from litestar import Request
from litestar.config.csrf import CSRFConfig
from litestar.connection import ASGIConnection
from litestar.datastructures import UploadFile
from litestar.exceptions import NotAuthorizedException, NotFoundException
from litestar.middleware.csrf import CSRFMiddleware
from litestar.types import ASGIApp, Guard, Receive, Scope, Send

from bryony_domain.house.roles import STAFF
from bryony_domain.ledger.codes import FORBIDDEN
from bryony_domain.ledger.refusals import Forbidden
from bryony_service.usecases.call import UseCase
from bryony_service.usecases.fields import ID_PATTERN
from bryony_service.web.console.forms import Fields, FormRequest, storable
from bryony_service.web.console.sessions import SIDES, ConsoleSession, Side
from bryony_service.web.console.visit import Visit

STALE = "This page is from another session, so nothing was done. Load it again, and try once more."


def signed_in(roles: Set[str]) -> list[Guard]:
    """A page for both sides opens as staff if it can, unless its address says `side=guest`."""

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
        visit = Visit.of(connection.scope)
        sides: tuple[Side, ...] = ("staff",)
        if "player" in roles:
            sides = SIDES if roles & STAFF and visit.query.text("side") != "guest" else ("guest",)
        if not await visit.resume(*sides):
            raise NotAuthorizedException
        if visit.call.actor.role not in roles:
            raise FORBIDDEN(f"This page is not for the role {visit.call.actor.role}. Ask a manager.")
        if not all(re.match(ID_PATTERN, part) for part in connection.path_params.values()):
            raise NotFoundException
        if visit.request.method == "GET" and not visit.request.htmx:
            await visit.take_notice()

    return [guard]


def staff(*use_cases: UseCase[..., Any]) -> list[Guard]:
    """Those who may call all of these. It only spares people a useless page: each use case checks for itself."""
    return signed_in(STAFF.intersection(*(use_case.roles or STAFF for use_case in use_cases)))


GUEST = signed_in({"player"})
ANYONE = signed_in(STAFF | {"player"})


def csrf_cookie(app: ASGIApp) -> ASGIApp:
    """With no session yet, a form proves that it is ours by repeating a signed cookie that other sites cannot read."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        visit = Visit.of(scope)
        secret = visit.node.installation.csrf_key.hex()
        config = CSRFConfig(secret, "bryony_csrf", "/console", cookie_secure=visit.secure, cookie_httponly=True)
        # Litestar compares them as ASCII, and fails on anything else.
        form = await FormRequest(scope, receive).form()
        proofs = form.get("_csrf_token", ""), visit.cookie("csrf"), visit.request.headers.get(config.header_name, "")
        if not all(isinstance(proof, str) and proof.isascii() for proof in proofs):
            raise Forbidden("stale_page", STALE)
        await CSRFMiddleware(app, config)(scope, receive, send)

    return checked


def require_proof(session: ConsoleSession, proof: str | None) -> None:
    """A session has a proof of its own, which unlike a cookie no neighbouring site can plant."""
    if not compare_digest((proof or "").encode(), session.csrf.encode()):
        raise Forbidden("stale_page", STALE)


async def provide_visit(scope: Scope) -> Visit:
    return Visit.of(scope)


async def provide_form(request: Request[Any, Any, Any]) -> Fields:
    visit, sent = Visit.of(request.scope), await request.form()
    files = {name: await file.read() for name, file in sent.multi_items() if isinstance(file, UploadFile)}
    form = visit.form = Fields(storable(sent.multi_items()), visit.money, files)
    if visit.session:
        require_proof(visit.session, form.text("_csrf_token"))
        key, content = form.id("key", "The key of the form"), msgspec.msgpack.encode((form.pairs, files))
        visit.call.once(key.encode(), f"POST {request.scope['path']}", content)
    return form
