"""Tokens, and what the caller's own stands for."""

from typing import Literal

import msgspec
from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.core.times import stamp
from bryony_domain.house.players import at_stake, find_player
from bryony_domain.house.powers import Grant, PowersSet
from bryony_domain.house.roles import AUDITORS, CLIENTS, CODE, EVERYONE, OWNERS, PROVIDERS, Role
from bryony_domain.house.sign_in import CodeIssued
from bryony_domain.house.tokens import TokenIssued, TokenRevoked, has_expired, unrevoked
from bryony_domain.ledger.accounts import MAX_BALANCE, AmountOrZero, purse
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.outside import TABLE_AND_ROLE, ProviderAppointed, table_of
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import searches
from bryony_service.store.credentials import NewToken
from bryony_service.store.log import find_events
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Name, PageQuery, Strict, Time
from bryony_service.usecases.powers import ClientPowers, May, client_powers
from bryony_service.writer.orders import Decider


class TokenRequest(Strict, frozen=True):
    role: Role
    name: Name
    player: Id | None = None
    may: May = ()
    """A client's powers beyond play."""
    budget: AmountOrZero | None = None
    """The most that a client may take from the vault in a gaming day, in gifts and banks."""
    staff: Id | None = None
    """The member of staff for whom it counts, and with whom it ends. Without one, it counts as a person of its own."""
    expires: Time | None = None
    table: Id | None = None
    """A provider's outside game."""


class IssuedToken(Struct, omit_defaults=True):
    position: int
    id: str
    token: str | None = None
    """The secret. It is never stored, so a repeat of the request is answered without it."""


@usecase(by=OWNERS)
async def issue_token(call: Call, body: TokenRequest) -> Answer[IssuedToken]:
    """Issue a token."""
    token = NewToken(call.house.name, call.house.keys.token, body.name, body.player)
    if body.expires and not 1970 < body.expires.year < 9999:
        raise INVALID_REQUEST("`expires` must be in the future, and before the year 9999.", field="expires")
    expires = stamp(body.expires) if body.expires else None

    def work(decider: Decider) -> IssuedToken:
        decider.decide(token.id, TokenIssued(body.role, body.player, body.staff, expires))
        if body.may or body.budget is not None:
            decider.decide(token.id, PowersSet(Grant(body.may, body.budget)))
        if (body.role in PROVIDERS) != (body.table is not None):
            raise TABLE_AND_ROLE("Give `table` with the role `provider`, and with no other.", field="table")
        if body.table is not None:
            decider.decide(token.id, ProviderAppointed(body.table))
        return IssuedToken(decider.position, token.id)

    answer = await call.submit(work, after=token.store)
    if (issued := answer.read(IssuedToken)).id == token.id:
        return Answer(answer.status, msgspec.json.encode(IssuedToken(issued.position, token.id, token.secret)))
    return answer


class RevocationQuery(Strict, frozen=True):
    codes: bool = False
    """Also end the unused sign-in codes that it issued. That can be asked of a token that is revoked already."""


@usecase(by=OWNERS)
async def revoke_token(call: Call, token: str, query: RevocationQuery) -> Answer[Done]:
    """Revoke a token, at once and on every node."""
    if not query.codes:
        return await call.command(token, TokenRevoked())
    issued: list[str] = []

    async def find_codes(connection: Connection) -> None:
        await allow_long_work(connection)
        found = await find_events(
            connection, call.house.name, 0, MAX_BALANCE, None, type=CodeIssued.event_type, actor=token
        )
        issued[:] = [event.stream for event in found]

    def work(decider: Decider) -> Done:
        codes = [it for it in unrevoked(decider.books, issued) if it.role == CODE and not has_expired(it, decider.at)]
        for code in codes:
            decider.decide(code.id, TokenRevoked())
        # It comes last, since it may be the caller's own.
        if not codes or unrevoked(decider.books, [token]):
            decider.decide(token, TokenRevoked())
        return Done(decider.position)

    return await call.submit(work, before=find_codes)


class TokenEntry(Struct):
    id: str
    role: str
    """`sign_in_code` for a player's token whose code has not been redeemed."""
    name: str | None
    player: str | None
    revoked: bool
    expires: str | None
    powers: ClientPowers | None = None
    """Of a client."""
    staff: str | None = None
    table: str | None = None
    """Of a provider."""


class TokenQuery(PageQuery, frozen=True):
    role: Role | Literal["sign_in_code"] | None = None
    player: Id | None = None


class Tokens(Struct):
    tokens: list[TokenEntry]


@usecase(by=AUDITORS)
async def list_tokens(call: Call, query: TokenQuery) -> Tokens:
    """The tokens, in the order of issuing, without their secrets. Staff's sessions are not among them."""
    found = await call.house.query(searches.named_tokens, query.after or "", query.limit, query.role, query.player)
    clients = [token.id for token, _ in found if token.role in CLIENTS]
    powers = await call.read(lambda books: client_powers(books, clients)) if clients else {}
    providers = [token.id for token, _ in found if token.role in PROVIDERS]
    tables = await call.read(lambda books: {id: table_of(books, id) for id in providers}) if providers else {}
    return Tokens(
        [
            TokenEntry(
                it.id, it.role, name, it.player, it.revoked, it.expires, powers.get(it.id), it.staff, tables.get(it.id)
            )
            for it, name in found
        ]
    )


class Me(Struct, omit_defaults=True):
    id: str
    role: str
    house: str
    player: str | None = None
    balance: int | None = None
    at_stake: int | None = None
    tables: tuple[str, ...] | None = None
    powers: ClientPowers | None = None
    staff: str | None = None
    table: str | None = None


@usecase(by=EVERYONE | PROVIDERS)
async def get_me(call: Call) -> Me:
    """The caller's role; a player's balance and tables; a client's powers and budget; a provider's table."""
    actor, house = call.actor, call.house.name

    def look(books: Books) -> Me:
        if actor.role in CLIENTS:
            return Me(actor.id, actor.role, house, powers=client_powers(books, [actor.id])[actor.id])
        if actor.role in PROVIDERS:
            return Me(actor.id, actor.role, house, table=table_of(books, actor.id))
        if actor.player is None:
            return Me(actor.id, actor.role, house, staff=actor.staff)
        player = find_player(books, actor.player)
        balance = books.balance(purse(player.id))
        return Me(actor.id, actor.role, house, player.id, balance, at_stake(books, player), player.tables)

    return await call.read(look)
