"""What a house calls its money, and how it writes it. The books stay in whole smallest units."""

from typing import Annotated, Any

from msgspec import Meta, field

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.refusals import Refusal

DECIMALS_SET = Refusal.declare("decimals_set", "A house's `decimals` can be set only once.")

MAX_DECIMALS = 4

CurrencyName = Annotated[str, Meta(min_length=1, max_length=24)]
Decimals = Annotated[int, Meta(ge=0, le=MAX_DECIMALS)]


@record("currency")
class Currency(Record, frozen=True):
    name: str | None = None
    decimals: int | None = None

    def write(self, amount: int, grouped: bool = True) -> str:
        """1250 is 12.50 with two decimals."""
        places = self.decimals or 0
        whole, part = divmod(abs(amount), 10**places)
        digits = f"{whole:,}" if grouped else str(whole)
        return "-" * (amount < 0) + digits + (f".{part:0{places}}" if places else "")


COIN = Currency(HOUSE)


def currency(books: Books) -> Currency:
    return books.get(Currency, HOUSE) or COIN


@fact("house.currency_set")
class CurrencySet(Fact, frozen=True):
    """A command names only what it changes."""

    currency: CurrencyName | None = None
    decimals: Decimals | None = None
    was: dict[str, str | int | None] = field(default_factory=dict)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Currency(HOUSE, self.currency, self.decimals))


@command(CurrencySet, by=MANAGERS)
def set_currency(decision: Decision, asked: CurrencySet) -> None:
    was = currency(decision.books)
    if was.decimals is not None and asked.decimals not in (None, was.decimals):
        raise DECIMALS_SET(
            f"`decimals` is {was.decimals}. Changing it would change what every amount means.", field="decimals"
        )
    decimals = was.decimals if asked.decimals is None else asked.decimals
    before: dict[str, str | int | None] = {"currency": was.name, "decimals": was.decimals}
    decision.emit(CurrencySet(asked.currency or was.name, decimals, before), stream=HOUSE)
