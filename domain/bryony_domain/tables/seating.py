"""Opening a table, sitting down and retiring."""

from typing import Any

import msgspec
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.games.catalogue import AnyGame
from bryony_domain.house.controls import controls
from bryony_domain.house.limits import require_welcome
from bryony_domain.house.players import Player, find_player
from bryony_domain.house.powers import require_budget, require_power
from bryony_domain.house.roles import CLIENTS, DEALERS, MANAGERS, PLAYERS, require, require_own
from bryony_domain.house.upgrades import game_in_force
from bryony_domain.ledger.accounts import MAX_AMOUNT, VAULT, Transfer, bank
from bryony_domain.ledger.codes import BAD_ID, INVALID_REQUEST
from bryony_domain.ledger.refusals import Invalid, Refusal, field_in
from bryony_domain.tables.access import require_invited
from bryony_domain.tables.banks import require_banked
from bryony_domain.tables.codes import GAME_OFF
from bryony_domain.tables.idle_seats import idle_sitters
from bryony_domain.tables.play import deal_if_all_are_in
from bryony_domain.tables.round import Round
from bryony_domain.tables.roundless import ROUNDLESS, RoundlessKind
from bryony_domain.tables.settlement import open_round
from bryony_domain.tables.table import SeatFreed, SeatTaken, Table, TableOpened, find_live_table, require_seat
from bryony_domain.tables.timers import WITNESS_SECONDS
from bryony_domain.tables.witnesses import find_serving

ALREADY_SEATED = Refusal.declare("already_seated", "The player has a seat here.")
NOT_RECORDABLE = Invalid.declare("not_recordable", "The game has no wheel or open dice for a dealer to record.")
STAKE_IN_PLAY = Refusal.declare("stake_in_play", "A player cannot leave a round that they are in.")
STAKE_TOO_HIGH = Invalid.declare(
    "stake_too_high", "The table's `stake` is so high that entering would pass the limit on an amount."
)
TABLE_FULL = Refusal.declare("table_full", "Every seat is taken.")
TOO_MANY_TABLES = Refusal.declare("too_many_tables", "The house has too many open tables.")

MAX_OPEN_TABLES = 10_000

# A real wheel keeps its dealer's time, not ours.
_UNTIMED = {"betting_seconds": None, "move_seconds": None}


def read_options(game: AnyGame | RoundlessKind, given: dict[str, Any]) -> dict[str, Any]:
    """All of a table's options, with the defaults written out, so that a later release cannot change them."""
    try:
        options = msgspec.convert(given, game.options)
    except msgspec.ValidationError as error:
        known = ", ".join(game.options.__struct_fields__)
        cause = str(error).replace("`$", "`$.options")
        raise INVALID_REQUEST(
            f"{cause}. The `options` of {game.id} are: {known}.", field=field_in(str(error), within="options")
        ) from None
    if not isinstance(game, RoundlessKind) and game.hold(options) > MAX_AMOUNT:
        raise STAKE_TOO_HIGH(
            f"Entering would hold {game.hold(options)}; lower `stake` to hold at most {MAX_AMOUNT}.",
            field="options.stake",
            limit=MAX_AMOUNT,
        )
    written: dict[str, Any] = msgspec.to_builtins(options)
    return written


def with_witness(books: Books, witness: str | None, chance: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options of a table that is to draw with this witness, if it may."""
    if witness is None:
        return options
    if chance != "seeded":
        raise INVALID_REQUEST(
            "Only a table whose `chance` is seeded can have a `witness`: no other draws by itself.", field="witness"
        )
    find_serving(books, witness)
    return options if "witness_seconds" in options else options | {"witness_seconds": WITNESS_SECONDS}


def require_room_for_a_table(books: Books, game: str) -> None:
    if game in controls(books).games_off:
        raise GAME_OFF(f"The house has switched {game} off. Switch it on first.")
    open_now = sum(table.status != "closed" for table in books.every(Table)) if game in ROUNDLESS else len(books.rounds)
    if open_now >= MAX_OPEN_TABLES:
        raise TOO_MANY_TABLES(
            f"A house has at most {MAX_OPEN_TABLES} open tables; close one first.", limit=MAX_OPEN_TABLES
        )


@command(TableOpened, by=MANAGERS | CLIENTS)
def open_table(decision: Decision, opened: TableOpened) -> None:
    client = require_power(decision.books, decision.actor, "open_tables")
    if opened.game in ROUNDLESS or opened.chance != "seeded":
        require(decision.actor, MANAGERS, "open any table but a seeded one")
    if kind := ROUNDLESS.get(opened.game):
        if opened.invited:
            raise INVALID_REQUEST(f"A table of the kind `{kind.id}` has no seats, so no `invited`.", field="invited")
        require_banked(kind.id, opened.bank)
        options = read_options(kind, with_witness(decision.books, opened.witness, "recorded", opened.options))
        # Nothing is drawn at such a table: all that it wins is somebody's word.
        _open(decision, TableOpened(kind.id, opened.name or kind.name, "recorded", options, opened.bank))
        return
    game = game_in_force(decision.books, opened.game)
    given = with_witness(decision.books, opened.witness, opened.chance, opened.options)
    options = read_options(game, _UNTIMED | given if opened.chance == "recorded" else given)
    if opened.chance == "recorded" and not game.recordable:
        raise NOT_RECORDABLE(
            f"{game.name} has nothing that a dealer could record; `chance` must be seeded.", field="chance"
        )
    decision.books.need(Player.kind, opened.invited or ())
    invited = opened.invited and tuple(find_player(decision.books, id).id for id in dict.fromkeys(opened.invited))
    require_budget(decision.books, client, opened.bank)
    name = opened.name or game.name
    _open(decision, replace(opened, name=name, options=options, version=game.version, client=client, invited=invited))
    open_round(decision)


def _open(decision: Decision, opened: TableOpened) -> None:
    table = decision.stream
    require_room_for_a_table(decision.books, opened.game)
    if not table.startswith("tbl_") or decision.books.get(Table, table):
        raise BAD_ID("A table needs a new id that starts with tbl_.")
    decision.emit(opened, [Transfer(VAULT, bank(table), opened.bank)])


@command(SeatTaken, by=DEALERS | PLAYERS)
def sit(decision: Decision, taken: SeatTaken) -> None:
    require_own(decision.actor, taken.player)
    table = find_live_table(decision.books, decision.stream)
    require_welcome(find_player(decision.books, taken.player), decision.at)
    require_invited(table, taken.player)
    if (seat := table.seat_of(taken.player)) is not None:
        raise ALREADY_SEATED(f"{taken.player} has seat {seat} at this table.")
    round: Round = decision.books.rounds[table.id]
    seats = max(round.game.entrants(round.options))
    seats = min(seats, table.most_seats or seats)
    if len(table.seats) >= seats:
        idle = next(iter(idle_sitters(decision.books, table, round, decision.at)), None)
        if idle is None:
            raise TABLE_FULL(f"All {seats} seats are taken.", limit=seats)
        decision.emit(SeatTaken(taken.player, idle.seat))
        decision.emit(SeatFreed(idle.player, idle.seat, "idle"))
        return
    free = set(range(1, seats + 1)) - {sitter.seat for sitter in table.seats}
    decision.emit(SeatTaken(taken.player, min(free)))


@command(SeatFreed, by=DEALERS | PLAYERS)
def retire(decision: Decision, freed: SeatFreed) -> None:
    require_own(decision.actor, freed.player)
    table = find_live_table(decision.books, decision.stream)
    seat = require_seat(table, freed.player)
    if seat in decision.books.rounds[table.id].players:
        raise STAKE_IN_PLAY("Nobody leaves a live round. Withdraw while betting is open, or wait for its end.")
    decision.emit(SeatFreed(freed.player, seat))
    deal_if_all_are_in(decision)
