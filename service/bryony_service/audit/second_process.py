"""The process that decides the second half of a long export. `bryony_domain.audit.stretches` says why that is sound."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO

import msgspec

from bryony_domain.audit.checker import Origin
from bryony_domain.audit.log_reader import LogReader
from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.replay import Replay
from bryony_domain.audit.stretches import Stretch, accept, sound_stretches
from bryony_service.audit.files import AuditFile
from bryony_service.audit.stored_books import temporary_books
from bryony_service.base.cosignatures import ED25519

LEAST_EVENTS = 20_000
"""A shorter log is done before a second process can be of use."""

_FIRST_SHARE = 0.46
"""Less than half, since the first process also works out the revenue and the exceptions."""
_LOOK_EVERY = 64
_LONGEST_REPORT = 512


class Reports:
    """The stretches that the second process has written so far. The first never waits for one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offset = 0

    def offer(self, replay: Replay) -> int:
        """For between two commands. Gives the position at which to call again."""
        position = replay.books.position
        while True:
            line, complete, _ = os.pread(self._file.fileno(), _LONGEST_REPORT, self._offset).partition(b"\n")
            if not complete:
                return position + _LOOK_EVERY
            stretch = msgspec.json.decode(line, type=Stretch)
            if stretch.after > position:
                return stretch.after
            self._offset += len(line) + 1
            accept(replay, stretch)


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
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def report(source: IO[bytes], origin: str, size: int) -> Iterator[bytes]:
    with temporary_books() as books:
        replay = Replay(LogReader(AuditFile(source).lines(), TreeHead(size, b"")), Origin(origin, ED25519), books)
        for stretch in sound_stretches(replay, int(_FIRST_SHARE * size)):
            yield msgspec.json.encode(stretch) + b"\n"


def main(path: str, origin: str, size: str, parent: str) -> None:
    with open(path, "rb") as source:
        for line in report(source, origin, int(size)):
            if os.getppid() != int(parent):
                return
            print(line.decode(), end="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
