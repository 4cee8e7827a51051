"""Registering players, and finding them."""

from collections.abc import Awaitable, Sequence
from datetime import date
from typing import Literal

from msgspec import Struct

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.limits import excluded
from bryony_domain.house.players import PLAYER_NOT_FOUND, Erased, Player, PlayerRegistered, at_stake, find_player
from bryony_domain.house.roles import AUDITORS, CASHIERS, CLIENTS, PLAYERS, PROVIDERS, STAFF, require_own
from bryony_domain.ledger.accounts import purse
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.outside import live_session, table_of
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.base.codes import REF_TAKEN
from bryony_service.base.ids import new_id
from bryony_service.postgres.database import Connection
from bryony_service.store import texts
from bryony_service.store.refs import ids_of, seal_player_refs
from bryony_service.store.register import Register, unwelcome
from bryony_service.store.texts import Person
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Name, PageQuery, Strict
from bryony_service.writer.orders import Decider

SEE_BALANCES = CASHIERS | AUDITORS | PLAYERS


class Registration(Strict, frozen=True):
    name: Name
    ref: Name | None = None
    house: bool = False
    born: date | None = None


class Created(Struct, omit_defaults=True):
    position: int
    id: str
    namesakes: list[str] = []
    """Of a player: the barred or excluded players who have the same name. Make sure that this is somebody else."""


def require_born(born: date | None) -> None:
    if born and not "1900" <= born.isoformat() <= clock.now():
        raise INVALID_REQUEST("`born` must be a day from 1900 to today.", field="born")


async def namesakes_of(call: Call, name: str) -> list[str]:
    async with call.house.database.reading() as connection:
        return (await _register(call, connection)).namesakes(name)


def _register(call: Call, connection: Connection) -> Awaitable[Register]:
    return Register.read(connection, call.house.name, call.house.keys.token, clock.now())


async def require_free_ref(call: Call, connection: Connection, ref: str | None, player: str) -> None:
    for other in await texts.people_with_refs(connection, call.house.name, [ref or ""]):
        if other.player == player:
            return
        raise REF_TAKEN(
            f"That `ref` belongs to {other.player}. Each player needs their own.", field="ref", id=other.player
        )
    (await _register(call, connection)).require_welcome(ref, "That `ref`", but=player)


@usecase(by=CASHIERS | CLIENTS)
async def register_player(call: Call, body: Registration) -> Answer[Created]:
    """Register a player. `ref` is your own id for them, and unique; a `house` player plays with the house's coin."""
    require_born(body.born)
    house, id, namesakes = call.house.name, new_id("ply"), await namesakes_of(call, body.name)

    async def ref_is_free(connection: Connection) -> None:
        await require_free_ref(call, connection, body.ref, id)

    def work(decider: Decider) -> Created:
        decider.decide(id, PlayerRegistered(body.house))
        return Created(decider.position, id, namesakes)

    async def name(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await texts.write_person(connection, house, Person(id, body.name, body.ref, body.born))
        await seal_player_refs(connection, house, call.house.keys.seal, {id: body.ref})

    return await call.submit(work, before=ref_is_free if body.ref else None, after=name)


class PlayerEntry(Struct):
    id: str
    name: str | None
    """Null once erased, but for an auditor while the house's `retention_days` last."""
    ref: str | None
    house: bool
    balance: int | None
    """Null for a dealer, who may find players but not read their balances."""
    at_stake: int
    tables: tuple[str, ...]
    born: date | None = None
    """Null for a dealer."""
    barred: bool = False
    excluded_until: str | None = None
    erased: bool = False


class PlayerQuery(PageQuery, frozen=True):
    ref: Name | list[Name] | None = None
    """It may be given many times."""
    search: Name | None = None
    status: Literal["barred", "excluded"] | None = None
    format: Format = "json"


class Players(Struct):
    players: list[PlayerEntry]


@usecase(by=STAFF | CLIENTS)
async def list_players(call: Call, query: PlayerQuery) -> Players:
    """The players, in the order of registering. `search` finds part of a reference, or of each word of a name."""
    house, after, search = call.house.name, query.after or "", query.search or ""
    now = clock.now()
    refs = [query.ref] if isinstance(query.ref, str) else query.ref
    async with call.house.database.reading() as connection:
        if query.status is not None:
            listed = (entry.player for entry in await unwelcome(connection, house, now))
            ids = [each.id for each in listed if (each.barred if query.status == "barred" else excluded(each, now))]
            found = await texts.people(connection, house, ids, call.retained_at)
            found = [each for each in found if refs is None or each.ref in refs]
        elif refs is not None:
            named = await ids_of(connection, house, call.house.keys.seal, [("player", ref) for ref in refs])
            found = await texts.people(connection, house, list(named.values()))
        else:
            found = await texts.search_people(connection, house, search, after, query.limit, call.retained_at)
    if query.status or refs is not None:
        found = [each for each in found if each.player > after and texts.is_found_by(search, each)][: query.limit]
    return Players(await _entries(call, found))


@usecase(by=SEE_BALANCES | PROVIDERS)
async def get_player(call: Call, player: str) -> PlayerEntry:
    """One player, with their balance and the coin that they have in play.

    A provider is given only the `balance`, and only during a session: all else is as for a new player with no name.
    """

    def for_a_provider(books: Books) -> PlayerEntry:
        live_session(books, table_of(books, call.actor.id) or "", player, max(clock.now(), books.at))
        return PlayerEntry(player, None, None, False, books.balance(purse(player)), 0, ())

    if call.actor.role in PROVIDERS:
        return await call.read(for_a_provider)
    require_own(call.actor, player)
    people = await call.house.query(texts.people, [player], call.retained_at)
    if not people:
        raise PLAYER_NOT_FOUND(f"There is no player {player}.", id=player)
    return (await _entries(call, people))[0]


async def _entries(call: Call, people: list[Person]) -> list[PlayerEntry]:
    now, sees_all = clock.now(), call.actor.role in SEE_BALANCES

    def entry(books: Books, person: Person) -> PlayerEntry:
        player = find_player(books, person.player)
        return PlayerEntry(
            id=player.id,
            name=person.name,
            ref=person.ref,
            house=player.house,
            balance=books.balance(purse(player.id)) if sees_all else None,
            at_stake=at_stake(books, player),
            tables=player.tables,
            born=person.born if sees_all else None,
            barred=player.barred,
            excluded_until=player.excluded_until if excluded(player, now) else None,
            erased=books.get(Erased, player.id) is not None,
        )

    def look(books: Books) -> list[PlayerEntry]:
        for kind in (Player.kind, Erased.kind):
            books.need(kind, [person.player for person in people])
        books.need(BALANCE, [purse(person.player) for person in people])
        return [entry(books, person) for person in people]

    return await call.read(look)
