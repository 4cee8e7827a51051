"""A salon that is audited after each test: its day must reconcile, and its log verify."""

import pytest

from tests.forgery import Log
from tests.reconciling import assert_reconciles
from tests.salon import Salon


def audit(salon):
    assert_reconciles(salon.close_day().figures)
    verdict = Log(salon).verdict()
    assert verdict.sound, verdict.problem
    for account, balance in salon.books.balances.items():
        if account.startswith("stakes:"):
            round = salon.books.rounds.get(account.removeprefix("stakes:"))
            assert balance == (round.staked if round else 0)


@pytest.fixture
def salon():
    yield (salon := Salon())
    audit(salon)


def bet(table, seat=1, kind="red", amount=10, *numbers):
    return table.move(seat, {"type": "bet", "kind": kind, "amount": amount, "numbers": numbers})


def spin(table, pocket):
    """At a recorded table. Gives the round's id."""
    round = table.round.id
    table.deal().record_throw(pocket)
    return round
