"""The sums that a gaming day's figures must satisfy, as docs/staff/gaming-day.md gives them."""

from collections import Counter

import msgspec

SUMS = {
    "liability": "buy_ins - cash_outs + gifts - taken_back - (win - counted_win) + covered + reversals",
    "cash": "deposits - withdrawals + buy_ins - cash_outs + chip_sales - chip_redemptions - non_cash + table_drop"
    " + over_short + cash_reversals + sundries_in - sundries_out + settlements",
    "banks": "fills - credits + win - outside_win - table_drop",
    "chips": "chip_sales - chip_redemptions + chip_cash_outs - chip_buy_ins + table_drop - counted_win",
}


def assert_reconciles(figures):
    """`figures` is the struct, or its JSON."""
    day = Counter(msgspec.to_builtins(figures))
    for name, moved in SUMS.items():
        assert day[f"opening_{name}"] + eval(moved, {}, day) == day[f"closing_{name}"], (name, figures)
