"""Correcting a mistake by a linked entry that moves the same coin back."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, cast

import msgspec
from msgspec import Meta, field

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import RULES, Decision, command, require_room
from bryony_domain.core.events import EVENT_TYPES, Event, Fact, fact
from bryony_domain.core.quotes import Quote, Quoting
from bryony_domain.house.approvals import held_back, held_for_the_day
from bryony_domain.house.daily_totals import add_to_daily_totals
from bryony_domain.house.postings import Reversible
from bryony_domain.house.roles import MANAGERS, require
from bryony_domain.house.totals import add_to_totals
from bryony_domain.ledger.accounts import Tender, Transfer
from bryony_domain.ledger.chart import MOVEMENTS, reversible_types
from bryony_domain.ledger.refusals import Invalid, Refusal

ALREADY_REVERSED = Refusal.declare("already_reversed", "It was reversed before.")
NOT_REVERSIBLE = Invalid.declare("not_reversible", "That type of event cannot be reversed.")


@record("reversal")
class Reversal(Record, frozen=True):
    """Its id is the position of the event that was reversed."""

    position: int


@fact("cage.reversed")
class Reversed(Quoting, frozen=True):
    """Restates the original, on the original's stream."""

    original: int
    type: Annotated[str, Meta(extra_json_schema={"enum": reversible_types()})]
    amount: int
    till: str | None = None
    tender: Tender | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """The rest of the original's `data`."""

    def restated(self) -> Reversible:
        named = {"amount": self.amount, "till": self.till, "tender": self.tender}
        kind = EVENT_TYPES[self.type]
        given = {name: value for name, value in named.items() if value is not None and name in kind.__struct_fields__}
        return cast(Reversible, msgspec.convert(self.details | given, kind))

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Reversal(str(self.original), event.position))
        add_to_totals(books, MOVEMENTS[self.type].count_reversal(event.transfers))
        self.restated().undo(books, event, self.original)
        add_to_daily_totals(books, event, _greatest(event.transfers))

    def quotes(self, event: Event[Any]) -> Iterator[Quote]:
        def faithful(events: Sequence[Event[Fact]]) -> bool:
            (original,) = events
            return original.type == self.type and original.stream == event.stream and reversal_of(original) == self

        yield Quote(self.original, self.original, None, faithful)


def _greatest(transfers: Sequence[Transfer]) -> int:
    return max([transfer.amount for transfer in transfers], default=0)


def _require_reversible(position: int, event_type: str) -> None:
    if event_type not in (allowed := reversible_types()):
        raise NOT_REVERSIBLE(f"Event {position} is {event_type[:80]}. These can be reversed: {', '.join(allowed)}.")


def reversal_of(original: Event[Fact]) -> Reversed:
    _require_reversible(original.position, original.type)
    data = msgspec.to_builtins(original.data)
    amount = data.pop("amount", _greatest(original.transfers))
    return Reversed(original.position, original.type, amount, data.pop("till", None), data.pop("tender", None), data)


@command(Reversed, by=MANAGERS)
def reverse(decision: Decision, asked: Reversed) -> None:
    _require_reversible(asked.original, asked.type)
    books, original, movement = decision.books, asked.restated(), MOVEMENTS[asked.type]
    require(decision.actor, RULES[type(original)].roles & MANAGERS, f"reverse a {movement.label.lower()}")
    if done := books.get(Reversal, str(asked.original)):
        raise ALREADY_REVERSED(f"Event {asked.original} was reversed by event {done.position}.")
    back = original.reversal(books, decision.stream, asked.original)
    overdraw = original.may_overdraw(decision.stream)
    require_room(books, back, overdraw)
    if not (held_back(decision, asked, _greatest(back)) or held_for_the_day(decision, asked, _greatest(back))):
        decision.emit(asked, back, movement=movement.reversed(), overdraw=overdraw)
