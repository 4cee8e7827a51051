"""What a handler has to work with: the house, the caller, and the two ways to the books."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Fact
from bryony_domain.house import tokens
from bryony_domain.house.roles import Actor
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done, House
from bryony_service.node.node import Node
from bryony_service.writer.orders import After, Before, Decider, Order

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

ANONYMOUS = Actor("anonymous", "anonymous")


class Call:
    __slots__ = ("actor", "checked", "fingerprint", "headers", "house", "key", "node", "request", "status")

    house: House
    """Not set for a route outside any house."""

    def __init__(self, node: Node, headers: dict[bytes, bytes], request: str, status: int) -> None:
        self.node = node
        self.headers = headers
        self.request = request
        self.status = status
        self.actor = ANONYMOUS
        self.key: bytes | None = None
        self.fingerprint = b""
        self.checked = False
        """Whether the books have been asked if the token is still good."""

    def submit(
        self,
        work: Callable[[Decider], S],
        *,
        player: str | None = None,
        before: Before | None = None,
        after: After | None = None,
    ) -> Awaitable[Answer[S]]:
        """Have the writer do `work` as this caller, once for this key."""
        self.checked = True
        order = Order(self.actor.id, work, self.status, self.key, self.fingerprint, self.request, player, before, after)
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
        """One command, answered with its position alone."""

        def work(decider: Decider) -> Done:
            decider.decide(stream, command, expected)
            return Done(decider.position)

        return self.submit(work, player=player, after=after)

    def read(self, look: Callable[[Books], T], fresh: bool = True) -> Awaitable[T]:
        """Look at the books, if the token is still good. Unless `fresh`, they may lack another node's last writes."""

        def checked(books: Books) -> T:
            if self.actor is not ANONYMOUS:
                tokens.actor(books, self.actor.id)
            return look(books)

        self.checked |= fresh
        return self.house.writer.read(checked, fresh)

    def log_size(self) -> Awaitable[int]:
        return self.read(lambda books: books.position)

    async def check(self) -> None:
        """Make sure that the token has not been revoked, on any node."""
        if not self.checked and self.actor is not ANONYMOUS:
            await self.read(lambda _: None)

    async def check_again(self) -> None:
        """In the course of a long reply: make sure that this node has not learned of the token's revocation since."""
        await self.read(lambda _: None, fresh=False)
