"""One sheet of a workbook, as tab-separated text.

It is read in a child process, which runs this module. calamine holds a sheet as a full rectangle and aborts if that cannot
be allocated, so two cells in opposite corners of a tiny file would otherwise end the service.
"""

import csv
import io
import json
import resource
import subprocess
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from bryony_service.base.codes import NOT_CSV

SEPARATOR = "\t"
MEDIA_TYPES = (
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.oasis.opendocument.spreadsheet",
)
MAX_MEMORY = 512 * 2**20
MAX_SECONDS = 30
MAX_SHEET_CHARACTERS = 32 * 2**20

# A zip archive, as .xlsx and .ods are, and the container of .xls and of any workbook with a password.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOO_LARGE = "This workbook is too large to read. Copy the list to a new one, or save it as CSV."
_one_at_a_time = threading.Lock()


class Worksheet(NamedTuple):
    name: str
    text: str
    names: list[str]
    """Of all the workbook's visible sheets."""


def is_workbook(file: bytes) -> bool:
    return file.startswith(_SIGNATURES)


def read_sheet(file: bytes, name: str | None) -> Worksheet:
    """The sheet of that name, or else the first visible one that holds anything."""
    command = [sys.executable, "-P", "-m", __name__, json.dumps(name)]
    try:
        with _one_at_a_time:
            child = subprocess.run(command, input=file, capture_output=True, timeout=MAX_SECONDS, check=True)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        raise NOT_CSV(_TOO_LARGE) from None
    answer = json.loads(child.stdout)
    if isinstance(answer, str):
        raise NOT_CSV(answer)
    return Worksheet(*answer)


def _sheet_or_refusal(file: bytes, wanted: str | None) -> Worksheet | str:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file))
        worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None and wanted not in names:
            return f"This workbook has no sheet {wanted!r}. It has {', '.join(map(repr, names[:20]))}."
        sheets = map(workbook.get_sheet_by_name, [wanted] if wanted else names)
        sheet = next((sheet for sheet in sheets if sheet.height), None)
    except PasswordError:
        return "This workbook has a password. Save a copy without one."
    except CalamineError:
        return "This file is damaged, too large to read, or no workbook. Save the list as CSV, .xlsx or .ods."
    if sheet is None:
        return Worksheet(wanted or "", "", names)
    text = io.StringIO()
    lines = csv.writer(text, delimiter=SEPARATOR)
    for row in sheet.to_python(skip_empty_area=False):
        lines.writerow(map(_as_text, row))
        if text.tell() > MAX_SHEET_CHARACTERS:
            return _TOO_LARGE
    return Worksheet(sheet.name, text.getvalue(), names)


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A spreadsheet shows 15 digits. A fourth decimal keeps 1.234 from passing for a thousand and more.
    shown = f"{cell:.15G}"
    return shown + "0" if shown[-4:-3] == "." and "E" not in shown else shown


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    json.dump(_sheet_or_refusal(sys.stdin.buffer.read(), json.loads(sys.argv[1])), sys.stdout)
