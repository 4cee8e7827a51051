"""One-use sign-in codes. A code is a token that can do one thing, once: become its player's token.

The codes themselves, and their hashes, stay out of the log.
"""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house.players import Player, find_player
from bryony_domain.house.roles import CASHIERS, CLIENTS, CODE
from bryony_domain.house.tokens import Token, issuer_for, require_new_id
from bryony_domain.ledger.refusals import Rejection, Unauthorized

BAD_CODE = Unauthorized.declare("bad_code", "The sign-in code is wrong, used, replaced or expired.")

MAX_MINUTES = 30 * 24 * 60

Minutes = Annotated[int, Meta(ge=1, le=MAX_MINUTES)]


def bad_code() -> Rejection:
    """The one answer for a code that is unknown, used, replaced or expired, so that a guess learns nothing."""
    return BAD_CODE("This code is wrong, has been used, or has expired. Ask for a new one.")


@fact("sign_in.code_issued")
class CodeIssued(Fact, frozen=True):
    player: str
    minutes: Minutes
    expires: str = ""
    by: str | None = None
    """The member of staff who issued it, or who issued the token that did."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Token(event.stream, CODE, self.player, expires=self.expires, issuer=self.by))
        books.update(Player, self.player, lambda player: replace(player, code=event.stream))


@fact("sign_in.code_redeemed")
class CodeRedeemed(Fact, frozen=True):
    player: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Token, event.stream, lambda token: replace(token, role="player", expires=None, issuer=None))
        books.update(Player, self.player, lambda player: replace(player, code=None))


@command(CodeIssued, by=CASHIERS | CLIENTS)
def issue(decision: Decision, asked: CodeIssued) -> None:
    find_player(decision.books, asked.player)
    require_new_id(decision.books, decision.stream)
    decision.emit(replace(asked, expires=later(decision.at, asked.minutes * 60), by=issuer_for(decision.actor)))


# A used code is a player's token, and is let in here only to be told what any other bad code is told.
@command(CodeRedeemed, by={CODE, "player"})
def redeem(decision: Decision, _: CodeRedeemed) -> None:
    code = decision.actor
    assert isinstance(code, Token) and code.player is not None
    if code.expires is None or code.expires <= decision.at or find_player(decision.books, code.player).code != code.id:
        raise bad_code()
    decision.emit(CodeRedeemed(code.player), stream=code.id)
