import contextlib
import gc
import io
import os
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import click
import msgspec

from bryony_domain.audit.sample import MAX_SAMPLE
from bryony_service.audit.derivation import Asked
from bryony_service.audit.files import BUFFER_BYTES, CannotRun
from bryony_service.audit.kept import kept_checkpoint
from bryony_service.audit.second_process import GC_THRESHOLD
from bryony_service.audit.verification import Verdict, verify
from bryony_service.audit.witnessing import Trust
from bryony_service.audit.wording import describe, printable
from bryony_service.cli.flags import flag, key_or_file
from bryony_service.cli.progress import progress_bar

_SQLITE = b"SQLite format 3\0"


@click.command("verify")
@click.argument("file", type=click.Path(allow_dash=True))
@flag("--key", required=True, metavar="KEY", help="What the house's /key returns, or a file that holds it.")
@flag(
    "--since",
    type=click.Path(path_type=Path),
    metavar="CHECKPOINT_FILE",
    help="A checkpoint, export, receipt, statement or close kept from before. The log must extend it.",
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
@flag(
    "--against",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A close or a revenue report, as JSON, CSV or printed text, to hold against the log; may be repeated.",
)
@flag(
    "--schedule",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The house's signed schedule, which gives staff and tills their names, and events their reasons.",
)
@flag("--to", type=click.Path(path_type=Path), metavar="FILE", help="Write all that was derived, as an SQLite file.")
@flag("--sample", type=click.IntRange(1, MAX_SAMPLE), metavar="N", help="Pick so many settled rounds, by --seed.")
@click.option(
    "--seed",
    envvar="BRYONY_SAMPLE_SEED",  # BRYONY_SEED is a new house's seed file.
    show_envvar=True,
    metavar="TEXT",
    help="Any text, chosen after the export was taken. The same text picks the same sample.",
)
@flag("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def command(
    file: str,
    key: str,
    since: Path | None,
    witnesses: tuple[str, ...],
    all_witnessed: bool,
    shares: tuple[Path, ...],
    against: tuple[Path, ...],
    schedule: Path | None,
    to: Path | None,
    sample: int | None,
    seed: str | None,
    as_json: bool,
) -> None:
    """Check an export or a receipt, with no server and no database.

    Decides every command again, and checks every draw against its round's commitment. FILE may be gzipped, or - for
    standard input. Exits with 0 if it is sound, 1 if it is not or a figure given with --against differs, and
    2 if it could not be checked.
    """
    if (sample is None) != (not seed):
        raise click.UsageError("Give --sample and --seed together.")
    if seed and not seed.isprintable():
        raise click.UsageError("--seed must be one line of printable text.")
    gc.set_threshold(GC_THRESHOLD)
    try:
        with contextlib.ExitStack() as stack, _reading("the witnesses' keys and shares"):
            published = [stack.enter_context(path.open("rb")) for path in shares]
            trust = Trust([*map(key_or_file, witnesses)], all_witnessed, published)
            asked = Asked(
                to and _replaceable(to),
                [(str(path), _open(stack, path)) for path in against],
                _open(stack, schedule) if schedule else None,
                (sample, seed) if sample and seed else None,
            )
            verdict = _verify(file, key, since, trust, asked)
    except CannotRun as error:
        if as_json:
            click.echo(msgspec.json.encode({"sound": None, "error": printable(str(error))}))
        click.echo(f"Could not verify. {printable(str(error))}", err=True)
        sys.exit(2)
    click.echo(msgspec.json.encode(verdict) if as_json else describe(verdict))
    sys.exit(0 if verdict.sound and verdict.agrees else 1)


def _open(stack: contextlib.ExitStack, path: Path) -> IO[bytes]:
    with _reading(str(path)):
        return stack.enter_context(path.open("rb"))


def _replaceable(path: Path) -> Path:
    """A slip of the hand must not put the tables in the place of the evidence."""
    with _reading(str(path)):
        if not os.access(path.resolve().parent, os.W_OK) or not path.resolve().parent.is_dir():
            raise CannotRun(f"Cannot write {path}: there is no folder {path.parent} that you may write in.")
        if path.exists():
            with path.open("rb") if path.is_file() else io.BytesIO(b"not a file") as existing:
                if existing.read(len(_SQLITE)) not in (b"", _SQLITE):
                    raise CannotRun(f"{path} exists, and is not an SQLite file. Give --to another name.")
    return path.resolve()


def _verify(file: str, key: str, since: Path | None, trust: Trust, asked: Asked) -> Verdict:
    with _reading("the key"):
        key = key_or_file(key)
    with _reading(str(since)), open(since or os.devnull, "rb") as source:
        earlier = kept_checkpoint(source) if since else None
    with (
        _reading(file),
        click.open_file(file, "rb") if file == "-" else open(file, "rb", BUFFER_BYTES) as source,
        progress_bar("Verifying") as progress,
    ):
        return verify(source, key, earlier, progress, trust, asked)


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
        raise CannotRun(f"Cannot keep a working file: {error}. TMPDIR and the folder of --to need room.") from None
