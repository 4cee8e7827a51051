"""The console as a litestar application: its pages, its files, its errors, and the headers of every answer."""

import pkgutil
from collections.abc import Awaitable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from litestar import Litestar, Request, Router, get
from litestar.di import Provide
from litestar.exceptions import HTTPException, NotAuthorizedException
from litestar.handlers import HTTPRouteHandler
from litestar.response import Redirect
from litestar.template import TemplateConfig
from litestar.types import ASGIApp, Scope, Send

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Forbidden, Rejection
from bryony_service.base.answers import status_of
from bryony_service.base.codes import BODY_TOO_LARGE, NOT_FOUND
from bryony_service.node.node import Node
from bryony_service.web.api.reading import MAX_BODY, uploading
from bryony_service.web.api.replies import failure
from bryony_service.web.api.static_files import static_files
from bryony_service.web.console import guards, pages, rendering, scripts
from bryony_service.web.console.forms import MAX_FIELDS, FormRequest
from bryony_service.web.console.visit import Reply, Visit

_HEADERS = {
    b"content-security-policy": (
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


def with_console(node: Node, api: ASGIApp) -> ASGIApp:
    """Serve / and /console, and leave all else to `api`. Templates and errors are settings of a whole application."""
    console = application()

    def serve(scope: Any, receive: Any, send: Send) -> Awaitable[None]:
        if not scope["path"].startswith("/console") and scope["path"] != "/":
            return api(scope, receive, send)
        if scope["path"].startswith(scripts.PREFIX):
            return scripts.hand_on(api, Visit(node, scope), scope, receive, send)
        return serve_page(scope, receive, send)

    async def serve_page(scope: Any, receive: Any, send: Send) -> None:
        scope["state"]["operation"] = "console"
        if scope["method"] == "HEAD":
            scope = scope | {"method": "GET"}  # The server leaves out the body.
        visit = scope["state"]["visit"] = Visit(node, scope)

        async def with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                message["headers"] += [header for header in _HEADERS.items() if header[0] not in own]
                message["headers"] += [cookie.to_encoded_header() for cookie in visit.new_cookies]
            await send(message)

        with uploading(node, receive) as counting:
            await console(scope, counting, with_headers)

    return serve


@get("/")
async def _root() -> Redirect:
    return Redirect("/console", status_code=303)


@cache
def application() -> Litestar:
    """Every handler in a module of `pages` is served under /console."""
    modules = [import_module(f"{pages.__name__}.{module.name}") for module in pkgutil.iter_modules(pages.__path__)]
    found = {each: None for module in modules for each in vars(module).values() if isinstance(each, HTTPRouteHandler)}
    return Litestar(
        [
            _root,
            Router("/console", route_handlers=list(found)),
            static_files("/console/static", Path(__file__).parent / "static"),
        ],
        dependencies={"visit": Provide(guards.provide_visit), "form": Provide(guards.provide_form)},
        template_config=TemplateConfig(instance=rendering.engine()),
        request_class=FormRequest,
        request_max_body_size=MAX_BODY,
        multipart_form_part_limit=MAX_FIELDS,
        after_exception=[_look_up_names],
        exception_handlers={NotAuthorizedException: _to_sign_in, Exception: _explain},
        openapi_config=None,
        logging_config=None,
    )


def _to_sign_in(request: Request[Any, Any, Any], _: Exception) -> Reply:
    visit, scope = Visit.of(request.scope), request.scope
    if request.method == "POST" or visit.request.htmx:
        return visit.redirect("/console/sign-in?ended=1")
    wanted = quote(scope["path"]) + (f"?{scope['query_string'].decode('latin-1')}" if scope["query_string"] else "")
    return visit.redirect("/console/sign-in?" + urlencode({"next": wanted}))


async def _look_up_names(error: Exception, scope: Scope) -> None:
    if isinstance(error, Rejection) and status_of(type(error)) < 500:
        await Visit.of(scope).explain(error)


def _explain(request: Request[Any, Any, Any], error: Exception) -> Reply:
    visit, rejection = Visit.of(request.scope), _as_rejection(error, request.scope["state"]["request_id"])
    status, detail = status_of(type(rejection)), visit.in_words(rejection)
    # The form stays as it was filled in. If the outcome is in doubt it keeps its key, so trying again is safe.
    in_doubt = status >= 500 or status == 429
    if not (visit.request.htmx and request.method == "POST") or (in_doubt and not visit.form.text("key")):
        return visit.render("problem.html", status, status=status, detail=detail)
    reply = visit.render("refusal.html", detail=detail, key=visit.form.text("key") if in_doubt else None)
    reply.headers |= {"hx-retarget": "find .outcome", "hx-reswap": "innerHTML"}
    return reply


def _as_rejection(error: Exception, request_id: str) -> Rejection:
    match error:
        case Rejection():
            return error
        case HTTPException(status_code=404 | 405):
            return NOT_FOUND("There is no such page. The address may be mistyped or incomplete.")
        case HTTPException(status_code=403):
            return Forbidden("stale_page", guards.STALE)
        case HTTPException(status_code=413):
            return BODY_TOO_LARGE("That is more than this form takes.")
        case HTTPException(status_code=400) | HTTPException(detail="client disconnected prematurely"):
            return INVALID_REQUEST("What the browser sent could not be read. Load the page again.")
    return failure(error, request_id).rejection()
