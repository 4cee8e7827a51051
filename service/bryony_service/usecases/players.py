"""Registering players, and finding them."""

from collections.abc import Sequence

from msgspec import Struct

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.players import PLAYER_NOT_FOUND, Player, PlayerRegistered, at_stake, find_player
from bryony_domain.house.roles import AUDITORS, CASHIERS, CLIENTS, PLAYERS, STAFF, require_own
from bryony_domain.ledger.accounts import purse
from bryony_service.base.answers import Answer
from bryony_service.base.codes import REF_TAKEN
from bryony_service.base.ids import new_id
from bryony_service.postgres.database import Connection
from bryony_service.store import texts
from bryony_service.store.texts import Person
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Name, PageQuery, Strict
from bryony_service.writer.orders import Decider

SEE_BALANCES = CASHIERS | AUDITORS | PLAYERS


class Registration(Strict, frozen=True):
    name: Name
    ref: Name | None = None
    house: bool = False


class Created(Struct):
    position: int
    id: str


@usecase(by=CASHIERS | CLIENTS)
async def register_player(call: Call, body: Registration) -> Answer[Created]:
    """Register a player. `ref` is your own id for them, and unique; a `house` player plays with the house's coin."""
    house, id = call.house.name, new_id("ply")

    async def ref_is_free(connection: Connection) -> None:
        for other in await texts.people_with_refs(connection, house, [body.ref or ""]):
            raise REF_TAKEN(
                f"That `ref` belongs to {other.player}. Each player needs their own.", field="ref", id=other.player
            )

    def work(decider: Decider) -> Created:
        decider.decide(id, PlayerRegistered(body.house))
        return Created(decider.position, id)

    async def name(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await texts.write_person(connection, house, Person(id, body.name, body.ref))

    return await call.submit(work, before=ref_is_free if body.ref else None, after=name)


class PlayerEntry(Struct):
    id: str
    name: str | None
    """Null once erased."""
    ref: str | None
    house: bool
    balance: int | None
    """Null for a dealer, who may find players but not read their balances."""
    at_stake: int
    tables: tuple[str, ...]


class PlayerQuery(PageQuery, frozen=True):
    ref: Name | list[Name] | None = None
    """It may be given many times."""
    search: Name | None = None


class Players(Struct):
    players: list[PlayerEntry]


@usecase(by=STAFF | CLIENTS)
async def list_players(call: Call, query: PlayerQuery) -> Players:
    """The players, in the order of registering. `search` finds part of a reference, or of each word of a name."""
    house, after, search = call.house.name, query.after or "", query.search or ""
    async with call.house.database.reading() as connection:
        if query.ref is None:
            people = await texts.search_people(connection, house, search, after, query.limit)
        else:
            found = await texts.people_with_refs(
                connection, house, [query.ref] if isinstance(query.ref, str) else query.ref
            )
            people = [each for each in found if each.player > after and texts.is_found_by(search, each)][: query.limit]
    return Players(await _entries(call, people))


@usecase(by=SEE_BALANCES)
async def get_player(call: Call, player: str) -> PlayerEntry:
    """One player, with their balance and the coin that they have in play."""
    require_own(call.actor, player)
    async with call.house.database.reading() as connection:
        people = await texts.people(connection, call.house.name, [player])
    if not people:
        raise PLAYER_NOT_FOUND(f"There is no player {player}.", id=player)
    return (await _entries(call, people))[0]


async def _entries(call: Call, people: list[Person]) -> list[PlayerEntry]:
    def entry(books: Books, person: Person) -> PlayerEntry:
        player = find_player(books, person.player)
        balance = books.balance(purse(player.id)) if call.actor.role in SEE_BALANCES else None
        return PlayerEntry(
            player.id, person.name, person.ref, player.house, balance, at_stake(books, player), player.tables
        )

    def look(books: Books) -> list[PlayerEntry]:
        books.need(Player.kind, [person.player for person in people])
        books.need(BALANCE, [purse(person.player) for person in people])
        return [entry(books, person) for person in people]

    return await call.read(look)
