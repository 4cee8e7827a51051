"""Reading an export or a receipt as people keep them: plain or gzipped, with either line end, or from a pipe."""

import codecs
import contextlib
import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec
from msgspec import Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.log_reader import UnreadableLog

MAX_LINE_BYTES = 64 << 20

_GZIP = b"\x1f\x8b"


class CannotRun(Exception):
    """Nothing can be said about the log, for or against. The message says what to do."""


class Heading(Struct, frozen=True, omit_defaults=True):
    """The first line."""

    checkpoint: str
    receipt: str | None = None
    """The round that a receipt is for."""


_kept = msgspec.json.Decoder(Heading | str)


class AuditFile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        try:
            first = next(self._all_lines(), b"")
        except UnreadableLog as damage:
            raise CannotRun(str(damage)) from None
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise CannotRun("The file was saved as UTF-16, as PowerShell's > does. Fetch it again with `curl -o`.")
        try:
            self.heading = msgspec.json.decode(first.removeprefix(codecs.BOM_UTF8), type=Heading)
        except UNREADABLE:
            found = f"begins {first[:100].decode(errors='replace')!r}" if file.seek(0, 2) else "is empty"
            raise CannotRun(f'An export or a receipt begins {{"checkpoint": …}}, and this file {found}.') from None

    def lines(self) -> Iterator[bytes]:
        """Those after the heading. Each call starts again."""
        lines = self._all_lines()
        next(lines)
        return lines

    def _all_lines(self) -> Iterator[bytes]:
        self._file.seek(0)
        zipped = self._file.read(len(_GZIP)) == _GZIP
        self._file.seek(0)
        readline = (gzip.GzipFile(fileobj=self._file, mode="rb") if zipped else self._file).readline
        try:
            while line := readline(MAX_LINE_BYTES + 1):
                if len(line) > MAX_LINE_BYTES:
                    raise UnreadableLog(f"A line is longer than {MAX_LINE_BYTES} bytes, which no event is.")
                yield line.rstrip(b"\r\n")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableLog(f"The gzip file is damaged: {error}.") from None


@contextlib.contextmanager
def read(source: IO[bytes]) -> Iterator[AuditFile]:
    if source.seekable():
        yield AuditFile(source)
        return
    # A correction quotes events from long before it, and those are checked in a second reading.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        yield AuditFile(copy)


def kept_checkpoint(source: IO[bytes]) -> str:
    """The checkpoint in a kept file: the note itself, the note as a JSON string, or the `checkpoint` of a JSON object."""
    kept = source.read(MAX_LINE_BYTES)
    if kept.startswith(_GZIP):
        with contextlib.suppress(zlib.error):
            kept = zlib.decompressobj(wbits=31).decompress(kept, MAX_LINE_BYTES)
    kept = kept.removeprefix(codecs.BOM_UTF8).strip()
    for document in (kept, kept.partition(b"\n")[0]):
        with contextlib.suppress(*UNREADABLE):
            found = _kept.decode(document)
            return found if isinstance(found, str) else found.checkpoint
    # A note has no carriage returns and ends with one line break, whatever a shell or an editor has done to it since.
    return kept.decode(errors="replace").replace("\r\n", "\n") + "\n"
