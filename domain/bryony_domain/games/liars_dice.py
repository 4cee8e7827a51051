"""Liar's Dice: bids on what lies under all the cups, until somebody calls the bluff."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.codes import BID_TOO_LOW
from bryony_domain.games.contract import DIE, Awaited, Game, Move, Pot, Seat, Start, Tell, Throw, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.pot import clockwise
from bryony_domain.ledger.refusals import Invalid, Refusal

BID_TOO_HIGH = Invalid.declare("bid_too_high", "The bid names more dice than are in play.")
NOTHING_TO_CHALLENGE = Refusal.declare("nothing_to_challenge", "Nobody has bid.")
WRONG_FACE = Invalid.declare("wrong_face", "The bid names another face than the hand's.")

DICE_EACH = 5
MOST_PLAYERS = 8
MOST_DICE = DICE_EACH * MOST_PLAYERS


class LiarsDiceOptions(PotOptions, frozen=True, kw_only=True):
    pass


class DiceBid(Move, frozen=True, tag="bid"):
    """Claim that at least so many of all the dice in play show this face."""

    event = "bid_made"
    quantity: Annotated[int, Meta(ge=1, le=MOST_DICE)]
    face: Annotated[int, Meta(ge=1, le=6)]


class Challenge(Move, frozen=True, tag="challenge"):
    """Doubt the last bid, and have the cups lifted."""

    event = "challenged"


class Claim(Struct, frozen=True, forbid_unknown_fields=True):
    seat: Seat
    quantity: int
    face: int


class Cup(Struct, frozen=True, forbid_unknown_fields=True):
    seat: Seat
    faces: tuple[int, ...]


@fact("liars_dice.cups_lifted")
class CupsLifted(Fact, frozen=True):
    cups: tuple[Cup, ...]
    bid: Claim
    challenger: Seat
    showing: int
    """The dice that show the face that was bid."""
    loser: Seat


class DiceHeld(Struct, frozen=True):
    seat: Seat
    dice: int


class State(Struct, frozen=True):
    stake: int
    players: tuple[DiceHeld, ...]
    turn: Seat
    cups: tuple[Cup, ...] = ()
    bids: tuple[Claim, ...] = ()
    lifted: CupsLifted | None = None

    @property
    def still_in(self) -> list[DiceHeld]:
        return [player for player in self.players if player.dice]

    @property
    def in_play(self) -> int:
        return sum([player.dice for player in self.players])


class LiarsDiceView(Struct, frozen=True):
    players: tuple[DiceHeld, ...]
    """In the order of play. A player with no dice is out."""
    dice_in_play: int
    cup: tuple[int, ...] | None
    """The viewer's own dice."""
    bids: tuple[Claim, ...]
    """This hand's, oldest first."""
    last_challenge: CupsLifted | None


class LiarsDice(Game[LiarsDiceOptions, State]):
    id = "liars_dice"
    name = "Liar's Dice"
    rules = (
        "Everyone throws five dice in secret. The opener bids that so many of all the dice show one face. Each player "
        "then bids more of that face, or challenges. The cups are lifted, and whoever was wrong gives up a die and opens "
        "the next hand. No face is wild. The last player with dice takes the pot."
    )
    players = range(2, MOST_PLAYERS + 1)
    options = LiarsDiceOptions
    view_type = LiarsDiceView
    playing_moves = (DiceBid, Challenge)
    # A hand with n dice has a throw for each player, at most n bids and a challenge, and leaves n − 1 dice.
    most_steps = sum(min(dice, MOST_PLAYERS) + dice + 1 for dice in range(2, MOST_DICE + 1))
    has_secrets = True

    def start(self, options: LiarsDiceOptions, start: Start) -> State:
        opener = next((seat for seat in start.seats if seat in start.house), start.seats[0])
        return State(options.stake, tuple(DiceHeld(seat, DICE_EACH) for seat in start.seats), opener)

    def awaits(self, state: State) -> Awaited:
        still_in = state.still_in
        if len(still_in) == 1:
            put_in = {player.seat: state.stake for player in state.players}
            return Pot(put_in, (still_in[0].seat,), state.players[-1].seat, "the last player with dice takes the pot")
        if len(state.cups) < len(still_in):
            thrower = still_in[len(state.cups)]
            return Throw(DIE, thrower.dice, thrower.seat, secret=True)
        return Turn((state.turn,))

    def thrown(self, state: State, faces: tuple[int, ...], tell: Tell) -> State:
        return replace(state, cups=(*state.cups, Cup(state.still_in[len(state.cups)].seat, faces)))

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        in_play = state.in_play
        if state.bids:
            last = state.bids[-1]
            yield Challenge()
            yield from (DiceBid(quantity, last.face) for quantity in range(last.quantity + 1, in_play + 1))
            return
        yield (default := DiceBid(in_play // 6 + 1, 6))
        bids = (DiceBid(quantity, face) for quantity in range(1, in_play + 1) for face in DIE.faces)
        yield from (bid for bid in bids if bid != default)

    def check(self, state: State, seat: Seat, move: Move) -> None:
        if not isinstance(move, DiceBid):
            if not state.bids:
                raise NOTHING_TO_CHALLENGE("Nobody has bid in this hand. Open it with a `bid`.")
            return
        if move.quantity > state.in_play:
            raise BID_TOO_HIGH(
                f"`quantity` can be at most {state.in_play}, the dice in play.",
                field="move.quantity",
                limit=state.in_play,
            )
        if state.bids:
            last = state.bids[-1]
            if move.face != last.face:
                raise WRONG_FACE(f"This hand is bid in one `face`, which is {last.face}.", field="move.face")
            if move.quantity <= last.quantity:
                raise BID_TOO_LOW(
                    f"Bid a `quantity` above {last.quantity}, or challenge.",
                    field="move.quantity",
                    limit=last.quantity + 1,
                )

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        if isinstance(move, DiceBid):
            return replace(
                state, bids=(*state.bids, Claim(seat, move.quantity, move.face)), turn=_next(state.players, seat)
            )
        bid = state.bids[-1]
        showing = sum([cup.faces.count(bid.face) for cup in state.cups])
        loser = bid.seat if showing < bid.quantity else seat
        tell(lifted := CupsLifted(state.cups, bid, seat, showing, loser))
        players = tuple(DiceHeld(player.seat, player.dice - (player.seat == loser)) for player in state.players)
        opener = _next(players, loser) if DiceHeld(loser, 0) in players else loser
        return State(state.stake, players, opener, lifted=lifted)

    def view(self, state: State, seat: Seat | None) -> LiarsDiceView:
        own = next((cup.faces for cup in state.cups if cup.seat == seat), None)
        return LiarsDiceView(state.players, state.in_play, own, state.bids, state.lifted)


def _next(players: tuple[DiceHeld, ...], seat: Seat) -> Seat:
    """The nearest player with dice on this seat's left."""
    return clockwise([player.seat for player in players if player.dice], seat)[0]


GAME = LiarsDice()
