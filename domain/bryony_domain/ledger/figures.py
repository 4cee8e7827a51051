"""A gaming day's figures, and the four sums that they must satisfy. The chart says which movements feed each."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self, get_type_hints

from msgspec import Struct

SUMS = {"liability": "Owed to players", "cash": "Cash", "banks": "Tables", "chips": "Chips in guests' hands"}
"""Each has an opening and a closing figure, and the figures that lead from the one to the other."""


class Term(NamedTuple):
    """How a figure is shown, and the sign with which it enters each sum."""

    label: str
    liability: int = 0
    cash: int = 0
    banks: int = 0
    chips: int = 0
    gross: bool = False
    """A reversal leaves it alone, and counts in `reversals` and `cash_reversals` instead."""
    part_of: str | None = None
    """The figure that includes it."""


class Figures(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A day's figures. Closing ones are read from the ledger and the rest are added up, so each checks the other.

    One that is not required is left out while it is zero.
    """

    opening_liability: int
    buy_ins: Annotated[int, Term("Buy-ins", liability=1, cash=1, gross=True)]
    cash_outs: Annotated[int, Term("Cash-outs", liability=-1, cash=-1, gross=True)]
    gifts: Annotated[int, Term("Gifts and top-ups", liability=1, gross=True)]
    taken_back: Annotated[int, Term("Taken back by resets", liability=-1)]
    win: Annotated[int, Term("Won by the house", liability=-1, banks=1)]
    covered: Annotated[int, Term("Covered in corrections", liability=1)]
    reversals: Annotated[int, Term("Reversals", liability=1)]
    closing_liability: int
    in_play: Annotated[int, Term("of which in play", part_of="closing_liability")]
    opening_cash: int
    deposits: Annotated[int, Term("Deposits in the vault", cash=1, gross=True)]
    cash_reversals: Annotated[int, Term("Reversals", cash=1)]
    closing_cash: int
    opening_banks: int
    fills: Annotated[int, Term("Fills", banks=1)]
    credits: Annotated[int, Term("Credits", banks=-1)]
    closing_banks: int
    rounds: int
    rake: Annotated[int, Term("of which rake", part_of="win")]
    voids: int
    refunded: int
    corrections: int
    corrected_win: Annotated[int, Term("of which by corrections", part_of="win")]

    # A further figure needs the default, so that a close which was written without it still verifies.
    withdrawals: Annotated[int, Term("Withdrawals from the vault", cash=-1)] = 0
    chip_sales: Annotated[int, Term("Chips sold", cash=1, chips=1)] = 0
    chip_redemptions: Annotated[int, Term("Chips redeemed", cash=-1, chips=-1)] = 0
    chip_buy_ins: Annotated[int, Term("Buy-ins with chips", chips=-1)] = 0
    chip_cash_outs: Annotated[int, Term("Cash-outs in chips", chips=1)] = 0
    sundries_in: Annotated[int, Term("Sundries taken", cash=1)] = 0
    sundries_out: Annotated[int, Term("Sundries paid", cash=-1)] = 0
    non_cash: Annotated[int, Term("By card, transfer or chips", cash=-1)] = 0
    settlements: Annotated[int, Term("Cards and transfers settled", cash=1)] = 0
    table_drop: Annotated[int, Term("Drop at counted tables", cash=1, banks=-1, chips=1)] = 0
    over_short: Annotated[int, Term("Over or short", cash=1)] = 0
    cleared: int = 0
    """What the vault gained by clearing other accounts. It enters no sum."""
    counted_win: Annotated[int, Term("Won at counted tables", liability=1, chips=-1)] = 0
    late_win: Annotated[int, Term("of which for earlier days", part_of="win")] = 0
    outside_win: Annotated[int, Term("Won at outside games", banks=-1)] = 0
    outside_bonuses: Annotated[int, Term("after bonuses of", part_of="outside_win")] = 0
    outside_jackpots: Annotated[int, Term("after jackpots of", part_of="outside_win")] = 0
    outside_unrecovered: Annotated[int, Term("after unrecovered rollbacks of", part_of="outside_win")] = 0
    opening_chips: int = 0
    closing_chips: int = 0

    @classmethod
    def of(cls, **amounts: int) -> Self:
        """These figures, and zero for all others."""
        return cls(**dict.fromkeys(ALWAYS_STATED, 0) | amounts)


ALWAYS_STATED = Figures.__struct_fields__[: -len(Figures.__struct_defaults__)]

_HINTS: Mapping[str, Any] = get_type_hints(Figures, include_extras=True)
TERMS: dict[str, Term] = {name: hint.__metadata__[0] for name, hint in _HINTS.items() if hint is not int}
