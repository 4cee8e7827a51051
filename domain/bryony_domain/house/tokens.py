"""Tokens and their roles. Their secrets, and even the hashes of those, stay out of the log."""

from typing import Any

from msgspec.structs import replace

from bryony_domain.core.books import Books, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import OPERATOR, OWNERS, TIMER, Actor, Role, require
from bryony_domain.ledger.codes import BAD_ID, INVALID_REQUEST, UNAUTHORIZED
from bryony_domain.ledger.refusals import Invalid, NotFound, Refusal

ALREADY_REVOKED = Refusal.declare("already_revoked", "The token was revoked before.")
PLAYER_AND_ROLE = Invalid.declare("player_and_role", "`player` goes with the role `player`, and with no other.")
TOKEN_NOT_FOUND = NotFound.declare("token_not_found", "There is no such token.")


@record("token")
class Token(Actor, frozen=True):
    revoked: bool = False
    expires: str | None = None
    """Of a sign-in code that has not been redeemed."""


_TOKENLESS = {name: Actor(name, name) for name in (TIMER, OPERATOR)}


def actor(books: Books, id: str) -> Actor:
    if id in _TOKENLESS:
        return _TOKENLESS[id]
    token = books.get(Token, id)
    if token is None or token.revoked:
        raise UNAUTHORIZED("This token is unknown here, or has been revoked.")
    return token


@fact("token.issued")
class TokenIssued(Fact, frozen=True):
    role: Role
    player: str | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Token(event.stream, self.role, self.player))


@fact("token.revoked")
class TokenRevoked(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Token, event.stream, lambda token: replace(token, revoked=True))


@command(TokenIssued, by=OWNERS)
def issue(decision: Decision, issued: TokenIssued) -> None:
    if (issued.role == "player") != (issued.player is not None):
        raise PLAYER_AND_ROLE("Give `player` with the role `player`, and with no other.", field="player")
    if issued.role == "witness":
        raise INVALID_REQUEST(
            "A token of the `role` witness comes only with the appointment of a witness.", field="role"
        )
    if issued.player is not None:
        find_player(decision.books, issued.player)
    require_new_id(decision)
    decision.emit(issued)


def require_new_id(decision: Decision) -> None:
    if not decision.stream.startswith("tok_") or decision.books.get(Token, decision.stream):
        raise BAD_ID("A token needs a new id that starts with tok_.")


@command(TokenRevoked, by=OWNERS | {"player"})
def revoke(decision: Decision, revoked: TokenRevoked) -> None:
    if decision.stream != decision.actor.id:
        require(decision.actor, OWNERS, "revoke another token")
    token = decision.books.get(Token, decision.stream)
    if token is None:
        raise TOKEN_NOT_FOUND(f"There is no token {decision.stream}.", id=decision.stream)
    if token.revoked:
        raise ALREADY_REVOKED(f"{token.id} has been revoked already.")
    decision.emit(revoked)
