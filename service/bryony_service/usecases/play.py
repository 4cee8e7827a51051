"""Playing a round: moves, the close of betting, recorded throws and voids."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Fact
from bryony_domain.games.catalogue import find_game
from bryony_domain.house.roles import CLIENTS, DEALERS, MANAGERS, PLAYERS
from bryony_domain.tables.reading import read_move
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved, Result, RoundStarted, RoundVoided, Thrown
from bryony_domain.tables.table import find_table, require_rounds
from bryony_service.base.answers import Answer
from bryony_service.base.codes import ROUND_NOT_FOUND
from bryony_service.node.house import Done
from bryony_service.store.log import round_span
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Position, Reason, Strict
from bryony_service.writer.orders import Decider


class Played(Struct, gc=False, omit_defaults=True):
    position: int
    round: str | None
    """The round that the command fell in, which may have ended with it."""
    results: tuple[Result, ...] | None = None
    """Given only if it has."""


def _play(decider: Decider, table: str, command: Fact, expected: Expected) -> Played:
    first = decider.decide(table, command, expected)[0]
    return Played(decider.position, first.round, decider.results)


class MoveRequest(Strict, frozen=True):
    player: Id
    move: Raw
    seed: Annotated[str, Meta(max_length=64)] | None = None
    """The player's own share of the round's draws, while betting is open: up to 64 bytes of UTF-8, and public."""
    round: Id | None = None
    """If given, the move is refused in any other round."""
    step: Position | None = None
    """If given, the move is refused at any other step."""


@usecase(by=PLAYERS | DEALERS, direct=True)
async def make_move(call: Call, table: str, body: MoveRequest) -> Answer[Played]:
    """Make a move: any entry of the view's `moves`, or a bet of another amount.

    Name the `round` and `step` that you saw, and a move that arrives late is refused.
    """

    def work(decider: Decider) -> Played:
        round: Round | None = decider.books.rounds.get(table)
        game = round.game if round else find_game(require_rounds(find_table(decider.books, table)).game)
        moved = Moved(body.player, read_move(game, body.move), seed=body.seed)
        return _play(decider, table, moved, Expected(body.round, body.step))

    return await call.submit(work, player=body.player)


class DealRequest(Strict, frozen=True):
    round: Id | None = None


@usecase(by=DEALERS | CLIENTS, direct=True)
async def deal(call: Call, table: str, body: DealRequest) -> Answer[Played]:
    """Close the betting and start play."""
    return await call.submit(lambda decider: _play(decider, table, RoundStarted(), Expected(body.round)))


Faces = Annotated[tuple[Annotated[int, Meta(ge=0, le=1_000)], ...], Meta(max_length=16)]


class ThrowRequest(Strict, frozen=True):
    faces: Faces
    round: Id | None = None
    step: Position | None = None


@usecase(by=DEALERS, direct=True)
async def record_throw(call: Call, table: str, body: ThrowRequest) -> Answer[Played]:
    """At a recorded table, enter what the wheel or the dice showed."""
    return await call.submit(lambda decider: _play(decider, table, Thrown(body.faces), Expected(body.round, body.step)))


class VoidRequest(Strict, frozen=True):
    reason: Reason


@usecase(by=MANAGERS, power="open_tables")
async def void_round(call: Call, round: str, body: VoidRequest) -> Answer[Done]:
    """Refund a round that has not ended."""
    async with call.house.database.reading() as connection:
        span = await round_span(connection, call.house.name, round)
    if span is None:
        raise ROUND_NOT_FOUND(f"There is no round {round}.", id=round)
    return await call.command(
        span.table, RoundVoided("staff"), Expected(round), after=noting(call.house.name, body.reason)
    )
