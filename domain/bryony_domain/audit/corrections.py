"""What the corrections of one round did, for its page and its receipt."""

from collections.abc import Iterable

from msgspec import Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.tables.correction_events import RoundCorrected, RoundResettled


class RoundCorrection(Struct):
    position: int
    at: str
    actor: str
    was: tuple[int, ...]
    faces: tuple[int, ...]
    """Both are empty if it was an earlier zero that was corrected, and its prisoners were struck from this round."""
    differences: dict[str, int]
    """The change in each player's result."""
    covered: dict[str, int]
    """What the vault paid for players who had spent it, or got back from them if negative."""
    by: str | None = None
    reason: str | None = None
    """It and the name `by` are kept beside the log, so they are only the house's word."""


def corrections_in(events: Iterable[Event[Fact]]) -> list[RoundCorrection]:
    found, told = [], None
    for event in events:
        if isinstance(data := event.data, RoundCorrected):
            found.append(told := RoundCorrection(event.position, event.at, event.actor, data.was, data.faces, {}, {}))
        elif isinstance(data, RoundResettled):
            if told is None:
                found.append(told := RoundCorrection(event.position, event.at, event.actor, (), (), {}, {}))
            told.differences, told.covered, told = data.differences(), data.covered, None
    return found
