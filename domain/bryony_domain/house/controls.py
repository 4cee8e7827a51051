"""The switches and thresholds that hold for a whole house. Each is off until its owner sets it."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import Actor, Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import AUDITORS, OWNERS
from bryony_domain.ledger.accounts import MAX_AMOUNT, Amount, AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST, UNKNOWN_VERSION

REPORTING_THRESHOLD = 10_000

ApprovalMinutes = Annotated[int, Meta(ge=1, le=30 * 24 * 60)]
RetentionDays = Annotated[int, Meta(ge=1, le=3_660)]
CoolingOffHours = Annotated[int, Meta(ge=1, le=366 * 24)]


@record("controls")
class Controls(Record, frozen=True):
    approval_threshold: int | None = None
    clocks_stopped: bool = False
    games_off: tuple[str, ...] = ()
    daily_threshold: int | None = None
    correction_threshold: int | None = None
    win_threshold: int | None = None
    count_threshold: int | None = None
    blind_counts: bool = False
    approval_minutes: int | None = None
    cooling_off_hours: int | None = None
    reporting_threshold: int = REPORTING_THRESHOLD
    retention_days: int | None = None
    one_time_codes: bool = False


_UNTOUCHED = Controls(HOUSE)


def controls(books: Books) -> Controls:
    return books.get(Controls, HOUSE) or _UNTOUCHED


def change_controls(books: Books, change: Callable[[Controls], Controls]) -> None:
    books.update(Controls, HOUSE, change, first=_UNTOUCHED)


def is_blind(books: Books, reader: Actor) -> bool:
    """Whether what a count should have been is kept from this reader."""
    return reader.role not in AUDITORS and controls(books).blind_counts


def passes(amount: int, threshold: int | None) -> bool:
    return threshold is not None and amount > threshold


class ControlChanges(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Only those that change. Null turns one off."""

    daily_threshold: AmountOrZero | UnsetType | None = UNSET
    """Payments wait once one person's total for the gaming day, or one guest's, passes it."""
    correction_threshold: AmountOrZero | UnsetType | None = UNSET
    """A correction waits if its differences, added without their signs, pass it."""
    win_threshold: AmountOrZero | UnsetType | None = UNSET
    """A guest who wins more in a day from one person's recorded throws is paid out only once another has confirmed it."""
    count_threshold: AmountOrZero | UnsetType | None = UNSET
    """A count whose difference passes it, and every recount, waits."""
    blind_counts: bool | UnsetType = UNSET
    """No count tells a cashier what was expected."""
    approval_minutes: ApprovalMinutes | UnsetType | None = UNSET
    """A request lapses after so long."""
    cooling_off_hours: CoolingOffHours | UnsetType | None = UNSET
    """A limit that is raised or lifted changes only after so long."""
    reporting_threshold: Amount | UnsetType = UNSET
    """A guest's cash in or out above this in a day is among the exceptions."""
    retention_days: RetentionDays | UnsetType | None = UNSET
    """An erased guest who moved cash is still named to auditors, for so long."""
    one_time_codes: bool | UnsetType = UNSET
    """Staff who sign in by password need a one-time code too."""

    def given(self) -> dict[str, Any]:
        values = asdict(self)
        return {name: values[name] for name in ControlChanges.__struct_fields__ if values[name] is not UNSET}


def recommended(amount: int) -> dict[str, Any]:
    """The whole set, scaled from the most that one member of staff should pay out alone."""
    return {
        "approval_threshold": amount,
        "daily_threshold": min(3 * amount, MAX_AMOUNT),
        "correction_threshold": amount,
        "win_threshold": amount,
        "count_threshold": amount // 20,
        "blind_counts": True,
        "approval_minutes": 60,
        "cooling_off_hours": 24,
        "retention_days": 90,
    }


@fact("house.controls_set")
class ControlsSet(Fact, frozen=True):
    controls: ControlChanges
    was: ControlChanges = ControlChanges()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_controls(books, lambda before: replace(before, **self.controls.given()))


@command(ControlsSet, by=OWNERS)
def set_controls(decision: Decision, asked: ControlsSet) -> None:
    if decision.books.house.rules < 2:
        raise UNKNOWN_VERSION("These controls came with version 2 of the house's rules.")
    if not (given := asked.controls.given()):
        raise INVALID_REQUEST("Name a control to change.")
    before = asdict(controls(decision.books))
    decision.emit(ControlsSet(asked.controls, ControlChanges(**{name: before[name] for name in given})), stream=HOUSE)
