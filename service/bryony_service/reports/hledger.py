"""The books in the plain-text form that hledger reads. It holds ids, and no text but the currency's name."""

from collections import Counter
from collections.abc import Mapping

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.currency import COIN, Currency
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import HouseOpened


class Journal:
    """Writes one transaction for each event that moves coin, dated by its gaming day. It is given the log from its start."""

    def __init__(self, first_day: str | None = None, end_day: str | None = None, money: Currency = COIN) -> None:
        self._money, name = money, money.name or "coin"
        self._commodity = name if name.isalpha() else f'"{name}"'
        self._first_day, self._end_day = first_day or "", end_day
        self._day = self._date = ""
        self._declared: set[str] = set()
        self._begun = False
        self.balances: Counter[str] = Counter()

    @property
    def ended(self) -> bool:
        """Whether the log has gone past the last day that is wanted."""
        return self._end_day is not None and self._day >= self._end_day

    def heading(self, house: str, position: int) -> str:
        places = "0" * (self._money.decimals or 0)
        return f"; The books of {house}, as of position {position}.\n\ncommodity 1.{places} {self._commodity}\n"

    def enter(self, event: Event[Fact]) -> str:
        if isinstance(event.data, HouseOpened | DayClosed):
            self._day = event.data.next_day if isinstance(event.data, DayClosed) else event.data.day
            # The closing balances keep the date of the last day that is wanted.
            if not self.ended or not self._date:
                self._date = self._day[:10]
        if not event.transfers or self.ended:
            return ""
        text = ""
        if self._day >= self._first_day:
            postings = []
            for transfer in event.transfers:
                postings += [
                    (transfer.to, self.amount(transfer.amount)),
                    (transfer.source, self.amount(-transfer.amount)),
                ]
            tags = f"day:{self._day}, at:{event.at}, actor:{event.actor}"
            if event.round:
                tags += f", round:{event.round}"
            text = self._brought_forward() + self._transaction(f"({event.position}) {event.type}  ; {tags}", postings)
        for transfer in event.transfers:
            self.balances[transfer.to] += transfer.amount
            self.balances[transfer.source] -= transfer.amount
        return text

    def closing(self, balances: Mapping[str, int]) -> str:
        """Assert these balances, so that `hledger check` fails unless the transactions add up to them."""
        accounts = sorted(balances.keys() | self.balances.keys())
        postings = [(account, f"{self.amount(0)} = {self.amount(balances.get(account, 0))}") for account in accounts]
        return self._brought_forward() + self._transaction("closing balances", postings)

    def amount(self, amount: int) -> str:
        return f"{self._money.write(amount, grouped=False)} {self._commodity}"

    def _brought_forward(self) -> str:
        if self._begun:
            return ""
        self._begun = True
        postings = [(account, self.amount(balance)) for account, balance in sorted(self.balances.items()) if balance]
        return self._transaction("brought forward", postings)

    def _transaction(self, title: str, postings: list[tuple[str, str]]) -> str:
        if not postings:
            return ""
        new = sorted({account for account, _ in postings} - self._declared)
        self._declared.update(new)
        lines = ["", *(f"account {account}" for account in new), f"{self._date} {title}"]
        return "\n".join([*lines, *(f"    {account}  {amount}" for account, amount in postings), ""])
