"""Coin going from the vault to a table, and back."""

from typing import Any, Literal

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command, require_room
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.approvals import held_for_the_day
from bryony_domain.house.postings import Posting, post
from bryony_domain.house.roles import MANAGERS
from bryony_domain.house.totals import count
from bryony_domain.ledger.accounts import VAULT, Transfer, bank, rake
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.codes import BANK_CANNOT_COVER
from bryony_domain.tables.round import Round
from bryony_domain.tables.roundless import ROUNDLESS
from bryony_domain.tables.table import find_open_table, find_table

NO_BANK = Refusal.declare("no_bank", "This kind of table keeps no bank.")


@fact("bank.filled")
class Filled(Posting, frozen=True):
    pass


class _AsNeeded(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        count(books, event)


@fact("bank.made_up")
class MadeUp(_AsNeeded, frozen=True):
    """The vault gives a table's bank or rake what it lacks to pay for a correction."""


@fact("bank.returned")
class Returned(_AsNeeded, frozen=True):
    """All that a closed table holds goes back to the vault."""


@fact("bank.credited")
class Credited(Posting, frozen=True):
    in_daily_totals = True
    account: Literal["bank", "rake"]


def exposure(books: Books, table: str) -> int:
    """What the table's bank must keep for the bets that it has taken."""
    round: Round | None = books.rounds.get(table)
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
    post(decision, filled)


@command(Credited, by=MANAGERS)
def credit(decision: Decision, credited: Credited) -> None:
    books = decision.books
    found = find_table(books, decision.stream)
    table, kind = found.id, ROUNDLESS.get(found.game)
    source = bank(table) if credited.account == "bank" else rake(table)
    overdraw = bank(table) if kind and not kind.bank_is_exact and found.status != "closed" else None
    transfers = [Transfer(source, VAULT, credited.amount)]
    require_room(books, transfers, overdraw)
    left = books.balance(bank(table)) - (credited.amount if credited.account == "bank" else 0)
    owed = exposure(books, table)
    if left < owed and not overdraw:
        spare = left + credited.amount - owed
        raise BANK_CANNOT_COVER(
            f"The bank must keep {owed} for the bets on the table; it can spare {spare}.",
            needed=credited.amount,
            available=spare,
        )
    if not held_for_the_day(decision, credited, credited.amount):
        decision.emit(credited, transfers, overdraw=overdraw)
