"""A house's first event, and the settings that say when its gaming days end."""

from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.books import HouseRecord as HouseRecord
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.core.versions import Version, Versions
from bryony_domain.house.calendar import (
    CUT_OFF_HOUR,
    LONGEST_DAY_HOURS,
    Hour,
    ZoneName,
    require_cut_off,
    require_date,
    utc_day,
)
from bryony_domain.house.roles import MANAGERS, OPERATOR
from bryony_domain.house.upgrades import newest, require_released
from bryony_domain.ledger.refusals import Refusal

DAY_TOO_LONG = Refusal.declare("day_too_long", "That cut-off would make the open day longer than 48 hours.")
HOUSE_EXISTS = Refusal.declare("house_exists", "A house has that name already.")


@fact("house.opened")
class HouseOpened(Fact, frozen=True, omit_defaults=False):
    name: str
    rules: int
    time_zone: ZoneName = "UTC"
    cut_off_hour: Hour = CUT_OFF_HOUR
    day: str = ""
    cut_off: str = ""
    """A house that keeps UTC may leave this and `day` to the rules, which know no other zone."""
    draws: Version | UnsetType = UNSET
    games: dict[str, Version] | UnsetType = UNSET
    """A version that is not given is 1."""

    @classmethod
    def newest(cls, name: str, *calendar: Any) -> "HouseOpened":
        """A house under all of this release's versions."""
        now = newest()
        return replace(cls(name, now.rules, *calendar), draws=now.draws, games=now.games)

    @property
    def versions(self) -> Versions:
        return Versions(self.rules, self.draws or 1, self.games or {})

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(
            HouseRecord(
                HOUSE,
                self.name,
                self.rules,
                self.time_zone,
                self.cut_off_hour,
                self.day,
                self.cut_off,
                day_opened_at=event.at,
                day_first_position=event.position,
                draws=self.versions.draws,
                games=self.versions.games,
            )
        )


@fact("house.cut_off_changed")
class CutOffChanged(Fact, frozen=True):
    """The open day keeps its label, and now ends at `cut_off`."""

    time_zone: ZoneName
    cut_off_hour: Hour
    cut_off: str
    was: dict[str, str | int] | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(replace(books.house, time_zone=self.time_zone, cut_off_hour=self.cut_off_hour, cut_off=self.cut_off))


@command(HouseOpened, by={OPERATOR})
def open_house(decision: Decision, opened: HouseOpened) -> None:
    if decision.books.position:
        raise HOUSE_EXISTS("This house is open already.")
    require_released(opened.versions)
    if opened.time_zone == "UTC" and not opened.cut_off:
        day, cut_off = utc_day(decision.at, opened.cut_off_hour)
        opened = replace(opened, day=day, cut_off=cut_off)
    require_date(opened.day, decision.at)
    require_cut_off(opened.cut_off, decision.at)
    decision.emit(opened, stream=HOUSE)


@command(CutOffChanged, by=MANAGERS)
def change_cut_off(decision: Decision, changed: CutOffChanged) -> None:
    house = decision.books.house
    require_cut_off(changed.cut_off, decision.at)
    if house.rules >= 2 and changed.cut_off > (latest := later(house.day_opened_at, LONGEST_DAY_HOURS * 3600)):
        raise DAY_TOO_LONG(
            f"The open day must end by {latest}. Close it first, or choose an earlier hour.", field="cut_off_hour"
        )
    was: dict[str, str | int] = {
        "time_zone": house.time_zone,
        "cut_off_hour": house.cut_off_hour,
        "cut_off": house.cut_off,
    }
    decision.emit(replace(changed, was=was), stream=HOUSE)
