"""The lines of a log, read once and in order, with the tree over them."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice

from bryony_domain.audit.findings import Finding
from bryony_domain.audit.lines import WITHHELD, leaf_of
from bryony_domain.audit.merkle import Frontier, TreeHead, leaf_hash

_READ_AHEAD_BYTES = 64 << 10


class UnreadableLog(Exception):
    """Whatever supplies the lines can supply no more. The message says why."""


class LogReader:
    """Holds only the lines around the command that is being checked. They begin at 1, or else `after` this tree.

    It reads and hashes many lines at a time, which is far quicker than one between every two commands. It
    builds no tree if `head` has no root to hold it against.
    """

    def __init__(
        self, lines: Iterable[bytes], head: TreeHead, since: TreeHead | None = None, after: Frontier | None = None
    ) -> None:
        self.head = head
        self._since = since
        self._lines = iter(lines)
        self._tree = Frontier(after.size, after.packed) if after else Frontier()
        self._root_since = self._tree.root()
        self._damage: str | None = None
        self._held: list[bytes] = []
        self._dropped = self._tree.size
        """How many lines came before those that are held."""
        self.checked = self._tree.size
        """The lines up to this position will not be asked for again."""
        self.bytes_read = 0
        self._hashed = self._tree.size
        self._digest = sha256()

    def line(self, position: int) -> bytes | None:
        """None beyond the checkpoint, or beyond the end of a file that stops short of it."""
        while position - self._dropped > len(self._held):
            if not self._read_on():
                return None
        return self._held[position - self._dropped - 1]

    def run(self, first: int, last: int) -> list[bytes]:
        """The lines from `first` to `last`, or to the end of those that are held."""
        return self._held[first - self._dropped - 1 : last - self._dropped]

    def digest_at(self, size: int) -> bytes | None:
        """The SHA-256 of the first so many lines. None if there are fewer, or if more have been hashed already."""
        while self._hashed < size and self.line(self._hashed + 1) is not None:
            self._hash(min(size, self._dropped + len(self._held)))
        return self._digest.digest() if self._hashed == size else None

    def rest(self) -> Iterator[tuple[int, bytes]]:
        """Every line that has not been checked, to the end."""
        while (line := self.line(self.checked + 1)) is not None:
            self.checked += 1
            yield self.checked, line

    def _read_on(self) -> bool:
        self._hash(self.checked)
        del self._held[: self.checked - self._dropped]
        self._dropped = self.checked
        held, enough = len(self._held), self.bytes_read + _READ_AHEAD_BYTES
        for line in self._next(max(self.head.size - self._dropped - held, 0)):
            self._held.append(line)
            self.bytes_read += len(line)
            if self.bytes_read >= enough:
                break
        return len(self._held) > held

    def _hash(self, size: int) -> None:
        if self._since is not None and self._hashed < self._since.size < size:
            self._hash(self._since.size)
        if lines := self.run(self._hashed + 1, size):
            self._hashed = size
            self._digest.update(text := b"\n".join([*lines, b""]))
            if self.head.root:
                self._tree.extend(map(leaf_of if WITHHELD in text else leaf_hash, lines))
            if self._since is not None and size == self._since.size:
                self._root_since = self._tree.root()

    def _next(self, most: int | None = None) -> Iterator[bytes]:
        try:
            yield from islice(self._lines, most)
        except UnreadableLog as damage:
            self._damage = str(damage)
            self._lines = iter(())

    # Once all has been read

    def against_checkpoint(self) -> Finding | None:
        read, size = self._tree.size, self.head.size
        if read < size:
            cause = self._damage or "The file ends here."
            return Finding(read + 1, "cut_short", f"{cause} It holds {read} of its checkpoint's {size} events.")
        if any(extra.strip() for extra in self._next()):
            return Finding(size + 1, "beyond_checkpoint", f"The checkpoint covers {size} events, and more follow.")
        if self._tree.root() != self.head.root:
            return Finding(None, "wrong_root", "These are not the events that the checkpoint signs: one was changed.")
        return None if self._damage is None else Finding(None, "damaged", self._damage)

    def against_earlier_checkpoint(self) -> Finding | None:
        if self._since is None:
            return None
        old, size = self._since.size, self.head.size
        if old > size:
            return Finding(
                size + 1,
                "cut_back",
                f"The earlier checkpoint covers {old} events and this log only {size}: it was cut back, or is older.",
            )
        if old <= self._tree.size and self._root_since != self._since.root:
            return Finding(
                old, "fork", f"The first {old} events are not those of the earlier checkpoint: one was rewritten."
            )
        return None
