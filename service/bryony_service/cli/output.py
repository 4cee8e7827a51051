"""The file that a backup or an export is written to."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import click

from bryony_service.base.atomic_files import drafting
from bryony_service.base.installation import SECRET_FILE


@contextlib.contextmanager
def writing(path: Path | None, mode: int) -> Iterator[IO[bytes]]:
    """To standard output if there is no path. A failure leaves an earlier file as it was, and no part of a new one."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as pipe:
            yield pipe
    elif SECRET_FILE in (path.name, path.resolve().name):
        raise click.ClickException(f"That would replace the secret in {path}. Choose another name.")
    elif not path.parent.is_dir():
        raise click.ClickException(f"Cannot write {path}: there is no folder {path.parent}.")
    else:
        with drafting(path.resolve(), mode) as file:
            yield file
