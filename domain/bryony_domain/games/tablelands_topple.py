"""Tablelands Topple: shed your cards by mood or element, while each discard moves the ante."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import KRUTH, Cards
from bryony_domain.games.cards.discarding import DiscardCard, DrawCard, PassTurn
from bryony_domain.games.cards.pack import Pack
from bryony_domain.games.codes import NOTHING_TO_DRAW
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid

CARD_DOES_NOT_FIT = Invalid.declare("card_does_not_fit", "That card cannot be discarded now.")
MUST_DISCARD = Invalid.declare("must_discard", "The player holds a card that fits.")
MUST_DRAW = Invalid.declare("must_draw", "There is a card to draw.")

# The ante is always the top card's mood less the lowest mood yet on top, so Life less Death bounds it with no clamp.
HIGHEST_ANTE = 5
MOST_TURNS = 500


class ToppleOptions(PotOptions, frozen=True, kw_only=True):
    hand: Annotated[
        Literal[5, 10] | None,
        Meta(description="Cards each. Ten seats only two. When null, two players get ten and more get five."),
    ] = None


@fact("tablelands_topple.ante_changed")
class AnteChanged(Fact, frozen=True):
    ante: int
    by: int


class State(Struct, frozen=True):
    stake: int
    hand: int
    seats: tuple[Seat, ...]
    pack: Pack
    top: str | None = None
    """Not among the pack's discards, so that a reshuffle leaves it where it is."""
    ante: int = 0
    turns: int = 0


class TopplePlayer(Struct, frozen=True):
    seat: Seat
    cards: int


class ToppleView(Struct, frozen=True):
    hand: Cards
    dealer: Seat
    stock: int
    players: list[TopplePlayer]
    top: str | None
    discards: Cards
    """The cards under the top one, oldest first."""
    ante: int
    """In points, each worth the table's stake."""
    turns_left: int


class TablelandsTopple(Game[ToppleOptions, State]):
    id = "tablelands_topple"
    name = "Tablelands Topple"
    rules = (
        "Cover the top card with one of the same mood or element, or draw if you have none. A higher mood raises the "
        "ante and a lower one brings it down, between 0 and 5 points. The first with an empty hand wins, and every other "
        "player pays the ante, at the table's stake for each point."
    )
    players = range(2, 5)
    options = ToppleOptions
    view_type = ToppleView
    playing_moves = (DiscardCard, DrawCard, PassTurn)
    most_steps = MOST_TURNS
    deck = KRUTH
    has_secrets = True

    def entrants(self, options: ToppleOptions) -> Sequence[int]:
        return (2,) if options.hand == 10 else self.players

    def hold(self, options: ToppleOptions) -> int:
        return HIGHEST_ANTE * options.stake

    def start(self, options: ToppleOptions, start: Start) -> State:
        hand = options.hand or (10 if len(start.seats) == 2 else 5)
        return State(options.stake, hand, start.seats, Pack.of(KRUTH, start.seats))

    def awaits(self, state: State) -> Awaited:
        if state.top is None:
            return Shuffle(KRUTH.ids)
        if state.pack.owed:
            return state.pack.reshuffle()
        hands = state.pack.hands
        if all(hands.values()) and state.turns < MOST_TURNS:
            return Turn((state.seats[state.turns % len(state.seats)],))
        fewest = min(map(len, hands.values()))
        why = f"fewest cards after {MOST_TURNS} turns" if fewest else "first out of cards"
        return Pot(
            put_in=dict.fromkeys(state.seats, state.ante * state.stake),
            winners=tuple(seat for seat in state.seats if len(hands[seat]) == fewest),
            dealer=state.seats[-1],
            ruling=f"{why}, at an ante of {state.ante}",
        )

    def shuffled(self, state: State, cards: Cards, tell: Tell) -> State:
        if state.top is not None:
            return replace(state, pack=state.pack.restock(cards, tell))
        pack, (top,) = Pack.of(KRUTH, state.seats, cards).deal(state.hand, tell).turn_up(1, tell)
        return replace(state, pack=pack, top=top)

    def moves(self, state: State, seat: Seat) -> list[Move]:
        # A forced draw or pass is still the player's to send, so the round never moves on by what a hand holds.
        discards: list[Move] = [DiscardCard(card) for card in state.pack.hands[seat] if _fits(card, state)]
        return discards or [DrawCard() if state.pack.can_draw else PassTurn()]

    def check(self, state: State, seat: Seat, move: Move) -> None:
        if isinstance(move, DiscardCard):
            state.pack.require_held(seat, (move.card,))
            if not _fits(move.card, state):
                raise CARD_DOES_NOT_FIT("A discard must have the top card's mood or its element.")
        elif any(_fits(card, state) for card in state.pack.hands[seat]):
            raise MUST_DISCARD("Only a player with no card that fits may draw or pass.")
        elif isinstance(move, DrawCard) and not state.pack.can_draw:
            raise NOTHING_TO_DRAW("There is no stock, and nothing under the top card. You can only pass.")
        elif isinstance(move, PassTurn) and state.pack.can_draw:
            raise MUST_DRAW("You may pass only when there is nothing to draw.")

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        turns = state.turns + 1
        if not isinstance(move, DiscardCard):
            pack = state.pack.draw(seat, 1, tell) if isinstance(move, DrawCard) else state.pack
            return replace(state, pack=pack, turns=turns)
        assert state.top is not None
        ante = max(state.ante + KRUTH.rank[move.card] - KRUTH.rank[state.top], 0)
        if ante != state.ante:
            tell(AnteChanged(ante, ante - state.ante))
        pack = state.pack.take(seat, (move.card,)).discard((state.top,))
        return replace(state, pack=pack, top=move.card, ante=ante, turns=turns)

    def view(self, state: State, seat: Seat | None) -> ToppleView:
        pack = state.pack
        return ToppleView(
            hand=pack.hand_of(seat),
            dealer=state.seats[-1],
            stock=len(pack.stock),
            players=[TopplePlayer(at, len(hand)) for at, hand in pack.hands.items()],
            top=state.top,
            discards=pack.discards,
            ante=state.ante,
            turns_left=MOST_TURNS - state.turns,
        )


def _fits(card: str, state: State) -> bool:
    assert state.top is not None
    return KRUTH.rank[card] == KRUTH.rank[state.top] or KRUTH.suit[card] == KRUTH.suit[state.top]


GAME = TablelandsTopple()
