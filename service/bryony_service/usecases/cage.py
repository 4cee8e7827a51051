"""Coin into the house and out of it, and between the vault and the tables."""

from typing import Any, Literal, Self, TypeVar

from msgspec import Struct

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Fact
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, GiftGiven, SundryPaid, SundryTaken
from bryony_domain.house.players import PLAYER_NOT_FOUND
from bryony_domain.house.roles import CASHIERS, MANAGERS, OWNERS
from bryony_domain.house.tills import Tendered
from bryony_domain.house.vault import Deposited, Withdrawn
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import VAULT, Amount, Category, Tender
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.banks import Credited, Filled
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Name, Note, Reason, Strict
from bryony_service.writer.orders import After, Decider

T = TypeVar("T", bound=Tendered)

_TENDERED = ("till", "tender", "slip")


class Noted(Strict, frozen=True, kw_only=True):
    amount: Amount
    note: Note | None = None


class Coins(Noted, frozen=True, kw_only=True):
    """A gift or a fill takes no `till`, `tender` or `slip`, and the vault no `till`."""

    till: Id | None = None
    """By default, the cashier's own open till."""
    tender: Tender | None = None
    """By default, cash."""
    slip: Name | None = None
    """A card's or a transfer's reference."""

    def without(self, *fields: str) -> Self:
        if given := [field for field in fields if getattr(self, field) is not None]:
            raise INVALID_REQUEST(f"This takes no `{given[0]}`.", field=given[0])
        return self

    def as_tendered(self, kind: type[T], **more: Any) -> T:
        return kind(self.amount, self.till, self.tender or "cash", **more)


class Credit(Noted, frozen=True, kw_only=True):
    account: Literal["bank", "rake"] = "bank"


class NewBalance(Struct):
    position: int
    balance: int


@usecase(by=OWNERS, direct=True)
async def deposit(call: Call, body: Coins) -> Answer[NewBalance]:
    """Fund the vault with the house's own coin. The `tender` `chips` is the house's stock of them."""
    return await move(call, HOUSE, Deposited(body.amount, body.tender or "cash"), VAULT, body.without("till"))


@usecase(by=OWNERS, direct=True)
async def withdraw_from_vault(call: Call, body: Coins) -> Answer[NewBalance]:
    """Bank the takings: take coin out of the vault, and its cash out of the safe."""
    return await move(call, HOUSE, Withdrawn(body.amount, body.tender or "cash"), VAULT, body.without("till"))


@usecase(by=CASHIERS, direct=True, power="move_cash")
async def buy_in(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Take a player's money, and add it to their balance."""
    return await move(call, player, body.as_tendered(BoughtIn), accounts.purse(player), body, player)


@usecase(by=CASHIERS, direct=True, power="move_cash")
async def cash_out(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Pay a player out of their balance."""
    return await move(call, player, body.as_tendered(CashedOut), accounts.purse(player), body, player)


@usecase(by=MANAGERS, direct=True, power="give_gifts")
async def give_gift(call: Call, player: str, body: Coins) -> Answer[NewBalance]:
    """Give a player coin from the vault."""
    return await move(call, player, GiftGiven(body.amount), accounts.purse(player), body.without(*_TENDERED), player)


class ChipPayment(Coins, frozen=True, kw_only=True):
    """Money for chips, or chips for money."""

    player: Id | None = None


@usecase(by=CASHIERS, direct=True)
async def sell_chips(call: Call, body: ChipPayment) -> Answer[Done]:
    """Sell real chips. A sale to a named `player` obeys their bar and their limit."""
    return await _pay(call, body.as_tendered(ChipsSold), body, body.player)


@usecase(by=CASHIERS, direct=True)
async def redeem_chips(call: Call, body: ChipPayment) -> Answer[Done]:
    """Pay for real chips that a guest hands in."""
    return await _pay(call, body.as_tendered(ChipsRedeemed), body, body.player)


class Sundry(Coins, frozen=True, kw_only=True):
    """Money taken or paid for what is not play."""

    category: Category
    direction: Literal["in", "out"]
    note: Reason


@usecase(by=CASHIERS, direct=True)
async def post_sundry(call: Call, body: Sundry) -> Answer[Done]:
    """Take or pay money for what is not play."""
    kind = SundryTaken if body.direction == "in" else SundryPaid
    return await _pay(call, body.as_tendered(kind, category=body.category), body)


@usecase(by=MANAGERS, direct=True)
async def fill_bank(call: Call, table: str, body: Coins) -> Answer[NewBalance]:
    """Move coin from the vault to a table's bank."""
    return await move(call, table, Filled(body.amount), accounts.bank(table), body.without(*_TENDERED))


@usecase(by=MANAGERS, direct=True)
async def credit_vault(call: Call, table: str, body: Credit) -> Answer[NewBalance]:
    """Move coin from a table's bank, or from its rake, to the vault."""
    account = accounts.bank(table) if body.account == "bank" else accounts.rake(table)
    return await move(call, table, Credited(body.amount, body.account), account, body)


async def move(
    call: Call, stream: str, command: Fact, account: str, body: Noted, player: str | None = None
) -> Answer[NewBalance]:
    """Answer with the balance of `account`."""

    def work(decider: Decider) -> NewBalance:
        decider.decide(stream, command)
        return NewBalance(decider.position, decider.books.balance(account))

    return await call.submit(work, player=player, after=_noting(call, body, player))


async def _pay(call: Call, command: Fact, body: Coins, player: str | None = None) -> Answer[Done]:
    if player == HOUSE:
        raise PLAYER_NOT_FOUND(f"There is no player {player}.", id=player)
    return await call.command(player or HOUSE, command, player=player, after=_noting(call, body, player))


def _noting(call: Call, body: Noted, player: str | None) -> After | None:
    return noting(call.house.name, body.note, player, body.slip if isinstance(body, Coins) else None)
