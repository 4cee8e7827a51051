"""What every request to the console passes: the session, the check against forgery, and the headers on the way out."""

import pkgutil
import secrets
from hmac import compare_digest
from importlib import import_module
from typing import Any
from urllib.parse import quote, urlencode

from bryony_domain.house.roles import STAFF
from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import problem, rejected
from bryony_service.node.node import Node
from bryony_service.web.api.door import uploading
from bryony_service.web.api.reading import read_body
from bryony_service.web.api.replies import App, Receive, Send, failure, reply
from bryony_service.web.console import pages
from bryony_service.web.console.assets import asset
from bryony_service.web.console.calls import Refused, call_api
from bryony_service.web.console.forms import Fields
from bryony_service.web.console.routing import PAGES, Page, find
from bryony_service.web.console.sessions import SESSION_SECONDS, SIDES, Session, Side
from bryony_service.web.console.visit import Reply, Visit

STATIC, API = "/console/static/", "/console/api/"

_GUARDS = {
    b"content-security-policy": (
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_HANDED_ON = (b"idempotency-key", b"content-length", b"last-event-id")
_STALE = "This page is from another session, so nothing was done. Load it again, and try once more."


def console(node: Node) -> App:
    for module in pkgutil.iter_modules(pages.__path__):
        import_module(f"{pages.__name__}.{module.name}")

    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        visit = Visit(node, scope)
        scope["state"]["operation"] = "console"
        if visit.path.startswith(API):
            result = await _for_a_script(visit, receive)
        else:
            result = await _for_a_person(visit, receive, scope["state"]["request_id"])
        if isinstance(result, Reply):
            await _send(visit, result, send)
        else:
            await reply(result, scope, receive, send)

    return serve


async def _for_a_script(visit: Visit, receive: Receive) -> Any:
    """/console/api/SIDE/PATH is the house's PATH, with the session in place of the bearer token."""
    asked, _, path = visit.path.removeprefix(API).partition("/")
    side = next((side for side in SIDES if side == asked), None)
    session = await Session.unsealed(visit.node, side, visit.cookie(side)) if side else None
    if session is None:
        return problem(401, "unauthorized", "Your session has ended. Sign in again.")
    if visit.method != "GET" and not compare_digest(visit.headers.get(b"x-csrf-token", b""), session.csrf.encode()):
        return problem(403, "stale_page", _STALE)
    headers = {name: visit.headers[name] for name in _HANDED_ON if name in visit.headers}
    headers[b"authorization"] = f"Bearer {session.token}".encode()
    return await call_api(
        visit.node, session.house.name, visit.method, f"/{path}", visit.query_string, headers, receive
    )


async def _for_a_person(visit: Visit, receive: Receive, request_id: str) -> Any:
    try:
        if visit.path == "/":
            return visit.redirect("/console")
        if visit.path.startswith(STATIC):
            return asset(visit.path.removeprefix(STATIC), visit.headers)
        return await _open_page(visit, receive)
    except Refused as refused:
        return _explain(visit, refused)
    except Rejection as rejection:
        return _explain(visit, Refused.of(rejected(rejection)))
    except Exception as error:
        return _explain(visit, Refused.of(failure(error, request_id)))


async def _open_page(visit: Visit, receive: Receive) -> Any:
    found = find(PAGES, visit.method, visit.path)
    if found is None:
        await _resume(visit, SIDES)
        raise Refused(404, "not_found", "There is no such page. The address may be mistyped or incomplete.")
    page, parameters = found
    visit.query = Fields.read(visit.query_string)
    if page.roles is None:
        _greet_stranger(visit)
    elif not await _resume(visit, _sides_for(visit, page)):
        return _to_sign_in(visit)
    elif visit.me["role"] not in page.roles:
        raise Refused(403, "forbidden", f"This page is not for the role {visit.me['role']}. Ask a manager.")
    if page.method == "POST":
        with uploading(visit.node, receive) as counting:
            body = await read_body(counting, visit.headers.get(b"content-length"), page.max_body)
        visit.form = Fields.read(body, visit.headers.get(b"content-type", b""))
        if not compare_digest((visit.form.text("csrf") or "").encode(), visit.csrf.encode()):
            raise Refused(403, "stale_page", _STALE)
    elif not visit.by_htmx:
        await visit.take_notice()
    return await page.handler(visit, **parameters)


def _sides_for(visit: Visit, page: Page) -> tuple[Side, ...]:
    """A page for both sides opens as staff if it can, unless its address says `side=guest`."""
    assert page.roles is not None
    if "player" not in page.roles:
        return ("staff",)
    return SIDES if page.roles & STAFF and visit.query.text("side") != "guest" else ("guest",)


async def _resume(visit: Visit, sides: tuple[Side, ...]) -> bool:
    for side in sides:
        visit.session = await Session.unsealed(visit.node, side, visit.cookie(side))
        if visit.session is not None:
            try:
                visit.me, visit.csrf = await visit.get("/me"), visit.session.csrf
                visit.settings = await visit.get("/settings") if side == "staff" else {}
                return True
            except Refused as refused:
                visit.session = None
                if refused.status != 401:
                    raise
                visit.set_cookie(side, "", 0)
    return False


def _greet_stranger(visit: Visit) -> None:
    """With no session yet, a form proves that it is ours by repeating a cookie that other sites cannot read."""
    visit.csrf = visit.cookie("stranger")
    if not visit.csrf:
        visit.csrf = secrets.token_urlsafe(18)
        visit.set_cookie("stranger", visit.csrf, SESSION_SECONDS["guest"])


def _to_sign_in(visit: Visit) -> Reply:
    if visit.method == "POST" or visit.by_htmx:
        return visit.redirect("/console/sign-in?ended=1")
    wanted = quote(visit.path) + ("?" + urlencode(visit.query.pairs) if visit.query.pairs else "")
    return visit.redirect("/console/sign-in?" + urlencode({"next": wanted}))


def _explain(visit: Visit, refused: Refused) -> Reply:
    if refused.code == "idempotency_key_reused":
        refused.detail = "This form has been used for something else already. Send it again if you mean both."
    if not (visit.by_htmx and visit.method == "POST"):
        return visit.render("problem.html", refused.status, refused=refused)
    # The form stays as it was filled in. If the outcome is in doubt it keeps its key, so trying again is safe.
    key = visit.form.text("key") if refused.status >= 500 or refused.status == 429 else None
    answer = visit.render("refusal.html", refused=refused, key=key)
    answer.headers |= {b"hx-retarget": b"find .outcome", b"hx-reswap": b"innerHTML"}
    return answer


async def _send(visit: Visit, answer: Reply, send: Send) -> None:
    headers = [*(_GUARDS | answer.headers).items(), *((b"set-cookie", cookie) for cookie in visit.new_cookies)]
    if answer.status != 304:
        headers.append((b"content-length", b"%d" % len(answer.body)))
    await send({"type": "http.response.start", "status": answer.status, "headers": headers})
    await send({"type": "http.response.body", "body": answer.body})
