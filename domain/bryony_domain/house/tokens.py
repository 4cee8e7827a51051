"""Tokens and their roles. Their secrets, and even the hashes of those, stay out of the log."""

from collections.abc import Collection
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.players import Erased, find_player
from bryony_domain.house.roles import (
    CLIENTS,
    CODE,
    MANAGERS,
    OPERATOR,
    OWNERS,
    PLAYERS,
    SIGNING_IN,
    TIMER,
    Actor,
    Role,
    covers,
    require,
)
from bryony_domain.ledger.codes import BAD_ID, INVALID_REQUEST, UNAUTHORIZED
from bryony_domain.ledger.refusals import Invalid, NotFound, Refusal

ALREADY_REVOKED = Refusal.declare("already_revoked", "The token was revoked before.")
PLAYER_AND_ROLE = Invalid.declare("player_and_role", "`player` goes with the role `player`, and with no other.")
ROLE_NOT_HELD = Refusal.declare("role_not_held", "A member of staff's token cannot do more than their role may.")
STAFF_LEFT = Refusal.declare("staff_left", "That member of staff has been dismissed.")
STAFF_NOT_FOUND = NotFound.declare("staff_not_found", "There is no such member of staff.")
ROLE_BY_APPOINTMENT = Invalid.declare("role_by_appointment", "A witness gets its token when it is appointed.")
TOKEN_NOT_FOUND = NotFound.declare("token_not_found", "There is no such token.")

Stamp = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$")]


@record("token")
class Token(Actor, frozen=True):
    revoked: bool = False
    expires: str | None = None
    issuer: str | None = None
    """The member of staff who could know its secret, or its code while that is unused."""
    session: bool = False


@record("staff")
class Member(Record, frozen=True):
    role: str
    since: int
    """The position at which their invitation or password was set. No earlier one works."""
    invited_until: str | None = None
    """None once they have chosen a password, and empty if the invitation was withdrawn."""
    invited_by: str = ""
    one_time_code: bool = False
    step: int = 0
    """The period of the last one-time code that they used."""
    left: bool = False


def find_serving(books: Books, id: str) -> Member:
    member = books.get(Member, id)
    if member is None:
        raise STAFF_NOT_FOUND(f"There is no member of staff {id}.", id=id)
    if member.left:
        raise STAFF_LEFT(f"{id} has been dismissed.")
    return member


def serving_among(books: Books, ids: Collection[str]) -> Member | None:
    books.need(Member.kind, ids)
    return next((member for id in ids if (member := books.get(Member, id)) and not member.left), None)


def unrevoked(books: Books, ids: Collection[str]) -> list[Token]:
    books.need(Token.kind, ids)
    return [token for id in ids if (token := books.get(Token, id)) and not token.revoked]


def has_expired(token: Token, at: str) -> bool:
    return token.expires is not None and token.expires <= at


_TOKENLESS = {name: Actor(name, name) for name in (TIMER, OPERATOR)}


def actor(books: Books, id: str, at: str = "") -> Actor:
    """As of `at`, or of the last event if that is later."""
    if id in _TOKENLESS:
        return _TOKENLESS[id]
    token = books.get(Token, id)
    if token is None or token.revoked:
        if id.startswith("stf_") and (member := books.get(Member, id)) and not member.left:
            return Actor(id, SIGNING_IN, staff=id)
        raise UNAUTHORIZED("This token is unknown here, or has been revoked.")
    if token.expires and token.role != CODE and has_expired(token, max(at, books.at)):
        raise UNAUTHORIZED(f"This token expired at {token.expires}.")
    return token


def unless_erased(books: Books, id: str) -> Actor:
    """For a token that is shown anew. 0.1.0 erased guests without revoking theirs, so no rule can ask this of a log."""
    found = actor(books, id)
    if found.player and books.get(Erased, found.player):
        raise UNAUTHORIZED("This token is unknown here, or has been revoked.")
    return found


@fact("token.issued")
class TokenIssued(Fact, frozen=True):
    role: Role
    player: str | None = None
    staff: str | None = None
    expires: Stamp | None = None
    by: str | None = None
    """The member of staff who issued it, or who issued the token that did."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Token(event.stream, self.role, self.player, self.staff, expires=self.expires, issuer=self.by))


@fact("token.revoked")
class TokenRevoked(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Token, event.stream, lambda token: replace(token, revoked=True))


@command(TokenIssued, by=OWNERS)
def issue(decision: Decision, issued: TokenIssued) -> None:
    if (issued.role == "player") != (issued.player is not None):
        raise PLAYER_AND_ROLE("Give `player` with the role `player`, and with no other.", field="player")
    if issued.role == "witness":
        raise ROLE_BY_APPOINTMENT(
            "A token of the `role` witness comes only with the appointment of a witness.", field="role"
        )
    if issued.player is not None:
        find_player(decision.books, issued.player)
    if issued.staff is not None and not covers(role := find_serving(decision.books, issued.staff).role, issued.role):
        raise ROLE_NOT_HELD(
            f"{issued.staff} has the role {role}, and so cannot hold a token of the role {issued.role}."
        )
    if issued.expires is not None and issued.expires <= decision.at:
        raise INVALID_REQUEST("`expires` must be in the future.", field="expires")
    require_new_id(decision.books, decision.stream)
    decision.emit(replace(issued, by=issuer_for(decision.actor)))


def issuer_for(actor: Actor) -> str | None:
    """A token that is nobody's passes on its own issuer, or a leaver could keep what they issued at one remove."""
    return actor.staff or (actor.issuer if isinstance(actor, Token) else None)


def require_new_id(books: Books, id: str) -> None:
    if not id.startswith("tok_") or books.get(Token, id):
        raise BAD_ID("A token needs a new id that starts with tok_.")


@command(TokenRevoked, by=MANAGERS | PLAYERS)
def revoke(decision: Decision, revoked: TokenRevoked) -> None:
    token = decision.books.get(Token, decision.stream)
    if (decision.stream, decision.actor.role) != (decision.actor.id, "player"):
        of_the_erased = token and token.player and decision.books.get(Erased, token.player)
        require(decision.actor, MANAGERS | CLIENTS if of_the_erased else OWNERS, "revoke another token")
    if token is None:
        raise TOKEN_NOT_FOUND(f"There is no token {decision.stream}.", id=decision.stream)
    if token.revoked:
        raise ALREADY_REVOKED(f"{token.id} has been revoked already.")
    decision.emit(revoked)
