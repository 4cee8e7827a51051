"""An ended round, step by step: the table after each move, and each draw worked out again."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.audit.logged_chance import derive
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.games.contract import Shuffle, Throw
from bryony_domain.house.players import Player
from bryony_domain.tables import draws
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import (
    RoundFact,
    RoundOpened,
    RoundSettled,
    RoundVoided,
    RoundWitnessed,
    Shuffled,
    Thrown,
)
from bryony_domain.tables.table import Sitter, Table
from bryony_domain.tables.view import TableView, view


class Step(Struct, frozen=True):
    events: list[Event[Fact]]
    """The opening, a move, a draw or the end, and then what the game told of it."""
    round: Round
    """As it stood after them."""


def steps(events: Sequence[Event[Fact]]) -> Iterator[Step]:
    """`events` are one round's, from its opening to its end at the latest."""
    opening, books = events[0], Books()
    opening.data.evolve(books, opening)
    step = Step([opening], books.rounds[opening.stream])
    for event in events[1:]:
        if isinstance(event.data, RoundFact):
            round = event.data.after(step.round, event)
        elif isinstance(event.data, RoundSettled | RoundVoided):
            settled = isinstance(event.data, RoundSettled)
            round = replace(step.round, phase="settled" if settled else "void", awaited=None, since=None)
        else:
            step.events.append(event)
            continue
        yield step
        step = Step([event], round)
    yield step


def seen(table: Table, opened: RoundOpened, step: Step, viewer: str | None) -> TableView:
    """The table at one step, through the one function that says what a viewer may see.

    A round's events name those who sat when it opened and those who entered. They hold no balances, so while betting
    is open no stakes are listed among the moves.
    """
    entered = step.round.players
    seats = {sitter.seat: sitter.player for sitter in opened.seats if sitter.player not in entered.values()} | entered
    sitters = tuple(Sitter(seat, player) for seat, player in sorted(seats.items()))
    table = replace(
        table, seats=sitters, status=opened.status, game_off=opened.game_off, position=step.events[-1].position
    )
    books = Books()
    for record in (table, *(Player(sitter.player) for sitter in sitters)):
        books.put(record)
    then = view(books, table, step.round, viewer)
    return replace(then, moves=[], more_moves=False) if then.phase == "betting" else then


class Recomputed(Struct, frozen=True):
    position: int
    draw: int
    """Its number in the round, from 0."""
    of: str
    """The die or wheel that was thrown, or `cards`."""
    player: str | None
    among: list[int | str]
    """The faces in ascending order, or the cards before the shuffle."""
    logged: list[int | str]
    derived: list[int | str] | None
    """What the seed gives; null for a recorded throw, which is the dealer's word."""
    agrees: bool | None


class RoundDraws(Struct, frozen=True):
    round: str
    commitment: str
    seed: str
    seed_matches: bool
    """Whether the SHA-256 of the seed is the commitment."""
    player_seeds: list[str]
    mix: str
    draws: list[Recomputed]
    witness: str | None = None
    """The key of the round's witness, if it had one."""
    share: bytes | None = None
    """The witness's signature for the round's bets. The `mix` holds it."""


def recompute(events: Sequence[Event[Fact]]) -> RoundDraws:
    """`events` are those of a round that has ended."""
    end = next(event.data for event in events if isinstance(event.data, RoundSettled | RoundVoided))
    seed, found = bytes.fromhex(end.seed), []
    walk = steps(events)
    round = next(walk).round
    for step in walk:
        event, asked = step.events[0], round.awaited
        if isinstance(event.data, Thrown | Shuffled) and isinstance(asked, Throw | Shuffle):
            logged = event.data.faces if isinstance(event.data, Thrown) else event.data.cards
            derived = (
                derive(round.draws_version, seed, round.mix, round.draws, asked) if round.chance == "seeded" else None
            )
            found.append(
                Recomputed(
                    position=event.position,
                    draw=round.draws,
                    of=asked.die.name if isinstance(asked, Throw) else "cards",
                    player=round.players[asked.seat] if isinstance(asked, Throw) and asked.seat else None,
                    among=[*asked.die.faces] if isinstance(asked, Throw) else [*asked.cards],
                    logged=[*logged],
                    derived=None if derived is None else [*derived],
                    agrees=None if derived is None else derived == logged,
                )
            )
        round = step.round
    matches = draws.commitment(seed) == round.commitment
    mix = round.mix or draws.mix(round.seeds)
    share = next((event.data.share for event in events if isinstance(event.data, RoundWitnessed)), None)
    return RoundDraws(
        round.id, round.commitment, end.seed, matches, [*round.seeds], mix.hex(), found, round.witness, share
    )
