"""Plains Pile-Up: shed sets of one mood, and chain them to bury the next player in cards."""

from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import KRUTH, CardId, Cards
from bryony_domain.games.cards.discarding import PassTurn
from bryony_domain.games.cards.pack import Pack, left_of
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid

NOT_A_SET = Invalid.declare("not_a_set", "The cards are not of one mood.")

THREE_DECKS = KRUTH.lowest_first(KRUTH.ids * 3)
CARDS_OF_A_MOOD = 12
HIGHEST_LIMIT = 20
TURNS_PER_LIMIT = 10


class PileUpOptions(PotOptions, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=6, le=HIGHEST_LIMIT, description="Holding so many cards puts a player out.")] = 10


class DiscardSet(Move, frozen=True, tag="discard"):
    """Put down two or more cards of one mood, face up. If they are all equal, your turn goes on."""

    event = "discarded"
    cards: Annotated[tuple[CardId, ...], Meta(min_length=2, max_length=CARDS_OF_A_MOOD)]


@fact("plains_pile_up.penalised")
class Penalised(Fact, frozen=True):
    """The seat draws a further card for each combo and each set of more than two."""

    seat: Seat
    combos: int
    large_sets: int


@fact("plains_pile_up.limit_fell")
class LimitFell(Fact, frozen=True):
    limit: int


@fact("plains_pile_up.went_out")
class WentOut(Fact, frozen=True):
    seat: Seat
    held: int
    limit: int


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    still_in: tuple[Seat, ...]
    pack: Pack
    limit: int
    to_move: Seat
    dealt: bool = False
    turn: int = 1
    """Which of their own turns the player to move is on."""
    laid: tuple[Cards, ...] = ()
    """The sets of this turn."""
    face_up: Cards = ()
    """The pack's discards, but for the hand of a player who went out."""


class PileUpPlayer(Struct, frozen=True):
    seat: Seat
    cards: int
    out: bool


class PileUpView(Struct, frozen=True):
    hand: Cards
    dealer: Seat
    stock: int
    players: list[PileUpPlayer]
    discards: Cards
    """Those that lie face up, oldest first."""
    face_down: int
    """The discards that were the hand of a player who went out."""
    laid: tuple[Cards, ...]
    """The sets discarded so far in this turn."""
    penalty: int
    """What they cost the next player, if the turn ends now."""
    limit: int
    turn: int


class PlainsPileUp(Game[PileUpOptions, State]):
    id = "plains_pile_up"
    name = "Plains Pile-Up"
    rules = (
        "Draw a card, then pass or discard two or more of one mood. A set of equal cards lets you discard again. Chains "
        "and large sets make the next player draw more. Whoever reaches the limit of cards is out, and the last player "
        "in takes the pot."
    )
    players = range(2, 4)
    options = PileUpOptions
    view_type = PileUpView
    playing_moves = (DiscardSet, PassTurn)
    # Nobody survives a limit of one. Until then a turn is, at the most, the whole hand in pairs and a pass.
    most_steps = players[-1] * TURNS_PER_LIMIT * sum((limit - 1) // 2 + 1 for limit in range(2, HIGHEST_LIMIT + 1))
    deck = KRUTH
    has_secrets = True

    def tidy(self, move: Move) -> Move:
        if not isinstance(move, DiscardSet):
            return move
        cards = KRUTH.tidy(move.cards)
        if KRUTH.rank[cards[0]] != KRUTH.rank[cards[-1]]:
            raise NOT_A_SET("`cards` must all be of one mood.", field="move.cards")
        return DiscardSet(cards)

    def start(self, options: PileUpOptions, start: Start) -> State:
        seats = start.seats
        return State(options.stake, seats, seats, Pack.of(KRUTH, seats), options.limit, to_move=seats[0])

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(THREE_DECKS)
        if state.pack.owed:
            return state.pack.reshuffle()
        if len(state.still_in) > 1:
            # Even for a player who can only pass: to skip them would tell the table that they hold no set.
            return Turn((state.to_move,))
        return Pot(dict.fromkeys(state.seats, state.stake), state.still_in, state.seats[-1], "the last player in")

    def shuffled(self, state: State, cards: Cards, tell: Tell) -> State:
        if state.dealt:
            return _after_the_draw(replace(state, pack=state.pack.restock(cards, tell), face_up=()), tell)
        pack = Pack.of(KRUTH, state.seats, cards).deal(2, tell).draw(state.to_move, 1, tell)
        return replace(state, pack=pack, dealt=True)

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        """The largest sets first, and among those the lowest."""
        moods = [tuple(cards) for _, cards in groupby(state.pack.hands[seat], KRUTH.rank.__getitem__)]
        for size in range(max(map(len, moods), default=0), 1, -1):
            for cards in moods:
                yield from map(DiscardSet, dict.fromkeys(combinations(cards, size)))
        yield PassTurn()

    def check(self, state: State, seat: Seat, move: Move) -> None:
        if isinstance(move, DiscardSet):
            state.pack.require_held(seat, move.cards)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        if isinstance(move, DiscardSet):
            pack = state.pack.take(seat, move.cards).discard(move.cards)
            state = replace(state, pack=pack, laid=(*state.laid, move.cards), face_up=state.face_up + move.cards)
            if _all_equal(move.cards):
                return state
        return _start_turn(state, left_of(state.still_in, seat), tell)

    def view(self, state: State, seat: Seat | None) -> PileUpView:
        pack = state.pack
        return PileUpView(
            hand=pack.hand_of(seat),
            dealer=state.seats[-1],
            stock=len(pack.stock),
            players=[PileUpPlayer(at, len(hand), at not in state.still_in) for at, hand in pack.hands.items()],
            discards=state.face_up,
            face_down=len(pack.discards) - len(state.face_up),
            laid=state.laid,
            penalty=sum(_penalty(state.laid)),
            limit=state.limit,
            turn=state.turn,
        )


def _all_equal(cards: Cards) -> bool:
    return len(set(cards)) == 1


def _penalty(laid: tuple[Cards, ...]) -> tuple[int, int]:
    """The combos among one turn's sets, and the sets of more than two."""
    if not laid:
        return 0, 0
    # Only equal cards let a turn go on, so every set but the last is a combo.
    combos = len(laid) - 1 + (len(laid[-1]) > 2 and _all_equal(laid[-1]))
    return combos, sum([len(cards) > 2 for cards in laid])


def _start_turn(state: State, seat: Seat, tell: Tell) -> State:
    combos, large_sets = _penalty(state.laid)
    if combos or large_sets:
        tell(Penalised(seat, combos, large_sets))
    turn, limit = state.turn, state.limit
    if state.seats.index(seat) < state.seats.index(state.to_move):
        if turn % TURNS_PER_LIMIT == 0:
            limit -= 1
            tell(LimitFell(limit))
        turn += 1
    pack = state.pack.draw(seat, 1 + combos + large_sets, tell)
    return _after_the_draw(replace(state, pack=pack, to_move=seat, turn=turn, limit=limit, laid=()), tell)


def _after_the_draw(state: State, tell: Tell) -> State:
    seat = state.to_move
    hand = state.pack.hands[seat]
    if state.pack.owed or len(hand) < state.limit:
        return state
    tell(WentOut(seat, len(hand), state.limit))
    following = left_of(state.still_in, seat)
    still_in = tuple(other for other in state.still_in if other != seat)
    state = replace(state, pack=state.pack.take(seat, hand).discard(hand), still_in=still_in)
    return _start_turn(state, following, tell) if len(still_in) > 1 else state


GAME = PlainsPileUp()
