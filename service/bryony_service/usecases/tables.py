"""The lobby: opening tables, looking at them, and taking seats."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.players import Player
from bryony_domain.house.roles import AUDITORS, DEALERS, EVERYONE, MANAGERS, PLAYERS, STAFF, require_own
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.tables.idle_seats import idle_sitters
from bryony_domain.tables.round import Round
from bryony_domain.tables.table import (
    MAX_INVITED,
    ChanceKind,
    SeatFreed,
    SeatTaken,
    Status,
    Table,
    TableOpened,
    find_table,
    require_seat,
)
from bryony_domain.tables.view import SeatView, TableView, last_result, view, viewer_for
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.base.codes import REF_TAKEN
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection
from bryony_service.store import refs, searches
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Name, PageQuery, Strict
from bryony_service.usecases.players import SEE_BALANCES, Created
from bryony_service.writer.orders import Decider


class TableRequest(Strict, frozen=True):
    game: Id
    name: Name | None = None
    bank: AmountOrZero = 0
    """Coin from the vault to pay winners with, where the house is the banker."""
    chance: ChanceKind = "seeded"
    """`seeded`, the default, or `recorded` for a real wheel or real dice."""
    options: dict[str, Any] = field(default_factory=dict)
    witness: Id | None = None
    """The id of a witness, without whose share a seeded table then draws nothing."""
    ref: Name | None = None
    """Your own id for it, which no other table of the house has."""
    invited: Annotated[tuple[Id, ...], Meta(min_length=1, max_length=MAX_INVITED)] | None = None
    """The players who alone may sit at it, or find it in the lobby."""


@usecase(by=MANAGERS, power="open_tables")
async def open_table(call: Call, body: TableRequest) -> Answer[Created]:
    """Open a table. Its `bank` comes from the vault."""
    house, id, ref = call.house.name, new_id("tbl"), body.ref or ""
    opened = TableOpened(
        body.game, body.name or "", body.chance, body.options, body.bank, witness=body.witness, invited=body.invited
    )

    async def ref_is_free(connection: Connection) -> None:
        if other := await refs.table_with_ref(connection, house, ref):
            raise REF_TAKEN(f"That `ref` belongs to {other}. Each table needs its own.", field="ref", id=other)

    def work(decider: Decider) -> Created:
        decider.decide(id, opened)
        return Created(decider.position, id)

    async def keep_ref(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await refs.write_table_ref(connection, house, call.house.keys.seal, id, ref)

    return await (call.submit(work, before=ref_is_free, after=keep_ref) if ref else call.submit(work))


class TableEntry(Struct):
    id: str
    game: str
    name: str
    chance: ChanceKind
    options: dict[str, Any]
    status: Status
    game_off: bool
    round: str | None
    phase: str | None
    seats: list[SeatView]
    free_seats: int
    in_play: int
    bank: int | None
    """Null but for staff who run or audit tables; so is `rake`."""
    rake: int | None
    witness: str | None
    """The id of the one that its next round draws with."""
    ref: str | None
    """Null for a player's token, as for a table that has none."""
    invited: tuple[str, ...] | None
    """Null unless it is private."""
    client: str | None
    """The token of the client that opened it, if one did."""


class TableQuery(PageQuery, frozen=True):
    game: Id | None = None
    player: Id | None = None
    status: Status | None = None
    ref: Name | None = None
    viewer: Id | None = field(name="as", default=None)
    """Leave out the private tables to which this player is not invited. A player's token always does."""
    all: bool = False
    """With the tables that have no rounds. Otherwise they are listed only by their `game`."""


class Tables(Struct):
    tables: list[TableEntry]


@usecase(by=EVERYONE)
async def list_tables(call: Call, query: TableQuery) -> Tables:
    """The tables, in the order of opening."""
    house, player, viewer = call.house.name, query.player, query.viewer or call.actor.player
    if viewer is not None:
        require_own(call.actor, viewer)
    games = [query.game] if query.game else None if query.all else GAMES
    among = await call.read(lambda books: _tables_of(books, player)) if player else None
    if query.ref is not None:
        named = await call.house.refs.find(("table", query.ref))
        among = [named] if named and (among is None or named in among) else []
    async with call.house.database.reading() as connection:
        ids = await searches.table_ids(
            connection, house, query.after or "", query.limit, games, among, query.status, viewer
        )
        own = {} if call.actor.player else await refs.refs_of_tables(connection, house, ids)

    def look(books: Books) -> Tables:
        books.need(Table.kind, ids)
        books.need(BALANCE, [account(id) for id in ids for account in (accounts.bank, accounts.rake)])
        with_coin = call.actor.role in DEALERS | AUDITORS
        return Tables([_entry(books, find_table(books, id), own.get(id), with_coin) for id in ids])

    return await call.read(look)


@usecase(by=STAFF)
async def get_table_entry(call: Call, table: str) -> TableEntry:
    """One table, as the list gives it."""
    ref = (await call.house.query(refs.refs_of_tables, [table])).get(table)
    with_coin = call.actor.role in DEALERS | AUDITORS
    return await call.read(lambda books: _entry(books, find_table(books, table), ref, with_coin))


def _tables_of(books: Books, player: str) -> list[str]:
    found = books.get(Player, player)
    return list(found.tables) if found else []


def _entry(books: Books, table: Table, ref: str | None, with_coin: bool) -> TableEntry:
    round: Round | None = books.rounds.get(table.id)
    return TableEntry(
        id=table.id,
        game=table.game,
        name=table.name,
        chance=table.chance,
        options=table.options,
        status=table.status,
        game_off=table.game_off,
        round=round.id if round else None,
        phase=round.phase if round else None,
        seats=[SeatView(sitter.seat, sitter.player) for sitter in table.seats],
        free_seats=_free_seats(books, table, round) if round else 0,
        in_play=round.staked if round else 0,
        bank=books.balance(accounts.bank(table.id)) if with_coin else None,
        rake=books.balance(accounts.rake(table.id)) if with_coin else None,
        witness=table.witness,
        ref=ref,
        invited=table.invited,
        client=table.client,
    )


def _free_seats(books: Books, table: Table, round: Round) -> int:
    empty = max(round.game.entrants(round.options)) - len(table.seats)
    return empty if empty > 0 else len(idle_sitters(books, table, round, clock.now()))


class As(Strict, frozen=True):
    viewer: Id | None = field(name="as", default=None)


@usecase(by=EVERYONE, direct=True)
async def get_table(call: Call, table: str, query: As) -> TableView:
    """A table as a spectator sees it, or `as` one of its players. A player's token sees as that player."""

    def look(books: Books) -> TableView:
        found = find_table(books, table)
        viewer = viewer_for(books, call.actor, found, query.viewer)
        not_before, result = call.house.writer.timers.not_before, last_result(books, table)
        with_balance = call.actor.role in SEE_BALANCES
        return view(books, found, books.rounds.get(table), viewer, not_before, clock.now(), result, with_balance)

    return await call.read(look)


class SeatRequest(Strict, frozen=True):
    player: Id


class Seated(Struct):
    position: int
    seat: int


@usecase(by=DEALERS | PLAYERS, direct=True)
async def take_seat(call: Call, table: str, body: SeatRequest) -> Answer[Seated]:
    """Seat a player in the lowest free seat."""

    def work(decider: Decider) -> Seated:
        decider.decide(table, SeatTaken(body.player))
        return Seated(decider.position, require_seat(find_table(decider.books, table), body.player))

    return await call.submit(work, player=body.player)


@usecase(by=DEALERS | PLAYERS, direct=True)
async def retire(call: Call, table: str, player: str) -> Answer[Done]:
    """Free a player's seat. It is refused while anything of theirs is in play here."""
    return await call.command(table, SeatFreed(player), player=player)
