"""What an audit can find, and what it had to leave open."""

from msgspec import Struct


class Finding(Struct, frozen=True):
    position: int | None
    """None if no one event can be blamed."""
    code: str
    detail: str


class Unsound(Exception):
    def __init__(self, position: int | None, code: str, detail: str) -> None:
        super().__init__(detail)
        self.finding = Finding(position, code, detail)


def earliest(*findings: Finding | None) -> Finding | None:
    """The finding at the first bad position. Of several there, the first given."""
    found = [finding for finding in findings if finding is not None]
    return min(found, key=lambda finding: (finding.position is None, finding.position or 0), default=None)


class OpenRound(Struct, frozen=True):
    """A round that is live at the checkpoint. Its seed has not been shown, so none of its draws could be checked."""

    round: str
    table: str
    game: str
    opened: int
    at_stake: int
    draws: int
    withheld: int
    """How many of its events are withheld. From the first of those on, its play could not be checked either."""


class Checked(Struct):
    """Counts of what was decided again."""

    events: int = 0
    commands: int = 0
    rounds: int = 0
    """Those that ended, and so had their seed checked against their commitment."""
    draws: int = 0
    respelled: int = 0
    """Events that say what the rules say, but not in the bytes that this release would write."""

    def add(self, more: "Checked") -> None:
        for count in self.__struct_fields__:
            setattr(self, count, getattr(self, count) + getattr(more, count))
