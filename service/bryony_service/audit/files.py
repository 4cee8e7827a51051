"""Reading an export or a receipt as people keep them: plain or gzipped, with either line end, or from a pipe."""

import codecs
import contextlib
import gzip
import os
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.log_reader import UnreadableLog
from bryony_domain.tables.witnesses import MAX_WITNESSES
from bryony_service.base.cosignatures import Cosigned
from bryony_service.base.pipes import rereadable

MAX_LINE_BYTES = 8 << 20
"""The longest event is the correction of two rounds in which every move was a bet."""
MAX_LINE_VALUES = 500_000
"""A JSON value can take three bytes in a line, and a hundred in memory."""
MAX_EXPANSION = 200
"""How many times its own size a gzip file may unpack to. Every event has a position, so no log packs so well."""
MAX_STRAY_LINES = 1_000
"""Those that are blank or too short to be an event. Each takes as long to pass over as a real one."""

BUFFER_BYTES = 128 << 10
_SHORTEST_EVENT = 64
GZIP = b"\x1f\x8b"


class CannotRun(Exception):
    """Nothing can be said about the log, for or against. The message says what to do."""


class Heading(Struct, frozen=True, omit_defaults=True):
    """The first line."""

    checkpoint: str
    receipt: Annotated[str, Meta(max_length=200)] | None = None
    """The round that a receipt is for."""
    cosigned: Annotated[tuple[Cosigned, ...], Meta(max_length=MAX_WITNESSES)] = ()
    remarks: dict[int, tuple[str | None, str | None]] = {}
    """Who made the correction at a position, and why. Nothing signs these."""


class AuditFile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        name = getattr(file, "name", None)
        self.path = name if isinstance(name, str) and os.path.isfile(name) else None
        """Where another process can read it too. A pipe has none."""
        try:
            first = next(self._all_lines(), b"")
        except UnreadableLog as damage:
            raise CannotRun(str(damage)) from None
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise CannotRun("The file was saved as UTF-16, as PowerShell's > does. Fetch it again with `curl -o`.")
        try:
            self.heading = msgspec.json.decode(first.removeprefix(codecs.BOM_UTF8), type=Heading)
        except UNREADABLE:
            found = f"begins {first[:100].decode(errors='replace')!r}" if file.tell() else "is empty"
            raise CannotRun(f'An export or a receipt begins {{"checkpoint": …}}, and this file {found}.') from None

    def lines(self) -> Iterator[bytes]:
        """Those after the heading. Each call starts again."""
        lines = self._all_lines()
        next(lines)
        return lines

    def _all_lines(self) -> Iterator[bytes]:
        self._file.seek(0)
        zipped = self._file.read(len(GZIP)) == GZIP
        self._file.seek(0)
        readline = (gzip.GzipFile(fileobj=self._file, mode="rb") if zipped else self._file).readline
        unpacked = allowed = stray = 0
        try:
            for number, line in enumerate(iter(partial(readline, MAX_LINE_BYTES + 1), b""), 1):
                if (length := len(line)) > MAX_LINE_VALUES:
                    _require_modest(line, number)
                if length < _SHORTEST_EVENT and (stray := stray + 1) > MAX_STRAY_LINES:
                    raise CannotRun(f"Over {MAX_STRAY_LINES} lines of this file are blank, or too short to be events.")
                unpacked += length
                if unpacked > allowed and unpacked > (allowed := MAX_LINE_BYTES + MAX_EXPANSION * self._file.tell()):
                    raise CannotRun(f"This file unpacks to over {MAX_EXPANSION} times its size, which no log does.")
                yield line.rstrip(b"\r\n")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableLog(f"The gzip file is damaged: {error}.") from None


def _require_modest(line: bytes, number: int) -> None:
    if len(line) > MAX_LINE_BYTES:
        raise CannotRun(f"Line {number} is longer than {MAX_LINE_BYTES} bytes, which no event is.")
    if sum(map(line.count, b",[{")) > MAX_LINE_VALUES:
        raise CannotRun(f"Line {number} holds over {MAX_LINE_VALUES} values, which no event does.")


@contextlib.contextmanager
def read(source: IO[bytes]) -> Iterator[AuditFile]:
    # A correction quotes events from long before it, and those are checked in a second reading.
    with rereadable(source) as file:
        yield AuditFile(file)
