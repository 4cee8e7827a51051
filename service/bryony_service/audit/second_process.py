"""The process that decides the second half of a long export. `bryony_domain.audit.stretches` says why that is sound."""

import contextlib
import copyreg
import gc
import os
import pickle
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO

from bryony_domain.audit.checker import Origin
from bryony_domain.audit.log_reader import LogReader
from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.replay import Replay
from bryony_domain.audit.stretches import Stretch, sound_stretches
from bryony_domain.games.catalogue import EDITIONS, find_game
from bryony_service.audit.files import BUFFER_BYTES, AuditFile
from bryony_service.audit.stored_books import temporary_books
from bryony_service.base.cosignatures import ED25519

LEAST_EVENTS = 20_000
"""A shorter log is done before a second process can be of use."""
GC_THRESHOLD = 50_000
"""A replay makes no cycles, so the collector seldom has anything to find."""

_FIRST_SHARE = 0.5
_LENGTH = struct.Struct(">Q")


class Reports:
    """The stretches that the second process has written so far, each after its length. The first never waits for one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offset = 0

    def next(self) -> Stretch | None:
        descriptor, start = self._file.fileno(), self._offset + _LENGTH.size
        written = os.fstat(descriptor).st_size - start
        if written < 0 or written < (length := _LENGTH.unpack(os.pread(descriptor, _LENGTH.size, self._offset))[0]):
            return None
        self._offset = start + length
        stretch: Stretch = pickle.loads(os.pread(descriptor, length, start))  # The file has no name for others to open.
        return stretch


@contextlib.contextmanager
def second_process(path: str | None, origin: str, size: int) -> Iterator[Reports | None]:
    """None if it would not help, or cannot be started."""
    with contextlib.ExitStack() as stack:
        reports = None
        if path and size >= LEAST_EVENTS and _cores() > 1:
            with contextlib.suppress(OSError, ValueError):  # An argument cannot hold a NUL, and a forger's origin can.
                file = stack.enter_context(tempfile.TemporaryFile())
                # It must run this very code. Without -P it would look first in the folder of the evidence.
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, path, origin, str(size), str(os.getpid())],
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
                stack.enter_context(process)
                stack.callback(process.kill)
                reports = Reports(file)
        yield reports


def _cores() -> int:
    """Only Linux is supported, so elsewhere one process does it all."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def report(source: IO[bytes], origin: str, size: int) -> Iterator[bytes]:
    for game in EDITIONS:  # A round's game goes by name, since there must be only one of each.
        copyreg.pickle(type(game), lambda game: (find_game, (game.id, game.version)))
    with temporary_books() as books:
        replay = Replay(LogReader(AuditFile(source).lines(), TreeHead(size, b"")), Origin(origin, ED25519), books)
        for stretch in sound_stretches(replay, int(_FIRST_SHARE * size), books.changes):
            pickled = pickle.dumps(stretch)
            yield _LENGTH.pack(len(pickled)) + pickled


def main(path: str, origin: str, size: str, parent: str) -> None:
    gc.set_threshold(GC_THRESHOLD)
    with open(path, "rb", BUFFER_BYTES) as source:
        for reported in report(source, origin, int(size)):
            if os.getppid() != int(parent):
                return
            sys.stdout.buffer.write(reported)
            sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
