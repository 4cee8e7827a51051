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
from bryony_service.audit.witnessing import Trust
from bryony_service.audit.wording import describe, printable
from bryony_service.cli.flags import flag, key_or_file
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
@flag(
    "--witness",
    "witnesses",
    multiple=True,
    metavar="KEY",
    help="The key of a witness that you trust, or a file that holds it; may be repeated. One must have signed the log.",
)
@flag("--all-witnessed", is_flag=True, help="Fail a seeded round that was drawn without a witness.")
@flag(
    "--shares",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A witness's published shares, which give the first draw of a round that was voided without its share.",
)
@flag("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def command(
    file: str,
    key: str,
    since: Path | None,
    witnesses: tuple[str, ...],
    all_witnessed: bool,
    shares: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Check an export or a receipt, with no server and no database.

    Decides every command again, and checks every draw against its round's commitment. FILE may be gzipped, or - for
    standard input. Exits with 0 if it is sound, 1 if it is not, and 2 if it could not be checked.
    """
    try:
        with contextlib.ExitStack() as stack, _reading("the witnesses' keys and shares"):
            published = [stack.enter_context(path.open("rb")) for path in shares]
            verdict = _verify(file, key, since, Trust([*map(key_or_file, witnesses)], all_witnessed, published))
    except CannotRun as error:
        if as_json:
            click.echo(msgspec.json.encode({"sound": None, "error": printable(str(error))}))
        click.echo(f"Could not verify. {printable(str(error))}", err=True)
        sys.exit(2)
    click.echo(msgspec.json.encode(verdict) if as_json else describe(verdict))
    sys.exit(0 if verdict.sound else 1)


def _verify(file: str, key: str, since: Path | None, trust: Trust) -> Verdict:
    with _reading("the key"):
        key = key_or_file(key)
    with _reading(str(since)), open(since or os.devnull, "rb") as source:
        earlier = files.kept_checkpoint(source) if since else None
    with _reading(file), click.open_file(file, "rb") as source, progress_bar("Verifying") as progress:
        return verify(source, key, earlier, progress, trust)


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
