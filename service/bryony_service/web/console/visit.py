"""What a page has to work with: who is asking, their `call` for the use cases, and the ways to answer."""

import pkgutil
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeVar
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import msgspec
from litestar import Response
from litestar.datastructures import Cookie
from litestar.di import NamedDependency
from litestar.params import SkipValidation
from litestar.plugins.htmx import ClientRedirect, HTMXTemplate
from litestar.response import Redirect, Template

from bryony_domain.house.roles import STAFF
from bryony_domain.ledger.codes import FORBIDDEN, INVALID_REQUEST
from bryony_domain.ledger.refusals import Rejection, Unauthorized
from bryony_service import usecases
from bryony_service.base.answers import Answer
from bryony_service.node.house import House
from bryony_service.node.node import Node
from bryony_service.usecases import days, lookups, tokens
from bryony_service.usecases.call import ANONYMOUS, Call, UseCase, may
from bryony_service.usecases.fields import PageQuery
from bryony_service.web.console import wording
from bryony_service.web.console.amounts import Money
from bryony_service.web.console.forms import Fields, FormRequest, decoded, storable
from bryony_service.web.console.sessions import SESSION_SECONDS, ConsoleSession, Side, seal, unseal

NOTICE_SECONDS = 60
PAGE_SIZE = 1_000
"""The most that a use case lists at once."""
FAR_BEHIND = 50_000
"""In events: more than reports trail the busiest play by, and so a sign that they are being made again after an upgrade."""

Q = TypeVar("Q", bound=PageQuery)
Reply = Response[Any]


class Visit:
    call: Call
    """Set once a session is resumed, as is `me`."""

    def __init__(self, node: Node, scope: Any) -> None:
        self.node = node
        self.request = FormRequest(scope)
        self.session: ConsoleSession | None = None
        self.me: tokens.Me | None = None
        self.settings: days.Settings | None = None
        self.money = Money()
        self.names: dict[str, str] = {}
        """Of the ids that the page mentions."""
        self.notice: tuple[str, str] | None = None
        """Its tone and its words."""
        self.form = Fields([], self.money)
        self.new_cookies: list[Cookie] = []

    @staticmethod
    def of(scope: Any) -> "Visit":
        visit: Visit = scope["state"]["visit"]
        return visit

    async def resume(self, *sides: Side) -> bool:
        for side in sides:
            if session := await ConsoleSession.unsealed(self.node, side, self.cookie(side)):
                try:
                    await self._enter(session)
                    return True
                except Unauthorized:
                    self.set_cookie(side, "", 0)
        return False

    async def _enter(self, session: ConsoleSession) -> None:
        self.call = Call(self.node, session.house, await session.house.caller(session.token.encode()))
        self.me, self.settings = await tokens.get_me(self.call), await days.get_settings(self.call)
        self.money = Money(self.settings.currency, self.settings.decimals or 0)
        self.__dict__.pop("query", None)  # A guard may have read it before the house was known.
        self.session = session

    async def sign_in(self, house: House, token: str, own_token: bool = False) -> Side:
        """Start a session, on the side that the token's role belongs to."""
        role = (await house.caller(token.encode())).role
        if role not in STAFF and role != "player":
            raise FORBIDDEN("That token is for a program. Sign in with a person's own.")
        await self._enter(session := ConsoleSession("staff" if role in STAFF else "guest", house, token, own_token))
        self.set_cookie(session.side, session.sealed(), SESSION_SECONDS[session.side])
        return session.side

    @property
    def reports_lack(self) -> int:
        """How many of the newest events, if they are far behind, or if one on this page could wait no longer."""
        lag = self.call.house.follower.lag
        return lag if lag > FAR_BEHIND else self.call.unreported

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.settings.time_zone) if self.settings else UTC

    @cached_property
    def query(self) -> Fields:
        return Fields(storable(decoded(self.request.scope["query_string"])), self.money)

    def period(self) -> dict[str, str]:
        """The query's `from` and `to`, which staff give by the house's clock."""
        try:
            times = {name: datetime.fromisoformat(at) for name, at in self.query.given("from", "to").items()}
            period = {name: at.replace(tzinfo=self.zone).astimezone(UTC) for name, at in times.items()}
        except (ValueError, OverflowError):
            period = None
        if period is None or not all(1 < at.year < 9999 for at in period.values()):
            raise INVALID_REQUEST("Give a date and a time, such as 2026-12-21T20:00.")
        return {name: at.isoformat() for name, at in period.items()}

    def here(self, **changes: Any) -> str:
        """This page's address, with some of its query changed, or dropped by None."""
        query = {name: value for name, value in (dict(self.query.pairs) | changes).items() if value}
        return self.request.scope["path"] + (f"?{urlencode(query)}" if query else "")

    def may(self, use_case: UseCase[..., Any]) -> bool:
        return may(self.call.actor if self.me else ANONYMOUS, use_case)

    async def every(self, listing: Callable[[Call, Q], Awaitable[msgspec.Struct]], query: Q) -> list[Any]:
        """All the pages of a list such as `list_tables`."""
        found: list[Any] = []
        while True:
            page = msgspec.structs.replace(query, limit=PAGE_SIZE, after=found[-1].id if found else None)
            (entries,) = msgspec.structs.astuple(await listing(self.call, page))
            found += entries
            if len(entries) < PAGE_SIZE:
                return found

    async def learn_names(self, *things: Any) -> dict[str, str]:
        """Look up every player, table and token that these mention, for `names` and the filter `named`."""
        if ids := set(wording.ID.findall(msgspec.json.encode(things).decode())) - self.names.keys():
            self.names |= await lookups.name_ids(self.call, ids)
        return self.names

    def in_words(self, rejection: Rejection) -> str:
        facts = getattr(rejection, "facts", {})  # A refusal in a statement has none.
        return wording.in_words(rejection.code, rejection.detail, facts, self.names, self.zone, self.money)

    async def explain(self, rejection: Rejection, *sides: Side) -> str:
        """The same, once the names in it have been looked up, if the house can be asked."""
        with suppress(Rejection):
            if re.search(r"_|\dZ", f"{rejection.detail} {rejection.facts.get('id')}") and (
                self.me or await self.resume(*sides)
            ):
                await self.learn_names(rejection.detail, rejection.facts.get("id"))
        return self.in_words(rejection)

    def render(self, template: str, status: int = 200, /, **context: Any) -> Template:
        shared = {"visit": self, "me": self.me, "may": _Powers(self), "names": self.names}
        page: Template = HTMXTemplate(template_name=template, context=shared | context, status_code=status)
        return page

    def show_once(self, template: str, /, **context: Any) -> Template:
        """Answer a form with a page that has no address, because it holds a secret that cannot be fetched again."""
        page = self.render(template, **context)
        page.headers |= {"hx-retarget": "main", "hx-reselect": "main", "hx-reswap": "outerHTML show:window:top"}
        return page

    def redirect(self, url: str) -> Reply:
        reply: Reply = ClientRedirect(url) if self.request.htmx else Redirect(url, status_code=303)
        reply.status_code = reply.status_code or 200
        return reply

    def done(self, answer: Answer[Any] | None, url: str, notice: str) -> Reply:
        """Go on to a page that says what was done, so that a reload there does nothing again."""
        tone = "good" if answer else "plain"
        if answer and answer.waiting:
            tone, notice = "waiting", "That is not done yet: it needs a second person, and waits for approval."
        if answer and answer.replayed:
            notice += " This form had been sent before, so nothing was done twice."
        sealed = seal(self.call.house, "notice", f"{tone} {notice[:600]}", NOTICE_SECONDS)
        self.set_cookie("notice", sealed, NOTICE_SECONDS)
        return self.redirect(url)

    def unchanged(self, url: str) -> Reply:
        return self.done(None, url, "You changed nothing, so nothing was sent.")

    async def take_notice(self) -> None:
        if sealed := self.cookie("notice"):
            if opened := await unseal(self.node, "notice", sealed):
                self.notice = opened[1].partition(" ")[::2]
                self.call.patient = not self.reports_lack
            self.set_cookie("notice", "", 0)

    @property
    def secure(self) -> bool:
        return self.node.public_url.startswith("https:")

    def cookie(self, name: str) -> str:
        value: str = self.request.cookies.get(f"bryony_{name}", "")
        return value

    def set_cookie(self, name: str, value: str, seconds: int) -> None:
        # Over a venue's plain HTTP a browser would drop a Secure cookie. Strict would hide it from a scanned link.
        cookie = Cookie(f"bryony_{name}", "/console", value, seconds, secure=self.secure, httponly=True, samesite="lax")
        self.new_cookies.append(cookie)


class _Powers:
    """In a template, `may.cash_out` says whether this role may call that use case."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def __getitem__(self, name: str) -> bool:
        return self._visit.may(_use_cases()[name])


@cache
def _use_cases() -> dict[str, UseCase[..., Any]]:
    modules = (import_module(found.name) for found in pkgutil.walk_packages(usecases.__path__, f"{usecases.__name__}."))
    return {name: each for module in modules for name, each in vars(module).items() if isinstance(each, UseCase)}


Visiting = NamedDependency[SkipValidation[Visit]]
Form = NamedDependency[SkipValidation[Fields]]
"""A handler that takes the form has had it checked against forgery, and its `visit.call` writes once for it."""
