"""What a manager does to a table: pause, close, reopen or change it, or switch its game off. Live rounds finish first."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType, field
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.games.catalogue import find_game
from bryony_domain.games.contract import Game
from bryony_domain.house.controls import Controls, change_controls, controls
from bryony_domain.house.roles import CLIENTS, MANAGERS, require
from bryony_domain.house.totals import count
from bryony_domain.house.upgrades import game_in_force
from bryony_domain.ledger.accounts import VAULT, AmountOrZero, Transfer, bank
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.access import find_own_table
from bryony_domain.tables.banks import require_banked, return_to_vault
from bryony_domain.tables.codes import GAME_OFF
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import RoundVoided, TableClosed
from bryony_domain.tables.roundless import ROUNDLESS
from bryony_domain.tables.seating import read_options, require_room_for_a_table, with_witness
from bryony_domain.tables.settlement import close_unless_playable, open_round, options_under, refund
from bryony_domain.tables.table import TABLE_IS, Status, Table, change_table, find_table
from bryony_domain.tables.witnesses import find_serving

GAME_ON = Refusal.declare("game_on", "The game is switched on already.")
SEAT_IN_USE = Refusal.declare("seat_in_use", "The new options would take away a seat that someone has.")


@fact("table.paused")
class TablePaused(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, status="paused")


@fact("table.resumed")
class TableResumed(Fact, frozen=True, omit_defaults=False):
    was: Status = "paused"

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, status="open")


@fact("table.closing")
class TableClosing(Fact, frozen=True, omit_defaults=False):
    """`table.closed` follows as soon as nothing is left in play."""

    was: Status = "open"

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, status="closing")


@fact("table.reopened")
class TableReopened(Fact, frozen=True):
    bank: AmountOrZero

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, status="open", game_off=False, last_round=None, closer=None)
        count(books, event)


def _require_status(table: Table, *allowed: Status) -> None:
    if table.status not in allowed:
        raise TABLE_IS[table.status](f"This table is {table.status}; it must be {' or '.join(allowed)}.")


@command(TablePaused, by=MANAGERS)
def pause(decision: Decision, paused: TablePaused) -> None:
    _require_status(find_table(decision.books, decision.stream), "open")
    decision.emit(paused)


@command(TableResumed, by=MANAGERS)
def resume(decision: Decision, _: TableResumed) -> None:
    table = find_table(decision.books, decision.stream)
    _require_status(table, "paused", "closing")
    decision.emit(TableResumed(table.status))


@command(TableClosing, by=MANAGERS | CLIENTS)
def close(decision: Decision, _: TableClosing) -> None:
    table = find_own_table(decision)
    _require_status(table, "open", "paused")
    decision.emit(TableClosing(table.status))
    if table.has_rounds:
        close_unless_playable(decision)
    else:
        ROUNDLESS[table.game].before_closing(decision)
        return_to_vault(decision)
        decision.emit(TableClosed(""))


@command(TableReopened, by=MANAGERS)
def reopen(decision: Decision, reopened: TableReopened) -> None:
    table = find_table(decision.books, decision.stream)
    _require_status(table, "closed")
    require_room_for_a_table(decision.books, table.game)
    require_banked(table.game, reopened.bank)
    if table.witness:
        find_serving(decision.books, table.witness)
    decision.emit(reopened, [Transfer(VAULT, bank(table.id), reopened.bank)])
    if table.has_rounds:
        open_round(decision, table.last_round)


@fact("table.changed")
class TableChanged(Fact, frozen=True):
    options: dict[str, Any]
    """A command names only those that it changes."""
    name: Annotated[str, Meta(max_length=200)] = ""
    version: int = 0
    """Of the game's rules that read the options."""
    seats: int = 0
    was: dict[str, Any] = field(default_factory=dict)
    """The name, the witness and the options that changed, as they were."""
    witness: str | UnsetType | None = UNSET
    """Given only if it changes, and null if the table is to have none."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, options=self.options, name=self.name, most_seats=self.seats)
        if books.house.rules >= 2 and self.was.keys() & {"idle_rounds", "idle_seconds"}:
            books.update(
                Table, event.stream, lambda table: replace(table, active=dict.fromkeys(table.active, event.at))
            )
        if self.witness is not UNSET:
            change_table(books, event, witness=self.witness)


@command(TableChanged, by=MANAGERS | CLIENTS)
def change(decision: Decision, asked: TableChanged) -> None:
    table = find_own_table(decision)
    game = ROUNDLESS.get(table.game) or game_in_force(decision.books, table.game)
    before = msgspec.to_builtins(options_under(game, table)) if isinstance(game, Game) else table.options
    witness = UNSET if asked.witness == table.witness else asked.witness
    given = with_witness(decision.books, witness or None, table.chance, before | asked.options)
    options, name = read_options(game, given), asked.name or table.name
    version = seats = 0
    if isinstance(game, Game):
        version, seats = game.version, max(game.entrants(msgspec.convert(options, game.options)))
    if beyond := [sitter.seat for sitter in table.seats if sitter.seat > seats]:
        raise SEAT_IN_USE(f"That would leave {seats} seats, and seat {beyond[-1]} is taken. Free it first.")
    was = {key: before.get(key) for key in sorted(options) if options[key] != before.get(key)}
    if witness is not UNSET:
        require(decision.actor, MANAGERS, "change a table's witness")
        was["witness"] = table.witness
    renamed = {"name": table.name} if name != table.name else {}
    decision.emit(TableChanged(options, name, version, seats, was | renamed, witness))
    # A round that nobody has entered gives way, or the next one to be played would still have the old options.
    round: Round | None = decision.books.rounds.get(table.id)
    if was and round is not None and not round.players:
        refund(decision, round, RoundVoided("options_changed"))


@fact("game.switched")
class GameSwitched(Fact, frozen=True):
    game: str
    on: bool

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def switched(before: Controls) -> Controls:
            off = set(before.games_off) - {self.game} if self.on else {*before.games_off, self.game}
            return replace(before, games_off=tuple(sorted(off)))

        change_controls(books, switched)


@fact("table.game_switched")
class TableGameSwitched(Fact, frozen=True):
    """Each table is told, so that its streams show the change and a bet need look at nothing but its table."""

    on: bool

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_table(books, event, game_off=not self.on)


@command(GameSwitched, by=MANAGERS)
def switch(decision: Decision, switched: GameSwitched) -> None:
    books, game = decision.books, find_game(switched.game)
    if switched.on != (game.id in controls(books).games_off):
        state = "on" if switched.on else "off"
        raise (GAME_ON if switched.on else GAME_OFF)(f"{game.name} is switched {state} already.")
    tables = sorted(table for table, round in books.rounds.items() if round.game.id == game.id)
    books.need(Table.kind, tables)
    decision.emit(switched, stream=HOUSE)
    for table in tables:
        decision.emit(TableGameSwitched(switched.on), stream=table)
