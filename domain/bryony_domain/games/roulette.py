"""Roulette, on a single-zero wheel, with en prison."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.games import roulette_mat as mat
from bryony_domain.games.contract import Awaited, Die, Ended, Game, Item, Move, Seat, Start, Tell, Throw, Turn, Wager
from bryony_domain.games.options import BetOptions
from bryony_domain.ledger.accounts import Amount
from bryony_domain.ledger.refusals import Invalid

NO_SUCH_BET = Invalid.declare("no_such_bet", "The player has no such bet waiting for a choice after zero.")

WHEEL = Die("wheel", mat.POCKETS)


class RouletteOptions(BetOptions, frozen=True, kw_only=True):
    seats: Annotated[int, Meta(ge=1, le=24)] = 6


Kind = Annotated[str, Meta(max_length=40, examples=["red", "straight", "Carré"])]


class SpotBet(Move, frozen=True, tag="bet"):
    """Put coin on one spot of the mat. Only the five inside kinds take `numbers`."""

    event = "bet_placed"
    kind: Kind
    amount: Amount
    numbers: Annotated[tuple[Annotated[int, Meta(ge=0, le=36)], ...], Meta(max_length=6)] = ()


class Reclaim(Move, frozen=True, tag="reclaim"):
    """After zero, take back half of an even-money bet."""

    event = "reclaimed"
    kind: Kind


class Imprison(Move, frozen=True, tag="imprison"):
    """After zero, leave an even-money bet for the next spin to decide."""

    event = "imprisoned"
    kind: Kind


class State(Struct, frozen=True):
    wagers: tuple[Wager, ...]
    pocket: int | None = None
    undecided: tuple[Wager, ...] = ()
    imprisoned: tuple[Wager, ...] = ()


class RouletteView(Struct, frozen=True):
    pocket: int | None
    undecided: tuple[Wager, ...]
    """The even-money bets whose owners have yet to choose, after zero."""
    imprisoned: tuple[Wager, ...]


class Roulette(Game[RouletteOptions, State]):
    id = "roulette"
    name = "Roulette"
    rules = (
        "Bet on where the ball will land, on a wheel of 37 pockets. A bet on n numbers is paid 36/n − 1 to one. After "
        "zero, the owner of an even-money bet takes back half of it, or leaves it in prison for the next spin to decide."
    )
    players = range(1, 25)
    options = RouletteOptions
    view_type = RouletteView
    betting_moves = (SpotBet,)
    playing_moves = (Reclaim, Imprison)
    most_steps = 1
    recordable = True
    top_odds = 35
    scale = 37
    unseats_the_broke = True

    def entrants(self, options: RouletteOptions) -> Sequence[int]:
        return range(1, options.seats + 1)

    def offers(self, options: RouletteOptions) -> Sequence[Move]:
        return _every_spot(options.min_bet)

    def tidy(self, move: Move) -> Move:
        if isinstance(move, SpotBet):
            if (move.kind, move.numbers) in mat.SPOTS:
                return move
            kind, numbers = mat.spot(move.kind, move.numbers)
            return SpotBet(kind, move.amount, numbers)
        if isinstance(move, Reclaim | Imprison):
            return replace(move, kind=mat.kind_called(move.kind))
        return move

    def wager(self, options: RouletteOptions, seat: Seat, move: SpotBet) -> Wager:
        return Wager(seat, move.kind, move.amount, move.numbers)

    def exposure(self, wagers: Iterable[Wager]) -> int:
        return max(_owed(_gains(wagers).values()))

    def exposure_with(self, wagers: Collection[Wager]) -> Callable[[Wager], int]:
        gains = _gains(wagers)
        owed = _owed(gains.values())

        def with_one_more(wager: Wager) -> int:
            pockets = zip(owed, gains[wager.seat], _gains([wager])[wager.seat], strict=True)
            return max([total - max(gain, 0) + max(gain + more, 0) for total, gain, more in pockets])

        return with_one_more

    def start(self, options: RouletteOptions, start: Start) -> State:
        return State(start.wagers)

    def awaits(self, state: State) -> Awaited:
        if state.pocket is None:
            return Throw(WHEEL)
        if state.undecided:
            return Turn(tuple(sorted({wager.seat for wager in state.undecided})), together=True)
        items: defaultdict[Seat, list[Item]] = defaultdict(list)
        for wager in state.wagers:
            items[wager.seat].append(_decide(wager, state.pocket, wager in state.imprisoned))
        return Ended(items)

    def thrown(self, state: State, faces: tuple[int, ...], tell: Tell) -> State:
        (pocket,) = faces
        if pocket:
            return State(state.wagers, pocket)
        even_money = (wager for wager in state.wagers if wager.kind in mat.EVEN_MONEY and not wager.prisoner)
        return State(state.wagers, pocket, undecided=tuple(even_money))

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        for wager in state.undecided:
            if wager.seat == seat:
                yield Reclaim(wager.kind)
                yield Imprison(wager.kind)

    def check(self, state: State, seat: Seat, move: Move) -> None:
        if move not in self.moves(state, seat):
            kinds = ", ".join(wager.kind for wager in state.undecided if wager.seat == seat)
            raise NO_SUCH_BET(f"`kind` must be one of your bets that wait for a choice: {kinds}.", field="move.kind")

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        assert isinstance(move, Reclaim | Imprison)
        chosen = next(wager for wager in state.undecided if (wager.seat, wager.kind) == (seat, move.kind))
        return replace(
            state,
            undecided=tuple(wager for wager in state.undecided if wager != chosen),
            imprisoned=(*state.imprisoned, chosen) if isinstance(move, Imprison) else state.imprisoned,
        )

    def view(self, state: State, seat: Seat | None) -> RouletteView:
        return RouletteView(state.pocket, state.undecided, state.imprisoned)

    def expectation(self, options: RouletteOptions, items: Sequence[Item]) -> tuple[int, int]:
        # What the players get back in each pocket. The house wins the stakes less that, so it varies just as much.
        returns = [0] * 37
        staked = booked = 0
        for item in items:
            staked += item.stake
            if item.prisoner:
                # The spin that made it a prisoner already expected the half that reclaiming would have left.
                booked += item.stake - item.stake // 2
                for pocket in mat.EVEN_MONEY[item.bet]:
                    returns[pocket] += item.stake
            else:
                at_zero = item.stake // 2 if item.bet in mat.EVEN_MONEY else 0
                _add_returns(returns, item.bet, item.numbers, item.stake, at_zero)
        returned = sum(returns)
        return 37 * (staked - booked) - returned, 37 * sum([coins * coins for coins in returns]) - returned * returned


@lru_cache(maxsize=64)
def _every_spot(amount: int) -> tuple[SpotBet, ...]:
    return tuple(SpotBet(kind, amount, numbers) for kind, numbers in mat.SPOTS)


def _add_returns(by_pocket: list[int], kind: str, numbers: tuple[int, ...], stake: int, at_zero: int) -> None:
    """Add what a bet gives back to its owner, stake included, in each pocket."""
    paid = stake * (mat.ODDS[kind] + 1)
    for pocket in mat.SPOTS[kind, numbers]:
        by_pocket[pocket] += paid
    by_pocket[0] += at_zero


def _gains(wagers: Iterable[Wager]) -> defaultdict[Seat, list[int]]:
    """The most that each seat could take from the bank, in each pocket. It is negative where they lose."""
    gains: defaultdict[Seat, list[int]] = defaultdict(lambda: [0] * 37)
    staked: defaultdict[Seat, int] = defaultdict(int)
    for wager in wagers:
        if not wager.prisoner:
            at_zero = wager.amount if wager.kind in mat.EVEN_MONEY else 0
            _add_returns(gains[wager.seat], wager.kind, wager.numbers, wager.amount, at_zero)
            staked[wager.seat] += wager.amount
    for seat, stake in staked.items():
        gains[seat] = [returned - stake for returned in gains[seat]]
    return gains


def _owed(gains: Collection[list[int]]) -> list[int]:
    # A player's losing bets pay for their own winning ones, but not for another's: that player may yet withdraw.
    return [sum([max(by_pocket[pocket], 0) for by_pocket in gains]) for pocket in mat.POCKETS]


def _decide(wager: Wager, pocket: int, imprisoned: bool) -> Item:
    kind, stake = wager.kind, wager.amount
    wins = pocket in mat.SPOTS[kind, wager.numbers]
    if wager.prisoner:
        ruling = "a prisoner that wins goes home with no winnings" if wins else "a prisoner that does not win is lost"
        return Item(kind, stake, 0 if wins else -stake, prisoner=True, ruling=ruling)
    if wins:
        return Item(kind, stake, stake * mat.ODDS[kind], wager.numbers, odds=mat.ODDS[kind])
    if imprisoned:
        return Item(kind, stake, 0, imprisoned=True, ruling="in prison for the next spin")
    if pocket == 0 and kind in mat.EVEN_MONEY:
        return Item(kind, stake, stake // 2 - stake, ruling="half reclaimed after zero; the house keeps an odd coin")
    return Item(kind, stake, -stake, wager.numbers)


GAME = Roulette()
