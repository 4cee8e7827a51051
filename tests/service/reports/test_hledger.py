"""hledger itself judges the journal."""

import csv
import os
import shutil
import subprocess
from random import Random

import pytest

from bryony_domain.house.cage import BoughtIn
from bryony_domain.house.currency import Currency
from bryony_service.reports import balances
from bryony_service.reports.hledger import Journal
from tests.domain.edge.nights import mixed_night
from tests.salon import CASHIER, Salon

pytestmark = pytest.mark.skipif(
    not shutil.which("hledger") and not os.environ.get("CI"), reason="hledger is not installed: apt install hledger"
)


def hledger(journal, *arguments):
    return subprocess.run(["hledger", "-f", "-", *arguments], input=journal, capture_output=True, text=True)


def judged(journal):
    """The balances that hledger finds, once it has accepted the journal."""
    checked = hledger(journal, "check", "--strict", "ordereddates")
    assert checked.returncode == 0, checked.stderr
    _, *rows = csv.reader(hledger(journal, "balance", "--empty", "--no-total", "-O", "csv").stdout.splitlines())
    return {account: int(amount.removesuffix(" coin")) for account, amount in rows}


def written(salon, *days):
    journal = Journal(*days)
    text = journal.heading("main", salon.books.position) + "".join(map(journal.enter, salon.events))
    return text + journal.closing(journal.balances if journal.ended else salon.books.balances)


def test_a_night_of_every_game_has_the_ledgers_balances():
    salon = mixed_night(Random(2))
    assert judged(written(salon)) == salon.books.balances


@pytest.mark.parametrize(
    ("first", "end", "balance", "buy_ins"),
    [
        ("2026-12-22", "2026-12-23", 11, 1),
        ("2026-12-22", None, 111, 2),
        (None, "2026-12-22", 1, 1),
        ("2027-01-01", None, 111, 0),
        (None, "2026-01-01", None, 0),
    ],
)
def test_a_run_of_days_brings_the_earlier_ones_forward(first, end, balance, buy_ins):
    salon = Salon()
    player = salon.player(1)
    for amount in (10, 100):
        salon.wait(86_400)
        salon.do(CASHIER, player, BoughtIn(amount))
    journal = written(salon, first, end)
    assert judged(journal).get(f"player:{player}") == balance
    assert journal.count("cage.bought_in") == buy_ins


async def test_the_served_journal_has_the_trial_balances_figures_and_fails_if_one_was_edited(floor, monkeypatch):
    monkeypatch.setattr(balances, "PAGE", 4)
    anne = await floor.player(10**12, "Anne")
    table = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(table, anne, "straight", 10, [17])
    await floor.spin(table, 17)
    await floor.bet(table, anne)
    journal = (await floor.auditor.send("GET", "/reports/journal")).text
    assert judged(journal) == await floor.accounts()
    await floor.sql("UPDATE balances SET balance = balance + 1 WHERE account = 'vault'")
    assert "balance assertion" in hledger((await floor.auditor.send("GET", "/reports/journal")).text, "check").stderr


@pytest.mark.parametrize(("name", "symbol"), [("EUR", "EUR"), ("gold crowns", '"gold crowns"'), ("€", "€")])
def test_a_journal_in_the_houses_currency_has_the_same_balances_with_decimals(name, symbol):
    salon = Salon(vault=123_405)
    journal = written(salon, None, None, Currency("house", name, 2))
    assert hledger(journal, "check", "--strict").returncode == 0
    assert hledger(journal, "balance", "vault", "--no-total").stdout.split() == f"1234.05 {symbol} vault".split()
