"""What a witness's commands share. They exit with 1 only for a house that has done wrong, and with 2 for all else."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import click

from bryony_service.cli.flags import FOLDER, flag
from bryony_service.witness.store import CannotWitness


class CouldNotRun(click.ClickException):
    exit_code = 2


data = flag(
    "--data", type=FOLDER, metavar="DIR", required=True, help="The witness's folder: its key, and its copy of the log."
)


@contextlib.contextmanager
def using(folder: Path) -> Iterator[None]:
    try:
        yield
    except CannotWitness as error:
        raise CouldNotRun(str(error)) from None
    except OSError as error:
        raise CouldNotRun(f"Cannot use {error.filename or folder}: {error.strerror or error}.") from None
    except sqlite3.Error as error:
        raise CouldNotRun(f"Cannot use the witness's data in {folder}: {error}.") from None
