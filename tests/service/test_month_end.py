"""Two months, with a correction and a late count that cross between them. tests/two_months.py has the arithmetic."""

import contextlib
import csv
import io
import shlex
import sqlite3
import time
import zipfile
from datetime import datetime

import pytest

from bryony_service.base import clock
from tests.floor import code
from tests.process import WITH_A_CLOCK, bryony
from tests.service.reports.test_hledger import hledger, pytestmark  # noqa: F401
from tests.two_months import FEBRUARY, JANUARY, VAULT, two_months
from tests.wall_clock import WallClock

WINS = {"2026-01": JANUARY, "2026-02": FEBRUARY}
BESIDES = {"2026-01": {"revenues:other:fees": 25, "expenses:gifts": 30, "expenses:over and short": 5}, "2026-02": {}}
CASH = VAULT + 1000 + 3000 + 25 - 70 - 5
SHEETS = {
    "2026-01": {
        "assets:cash": CASH,
        "assets:card": 400,
        "assets:not yet counted": 1500,
        "liabilities:owed to players": 1000 - 50 - 70 + 30 - 100,
        "liabilities:chips outstanding": 400 + 2300 + 400,
    },
    "2026-02": {
        "assets:cash": CASH + 1500 - 600,
        "assets:card": 400,
        "liabilities:owed to players": 810 + 200,
        "liabilities:chips outstanding": 3100,
    },
}


@pytest.fixture(autouse=True)
def wall(monkeypatch):
    return WallClock(monkeypatch, "2026-01-30T20:00")


async def pack_of(floor, month, output):
    ahead = floor.folder.with_suffix(".clock")
    ahead.write_text(str(datetime.fromisoformat(clock.now()).timestamp() - time.time()))
    beside = "--data", floor.folder, "--database-url", floor.database.service
    return await bryony("pack", month, "-o", output, *beside, program=WITH_A_CLOCK, env={"FAULTS_CLOCK": str(ahead)})


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"))))


def stated(journal, statement):
    """Each account's amount in one of hledger's statements."""
    made = hledger(journal, "--strict", statement, "-O", "csv")
    assert made.returncode == 0, made.stderr
    rows = (row for row in csv.reader(io.StringIO(made.stdout)) if len(row) == 2 and row[1].endswith(" coin"))
    return {name: int(amount.split()[0]) for name, amount in rows if name.lower() not in ("total", "total:", "net:")}


async def test_the_pack_the_verifiers_file_and_hledger_agree_to_the_coin(floor, wall, tmp_path, monkeypatch):
    await two_months(floor, wall)
    january = await floor.auditor.send("GET", "/reports/pack?month=2026-01")
    (tmp_path / "2026-01.zip").write_bytes(january.content)
    assert (await pack_of(floor, "2026-02", tmp_path / "2026-02.zip")).returncode == 0

    for month, wins in WINS.items():
        pack = tmp_path / month
        with zipfile.ZipFile(tmp_path / f"{month}.zip") as zipped:
            zipped.extractall(pack)
        monkeypatch.chdir(pack)
        readme = (pack / "README.txt").read_text()
        assert ("HAS NOT ENDED" in readme) == (month == "2026-02")
        assert all(file.name in readme for file in pack.iterdir() if file.name != "README.txt")
        verify = next(shlex.split(line)[1:] for line in readme.splitlines() if line.startswith("bryony "))
        verdict = await bryony(*verify)
        assert verdict.returncode == 0, verdict

        with contextlib.closing(sqlite3.connect(pack / "audit.sqlite")) as derived:
            by_game = "SELECT game, sum(win) FROM table_days WHERE month = ? GROUP BY game"
            assert dict(derived.execute(by_game, [month])) == wins
        revenue = [row for row in table(pack / "revenue.csv") if row["period"] == "month" and row["table"]]
        assert {row["game"]: int(row["win"]) for row in revenue} == wins
        assert {row["game"]: int(row["house_win"]) for row in table(pack / "edge.csv")} == wins
        # A close counts a box on the day that its coin moved.
        closes, late = table(pack / "closes.csv"), {"2026-01": -1500, "2026-02": 1500}[month]
        assert sum(int(close["win"]) for close in closes) == sum(wins.values()) + late

        journal = (pack / "summary.journal").read_text()
        income = {f"revenues:gaming:{game}": win for game, win in wins.items()} | BESIDES[month]
        assert stated(journal, "incomestatement") == income
        assert stated(journal, "balancesheet") == SHEETS[month]
        lines = [line for line in table(pack / "summary.csv") if line["Account"].startswith("revenues:gaming")]
        assert sum(int(line["Credit"] or 0) - int(line["Debit"] or 0) for line in lines) == sum(wins.values())
        balances = {row["account"]: int(row["balance"]) for row in table(pack / "trial-balance.csv")}
        assert -balances["cage"] == SHEETS[month]["assets:cash"]

        closes[0]["win"] = str(int(closes[0]["win"]) + 1)
        with (pack / "closes.csv").open("w", newline="") as file:
            doctored = csv.DictWriter(file, closes[0])
            doctored.writeheader()
            doctored.writerows(closes)
        caught = await bryony(*verify)
        assert caught.returncode == 1 and closes[0]["day"] in caught.stdout and "win" in caught.stdout, caught
    assert sum(int(row["paid"]) for row in table(tmp_path / "2026-01/cage.csv")) == 70


async def test_there_is_no_pack_of_a_month_that_the_house_has_not_had(floor, tmp_path):
    assert code(await floor.auditor.send("GET", "/reports/pack?month=2025-12")) == (404, "day_not_found")
    for month in ("2026-13", "January", "2026-1", "9999-12"):
        assert code(await floor.auditor.send("GET", f"/reports/pack?month={month}")) == (400, "invalid_request")
    refused = await pack_of(floor, "2026-02", tmp_path / "pack.zip")
    assert refused.returncode == 1 and "has no gaming day" in refused.stderr
    assert not list(tmp_path.glob("*pack*"))
