"""The house's own coin: funding the vault, banking the takings, and bringing home what lies in other accounts."""

from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command, require_room
from bryony_domain.core.events import Event, fact
from bryony_domain.house.approvals import held_back, waits
from bryony_domain.house.controls import controls, passes
from bryony_domain.house.daily_totals import add_to_differences, with_earlier_counts
from bryony_domain.house.day import Cash
from bryony_domain.house.postings import Posting, Reversible, post, post_once_approved
from bryony_domain.house.roles import MANAGERS, OWNERS
from bryony_domain.ledger.accounts import CAGE, CHIP_STOCK, OVER_SHORT, VAULT, Tender, Transfer, signed
from bryony_domain.ledger.chart import MOVEMENTS, OffChart, kind_of
from bryony_domain.ledger.codes import INSUFFICIENT_FUNDS
from bryony_domain.ledger.refusals import Invalid

NOT_CLEARABLE = Invalid.declare("not_clearable", "That account cannot be cleared to the vault.")


class _WithTheOwner(Posting, frozen=True):
    tender: Tender = "cash"

    def account_of(self, kind: str, stream: str) -> str:
        if kind != CAGE or self.tender == "cash":
            return kind
        return CHIP_STOCK if self.tender == "chips" else f"tender:{self.tender}"


@fact("vault.deposited")
class Deposited(_WithTheOwner, frozen=True):
    pass


@fact("vault.withdrawn")
class Withdrawn(_WithTheOwner, frozen=True):
    pass


@command(Deposited, by=OWNERS)
def deposit(decision: Decision, deposited: Deposited) -> None:
    post(decision, deposited, HOUSE)


@command(Withdrawn, by=OWNERS)
def withdraw(decision: Decision, withdrawn: Withdrawn) -> None:
    post_once_approved(decision, withdrawn, HOUSE)


@fact("vault.cleared")
class Cleared(Posting, frozen=True):
    of: Annotated[str, Meta(max_length=80)]
    """The account that is brought towards zero."""
    deficit: bool = False
    """It stood below zero, so the vault pays."""

    def transfers(self, stream: str) -> list[Transfer]:
        return [signed(self.of, VAULT, -self.amount if self.deficit else self.amount)]


@fact("cage.tender_settled")
class TenderSettled(Posting, frozen=True):
    """What came by card or transfer is drawn as cash for the safe."""

    tender: Literal["card", "transfer"]
    outward: bool = False
    """More was paid that way than taken, so cash leaves the safe to make it good."""

    def transfers(self, stream: str) -> list[Transfer]:
        return [signed(CAGE, f"tender:{self.tender}", -self.amount if self.outward else self.amount)]


def is_clearable(account: str) -> bool:
    try:
        kind = kind_of(account).name
    except OffChart:
        return False
    return (kind, VAULT) in MOVEMENTS[Cleared.event_type].routes


def _towards_zero(decision: Decision, account: str, amount: int) -> int:
    balance = decision.books.balance(account)
    if amount > abs(balance):
        raise INSUFFICIENT_FUNDS(
            f"{account} stands at {balance}, so `amount` can be at most {abs(balance)}.",
            needed=amount,
            available=abs(balance),
            id=account,
        )
    return balance


@command(Cleared, by=MANAGERS)
def clear(decision: Decision, asked: Cleared) -> None:
    if not is_clearable(asked.of):
        raise NOT_CLEARABLE("`account` must be over_short, sundry:CATEGORY or outside:TABLE.", field="account")
    post(decision, replace(asked, deficit=_towards_zero(decision, asked.of, asked.amount) < 0), HOUSE)


@command(TenderSettled, by=MANAGERS)
def settle_tender(decision: Decision, asked: TenderSettled) -> None:
    settled = replace(asked, outward=_towards_zero(decision, f"tender:{asked.tender}", asked.amount) > 0)
    (post_once_approved if settled.outward else post)(decision, settled, HOUSE)


@fact("cage.safe_counted")
class SafeCounted(Reversible, frozen=True, omit_defaults=False):
    """The books take the safe's cash to be what was counted."""

    counted: Cash
    difference: int = 0
    """Over if positive, short if negative."""

    def transfers(self, stream: str) -> list[Transfer]:
        return [signed(CAGE, OVER_SHORT, self.difference)]

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        add_to_differences(books, event, self.difference)


@command(SafeCounted, by=MANAGERS)
def count_safe(decision: Decision, counted: SafeCounted) -> None:
    # Cash may have come and gone while a count waited for approval. What is approved is the difference that it found.
    if not decision.approved:
        counted = SafeCounted(counted.counted, counted.counted + decision.books.balance(CAGE))
    require_room(decision.books, counted.transfers(HOUSE))
    off, in_all = abs(counted.difference), with_earlier_counts(decision, counted.difference)
    if passes(in_all, controls(decision.books).count_threshold) and waits(decision, counted, off, "count"):
        return
    if not held_back(decision, counted, off):
        post(decision, counted, HOUSE)
