"""The file that a backup, an export or a pack is written to."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import click

from bryony_service.base.atomic_files import ORDINARY, drafting
from bryony_service.base.installation import SECRET_FILE
from bryony_service.cli.flags import FILE, F, flag


def output_flag(help: str) -> Callable[[F], F]:
    return flag("--output", "-o", type=FILE, metavar="FILE", help=help)


@contextlib.contextmanager
def saving(path: Path | None) -> Iterator[IO[bytes]]:
    """An ordinary file, whose failure is told in one line."""
    try:
        with writing(path, ORDINARY) as file:
            yield file
    except BrokenPipeError:
        raise  # Click ends quietly, as `| head` expects.
    except OSError as error:
        raise click.ClickException(f"Cannot write {path or 'the output'}: {error.strerror or error}.") from None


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
