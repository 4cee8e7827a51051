"""The events of a round, and what each does to it."""

from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeVar, Union

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.events import Event, Fact, fact, register
from bryony_domain.games.catalogue import EDITIONS, AnyGame, find_game
from bryony_domain.games.contract import (
    Back,
    Item,
    Move,
    Seat,
    Tell,
    ThrowNow,
    Turn,
    Wager,
    Withdraw,
    illegal_move,
)
from bryony_domain.house.players import count_winnings
from bryony_domain.house.recorded_wins import count_recorded_win
from bryony_domain.house.totals import count
from bryony_domain.tables.draws import mix, mix_with_share
from bryony_domain.tables.idle_seats import note_play
from bryony_domain.tables.round import LiveRound, Round, spot
from bryony_domain.tables.table import ChanceKind, Sitter, Status, Table, change_table


def untold(fact: Fact) -> None:
    """A `Tell` that records nothing, for working out a state: what a game tells has events of its own."""


class RoundFact(Fact, frozen=True):
    """A fact that changes its round. `after` needs no books, so a round can be replayed from its own events."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.set_round(event.stream, self.after(books.rounds[event.stream], event))

    def after(self, round: Round, event: Event[Any]) -> Round:
        raise NotImplementedError


@fact("round.opened")
class RoundOpened(Fact, frozen=True):
    """Restates all that the round inherits, so that it can be replayed from its own events alone."""

    game: str
    version: int
    draws: int
    chance: ChanceKind
    options: dict[str, Any]
    salt: str
    commitment: str
    seats: tuple[Sitter, ...] = ()
    last_round: str | None = None
    last_dealer: Seat | None = None
    prisoners: tuple[Wager, ...] = ()
    prisoners_from: str | None = None
    clock_stopped: bool = False
    status: Status = "open"
    game_off: bool = False
    rules: int = 1
    """The version of the house's rules, as `version` is of the game's and `draws` of the draws."""
    witness: str | None = None
    """The key whose share the round's draws will need."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        round = self.begin(event)
        books.set_round(event.stream, round)
        books.put(LiveRound(event.stream, round.id, event.position))

    def begin(self, event: Event[Any]) -> Round:
        assert event.round is not None
        game = find_game(self.game, self.version)
        held = {prisoner.seat for prisoner in self.prisoners}
        return Round(
            id=event.round,
            table=event.stream,
            game=game,
            options=msgspec.convert(self.options, game.options),
            chance=self.chance,
            salt=self.salt,
            commitment=self.commitment,
            position=event.position,
            last_round=self.last_round,
            dealer=self.last_dealer,
            players={sitter.seat: sitter.player for sitter in self.seats if sitter.seat in held},
            wagers={spot(prisoner): prisoner for prisoner in self.prisoners},
            staked=sum(prisoner.amount for prisoner in self.prisoners),
            since=event.at if self.prisoners else None,
            prisoners_from=self.prisoners_from,
            clock_stopped=self.clock_stopped,
            rules=self.rules,
            draws_version=self.draws,
            witness=self.witness,
        )


M = TypeVar("M", bound=Move, covariant=True)


class Moved(RoundFact, Generic[M], frozen=True):
    """A player's move. The event's type names the game and the move, as in `roulette.bet_placed`."""

    player: str
    move: M
    seat: Seat = 0
    seed: str | None = None
    automatic: bool = False
    blind: str | None = None

    def after(self, round: Round, event: Event[Any]) -> Round:
        if round.phase == "betting":
            return self._in_betting(round, event)
        missed = round.missed
        if self.automatic or self.seat in missed:
            missed = missed | {self.seat: missed.get(self.seat, 0) + 1 if self.automatic else 0}
        if isinstance(self.move, ThrowNow | Back):
            return replace(round, missed=missed, position=event.position)
        state = round.game.play(round.state, self.seat, own_move(round.game, self.move), untold)
        together = isinstance(round.awaited, Turn) and round.awaited.together
        return replace(
            round,
            state=state,
            awaited=round.game.awaits(state),
            step=round.step + (not together),
            since=round.since if together else event.at,
            missed=missed,
            position=event.position,
        )

    def _in_betting(self, round: Round, event: Event[Any]) -> Round:
        if type(self.move) is Withdraw:
            wagers = {at: wager for at, wager in round.wagers.items() if wager.seat != self.seat or wager.prisoner}
            players = {wager.seat: round.players[wager.seat] for wager in wagers.values()}
            staked = sum(wager.amount for wager in wagers.values())
        else:
            wager = round.game.wager(round.options, self.seat, own_move(round.game, self.move))
            staked = round.staked + wager.amount
            at = spot(wager)
            wagers = round.wagers.copy()
            wagers[at] = replace(wager, amount=wager.amount + wagers[at].amount) if at in wagers else wager
            players = round.players if self.seat in round.players else round.players | {self.seat: self.player}
        moves = round.betting_moves.copy()
        moves[self.player] = moves.get(self.player, 0) + 1
        return replace(
            round,
            wagers=wagers,
            players=players,
            staked=staked,
            betting_moves=moves,
            seeds=round.seeds if self.seed is None else (*round.seeds, self.seed),
            since=round.since or event.at,
            position=event.position,
        )


@cache
def move_types(game: AnyGame) -> tuple[type[Move], ...]:
    """Every move that a table of this game reads."""
    return *game.betting_moves, Withdraw, *game.playing_moves, Back


def own_move(game: AnyGame, move: Move) -> Move:
    """A move as this version of its game knows it. A line of the log does not say which version's class to use."""
    if type(move) in game.betting_moves or type(move) in move_types(game):
        return move
    try:
        own: Move = msgspec.convert(msgspec.to_builtins(move), Union[move_types(game)])  # noqa: UP007
    except msgspec.ValidationError:
        raise illegal_move() from None
    return own


def register_moves(game: AnyGame) -> None:
    for move in move_types(game):
        register(f"{game.id}.{move.event}", Moved[move])  # type: ignore[valid-type]


for _game in EDITIONS:
    register_moves(_game)


def _count_idle(books: Books, event: Event[Any]) -> None:
    """Counted as betting closes, so that nobody is blamed for a round that they had no chance to enter."""
    round: Round = books.rounds[event.stream]

    def counted(table: Table) -> Table:
        seats = (replace(sitter, idle=0 if sitter.seat in round.players else sitter.idle + 1) for sitter in table.seats)
        return replace(table, seats=tuple(seats))

    if round.options.idle_rounds is not None:
        books.update(Table, event.stream, counted)


@fact("round.started")
class RoundStarted(RoundFact, frozen=True):
    """Betting has closed. Play begins at once, unless the round has a witness."""

    dealer: Seat = 0
    house: tuple[Seat, ...] = ()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        _count_idle(books, event)

    def after(self, round: Round, event: Event[Any]) -> Round:
        closed = replace(
            round,
            phase="playing",
            dealer=self.dealer,
            house=frozenset(self.house),
            mix=mix(round.seeds),
            awaiting_witness=round.witness is not None,
            since=event.at,
            position=event.position,
        )
        state = closed.first_state()
        return replace(closed, state=state, awaited=None if round.witness else round.game.awaits(state))


@fact("round.witnessed")
class RoundWitnessed(RoundFact, frozen=True):
    """The witness has signed for the round's bets, and play begins.

    The rules know neither the `origin` nor leaf hashes. The service and an auditor hold both against the log.
    """

    origin: Annotated[str, Meta(max_length=200)]
    digest: Annotated[bytes, Meta(min_length=32, max_length=32)]
    share: Annotated[bytes, Meta(min_length=64, max_length=64)]

    def after(self, round: Round, event: Event[Any]) -> Round:
        return replace(
            round,
            awaiting_witness=False,
            mix=mix_with_share(round.mix, self.share),
            awaited=round.game.awaits(round.state),
            since=event.at,
            position=event.position,
        )


class Drawn(RoundFact, frozen=True):
    def outcome(self, round: Round, tell: Tell) -> Any:
        """The game's state after this draw."""
        raise NotImplementedError

    def after(self, round: Round, event: Event[Any]) -> Round:
        state = self.outcome(round, untold)
        return replace(
            round,
            state=state,
            awaited=round.game.awaits(state),
            draws=round.draws + 1,
            step=round.step + isinstance(self, Thrown),
            since=event.at,
            faces=self.faces if isinstance(self, Thrown) and self.blind is None else round.faces,
            recorded_by=event.actor if round.chance == "recorded" else None,
            position=event.position,
        )


@fact("draw.thrown")
class Thrown(Drawn, frozen=True):
    """A spin or a throw, by a seat or by the house."""

    faces: tuple[int, ...]
    of: str = ""
    draw: int | None = None
    seat: Seat | None = None
    blind: str | None = None

    def outcome(self, round: Round, tell: Tell) -> Any:
        return round.game.thrown(round.state, self.faces, tell)


@fact("draw.shuffled")
class Shuffled(Drawn, frozen=True):
    cards: tuple[str, ...]
    draw: int
    blind: str

    def outcome(self, round: Round, tell: Tell) -> Any:
        return round.game.shuffled(round.state, self.cards, tell)


class Result(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    player: str
    seat: Seat
    net: int
    items: tuple[Item, ...]
    house: bool = False


class LastResult(Struct, frozen=True):
    """How the last round that anyone entered ended."""

    round: str
    position: int
    """Of its end."""
    phase: Literal["settled", "void"]
    faces: tuple[int, ...] | None
    """Of its last open spin or throw, if it had one."""
    results: tuple[Result, ...]
    corrected: bool = False


@record("table_result")
class TableResult(Record, frozen=True):
    """Its id is the table's. It is apart from the `Table`, which is written far more often."""

    last: LastResult


def _end(books: Books, event: Event[Any], phase: Literal["settled", "void"]) -> None:
    round: Round = books.rounds[event.stream]
    if event.data.results and books.house.rules >= 2:
        books.put(
            TableResult(event.stream, LastResult(round.id, event.position, phase, round.faces, event.data.results))
        )
    note_play(books, event, round)
    books.set_round(event.stream, replace(round, phase=phase, awaited=None, since=None, position=event.position))


@fact("round.settled")
class RoundSettled(Fact, frozen=True):
    """Restates what the edge accounts need, so that they can be kept from these events alone."""

    game: str
    version: int
    options: dict[str, Any]
    day: str
    seed: str
    results: tuple[Result, ...]
    recorded_by: str | None = None

    @property
    def rake(self) -> int:
        """Without the fees, which go to the same account but are won by chance."""
        return sum([item.rake for result in self.results for item in result.items])

    def evolve(self, books: Books, event: Event[Any]) -> None:
        _end(books, event, "settled")
        count(books, event, rounds=1, rake=self.rake)
        for result in self.results:
            count_winnings(books, event, result.player, result.net)
            if self.recorded_by:
                count_recorded_win(books, result.player, self.recorded_by, result.net)


@fact("round.voided")
class RoundVoided(Fact, frozen=True):
    cause: Literal["staff", "not_enough_players", "rewind", "table_closed", "options_changed", "no_witness"]
    seed: str = ""
    draws: int = 0
    """How many draws had been made: a void after one deserves a second look."""
    results: tuple[Result, ...] = ()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        _end(books, event, "void")
        if self.cause == "not_enough_players":
            _count_idle(books, event)
        # A round that gives way before anyone has entered it is no void to report.
        if self.results or self.cause not in ("table_closed", "options_changed"):
            count(books, event, voids=1)


@fact("table.closed")
class TableClosed(Fact, frozen=True):
    """It takes the place of the next round's opening."""

    last_round: str
    """Empty at a table that has no rounds."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, status="closed", last_round=self.last_round or None)
        if self.last_round:
            books.set_round(event.stream, None)
            books.remove(LiveRound, event.stream)
