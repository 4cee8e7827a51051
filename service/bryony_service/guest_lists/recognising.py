"""Rows that look like guests whom the house has already, although no reference says so for certain."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from bryony_service.base.names import name_key, ref_key
from bryony_service.guest_lists.reading import Guest


def seen_before(guests: Sequence[Guest], people: Iterable[tuple[str, str, str | None]]) -> dict[int, str]:
    """By row, the player of the same name, unless two references tell them apart. Each player answers for one row."""
    names = {guest.row: name_key(guest.name) for guest in guests}
    wanted = set(names.values())
    namesakes: dict[str, dict[str | None, deque[str]]] = defaultdict(lambda: defaultdict(deque))
    for player, name, ref in people:
        if (key := name_key(name)) in wanted:
            namesakes[key][ref and ref_key(ref)].append(player)

    seen: dict[int, str] = {}

    def take(guest: Guest, ref: str | None) -> None:
        by_ref = namesakes[names[guest.row]]
        if guest.row not in seen and ref in by_ref:
            seen[guest.row] = by_ref[ref].popleft()
            if not by_ref[ref]:
                del by_ref[ref]

    likely = [guest for guest in guests if names[guest.row] in namesakes]
    for guest in likely:
        take(guest, guest.ref and ref_key(guest.ref))
    for guest in likely:
        take(guest, None if guest.ref else next(iter(namesakes[names[guest.row]]), None))
    return seen
