"""What each person has paid out in the night, and each guest been paid: so that small payments add up. So do counts."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import field
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import Decision
from bryony_domain.core.events import Event
from bryony_domain.house.controls import controls
from bryony_domain.house.people import same_person
from bryony_domain.house.players import count_payment, find_player, today


@record("paid_tonight")
class PaidTonight(Record, frozen=True):
    night: str
    by_token: dict[str, int] = field(default_factory=dict)
    granted: tuple[int, str] | None = None
    """The position of the last approval, and who had asked for it. The payment that follows it is theirs."""
    differences: dict[str, int] = field(default_factory=dict)
    """What each token's counts have posted to `over_short` with nobody's approval."""

    def asked_by(self, event: Event[Any]) -> str | None:
        """Of an event that was approved."""
        return self.granted[1] if self.granted and self.granted[0] == event.position - 1 else None


def _tonight(books: Books, paid: PaidTonight | None) -> PaidTonight:
    return paid if paid and paid.night == books.house.night else PaidTonight(HOUSE, books.house.night)


def _change(books: Books, change: Callable[[PaidTonight], PaidTonight]) -> None:
    if books.house.rules >= 2:
        books.update(PaidTonight, HOUSE, lambda paid: change(_tonight(books, paid)), first=_tonight(books, None))


def note_approval(books: Books, event: Event[Any], requested_by: str) -> None:
    _change(books, lambda paid: replace(paid, granted=(event.position, requested_by)))


def add_to_daily_totals(books: Books, event: Event[Any], amount: int) -> None:
    """For whoever made or asked for the payment, and for the guest on whose stream it stands."""

    def added(paid: PaidTonight) -> PaidTonight:
        token = paid.asked_by(event) or event.actor
        return replace(paid, by_token=paid.by_token | {token: paid.by_token.get(token, 0) + amount})

    _change(books, added)
    if event.stream.startswith("ply_"):
        count_payment(books, event, amount)


def _own(decision: Decision, by_token: Mapping[str, int]) -> int:
    return sum(amount for token, amount in by_token.items() if same_person(decision.books, token, decision.actor.id))


def passes_daily_threshold(decision: Decision, amount: int, guests: Mapping[str, int] | None = None) -> bool:
    """`guests` gives each one's share. Without it, the whole is for the guest whose stream this is, if any."""
    books, threshold = decision.books, controls(decision.books).daily_threshold
    if threshold is None or not amount:
        return False
    if guests is None:
        guests = {decision.stream: amount} if decision.stream.startswith("ply_") else {}
    own = _own(decision, _tonight(books, books.get(PaidTonight, HOUSE)).by_token)
    return own + amount > threshold or any(
        today(books, find_player(books, guest)).paid + share > threshold for guest, share in guests.items()
    )


def add_to_differences(books: Books, event: Event[Any], difference: int) -> None:
    def added(paid: PaidTonight) -> PaidTonight:
        total = paid.differences.get(event.actor, 0) + difference
        return paid if paid.asked_by(event) else replace(paid, differences=paid.differences | {event.actor: total})

    if difference:
        _change(books, added)


def with_earlier_counts(decision: Decision, difference: int) -> int:
    """What `count_threshold` is held against. Or the safe could be emptied by one small shortage after another."""
    books = decision.books
    earlier = _own(decision, _tonight(books, books.get(PaidTonight, HOUSE)).differences) if difference else 0
    return max(abs(difference), abs(difference + earlier))
