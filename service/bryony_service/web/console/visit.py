"""What a page has to work with: the session, what the browser sent, and the API as that session's token may use it."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from bryony_domain.house.roles import STAFF
from bryony_service.base.answers import Answer
from bryony_service.node.house import House
from bryony_service.node.node import Node
from bryony_service.store import texts
from bryony_service.web.api.replies import encode
from bryony_service.web.console.calls import Refused, as_json, call_api, operation_at, sending
from bryony_service.web.console.forms import Fields, mistake
from bryony_service.web.console.rendering import render
from bryony_service.web.console.sessions import SESSION_SECONDS, Session, Side, seal, unseal

NOTICE_SECONDS = 60
PAGE_SIZE = 1_000
"""The most that the API lists at once."""


@dataclass(slots=True)
class Reply:
    status: int
    body: bytes = b""
    headers: dict[bytes, bytes] = field(default_factory=dict)


class Visit:
    def __init__(self, node: Node, scope: Any) -> None:
        self.node = node
        self.method: str = "GET" if scope["method"] == "HEAD" else scope["method"]
        self.path: str = scope["path"]
        self.query_string: bytes = scope["query_string"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.cookies = _cookies(self.headers.get(b"cookie", b""))
        self.query = self.form = Fields([])
        self.session: Session | None = None
        self.me: dict[str, Any] = {}
        """The API's `/me`."""
        self.settings: dict[str, Any] = {}
        """The API's `/settings`, for staff."""
        self.csrf = ""
        self.notice: str | None = None
        self.replayed = False
        """Whether the last write had been done before, under the same key."""
        self.waiting = False
        """Whether the last write waits for approval."""
        self.new_cookies: list[bytes] = []
        self._writes = itertools.count(1)

    @property
    def house(self) -> House:
        assert self.session is not None
        return self.session.house

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.settings["time_zone"]) if self.settings else UTC

    def time(self, name: str) -> str | None:
        """A time in the query, which staff give by the house's clock."""
        if (text := self.query.text(name)) is None:
            return None
        try:
            return datetime.fromisoformat(text).replace(tzinfo=self.zone).astimezone(UTC).isoformat()
        except (ValueError, OverflowError):
            raise mistake(f"“{name}” must be a date and a time, such as 2026-12-21T20:00.") from None

    def here(self, **changes: Any) -> str:
        """This page's address, with some of its query changed, or dropped by None."""
        query = {name: value for name, value in (dict(self.query.pairs) | changes).items() if value}
        return f"{self.path}?{urlencode(query)}" if query else self.path

    @property
    def by_htmx(self) -> bool:
        return b"hx-request" in self.headers

    # The API

    async def ask(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """The operation's own result, such as a `Document` or a `Flow` to hand on. Raises `Refused`.

        A write's key comes from the form, so a form that is sent twice asks for the same things under the same keys.
        A parameter's final underscore is dropped, as in `as_`, and one that is None is left out.
        """
        assert self.session is not None
        headers = {b"authorization": f"Bearer {self.session.token}".encode()}
        if method != "GET":
            headers[b"idempotency-key"] = f"{self.form.id('key', 'The key of the form')}/{next(self._writes)}".encode()
        given = urlencode({name.rstrip("_"): value for name, value in query.items() if value is not None})
        content = body if isinstance(body, bytes) else b"" if body is None else encode(body)
        result = await call_api(self.node, self.house.name, method, path, given.encode(), headers, sending(content))
        if isinstance(result, Answer):
            if not result.ok:
                raise Refused.of(result)
            self.replayed, self.waiting = result.replayed, result.status == 202
        return result

    async def get(self, path: str, **query: Any) -> Any:
        return as_json(await self.ask("GET", path, **query))

    async def post(self, path: str, body: Any = None, **query: Any) -> Any:
        return as_json(await self.ask("POST", path, body, **query))

    async def every(self, path: str, **query: Any) -> list[Any]:
        """All the pages of a list such as `/tables`."""
        found: list[Any] = []
        while True:
            answer = await self.get(path, limit=PAGE_SIZE, after=found[-1]["id"] if found else None, **query)
            found += (entries := answer[path.rpartition("/")[2]])
            if len(entries) < PAGE_SIZE:
                return found

    def may(self, method: str, path: str) -> bool:
        """Whether this role gets past an operation's door, so that a page offers only what could work."""
        roles = operation_at(self.house.name, method, path)[0].roles
        return roles is None or self.me["role"] in roles

    async def names(self, players: Iterable[str | None]) -> dict[str, str]:
        """Players' names by id, in one query. Staff may list every player; a guest learns only their own name."""
        wanted = {id for id in players if id and (self.me["role"] in STAFF or id == self.me.get("player"))}
        if not wanted:
            return {}
        async with self.house.database.reading() as connection:
            people = await texts.people(connection, self.house.name, list(wanted))
        return {person.player: person.name or "An erased guest" for person in people}

    # Replies

    def render(self, template: str, status: int = 200, /, **context: Any) -> Reply:
        html = render(template, {"visit": self, "me": self.me, **context})
        return Reply(status, html.encode(), {b"content-type": b"text/html; charset=utf-8"})

    def show_once(self, template: str, /, **context: Any) -> Reply:
        """Answer a form with a page that has no address, because it holds a secret that cannot be fetched again."""
        page = self.render(template, **context)
        page.headers |= {b"hx-retarget": b"main", b"hx-reselect": b"main", b"hx-reswap": b"outerHTML show:window:top"}
        return page

    def redirect(self, url: str) -> Reply:
        if self.by_htmx:
            return Reply(200, headers={b"hx-redirect": url.encode()})
        return Reply(303, headers={b"location": url.encode()})

    def done(self, url: str, notice: str) -> Reply:
        """Go on to a page that says what was done, so that a reload there does nothing again."""
        if self.waiting:
            notice = "That is above the house's threshold, so it is not done yet: it waits for a colleague's approval."
        if self.replayed:
            notice += " This form had been sent before, so nothing was done twice."
        self.set_cookie("notice", seal(self.house, "notice", notice[:600], NOTICE_SECONDS), NOTICE_SECONDS)
        return self.redirect(url)

    async def take_notice(self) -> None:
        if sealed := self.cookie("notice"):
            opened = await unseal(self.node, "notice", sealed)
            self.notice = opened[1] if opened else None
            self.set_cookie("notice", "", 0)

    # Cookies

    def cookie(self, name: str) -> str:
        return self.cookies.get(f"bryony_{name}", "")

    def set_cookie(self, name: str, value: str, seconds: int) -> None:
        # Over a venue's plain HTTP a browser would drop a Secure cookie. Strict would hide it from a scanned link.
        secure = "; Secure" if self.node.public_url.startswith("https:") else ""
        cookie = f"bryony_{name}={value}; Path=/console; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"
        self.new_cookies.append(cookie.encode())

    async def sign_in(self, house: House, token: str, from_code: bool = False) -> Side:
        """Start a session, on the side that the token's role belongs to."""
        self.session = Session("staff", house, token)
        try:
            me = await self.get("/me")
        finally:
            self.session = None
        if me["role"] not in STAFF and me["role"] != "player":
            raise Refused(403, "forbidden", "A client's token is for a program. Sign in with a person's own.")
        self.session = Session("staff" if me["role"] in STAFF else "guest", house, token, from_code)
        self.me, self.csrf = me, self.session.csrf
        self.set_cookie(self.session.side, self.session.sealed(), SESSION_SECONDS[self.session.side])
        return self.session.side


def _cookies(header: bytes) -> dict[str, str]:
    # The standard library's parser drops them all when another site on this host has set one that it dislikes.
    pairs = (cookie.strip().partition("=") for cookie in header.decode("latin-1").split(";"))
    return {name: value for name, _, value in pairs}
