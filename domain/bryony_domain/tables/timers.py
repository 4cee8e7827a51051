"""Deadlines. A timer is only a time in the state: any node may act on it, and the log lets only one."""

from bryony_domain.core.decision import Decision
from bryony_domain.core.events import Fact
from bryony_domain.core.times import later
from bryony_domain.games.contract import Move, Seat, Throw, ThrowNow
from bryony_domain.house.codes import NOT_DUE
from bryony_domain.house.roles import TIMER
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved, RoundStarted, RoundVoided

WITNESS_SECONDS = 120.0


def deadline(round: Round, not_before: str = "") -> str | None:
    """When the round stops waiting. A clock counts from `not_before` at the earliest, so an outage costs no time."""
    if round.since is None or round.clock_stopped:
        return None
    if round.phase == "betting":
        seconds = round.options.betting_seconds
    elif round.awaiting_witness:
        seconds = round.options.witness_seconds or WITNESS_SECONDS
    else:
        seconds = round.options.move_seconds if round.to_move else None
    return None if seconds is None else later(max(round.since, not_before), seconds)


def require_due(decision: Decision, round: Round) -> None:
    if decision.actor.id == TIMER and ((due := deadline(round)) is None or decision.at < due):
        raise NOT_DUE("The time has not run out.")


def default_move(round: Round, seat: Seat) -> Move:
    if isinstance(round.awaited, Throw):
        return ThrowNow()
    return next(iter(round.game.moves(round.state, seat)))


def on_timeout(round: Round) -> Fact:
    """The command that the timer gives when the deadline has passed."""
    if round.awaiting_witness:
        return RoundVoided("no_witness")
    if round.phase == "playing":
        seat = round.to_move[0]
        return Moved(round.players[seat], default_move(round, seat), seat, automatic=True)
    return RoundStarted() if round.playable else RoundVoided("not_enough_players")
