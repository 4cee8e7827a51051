"""A manager sends prisoners home, whole, when the spin that would decide them is not going to happen."""

from typing import Any

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, fact
from bryony_domain.games.contract import Wager
from bryony_domain.house.approvals import held_back
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import Transfer, purse, stakes
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.correction_events import PrisonersFreed
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import RoundFact
from bryony_domain.tables.settlement import close_unless_playable
from bryony_domain.tables.table import find_table

NO_PRISONERS = Refusal.declare("no_prisoners", "The round has ended, has no prisoners, or has closed its betting.")


@record("released")
class Released(Record, frozen=True):
    """Its id is the round whose zero made prisoners that have been sent home."""


@fact("round.prisoners_released")
class PrisonersReleased(RoundFact, frozen=True):
    prisoners: tuple[Wager, ...] = ()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Released(books.rounds[event.stream].prisoners_from))
        super().evolve(books, event)

    def after(self, round: Round, event: Event[Any]) -> Round:
        return PrisonersFreed(self.prisoners).after(round, event)


def homeward(round: Round) -> list[Transfer]:
    return [Transfer(stakes(round.table), purse(round.players[each.seat]), each.amount) for each in round.prisoners]


@command(PrisonersReleased, by=MANAGERS)
def release(decision: Decision, _: PrisonersReleased) -> None:
    round: Round | None = decision.books.rounds.get(find_table(decision.books, decision.stream).id)
    if round is None or decision.expected.round not in (None, round.id) or not round.prisoners:
        raise NO_PRISONERS("That round holds no prisoners now.")
    # Or a manager who had seen the ball drop could save a friend's stake, and leave no void to show for it.
    if round.phase != "betting":
        raise NO_PRISONERS("Betting has closed, so this spin decides the prisoners. Finish it, or void it first.")
    if not held_back(decision, PrisonersReleased(), sum(each.amount for each in round.prisoners), round.id):
        decision.emit(PrisonersReleased(round.prisoners), homeward(round), round=round.id)
        close_unless_playable(decision)
