"""Sharing one log between two replays, so that each decides only half of it.

Applying an event to the books takes a third as long as deciding it. So the second replay applies the first half on trust,
decides the rest, and reports each stretch that follows the rules, with what it changes. The first decides from the start,
and so proves what the second trusted. Then it adopts each stretch that has been reported by the time that it gets there.

So only the first gives a verdict, and it finds every fault itself. If the second stops or lags, it merely has more to do.
All this needs `CommandChecker.assume` to leave a replay just as deciding would, down to the draws that await their seed.
"""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from bryony_domain import rules
from bryony_domain.audit.findings import Checked
from bryony_domain.audit.lines import read_event, read_withheld
from bryony_domain.audit.logged_chance import Promise
from bryony_domain.audit.replay import Replay, WithheldRound
from bryony_domain.audit.shares import Digests, Voided
from bryony_domain.core.books import BALANCE, RECORD_KINDS
from bryony_domain.core.events import Event, Fact
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved

MOST_BYTES = 8 << 20
"""The first replay holds all the lines of a stretch at once."""
FEWEST_STRETCHES = 24
"""To the length of the log. The first replay can do nothing with a stretch until it is finished."""
LOOK_EVERY = 64

Changes = dict[str, dict[str, Any]]
"""The new values of records and balances, by kind and id."""


class Stretch(Struct, frozen=True):
    """If the log is sound as far as `after`, then it is sound as far as `through`, and a replay then stands so."""

    after: int
    through: int
    digest: bytes | None
    """Of the lines up to `through`, so that it is taken for no others."""
    moves: list[int]
    others: list[int]
    """With `moves`, the positions of the events that were decided."""
    checked: Checked
    recorded_throws: int
    late_voids: list[Voided]
    changes: dict[str, bytes]
    """As JSON. Read from that, a default such as "open" is the very object that an event must hold to leave it out."""
    at: str
    rounds: dict[str, Round]
    withheld_rounds: dict[str | None, WithheldRound]
    promises: dict[str, Promise]
    digests: Digests


# The second replay


def sound_stretches(replay: Replay, start: int, changes: Callable[[], Changes]) -> Iterator[Stretch]:
    """From soon after `start` until the first fault. `changes` gives those to the books since it was last called.

    A stretch shares the replay's own state, so it must be copied before the next is asked for.
    """
    books, reader, checker = replay.books, replay.reader, replay.checker
    replay.trusted_through = start
    commands = replay.commands()
    for _ in commands:
        if books.position >= start:
            if _between_commands(replay):
                break
            replay.trusted_through = books.position + 1
    changes()
    while True:
        after, most_bytes = books.position, reader.bytes_read + MOST_BYTES
        last = min(after + reader.head.size // FEWEST_STRETCHES, reader.head.size)
        checker.checked, checker.recorded_throws, checker.late_voids = Checked(), 0, []
        moves: list[int] = []
        others: list[int] = []
        for command in commands:
            for event in command:
                (moves if type(event.data) is Moved else others).append(event.position)
            if books.position >= last or reader.bytes_read >= most_bytes:
                break
        else:
            return
        changed = changes()
        if reader.bytes_read > most_bytes + MOST_BYTES:  # Withheld lines end no command, so a run of them has no bound.
            continue
        yield Stretch(
            after=after,
            through=books.position,
            digest=reader.digest_at(books.position),
            moves=moves,
            others=others,
            checked=checker.checked,
            recorded_throws=checker.recorded_throws,
            late_voids=checker.late_voids,
            changes={kind: msgspec.json.encode(values) for kind, values in changed.items()},
            at=books.at,
            rounds=books.rounds,
            withheld_rounds=replay.withheld_rounds,
            promises=checker.chance.promises,
            digests=checker.digests,
        )


def _between_commands(replay: Replay) -> bool:
    """The events of one command have one time."""
    position = replay.books.position + 1
    line = replay.reader.line(position)
    return line is not None and not read_withheld(line) and read_event(line, position).at != replay.books.at


# The first replay


def adopting(replay: Replay, reported: Callable[[], Stretch | None], with_moves: bool) -> Iterator[list[Event[Fact]]]:
    """As `replay.commands`, but a stretch's events come one by one, once the books stand at its end."""
    books, stretch, next_look = replay.books, None, 0
    for command in replay.commands():
        yield command
        if books.position < next_look:
            continue
        while (stretch := stretch or reported()) and stretch.after <= books.position:
            if _fits(replay, stretch):
                lines = replay.reader.run(stretch.after + 1, stretch.through)
                _adopt(replay, stretch)
                for position in sorted(stretch.others + stretch.moves) if with_moves else stretch.others:
                    yield [rules.decode(lines[position - stretch.after - 1])]
            stretch = None
        next_look = stretch.after if stretch else books.position + LOOK_EVERY


def _fits(replay: Replay, stretch: Stretch) -> bool:
    # A respelled line may say 1.0 where the rules say 1, so to read it is not quite to decide it.
    if replay.books.position != stretch.after or replay.checker.checked.respelled or stretch.checked.respelled:
        return False
    return stretch.digest is not None and replay.reader.digest_at(stretch.through) == stretch.digest


def _adopt(replay: Replay, stretch: Stretch) -> None:
    books, checker = replay.books, replay.checker
    checker.checked.add(stretch.checked)
    checker.recorded_throws += stretch.recorded_throws
    checker.late_voids += stretch.late_voids
    checker.chance.promises, checker.digests = stretch.promises, stretch.digests
    replay.withheld_rounds, replay.reader.checked = stretch.withheld_rounds, stretch.through
    books.position, books.at = stretch.through, stretch.at
    books.rounds.clear()
    books.rounds.update(stretch.rounds)
    for kind, values in stretch.changes.items():
        value: Any = int if kind == BALANCE else RECORD_KINDS[kind] | None
        books.by_kind[kind] |= msgspec.json.decode(values, type=dict[str, value])
    books.rule_off()
