"""Flags. Each can also be given as a `BRYONY_*` environment variable."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from bryony_service.base.installation import default_folder
from bryony_service.base.signed_notes import MAX_NOTE_BYTES

F = TypeVar("F", bound=Callable[..., Any])


def flag(name: str, *names: str, **settings: Any) -> Callable[[F], F]:
    variable = "BRYONY_" + name.removeprefix("--").upper().replace("-", "_")
    settings.setdefault("show_default", True)
    return click.option(name, *names, envvar=variable, show_envvar=True, **settings)


FOLDER = click.Path(file_okay=False, path_type=Path)
PORT = click.IntRange(0, 65_535)
FILE = click.Path(dir_okay=False, path_type=Path)

data = flag(
    "--data",
    type=FOLDER,
    metavar="DIR",
    default=default_folder(),
    help="The installation's folder: its secret and, without --database-url, its database.",
)
database_url = flag("--database-url", metavar="URL", help="Use this PostgreSQL instead of the embedded one.")
house = flag("--house", metavar="NAME", default="main", help="The house to act on.")
houses = flag(
    "--house",
    "houses",
    metavar="NAME",
    multiple=True,
    help="A house to act on; may be repeated. By default, all of them.",
)
later_exports = flag(
    "--later-export",
    "later_exports",
    type=click.File("rb"),
    multiple=True,
    help="A house's latest export. Its bars, exclusions, limits, erasures and revocations are applied again.",
)


def key_or_file(given: str) -> str:
    if not os.path.exists(given):
        return given
    with open(given, encoding="utf-8-sig", errors="replace") as kept:
        return kept.read(MAX_NOTE_BYTES)
