"""One-use codes that sign players in."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.players import Player
from bryony_domain.house.roles import CASHIERS, CLIENTS, CODE
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed, Minutes, bad_code
from bryony_domain.house.tokens import Token, TokenRevoked, unless_erased
from bryony_domain.ledger.refusals import Unauthorized
from bryony_service.base.answers import Answer
from bryony_service.base.codes import REPEATED_PLAYER
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done, House
from bryony_service.postgres.database import Connection
from bryony_service.store.credentials import NewToken
from bryony_service.store.sign_in_codes import new_code, store_codes, token_with_code
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Strict
from bryony_service.writer.orders import Decider

MAX_CODES_AT_ONCE = 1_000

S = TypeVar("S", bound=Struct)


class SignInCode(Struct, omit_defaults=True):
    position: int
    id: str
    """Of the token that it will become. Revoking that cancels the code."""
    player: str
    expires: str
    code: str | None = None
    """It is never stored, so a repeat of the request is answered without it, and without `url`."""
    url: str | None = None
    """Signs the player in at the console."""


class CodeRequest(Strict, frozen=True):
    minutes: Minutes = 15


@usecase(by=CASHIERS | CLIENTS)
async def issue_code(call: Call, player: str, body: CodeRequest) -> Answer[SignInCode]:
    """Give a player a one-use sign-in code, good for so many `minutes`. It replaces any that they have not used."""
    return await _issue(call, [player], body.minutes, lambda codes: codes[0])


class SheetRequest(Strict, frozen=True):
    players: Annotated[list[Id], Meta(min_length=1, max_length=MAX_CODES_AT_ONCE)]
    minutes: Minutes = 24 * 60


class SignInCodes(Struct):
    position: int
    codes: list[SignInCode]


@usecase(by=CASHIERS | CLIENTS)
async def issue_codes(call: Call, body: SheetRequest) -> Answer[SignInCodes]:
    """A code for each of many players, in their order and all or nothing, for a sheet of cards."""
    ((player, times),) = Counter(body.players).most_common(1)
    if times > 1:
        raise REPEATED_PLAYER(f"{player} is listed {times} times, and only a player's newest code works.", id=player)
    return await _issue(call, body.players, body.minutes, lambda codes: SignInCodes(codes[-1].position, codes))


async def _issue(call: Call, players: list[str], minutes: int, shaped: Callable[[list[SignInCode]], S]) -> Answer[S]:
    secrets = {new_id("tok"): new_code() for _ in players}
    issued: list[SignInCode] = []

    def work(decider: Decider) -> S:
        decider.books.need(Player.kind, players)
        decider.books.need(Token.kind, secrets)
        issued.clear()
        for token, player in zip(secrets, players, strict=True):
            (event,) = decider.decide(token, CodeIssued(player, minutes))
            assert isinstance(event.data, CodeIssued)
            issued.append(SignInCode(event.position, token, player, event.data.expires))
        return shaped(issued)

    async def store(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await store_codes(connection, call.house.name, call.house.keys.token, secrets)

    answer = await call.submit(work, after=store)
    # Only if the answer is about these codes, and not those of an earlier request with the same key.
    if issued and answer.body == msgspec.json.encode(shaped(issued)):
        for code in issued:
            code.code = secrets[code.id]
            # In the fragment, so that no proxy logs the code and no link preview uses it up.
            code.url = f"{call.node.public_url}/console/sign-in?house={call.house.name}#code={code.code}"
        return Answer(answer.status, msgspec.json.encode(shaped(issued)))
    return answer


class SignIn(Strict, frozen=True):
    code: Annotated[str, Meta(max_length=64)]


class SignedIn(Struct, omit_defaults=True):
    position: int
    id: str
    player: str
    token: str | None = None
    """The secret. It is never stored, so a repeat of the request is answered without it."""


@usecase(by=None)
async def redeem_code(call: Call, body: SignIn) -> Answer[SignedIn]:
    """Trade a sign-in code for its player's token. Case, spaces and hyphens do not matter."""
    house = call.house
    return await _redeem(call, NewToken(house.name, house.keys.token, None, id=await _token_for(house, body.code)))


@usecase(by=None)
async def redeem_in_browser(call: Call, body: SignIn, browser: str, signed_in_as: str | None) -> str | None:
    """The secret of a code's token, or None if that is the token `signed_in_as`.

    The secret is derived from `browser`, which is random and known to one browser alone. So that browser can ask again
    after a lost answer, while to any other the code is spent.
    """
    house = call.house
    if (id := await _token_for(house, body.code)) == signed_in_as:
        return None
    token = NewToken(house.name, house.keys.token, None, id=id)
    token.derive_from(browser)
    if not await token.is_stored(house.database) and (await _redeem(call, token)).read(SignedIn).token is None:
        raise bad_code()
    try:
        await house.writer.read(lambda books: unless_erased(books, id))
    except Unauthorized:
        raise bad_code() from None
    return token.secret


async def _token_for(house: House, code: str) -> str:
    id = await house.query(token_with_code, house.keys.token, code)
    if id is None:
        raise bad_code()
    return id


async def _redeem(call: Call, token: NewToken) -> Answer[SignedIn]:
    house, id = call.house, token.id
    # Keys belong to their token, or two guests who chose the same one would get in each other's way.
    assert call.key is not None
    key = blake2b(call.key + id.encode(), digest_size=len(call.key)).digest()
    as_the_code = replace(call, actor=Token(id, CODE), key=key)

    def work(decider: Decider) -> SignedIn:
        unless_erased(decider.books, id)
        (event,) = decider.decide(id, CodeRedeemed())
        assert isinstance(event.data, CodeRedeemed)
        return SignedIn(event.position, id, event.data.player)

    try:
        answer = await as_the_code.submit(work, after=token.store)
    except Unauthorized:
        raise bad_code() from None
    finally:
        call.replayed = as_the_code.replayed
    if answer.replayed and not await token.is_stored(house.database):
        return answer
    signed_in = answer.read(SignedIn)
    signed_in.token = token.secret
    return Answer(answer.status, msgspec.json.encode(signed_in))


@usecase(by={"player"})
async def sign_out(call: Call) -> Answer[Done]:
    """Revoke the player's token that sends this."""
    call.uncounted = True  # A token ends only once.
    return await call.command(call.actor.id, TokenRevoked())
