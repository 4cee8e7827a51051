import contextlib
import os
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from bryony_service.audit import files
from bryony_service.audit.files import CannotRun
from bryony_service.audit.verification import Verdict, verify
from bryony_service.audit.wording import describe, printable
from bryony_service.base.signed_notes import MAX_NOTE_BYTES
from bryony_service.cli.flags import flag
from bryony_service.cli.progress import progress_bar


@click.command("verify")
@click.argument("file", type=click.Path(allow_dash=True))
@flag("--key", required=True, metavar="KEY", help="What the house's /key returns, or a file that holds it.")
@flag(
    "--since",
    type=click.Path(path_type=Path),
    metavar="CHECKPOINT_FILE",
    help="A checkpoint, export, receipt or JSON statement kept from before. The log must extend it.",
)
@flag("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def command(file: str, key: str, since: Path | None, as_json: bool) -> None:
    """Check an export or a receipt, with no server and no database.

    Decides every command again, and checks every draw against its round's commitment. FILE may be gzipped, or - for
    standard input. Exits with 0 if it is sound, 1 if it is not, and 2 if it could not be checked.
    """
    try:
        verdict = _verify(file, key, since)
    except CannotRun as error:
        if as_json:
            click.echo(msgspec.json.encode({"sound": None, "error": printable(str(error))}))
        click.echo(f"Could not verify. {printable(str(error))}", err=True)
        sys.exit(2)
    click.echo(msgspec.json.encode(verdict) if as_json else describe(verdict))
    sys.exit(0 if verdict.sound else 1)


def _verify(file: str, key: str, since: Path | None) -> Verdict:
    with _reading("the key"):
        if os.path.exists(key):
            with open(key, encoding="utf-8-sig", errors="replace") as kept:
                key = kept.read(MAX_NOTE_BYTES)
    with _reading(str(since)), open(since or os.devnull, "rb") as source:
        earlier = files.kept_checkpoint(source) if since else None
    with _reading(file), click.open_file(file, "rb") as source, progress_bar("Verifying") as progress:
        return verify(source, key, earlier, progress)


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotRun(f"Cannot read {name}: {error.strerror or error}.") from None
    except KeyboardInterrupt:  # Click would exit with 1, which says that the log is not sound.
        raise CannotRun("Interrupted.") from None
    except MemoryError:
        raise CannotRun(f"There is not enough memory to read {name}.") from None
    except sqlite3.Error as error:
        raise CannotRun(f"Cannot keep a temporary file: {error}. Set TMPDIR to a folder with room.") from None
