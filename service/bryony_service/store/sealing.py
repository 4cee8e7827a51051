"""Sealing the rows of a house that 0.1.0 stored. It needs the house's keys, which no migration of the schema has."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Iterator

import structlog

from bryony_service.base.installation import HouseKeys
from bryony_service.postgres.database import Connection, allow_long_work, connect, transaction
from bryony_service.store.head import lock_head, sealed
from bryony_service.store.refs import seal_player_refs
from bryony_service.store.repair import PAGE, RowReplay, rewrite, stored_rows
from bryony_service.store.seals import answer_seal, credential_seal

ROWS_NAMED = 20
PROGRESS_SECONDS = 10

log = structlog.get_logger()


async def seal_house(url: str, house: str, keys: HouseKeys) -> None:
    """All or nothing, and nothing if the house is sealed already. Balances and records are taken from the log."""
    # Not from a node's pool: this takes as long as the log is, and so does the wait for another node that is at it.
    connection = await connect(url)
    try:
        async with transaction(connection):
            await allow_long_work(connection)
            await connection.execute("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0")
            head = await lock_head(connection, house)
            if head.live:
                return
            log.info("sealing house", house=house, events=head.size)
            replay = RowReplay(house, keys.seal)
            with _logging_progress(house, "events_read", lambda: replay.books.position):
                await replay.reach(connection, head)
            books = replay.books
            _, held = await stored_rows(connection, house)
            wrong = [" ".join(row) for row in replay.differing(held)] + ["head"] * (head.at != books.at)
            await rewrite(connection, house, keys.seal, books, sorted(held.keys() | replay.rows().keys()))
            doubtful = await _seal_credentials(connection, house, keys.token, replay.secrets)
            await _seal_answers(connection, house, keys.seal)
            await _seal_refs(connection, house, keys.seal)
            new = sealed(keys.seal, house, head.size, head.frontier, books.at, replay.live.digest())
            await connection.execute("UPDATE heads SET seal = $2, at = $3 WHERE house = $1", house, new.seal, new.at)
    finally:
        connection.terminate()
    log.info("house sealed", house=house)
    if wrong:
        log.error("rows differed from the log, and were mended", house=house, count=len(wrong), rows=wrong[:ROWS_NAMED])
    if doubtful:
        log.error("tokens had too many secrets, and no longer work", house=house, tokens=doubtful[:ROWS_NAMED])


async def _seal_credentials(connection: Connection, house: str, key: bytes, issued: Counter[str]) -> list[str]:
    """The log cannot say whose a secret is, only how many each token was given. Gives the tokens that have more."""
    rows = await connection.fetch("SELECT digest, token FROM credentials WHERE house = $1", house)
    doubtful = Counter(token for _, token in rows) - issued
    await connection.executemany(
        "UPDATE credentials SET seal = $3 WHERE house = $1 AND digest = $2",
        [(house, digest, credential_seal(key, digest, token)) for digest, token in rows if token not in doubtful],
    )
    return sorted(doubtful)


async def _seal_refs(connection: Connection, house: str, key: bytes) -> None:
    """As they stand: the log holds none. Only players had them in 0.1.0."""
    rows = await connection.fetch("SELECT player, ref FROM people WHERE house = $1 AND ref IS NOT NULL", house)
    await seal_player_refs(connection, house, key, {row["player"]: row["ref"] for row in rows})


async def _seal_answers(connection: Connection, house: str, key: bytes) -> None:
    """As they stand: the log holds no answers."""
    after, done = b"", 0
    with _logging_progress(house, "answers_sealed", lambda: done):
        while rows := await connection.fetch(
            "SELECT key, fingerprint, status, answer FROM requests WHERE house = $1 AND key > $2 ORDER BY key LIMIT $3",
            *(house, after, PAGE),
        ):
            keys = [row["key"] for row in rows]
            # The range keeps any plan from reading the whole table for each page.
            await connection.execute(
                """UPDATE requests SET seal = new.seal FROM unnest($2::bytea[], $3::bigint[]) AS new (key, seal)
                   WHERE house = $1 AND requests.key = new.key AND requests.key BETWEEN $4 AND $5""",
                *(house, keys, [answer_seal(key, *row) for row in rows], keys[0], keys[-1]),
            )
            after, done = keys[-1], done + len(rows)


@contextlib.contextmanager
def _logging_progress(house: str, what: str, done: Callable[[], int]) -> Iterator[None]:
    async def keep_logging() -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            log.info("still sealing", house=house, **{what: done()})

    logging = asyncio.create_task(keep_logging())
    try:
        yield
    finally:
        logging.cancel()
