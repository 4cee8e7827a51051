"""One house, as one node serves it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Concatenate, ParamSpec, TypeVar

from msgspec import Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house import tokens
from bryony_domain.house.roles import OPERATOR, Actor
from bryony_domain.house.tokens import Token, TokenIssued, TokenRevoked
from bryony_domain.ledger.codes import UNAUTHORIZED
from bryony_domain.tables.round_events import Result
from bryony_service.base.cut_offs import opening
from bryony_service.base.installation import HouseKeys
from bryony_service.base.signed_notes import Signer
from bryony_service.node.shares import GuestShare, Share
from bryony_service.postgres.database import Connection, Database
from bryony_service.postgres.lookups import Lookups
from bryony_service.projections.follower import Follower
from bryony_service.store.credentials import NewToken, digest, tokens_with
from bryony_service.store.refs import Ref, ids_of
from bryony_service.store.tree import earlier_head
from bryony_service.writer.orders import Decider, Order
from bryony_service.writer.writer import Writer

CALLERS_KEPT = 100_000

P = ParamSpec("P")
T = TypeVar("T")


class Done(Struct, frozen=True, omit_defaults=True):
    position: int
    """The last event written."""
    results: tuple[Result, ...] | None = None
    """Given only if the command ended a round."""


class House:
    def __init__(self, database: Database, name: str, keys: HouseKeys, not_before: str) -> None:
        self.database = database
        self.name = name
        self.keys = keys
        self.signer = Signer.of_house(name, keys.signing)
        self.writer = Writer(database, name, keys, not_before)
        self.follower = Follower(database, name, lambda: self.writer.size)
        self.writer.on_commit = self.follower.nudge
        self.in_flight: dict[str, int] = {}
        self.streams: Counter[str] = Counter()
        self._shares: dict[str, Share] = {}
        self._callers: dict[bytes, Actor] = {}
        self._tokens = Lookups(self._read_tokens)
        self.refs = Lookups(self._read_refs)

    async def caller(self, secret: bytes) -> Actor:
        """Whose secret this is. A token's role never changes, but it may have been revoked: only the books know."""
        hashed = digest(self.keys.token, secret)
        if (known := self._callers.get(hashed)) is not None:
            return known
        id = await self._tokens.find(hashed)
        if id is None:
            raise UNAUTHORIZED("This token is unknown here, or has been revoked.")
        actor = await self.writer.read(lambda books: tokens.unless_erased(books, id))
        if len(self._callers) >= CALLERS_KEPT:
            self._callers.clear()
            self._shares.clear()
        self._callers[hashed] = actor
        return actor

    def share_of(self, actor: Actor) -> Share:
        holder = actor.player or actor.id
        return self._shares.get(holder) or self._shares.setdefault(holder, GuestShare() if actor.player else Share())

    async def _read_tokens(self, digests: list[bytes]) -> dict[bytes, str]:
        async with self.database.glancing() as connection:
            return await tokens_with(connection, self.name, self.keys.token, digests)

    async def _read_refs(self, refs: list[Ref]) -> dict[Ref, str]:
        async with self.database.glancing() as connection:
            return await ids_of(connection, self.name, self.keys.seal, refs)

    async def query(
        self, read: Callable[Concatenate[Connection, str, P], Awaitable[T]], /, *arguments: P.args, **options: P.kwargs
    ) -> T:
        """Run one of the store's functions for this house, and give its connection back at once."""
        async with self.database.reading() as connection:
            return await read(connection, self.name, *arguments, **options)

    async def checkpoint(self, size: int | None = None) -> str:
        """Of the whole log, or its first `size` events. Only what a committed, sealed head bears out is signed."""
        tree = (await self.writer.head()).tree
        if size is not None and size != tree.size:
            async with self.database.reading() as connection:
                tree = await earlier_head(connection, self.name, tree, size)
        return self.signer.checkpoint(tree)

    async def open(self, keep: Callable[[str], None], time_zone: str, cut_off_hour: int) -> bool:
        """Write the house's first events, unless it has them. `keep` gets the owner's token just before they are final."""
        return await self._issue_to_owner(
            keep, lambda decider: decider.decide(HOUSE, opening(self.name, time_zone, cut_off_hour, decider.at))
        )

    async def replace_owner_token(self, keep: Callable[[str], None]) -> None:
        """Issue a new owner's token, and revoke those that were issued in this way before."""
        async with self.database.reading() as connection:
            rows = await connection.fetch(
                "SELECT stream FROM events WHERE house = $1 AND actor = $2 AND type = $3",
                self.name,
                OPERATOR,
                TokenIssued.event_type,
            )

        def revoke(decider: Decider) -> None:
            for (id,) in rows:
                if _is_live_owner(decider.books, id):
                    decider.decide(id, TokenRevoked())

        await self._issue_to_owner(keep, revoke)

    async def _issue_to_owner(self, keep: Callable[[str], None], first: Callable[[Decider], object]) -> bool:
        token = NewToken(self.name, self.keys.token, "Owner")

        def work(decider: Decider) -> Done:
            first(decider)
            decider.decide(token.id, TokenIssued("owner"))
            return Done(decider.position)

        async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
            await token.store(connection, events)
            keep(token.secret)

        return (await self.writer.submit(Order(OPERATOR, work, after=after))).ok

    async def close(self) -> None:
        await self.writer.close()
        await self.follower.close()


def _is_live_owner(books: Books, id: str) -> bool:
    token = books.get(Token, id)
    return token is not None and token.role == "owner" and not token.revoked
