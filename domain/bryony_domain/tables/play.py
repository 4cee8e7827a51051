"""A round in play: closing the betting, draws, and carrying on until somebody has to be waited for."""

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Fact
from bryony_domain.games.contract import Back, Ended, Move, Personal, Pot, Seat, Secret, Shuffle, Throw, ThrowNow
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import CASHIERS, CLIENTS, DEALERS, PLAYERS, TIMER, WITNESSES, require
from bryony_domain.ledger.pot import clockwise
from bryony_domain.ledger.refusals import Invalid, Refusal
from bryony_domain.tables.betting import may_stake
from bryony_domain.tables.codes import BETTING_CLOSED, BETTING_OPEN, IMPOSSIBLE_THROW, SEEDED_TABLE
from bryony_domain.tables.draws import Chance, share_text
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Drawn, Moved, RoundStarted, RoundWitnessed, Shuffled, Thrown
from bryony_domain.tables.settlement import settle
from bryony_domain.tables.table import find_live_table, find_table
from bryony_domain.tables.timers import default_move, require_due

BAD_SHARE = Invalid.declare("bad_share", "The `share` is not the signature of the round's witness for its bets.")
NO_SHARE_DUE = Refusal.declare("no_share_due", "The round does not wait for a witness.")
NO_THROW_DUE = Refusal.declare("no_throw_due", "The round waits for a player, not for the dealer.")
NOT_ENOUGH_PLAYERS = Refusal.declare("not_enough_players", "The game cannot be played by as many as have entered.")
WRONG_ROUND = Refusal.declare("wrong_round", "The table has moved on to another round.")
WRONG_STEP = Refusal.declare("wrong_step", "The round has moved on to another step.")


def current_round(decision: Decision) -> Round:
    """The table's live round, if it is the one that the command was meant for."""
    round: Round = decision.books.rounds[decision.stream]
    expected = decision.expected
    if expected.round is not None and expected.round != round.id:
        raise WRONG_ROUND(f"The table's `round` is now {round.id}.", field="round", id=round.id)
    if expected.step is not None and expected.step != round.step:
        raise WRONG_STEP(f"The round's `step` is now {round.step}.", field="step")
    return round


@command(RoundStarted, by=DEALERS | CASHIERS | PLAYERS | {TIMER})
def deal(decision: Decision, _: RoundStarted) -> None:
    books = decision.books
    recorded = find_live_table(books, decision.stream).chance == "recorded"
    # Whoever has just excluded or limited the one guest that an automatic deal was waiting for sets it going.
    if books.house.rules < 2 or not all_are_in(books, books.rounds[decision.stream], decision.at):
        require(decision.actor, DEALERS | CLIENTS | {TIMER})
        if recorded:
            require(decision.actor, DEALERS | {TIMER}, "close betting at a recorded table")
    round = current_round(decision)
    if round.phase != "betting":
        raise BETTING_CLOSED("Play has started already.")
    require_due(decision, round)
    if not round.playable:
        allowed = round.game.entrants(round.options)
        wanted = f"{allowed[0]} or more" if isinstance(allowed, range) else " or ".join(map(str, allowed))
        raise NOT_ENOUGH_PLAYERS(
            f"This table plays with {wanted}; {len(round.players)} entered.",
            needed=min([n for n in allowed if n > len(round.players)], default=allowed[0]),
            available=len(round.players),
        )
    _start(decision, round)


def all_are_in(books: Books, round: Round, at: str) -> bool:
    """Whether a table that deals by itself waits for nobody. From version 2, it waits for no one who may not stake."""
    if not (round.options.auto_deal and round.phase == "betting" and round.playable):
        return False
    out = [sitter for sitter in find_table(books, round.table).seats if sitter.seat not in round.players]
    return not out or (books.house.rules >= 2 and not any(may_stake(books, round, sitter, at) for sitter in out))


def deal_if_all_are_in(decision: Decision) -> None:
    round: Round = decision.books.rounds[decision.stream]
    if all_are_in(decision.books, round, decision.at):
        _start(decision, round)


def _start(decision: Decision, round: Round) -> None:
    dealer = max(round.players) if round.dealer is None else clockwise(round.players, round.dealer)[0]
    house = (seat for seat, player in sorted(round.players.items()) if find_player(decision.books, player).house)
    decision.emit(RoundStarted(dealer, tuple(house)), round=round.id)
    carry_on(decision)


@command(RoundWitnessed, by=WITNESSES)
def take_share(decision: Decision, witnessed: RoundWitnessed) -> None:
    find_live_table(decision.books, decision.stream)
    round = current_round(decision)
    if not round.awaiting_witness:
        raise NO_SHARE_DUE("A round takes one share, once its betting has closed, and only if it has a witness.")
    text = share_text(witnessed.origin, round.id, witnessed.digest)
    if not decision.chance.signatures.signed(round.witness, text, witnessed.share):
        raise BAD_SHARE(
            f"This `share` is not the signature of {round.witness} for the events of {round.id}.", field="share"
        )
    decision.emit(witnessed, round=round.id)
    carry_on(decision)


@command(Thrown, by=DEALERS)
def record_throw(decision: Decision, thrown: Thrown) -> None:
    if find_live_table(decision.books, decision.stream).chance != "recorded":
        raise SEEDED_TABLE("This table draws from its seed. Only a recorded table takes throws.")
    round = current_round(decision)
    if round.phase == "betting":
        raise BETTING_OPEN("Deal first: that closes the betting.")
    throw = round.awaited
    if not isinstance(throw, Throw):
        raise NO_THROW_DUE("The round waits for the players in `to_move`, not for a throw.")
    require_faces(throw, thrown.faces)
    _draw(decision, round, Thrown(thrown.faces, throw.die.name, round.draws, throw.seat))
    carry_on(decision)


def require_faces(throw: Throw, faces: tuple[int, ...]) -> None:
    if len(faces) != throw.count or not set(faces) <= set(throw.die.faces):
        possible = ", ".join(map(str, throw.die.faces))
        raise IMPOSSIBLE_THROW(f"`faces` must hold exactly {throw.count}, each one of: {possible}.", field="faces")


def carry_on(decision: Decision, timed_out: int | None = None) -> None:
    """Do all that needs nobody: draws, the defaults of whoever is away or `timed_out` at this step, and settlement."""
    while True:
        round: Round = decision.books.rounds[decision.stream]
        awaited = round.awaited
        if isinstance(awaited, Ended | Pot):
            settle(decision, round, awaited)
            return
        if isinstance(awaited, Shuffle):
            cards = decision.chance.shuffle(round, awaited.cards)
            _draw(decision, round, Shuffled(cards, round.draws, _blind(decision, round)))
        elif waiting := round.to_move:
            absent = [seat for seat in waiting if round.step == timed_out or round.away(seat)]
            if not absent:
                return
            make_move(decision, round, absent[0], default_move(round, absent[0]), automatic=True)
        elif isinstance(awaited, Throw) and round.chance == "seeded":
            _throw(decision, round, awaited)
        else:
            return


def make_move(decision: Decision, round: Round, seat: Seat, move: Move, automatic: bool = False) -> None:
    """Record a legal move in play, and what follows from it."""
    game = round.game
    the_games_own = not isinstance(move, ThrowNow | Back)
    blind = _blind(decision, round) if the_games_own and game.hides(round.state, move) else None
    moved = Moved(round.players[seat], move, seat, automatic=automatic, blind=blind)
    decision.emit(moved, round=round.id, type=f"{game.id}.{move.event}")
    if the_games_own:
        # The event has moved the round on. Playing the move again, on the state before it, records what the game tells.
        game.play(round.state, seat, move, lambda fact: _tell(decision, round, fact))
    elif isinstance(move, ThrowNow):
        assert isinstance(round.awaited, Throw)
        _throw(decision, round, round.awaited)


def _throw(decision: Decision, round: Round, throw: Throw) -> None:
    faces = decision.chance.throw(round, throw)
    blind = _blind(decision, round) if throw.secret else None
    _draw(decision, round, Thrown(faces, throw.die.name, round.draws, throw.seat, blind))


def _draw(decision: Decision, round: Round, drawn: Drawn) -> None:
    decision.emit(drawn, round=round.id)
    drawn.outcome(round, lambda fact: _tell(decision, round, fact))


def _tell(decision: Decision, round: Round, fact: Fact) -> None:
    if isinstance(fact, Secret):
        fact = replace(fact, blind=_blind(decision, round))
    elif isinstance(fact, Personal):
        fact = replace(fact, player=round.players[fact.seat])
    decision.emit(fact, round=round.id)


def _blind(decision: Decision, round: Round) -> str:
    chance: Chance = decision.chance
    return chance.blind(round, decision.books.position + 1)
