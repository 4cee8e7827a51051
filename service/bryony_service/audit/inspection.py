"""A house's database held against its own log, while the house stays open."""

import asyncio
import hashlib
from collections import defaultdict, deque
from collections.abc import Coroutine, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import asyncpg
import msgspec
from msgspec import Struct

from bryony_domain.audit.findings import Finding
from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, RECORD_KINDS, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.rules import decode
from bryony_service.audit.verification import Audit, Progress, Verdict
from bryony_service.node.house import House
from bryony_service.projections import rebuild
from bryony_service.store.head import Head, LogDamaged, check_seal
from bryony_service.store.log import find_events
from bryony_service.store.refs import changed_refs
from bryony_service.store.repair import Held, badly_sealed, stored_rows
from bryony_service.store.seals import credential_seal
from bryony_service.store.tree import LOWEST_STORED_LEVEL, stored_subtrees
from bryony_service.writer.commit import entries

MAX_NAMED = 1_000

_PAGE = 2_000
_BEFORE_ANY_ROW = -(2**63)
_PLAYERS_AT_ONCE = 100
_RUN = 1 << LOWEST_STORED_LEVEL
"""The events under the smallest subtree that is stored."""

T = TypeVar("T")


class Discrepancy(Struct, frozen=True):
    table: str
    detail: str


class Inspection(Struct):
    size: int
    sound: bool = True
    count: int = 0
    differences: list[Discrepancy] = []
    """The first thousand."""

    def note(self, table: str, detail: str) -> None:
        self.sound = False
        self.count += 1
        if self.count <= MAX_NAMED:
            self.differences.append(Discrepancy(table, detail))


class _Snapshot(NamedTuple):
    """The rows that change with play, as they stood at one head."""

    head: Head
    held: Held
    changed_credentials: list[str]
    changed_refs: list[str]
    last_event: int
    subtrees: int


async def inspect(house: House, progress: Progress | None = None) -> Inspection:
    stored = await _snapshot(house)
    found = Inspection(stored.head.size)
    try:
        check_seal(house.keys.seal, house.name, stored.head)
    except LogDamaged:
        found.note(
            "heads",
            "The seal is wrong: the house did not write this head. If only its time was changed, `bryony rebuild` mends it.",
        )
        return found
    if stored.last_event > stored.head.size:
        found.note("events", f"There are rows up to position {stored.last_event}, beyond the head.")
    walk = _Walk(house, stored.head, found, progress)
    try:
        books = await asyncio.to_thread(walk.replay)
    finally:
        walk.abandoned = True
    if books is not None:  # A log that is not sound is no measure of anything else.
        _compare_state(stored, books, found)
        if stored.head.live:
            _compare_seals(house, stored, found)
        await _compare_entries(house, stored.head.size, walk.entries, found)
        for difference in await rebuild.differences(house.database, house.name):
            found.note("projections", difference)
    return found


async def _snapshot(house: House) -> _Snapshot:
    name = house.name
    async with house.database.snapshot(name) as connection:
        head, held = await stored_rows(connection, name)
        credentials = await connection.fetch("SELECT digest, token, seal FROM credentials WHERE house = $1", name)
        return _Snapshot(
            head,
            held,
            [token for digest, token, seal in credentials if seal != credential_seal(house.keys.token, digest, token)],
            await changed_refs(connection, name, house.keys.seal),
            await connection.fetchval("SELECT coalesce(max(position), 0) FROM events WHERE house = $1", name),
            await connection.fetchval("SELECT count(*) FROM tree WHERE house = $1", name),
        )


class _Walk:
    """The verifier, fed from the database. It asks for its lines, so it runs in a thread while the loop fetches them."""

    def __init__(self, house: House, head: Head, found: Inspection, progress: Progress | None) -> None:
        self._house = house
        self._head = head
        self._found = found
        self._progress = progress
        self._loop = asyncio.get_running_loop()
        self._rows: deque[asyncpg.Record] = deque()
        self._begun = False
        self._tree = Frontier()
        self._wrong_subtrees: list[str] = []
        self._agreed = 0
        """How many events, from the first on, the stored subtrees bear out."""
        self.entries: defaultdict[str, Any] = defaultdict(hashlib.sha256)
        """For each player, a running hash of the entries that they should have."""
        self.abandoned = False

    def replay(self) -> Books | None:
        verdict = Verdict(kind="export", origin=self._house.signer.name)
        self._audit = audit = Audit(verdict, self._lines, self._head.tree)
        for command in audit.commands():
            for event in command:
                self._compare_columns(self._rows.popleft(), event, event is command[-1])
            for player, position, balance in sorted(entries(command, audit.books), key=lambda entry: entry[1]):
                self.entries[player].update(f"{position}:{'' if balance is None else balance};".encode())
        if problem := verdict.problem:
            self._found.note("events", self._where(problem) + problem.detail)
        elif verdict.checked.events != self._head.size:
            self._found.note("events", "A withheld event stands in the database, which should hold them all in full.")
        else:
            for wrong in self._wrong_subtrees:
                self._found.note("tree", wrong)
            return audit.books
        return None

    def _where(self, problem: Finding) -> str:
        if problem.position is not None:
            return f"At position {problem.position}: "
        # Unlike an export, the database holds the hashes of short runs of events.
        return f"From position {self._agreed + 1} to {min(self._agreed + _RUN, self._head.size)}: "

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _pages(self) -> Iterator[list[asyncpg.Record]]:
        for after in range(0, self._head.size, _PAGE):
            if self.abandoned:
                raise asyncio.CancelledError
            yield self._wait(self._page(after))

    async def _page(self, after: int) -> list[asyncpg.Record]:
        async with self._house.database.reading() as connection:
            return await connection.fetch(
                """SELECT position, at, stream, round, actor, type, secret, ends_command, line FROM events
                   WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position""",
                self._house.name,
                after,
                min(after + _PAGE, self._head.size),
            )

    def _lines(self) -> Iterator[bytes]:
        """The verifier may read the log twice. Rows and subtrees are compared only the first time."""
        if self._begun:
            return (row["line"] for page in self._pages() for row in page)
        self._begun = True
        return self._first_reading()

    def _first_reading(self) -> Iterator[bytes]:
        for page in self._pages():
            self._wait(self._compare_tree(page))
            # After a fault the rest is read but not decided, so nothing else would take these.
            while self._rows and self._rows[0]["position"] <= self._audit.reader.checked:
                self._rows.popleft()
            self._rows += page
            yield from (row["line"] for row in page)
            if self._progress:
                self._progress(self._tree.size, self._head.size)

    def _compare_columns(self, row: asyncpg.Record, event: Event[Fact], ends_command: bool) -> None:
        at = datetime.fromisoformat(event.at)
        due = event.position, at, event.stream, event.round, event.actor, event.type, event.secret, ends_command
        if row[:-1] != due:
            for (column, stored), value in zip(row.items(), due, strict=False):
                if stored != value:
                    self._found.note(
                        "events", f"`{column}` of event {event.position} is {stored}; its line gives {value}."
                    )

    async def _compare_tree(self, page: list[asyncpg.Record]) -> None:
        due = self._tree.extend([leaf_hash(row["line"]) for row in page], LOWEST_STORED_LEVEL)
        async with self._house.database.reading() as connection:
            stored = await stored_subtrees(connection, self._house.name, [(level, index) for level, index, _ in due])
        for level, index, hash in due:
            if (level, index * _RUN) == (LOWEST_STORED_LEVEL, self._agreed) and stored.get((level, index)) == hash:
                self._agreed += _RUN
            if stored.get((level, index)) != hash and len(self._wrong_subtrees) < MAX_NAMED:
                state = "wrong" if (level, index) in stored else "missing"
                self._wrong_subtrees.append(f"The subtree at level {level}, index {index} is {state}.")


def _compare_state(stored: _Snapshot, books: Books, found: Inspection) -> None:
    size = stored.head.size
    if stored.head.at != books.at:
        found.note("heads", f"`at` is {stored.head.at}; the log gives {books.at}.")
    if (extra := stored.subtrees - sum(size >> level for level in range(LOWEST_STORED_LEVEL, 64))) > 0:
        found.note("tree", f"It has {extra} more subtrees than the log does.")
    balances = {id: int(value) for (kind, id), (value, _) in stored.held.items() if kind == BALANCE}
    records = {row: value for row, (value, _) in stored.held.items() if row[0] != BALANCE}
    for account in sorted(balances.keys() | books.balances.keys()):
        if (balance := balances.get(account, 0)) != books.balance(account):
            found.note("balances", f"{account} holds {balance}; the log gives {books.balance(account)}.")
    due = {(kind, id): record for kind in RECORD_KINDS for id, record in books.by_kind[kind].items() if record}
    for kind, id in sorted(records.keys() | due.keys()):
        if wrong := _wrong_with(records.get((kind, id)), due.get((kind, id))):
            found.note("records", f"The {kind} {id} {wrong}.")


def _compare_seals(house: House, stored: _Snapshot, found: Inspection) -> None:
    if found.sound:  # A row that differs from the log has been named already.
        for kind, id in sorted(badly_sealed(house.keys.seal, stored.held)):
            found.note("balances" if kind == BALANCE else "records", f"The seal on the {kind} {id} is wrong.")
    for token in stored.changed_credentials:
        found.note("credentials", f"The house did not give {token} one of the secrets that name it.")
    for id in stored.changed_refs:
        found.note("people" if id.startswith("ply_") else "table_refs", f"The house did not give {id} its ref.")


def _wrong_with(stored: str | None, record: object) -> str | None:
    if stored is None or record is None:
        return "is missing" if stored is None else "is not in the log"
    try:
        fields = msgspec.json.decode(stored, type=dict[str, Any])
    except UNREADABLE:
        return "cannot be read"
    due = msgspec.json.decode(msgspec.json.encode(record))
    wrong = [
        f"has `{field}` {_show(fields.get(field))} where the log gives {_show(due.get(field))}"
        for field in due | fields
        if fields.get(field) != due.get(field)
    ]
    return ", and ".join(wrong) or None


def _show(value: object) -> str:
    return msgspec.json.encode(value).decode()[:200]


async def _compare_entries(house: House, size: int, due: Mapping[str, Any], found: Inspection) -> None:
    stored: dict[str, bytes] = {}
    after = ""
    while True:
        async with house.database.reading() as connection:
            rows = await connection.fetch(
                """SELECT player, sha256(string_agg(concat(position, ':', balance, ';'), '' ORDER BY position)::bytea)
                   FROM entries WHERE house = $1 AND player > $2 AND position <= $3
                   GROUP BY player ORDER BY player LIMIT $4""",
                house.name,
                after,
                size,
                _PLAYERS_AT_ONCE,
            )
        if not rows:
            break
        stored |= {row["player"]: row["sha256"] for row in rows}
        after = rows[-1]["player"]
    wrong = {player for player, digest in due.items() if stored.get(player) != digest.digest()}
    wrong |= stored.keys() - due.keys()
    if wrong:
        await _place_wrong_entries(house, size, wrong, found)


async def _place_wrong_entries(house: House, size: int, players: set[str], found: Inspection) -> None:
    """Hashes say only whose entries are wrong. Another reading of the log says where."""
    books = Books()
    for after in range(0, size, _PAGE):
        through = min(after + _PAGE, size)
        async with house.database.reading() as connection:
            page = await find_events(connection, house.name, after, through, None)
            rows = await connection.fetch(
                """SELECT player, position, balance FROM entries
                   WHERE house = $1 AND player = ANY($2) AND position > $3 AND position <= $4""",
                house.name,
                players,
                after or _BEFORE_ANY_ROW,
                through,
            )
        events = [decode(event.line) for event in page]
        for event in events:
            books.evolve(event)
        books.rule_off()
        due = {(position, player): balance for player, position, balance in entries(events, books) if player in players}
        stored = {(position, player): balance for player, position, balance in rows}
        for entry in sorted(stored.keys() | due.keys()):
            position, player = entry
            if entry not in stored or entry not in due:
                state = "is missing" if entry in due else "is not in the log"
            elif stored[entry] != due[entry]:
                state = f"has the balance {_show(stored[entry])}; the log gives {_show(due[entry])}"
            else:
                continue
            found.note("entries", f"The entry of {player} at position {position} {state}.")
