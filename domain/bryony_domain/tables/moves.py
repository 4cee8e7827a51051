"""A player's move: who may make it, whether it is legal now, and which moves would be."""

from collections.abc import Iterable
from typing import Any

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.games.contract import Back, Move, Seat, Throw, ThrowNow, Withdraw, illegal_move
from bryony_domain.house.codes import NOT_DUE
from bryony_domain.house.roles import DEALERS, PLAYERS, TIMER, require, require_own
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables import betting
from bryony_domain.tables.codes import BETTING_CLOSED, BETTING_OPEN
from bryony_domain.tables.draws import MAX_SEED_BYTES
from bryony_domain.tables.play import carry_on, current_round, deal_if_all_are_in, make_move
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved, own_move
from bryony_domain.tables.settlement import close_unless_playable
from bryony_domain.tables.table import find_live_table, require_seat
from bryony_domain.tables.timers import default_move, require_due

AWAITING_WITNESS = Refusal.declare("awaiting_witness", "Betting has closed, and play waits for the table's witness.")
NOT_AWAY = Refusal.declare("not_away", "Only a player who is away can come `back`.")
NOT_YOUR_TURN = Refusal.declare("not_your_turn", "The player is not in `to_move`.")


@command(Moved, by=PLAYERS | DEALERS | {TIMER})
def move(decision: Decision, moved: Moved[Any]) -> None:
    table = find_live_table(decision.books, decision.stream)
    if decision.actor.id == TIMER:
        _time_out(decision, current_round(decision))
        return
    if table.chance == "seeded":
        require(decision.actor, PLAYERS, "move for a player at a seeded table")
    require_own(decision.actor, moved.player)
    if moved.seed is not None and (len(moved.seed.encode()) > MAX_SEED_BYTES or "\0" in moved.seed):
        raise INVALID_REQUEST(
            f"`seed` is text of at most {MAX_SEED_BYTES} bytes, without NUL.", field="seed", limit=MAX_SEED_BYTES
        )
    round = current_round(decision)
    tidied = round.game.tidy(own_move(round.game, moved.move))
    moved = Moved(moved.player, tidied, require_seat(table, moved.player), moved.seed)
    if round.phase == "betting":
        _in_betting(decision, round, moved)
    else:
        _in_play(decision, round, moved)


def _in_betting(decision: Decision, round: Round, moved: Moved[Any]) -> None:
    if isinstance(moved.move, round.game.betting_moves):
        betting.stake(decision, round, moved)
        if round.options.auto_deal:
            deal_if_all_are_in(decision)
    elif isinstance(moved.move, Withdraw):
        betting.withdraw(decision, round, moved)
        close_unless_playable(decision)
    else:
        raise BETTING_OPEN("Play has not started. For now you can stake or withdraw.")


def _in_play(decision: Decision, round: Round, moved: Moved[Any]) -> None:
    seat, move = moved.seat, moved.move
    if isinstance(move, (Withdraw, *round.game.betting_moves)):
        raise BETTING_CLOSED("Betting is closed until this round ends.")
    if moved.seed is not None:
        raise BETTING_CLOSED(
            "A `seed` can be added only while betting is open; send the move without it.", field="seed"
        )
    if round.awaiting_witness:
        raise AWAITING_WITNESS("Play begins once the witness has signed for the bets.")
    if isinstance(move, Back):
        if not round.away(seat):
            raise NOT_AWAY("Only a player who is away can come back.")
    elif seat not in round.to_move:
        waiting = ", ".join(round.players[other] for other in round.to_move) or "the dealer"
        raise NOT_YOUR_TURN(f"The round waits for {waiting}.")
    elif isinstance(round.awaited, Throw) != isinstance(move, ThrowNow):
        raise illegal_move()
    elif not isinstance(move, ThrowNow):
        round.game.check(round.state, seat, move)
    make_move(decision, round, seat, move)
    carry_on(decision)


def _time_out(decision: Decision, round: Round) -> None:
    require_due(decision, round)
    if not round.to_move:
        raise NOT_DUE("The round waits for no player.")
    seat = round.to_move[0]
    make_move(decision, round, seat, default_move(round, seat), automatic=True)
    carry_on(decision, timed_out=round.step)


def legal_moves(books: Books, round: Round, seat: Seat, player: str, at: str) -> Iterable[Move]:
    if round.phase == "betting":
        return betting.betting_moves(books, round, seat, player, at)
    if seat in round.to_move:
        return [ThrowNow()] if isinstance(round.awaited, Throw) else round.game.moves(round.state, seat)
    return [Back()] if round.live and round.away(seat) else []
