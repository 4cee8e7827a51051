"""Registering a list's guests and buying them in, all in one commit."""

from collections.abc import Sequence

from msgspec import Struct

from bryony_domain.core.books import Books, Missing
from bryony_domain.core.decision import BALANCE_LIMIT
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.cage import BoughtIn
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.ledger.accounts import CAGE, MAX_BALANCE
from bryony_service.base.ids import new_id
from bryony_service.guest_lists.reading import Guest, GuestList, refuse_doubts, same_name
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.writer.orders import Decider


class ImportedPlayer(Struct, omit_defaults=True):
    id: str | None
    """Null in a dry run, for a guest who is not registered yet."""
    row: int
    known: bool = False
    """The `ref` was registered already, so the row changed nothing."""
    name: str | None = None
    """This, `ref` and `buy_in` show how a dry run read the row."""
    ref: str | None = None
    buy_in: int | None = None


class Imported(Struct):
    position: int
    dry_run: bool
    registered: int
    known: int
    bought_in: int
    encoding: str
    ignored_columns: list[str]
    skipped_rows: list[int]
    players: list[ImportedPlayer]


class Import:
    """An `Order`'s `before`, `work` and `after`. It is made of ordinary commands, so no event grows with the list."""

    def __init__(self, house: str, guest_list: GuestList) -> None:
        self._house = house
        self._list = guest_list
        self._known: dict[int, str] = {}
        self._new: dict[str, Guest] = {}

    async def look_up(self, connection: Connection) -> None:
        """Tell the new guests from those whose reference the house has."""
        guests = self._list.guests
        rows = await connection.fetch(
            "SELECT ref, player, name FROM people WHERE house = $1 AND ref = ANY($2)",
            self._house,
            [guest.ref for guest in guests if guest.ref],
        )
        people = {row["ref"]: row for row in rows}
        known = [(guest, people[guest.ref]) for guest in guests if guest.ref in people]
        refuse_doubts(
            [
                f"Row {guest.row}: the `ref` {guest.ref!r} belongs to {person['name']!r}, not to {guest.name!r}."
                for guest, person in known
                if guest.name != person["name"] and not same_name(guest.name, person["name"])
            ]
        )
        self._known = {guest.row: person["player"] for guest, person in known}
        self._new = {new_id("ply"): guest for guest in guests if guest.row not in self._known}

    def rehearse(self, books: Books) -> Imported:
        """What an import would do, without keeping the writer from the tables."""
        self._require_room(books)
        players = [
            ImportedPlayer(self._known.get(row), row, row in self._known, name, ref, buy_in)
            for row, name, ref, buy_in in self._list.guests
        ]
        return self._answer(books, players, dry_run=True)

    async def before(self, connection: Connection) -> None:
        await allow_long_work(connection)
        await self.look_up(connection)

    def work(self, decider: Decider) -> Imported:
        self._require_room(decider.books)
        for id, guest in self._new.items():
            try:
                decider.decide(id, PlayerRegistered())
                if guest.buy_in:
                    decider.decide(id, BoughtIn(guest.buy_in))
            except Missing as missing:
                raise self._for_everyone(missing, id) from None
        ids = self._known | {guest.row: id for id, guest in self._new.items()}
        players = [ImportedPlayer(ids[guest.row], guest.row, guest.row in self._known) for guest in self._list.guests]
        return self._answer(decider.books, players, dry_run=False)

    async def after(self, connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await connection.execute(
            "INSERT INTO people (house, player, name, ref) SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[])",
            self._house,
            list(self._new),
            [guest.name for guest in self._new.values()],
            [guest.ref for guest in self._new.values()],
        )

    def _for_everyone(self, missing: Missing, id: str) -> Missing:
        """What the books lack for one new guest they lack for all, and each fetch starts the work again."""
        own = [lacking for lacking in missing.ids or () if id in lacking]
        return Missing(missing.kind, [each.replace(id, new) for each in own for new in self._new]) if own else missing

    @property
    def _bought_in(self) -> int:
        return sum(guest.buy_in for guest in self._new.values())

    def _require_room(self, books: Books) -> None:
        if self._bought_in > (room := MAX_BALANCE + books.balance(CAGE)):
            raise BALANCE_LIMIT(f"The buy-ins come to {self._bought_in}, and the house has room for {room}.")

    def _answer(self, books: Books, players: list[ImportedPlayer], dry_run: bool) -> Imported:
        return Imported(
            position=books.position,
            dry_run=dry_run,
            registered=len(self._new),
            known=len(self._known),
            bought_in=self._bought_in,
            encoding=self._list.encoding,
            ignored_columns=self._list.ignored_columns,
            skipped_rows=self._list.skipped_rows,
            players=players,
        )
