"""What a page needs beside the API's own reads: names for ids, and what can still be reversed, counted or approved."""

from collections.abc import Collection

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.day import DayClosed
from bryony_domain.house.people import same_person
from bryony_domain.house.players import Player
from bryony_domain.house.reversals import Reversal
from bryony_domain.house.roles import AUDITORS, CASHIERS, EVERYONE, MANAGERS, STAFF
from bryony_domain.house.tokens import Token
from bryony_domain.ledger.chart import reversible_types
from bryony_domain.rules import decode
from bryony_domain.tables.counted import earliest_day
from bryony_domain.tables.table import Table, find_table
from bryony_service.base import clock
from bryony_service.store import searches, texts
from bryony_service.store.log import find_events
from bryony_service.usecases.call import Call, usecase


@usecase(by=EVERYONE)
async def name_ids(call: Call, ids: Collection[str]) -> dict[str, str]:
    """What to call players, tables, tills, tokens and witnesses. Only staff learn other people's names."""
    house, staff = call.house.name, call.actor.role in STAFF
    players = [id for id in ids if id.startswith("ply_") and (staff or id == call.actor.player)]
    tokens = [id for id in ids if id.startswith(("tok_", "stf_")) and staff]
    noted = [id for id in ids if id.startswith("wit_") or (id.startswith("til_") and staff)]
    tables = [id for id in ids if id.startswith("tbl_")]
    async with call.house.database.reading() as connection:
        people = await texts.people(connection, house, players, call.retained_at) if players else []
        notes = await texts.notes(connection, house, [*tokens, *noted]) if tokens or noted else {}

    def look(books: Books) -> dict[str, str]:
        books.need(Table.kind, tables)
        books.need(Token.kind, tokens)
        names = {id: table.name for id in tables if (table := books.get(Table, id))}
        roles = {id: token.role for id in tokens if (token := books.get(Token, id))}
        return names | {id: notes.get(id) or f"a {role.replace('_in_', '-in ')}" for id, role in roles.items()}

    names = await call.read(look, fresh=False) if tables or tokens else {}
    return notes | names | {person.player: person.name or "An erased guest" for person in people}


@usecase(by={"player"})
async def name_neighbours(call: Call, table: str) -> dict[str, str | None]:
    """The names of those at a table, for a guest who sits there. One who only watches learns none."""
    seated = await call.read(lambda books: [sitter.player for sitter in find_table(books, table).seats])
    if call.actor.player not in seated:
        return {}
    return {person.player: person.name for person in await call.house.query(texts.people, seated)}


async def newest_events(call: Call, stream: str, types: Collection[str], limit: int) -> list[Event[Fact]]:
    size = await call.log_size()
    pages = [
        await call.house.query(find_events, 0, size, limit, stream=stream, type=type, newest=True) for type in types
    ]
    return sorted((decode(found.line) for page in pages for found in page), key=lambda event: -event.position)[:limit]


@usecase(by=MANAGERS)
async def list_reversible(call: Call, stream: str, limit: int) -> list[Event[Fact]]:
    """Those of a player's or the house's newest transactions that still stand."""
    events = await newest_events(call, stream, reversible_types(), limit)

    def standing(books: Books) -> list[Event[Fact]]:
        books.need(Reversal.kind, [str(event.position) for event in events])
        return [event for event in events if books.get(Reversal, str(event.position)) is None]

    return await call.read(standing, fresh=False)


@usecase(by=CASHIERS | AUDITORS)
async def get_last_closed_day(call: Call) -> str | None:
    closes = await newest_events(call, HOUSE, [DayClosed.event_type], 1)
    return next((close.data.day for close in closes if isinstance(close.data, DayClosed)), None)


@usecase(by=AUDITORS)
async def list_recent_days(call: Call) -> list[str]:
    """The open day, and then those that a count may still name, the newest first."""
    today = await call.read(lambda books: books.house.day)
    closed = await call.house.query(searches.closed_days, "", 1_000, earliest_day(today), None)
    return [today, *(day.id for day in reversed(closed) if day.id != today)]


@usecase(by=CASHIERS | AUDITORS)
async def get_notes(call: Call, positions: Collection[int]) -> dict[int, str]:
    """What staff wrote with the events at these positions."""
    notes = await call.house.query(texts.notes, [str(position) for position in positions])
    return {int(position): note for position, note in notes.items()}


@usecase(by=CASHIERS)
async def list_unused_codes(call: Call, players: Collection[str]) -> dict[str, str]:
    """Those players who hold a code that still works, and until when. A new one would cancel it."""
    now = clock.now()

    def look(books: Books) -> dict[str, str]:
        books.need(Player.kind, players)
        codes = [player.code for id in players if (player := books.get(Player, id)) and player.code]
        books.need(Token.kind, codes)
        tokens = (token for code in codes if (token := books.get(Token, code)) and not token.revoked)
        return {each.player: each.expires for each in tokens if each.player and each.expires and each.expires > now}

    return await call.read(look)


@usecase(by=STAFF)
async def list_own_tokens(call: Call, tokens: Collection[str]) -> set[str]:
    """Those of them that are the caller's too, such as an earlier session."""

    def look(books: Books) -> set[str]:
        books.need(Token.kind, tokens)
        return {token for token in tokens if same_person(books, token, call.actor.id)}

    return await call.read(look, fresh=False)
