"""Amounts, the names of accounts, and a transfer."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

MAX_AMOUNT = 10**12
MAX_BALANCE = 2**53 - 1  # The largest integer that JavaScript reads exactly.

Amount = Annotated[int, Meta(ge=1, le=MAX_AMOUNT)]
AmountOrZero = Annotated[int, Meta(ge=0, le=MAX_AMOUNT)]

Tender = Literal["cash", "card", "transfer", "chips"]
Category = Literal["fees", "donations", "tips", "prizes", "expenses"]

CAGE = "cage"
VAULT = "vault"
CHIPS = "chips"
CHIP_STOCK = "chip_stock"
OVER_SHORT = "over_short"


def purse(player: str) -> str:
    return "player:" + player


def stakes(table: str) -> str:
    return "stakes:" + table


def bank(table: str) -> str:
    return "bank:" + table


def rake(table: str) -> str:
    return "rake:" + table


def outside(table: str) -> str:
    return "outside:" + table


def drawer(till: str) -> str:
    return "till:" + till


class Transfer(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    source: str = field(name="from")
    to: str
    amount: int


def signed(source: str, to: str, amount: int) -> Transfer:
    """A negative amount goes the other way."""
    return Transfer(source, to, amount) if amount >= 0 else Transfer(to, source, -amount)
