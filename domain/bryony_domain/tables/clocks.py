"""Stopping every clock in the house, and starting them again."""

from typing import Any

from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.controls import change_controls, controls
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import RoundFact

CLOCKS_RUNNING = Refusal.declare("clocks_running", "The clocks are running already.")
CLOCKS_STOPPED = Refusal.declare("clocks_stopped", "The clocks are stopped already.")


@fact("house.clocks_stopped")
class ClocksStopped(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_controls(books, lambda before: replace(before, clocks_stopped=True))


@fact("house.clocks_started")
class ClocksStarted(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_controls(books, lambda before: replace(before, clocks_stopped=False))


# Each round is told too, since it is replayed from its own events, and its table's streams must show the change.


@fact("round.clock_stopped")
class ClockStopped(RoundFact, frozen=True):
    def after(self, round: Round, event: Event[Any]) -> Round:
        return replace(round, clock_stopped=True, position=event.position)


@fact("round.clock_started")
class ClockStarted(RoundFact, frozen=True):
    """Whoever is waited for has a full period again."""

    def after(self, round: Round, event: Event[Any]) -> Round:
        return replace(round, clock_stopped=False, since=round.since and event.at, position=event.position)


@command(ClocksStopped, by=MANAGERS)
def stop(decision: Decision, stopped: ClocksStopped) -> None:
    if controls(decision.books).clocks_stopped:
        raise CLOCKS_STOPPED("The clocks are stopped already.")
    decision.emit(stopped, stream=HOUSE)
    _tell_every_round(decision, ClockStopped())


@command(ClocksStarted, by=MANAGERS)
def start(decision: Decision, started: ClocksStarted) -> None:
    if not controls(decision.books).clocks_stopped:
        raise CLOCKS_RUNNING("The clocks are running already.")
    decision.emit(started, stream=HOUSE)
    _tell_every_round(decision, ClockStarted())


def _tell_every_round(decision: Decision, told: RoundFact) -> None:
    for table, round in sorted(decision.books.rounds.items()):
        decision.emit(told, stream=table, round=round.id)
