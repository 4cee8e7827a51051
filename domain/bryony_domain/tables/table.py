"""A table: its game, its options and who sits where. What happens in play belongs to its rounds."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.players import Player
from bryony_domain.house.powers import spend
from bryony_domain.house.totals import count
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.refusals import NotFound, Refusal

NOT_SEATED = Refusal.declare("not_seated", "The player has no seat here.")
NO_ROUNDS = Refusal.declare("no_rounds", "The table keeps only a book: it has no seats, rounds or view.")
TABLE_NOT_FOUND = NotFound.declare("table_not_found", "There is no such table.")

MAX_INVITED = 200

ChanceKind = Literal["seeded", "recorded"]
Status = Literal["open", "paused", "closing", "closed"]
TABLE_IS = {
    status: Refusal.declare(f"table_{status}", f"The table is {status}, which does not allow this.")
    for status in get_args(Status)
}


class Sitter(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    seat: int
    player: str
    idle: int = 0
    """The rounds in a row whose betting has closed without them."""


class Closer(Struct, frozen=True):
    position: int
    amount: int


@record("table")
class Table(Record, frozen=True):
    game: str
    name: str
    chance: ChanceKind
    options: dict[str, Any]
    """Those of its next round."""
    position: int
    """Its last event outside any round."""
    seats: tuple[Sitter, ...] = ()
    status: Status = "open"
    game_off: bool = False
    most_seats: int | None = None
    """Under options that have been changed, which the live round may not have yet."""
    last_round: str | None = None
    """Of a closed table, which has no live round to name it."""
    witness: str | None = None
    """The id of the one that its next round draws with."""
    closer: Closer | None = None
    """The latest count of a counted table's tray."""
    recount_due: bool = False
    """A count of it has been reversed, and none made since."""
    client: str | None = None
    """The one that opened it."""
    invited: tuple[str, ...] | None = None
    """If it is private, the players who may sit at it."""
    active: dict[str, str] = field(default_factory=dict)
    """When each sitter sat down or, at a table that frees idle seats, last ended a round."""

    @property
    def has_rounds(self) -> bool:
        """Whether a game of the catalogue is played here. If not, it is of a `RoundlessKind`."""
        return self.game in GAMES

    def seat_of(self, player: str) -> int | None:
        for sitter in self.seats:
            if sitter.player == player:
                return sitter.seat
        return None


def find_table(books: Books, id: str) -> Table:
    table = books.get(Table, id)
    if table is None:
        raise TABLE_NOT_FOUND(f"There is no table {id}.", id=id)
    return table


def find_open_table(books: Books, id: str) -> Table:
    """It may be paused or closing."""
    table = find_table(books, id)
    if table.status == "closed":
        raise TABLE_IS["closed"]("This table is closed. A manager can reopen it.")
    return table


def require_rounds(table: Table) -> Table:
    if not table.has_rounds:
        raise NO_ROUNDS(f"A table of the kind `{table.game}` has no seats, rounds or view.")
    return table


def find_live_table(books: Books, id: str) -> Table:
    """A table with a live round."""
    return find_table(books, id) if id in books.rounds else require_rounds(find_open_table(books, id))


def change_table(books: Books, event: Event[Any], **changes: Any) -> None:
    books.update(Table, event.stream, lambda table: replace(table, position=event.position, **changes))


def require_seat(table: Table, player: str) -> int:
    seat = table.seat_of(player)
    if seat is None:
        raise NOT_SEATED(f"{player} has no seat at this table; take one first.", id=player)
    return seat


@fact("table.opened")
class TableOpened(Fact, frozen=True):
    game: str
    name: Annotated[str, Meta(max_length=200)]
    chance: ChanceKind
    options: dict[str, Any]
    bank: AmountOrZero
    version: int = 0
    """Of the game's rules that read the options."""
    witness: str | None = None
    client: str | None = None
    """Whose budget its bank is taken from."""
    invited: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_INVITED)] | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        table = Table(event.stream, self.game, self.name, self.chance, self.options, event.position)
        books.put(replace(table, witness=self.witness, client=self.client, invited=self.invited))
        spend(books, self.client, self.bank)
        count(books, event)


@fact("table.seat_taken")
class SeatTaken(Fact, frozen=True):
    player: str
    seat: int | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def seated(table: Table) -> Table:
            assert self.seat is not None
            seats = sorted((*table.seats, Sitter(self.seat, self.player)), key=lambda sitter: sitter.seat)
            active = table.active | {self.player: event.at} if books.house.rules >= 2 else table.active
            return replace(table, seats=tuple(seats), active=active, position=event.position)

        books.update(Table, event.stream, seated)
        books.update(Player, self.player, lambda player: replace(player, tables=(*player.tables, event.stream)))


@fact("table.seat_freed")
class SeatFreed(Fact, frozen=True):
    player: str
    seat: int | None = None
    cause: Literal["idle", "no_coin", "table_closed"] | None = None
    """None when the player retired."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def freed(table: Table) -> Table:
            seats = tuple(sitter for sitter in table.seats if sitter.player != self.player)
            active = {player: at for player, at in table.active.items() if player != self.player}
            return replace(table, seats=seats, active=active, position=event.position)

        def left(player: Player) -> Player:
            return replace(player, tables=tuple(table for table in player.tables if table != event.stream))

        books.update(Table, event.stream, freed)
        books.update(Player, self.player, left)
