"""Stakes: what a table takes while betting is open."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision
from bryony_domain.games.contract import Move, Seat, Wager, Withdraw
from bryony_domain.games.options import BetOptions
from bryony_domain.house.limits import check_loss, require_welcome
from bryony_domain.house.players import find_player
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.ledger.chart import STAKE
from bryony_domain.ledger.codes import INSUFFICIENT_FUNDS
from bryony_domain.ledger.refusals import Invalid, Refusal
from bryony_domain.tables.codes import BANK_CANNOT_COVER, GAME_OFF
from bryony_domain.tables.round import Round, spot
from bryony_domain.tables.round_events import Moved
from bryony_domain.tables.table import TABLE_IS, Sitter, find_table

ABOVE_MAX_BET = Invalid.declare("above_max_bet", "The bet is above the table's greatest.")
ALREADY_ENTERED = Refusal.declare("already_entered", "The player is in this round.")
BELOW_MIN_BET = Invalid.declare("below_min_bet", "The bet is below the table's least.")
NOTHING_STAKED = Refusal.declare("nothing_staked", "There is nothing to withdraw.")
TOO_MANY_MOVES = Refusal.declare(
    "too_many_moves", "This round's betting has had too many moves, and takes only a `withdraw`."
)

MOVES_PER_PLAYER = 500
# Players can come and go while betting is open, so a round needs a bound of its own.
MOVES_PER_ROUND = 24 * MOVES_PER_PLAYER


def stake(decision: Decision, round: Round, moved: Moved[Any]) -> None:
    wager = round.game.wager(round.options, moved.seat, moved.move)
    Bettor(decision.books, round, moved.player, decision.at).check(wager)
    _record(decision, round, moved, Transfer(accounts.purse(moved.player), accounts.stakes(round.table), wager.amount))


def withdraw(decision: Decision, round: Round, moved: Moved[Any]) -> None:
    wagers = round.stakes_of(moved.seat)
    if not wagers:
        only_prisoners = " A prisoner cannot be taken back." if moved.seat in round.players else ""
        raise NOTHING_STAKED(f"You have staked nothing in this round.{only_prisoners}")
    amount = sum(wager.amount for wager in wagers)
    _record(decision, round, moved, Transfer(accounts.stakes(round.table), accounts.purse(moved.player), amount))


def _record(decision: Decision, round: Round, moved: Moved[Any], transfer: Transfer) -> None:
    decision.emit(moved, (transfer,), round=round.id, type=f"{round.game.id}.{moved.move.event}", movement=STAKE)


class Bettor:
    """A player who may stake at this moment. A view checks every offer, so what they share is worked out once."""

    __slots__ = ("_at", "_balance", "_books", "_exposure_with", "_player", "_round")

    def __init__(self, books: Books, round: Round, player: str, at: str) -> None:
        table, who = find_table(books, round.table), find_player(books, player)
        if table.status != "open":
            raise TABLE_IS[table.status](f"This table is {table.status}, and takes no new stakes.")
        if table.game_off:
            raise GAME_OFF(f"The house has switched {round.game.name} off, so it takes no new stakes.")
        require_welcome(who, at)
        moves = round.betting_moves
        if moves.get(player, 0) >= MOVES_PER_PLAYER or sum(moves.values()) >= MOVES_PER_ROUND:
            raise TOO_MANY_MOVES(
                f"Betting allows {MOVES_PER_PLAYER} moves a player and {MOVES_PER_ROUND} in all; "
                "now you can only withdraw.",
                limit=MOVES_PER_PLAYER if moves.get(player, 0) >= MOVES_PER_PLAYER else MOVES_PER_ROUND,
            )
        self._books, self._round, self._player, self._at = books, round, who, at
        self._balance = books.balance(accounts.purse(player))
        self._exposure_with: Callable[[Wager], int] | None = None

    def check(self, wager: Wager) -> None:
        _check_limits(self._round, wager)
        if wager.amount > self._balance:
            raise INSUFFICIENT_FUNDS(
                f"This needs {wager.amount}, and the player's balance is {self._balance}.",
                needed=wager.amount,
                available=self._balance,
                id=accounts.purse(self._player.id),
            )
        check_loss(self._books, self._player, wager.amount, self._at)
        if self._round.game.top_odds and not self._bank_is_ample(wager.amount):
            self._check_bank(wager)

    def takes(self, seat: Seat, offer: Move) -> bool:
        try:
            self.check(self._round.game.wager(self._round.options, seat, offer))
        except Refusal:
            return False
        return True

    def spots_are_alike(self) -> bool:
        """Whether the table's minimum is as welcome on any spot as on any other, so that one check serves for all."""
        options, wagers = self._round.options, self._round.wagers.values()
        return (
            isinstance(options, BetOptions)
            and self._bank_is_ample(options.min_bet)
            and all(wager.amount + options.min_bet <= options.max_bet for wager in wagers)
        )

    def _bank_is_ample(self, amount: int) -> bool:
        """Whether it could pay even if every coin won at the longest odds."""
        round = self._round
        return round.game.top_odds * (round.staked + amount) <= self._books.balance(accounts.bank(round.table))

    def _check_bank(self, wager: Wager) -> None:
        round = self._round
        bank = self._books.balance(accounts.bank(round.table))
        if self._exposure_with is None:
            self._exposure_with = round.game.exposure_with(round.wagers.values())
        if (worst := self._exposure_with(wager)) > bank:
            raise BANK_CANNOT_COVER(
                f"With this bet the table could have to pay {worst}, and its bank holds {bank}. "
                "Bet less, or have it filled.",
                needed=worst,
                available=bank,
            )


def _check_limits(round: Round, wager: Wager) -> None:
    options, before = round.options, round.wagers.get(spot(wager))
    if not isinstance(options, BetOptions):
        if before is not None:
            raise ALREADY_ENTERED("You are in this round already.")
        return
    total = wager.amount + (before.amount if before else 0)
    if total < options.min_bet:
        raise BELOW_MIN_BET(
            f"`amount` must be at least {options.min_bet} at this table.", field="move.amount", limit=options.min_bet
        )
    if total > options.max_bet:
        room = options.max_bet - total + wager.amount
        raise ABOVE_MAX_BET(
            f"A bet is at most {options.max_bet} here, so `amount` can be at most {room}.",
            field="move.amount",
            needed=wager.amount,
            available=room,
            limit=options.max_bet,
        )


def may_stake(books: Books, round: Round, sitter: Sitter, at: str) -> bool:
    """Whether no bar, exclusion or limit keeps them out of this round. A lack of coin is theirs to mend."""
    player, game = find_player(books, sitter.player), round.game
    try:
        require_welcome(player, at)
        check_loss(books, player, game.wager(round.options, sitter.seat, game.offers(round.options)[0]).amount, at)
    except Refusal:
        return False
    return True


def betting_moves(books: Books, round: Round, seat: Seat, player: str, at: str) -> list[Move]:
    """The stakes that would be accepted at this time, at the table's minimum, and then the withdrawal."""
    moves: list[Move] = []
    with suppress(Refusal):
        bettor = Bettor(books, round, player, at)
        offers = round.game.offers(round.options)
        if not bettor.spots_are_alike():
            moves = [offer for offer in offers if bettor.takes(seat, offer)]
        elif bettor.takes(seat, offers[0]):
            moves = list(offers)
    return [*moves, Withdraw()] if round.stakes_of(seat) else moves
