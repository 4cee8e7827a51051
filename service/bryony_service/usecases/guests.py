"""Guests in numbers: a whole list of them, and a top-up for them all. And erasing one."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.guests import GuestsToppedUp, PlayerErased
from bryony_domain.house.roles import CASHIERS, MANAGERS
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_service.base.answers import Answer
from bryony_service.guest_lists.amounts import DecimalMark
from bryony_service.guest_lists.importing import Import, Imported
from bryony_service.guest_lists.reading import read_guest_list
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store.erasure import erase_person
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Note, Strict
from bryony_service.writer.orders import Decider


class ImportQuery(Strict, frozen=True):
    dry_run: bool = False
    encoding: Annotated[str, Meta(max_length=40)] | None = None
    decimal: DecimalMark | None = None


@usecase(by=CASHIERS)
async def import_players(call: Call, query: ImportQuery, body: bytes) -> Answer[Imported]:
    """Register a list of guests and buy them in, all or nothing.

    The body is a CSV of `name`, and perhaps `ref` and `buy_in`. A row whose `ref` is known changes nothing. A `dry_run`
    answers 200 with each row as it was read, and leaves its Idempotency-Key unused.
    """
    guests = Import(call.house.name, await asyncio.to_thread(read_guest_list, body, query.encoding, query.decimal))
    if not query.dry_run:
        return await call.submit(guests.work, before=guests.before, after=guests.after)
    async with call.house.database.reading() as connection:
        await guests.look_up(connection)
    return Answer(200, b"").saying(await call.read(guests.rehearse))


class TopUp(Strict, frozen=True):
    amount: AmountOrZero
    reset: bool = False
    note: Note | None = None


class TopUpResult(Struct):
    position: int
    guests: int = 0
    """How many were changed."""
    given: int = 0
    taken_back: int = 0


@usecase(by=MANAGERS)
async def top_up_guests(call: Call, body: TopUp) -> Answer[TopUpResult]:
    """Bring every guest up to `amount`, from the vault. With `reset`, those who have more give the rest back."""

    def work(decider: Decider) -> TopUpResult:
        done = decider.decide(HOUSE, GuestsToppedUp(body.amount, body.reset))[0].data
        if not isinstance(done, GuestsToppedUp):
            return TopUpResult(decider.position)  # It waits for approval, and the writer answers so.
        return TopUpResult(decider.position, done.guests, done.given, done.taken_back)

    return await call.submit(work, before=allow_long_work, after=noting(call.house.name, body.note))


@usecase(by=MANAGERS)
async def erase_player(call: Call, player: str) -> Answer[Done]:
    """Erase a player's name, reference and notes, for good. Their id, coin and events stay."""

    async def erase(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await erase_person(connection, call.house.name, player)

    return await call.command(player, PlayerErased(), player=player, after=erase)
