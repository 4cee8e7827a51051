"""Facts that restate earlier events, so that they can be decided without keeping the whole past at hand.

The rules take a restatement on trust. The service makes it from the log, and an auditor holds it against the log.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from bryony_domain.core.events import Event, Fact, decode


class Quote(NamedTuple):
    """A claim about the events from `first` to `last` that belong to `round`."""

    first: int
    last: int
    round: str | None
    faithful: Callable[[Sequence[Event[Fact]]], bool]


class Quoting(Fact, frozen=True):
    def quotes(self, event: Event[Any]) -> Iterable[Quote]:
        raise NotImplementedError


def misquoted(
    quoting: Iterable[Event[Any]],
    lines: Iterable[bytes],
    read: Callable[[bytes], Event[Fact] | None] = decode,
    start: int = 1,
) -> int | None:
    """The position of the first of `quoting` that the log does not bear out. `lines` start at position `start`.

    It reads the log once, decoding only what is quoted. `read` gives None for a line that holds no event.
    """
    false: list[int] = []
    waiting: list[tuple[Quote, int, list[Event[Fact]]]] = []
    for event in quoting:
        for quote in event.data.quotes(event):
            if start <= quote.first <= quote.last < event.position:
                waiting.append((quote, event.position, []))
            else:
                false.append(event.position)
    waiting.sort(key=lambda claim: -claim[0].first)
    begun = []
    for position, line in enumerate(lines if waiting else (), start):
        while waiting and waiting[-1][0].first == position:
            begun.append(waiting.pop())
        if begun:
            quoted = read(line)
            for quote, by, events in begun:
                if quoted is not None and quoted.round == quote.round:
                    events.append(quoted)
                if position == quote.last and not (events and quote.faithful(events)):
                    false.append(by)
            begun = [claim for claim in begun if claim[0].last > position]
        elif not waiting:
            break
    return min([*false, *(by for _, by, _ in (*waiting, *begun))], default=None)
