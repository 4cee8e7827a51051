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


def data(command: F) -> F:
    help = "The installation's folder: its secret and, without --database-url, its database."
    return flag("--data", type=FOLDER, metavar="DIR", default=default_folder(), help=help)(command)


def database_url(command: F) -> F:
    return flag("--database-url", metavar="URL", help="Use this PostgreSQL instead of the embedded one.")(command)


def house(command: F) -> F:
    return flag("--house", metavar="NAME", default="main", help="The house to act on.")(command)


def houses(command: F) -> F:
    help = "A house to act on; may be repeated. By default, all of them."
    return flag("--house", "houses", metavar="NAME", multiple=True, help=help)(command)


def later_exports(command: F) -> F:
    help = "A house's latest export. Its bars, exclusions, limits, erasures and revocations are applied again."
    return flag("--later-export", "later_exports", type=click.File("rb"), multiple=True, help=help)(command)


def key_or_file(given: str) -> str:
    if not os.path.exists(given):
        return given
    with open(given, encoding="utf-8-sig", errors="replace") as kept:
        return kept.read(MAX_NOTE_BYTES)
