"""Declaring a use case, and what it has to work with: the house, the caller, and the two ways to the books."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, update_wrapper
from hashlib import blake2b
from time import monotonic
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, TypeVarTuple, get_args, get_origin, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain import rules
from bryony_domain.core.books import Books, Record
from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Fact
from bryony_domain.house import tokens
from bryony_domain.house.powers import Power, require_power
from bryony_domain.house.roles import CLIENTS, OPERATOR, Actor, require, require_own
from bryony_domain.ledger.refusals import Refusal, Rejection
from bryony_service.base import clock
from bryony_service.base.answers import Answer, Unavailable
from bryony_service.base.codes import TOO_MANY_REQUESTS
from bryony_service.node.house import Done, House
from bryony_service.node.node import Node
from bryony_service.node.shares import GuestShare, ReadTurn, Share
from bryony_service.writer.orders import After, Before, Decider, Order

T = TypeVar("T")
S = TypeVar("S", bound=Struct)
P = ParamSpec("P")
A = TypeVarTuple("A")

IN_FLIGHT_LIMIT = 1_024

ANONYMOUS = Actor("anonymous", "anonymous")
THE_OPERATOR = Actor(OPERATOR, OPERATOR)


@dataclass(slots=True)
class Call:
    """Who asks, of which house. Inside `with call:` it counts among its token's requests under way."""

    node: Node
    house: House
    actor: Actor = ANONYMOUS
    checked: bool = False
    """Whether the books have been asked if the token is still good."""
    key: bytes | None = None
    fingerprint: bytes = b""
    request: str = ""
    status: int = 200
    """What is remembered with the answer, if the command is accepted."""
    replayed: bool = False
    """Whether the last answer or refusal was the remembered one of an earlier request."""
    admitted_to: object = None
    """The use case that last let it in."""
    uncounted: bool = False
    """Whether a guest's command protects them, so that no allowance may stand in its way."""
    patient: bool = False
    """Whether its reports wait as long as for a `min_position`, because the caller will look for a write in them."""
    unreported: int = 0
    """The most events that a report which it has read may lack."""
    _turn: ReadTurn | None = None

    @property
    def share(self) -> Share:
        return self.house.share_of(self.actor)

    @property
    def retained_at(self) -> str | None:
        """The time, for an auditor alone: not even a manager, who may have erased a guest, sees who is retained."""
        return clock.now() if self.actor.role == "auditor" else None

    async def in_turn(self, read: Callable[[*A], Awaitable[T]], *arguments: *A, direct: bool = False) -> T:
        """Do a read within the caller's share. One that is `direct` only looks at the books, which staff may do at will."""
        if self._turn or (direct and self.actor.player is None):
            return await read(*arguments)
        async with self.share.turn() as self._turn:
            try:
                return await read(*arguments)
            finally:
                self._turn = None

    @classmethod
    async def as_operator(cls, node: Node, house: str) -> "Call":
        """There is no token to check, so this serves even for a house that has stopped."""
        return cls(node, await node.house(house), THE_OPERATOR, checked=True)

    def once(self, key: bytes, request: str, content: bytes = b"") -> "Call":
        """Make its write idempotent. `request` is shown with a refusal. With `content` it tells a repeat from a reuse."""
        # Keyed, so that what is stored says nothing of a name in the content, even to someone who can guess it.
        secret = self.house.keys.request
        self.key = blake2b(b"%b %b" % (self.actor.id.encode(), key), key=secret, digest_size=16).digest()
        self.fingerprint = blake2b(b"%b?%b" % (request.encode(), content), key=secret, digest_size=12).digest()
        self.request = request
        return self

    async def submit(
        self,
        work: Callable[[Decider], S],
        *,
        player: str | None = None,
        before: Before | None = None,
        after: After | None = None,
        creates: tuple[type[Record], str] | None = None,
    ) -> Answer[S]:
        """Have the writer do `work` as this caller, once for this key. A refusal is raised, and listed for `player`."""
        if self.actor.player and isinstance(share := self.share, GuestShare):
            work = _counted(work, share, self)
            if player is not None:
                require_own(self.actor, player)  # Or a guest could put a refusal on another's record.
        self.checked = True
        answer: Answer[S] = await self._hand_in(
            Order(
                self.actor.id,
                work,
                self.status,
                self.key,
                self.fingerprint,
                self.request,
                player,
                before,
                after,
                creates,
            )
        )
        self.replayed = answer.replayed
        if not answer.ok:
            raise answer.rejection()
        return answer

    def _hand_in(self, order: Order) -> Awaitable[Answer[Any]]:
        return self.house.writer.submit(order)

    def command(
        self,
        stream: str,
        command: Fact,
        expected: Expected = rules.ANY_TIME,
        *,
        player: str | None = None,
        after: After | None = None,
    ) -> Awaitable[Answer[Done]]:
        """One command, answered with its position, and the results of any round that it ends."""

        def work(decider: Decider) -> Done:
            decider.decide(stream, command, expected)
            return Done(decider.position, decider.results)

        return self.submit(work, player=player, after=after)

    def read(self, look: Callable[[Books], T], fresh: bool = True) -> Awaitable[T]:
        """Look at the books, if the token is still good. Unless `fresh`, they may lack another node's last writes."""

        def if_not_revoked(books: Books) -> T:
            if self.actor is not ANONYMOUS:
                tokens.actor(books, self.actor.id, clock.now())
            return look(books)

        self.checked |= fresh
        if self._turn and self.actor.player:
            return self._timed(if_not_revoked, fresh, self._turn)
        return self.house.writer.read(if_not_revoked, fresh)

    async def _timed(self, look: Callable[[Books], T], fresh: bool, turn: ReadTurn) -> T:
        asked = monotonic()

        def timed(books: Books) -> T:
            nonlocal asked
            if asked:
                turn.waited, asked = turn.waited + monotonic() - asked, 0
            return look(books)

        return await self.house.writer.read(timed, fresh)

    def log_size(self) -> Awaitable[int]:
        return self.read(lambda books: books.position)

    async def check(self) -> None:
        """Make sure that the token has not been revoked, on any node."""
        if not self.checked and self.actor is not ANONYMOUS:
            await self.read(lambda _: None)

    async def check_again(self) -> None:
        """In the course of a long reply: make sure that this node has not learned of the token's revocation since."""
        await self.read(lambda _: None, fresh=False)

    async def check_before(self, rejection: Rejection) -> None:
        """A revoked token learns nothing but that."""
        if not isinstance(rejection, Unavailable):
            await self.check()

    @contextmanager
    def counting_as(self, requests: int) -> Iterator[None]:
        self.__enter__(requests)
        try:
            yield
        finally:
            self.house.in_flight[self.actor.id] -= requests - 1
            self.__exit__()

    def __enter__(self, requests: int = 1) -> None:
        in_flight, token = self.house.in_flight, self.actor.id
        if (under_way := in_flight.get(token, 0) + requests) > IN_FLIGHT_LIMIT and self.actor is not ANONYMOUS:
            raise TOO_MANY_REQUESTS(
                f"A token may have {IN_FLIGHT_LIMIT} requests under way at once.", limit=IN_FLIGHT_LIMIT
            )
        in_flight[token] = under_way

    def __exit__(self, *_: object) -> None:
        in_flight, token = self.house.in_flight, self.actor.id
        if left := in_flight.pop(token) - 1:
            in_flight[token] = left


def _counted(work: Callable[[Decider], S], share: GuestShare, call: Call) -> Callable[[Decider], S]:
    """A guest's work, held to their allowance. It may be done again, and counts once."""
    counted = False

    def count(decider: Decider, otherwise: str) -> None:
        nonlocal counted
        if not counted:
            events = decider.events
            if any(event.transfers for event in events):
                share.refund()
            elif not events or events[0].round is None:
                share.count(events[0].type if events else otherwise)
            counted = True

    def counting(decider: Decider) -> S:
        try:
            done = work(decider)
        except Refusal:
            count(decider, "refused")
            raise
        if not call.uncounted:
            count(decider, "unchanged")
        return done

    return counting


Function = Callable[Concatenate[Call, P], Awaitable[T]]


class UseCase(Generic[P, T]):
    """A function of a `Call`, which runs only for its roles, and never for a revoked token.

    One that gives no `Answer` is a read, and runs within its caller's share. So does each chunk of a long reply.
    """

    __name__: str

    def __init__(self, function: Function[P, T], roles: Set[str] | None, direct: bool, power: Power | None) -> None:
        update_wrapper(self, function)
        self.function = function
        """Without the checks."""
        self.roles = roles | CLIENTS if roles and power else roles
        self.power = power
        self.direct = direct
        self.hints = get_type_hints(function, include_extras=True)
        returned = self.hints["return"]
        self._answers = get_args(returned)[0] if get_origin(returned) is Answer else None

    async def __call__(self, call: Call, /, *arguments: P.args, **options: P.kwargs) -> T:
        if call.admitted_to is not self:
            await self.admit(call)
        with call:
            try:
                if self._answers:
                    return self._typed(await self.function(call, *arguments, **options))
                result: Any = await call.in_turn(
                    partial(self.function, call, *arguments, **options), direct=self.direct
                )
                return self._typed(call.share.metered(result) if isinstance(result, AsyncGenerator) else result)
            except Rejection as rejection:
                await call.check_before(rejection)
                raise

    async def admit(self, call: Call) -> None:
        """Turn away a revoked token, or the wrong role. Calling does this, but a server can ask before it reads a body."""
        if not call.admitted_to and isinstance(share := call.share, GuestShare):
            if call.house.in_flight.get(call.actor.id, 0) >= IN_FLIGHT_LIMIT:
                await asyncio.sleep(1)  # A refusal at once would only bring the next request sooner.
            with call:
                await share.admit()
        if self.roles is not None and not (call.actor.role in self.roles and (self.direct or call.checked)):
            with call:
                await call.check()
            require(call.actor, self.roles)
        if (power := self.power) and call.actor.role in CLIENTS and not call.key:
            with call:
                await call.read(lambda books: require_power(books, call.actor, power))
        call.admitted_to = self

    def __deepcopy__(self, _: object) -> "UseCase[P, T]":
        return self  # As a function does. litestar copies its routes.

    def _typed(self, result: Any) -> T:
        typed: T = replace(result, kind=self._answers) if self._answers else result
        return typed


def usecase(
    by: Set[str] | None, direct: bool = False, power: Power | None = None
) -> Callable[[Callable[Concatenate[Call, P], Coroutine[Any, Any, T]]], UseCase[P, T]]:
    """`by` turns away the roles that could never do this, and None needs no token. The rules have the last word.

    A `direct` one starts with `submit` or `read`, which check the token, and so is spared a round trip for that.
    A `power` lets in the clients that have it too.
    """
    return lambda function: UseCase(function, by, direct, power)


def may(actor: Actor, use_case: UseCase[..., Any]) -> bool:
    return use_case.roles is None or actor.role in use_case.roles
