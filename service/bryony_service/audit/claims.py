"""Reading the closes and revenue reports that the house handed over, as JSON, as CSV or as printed."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from typing import IO, Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.house.day import CashCount
from bryony_domain.ledger.figures import ALWAYS_STATED, SUMS, TERMS, Figures
from bryony_service.audit.files import CannotRun
from bryony_service.audit.kept import MAX_KEPT_BYTES, as_text, checkpoint_within
from bryony_service.reports.closes import GamingDay, sections

_ABOUT_A_DAY = [name for name in GamingDay.__struct_fields__ if name not in ("day", "figures", "counts")]
_WHOLE = re.compile(r"-?\d{1,19}", re.ASCII)
_TITLE = re.compile(r"gaming day (\d{4}-\d\d-\d\d\S{0,3})$")
_LINE = re.compile(r"(?P<label>.{1,200}?) (?P<amount>[-+]?(?:\d{1,19}|\d{1,3}(?:,\d{3}){1,6})(?:\.\d{1,4})?)", re.ASCII)
# What staff wrote, which the console's sheet quotes between a count's label and its amount.
_NOTE = re.compile(r"\s{0,200}“[^“”]{0,4000}”(?P<before_an_amount>\s{1,200}(?=[\d,.]{1,40}$))?", re.M)
_EVERY_LINE = {
    (heading, label.strip())
    for heading, lines in sections(Figures.of(**dict.fromkeys(Figures.__struct_fields__, 1))).items()
    for label, _ in lines
}
_HEADINGS = {*SUMS.values(), "Play", "Counts"}
# As Bryony 0.1.0 printed them.
_RENAMED = dict.fromkeys(("Won from the house", "Win"), TERMS["win"].label)

COUNTED, DIFFERENCE = "Counted", "over or short"


class Close(NamedTuple):
    """A close as data."""

    day: str
    fields: dict[str, Any]
    """Its figures, and what it says of the day's times and positions."""
    counts: list[dict[str, Any]]
    """From the first on, each with some of a `CashCount`'s fields."""
    last_count: tuple[int, int] | None
    """The amount and the difference, where the counts before it are not all given."""
    checkpoint: str | None


class Sheet(NamedTuple):
    """A close as it was printed."""

    day: str
    lines: list[tuple[str, str, str]]
    """The heading, the label and the amount, without its commas."""
    checkpoint: str


class StatedRevenue(Struct, frozen=True):
    """A row of a revenue report. It sums the dates from `first_day` through `last_day`."""

    period: Literal["day", "month", "year"]
    first_day: date
    last_day: date
    table: str | None
    """None in a total."""
    game: str | None
    drop: int
    turnover: int
    win: int
    hold: float | None
    expected_win: Annotated[str, Meta(pattern=r"^-?[0-9]{1,60}(/[1-9][0-9]{0,60})?$")]


class RevenueReport(Struct, frozen=True):
    position: int
    rows: list[StatedRevenue]
    totals: list[StatedRevenue] = []
    first_day: date | None = None
    last_day: date | None = None


Claim = Close | Sheet | RevenueReport


class _Unreadable(Exception):
    pass


def read_claims(name: str, source: IO[bytes]) -> list[Claim]:
    """Raises `CannotRun` rather than guess at what a file says."""
    kept = source.read(MAX_KEPT_BYTES + 1)
    try:
        if len(kept) > MAX_KEPT_BYTES:
            raise _Unreadable(f"it is longer than {MAX_KEPT_BYTES} bytes")
        if not (claims := list(_claims(as_text(kept)))):
            raise _Unreadable("it states no figures")
    except (_Unreadable, csv.Error, *UNREADABLE) as error:
        raise CannotRun(f"{name} cannot be read as a close or a revenue report: {str(error)[:300]}.") from None
    return claims


def _claims(text: str) -> Iterable[Claim]:
    if text.startswith("{"):
        document = msgspec.json.decode(text, type=dict[str, Any])
        if "rows" not in document:
            return _of_json(document)
        report = msgspec.convert(document, RevenueReport)
        return [report] if report.rows or report.totals else []
    if found := re.match(r'"?\w+"?([,;\t])', text):
        rows = csv.DictReader(io.StringIO(text), delimiter=found[1], restval="")
        return _revenue_of_csv(rows) if "period" in (rows.fieldnames or ()) else _of_csv(rows)
    return [_sheet(text)]


def _revenue_of_csv(rows: "csv.DictReader[str]") -> Iterator[RevenueReport]:
    reports: dict[int, RevenueReport] = {}
    for row in rows:
        if any(row.values()):
            position = _whole(row, "position")
            cells: dict[str, Any] = {
                name: row.get(name, "").strip().removeprefix("'") or None for name in StatedRevenue.__struct_fields__
            }
            cells |= {name: _whole(row, name) for name in ("drop", "turnover", "win")}
            cells |= {name: _day(row.get(name, "")) for name in ("first_day", "last_day")}
            stated = msgspec.convert(cells, StatedRevenue, strict=False)
            report = reports.setdefault(position, RevenueReport(position, []))
            (report.rows if stated.table else report.totals).append(stated)
    yield from reports.values()


def _of_json(document: dict[str, Any]) -> Iterator[Claim]:
    for stated in msgspec.convert(document.get("days", [document]), list[dict[str, Any]]):
        day = msgspec.convert(stated, GamingDay)
        _require_closed(day.day, day.closed_at)
        fields = {name: getattr(day, name) for name in _ABOUT_A_DAY} | msgspec.structs.asdict(day.figures)
        counts = [msgspec.structs.asdict(count) for count in day.counts]
        yield Close(day.day, fields, counts, None, msgspec.convert(stated.get("checkpoint"), str | None))


def _of_csv(rows: "csv.DictReader[str]") -> Iterator[Claim]:
    if lacking := [name for name in ("day", "closed_at", *ALWAYS_STATED) if name not in (rows.fieldnames or ())]:
        raise _Unreadable(f"it has no column `{lacking[0]}`")
    for row in rows:
        if any(row.values()):
            yield _close_of_row(row)


def _close_of_row(row: dict[str, str]) -> Close:
    def count(prefix: str) -> tuple[int, int] | None:
        return (
            (_whole(row, f"{prefix}counted"), _whole(row, f"{prefix}difference"))
            if row.get(f"{prefix}counted")
            else None
        )

    _require_closed(day := _day(row["day"]), row["closed_at"])
    fields: dict[str, Any] = {
        name: _whole(row, name) if "position" in name else row[name] for name in _ABOUT_A_DAY if name in row
    }
    fields |= {name: _whole(row, name) if name in row else 0 for name in Figures.__struct_fields__}
    first = [dict(zip(CashCount.__struct_fields__, counted, strict=False))] if (counted := count("first_")) else []
    cell = row.get("checkpoint")
    return Close(day, fields, first, count(""), cell and (checkpoint_within(cell) or cell))


def _whole(row: dict[str, str], column: str) -> int:
    if not _WHOLE.fullmatch(cell := row.get(column, "").strip()):
        raise _Unreadable(f"its `{column}` is {cell[:40]!r}, which is not a whole number")
    return int(cell)


def _day(cell: str) -> str:
    if not re.match(r"\d{4}-\d\d-\d\d", cell):
        raise _Unreadable(f"{cell[:40]!r} is not a gaming day. If a spreadsheet saved this, use the file as it came")
    return cell


def _require_closed(day: str, closed: object) -> None:
    if not closed:
        raise _Unreadable(f"it shows {day[:20]} so far, and not its close")


def _sheet(text: str) -> Sheet:
    day, heading, closed, lines = None, None, False, []
    plain = _NOTE.sub(lambda note: " " if note["before_an_amount"] else "", text.replace("−", "-"))
    for line in (" ".join(unicodedata.normalize("NFKC", each).split()) for each in plain.splitlines()):
        if line in _HEADINGS:
            heading = line
        elif heading is None:
            day = day or ((title := _TITLE.search(line.lower())) and title[1])
            closed |= line.startswith("Closed ") or "· closed " in line
        elif line.lower().startswith(("key", "the house's key", "checkpoint")):
            break
        elif re.search(r"[A-Za-z0-9]", line):  # The QR code has neither.
            lines.append(_sheet_line(heading, line))
    if not day:
        raise _Unreadable("it is neither JSON, nor CSV, nor a sheet that names its gaming day")
    _require_closed(day, closed)
    if (checkpoint := checkpoint_within(text)) is None:
        raise _Unreadable("its checkpoint is lacking or mistyped")
    return Sheet(day, lines, checkpoint)


def _sheet_line(heading: str, line: str) -> tuple[str, str, str]:
    if found := _LINE.fullmatch(line):
        label, amount = _RENAMED.get(found["label"], found["label"]), found["amount"].replace(",", "")
        if label.startswith(f"{COUNTED} ") or label == DIFFERENCE:
            return "Counts", label if label == DIFFERENCE else COUNTED, amount
        if (heading, label) in _EVERY_LINE:
            return heading, label, amount
    raise _Unreadable(f"under {heading}, the line {line[:80]!r} looks mistyped")
