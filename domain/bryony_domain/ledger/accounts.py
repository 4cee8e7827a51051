"""The accounts of a house, and the one way that coin moves between them."""

from typing import Annotated

from msgspec import Meta, Struct, field

MAX_AMOUNT = 10**12
MAX_BALANCE = 2**53 - 1  # The largest integer that JavaScript reads exactly.

Amount = Annotated[int, Meta(ge=1, le=MAX_AMOUNT)]
AmountOrZero = Annotated[int, Meta(ge=0, le=MAX_AMOUNT)]

CAGE = "cage"
VAULT = "vault"


def purse(player: str) -> str:
    return "player:" + player


def stakes(table: str) -> str:
    return "stakes:" + table


def bank(table: str) -> str:
    return "bank:" + table


def rake(table: str) -> str:
    return "rake:" + table


class Transfer(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    source: str = field(name="from")
    to: str
    amount: int
