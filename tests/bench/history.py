"""A house with a long past: real roulette, decided by the real writer, but without HTTP."""

import asyncio
import contextlib
import os
import random
import tempfile
from pathlib import Path

import asyncpg

from bryony_domain.core.books import HOUSE
from bryony_domain.games.roulette import SpotBet
from bryony_domain.games.roulette_mat import SPOTS
from bryony_domain.house.cage import BoughtIn, Deposited
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.round_events import Moved, RoundStarted
from bryony_domain.tables.table import SeatTaken, Table, TableOpened
from bryony_domain.tables.timers import default_move
from bryony_service.base import logs
from bryony_service.base.ids import new_id
from bryony_service.base.installation import keep_owner_token
from bryony_service.node.house import Done
from bryony_service.node.node import Node
from bryony_service.postgres import schema
from bryony_service.postgres.embedded import EmbeddedServer
from bryony_service.writer.orders import Order
from tests.floor import Urls

TABLES, SEATS, BETS_A_SPIN = 100, 6, 24

_OUTSIDE = [spot for spot in SPOTS if not spot[1]]
_INSIDE = [spot for spot in SPOTS if spot[1]]


def some_spot(random):
    """Half of all bets are outside ones."""
    return random.choice(_OUTSIDE if random.random() < 0.5 else _INSIDE)


@contextlib.contextmanager
def durable_database():
    """The folder, `Urls` and server of a fresh installation with the embedded server's own settings."""
    logs.configure("warning")
    with tempfile.TemporaryDirectory(prefix="bryony-bench-") as name, EmbeddedServer(Path(name) / "server") as server:
        asyncio.run(schema.migrate(server.owner_url, server.service_role))
        yield Path(name) / "data", Urls(server.service_url, server.owner_url, server.superuser_url), server


async def grow(folder, urls, events, after_each_spin=None):
    """Play the house `main` on until its log has at least so many events, and bring its projections up to date.

    600 players at 100 tables, a spin every 24 bets, and every command with a key of its own.
    """
    async with Node.open(folder, urls.service) as node:
        await node.found("main", lambda token: keep_owner_token(folder, token))
        house = await node.house("main")
        writer = house.writer
        if not await writer.read(lambda books: books.every(Table)):
            await _furnish(writer)
        client, tables = new_id("tok"), await writer.read(lambda books: books.every(Table))
        await do(writer, "operator", client, TokenIssued("client"))
        chance = random.Random(writer.size)
        while writer.size < events:
            for _ in range(BETS_A_SPIN // SEATS):
                bets = [(table.id, _bet(table.seats[seat].player, chance)) for seat in range(SEATS) for table in tables]
                await asyncio.gather(*(do(writer, client, *bet) for bet in bets))
            await asyncio.gather(*(do(writer, client, table.id, RoundStarted()) for table in tables))
            while choices := await writer.read(_reclaims):
                await asyncio.gather(*(do(writer, client, *choice) for choice in choices))
            if after_each_spin:
                await after_each_spin(writer, tables)
        await house.follower.reach(writer.size)
    connection = await asyncpg.connect(urls.superuser)
    await connection.execute("VACUUM ANALYZE")
    await connection.execute("CHECKPOINT")
    await connection.close()


def _bet(player, chance):
    kind, numbers = some_spot(chance)
    return Moved(player, SpotBet(kind, chance.randint(1, 20), numbers))


def _reclaims(books):
    rounds = books.rounds.values()
    return [(r.table, Moved(r.players[seat], default_move(r, seat))) for r in rounds for seat in r.to_move]


async def _furnish(writer):
    await do(writer, "operator", HOUSE, Deposited(10**12))
    for _ in range(TABLES):
        table = new_id("tbl")
        untimed = {"betting_seconds": None, "move_seconds": None}
        await do(writer, "operator", table, TableOpened("roulette", "", "seeded", untimed, 10**9))
        for _ in range(SEATS):
            player = new_id("ply")
            steps = (player, PlayerRegistered()), (player, BoughtIn(10**9)), (table, SeatTaken(player))
            await asyncio.gather(*(do(writer, "operator", *step) for step in steps))


async def do(writer, actor, stream, command):
    def work(decider):
        decider.decide(stream, command)
        return Done(decider.position)

    answer = await writer.submit(Order(actor, work, key=os.urandom(16), fingerprint=os.urandom(12)))
    assert answer.ok, answer.body
