"""The switches that hold for a whole house."""

from collections.abc import Callable

from bryony_domain.core.books import HOUSE, Books, Record, record


@record("controls")
class Controls(Record, frozen=True):
    approval_threshold: int | None = None
    clocks_stopped: bool = False
    games_off: tuple[str, ...] = ()


_UNTOUCHED = Controls(HOUSE)


def controls(books: Books) -> Controls:
    return books.get(Controls, HOUSE) or _UNTOUCHED


def change_controls(books: Books, change: Callable[[Controls], Controls]) -> None:
    books.update(Controls, HOUSE, change, first=_UNTOUCHED)
