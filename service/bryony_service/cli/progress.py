"""A progress bar on standard error, for a person who is watching."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextlib.contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell how much is done, and of how much."""
    columns = doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )
    task = bar.add_task(doing, total=None)
    with bar if not bar.disable else contextlib.nullcontext():
        yield lambda done, total: bar.update(task, completed=done, total=total)
