"""Finding PostgreSQL's programs: the machine's own if they will do, or else conda-forge's."""

import contextlib
import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import conda_forge
from .child import SystemUser, spawn_options, unprivileged_account
from .errors import EmbeddedError

OLDEST_MAJOR = 15
USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/libexec/postgresql*",
    "/usr/local/pgsql/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


@dataclass(frozen=True, slots=True)
class Programs:
    bin: Path
    major: int


def find_programs(major: int | None = None, account: SystemUser | None = None) -> Programs:
    """Programs that `account` can run: of the `major` version that wrote existing data, or else the newest."""
    account = account or unprivileged_account()
    choice = os.environ.get("BRYONY_POSTGRES", "")
    if choice not in ("", conda_forge.CHANNEL):
        try:
            return _examine(Path(choice).expanduser().resolve(), major, account)
        except EmbeddedError as error:
            raise EmbeddedError(
                f"{error} Set BRYONY_POSTGRES to the bin folder of a suitable PostgreSQL or to conda-forge, "
                "or unset it."
            ) from None
    if not choice:
        usable = []
        for folder in dict.fromkeys(_candidates()):
            with contextlib.suppress(EmbeddedError):
                usable.append(_examine(folder, major, account))
        if usable:
            return max(usable, key=lambda programs: programs.major)
    return _examine(conda_forge.provide(major), major, account)


def _candidates() -> Iterator[Path]:
    for folder in os.get_exec_path():
        # Often a lone link, with the other programs only beside its target.
        if initdb := shutil.which("initdb", path=folder):
            yield Path(initdb).resolve().parent
    for pattern in USUAL_PLACES:
        yield from (Path(folder).resolve() for folder in sorted(glob.glob(pattern)))
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        answer = subprocess.run(["pg_config", "--bindir"], capture_output=True, check=True, timeout=30)
        yield Path(os.fsdecode(answer.stdout.strip())).resolve()


def _examine(folder: Path, major: int | None, account: SystemUser | None) -> Programs:
    for name in ("initdb", "postgres"):
        if not os.path.isfile(folder / name):
            raise EmbeddedError(f"{folder} has no program named {name}.")
    folder = (folder / "postgres").resolve().parent
    try:
        answer = subprocess.run(
            [folder / "postgres", "--version"], capture_output=True, timeout=30, **spawn_options(account)
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        who = f"User {account.uid}, who runs PostgreSQL in root's place," if account else "This user"
        raise EmbeddedError(f"{who} cannot run the programs in {folder} ({error}).") from None
    version = re.search(rb"\(PostgreSQL\) (\d+)", answer.stdout)
    if not version:
        complaint = answer.stderr.decode(errors="replace").strip()
        raise EmbeddedError(f"{folder / 'postgres'} does not run: {complaint or 'it gave no version'}.")
    found = int(version[1])
    if found < OLDEST_MAJOR:
        raise EmbeddedError(f"{folder} holds PostgreSQL {found}, and Bryony needs {OLDEST_MAJOR} or later.")
    if major not in (None, found):
        raise EmbeddedError(f"{folder} holds PostgreSQL {found}, but only PostgreSQL {major} can read this data.")
    return Programs(folder, found)
