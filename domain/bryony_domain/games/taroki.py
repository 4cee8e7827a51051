"""Taroki: bid for the hand, then take more than half of the points in its eight tricks."""

from collections.abc import Iterator
from itertools import combinations
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import TAROKI, TRUMPS, Card, CardId, Cards
from bryony_domain.games.cards.pack import Pack, TurnedUp, includes, next_deal
from bryony_domain.games.cards.tricks import PlayCard, Trick, TrickRules, Tricks, TrickTaken, with_most
from bryony_domain.games.codes import BID_TOO_LOW, ILLEGAL_MOVE
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid

DEALER_MUST_BID = Invalid.declare("dealer_must_bid", "The dealer cannot pass last.")
NOT_IN_WIDOW = Invalid.declare("not_in_widow", "The cards are not the widow's.")

Call = Literal["consolation", "game"]
Stage = Literal["dealing", "bidding", "swapping", "playing", "over"]

HAND, WIDOW, SWAPPED = 8, 6, 3
BONUS: dict[Call, int] = {"consolation": 50, "game": 100}
GAME_NEEDS = 50
TARGET = 500
MOST_HANDS = 4 * (TARGET // BONUS["consolation"] - 1) + 1
"""Every hand gives somebody a bonus, and each of four players can have nine of those without reaching the target."""


def _points(card: Card) -> int:
    if card.suit == TRUMPS:
        return {"the_caduceus": 2, "the_world": 21, "the_green_man": 22}.get(card.id, 1)
    return 10 if card.rank >= TAROKI.rank["banner_of_cups"] else 1


POINTS = {card.id: _points(card) for card in TAROKI.cards}
RULES = TrickRules(TAROKI, POINTS)

ThreeCards = Annotated[tuple[CardId, ...], Meta(min_length=SWAPPED, max_length=SWAPPED)]


class NoBid(Move, frozen=True, tag="no_bid"):
    """Leave the hand to somebody else."""

    event = "passed"


class TarokiBid(Move, frozen=True, tag="bid"):
    """Offer to be the caller. Game outranks Consolation."""

    event = "bid_made"
    call: Call


class WidowSwap(Move, frozen=True, tag="swap"):
    """As the caller of Consolation, give three of your cards for three of the widow's."""

    event = "swapped"
    gives: ThreeCards
    takes: ThreeCards


class TarokiTally(Struct, frozen=True, forbid_unknown_fields=True):
    seat: Seat
    points: int
    """In the tricks that they took."""
    scored: int
    score: int
    """In the round so far."""


@fact("taroki.hand_scored")
class TarokiHandScored(Fact, frozen=True):
    hand_number: int
    caller: Seat
    call: Call
    made: bool
    players: tuple[TarokiTally, ...]


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    """From this hand's dealer's left."""
    scores: dict[Seat, int]
    pack: Pack
    tricks: Tricks
    stage: Stage = "dealing"
    hand_number: int = 1
    widow: Cards = ()
    spoken: tuple[Call | None, ...] = ()
    """In the order of `seats`; None is No Bid."""
    top_bid: tuple[Seat, Call] | None = None
    last_hand: TarokiHandScored | None = None


class TarokiPlayer(Struct, frozen=True):
    seat: Seat
    cards: int
    said: Literal["no_bid", "consolation", "game"] | None
    tricks: int
    points: int
    score: int


class TarokiView(Struct, frozen=True):
    hand_number: int
    dealer: Seat
    stage: Stage
    hand: Cards
    players: list[TarokiPlayer]
    caller: Seat | None
    """While bidding goes on, whoever has bid highest so far."""
    call: Call | None
    widow: Cards
    """Only while it lies face up."""
    trick: Trick
    last_trick: TrickTaken | None
    last_hand: TarokiHandScored | None


class Taroki(Game[PotOptions, State]):
    id = "taroki"
    name = "Taroki"
    rules = (
        "Bid Consolation, which lets you swap three cards with the widow, or Game, which does not. The caller must take "
        "more than half of the points in eight tricks, and for Game at least 50. A call that is made scores those points "
        "and a bonus; one that fails gives the bonus to each opponent. Once anyone has 500, the highest score wins the pot."
    )
    players = range(2, 5)
    options = PotOptions
    view_type = TarokiView
    playing_moves = (NoBid, TarokiBid, WidowSwap, PlayCard)
    most_steps = MOST_HANDS * (4 + 1 + 4 * HAND)
    deck = TAROKI
    has_secrets = True

    def tidy(self, move: Move) -> Move:
        return WidowSwap(TAROKI.tidy(move.gives), TAROKI.tidy(move.takes)) if isinstance(move, WidowSwap) else move

    def start(self, options: PotOptions, start: Start) -> State:
        seats = start.seats
        tricks = Tricks.led_by(seats[0], seats, RULES)
        return State(options.stake, seats, dict.fromkeys(seats, 0), Pack.of(TAROKI, seats), tricks)

    def awaits(self, state: State) -> Awaited:
        if state.stage == "dealing":
            return Shuffle(TAROKI.ids)
        if state.stage == "bidding":
            return Turn((state.seats[len(state.spoken)],))
        if state.stage == "over":
            return Pot(
                dict.fromkeys(state.seats, state.stake), with_most(state.scores), state.seats[-1], "highest score"
            )
        return Turn((state.tricks.turn,))

    def shuffled(self, state: State, cards: tuple[str, ...], tell: Tell) -> State:
        pack, widow = Pack.of(TAROKI, state.seats, cards).deal(HAND, tell).lay_face_down(WIDOW, tell)
        return replace(state, stage="bidding", pack=pack, widow=TAROKI.lowest_first(widow))

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        if state.stage == "bidding":
            yield from _bids(state, seat)
        elif state.stage == "swapping":
            for gives in combinations(state.pack.hands[seat], SWAPPED):
                for takes in combinations(reversed(state.widow), SWAPPED):
                    yield WidowSwap(gives, takes[::-1])
        else:
            yield from state.tricks.moves(state.pack)

    def check(self, state: State, seat: Seat, move: Move) -> None:
        match state.stage, move:
            case "bidding", NoBid():
                if move not in _bids(state, seat):
                    raise DEALER_MUST_BID("Nobody else has bid, so the dealer must bid consolation or game.")
            case "bidding", TarokiBid():
                if move not in _bids(state, seat):
                    raise BID_TOO_LOW("A bid must outrank all before it, and only game outranks consolation.")
            case "swapping", WidowSwap():
                state.pack.require_held(seat, move.gives)
                if not includes(state.widow, move.takes):
                    raise NOT_IN_WIDOW(
                        "`takes` must be three different cards of the view's `state.widow`.", field="move.takes"
                    )
            case "playing", PlayCard():
                state.tricks.check(state.pack, move)
            case _:
                due = {"bidding": "`no_bid` or `bid`", "swapping": "`swap`", "playing": "`play`"}[state.stage]
                raise ILLEGAL_MOVE(f"At this stage of the hand the move's `type` must be {due}.", field="move.type")

    def hides(self, state: State, move: Move) -> bool:
        return isinstance(move, WidowSwap)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        if isinstance(move, PlayCard):
            pack, tricks = state.tricks.play(state.pack, move, tell)
            state = replace(state, pack=pack, tricks=tricks)
            return state if pack.hands[tricks.turn] else _score(state, tell)
        if isinstance(move, WidowSwap):
            return replace(
                state, stage="playing", pack=state.pack.take(seat, move.gives).give(seat, move.takes), widow=()
            )
        return _speak(state, seat, move.call if isinstance(move, TarokiBid) else None, tell)

    def view(self, state: State, seat: Seat | None) -> TarokiView:
        pack, tricks = state.pack, state.tricks
        spoken = dict(zip(state.seats, state.spoken, strict=False))
        players = [
            TarokiPlayer(
                seat=player,
                cards=len(pack.hands[player]),
                said=(spoken[player] or "no_bid") if player in spoken else None,
                tricks=tricks.taken[player],
                points=tricks.points[player],
                score=state.scores[player],
            )
            for player in sorted(state.seats)
        ]
        caller, call = state.top_bid or (None, None)
        return TarokiView(
            hand_number=state.hand_number,
            dealer=state.seats[-1],
            stage=state.stage,
            hand=pack.hand_of(seat),
            players=players,
            caller=caller,
            call=call,
            widow=state.widow if state.stage == "swapping" else (),
            trick=tricks.trick,
            last_trick=tricks.last,
            last_hand=state.last_hand,
        )


def _bids(state: State, seat: Seat) -> Iterator[Move]:
    if state.top_bid is not None or seat != state.seats[-1]:
        yield NoBid()
    if state.top_bid is None:
        yield TarokiBid("consolation")
    if "game" not in state.spoken:
        yield TarokiBid("game")


def _speak(state: State, seat: Seat, call: Call | None, tell: Tell) -> State:
    state = replace(state, spoken=(*state.spoken, call), top_bid=(seat, call) if call else state.top_bid)
    if len(state.spoken) < len(state.seats):
        return state
    assert state.top_bid is not None
    caller, call = state.top_bid
    tricks = replace(state.tricks, turn=caller)
    if call == "game":
        return replace(state, stage="playing", tricks=tricks, widow=())
    tell(TurnedUp(state.widow))
    return replace(state, stage="swapping", tricks=tricks)


def _score(state: State, tell: Tell) -> State:
    assert state.top_bid is not None
    caller, call = state.top_bid
    points = state.tricks.points
    made = 2 * points[caller] > sum(points.values()) and (call != "game" or points[caller] >= GAME_NEEDS)
    scored = dict.fromkeys(state.seats, 0 if made else BONUS[call])
    scored[caller] = points[caller] + BONUS[call] if made else 0
    scores = {seat: score + scored[seat] for seat, score in state.scores.items()}
    tallies = tuple(TarokiTally(seat, points[seat], scored[seat], scores[seat]) for seat in sorted(state.seats))
    hand = TarokiHandScored(state.hand_number, caller, call, made, tallies)
    tell(hand)
    if max(scores.values()) >= TARGET:
        return replace(state, stage="over", scores=scores, last_hand=hand)
    seats = next_deal(state.seats)
    tricks = Tricks.led_by(seats[0], seats, RULES, state.tricks.last)
    return State(state.stake, seats, scores, state.pack, tricks, hand_number=state.hand_number + 1, last_hand=hand)


GAME = Taroki()
