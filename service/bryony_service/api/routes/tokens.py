"""Tokens, and what the caller's own stands for."""

import msgspec
from msgspec import Struct

from bryony_domain.books import Books
from bryony_domain.house.players import at_stake, find_player
from bryony_domain.house.roles import EVERYONE, OWNERS, Role
from bryony_domain.house.tokens import TokenIssued, TokenRevoked
from bryony_domain.ledger.accounts import purse
from bryony_service.answers import Answer
from bryony_service.api.call import Call
from bryony_service.api.fields import Id, Name, Strict
from bryony_service.api.operations import route
from bryony_service.api.replies import encode
from bryony_service.house import Done
from bryony_service.store.credentials import NewToken
from bryony_service.store.orders import Desk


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

    def work(desk: Desk) -> IssuedToken:
        desk.decide(token.id, TokenIssued(body.role, body.player))
        return IssuedToken(desk.position, token.id)

    answer = await call.submit(work, after=token.store)
    if answer.ok and (issued := msgspec.json.decode(answer.body, type=IssuedToken)).id == token.id:
        return Answer(answer.status, encode(IssuedToken(issued.position, token.id, token.secret)))
    return answer


@route("DELETE", "/tokens/{token}", by=OWNERS)
async def revoke_token(call: Call, token: str) -> Answer[Done]:
    """Revoke a token, at once and on every node."""
    return await call.command(token, TokenRevoked())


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
