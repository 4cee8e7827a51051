r"""A backup file. It is gzipped text, so that it outlives any version of PostgreSQL:

    {"backup": 1, ...}                       the `Heading`
    {"table": "events", "columns": [...]}    for each table: this line, its rows as COPY writes them, and a line `\.`
    {"mac": "..."}                           an HMAC-SHA256 of all that came before

A checkpoint vouches for the events alone. The MAC covers the rest too, such as which token a secret stands for.
"""

import contextlib
import gzip
import hmac
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec
from msgspec import Struct

FORMAT = 1
MAX_LINE_BYTES = 256 << 20

_CHUNK_BYTES = 1 << 20
_END_OF_ROWS = b"\\.\n"


class BackupError(Exception):
    """A backup cannot be taken or restored. The message says why, and what to do."""


class Heading(Struct, frozen=True):
    backup: int
    """The version of this format."""
    revision: str
    """Of the schema that the rows were in."""
    taken_at: str
    fingerprint: str
    """Of the installation's secret."""
    checkpoints: dict[str, str]
    """By house."""


class TableHeading(Struct, frozen=True):
    table: str
    columns: list[str]


class _Version(Struct):
    backup: int


class _Trailer(Struct):
    mac: str


class BackupWriter:
    def __init__(self, file: IO[bytes], key: bytes) -> None:
        self._file = file
        # The quickest level, since a node may be taking bets on the same core.
        self._gzip = zlib.compressobj(1, wbits=31)
        self._mac = hmac.new(key, digestmod="sha256")

    def write(self, data: bytes) -> None:
        self._mac.update(data)
        self._file.write(self._gzip.compress(data))

    def begin(self, part: Heading | TableHeading) -> None:
        self.write(msgspec.json.encode(part) + b"\n")

    def end_rows(self) -> None:
        self.write(_END_OF_ROWS)

    def finish(self) -> None:
        self.write(msgspec.json.encode(_Trailer(self._mac.hexdigest())) + b"\n")
        self._file.write(self._gzip.flush())
        self._file.flush()


class BackupReader:
    """One reading, from the start. Nothing in it is to be trusted until `tables` has run to its end."""

    def __init__(self, file: IO[bytes]) -> None:
        file.seek(0)
        if file.read(2) != b"\x1f\x8b":
            raise _not_a_backup()
        file.seek(0)
        self._lines = gzip.GzipFile(fileobj=file, mode="rb")
        self._first_line = self._line()
        try:
            version = msgspec.json.decode(self._first_line, type=_Version).backup
            if version != FORMAT:
                raise BackupError(f"This backup is in format {version}, which only a later release can read.")
            self.heading = msgspec.json.decode(self._first_line, type=Heading)
        except ValueError:
            raise _not_a_backup() from None

    def tables(self, key: bytes) -> Iterator[tuple[TableHeading, Iterator[bytes]]]:
        """Each table, with its rows in chunks."""
        mac = hmac.new(key, self._first_line, "sha256")
        while isinstance(part := self._part(line := self._line()), TableHeading):
            mac.update(line)
            rows = self._rows(mac)
            yield part, rows
            for _ in rows:
                pass
        if not hmac.compare_digest(part.mac.encode(), mac.hexdigest().encode()) or self._line(may_end=True):
            raise _damaged("it has been changed since it was written")

    def _part(self, line: bytes) -> TableHeading | _Trailer:
        with contextlib.suppress(ValueError):
            return msgspec.json.decode(line, type=TableHeading)
        with contextlib.suppress(ValueError):
            return msgspec.json.decode(line, type=_Trailer)
        raise _damaged("a table's heading cannot be read")

    def _rows(self, mac: hmac.HMAC) -> Iterator[bytes]:
        chunk = bytearray()
        while (line := self._line()) != _END_OF_ROWS:
            mac.update(line)
            chunk += line
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        mac.update(line)
        yield bytes(chunk)

    def _line(self, may_end: bool = False) -> bytes:
        try:
            line = self._lines.readline(MAX_LINE_BYTES)
        except EOFError:
            raise _damaged("it is cut short") from None
        except (zlib.error, gzip.BadGzipFile) as error:
            raise _damaged(f"it cannot be unzipped ({error})") from None
        if not line.endswith(b"\n") and not may_end:
            raise _damaged("a line is too long" if len(line) == MAX_LINE_BYTES else "it is cut short")
        return line


def _not_a_backup() -> BackupError:
    return BackupError(
        "This is not a backup. Give a file as `bryony backup` wrote it, still gzipped; an export will not do."
    )


def _damaged(how: str) -> BackupError:
    return BackupError(f"This backup is damaged: {how}. Use another copy, or an earlier backup.")
