"""The path of a bet, against the baselines. Runs are interleaved, so that the machine's moods fall on all alike."""

import time

import asyncpg

from tests.bench.baselines import Eventsourcing, Pgbench, route_that_does_nothing, side_database
from tests.bench.load import Line, Roulette, drive
from tests.process import Service

CONNECTIONS = 64
BATCH_CONNECTIONS = 32
"""With 25 commands on each, one token stays within its limit of requests under way."""


async def settle(service):
    """Wait for the projections to reach the end of the log, and give the seconds that this took."""
    line, owner = await Line.open(service.port), (service.folder / "owner.token").read_bytes().strip()
    started = time.perf_counter()
    size = (await line.json("/reports/trial-balance", owner))["position"]
    while (await line.get(f"/reports/edge?min_position={size}".encode(), owner))[0] == 503:
        pass
    line.transport.close()
    return time.perf_counter() - started


async def sustained(service, floor, seconds, connections=CONNECTIONS, batched=False):
    """A run whose time includes what the projections still had to do at its end."""
    run = await drive(service.port, connections, seconds, floor.turn_in_a_batch if batched else floor.turn)
    run.seconds += await settle(service)
    return run


async def _disk(urls):
    connection = await asyncpg.connect(urls.superuser)
    await connection.execute("VACUUM ANALYZE")
    stored, bets = await connection.fetchrow(
        """SELECT (SELECT sum(pg_total_relation_size(oid)) FROM pg_class
                   WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace),
                  (SELECT count(*) FROM events WHERE type = 'roulette.bet_placed')"""
    )
    await connection.close()
    return float(stored) / bets


async def measure(figures, folder, urls, server, runs, seconds):
    pgbench = Pgbench(server, await side_database(urls, "tpcb"))
    library = Eventsourcing(await side_database(urls, "library"))
    print("eventsourcing is at its best with {} process(es) of {} thread(s)".format(*library.best))
    async with Service(folder, "--database-url", urls.service) as service, route_that_does_nothing() as nothing:
        spread, hot = await Roulette.open(service), await Roulette.open(service, hot=True)
        for floor in (spread, hot):
            await sustained(service, floor, 2)
        for _ in range(runs):
            run = await sustained(service, spread, seconds)
            figures.add("Commands a second", run.rate)
            figures.add("Median latency, ms", 1000 * run.median)
            figures.add("p99 latency, ms", 1000 * run.p99)
            batched = await sustained(service, spread, seconds, BATCH_CONNECTIONS, batched=True)
            figures.add("Commands a second, 25 in a request", batched.rate)
            figures.add("TPC-B a second, 16 clients", pgbench.rate(16, seconds))
            figures.add("Commands a second, one hot account", (await sustained(service, hot, seconds)).rate)
            figures.add("eventsourcing commands a second", library.rate(seconds))
            figures.add("Empty litestar route, a second", (await nothing(CONNECTIONS, seconds)).rate)
            figures.add("A lone command, mean ms", 1000 / (await sustained(service, spread, seconds // 2, 1)).rate)
            figures.add("A lone TPC-B transaction, mean ms", 1000 / pgbench.rate(1, seconds // 2))
    figures.add("Bytes on disk for a settled bet", await _disk(urls))
    figures.show()
    ours = figures["Commands a second"]
    figures.judge("Against TPC-B", ours / figures["TPC-B a second, 16 clients"], at_least=2)
    batched = figures["Commands a second, 25 in a request"]
    figures.judge("Batched, against TPC-B", batched / figures["TPC-B a second, 16 clients"], at_least=5)
    figures.judge("Against eventsourcing", ours / figures["eventsourcing commands a second"], at_least=3)
    figures.judge("Against the empty route", ours / figures["Empty litestar route, a second"])
    figures.judge("Time on a hot account", ours / figures["Commands a second, one hot account"], at_most=1.5)
    figures.judge("p99 over the median", figures["p99 latency, ms"] / figures["Median latency, ms"], at_most=4)
    lone = figures["A lone command, mean ms"] / figures["A lone TPC-B transaction, mean ms"]
    figures.judge("A lone command over a lone TPC-B", lone, at_most=3)
    figures.judge("Bytes for a bet", figures["Bytes on disk for a settled bet"], at_most=1310)
