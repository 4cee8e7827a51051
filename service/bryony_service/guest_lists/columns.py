"""Which column holds what: as the cashier says, and otherwise by the headings."""

from collections.abc import Mapping

from bryony_service.base.codes import DOUBTFUL_HEADER, NO_HEADER
from bryony_service.base.names import fold
from bryony_service.guest_lists.headings import NAME_FIELDS, Certainty, Field, meaning_of, preference
from bryony_service.guest_lists.layout import HEADER_WITHIN, Grid

Columns = dict[Field, int]
NONE = "none"


def headings_among(chosen: Mapping[Field, str]) -> list[str]:
    return [choice for choice in chosen.values() if choice != NONE and not choice.isdecimal()]


def find_columns(table: Grid, chosen: Mapping[Field, str]) -> Columns:
    told = {field: _column(table, choice) for field, choice in chosen.items() if choice != NONE}
    if len(set(told.values())) < len(told):
        raise DOUBTFUL_HEADER("One column was chosen for two things.")
    settled = {*chosen, *(NAME_FIELDS if told.keys() & NAME_FIELDS else ())}
    columns = told | {
        field: _only(table, field, free)
        for field, rivals in _candidates(table).items()
        if field not in settled and (free := [at for at in rivals if at not in told.values()])
    }
    if columns.keys().isdisjoint(NAME_FIELDS):
        shown = ", ".join(repr(cell[:40]) for cell in table.header.cells[:8])
        raise NO_HEADER(
            f"None of the first {HEADER_WITHIN} rows has the heading `name`. Say which column holds the names."
            + (f" Row {table.header.number} has {shown}." if table.header.number else "")
        )
    return columns


def _column(table: Grid, choice: str) -> int:
    cells = table.header.cells
    if choice.isdecimal():
        found = [int(choice) - 1] if 1 <= int(choice) <= len(cells) else []
    else:
        found = [at for at, heading in enumerate(cells) if fold(heading) == fold(choice.strip())]
    if not found:
        raise NO_HEADER(f"Row {table.header.number} has no column {choice!r} among its {len(cells)}.")
    if len(found) > 1:
        raise DOUBTFUL_HEADER(f"Two columns are headed {choice!r}. Choose one by its number.")
    return found[0]


def _candidates(table: Grid) -> dict[Field, list[int]]:
    """For each field, the columns whose headings name it most certainly."""
    known = [(meaning, at) for at, heading in enumerate(table.header.cells) if (meaning := meaning_of(heading))]
    # A form has its own column "Name", which stays empty when people answer without signing in.
    unused = {at for (_, field), at in known if field == "name" and not any(row.cell(at) for row in table.rows)}
    if any(field in NAME_FIELDS and at not in unused for (_, field), at in known):
        known = [(meaning, at) for meaning, at in known if at not in unused]
    best: dict[Field, Certainty] = {
        field: sure for (sure, field), _ in sorted(known, reverse=True) if field != "status"
    }
    if "name" in best:
        in_parts = max(best.get("first", len(Certainty)), best.get("last", len(Certainty)))
        if in_parts < best["name"]:
            del best["name"]
        else:
            best = {field: c for field, c in best.items() if field not in NAME_FIELDS or c <= best["name"]}
    found = {field: [at for meaning, at in known if meaning == (certainty, field)] for field, certainty in best.items()}
    if best.get("ref") == Certainty.LAST_RESORT:
        usable = [at for at in found["ref"] if _tells_apart(table, at)]
        found["ref"] = sorted(usable, key=lambda at: preference(table.header.cells[at]))[:1]
    return found


def _tells_apart(table: Grid, column: int) -> bool:
    """Under "Ticket" may stand each guest's number, or the kind that they bought. A row that is there twice is neither."""
    rows = {tuple(row.cells): row.cell(column) for row in table.rows if row.cell(column)}
    return len(set(rows.values())) == len(rows)


def _only(table: Grid, field: Field, rivals: list[int]) -> int:
    if len(rivals) > 1:
        one, other = (table.header.cells[at][:60] for at in rivals[:2])
        raise DOUBTFUL_HEADER(
            f"In row {table.header.number}, both {one!r} and {other!r} could be `{field}`. Choose one, or rename one."
        )
    return rivals[0]
