"""Writing a file all or nothing: it takes its name only when it is whole and on the disk."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

PRIVATE = 0o600
ORDINARY = 0o666
"""The umask decides who may read it."""


@contextlib.contextmanager
def drafting(path: Path, mode: int = PRIVATE, *, replace: bool = True) -> Iterator[IO[bytes]]:
    """Without `replace`, a file that has the name already stays, and the draft is dropped."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if replace:
            draft.replace(path)
        else:
            with contextlib.suppress(FileExistsError):
                os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_private(path: Path, text: str) -> None:
    with drafting(path) as file:
        file.write(text.encode())


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut, which syncing the files themselves does not."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
