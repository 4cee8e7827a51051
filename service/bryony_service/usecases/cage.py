"""Coin into the house and out of it, and between the vault and the tables."""

from typing import Literal

from msgspec import Struct

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Fact
from bryony_domain.house.cage import BoughtIn, CashedOut, Deposited, GiftGiven
from bryony_domain.house.roles import CASHIERS, MANAGERS, OWNERS
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import Amount
from bryony_domain.tables.banks import Credited, Filled
from bryony_service.base.answers import Answer
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Note, Strict
from bryony_service.writer.orders import Decider


class Coins(Strict, frozen=True, kw_only=True):
    amount: Amount
    note: Note | None = None


class Credit(Coins, frozen=True, kw_only=True):
    account: Literal["bank", "rake"] = "bank"


class NewBalance(Struct):
    position: int
    balance: int


@usecase(by=OWNERS, direct=True)
async def deposit(call: Call, body: Coins) -> Answer[NewBalance]:
    """Fund the vault with the house's own coin."""
    return await _post(call, HOUSE, Deposited(body.amount), accounts.VAULT, body.note)


@usecase(by=CASHIERS, direct=True)
async def buy_in(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Take a player's cash, and add it to their balance."""
    return await _post(call, player, BoughtIn(body.amount), accounts.purse(player), body.note, player)


@usecase(by=CASHIERS, direct=True)
async def cash_out(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Pay a player cash out of their balance."""
    return await _post(call, player, CashedOut(body.amount), accounts.purse(player), body.note, player)


@usecase(by=MANAGERS, direct=True)
async def give_gift(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Give a player coin from the vault."""
    return await _post(call, player, GiftGiven(body.amount), accounts.purse(player), body.note, player)


@usecase(by=MANAGERS, direct=True)
async def fill_bank(call: Call, table: str, body: Coins) -> Answer[NewBalance]:
    """Move coin from the vault to a table's bank."""
    return await _post(call, table, Filled(body.amount), accounts.bank(table), body.note)


@usecase(by=MANAGERS, direct=True)
async def credit_vault(call: Call, table: str, body: Credit) -> Answer[NewBalance]:
    """Move coin from a table's bank, or from its rake, to the vault."""
    account = accounts.bank(table) if body.account == "bank" else accounts.rake(table)
    return await _post(call, table, Credited(body.amount, body.account), account, body.note)


async def _post(
    call: Call, stream: str, command: Fact, account: str, note: str | None, player: str | None = None
) -> Answer[NewBalance]:
    def work(decider: Decider) -> NewBalance:
        decider.decide(stream, command)
        return NewBalance(decider.position, decider.books.balance(account))

    return await call.submit(work, player=player, after=noting(call.house.name, note, player))
