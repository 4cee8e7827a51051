"""Counting the safe, and clearing the house's other accounts to it and to the vault."""

from typing import Literal

from msgspec import Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.house.day import house_balances
from bryony_domain.house.roles import AUDITORS, MANAGERS
from bryony_domain.house.vault import Cleared, SafeCounted, TenderSettled, is_clearable
from bryony_domain.ledger.accounts import CAGE
from bryony_domain.ledger.chart import ACCOUNTS
from bryony_service.base.answers import Answer
from bryony_service.store.texts import noting
from bryony_service.usecases.cage import NewBalance, Noted, move
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.days import Counted
from bryony_service.usecases.fields import Id
from bryony_service.usecases.tills import CashFound
from bryony_service.writer.orders import Decider


class Clearing(Noted, frozen=True, kw_only=True):
    account: Id
    """`over_short`, `sundry:CATEGORY` or `outside:TABLE`."""


@usecase(by=MANAGERS)
async def clear_account(call: Call, body: Clearing) -> Answer[NewBalance]:
    """Bring an account towards zero: the vault takes a surplus, or pays for a deficit. It answers with that account."""
    return await move(call, HOUSE, Cleared(body.amount, body.account), body.account, body)


class Settlement(Noted, frozen=True, kw_only=True):
    tender: Literal["card", "transfer"]


@usecase(by=MANAGERS)
async def settle_tender(call: Call, body: Settlement) -> Answer[NewBalance]:
    """Bring a tender's account towards zero, as cash for it reaches the safe or leaves it."""
    return await move(call, HOUSE, TenderSettled(body.amount, body.tender), f"tender:{body.tender}", body)


@usecase(by=MANAGERS)
async def count_safe(call: Call, body: CashFound) -> Answer[Counted]:
    """Count the cash in the safe, without the tills, and post any difference to `over_short`."""

    def work(decider: Decider) -> Counted:
        expected = -decider.books.balance(CAGE)
        decider.decide(HOUSE, SafeCounted(body.counted))
        return Counted(decider.position, expected, body.counted - expected)

    return await call.submit(work, after=noting(call.house.name, body.note))


class HouseAccount(Struct):
    account: str
    holds: str
    balance: int
    clearable: bool


class HouseAccounts(Struct):
    position: int
    accounts: list[HouseAccount]


@usecase(by=AUDITORS)
async def list_house_accounts(call: Call) -> HouseAccounts:
    """The balances of the accounts that a house has one of, and of any other that can be cleared."""

    def look(books: Books) -> HouseAccounts:
        listed = [
            HouseAccount(account, ACCOUNTS[kind].holds, balance, is_clearable(account))
            for kind, balances in house_balances(books).items()
            for account, balance in balances.items()
            if ACCOUNTS[kind].owner is None or (balance and is_clearable(account))
        ]
        return HouseAccounts(books.position, listed)

    return await call.read(look)
