"""A movement whose transfers follow from its own event. That is all that it takes to reverse one."""

from typing import Any, ClassVar

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, require_room
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import held_back, held_for_the_day
from bryony_domain.house.daily_totals import add_to_daily_totals
from bryony_domain.house.totals import count
from bryony_domain.ledger.accounts import Amount, Transfer
from bryony_domain.ledger.chart import ACCOUNTS, MOVEMENTS


class Reversible(Fact, frozen=True):
    def transfers(self, stream: str) -> list[Transfer]:
        return []

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count(books, event)

    def reversal(self, books: Books, stream: str, position: int) -> list[Transfer]:
        """The transfers that would undo this, which is the event at `position`. It may refuse."""
        return [Transfer(transfer.to, transfer.source, transfer.amount) for transfer in self.transfers(stream)]

    def may_overdraw(self, stream: str) -> str | None:
        """An account that its reversal may take below zero."""
        return None

    def undo(self, books: Books, reversal: Event[Any], position: int) -> None:
        """Take back what `evolve` did, other than to the figures that the chart derives."""


class Posting(Reversible, frozen=True):
    """One amount, along the chart's usual route."""

    in_daily_totals: ClassVar[bool] = False
    """Whether it counts towards the house's `daily_threshold`."""
    amount: Amount

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        if self.in_daily_totals:
            add_to_daily_totals(books, event, self.amount)

    def transfers(self, stream: str) -> list[Transfer]:
        source, to = MOVEMENTS[self.event_type].routes[0]
        return [Transfer(self.account_of(source, stream), self.account_of(to, stream), self.amount)]

    def account_of(self, kind: str, stream: str) -> str:
        return f"{kind}:{stream}" if ACCOUNTS[kind].owner else kind


def post(decision: Decision, posting: Reversible, stream: str | None = None) -> None:
    decision.emit(posting, posting.transfers(stream or decision.stream), stream=stream)


def post_once_approved(decision: Decision, posting: Posting, stream: str | None = None) -> None:
    # Refuse now, so that nobody is asked to approve what could not be paid.
    require_room(decision.books, posting.transfers(stream or decision.stream))
    if held_back(decision, posting, posting.amount):
        return
    if not (posting.in_daily_totals and held_for_the_day(decision, posting, posting.amount)):
        post(decision, posting, stream)
