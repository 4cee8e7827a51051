"""Sharing one log between two replays, so that each decides only half of it.

Applying an event to the books takes a third as long as deciding it. So the second replay applies the first half on trust,
decides the rest, and reports each stretch that follows the rules. The first decides from the start, and applies without
deciding each stretch that has been reported by the time that it gets there. By then it has proved what the second trusted.

So only the first gives a verdict, and it finds every fault itself. If the second stops or lags, it merely has more to do.
"""

from collections.abc import Iterator

from msgspec import Struct

from bryony_domain.audit.findings import Checked
from bryony_domain.audit.lines import read_event, read_withheld
from bryony_domain.audit.replay import Replay

STRETCH_BYTES = 128 << 10


class Stretch(Struct, frozen=True):
    """If the log is sound as far as `after`, then it is sound as far as `through`."""

    after: int
    through: int
    root: bytes | None
    """Of the lines up to `through`, so that it is taken for no others."""
    checked: Checked
    recorded_throws: int


def sound_stretches(replay: Replay, start: int) -> Iterator[Stretch]:
    """From soon after `start` on, until the first fault."""
    books, reader, checker = replay.books, replay.reader, replay.checker
    replay.trusted_through = start
    commands = replay.commands()
    for _ in commands:
        if books.position >= start:
            if _between_commands(replay):
                break
            replay.trusted_through = books.position + 1
    while True:
        after, through, enough = books.position, None, reader.bytes_read + STRETCH_BYTES
        checker.checked, checker.recorded_throws = Checked(), 0
        for _ in commands:
            if reader.bytes_read >= enough or books.position == reader.head.size:
                through = books.position
                break
        if through is None or checker.checked.respelled:
            return
        yield Stretch(after, through, reader.root_at(through), checker.checked, checker.recorded_throws)


def _between_commands(replay: Replay) -> bool:
    """The events of one command have one time."""
    position = replay.books.position + 1
    line = replay.reader.line(position)
    return line is not None and not read_withheld(line) and read_event(line, position).at != replay.books.at


def accept(replay: Replay, stretch: Stretch) -> None:
    """Spare a replay the deciding of a stretch, if it stands just before it and has the same lines."""
    checker = replay.checker
    # A respelled line may put 1.0 in the books where the rules put 1, so the two replays might not agree.
    if replay.books.position != stretch.after or checker.checked.respelled:
        return
    if stretch.root and replay.reader.root_at(stretch.through) == stretch.root:
        replay.trusted_through = stretch.through
        checker.checked.add(stretch.checked)
        checker.recorded_throws += stretch.recorded_throws
