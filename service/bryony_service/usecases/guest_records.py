"""Correcting what is written about a guest, and erasing it."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from msgspec import UNSET, Struct, UnsetType

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.controls import controls
from bryony_domain.house.guest_records import Detail, MentionStruck, PlayerAmended, PlayerErased
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import CASHIERS, MANAGERS
from bryony_domain.house.tokens import TokenRevoked, unrevoked
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import NotFound
from bryony_domain.tables.outside import SessionEnded, live_sessions
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import mentions, searches, texts
from bryony_service.store.erasure import erase_person, retain_former
from bryony_service.store.refs import seal_player_refs
from bryony_service.store.register import hold_ref
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained, Name, PageQuery, Strict
from bryony_service.usecases.players import Created, namesakes_of, require_born, require_free_ref
from bryony_service.writer.orders import Decider

NOTE_NOT_FOUND = NotFound.declare("note_not_found", "That note is not among those listed for the player.")


class Amendment(Explained, frozen=True):
    name: Name | UnsetType = UNSET
    ref: Name | UnsetType | None = UNSET
    born: date | UnsetType | None = UNSET


@usecase(by=CASHIERS)
async def amend_player(call: Call, player: str, body: Amendment) -> Answer[Created]:
    """Change a name, reference or date of birth. A barred or excluded player's old reference stays refused."""
    house = call.house
    given = {name: getattr(body, name) for name in get_args(Detail) if getattr(body, name) is not UNSET}
    if not given:
        raise INVALID_REQUEST("Give any of `name`, `ref` and `born`.")
    require_born(body.born or None)
    namesakes = [id for id in await namesakes_of(call, body.name) if id != player] if body.name else []
    retention_days: int | None = None

    async def before(connection: Connection) -> None:
        await require_free_ref(call, connection, body.ref or None, player)

    def work(decider: Decider) -> Created:
        nonlocal retention_days
        retention_days = controls(decider.books).retention_days
        decider.decide(player, PlayerAmended(tuple(given)))
        return Created(decider.position, player, namesakes)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        if "ref" in given:
            await hold_ref(connection, house.name, house.keys.token, player, events[0].at)
        for person in await texts.people(connection, house.name, [player]):
            if retention_days and any(getattr(person, name) not in (None, now) for name, now in given.items()):
                await retain_former(connection, house.name, person, events[0].at, retention_days)
            await texts.rewrite_person(connection, house.name, person._replace(**given))
        await seal_player_refs(connection, house.name, house.keys.seal, {player: given.get("ref")})
        if body.reason:
            await texts.write_note(connection, house.name, str(events[0].position), player, body.reason)

    return await call.submit(work, player=player, before=before, after=after)


@usecase(by=MANAGERS, power="erase")
async def erase_player(call: Call, player: str) -> Answer[Done]:
    """Erase a player's name, reference and notes for good, and revoke their tokens. Their id, coin and events stay."""
    house = call.house
    tokens: list[str] = []
    retention_days: int | None = None

    async def before(connection: Connection) -> None:
        await allow_long_work(connection)
        tokens[:] = await searches.tokens_of_players(connection, house.name, [player])

    def work(decider: Decider) -> Done:
        nonlocal retention_days
        retention_days = controls(decider.books).retention_days
        decider.decide(player, PlayerErased())
        # They could no longer sign in to stop an outside game from taking their coin.
        for table in live_sessions(decider.books, player, decider.at):
            decider.decide(table, SessionEnded(player))
        for token in unrevoked(decider.books, tokens):
            decider.decide(token.id, TokenRevoked())
        return Done(decider.position)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        await erase_person(connection, house.name, house.keys.token, player, events[0].at, retention_days)

    return await call.submit(work, player=player, before=before, after=after)


class MentionEntry(Struct):
    id: str
    """Of the note: the position of its event, after `slip:` for a slip."""
    player: str | None
    """Whom the note is about."""
    text: str
    struck: str
    """What striking would leave of it."""


class Mentions(Struct):
    mentions: list[MentionEntry]


@usecase(by=MANAGERS)
async def list_mentions(call: Call, player: str, query: PageQuery) -> Mentions:
    """The notes that may or may not mean an erased player, because they hold part of the name."""
    house = call.house
    await call.read(lambda books: find_player(books, player))
    found = await house.query(mentions.mentions_of, house.keys.token, player, query.after or "", query.limit)
    return Mentions([MentionEntry(*mention) for mention in found])


class MentionRequest(Strict, frozen=True):
    strike: bool
    """False leaves the note as it is."""


@usecase(by=MANAGERS)
async def settle_mention(call: Call, player: str, note: str, body: MentionRequest) -> Answer[Done]:
    """Strike an erased player's name from a note, or say that it is not theirs. Either takes the note off the list."""
    house = call.house
    found: list[mentions.Mention] = []

    async def before(connection: Connection) -> None:
        found[:] = await mentions.mentions_of(connection, house.name, house.keys.token, player, "", 1, only=note)
        if not found:
            raise NOTE_NOT_FOUND("That note is not listed for this player. Somebody may have dealt with it already.")

    def work(decider: Decider) -> Done:
        if body.strike:
            decider.decide(player, MentionStruck(note))
        return Done(decider.position)

    async def after(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await mentions.settle_mention(connection, house.name, player, found[0], body.strike)

    return await call.submit(work, before=before, after=after)
