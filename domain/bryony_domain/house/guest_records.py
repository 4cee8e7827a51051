"""Changing what is written about a guest, and forgetting it. The words themselves stay outside the log."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.players import Erased, find_player
from bryony_domain.house.powers import require_power
from bryony_domain.house.roles import CASHIERS, CLIENTS, MANAGERS
from bryony_domain.ledger.refusals import Forbidden, Refusal

NOT_ERASED = Refusal.declare("not_erased", "The player has not been erased.")
NOT_YOUR_PLAYER = Forbidden.declare("not_your_player", "A client erases only the players whom it registered.")
PLAYER_ERASED = Refusal.declare("player_erased", "An erased player cannot be named again.")

Detail = Literal["name", "ref", "born"]


@fact("player.amended")
class PlayerAmended(Fact, frozen=True):
    changed: Annotated[tuple[Detail, ...], Meta(min_length=1, max_length=3)]


@command(PlayerAmended, by=CASHIERS)
def amend(decision: Decision, amended: PlayerAmended) -> None:
    find_player(decision.books, decision.stream)
    if decision.books.get(Erased, decision.stream):
        raise PLAYER_ERASED("This player has been erased for good. Register them again.")
    decision.emit(amended)


@fact("player.erased")
class PlayerErased(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Erased(event.stream))


@command(PlayerErased, by=MANAGERS | CLIENTS)
def erase(decision: Decision, erased: PlayerErased) -> None:
    """It may be asked again, since staff may have written another note since."""
    client = require_power(decision.books, decision.actor, "erase")
    player = find_player(decision.books, decision.stream)
    if client is not None and player.client != client:
        raise NOT_YOUR_PLAYER("A client can erase only the players whom it registered.", id=player.id)
    decision.emit(erased)


@fact("player.mention_struck")
class MentionStruck(Fact, frozen=True):
    """Part of an erased guest's name has been taken out of a note."""

    note: Annotated[str, Meta(max_length=64)]


@command(MentionStruck, by=MANAGERS)
def strike(decision: Decision, struck: MentionStruck) -> None:
    if not decision.books.get(Erased, find_player(decision.books, decision.stream).id):
        raise NOT_ERASED("Only an erased player's name can be struck from a note.")
    decision.emit(struck)
