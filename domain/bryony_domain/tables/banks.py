"""Coin going from the vault to a table, and back."""

from typing import Literal

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import fact
from bryony_domain.house.roles import MANAGERS
from bryony_domain.house.totals import CountedFact
from bryony_domain.ledger.accounts import VAULT, Amount, Transfer, bank, rake
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.codes import BANK_CANNOT_COVER
from bryony_domain.tables.roundless import ROUNDLESS
from bryony_domain.tables.table import find_open_table, find_table

NO_BANK = Refusal.declare("no_bank", "This kind of table keeps no bank.")


@fact("bank.filled")
class Filled(CountedFact, frozen=True):
    amount: Amount


@fact("bank.made_up")
class MadeUp(CountedFact, frozen=True):
    """The vault gives a table's bank or rake what it lacks to pay for a correction."""


@fact("bank.returned")
class Returned(CountedFact, frozen=True):
    """All that a closed table holds goes back to the vault."""


@fact("bank.credited")
class Credited(CountedFact, frozen=True):
    amount: Amount
    account: Literal["bank", "rake"]


def exposure(books: Books, table: str) -> int:
    """What the table's bank must keep for the bets that it has taken."""
    round = books.rounds.get(table)
    return round.game.exposure(round.wagers.values()) if round else 0


def require_banked(game: str, amount: int) -> None:
    if amount and game in ROUNDLESS and not ROUNDLESS[game].banked:
        raise NO_BANK(f"A table of the kind `{game}` keeps no bank.")


def make_up(decision: Decision, account: str, lacking: int) -> None:
    if lacking > 0:
        decision.emit(MadeUp(), [Transfer(VAULT, account, lacking)])


def return_to_vault(decision: Decision) -> None:
    accounts = bank(decision.stream), rake(decision.stream)
    transfers = [Transfer(account, VAULT, decision.books.balance(account)) for account in accounts]
    if any(transfer.amount for transfer in transfers):
        decision.emit(Returned(), transfers)


@command(Filled, by=MANAGERS)
def fill(decision: Decision, filled: Filled) -> None:
    table = find_open_table(decision.books, decision.stream)
    require_banked(table.game, filled.amount)
    decision.emit(filled, [Transfer(VAULT, bank(table.id), filled.amount)])


@command(Credited, by=MANAGERS)
def credit(decision: Decision, credited: Credited) -> None:
    books = decision.books
    table = find_table(books, decision.stream).id
    source = bank(table) if credited.account == "bank" else rake(table)
    decision.emit(credited, [Transfer(source, VAULT, credited.amount)])
    left, owed = books.balance(bank(table)), exposure(books, table)
    if left < owed:
        spare = left + credited.amount - owed
        raise BANK_CANNOT_COVER(f"The bank must keep {owed} for the bets on the table; it can spare {spare}.")
