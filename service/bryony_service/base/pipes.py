"""Reading a pipe more than once."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from typing import IO, Any


@contextlib.contextmanager
def rereadable(source: IO[bytes]) -> Iterator[IO[bytes]]:
    """A pipe is copied to the disk only as far as it is read, so a bad one is refused before it can fill the disk."""
    if source.seekable():
        yield source
        return
    with tempfile.TemporaryFile() as copy:
        yield io.BufferedReader(_Spool(source, copy))


class _Spool(io.RawIOBase):
    """It can go back to anything that it has read."""

    def __init__(self, pipe: IO[bytes], copy: IO[bytes]) -> None:
        self._pipe = pipe
        self._copy = copy

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._copy.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if not (data := self._copy.read(len(buffer))):
            self._copy.write(data := self._pipe.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)
