"""A house's first event."""

from typing import Any

from bryony_domain.books import HOUSE, Books, Record, record
from bryony_domain.decision import Decision, command
from bryony_domain.events import Event, Fact, fact
from bryony_domain.house.roles import OPERATOR
from bryony_domain.refusals import Invalid, Refusal

RULES_VERSION = 1
"""The version of the rules outside the games."""


@record(HOUSE)
class House(Record, frozen=True):
    name: str
    rules: int
    day: str


@fact("house.opened")
class HouseOpened(Fact, frozen=True):
    name: str
    rules: int

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(House(HOUSE, self.name, self.rules, day=event.at[:10]))


@command(HouseOpened, by={OPERATOR})
def open_house(decision: Decision, opened: HouseOpened) -> None:
    if decision.books.position:
        raise Refusal("house_exists", "This house is open already.")
    if opened.rules != RULES_VERSION:
        raise Invalid("unknown_version", f"This release knows version {RULES_VERSION} of the house's rules.")
    decision.emit(opened, stream=HOUSE)
