"""The summary journal: one entry for each date, in ordinary accounts, for hledger or as CSV."""

from collections import Counter, defaultdict
from typing import NamedTuple

from bryony_domain.house.currency import Currency
from bryony_domain.house.ordinary_accounts import Naming, Ordinary, ordinary
from bryony_service.postgres.database import Connection
from bryony_service.projections import ledger
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.edge import first_of_month
from bryony_service.reports.hledger import Journal
from bryony_service.reports.spreadsheet import write_csv

_CODES = {"asset": "A", "liability": "L", "equity": "E", "revenue": "R", "expense": "X"}


class Summary(NamedTuple):
    """Debits are positive, by the id of an ordinary account."""

    position: int
    first_day: str
    brought_forward: Counter[str]
    entries: dict[str, Counter[str]]


async def summary(connection: Connection, house: str, cursor: Cursor, first: str, end: str) -> Summary:
    """Of the dates from `first`, which may be empty, and before `end`."""
    of_postings = connection, house, cursor.generation, ledger.POSTING
    entries: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for date, account, amount in await ledger.sums(*of_postings, first, end):
        entries[date][account] = amount
    forward: Counter[str] = Counter()
    if month := first and first_of_month(first):
        earlier = await ledger.sums(*of_postings, "", month, monthly=True) + await ledger.sums(
            *of_postings, month, first
        )
        for _, account, amount in earlier:
            forward["retained" if ordinary(account).type in ("revenue", "expense") else account] += amount
    return Summary(cursor.position, first, forward, entries)


def _named(entry: Counter[str], names: Naming) -> list[tuple[Ordinary, int]]:
    """In the order of a trial balance. Accounts that share a name share a line."""
    lines: Counter[Ordinary] = Counter()
    for id, amount in entry.items():
        lines[names.account(id)._replace(holds="")] += amount
    standing = [(account, amount) for account, amount in lines.items() if amount]
    return sorted(standing, key=lambda line: (list(_CODES).index(line[0].type), line[0].name))


def as_journal(books: Summary, house: str, names: Naming, money: Currency) -> str:
    journal = Journal(money=money)
    entries = {f"{books.first_day} Brought forward": _named(books.brought_forward, names)}
    entries |= {f"{date} Gaming day {date}": _named(entry, names) for date, entry in books.entries.items()}
    used = sorted({(account.name, account.type) for entry in entries.values() for account, _ in entry})
    lines = [journal.heading(house, books.position), *(f"account {name}  ; type:{_CODES[type]}" for name, type in used)]
    for title, entry in entries.items():
        if entry:
            lines += ["", title, *(f"    {account.name}  {journal.amount(amount)}" for account, amount in entry)]
    return "\n".join([*lines, ""])


def as_csv(books: Summary, house: str, names: Naming, money: Currency) -> bytes:
    """Nothing is brought forward, since the package that imports it has the earlier entries."""

    def side(amount: int) -> str | None:
        return money.write(amount, grouped=False) if amount > 0 else None

    rows = (
        (
            date,
            date.replace("-", ""),
            f"{house}: gaming day {date}",
            account.name,
            account.type,
            side(amount),
            side(-amount),
        )
        for date, entry in books.entries.items()
        for account, amount in _named(entry, names)
    )
    return write_csv(("Date", "Journal No", "Description", "Account", "Account Type", "Debit", "Credit"), rows)
