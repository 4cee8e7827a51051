"""Tokens, and what the caller's own stands for."""

from typing import Literal

import msgspec
from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.house.players import at_stake, find_player
from bryony_domain.house.roles import AUDITORS, EVERYONE, OWNERS, Role
from bryony_domain.house.tokens import Token, TokenIssued, TokenRevoked
from bryony_domain.ledger.accounts import purse
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.store.credentials import NewToken
from bryony_service.web.api.call import Call
from bryony_service.web.api.fields import Id, Name, Page, Strict
from bryony_service.web.api.operations import route
from bryony_service.web.api.replies import encode
from bryony_service.writer.orders import Decider


class TokenRequest(Strict, frozen=True):
    role: Role
    name: Name
    player: Id | None = None


class IssuedToken(Struct, omit_defaults=True):
    position: int
    id: str
    token: str | None = None
    """The secret. It is never stored, so a repeat of the request is answered without it."""


@route("POST", "/tokens", by=OWNERS, status=201)
async def issue_token(call: Call, body: TokenRequest) -> Answer[IssuedToken]:
    """Issue a token."""
    token = NewToken(call.house.name, call.house.keys.token, body.name, body.player)

    def work(decider: Decider) -> IssuedToken:
        decider.decide(token.id, TokenIssued(body.role, body.player))
        return IssuedToken(decider.position, token.id)

    answer = await call.submit(work, after=token.store)
    if answer.ok and (issued := msgspec.json.decode(answer.body, type=IssuedToken)).id == token.id:
        return Answer(answer.status, encode(IssuedToken(issued.position, token.id, token.secret)))
    return answer


@route("DELETE", "/tokens/{token}", by=OWNERS)
async def revoke_token(call: Call, token: str) -> Answer[Done]:
    """Revoke a token, at once and on every node."""
    return await call.command(token, TokenRevoked())


class TokenEntry(Struct):
    id: str
    role: str
    """`sign_in_code` for a player's token whose code has not been redeemed."""
    name: str | None
    player: str | None
    revoked: bool
    expires: str | None
    """Of a sign-in code."""


class TokenQuery(Page, frozen=True):
    role: Role | Literal["sign_in_code"] | None = None
    player: Id | None = None


class Tokens(Struct):
    tokens: list[TokenEntry]


@route("GET", "/tokens", by=AUDITORS)
async def list_tokens(call: Call, query: TokenQuery) -> Tokens:
    """The tokens, in the order of issuing, without their secrets."""
    async with call.house.database.reading() as connection:
        rows = await connection.fetch(
            """SELECT value, text FROM records LEFT JOIN notes ON notes.house = $1 AND subject = id
               WHERE records.house = $1 AND kind = 'token' AND id > $2
                 AND ($3::text IS NULL OR value::json ->> 'role' = $3)
                 AND ($4::text IS NULL OR value::json ->> 'player' = $4)
               ORDER BY id LIMIT $5""",
            call.house.name,
            query.after or "",
            query.role,
            query.player,
            query.limit,
        )
    found = ((msgspec.json.decode(value, type=Token), name) for value, name in rows)
    return Tokens(
        [TokenEntry(token.id, token.role, name, token.player, token.revoked, token.expires) for token, name in found]
    )


class Me(Struct, omit_defaults=True):
    id: str
    role: str
    house: str
    player: str | None = None
    balance: int | None = None
    at_stake: int | None = None
    tables: tuple[str, ...] | None = None


@route("GET", "/me", by=EVERYONE)
async def get_me(call: Call) -> Me:
    """The caller's role and, for a player, their balance and tables."""
    actor, house = call.actor, call.house.name

    def look(books: Books) -> Me:
        if actor.player is None:
            return Me(actor.id, actor.role, house)
        player = find_player(books, actor.player)
        balance = books.balance(purse(player.id))
        return Me(actor.id, actor.role, house, player.id, balance, at_stake(books, player), player.tables)

    return await call.read(look)
