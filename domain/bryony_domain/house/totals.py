"""The running totals of the open gaming day.

A stake and a withdrawal count for nothing here, so a bet never writes this record: coin in play is still the player's.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.events import Event, Fact

OPEN = "open"


@record("day_totals")
class DayTotals(Record, frozen=True):
    sums: dict[str, int]
    """By the names of the day's figures."""


# The figure that a transfer adds to, by the kinds of account that it leaves and reaches.
_FIGURES = {
    ("cage", "vault"): "deposits",
    ("cage", "player"): "buy_ins",
    ("player", "cage"): "cash_outs",
    ("vault", "player"): "gifts",
    ("player", "vault"): "taken_back",
    ("vault", "bank"): "fills",
    ("vault", "rake"): "fills",
    ("bank", "vault"): "credits",
    ("rake", "vault"): "credits",
}


class CountedFact(Fact, frozen=True):
    """A fact that does no more than move coin at the cage, the vault or a bank."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count_transfers(books, event)


def count_transfers(books: Books, event: Event[Any]) -> None:
    sums: Counter[str] = Counter()
    for transfer in event.transfers:
        sums[_FIGURES[_kind(transfer.source), _kind(transfer.to)]] += transfer.amount
    _add(books, sums)


def count_settlement(books: Books, event: Event[Any], rake: int) -> None:
    gain = _gains(event)
    _add(books, {"rounds": 1, "win": gain["bank"] + gain["rake"], "rake": rake})


def count_void(books: Books, event: Event[Any]) -> None:
    _add(books, {"voids": 1, "refunded": _gains(event)["player"]})


def count_reversal(books: Books, event: Event[Any]) -> None:
    gain = _gains(event)
    _add(books, {"reversals": gain["player"], "cash_reversals": -gain["cage"]})


def count_correction(books: Books) -> None:
    _add(books, {"corrections": 1})


def count_resettlement(books: Books, event: Event[Any], rake: int) -> None:
    """The difference goes into the open day's win. What the vault pays for a player who cannot is `covered`."""
    gain = _gains(event)
    won = gain["bank"] + gain["rake"]
    _add(books, {"win": won, "corrected_win": won, "rake": rake, "covered": -gain["vault"]})


def _kind(account: str) -> str:
    return account.partition(":")[0]


def _gains(event: Event[Any]) -> Counter[str]:
    gain: Counter[str] = Counter()
    for transfer in event.transfers:
        gain[_kind(transfer.source)] -= transfer.amount
        gain[_kind(transfer.to)] += transfer.amount
    return gain


def _add(books: Books, sums: Mapping[str, int]) -> None:
    def added(totals: DayTotals) -> DayTotals:
        return DayTotals(OPEN, totals.sums | {name: totals.sums.get(name, 0) + more for name, more in sums.items()})

    books.update(DayTotals, OPEN, added, first=DayTotals(OPEN, {}))
