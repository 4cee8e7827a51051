"""All that the verifier derived, as an SQLite file. The auditors' manual describes its tables."""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bryony_domain import rules
from bryony_domain.audit.lines import read_withheld
from bryony_domain.audit.sample import Sample
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.figures import Sum, total
from bryony_domain.edge.revenue import RevenueProjection, month_of
from bryony_domain.exceptions.report import ExceptionRow
from bryony_domain.house.day import ClosedDay, DayClosed
from bryony_domain.house.founding import HouseOpened
from bryony_domain.ledger.figures import Figures
from bryony_domain.tables.correction_events import RoundCorrected, RoundResettled
from bryony_domain.tables.round_events import RoundOpened, RoundSettled, RoundStarted, RoundVoided, Thrown
from bryony_domain.tables.table import Table
from bryony_service.audit.schedule import Schedule
from bryony_service.base.atomic_files import PRIVATE, drafting
from bryony_service.reports.closes import closed_day, open_day

FORMAT = 1
"""The file's `user_version`. A new table or column leaves it as it is."""

_BATCH = 5_000

_TABLES = {
    "export": "origin TEXT, size INTEGER, root TEXT, currency TEXT, decimals INTEGER",
    "events": """position INTEGER PRIMARY KEY, at TEXT, day TEXT, stream TEXT, round TEXT, actor TEXT, type TEXT,
        data TEXT, checked INTEGER""",
    "transfers": "position INTEGER, day TEXT, source TEXT, target TEXT, amount INTEGER",
    "rounds": """round TEXT, table_id TEXT, game TEXT, chance TEXT, status TEXT, day TEXT, opened INTEGER, ended INTEGER,
        faces TEXT, recorded_by TEXT, void_cause TEXT, betting_closed INTEGER, corrected INTEGER,
        players INTEGER, turnover INTEGER, win INTEGER, rake INTEGER, expected_win REAL""",
    "bets": """round TEXT, table_id TEXT, game TEXT, day TEXT, player TEXT, seat INTEGER, house_player INTEGER, bet TEXT,
        numbers TEXT, stake INTEGER, net INTEGER, rake INTEGER, prisoner INTEGER, corrected INTEGER""",
    "corrections": """position INTEGER PRIMARY KEY, command INTEGER, day TEXT, round TEXT, played_on TEXT, actor TEXT,
        was TEXT, faces TEXT, win INTEGER, covered INTEGER""",
    "days": f"""day TEXT PRIMARY KEY, month TEXT, opened_at TEXT, closed_at TEXT, closed_by TEXT, first_position INTEGER,
        position INTEGER, revenue INTEGER, expected_win REAL, luck REAL, counted INTEGER, difference INTEGER,
        {", ".join(f"{figure} INTEGER" for figure in Figures.__struct_fields__)}""",
    "table_days": """day TEXT, month TEXT, table_id TEXT, game TEXT, rounds INTEGER, turnover INTEGER, table_drop INTEGER,
        win INTEGER, declared_win INTEGER, rake INTEGER, expected_win REAL, luck REAL""",
    "tables": "table_id TEXT PRIMARY KEY, name TEXT, game TEXT, status TEXT",
    "exceptions": """id TEXT PRIMARY KEY, kind TEXT, day TEXT, amount INTEGER, actors TEXT, players TEXT, positions TEXT,
        detail TEXT, reviewed_by TEXT, reviewed_at TEXT""",
    "names": "id TEXT PRIMARY KEY, name TEXT",
    "reasons": "position INTEGER PRIMARY KEY, reason TEXT",
    "sample": "pick INTEGER PRIMARY KEY, round TEXT",
}
_INDEXED = {"rounds": "round", "bets": "round", "corrections": "round", "transfers": "position"}

_encode = msgspec.json.Encoder().encode


class _Round(Struct):
    """What a round's row takes from its events before the last."""

    table: str
    game: str
    chance: str
    opened: int
    faces: str | None = None
    betting_closed: bool = False


class _Unfinished(Exception):
    pass


@contextlib.contextmanager
def writing(path: Path, revenue: RevenueProjection) -> Iterator["SqliteFile"]:
    """The file takes its name only if `finish` was called. Otherwise an earlier one stays as it was."""
    with contextlib.suppress(_Unfinished), drafting(path, PRIVATE) as draft:
        with contextlib.closing(sqlite3.connect(draft.name)) as database:
            yield (file := SqliteFile(database, revenue))
        if not file.finished:
            raise _Unfinished


class SqliteFile:
    """It follows each event just after `revenue` has, and holds one batch of rows and the live rounds."""

    def __init__(self, database: sqlite3.Connection, revenue: RevenueProjection) -> None:
        self.finished = False
        self._database = database
        self._revenue = revenue
        self._rows: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._live: dict[str | None, _Round] = {}
        self._corrected: tuple[int, str | None, RoundCorrected] | None = None
        self._resettled: dict[str | None, Event[RoundResettled]] = {}
        self._passed_over: dict[int, str] = {}
        self._position = 0
        self._day = ""
        # A draft that breaks is thrown away, so it needs no journal.
        database.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE; PRAGMA user_version = {FORMAT}"
        )
        for table, columns in _TABLES.items():
            database.execute(f"CREATE TABLE {table} ({columns})")

    def follow(self, event: Event[Fact]) -> None:
        data = event.data
        if event.position != self._position + 1:
            self._pass_over(event.position - 1)
        self._position = event.position
        if isinstance(data, HouseOpened):
            self._day = self._revenue.day
        self._add_event(event, self._day, checked=True)
        if event.round is not None:
            self._follow_round(event)
        elif isinstance(data, DayClosed):
            self._day = data.next_day
        if len(self._rows["events"]) >= _BATCH or len(self._rows["bets"]) >= _BATCH:
            self._write()

    def _add_event(self, event: Event[Fact], day: str, checked: bool) -> None:
        position, data = event.position, _json(event.data)
        self._rows["events"].append(
            (position, event.at, day, event.stream, event.round, event.actor, event.type, data, checked)
        )
        for transfer in event.transfers:
            self._rows["transfers"].append((position, day, transfer.source, transfer.to, transfer.amount))

    def _pass_over(self, through: int) -> None:
        """The replay gives nothing of a live round from its first secret on."""
        self._passed_over |= dict.fromkeys(range(self._position + 1, through + 1), self._day)

    def _follow_round(self, event: Event[Any]) -> None:
        match data := event.data:
            case RoundOpened():
                self._live[event.round] = _Round(event.stream, data.game, data.chance, event.position)
            case RoundStarted():
                self._live[event.round].betting_closed = True
            case Thrown() if not event.secret:
                self._live[event.round].faces = _faces(data.faces)
            case RoundSettled():
                self._add_round(event.round, "settled", data.day, event.position, data)
                self._add_bets(event, data, corrected=False)
            case RoundVoided():
                self._add_round(event.round, "void", self._day, event.position, cause=data.cause)
            case RoundCorrected():
                self._corrected = event.position, event.round, data
            case RoundResettled():
                self._add_correction(event)

    def _add_round(
        self,
        id: str | None,
        status: str,
        day: str,
        ended: int | None = None,
        settled: RoundSettled | None = None,
        cause: str | None = None,
    ) -> None:
        it = self._live.pop(id)
        about = id, it.table, it.game, it.chance, status, day, it.opened, ended, it.faces
        self._rows["rounds"].append(
            (*about, settled and settled.recorded_by, cause, it.betting_closed, False, *self._outcome(settled))
        )

    def _outcome(self, settled: RoundSettled | None) -> tuple[int, int, int, int, float]:
        """Players, turnover, win, rake and expected win."""
        if settled is None:
            return 0, 0, 0, 0, 0.0
        whole = self._revenue.of_round(settled)
        sums = whole.exact
        return len(settled.results), sums.turnover, sums.house_win, sums.rake, sums.expected / whole.scale

    def _add_bets(self, event: Event[Any], settled: RoundSettled, corrected: bool) -> None:
        for result in settled.results:
            whose = event.round, event.stream, settled.game, settled.day, result.player, result.seat, result.house
            self._rows["bets"] += [
                (*whose, it.bet, _faces(it.numbers), it.stake, it.net, it.rake, it.prisoner, corrected)
                for it in result.items
            ]

    def _add_correction(self, event: Event[RoundResettled]) -> None:
        assert self._corrected is not None
        resettled, (command, round, corrected) = event.data, self._corrected
        played = resettled.struck or resettled.entered
        throws = (_faces(corrected.was), _faces(corrected.faces)) if round == event.round else (None, None)
        win = self._outcome(resettled.entered)[2] - self._outcome(resettled.struck)[2]
        about = event.position, command, resettled.day, event.round, played and played.day, event.actor
        self._rows["corrections"].append((*about, *throws, win, sum(resettled.covered.values())))
        self._resettled[event.round] = event

    def _write(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                self._database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
                rows.clear()

    def finish(
        self,
        about: Sequence[object],
        books: Books,
        lines: Iterable[bytes],
        exceptions: Iterable[ExceptionRow],
        schedule: Schedule | None,
        sample: Sample | None,
    ) -> None:
        """`about` is the row of `export`. `lines` are read only if a live round has secrets."""
        self._pass_over(books.position)
        if self._passed_over:
            self._add_passed_over(lines)
        for id in list(self._live):
            self._add_round(id, "live", self._day)
        self._add_days(books)
        rows = self._rows
        rows["export"] = [about]
        rows["tables"] = [(table.id, table.name, table.game, table.status) for table in books.every(Table)]
        rows["exceptions"] = list(map(_exception, exceptions))
        if schedule:
            rows["names"], rows["reasons"] = [*schedule.names.items()], [*schedule.reasons.items()]
        if sample:
            rows["sample"] = [(pick, picked.round) for pick, picked in enumerate(sample.rounds, 1)]
        self._write()
        for table, column in _INDEXED.items():
            self._database.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
        self._apply_corrections()
        self._database.commit()
        self.finished = True

    def _add_passed_over(self, lines: Iterable[bytes]) -> None:
        for position, line in enumerate(lines, 1):
            if (day := self._passed_over.get(position)) is None:
                continue
            if withheld := read_withheld(line):
                self._rows["events"].append((position, None, day, None, withheld.round, None, "withheld", None, False))
            else:
                self._add_event(rules.decode(line), day, checked=False)

    def _add_days(self, books: Books) -> None:
        sums: defaultdict[str, list[Sum]] = defaultdict(list)
        for day, table, game, sum, drop in self._revenue.table_days():
            sums[day].append(sum)
            whole = sum.tally
            won = whole.house_win, whole.house_win - sum.exact.house_win, whole.rake, sum.expected, sum.luck
            self._rows["table_days"].append((day, month_of(day), table, game, whole.rounds, whole.turnover, drop, *won))
        for it in [*map(closed_day, books.every(ClosedDay)), open_day(books)]:
            sum = total(sums[it.day])
            about = it.day, month_of(it.day), it.opened_at, it.closed_at, it.closed_by, it.first_position, it.position
            counted = (it.counts[-1].amount, it.counts[-1].difference) if it.counts else (None, None)
            figures = msgspec.structs.astuple(it.figures)
            self._rows["days"].append((*about, sum.tally.house_win, sum.expected, sum.luck, *counted, *figures))

    def _apply_corrections(self) -> None:
        """Last of all, when there is an index to find the rounds by."""
        for round, event in self._resettled.items():
            entered = event.data.entered
            self._database.execute(
                """UPDATE rounds SET corrected = 1, players = ?, turnover = ?, win = ?, rake = ?, expected_win = ?,
                       faces = coalesce((SELECT faces FROM corrections WHERE round = rounds.round AND faces NOTNULL
                                         ORDER BY position DESC), faces)
                   WHERE round = ?""",
                (*self._outcome(entered), round),
            )
            self._database.execute("DELETE FROM bets WHERE round = ?", (round,))
            if entered is not None:
                self._add_bets(event, entered, corrected=True)
            self._write()


def _exception(row: ExceptionRow) -> Sequence[object]:
    review = (row.review.by, row.review.at) if row.review else (None, None)
    lists = map(_json, (row.actors, row.players, row.positions))
    return row.id, row.kind, row.day, row.amount, *lists, row.detail, *review


def _json(value: object) -> str:
    return _encode(value).decode()


def _faces(faces: Sequence[int]) -> str | None:
    return " ".join(map(str, faces)) if faces else None
