"""The sums that a gaming day's figures must satisfy, as docs/gaming-day.md gives them."""

from types import SimpleNamespace

import msgspec


def assert_reconciles(figures):
    """`figures` is the struct, or its JSON."""
    day = SimpleNamespace(**msgspec.to_builtins(figures))
    to_players = day.buy_ins + day.gifts + day.covered + day.reversals
    from_players = day.cash_outs + day.taken_back + day.win
    assert day.opening_liability + to_players - from_players == day.closing_liability
    assert day.opening_cash + day.deposits + day.buy_ins - day.cash_outs + day.cash_reversals == day.closing_cash
    assert day.opening_banks + day.fills - day.credits + day.win == day.closing_banks
