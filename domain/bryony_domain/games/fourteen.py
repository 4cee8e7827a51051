"""Fourteen: draw and discard towards fourteen, and call when you think that nobody is nearer."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.games.cards.decks import KRUTH, Cards
from bryony_domain.games.cards.discarding import DiscardCard, DrawCard
from bryony_domain.games.cards.pack import Pack
from bryony_domain.games.codes import NOTHING_TO_DRAW
from bryony_domain.games.contract import Awaited, Bet, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import BetOptions, Rake, raked
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.refusals import Invalid

LAST_CARD = Invalid.declare("last_card", "A player keeps at least one card.")
TOO_EARLY_TO_CALL = Invalid.declare("too_early_to_call", "A player calls from their second turn on.")

TARGET = 14
TURNS_EACH = 20
TWO_DECKS = KRUTH.lowest_first(KRUTH.ids * 2)
TWO_DECKS_FROM = 9


class FourteenOptions(BetOptions, frozen=True, kw_only=True):
    rake: Rake = 0
    rake_cap: AmountOrZero | None = None

    def rake_on(self, losses: int) -> int:
        return raked(losses, self.rake, self.rake_cap)


class CallShowdown(Move, frozen=True, tag="call"):
    """Make everyone show."""

    event = "called"


class State(Struct, frozen=True):
    bets: dict[Seat, int]
    seats: tuple[Seat, ...]
    pack: Pack
    dealt: bool = False
    turns: int = 0
    caller: Seat | None = None

    @property
    def turn(self) -> int:
        """Which of their own turns the player to move is on, from 1."""
        return self.turns // len(self.seats) + 1

    @property
    def over(self) -> bool:
        # A last turn that draws from an empty stock still gets its card before all show.
        return self.caller is not None or (self.turn > TURNS_EACH and not self.pack.owed)


class FourteenPlayer(Struct, frozen=True):
    seat: Seat
    cards: int
    bet: int
    shown: Cards
    """Empty until all show."""


class FourteenView(Struct, frozen=True):
    hand: Cards
    total: int | None
    """Of the viewer's own hand."""
    dealer: Seat
    stock: int
    discards: int
    players: list[FourteenPlayer]
    turn: int
    """From 1 to 20."""
    caller: Seat | None


class Fourteen(Game[FourteenOptions, State]):
    id = "fourteen"
    name = "Fourteen"
    rules = (
        "Name your own bet and take two Kruth cards. On each turn draw one, discard one, or call for all to show. The "
        "highest total up to 14 wins, and a tie goes to the caller. A caller who wins takes no more from anyone than "
        "their own bet; any other winner takes everything."
    )
    players = range(2, 12)
    options = FourteenOptions
    view_type = FourteenView
    betting_moves = (Bet,)
    playing_moves = (DrawCard, DiscardCard, CallShowdown)
    most_steps = TURNS_EACH * players[-1]
    deck = KRUTH
    has_secrets = True

    def cards(self, players: int) -> Cards:
        return KRUTH.ids

    def start(self, options: FourteenOptions, start: Start) -> State:
        return State({wager.seat: wager.amount for wager in start.wagers}, start.seats, Pack.of(KRUTH, start.seats))

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(self.cards(len(state.seats)))
        if state.pack.owed:
            return state.pack.reshuffle()
        return _showdown(state) if state.over else Turn((state.seats[state.turns % len(state.seats)],))

    def shuffled(self, state: State, cards: Cards, tell: Tell) -> State:
        if state.dealt:
            return _show_if_over(replace(state, pack=state.pack.restock(cards, tell)), tell)
        return replace(state, pack=Pack.of(KRUTH, state.seats, cards).deal(2, tell), dealt=True)

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        if state.turn > 1:
            yield CallShowdown()
        if len(state.pack.hands[seat]) > 1:
            yield from map(DiscardCard, dict.fromkeys(state.pack.hands[seat]))
        if state.pack.can_draw:
            yield DrawCard()

    def check(self, state: State, seat: Seat, move: Move) -> None:
        if isinstance(move, DiscardCard):
            state.pack.require_held(seat, (move.card,))
            if len(state.pack.hands[seat]) == 1:
                raise LAST_CARD("You must keep at least one card.")
        elif isinstance(move, DrawCard) and not state.pack.can_draw:
            raise NOTHING_TO_DRAW("There is no stock, and there are no discards to make one of.")
        elif isinstance(move, CallShowdown) and state.turn == 1:
            raise TOO_EARLY_TO_CALL("You can call from your second turn on. For now, draw or discard.")

    def hides(self, state: State, move: Move) -> bool:
        return isinstance(move, DiscardCard)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        if isinstance(move, CallShowdown):
            return _show_if_over(replace(state, caller=seat), tell)
        if isinstance(move, DiscardCard):
            pack = state.pack.take(seat, (move.card,)).discard((move.card,))
        else:
            pack = state.pack.draw(seat, 1, tell)
        return _show_if_over(replace(state, pack=pack, turns=state.turns + 1), tell)

    def view(self, state: State, seat: Seat | None) -> FourteenView:
        pack, over = state.pack, state.over
        return FourteenView(
            hand=pack.hand_of(seat),
            total=None if seat is None else _total(pack.hands[seat]),
            dealer=state.seats[-1],
            stock=len(pack.stock),
            discards=len(pack.discards),
            players=[
                FourteenPlayer(at, len(hand), state.bets[at], hand if over else ()) for at, hand in pack.hands.items()
            ],
            turn=min(state.turn, TURNS_EACH),
            caller=state.caller,
        )


class FourteenWithTwoDecks(Fourteen):
    """With one deck and a full table the stock runs out, and some places in the order of play cannot win."""

    version = 2
    rules = Fourteen.rules + " Nine or more players use two decks."

    def cards(self, players: int) -> Cards:
        return TWO_DECKS if players >= TWO_DECKS_FROM else KRUTH.ids


def _total(hand: Cards) -> int:
    return sum([KRUTH.rank[card] for card in hand])


def _show_if_over(state: State, tell: Tell) -> State:
    if state.over:
        state.pack.show(tell)
    return state


def _showdown(state: State) -> Pot:
    bets, dealer, caller = state.bets, state.seats[-1], state.caller
    totals = {seat: _total(hand) for seat, hand in state.pack.hands.items()}
    best = max((total for total in totals.values() if total <= TARGET), default=None)
    if best is None:
        return Pot(bets, (), dealer, f"every hand is over {TARGET}, so the bets go back")
    if caller is not None and totals[caller] == best:
        pays = {seat: min(bet, bets[caller]) for seat, bet in bets.items()}
        return Pot(bets, (caller,), dealer, f"the caller wins with {best}, and takes the smaller of two bets", pays)
    winners = tuple(seat for seat, total in totals.items() if total == best)
    why = f"nobody called in {TURNS_EACH} turns" if caller is None else "the caller is beaten"
    return Pot(bets, winners, dealer, f"{why}, and {best} takes the whole pot")


FIRST_VERSION = Fourteen()
GAME = FourteenWithTwoDecks()
