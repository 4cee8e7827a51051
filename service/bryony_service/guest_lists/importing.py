"""Registering a list's guests and buying them in, all in one commit."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books, Missing
from bryony_domain.core.decision import BALANCE_LIMIT
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.cage import BoughtIn
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.ledger.accounts import CAGE, MAX_BALANCE
from bryony_service.base import clock
from bryony_service.base.ids import new_id
from bryony_service.base.names import name_key
from bryony_service.guest_lists.reading import Guest, GuestList, refuse_doubts
from bryony_service.guest_lists.recognising import seen_before
from bryony_service.guest_lists.warnings import ListWarning, about_guests
from bryony_service.node.house import House
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store.imports import StoredImport, everyone_named, write_import
from bryony_service.store.refs import seal_player_refs
from bryony_service.store.register import Register
from bryony_service.writer.orders import Decider


class ImportedPlayer(Struct, omit_defaults=True):
    id: str | None
    """Null in a dry run, for a guest who is not registered yet."""
    row: int
    known: bool = False
    """The guest was registered already, so the row changed nothing."""
    seen: bool = False
    """The house has a player of this name, and no `ref` tells the two apart."""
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
    id: str | None = None
    """By which the import can be undone. Null if it registered nobody."""
    warnings: list[ListWarning] = field(default_factory=list)


def import_id(position: int) -> str:
    return f"imp_{position}"


def first_position(id: str) -> int:
    """0 for what is no import's id."""
    return int(found[1]) if (found := re.fullmatch("imp_([0-9]{1,16})", id)) else 0


def for_everyone(missing: Missing, id: str, everyone: Iterable[str]) -> Missing:
    """What the books lack for one guest they lack for all, and each fetch starts the work again."""
    own = [lacking for lacking in missing.ids or () if id in lacking]
    return Missing(missing.kind, [each.replace(id, other) for other in everyone for each in own]) if own else missing


class Import:
    """An `Order`'s `before`, `work` and `after`. It is made of ordinary commands, so no event grows with the list."""

    def __init__(self, house: House, guest_list: GuestList, skip_seen: bool = False) -> None:
        self._house, self._keys = house.name, house.keys
        self._namesakes: list[int] = []
        self._list = guest_list
        self._skip_seen = skip_seen
        self._known: dict[int, str] = {}
        self._seen: dict[int, str] = {}
        self._new: dict[str, Guest] = {}

    async def look_up(self, connection: Connection) -> None:
        """Tell the new guests from those whom the house has, by reference or by name."""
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
                if guest.name != person["name"] and name_key(guest.name) != name_key(person["name"])
            ]
        )
        self._known = {guest.row: person["player"] for guest, person in known}
        unknown, taken = [guest for guest in guests if guest.row not in self._known], set(self._known.values())
        others = await everyone_named(connection, self._house) if unknown else ()
        self._seen = await asyncio.to_thread(seen_before, unknown, (one for one in others if one[0] not in taken))
        if self._skip_seen:
            self._known |= self._seen
        self._new = {new_id("ply"): guest for guest in guests if guest.row not in self._known}
        register = await Register.read(connection, self._house, self._keys.token, clock.now())
        await asyncio.to_thread(self._hold_against, register)

    def _hold_against(self, register: Register) -> None:
        for guest in self._new.values():
            register.require_welcome(guest.ref, f"Nobody was imported. The `ref` in row {guest.row}")
        self._namesakes = [guest.row for guest in self._new.values() if register.namesakes(guest.name)]

    def rehearse(self, books: Books) -> Imported:
        """What an import would do, without keeping the writer from the tables."""
        self._require_room(books)
        players = [
            ImportedPlayer(self._known.get(row), row, row in self._known, row in self._seen, name, ref, buy_in)
            for row, name, ref, buy_in in self._list.guests
        ]
        return self._answer(books, players, dry_run=True)

    async def before(self, connection: Connection) -> None:
        await allow_long_work(connection)
        await self.look_up(connection)

    def work(self, decider: Decider) -> Imported:
        self._require_room(decider.books)
        first = decider.position + 1
        for id, guest in self._new.items():
            try:
                decider.decide(id, PlayerRegistered())
                if guest.buy_in:
                    decider.decide(id, BoughtIn(guest.buy_in))
            except Missing as missing:
                raise for_everyone(missing, id, self._new) from None
        ids = self._known | {guest.row: id for id, guest in self._new.items()}
        players = [
            ImportedPlayer(ids[row], row, row in self._known, row in self._seen) for row, *_ in self._list.guests
        ]
        return replace(self._answer(decider.books, players, dry_run=False), id=import_id(first) if self._new else None)

    async def after(self, connection: Connection, events: Sequence[Event[Fact]]) -> None:
        if not self._new:
            return
        first, last, at = events[0], events[-1], datetime.fromisoformat(events[0].at)
        done = StoredImport(first.position, last.position, at, first.actor, len(self._new), self._bought_in)
        await write_import(connection, self._house, done)
        await connection.execute(
            """INSERT INTO people (house, player, name, ref)
               SELECT house, new.* FROM heads, unnest($2::text[], $3::text[], $4::text[]) new WHERE house = $1""",
            self._house,
            list(self._new),
            [guest.name for guest in self._new.values()],
            [guest.ref for guest in self._new.values()],
        )
        await seal_player_refs(connection, self._house, self._keys.seal, {id: it.ref for id, it in self._new.items()})

    def in_full(self, imported: Imported) -> Imported:
        """With the file's own words. They are added last, because the rest is remembered where no erasure reaches."""
        warnings = list(self._list.warnings)
        if again := [player.row for player in imported.players if player.seen and not player.known]:
            who = about_guests({guest.row: guest.name for guest in self._list.guests}, again)
            detail = f"The house has players of these names already: {who}. `skip_seen` leaves such rows out."
            warnings.append(ListWarning("seen_before", detail, again))
        if self._namesakes:
            who = about_guests({guest.row: guest.name for guest in self._list.guests}, self._namesakes)
            detail = f"A barred or excluded guest has the name of {who}. Make sure that these are other people."
            warnings.append(ListWarning("namesake", detail, self._namesakes))
        return replace(imported, ignored_columns=self._list.ignored_columns, warnings=warnings)

    @property
    def _bought_in(self) -> int:
        return sum(guest.buy_in for guest in self._new.values())

    def _require_room(self, books: Books) -> None:
        if self._bought_in > (room := MAX_BALANCE + books.balance(CAGE)):
            raise BALANCE_LIMIT(
                f"The buy-ins come to {self._bought_in}, and the house has room for {room}.",
                needed=self._bought_in,
                available=room,
            )

    def _answer(self, books: Books, players: list[ImportedPlayer], dry_run: bool) -> Imported:
        return Imported(
            position=books.position,
            dry_run=dry_run,
            registered=len(self._new),
            known=len(self._known),
            bought_in=self._bought_in,
            encoding=self._list.encoding,
            ignored_columns=[],
            skipped_rows=self._list.skipped_rows,
            players=players,
        )
