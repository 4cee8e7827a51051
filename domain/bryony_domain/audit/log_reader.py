"""The lines of a log, read once and in order, with the tree over them."""

from collections.abc import Iterable, Iterator

from bryony_domain.audit.findings import Finding
from bryony_domain.audit.lines import leaf_of
from bryony_domain.audit.merkle import Frontier, TreeHead


class UnreadableLog(Exception):
    """Whatever supplies the lines can supply no more. The message says why."""


class LogReader:
    """Holds only the lines of the command that is being checked. They begin at 1, or else `after` this tree."""

    def __init__(
        self, lines: Iterable[bytes], head: TreeHead, since: TreeHead | None = None, after: Frontier | None = None
    ) -> None:
        self.head = head
        self._since = since
        self._lines = iter(lines)
        self._held: dict[int, bytes] = {}
        self._tree = Frontier(after.size, after.packed) if after else Frontier()
        self._root_since = self._tree.root()
        self._damage: str | None = None

    def line(self, position: int) -> bytes | None:
        """None beyond the checkpoint, or beyond the end of a file that stops short of it."""
        tree = self._tree
        while tree.size < position <= self.head.size and (line := self._next()) is not None:
            tree.extend((leaf_of(line),))
            self._held[tree.size] = line
            if self._since is not None and tree.size == self._since.size:
                self._root_since = tree.root()
        return self._held.get(position)

    def forget(self, checked: int) -> None:
        """Let go of the lines up to this position."""
        while self._held.pop(checked, None) is not None:
            checked -= 1

    def rest(self) -> Iterator[tuple[int, bytes]]:
        """Every line that has not been forgotten, to the end."""
        position = min(self._held, default=self._tree.size + 1)
        while (line := self.line(position)) is not None:
            del self._held[position]
            yield position, line
            position += 1

    def _next(self) -> bytes | None:
        try:
            return next(self._lines, None)
        except UnreadableLog as damage:
            self._damage = str(damage)
            self._lines = iter(())
            return None

    # Once all has been read

    def against_checkpoint(self) -> Finding | None:
        read, size = self._tree.size, self.head.size
        if read < size:
            cause = self._damage or "The file ends here."
            return Finding(read + 1, "cut_short", f"{cause} It holds {read} of its checkpoint's {size} events.")
        while (extra := self._next()) is not None:
            if extra.strip():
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
