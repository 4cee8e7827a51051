"""Apprentice: capture cards from the table by matching their sum, hand after hand, until a side has eleven points."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.apprentice_captures import VALUE, captures
from bryony_domain.games.cards.decks import DORLISH, CardId, Cards
from bryony_domain.games.cards.pack import Pack, includes, left_of, next_deal, without
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid

NOT_ON_TABLE = Invalid.declare("not_on_table", "`takes` are not on the table.")
WRONG_SUM = Invalid.declare("wrong_sum", "`takes` do not add up to the card.")

FACE_UP, HAND = 4, 3
PRIME = (7, 5, 1)
TARGET = 11
MOST_HANDS = 50

Honour = Literal["cards", "books", "seven_of_books", "prime"]


class Capture(Move, frozen=True, tag="capture"):
    """Show a card, and take it with cards from the table whose values add up to its own."""

    event = "captured"
    card: CardId
    takes: Annotated[tuple[CardId, ...], Meta(min_length=1, max_length=len(DORLISH.ids))]


class DropCard(Move, frozen=True, tag="drop"):
    """Leave a card on the table."""

    event = "dropped"
    card: CardId


@fact("apprentice.swept")
class Swept(Fact, frozen=True):
    seat: Seat


@fact("apprentice.leftovers_taken")
class LeftoversTaken(Fact, frozen=True):
    seat: Seat
    """Whoever captured last."""
    cards: Cards


class ApprenticeTally(Struct, frozen=True, forbid_unknown_fields=True):
    seats: tuple[Seat, ...]
    captured: int
    sweeps: int
    honours: tuple[Honour, ...]
    scored: int
    score: int
    """In the round so far."""


@fact("apprentice.hand_scored")
class ApprenticeHandScored(Fact, frozen=True):
    hand_number: int
    sides: tuple[ApprenticeTally, ...]


class Side(Struct, frozen=True):
    seats: tuple[Seat, ...]
    score: int = 0
    pile: Cards = ()
    sweeps: int = 0


class ApprenticePlay(Struct, frozen=True):
    seat: Seat
    card: str
    takes: Cards
    """Empty for a drop."""
    sweep: bool


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    """From this hand's dealer's left."""
    sides: tuple[Side, ...]
    pack: Pack
    turn: Seat
    stage: Literal["dealing", "playing", "over"] = "dealing"
    hand_number: int = 1
    table: Cards = ()
    """Lowest first."""
    last_captor: Seat | None = None
    last_play: ApprenticePlay | None = None
    last_hand: ApprenticeHandScored | None = None


class ApprenticePlayer(Struct, frozen=True):
    seat: Seat
    cards: int


class ApprenticeSide(Struct, frozen=True):
    seats: tuple[Seat, ...]
    score: int
    captured: int
    sweeps: int


class ApprenticeView(Struct, frozen=True):
    hand_number: int
    dealer: Seat
    hand: Cards
    table: Cards
    stock: int
    players: list[ApprenticePlayer]
    sides: list[ApprenticeSide]
    last_captor: Seat | None
    last_play: ApprenticePlay | None
    last_hand: ApprenticeHandScored | None


class Apprentice(Game[PotOptions, State]):
    id = "apprentice"
    name = "Apprentice"
    rules = (
        "Play a card to capture table cards that add up to it, or drop it among them. Clearing the table scores a point, "
        "and after each hand so do the most cards, the most Books, the seven of Books and the prime. Four or six play as "
        "two sides. The first side to 11 wins the pot."
    )
    players = (2, 4, 6)
    options = PotOptions
    view_type = ApprenticeView
    playing_moves = (Capture, DropCard)
    most_steps = MOST_HANDS * (len(DORLISH.ids) - FACE_UP)
    deck = DORLISH
    has_secrets = True

    def tidy(self, move: Move) -> Move:
        return Capture(move.card, DORLISH.tidy(move.takes)) if isinstance(move, Capture) else move

    def start(self, options: PotOptions, start: Start) -> State:
        seats, in_order = start.seats, tuple(sorted(start.seats))
        sides = Side(in_order[::2]), Side(in_order[1::2])
        return State(options.stake, seats, sides, Pack.of(DORLISH, seats), turn=seats[0])

    def awaits(self, state: State) -> Awaited:
        if state.stage == "dealing":
            return Shuffle(DORLISH.ids)
        if state.stage == "playing":
            return Turn((state.turn,))
        behind, ahead = sorted(state.sides, key=lambda side: side.score)
        winners: tuple[Seat, ...] = ahead.seats
        if ahead.score == behind.score:
            winners, ruling = (), f"level after {MOST_HANDS} hands"
        elif ahead.score < TARGET:
            ruling = f"the higher score after {MOST_HANDS} hands"
        else:
            ruling = f"the higher score, with {TARGET} or more"
        return Pot(dict.fromkeys(state.seats, state.stake), winners, state.seats[-1], ruling)

    def shuffled(self, state: State, cards: tuple[str, ...], tell: Tell) -> State:
        pack, table = Pack.of(DORLISH, state.seats, cards).turn_up(FACE_UP, tell)
        return replace(state, stage="playing", pack=pack.deal(HAND, tell), table=DORLISH.lowest_first(table))

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        hand = state.pack.hands[seat]
        possible = (Capture(card, takes) for card, takes in captures(hand, state.table))
        # The drops come straight after the default, so that a list cut short still has a move for every card.
        yield from islice(possible, 1)
        yield from map(DropCard, hand)
        yield from possible

    def check(self, state: State, seat: Seat, move: Move) -> None:
        assert isinstance(move, Capture | DropCard)
        state.pack.require_held(seat, (move.card,))
        if isinstance(move, Capture):
            if not includes(state.table, move.takes):
                raise NOT_ON_TABLE("`takes` must be different cards of the view's `state.table`.", field="move.takes")
            if sum([VALUE[card] for card in move.takes]) != VALUE[move.card]:
                raise WRONG_SUM("The values in `takes` must add up to the value of `card`.", field="move.takes")

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        assert isinstance(move, Capture | DropCard)
        state = _capture(state, seat, move, tell) if isinstance(move, Capture) else _drop(state, seat, move)
        pack, turn = state.pack.take(seat, (move.card,)), left_of(state.seats, seat)
        if not pack.hands[turn] and pack.stock:
            pack = pack.deal(HAND, tell)
        state = replace(state, pack=pack, turn=turn)
        return state if pack.hands[turn] else _end_hand(state, tell)

    def view(self, state: State, seat: Seat | None) -> ApprenticeView:
        pack = state.pack
        return ApprenticeView(
            hand_number=state.hand_number,
            dealer=state.seats[-1],
            hand=pack.hand_of(seat),
            table=state.table,
            stock=len(pack.stock),
            players=[ApprenticePlayer(player, len(pack.hands[player])) for player in sorted(state.seats)],
            sides=[ApprenticeSide(side.seats, side.score, len(side.pile), side.sweeps) for side in state.sides],
            last_captor=state.last_captor,
            last_play=state.last_play,
            last_hand=state.last_hand,
        )


def _drop(state: State, seat: Seat, move: DropCard) -> State:
    table = DORLISH.lowest_first((*state.table, move.card))
    return replace(state, table=table, last_play=ApprenticePlay(seat, move.card, (), sweep=False))


def _capture(state: State, seat: Seat, move: Capture, tell: Tell) -> State:
    table = without(state.table, move.takes)
    sweep = not table
    if sweep:
        tell(Swept(seat))
    return replace(
        state,
        table=table,
        sides=_gather(state.sides, seat, (move.card, *move.takes), sweep),
        last_captor=seat,
        last_play=ApprenticePlay(seat, move.card, move.takes, sweep),
    )


def _gather(sides: tuple[Side, ...], seat: Seat, cards: Cards, sweep: bool) -> tuple[Side, ...]:
    return tuple(
        replace(side, pile=side.pile + cards, sweeps=side.sweeps + sweep) if seat in side.seats else side
        for side in sides
    )


def _claims(pile: Cards) -> dict[Honour, list[int]]:
    """What a pile has to show for each honour. The side with strictly more scores it."""
    values = [VALUE[card] for card in pile]
    return {
        "cards": [len(pile)],
        "books": [sum(DORLISH.suit[card] == "books" for card in pile)],
        "seven_of_books": [pile.count("7_of_books")],
        "prime": [values.count(value) for value in PRIME],
    }


def _tally(side: Side, rival: Side) -> ApprenticeTally:
    theirs = _claims(rival.pile)
    honours = tuple(honour for honour, ours in _claims(side.pile).items() if ours > theirs[honour])
    scored = side.sweeps + len(honours)
    return ApprenticeTally(side.seats, len(side.pile), side.sweeps, honours, scored, side.score + scored)


def _end_hand(state: State, tell: Tell) -> State:
    sides = state.sides
    if state.table and state.last_captor is not None:
        tell(LeftoversTaken(state.last_captor, state.table))
        sides = _gather(sides, state.last_captor, state.table, sweep=False)
    hand = ApprenticeHandScored(state.hand_number, (_tally(*sides), _tally(*reversed(sides))))
    tell(hand)
    sides = tuple(Side(tally.seats, tally.score) for tally in hand.sides)
    state = replace(state, sides=sides, table=(), last_captor=None, last_hand=hand)
    lower, higher = sorted(side.score for side in sides)
    if (higher >= TARGET and higher > lower) or state.hand_number == MOST_HANDS:
        return replace(state, stage="over")
    seats = next_deal(state.seats)
    return replace(state, stage="dealing", seats=seats, turn=seats[0], hand_number=state.hand_number + 1)


GAME = Apprentice()
