"""A table as one viewer may see it. Every route, page and stream gets its picture of a table from here."""

from itertools import islice
from typing import Any, Literal

from msgspec import Struct, field

from bryony_domain.core.books import Books
from bryony_domain.games.catalogue import find_game
from bryony_domain.games.contract import Move, Throw, Wager
from bryony_domain.games.options import Options
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import AUDITORS, DEALERS, PLAYERS, Actor, require, require_own
from bryony_domain.ledger.accounts import purse
from bryony_domain.tables.access import require_invited
from bryony_domain.tables.moves import legal_moves
from bryony_domain.tables.round import Phase, Round
from bryony_domain.tables.round_events import LastResult, TableResult
from bryony_domain.tables.settlement import options_under
from bryony_domain.tables.table import ChanceKind, Status, Table, require_rounds
from bryony_domain.tables.timers import deadline

MOVES_LISTED = 200


class SeatView(Struct, frozen=True):
    seat: int
    player: str


class Awaiting(Struct, frozen=True):
    """The throw that a recorded table waits for its dealer to enter."""

    player: str | None
    """Whose throw it is; null for the house's."""
    of: str
    count: int
    faces: tuple[int, ...]


class TableView(Struct, frozen=True, kw_only=True):
    id: str
    game: str
    name: str
    chance: ChanceKind
    options: Options
    status: Status
    game_off: bool
    round: str | None
    """Null at a closed table, as is the commitment."""
    step: int
    """Counts the round's turns and throws. Bets leave it alone."""
    phase: Phase | Literal["closed"]
    commitment: str | None
    """The SHA-256 of the round's secret seed, in hex."""
    deadline: str | None
    """When the betting or the move times out."""
    clock_stopped: bool
    seats: list[SeatView]
    stakes: list[Wager]
    to_move: list[str]
    """The players whom play waits for."""
    away: list[str]
    """The players whose defaults are played at once."""
    awaiting: Awaiting | None
    viewer: str | None = field(name="as")
    state: Any
    """The game as this viewer may see it."""
    moves: list[Move]
    """The viewer's legal moves, ready to send. Bets are at the minimum, and in play the default is first."""
    more_moves: bool
    """Whether there are more legal moves than are listed."""
    last_round: str | None
    position: int
    witness: str | None = None
    """The key of the witness whose share the round's draws need."""
    awaiting_witness: bool = False
    """Betting has closed, and nothing happens until the witness signs. At the `deadline` the round is void."""
    last_result: LastResult | None = None
    balance: int | None = None
    """The viewer's. Null for a spectator, and for a dealer."""
    reset: bool = False
    """In a stream: the reader was too far behind, and views before this one were left out."""


def viewer_for(books: Books, actor: Actor, table: Table, asked: str | None) -> str | None:
    """The player through whose eyes this actor looks, or None for a spectator."""
    require_rounds(table)
    if actor.player is not None:
        require_invited(table, actor.player)
    if asked is None:
        return actor.player
    # Games that can be recorded have no secrets, and the dealer needs the players' moves.
    require(actor, PLAYERS if table.chance == "seeded" else PLAYERS | DEALERS | AUDITORS, "see as a player here")
    require_own(actor, asked)
    return find_player(books, asked).id


def last_result(books: Books, table: str) -> LastResult | None:
    found = books.get(TableResult, table)
    return found.last if found else None


def state_for(table: Table, round: Round | None, viewer: str | None) -> Any:
    if round is None or round.state is None:
        return {}
    seat = table.seat_of(viewer) if viewer else None
    return round.game.view(round.state, seat if seat in round.players else None)


def view(
    books: Books,
    table: Table,
    round: Round | None,
    viewer: str | None,
    not_before: str = "",
    now: str = "",
    result: LastResult | None = None,
    with_balance: bool = False,
) -> TableView:
    """`table`, `round` and `result` may be from the past. The books say only what the viewer has, and can afford, now."""
    balance = books.balance(purse(viewer)) if viewer and with_balance else None
    if round is None:
        return _closed(require_rounds(table), viewer, result, balance)
    seat = table.seat_of(viewer) if viewer else None
    at = max(now, books.at)  # A self-exclusion runs out with no event to say so.
    moves = list(islice(legal_moves(books, round, seat, viewer, at), MOVES_LISTED + 1)) if seat and viewer else []
    return TableView(
        id=table.id,
        game=table.game,
        name=table.name,
        chance=round.chance,
        options=round.options,
        status=table.status,
        game_off=table.game_off,
        round=round.id,
        step=round.step,
        phase=round.phase,
        commitment=round.commitment,
        deadline=deadline(round, not_before),
        clock_stopped=round.clock_stopped,
        seats=[SeatView(sitter.seat, sitter.player) for sitter in table.seats],
        stakes=list(round.wagers.values()),
        to_move=[round.players[seat] for seat in round.to_move],
        away=[player for seat, player in sorted(round.players.items()) if round.away(seat)],
        awaiting=_awaiting(round),
        viewer=viewer,
        state=state_for(table, round, viewer),
        moves=moves[:MOVES_LISTED],
        more_moves=len(moves) > MOVES_LISTED,
        last_round=round.last_round,
        position=max(table.position, round.position),
        witness=round.witness,
        awaiting_witness=round.awaiting_witness,
        last_result=result,
        balance=balance,
    )


def _closed(table: Table, viewer: str | None, result: LastResult | None, balance: int | None) -> TableView:
    return TableView(
        id=table.id,
        game=table.game,
        name=table.name,
        chance=table.chance,
        options=options_under(find_game(table.game), table),
        status="closed",
        game_off=False,
        round=None,
        step=0,
        phase="closed",
        commitment=None,
        deadline=None,
        clock_stopped=False,
        seats=[],
        stakes=[],
        to_move=[],
        away=[],
        awaiting=None,
        viewer=viewer,
        state={},
        moves=[],
        more_moves=False,
        last_round=table.last_round,
        position=table.position,
        last_result=result,
        balance=balance,
    )


def _awaiting(round: Round) -> Awaiting | None:
    throw = round.awaited
    if round.chance != "recorded" or not isinstance(throw, Throw):
        return None
    return Awaiting(round.players[throw.seat] if throw.seat else None, throw.die.name, throw.count, throw.die.faces)
