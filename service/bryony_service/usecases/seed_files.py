"""Seed files: a ready-made house as TOML, and planting one."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from bryony_domain.core.books import BALANCE, HOUSE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.cage import BoughtIn, Deposited
from bryony_domain.house.calendar import CUT_OFF_HOUR, Hour, ZoneName
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.players import Player, PlayerRegistered
from bryony_domain.house.roles import OPERATOR
from bryony_domain.ledger.accounts import AmountOrZero, purse
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.draws import KeyedChance
from bryony_domain.tables.table import ChanceKind, TableOpened
from bryony_service.base import clock
from bryony_service.base.codes import INVALID_SEED
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done, House
from bryony_service.postgres.database import Connection
from bryony_service.store.refs import seal_player_refs
from bryony_service.store.texts import Person, write_person
from bryony_service.usecases.fields import Id, Name, Strict, in_words
from bryony_service.writer.feed import Feed
from bryony_service.writer.orders import Decider, Order

MAX_BYTES = 1024 * 1024


class SeedGuest(Strict, frozen=True):
    name: Name
    ref: Name | None = None
    buy_in: AmountOrZero = 0
    house: bool = False


class SeedTable(Strict, frozen=True):
    name: Name
    game: Id
    bank: AmountOrZero = 0
    chance: ChanceKind = "seeded"
    options: dict[str, Any] = field(default_factory=dict)
    bots: Annotated[int, Meta(ge=0, le=24)] = 0
    rounds: Annotated[int, Meta(ge=0, le=10_000)] = 1
    witnessed: bool = False


class Seed(Strict, frozen=True):
    title: Name
    time_zone: ZoneName = "UTC"
    cut_off_hour: Hour = CUT_OFF_HOUR
    vault: AmountOrZero = 0
    guests: Annotated[list[SeedGuest], Meta(max_length=1_000)] = field(default_factory=list)
    tables: Annotated[list[SeedTable], Meta(max_length=200)] = field(default_factory=list)


def read_seed(content: bytes) -> Seed:
    if len(content) > MAX_BYTES:
        raise INVALID_SEED(f"A seed file is at most {MAX_BYTES} bytes.")
    try:
        seed = msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), Seed)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise INVALID_SEED(f"A seed file is TOML, in UTF-8: {in_words(error)}.") from None
    refs = [guest.ref for guest in seed.guests if guest.ref]
    if repeated := next((ref for index, ref in enumerate(refs) if ref in refs[:index]), None):
        raise INVALID_SEED(f"Two guests have the `ref` {repeated!r}.")
    return seed


def shipped_seeds() -> list[str]:
    return sorted(
        file.name.removesuffix(".toml") for file in files("bryony_seeds").iterdir() if file.name.endswith(".toml")
    )


def shipped_seed(name: str) -> Seed:
    return read_seed((files("bryony_seeds") / f"{name}.toml").read_bytes())


def _sow(decider: Decider, seed: Seed, guests: Sequence[str], tables: Sequence[str]) -> Done:
    decider.books.need(Player.kind, guests)
    decider.books.need(BALANCE, map(purse, guests))
    if seed.vault:
        decider.decide(HOUSE, Deposited(seed.vault))
    for id, guest in zip(guests, seed.guests, strict=True):
        decider.decide(id, PlayerRegistered(guest.house))
        if guest.buy_in:
            decider.decide(id, BoughtIn(guest.buy_in))
    for id, table in zip(tables, seed.tables, strict=True):
        try:
            decider.decide(id, TableOpened(table.game, table.name, table.chance, table.options, table.bank))
        except Rejection as rejection:
            raise INVALID_SEED(f"Cannot open {table.name!r}. {rejection.detail}") from None
    return Done(decider.position)


def _new_ids(seed: Seed) -> tuple[list[str], list[str]]:
    return [new_id("ply") for _ in seed.guests], [new_id("tbl") for _ in seed.tables]


def rehearse(seed: Seed) -> None:
    """Plant the seed in a house in memory. A real house is for ever, so none is opened for a seed that would fail."""
    decider = Decider(
        Books(), KeyedChance(b"rehearsal", lambda: (new_id("rnd"), "00" * 16)), OPERATOR, clock.now(), Feed()
    )
    decider.decide(HOUSE, HouseOpened.newest(seed.title))
    _sow(decider, seed, *_new_ids(seed))


async def plant(house: House, seed: Seed) -> None:
    """Fund the vault, register the guests and open the tables, in one commit."""
    guests, tables = _new_ids(seed)

    def work(decider: Decider) -> Done:
        return _sow(decider, seed, guests, tables)

    async def name_the_guests(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        for id, guest in zip(guests, seed.guests, strict=True):
            await write_person(connection, house.name, Person(id, guest.name, guest.ref))
            await seal_player_refs(connection, house.name, house.keys.seal, {id: guest.ref})

    answer = await house.writer.submit(Order(OPERATOR, work, after=name_the_guests))
    if not answer.ok:
        raise answer.rejection()
