"""Rows that look like guests whom the house has already, although no reference says so for certain."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from bryony_service.base.names import fold, words_of
from bryony_service.guest_lists.reading import Guest, visible

_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


def seen_before(guests: Sequence[Guest], people: Iterable[tuple[str, str, str | None]]) -> dict[int, str]:
    """By row, the player of the same name, unless two references tell them apart. Each player answers for one row."""
    names = {guest.row: _name_key(guest.name) for guest in guests}
    wanted = set(names.values())
    namesakes: dict[str, dict[str | None, deque[str]]] = defaultdict(lambda: defaultdict(deque))
    for player, name, ref in people:
        if (key := _name_key(name)) in wanted:
            namesakes[key][_ref_key(ref)].append(player)

    seen: dict[int, str] = {}

    def take(guest: Guest, ref: str | None) -> None:
        by_ref = namesakes[names[guest.row]]
        if guest.row not in seen and ref in by_ref:
            seen[guest.row] = by_ref[ref].popleft()
            if not by_ref[ref]:
                del by_ref[ref]

    likely = [guest for guest in guests if names[guest.row] in namesakes]
    for guest in likely:
        take(guest, _ref_key(guest.ref))
    for guest in likely:
        take(guest, None if guest.ref else next(iter(namesakes[names[guest.row]]), None))
    return seen


def _name_key(name: str) -> str:
    return " ".join(sorted(words_of(name))) or name


def _ref_key(ref: str | None) -> str | None:
    """A spreadsheet saves 007 again as 7, or as 7.0."""
    if ref is None:
        return None
    plain = fold(visible(ref))
    return number[1] if (number := _NUMBER.fullmatch(plain)) else plain
