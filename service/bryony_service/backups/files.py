r"""A backup file. It is gzipped text, so that it outlives any version of PostgreSQL:

    {"backup": 1, ...}                       the `BackupHeading`
    {"table": "events", "columns": [...]}    for each table: this line, its rows as COPY writes them, and a line `\.`
    {"mac": "..."}                           an HMAC-SHA256 of all that came before

A checkpoint vouches for the events alone. The MAC covers the rest too, such as which token a secret stands for.
"""

import contextlib
import gzip
import hmac
import zlib
from collections.abc import Iterator
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.lines import UNREADABLE

FORMAT = 1
MAX_HEADING_BYTES = 16 << 20
"""Room for the checkpoints of 40,000 houses, whatever their names."""
MAX_TABLES = 1_000

_CHUNK_BYTES = 1 << 16
_END_OF_ROWS = b"\\.\n"


class BackupError(Exception):
    """A backup cannot be taken or restored. The message says why, and what to do."""


class BackupHeading(Struct, frozen=True):
    backup: int
    """The version of this format."""
    revision: str
    """Of the schema that the rows were in."""
    taken_at: str
    fingerprint: str
    """Of the installation's secret."""
    checkpoints: dict[str, Annotated[str, Meta(min_length=100)]]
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

    def begin(self, part: BackupHeading | TableHeading) -> None:
        if len(line := msgspec.json.encode(part) + b"\n") > MAX_HEADING_BYTES:
            raise BackupError("These are too many houses for one file. Back up some at a time, with --house.")
        self.write(line)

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
        self._gzip = gzip.GzipFile(fileobj=file, mode="rb")
        self._unread = bytearray()
        self._first_line = self._line(MAX_HEADING_BYTES)
        try:
            version = msgspec.json.decode(self._first_line, type=_Version).backup
            if version != FORMAT:
                raise BackupError(f"This backup is in format {version}, which only a later release can read.")
            self.heading = msgspec.json.decode(self._first_line, type=BackupHeading)
        except UNREADABLE:
            raise _not_a_backup() from None

    def tables(self, key: bytes) -> Iterator[tuple[TableHeading, Iterator[bytes]]]:
        """Each table, with its rows in chunks."""
        mac = hmac.new(key, self._first_line, "sha256")
        for _ in range(MAX_TABLES + 1):
            if isinstance(part := self._part(line := self._line(_CHUNK_BYTES)), _Trailer):
                if not hmac.compare_digest(part.mac.encode(), mac.hexdigest().encode()) or self._unread or self._read():
                    raise _damaged("it has been changed since it was written")
                return
            mac.update(line)
            rows = self._rows(mac)
            yield part, rows
            for _chunk in rows:
                pass
        raise _damaged(f"it has over {MAX_TABLES} tables")

    def _part(self, line: bytes) -> TableHeading | _Trailer:
        with contextlib.suppress(*UNREADABLE):
            return msgspec.json.decode(line, type=TableHeading)
        with contextlib.suppress(*UNREADABLE):
            return msgspec.json.decode(line, type=_Trailer)
        raise _damaged("a table's heading cannot be read")

    def _rows(self, mac: hmac.HMAC) -> Iterator[bytes]:
        """In chunks that take no notice of lines, so that neither long rows nor many cost anything."""
        before = b"\n"
        while True:
            end = (before + self._unread).find(b"\n" + _END_OF_ROWS)
            if chunk := self._take(end if end >= 0 else max(len(self._unread) - len(_END_OF_ROWS), 0)):
                mac.update(chunk)
                before = chunk[-1:]
                yield chunk
            if end >= 0:
                break
            self._read_on()
        mac.update(self._take(len(_END_OF_ROWS)))

    def _line(self, at_most: int) -> bytes:
        while (end := self._unread.find(b"\n", 0, at_most)) < 0:
            if len(self._unread) >= at_most:
                raise _damaged("a line is too long")
            self._read_on()
        return self._take(end + 1)

    def _take(self, count: int) -> bytes:
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def _read_on(self) -> None:
        if not (more := self._read()):
            raise _damaged("it is cut short")
        self._unread += more

    def _read(self) -> bytes:
        try:
            return self._gzip.read(_CHUNK_BYTES)
        except EOFError:
            raise _damaged("it is cut short") from None
        except (zlib.error, gzip.BadGzipFile) as error:
            raise _damaged(f"it cannot be unzipped ({error})") from None


def _not_a_backup() -> BackupError:
    return BackupError(
        "This is not a backup. Give a file as `bryony backup` wrote it, still gzipped; an export will not do."
    )


def _damaged(how: str) -> BackupError:
    return BackupError(f"This backup is damaged: {how}. Use another copy, or an earlier backup.")
