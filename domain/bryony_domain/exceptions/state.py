"""What the search for exceptions carries from one event to the next. None of it grows with the length of the log."""

from typing import Any, ClassVar, TypeVar

from msgspec import Struct, field

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event
from bryony_domain.exceptions.report import Entry, Kind, Sign, Trail, incident_id
from bryony_domain.house.controls import REPORTING_THRESHOLD


class SubjectState(Struct, omit_defaults=True):
    kind: ClassVar[str]


class Tray(Struct, omit_defaults=True):
    """A counted table's bank."""

    chips: int = 0
    counted: int = 0
    """The position of its last count."""


class HouseState(SubjectState):
    kind = "house"
    day: str = ""
    """A date. All the parts of one count together."""
    opened_at: str = ""
    used: bool = False
    """Whether any guest has had coin yet."""
    approval_threshold: int | None = None
    reporting_threshold: int = REPORTING_THRESHOLD
    count_threshold: int | None = None
    approved: tuple[int, str] | None = None
    """The position of the last approval, and the token that had asked for it."""
    correcting: dict[str, str] = {}
    """The actors of the last correction."""
    tonight: dict[str, Trail] = {}
    """Running totals by what they are of, such as one person's gifts."""
    last_paid: dict[str, str] = {}
    """When each person last made a payment that names no guest and is just under the threshold."""
    chips: int = 0
    trays: dict[str, Tray] = {}

    @property
    def scale(self) -> int:
        """An amount that matters in this house."""
        return self.approval_threshold or self.reporting_threshold


class TokenState(SubjectState):
    """Of a token or a member of staff."""

    kind = "token"
    person: str | None = None
    """None for a token that is a person of its own."""
    left: bool = False
    """Of a person: they no longer work here."""
    issued_by: tuple[str, str, int] | None = None
    """Of a sign-in code: the token, the person and the position."""


class TableState(SubjectState):
    kind = "table"
    started: str | None = None
    """The last round whose betting closed."""


class CountState(SubjectState):
    """Of a day or a till."""

    kind = "count"
    day: str = ""
    first: int | None = None
    """The amount that was first counted."""
    counts: Trail = field(default_factory=Trail)


class Dealings(Struct, omit_defaults=True):
    """One person's part in one guest's gains, and in paying them."""

    gained: Trail = field(default_factory=Trail)
    paid: Trail = field(default_factory=Trail)
    thrown: Trail = field(default_factory=Trail)
    """The guest's rounds that this person recorded tonight."""
    favour: list[float] = []
    harm: list[float] = []
    """The fortunes of wagers that the throws are not fair to this guest."""


class Mirror(Struct, omit_defaults=True):
    """The rounds in which one guest won what another lost."""

    rounds: Trail = field(default_factory=Trail)
    """Its amount is what has passed to this guest."""
    won: int = 0
    """How many of them this guest won."""
    moved: int = 0
    """The coin that went either way."""


class GuestState(SubjectState):
    kind = "guest"
    house: bool = False
    day: str = ""
    """The date of all that follows, but for `dealings` and `payout`."""
    rounds: int = 0
    bought_in: int = 0
    paid: int = 0
    trails: dict[str, Trail] = {}
    """By what they are of, such as cash paid out."""
    last_paid: str = ""
    """Empty once the guest has played or bought in since."""
    mirrors: dict[str, Mirror] = {}
    dealings: dict[str, Dealings] = {}
    payout: tuple[str, str, Trail] | None = None
    """The last that left the guest well ahead: its date and its time."""


STATES: dict[str, type[SubjectState]] = {
    state.kind: state for state in (HouseState, TokenState, TableState, CountState, GuestState)
}

Subject = tuple[str, str]
"""The kind and the id of a state."""

S = TypeVar("S", bound=SubjectState)

PEOPLE_KEPT = 8
"""For each guest, from one night to the next."""


class Search:
    """The states that have been loaded or made, and the signs that have been found since."""

    def __init__(self, states: dict[Subject, SubjectState] | None = None) -> None:
        self.states = states or {}
        self.entries: dict[tuple[str, str], Entry] = {}
        self.house = self.state(HouseState, HOUSE)

    def state(self, kind: type[S], id: str) -> S:
        found: Any = self.states.get((kind.kind, id))
        if found is None:
            found = self.states[kind.kind, id] = kind()
        state: S = found
        return state

    def person(self, token: str) -> str:
        known = self.states.get((TokenState.kind, token))
        return known.person if isinstance(known, TokenState) and known.person else token

    def actors(self, event: Event[Any]) -> dict[str, str]:
        """Its actor and, if that is an approver, whoever asked."""
        approved = self.house.approved
        asked = [approved[1]] if approved and approved[0] == event.position - 1 else []
        return {token: self.person(token) for token in (*asked, event.actor)}

    def guest(self, id: str) -> GuestState:
        guest = self.state(GuestState, id)
        if guest.day != self.house.day:
            guest = self.states[GuestState.kind, id] = _next_night(guest, self.house.day)
        return guest

    def tonight(self, of: str) -> Trail:
        return self.house.tonight.setdefault(of, Trail())

    def note(
        self,
        subject: str,
        kind: Kind,
        detail: str,
        *trails: Trail,
        amount: int | None = None,
        key: str = "",
        day: str = "",
    ) -> None:
        """A sign of the incident that `subject` is at the heart of. Its amount is the first trail's, unless given."""
        incident = incident_id(day or self.house.day, subject)
        self.entries[incident, kind + key] = Sign(
            incident,
            kind + key,
            kind,
            detail,
            abs(trails[0].amount) if amount is None else amount,
            {token: person for trail in trails for token, person in trail.actors.items()},
            tuple(dict.fromkeys(player for trail in trails for player in trail.players)),
            tuple(sorted({position for trail in trails for position in trail.positions})),
        )


def _next_night(guest: GuestState, day: str) -> GuestState:
    """A gain that has not been paid out is remembered, and so is the evidence about each dealer."""
    dealings = {}
    for person, last in list(guest.dealings.items())[-PEOPLE_KEPT:]:
        last.gained.amount -= guest.paid
        dealings[person] = Dealings(
            last.gained if last.gained.amount > 0 else Trail(), favour=last.favour, harm=last.harm
        )
    return GuestState(guest.house, day, dealings=dealings, payout=guest.payout)
