"""The figures, the sample and the SQLite file that `bryony verify` derives from an export."""

import contextlib
import json
import re
import sqlite3
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest

from bryony_domain.edge.projection import EdgeProjection
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.currency import CurrencySet
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.outside import ProviderAppointed, SessionStarted
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.wallet import Debited, PaidOut
from bryony_service.audit.derivation import Asked
from bryony_service.audit.verification import verify
from tests.compatibility.test_releases import each_release, kept
from tests.domain.tables.test_corrections import correct
from tests.forgery import Log, open_tables, play, play_a_step
from tests.salon import CLIENT, MANAGER, OWNER
from tests.service.audit.two_months import TwoMonths, bet

MANUAL = (Path(__file__).parents[3] / "docs/auditor/figures.md").read_text()


@pytest.fixture
def house(tmp_path):
    return TwoMonths(tmp_path)


@pytest.fixture
def query(house):
    """Of the house as it stands when the first is asked."""
    file = house.folder / "audit.sqlite"

    def rows(sql):
        if not file.exists():
            assert house.verify("--to", file).exit_code == 0
        with contextlib.closing(sqlite3.connect(file)) as database:
            return database.execute(sql).fetchall()

    return rows


def test_a_correction_counts_when_it_is_made_and_a_late_count_in_the_day_that_it_names(house):
    months = json.loads(house.verify("--json").stdout)["revenue"]["months"]
    assert [(it["period"], it["game"], it["win"], it["expected_win"], it["luck"]) for it in months] == [
        ("2026-12", "counted", 700, "0", 0),
        ("2026-12", "roulette", -286, "42/37", pytest.approx(-286 - 42 / 37)),
        ("2027-01", "roulette", 232 + 37, "19/37", pytest.approx(269 - 19 / 37)),
    ]
    lines = {" ".join(line.split()) for line in house.verify().stdout.splitlines()}
    assert {"2026-12-31 roulette -286 1.1 -287.1 0", "2026-12 all games 414 1.1 -287.1 700"} <= lines


def test_every_game_comes_to_what_the_edge_reports_have(house, query):
    play(open_tables(house.salon), 25)
    edge = EdgeProjection()
    for event in house.salon.events:
        edge.follow(event)
    reported = {
        (line.day, line.table, it.turnover, it.house_win, it.expected / line.scale)
        for line, it in edge.sums.items()
        if line.grouping == "table"
    }
    assert set(query("SELECT day, table_id, turnover, win, expected_win FROM table_days")) == reported
    assert query("SELECT sum(win) FROM days") == query("SELECT sum(revenue) FROM days")
    # Live rounds have secrets, and still every position has its row.
    assert query("SELECT count(*), max(type = 'withheld') FROM events") == [(len(house.salon.events), 1)]
    moved = "SELECT source AS account, -amount AS amount FROM transfers UNION ALL SELECT target, amount FROM transfers"
    for account, balance in query(f"SELECT account, sum(amount) FROM ({moved}) GROUP BY account"):
        assert house.salon.books.balance(account) == balance


def test_rounds_and_bets_stand_as_corrected(house, query):
    assert query(f"SELECT player, stake, net, day, corrected FROM bets WHERE round = '{house.corrected}'") == [
        (house.anne, 10, -10, "2026-12-31", 1),
        (house.bo, 64, 64, "2026-12-31", 1),
    ]
    assert query("SELECT status, faces, win FROM rounds ORDER BY opened") == [
        ("settled", "19", -54),
        ("settled", "2", 37),
        ("void", None, 0),
        ("live", None, 0),
    ]


def test_a_false_zero_is_struck_from_both_of_its_prisoners_rounds(house, query):
    wheel = house.wheel
    wheel.move(1, bet("red", 10)).deal().record_throw(0).move(1, {"type": "imprison", "kind": "red"})
    zero, sequel = wheel.round.last_round, wheel.round.id
    wheel.deal().record_throw(2)
    correct(wheel, zero, 1, sequel=sequel)
    assert query(f"SELECT round, net FROM bets WHERE round IN ('{zero}', '{sequel}')") == [(zero, 10)]
    assert query("SELECT sum(win) FROM rounds") == query("SELECT sum(win) FROM table_days WHERE game = 'roulette'")


def test_an_outside_games_win_is_declared(house, query):
    salon = house.salon
    salon.do(MANAGER, "tbl_slots", TableOpened("outside", "Slots", "recorded", {"edge": 400}, 0))
    salon.do(OWNER, "tok_provider", TokenIssued("provider"))
    salon.do(OWNER, "tok_provider", ProviderAppointed("tbl_slots"))
    salon.do(CLIENT, "tbl_slots", SessionStarted(house.anne))
    salon.do("tok_provider", "tbl_slots", Debited("0" * 32, house.anne, 100))
    salon.do("tok_provider", "tbl_slots", PaidOut("f" * 32, house.anne, 30))
    columns = "month, turnover, win, declared_win, expected_win, luck"
    assert query(f"SELECT {columns} FROM table_days WHERE game = 'outside'") == [("2027-01", 100, 70, 70, 4, 0)]


@each_release
def test_an_earlier_releases_export_gives_the_win_of_its_closes(release, tmp_path):
    with (release / "export.jsonl.gz").open("rb") as export:
        verdict = verify(export, kept(release, "house")["key"], asked=Asked(to=tmp_path / "audit.sqlite"))
    with contextlib.closing(sqlite3.connect(tmp_path / "audit.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM events").fetchone() == (verdict.size,)
        days = database.execute("SELECT win, revenue FROM days").fetchall()
    assert any(win for win, _ in days) and all(win == revenue for win, revenue in days)


def test_the_manuals_ten_queries_give_the_right_answers(house, query):
    queries = re.findall(r"```sql\n(.*?)```", MANUAL, re.S)
    anne, bo, wheel, pit = house.anne, house.bo, house.wheel.id, house.pit.id
    house.wheel.move(1, bet("red", 3))
    answers = [query(sql) for sql in queries]
    assert answers[:8] == [
        [
            ("2026-12", "counted", 700, 0, 0),
            ("2026-12", "roulette", -286, 1.1, -287.1),
            ("2027-01", "roulette", 269, 0.5, 268.5),
        ],
        [("2026-12", -586, 0, 414), ("2027-01", 1269, 1000, 269)],
        [("2026-12", pit, "Counted table", 1000, 700, 70.0)],
        [(bo, 2, 101, 27), (anne, 1, 10, -10)],
        [(house.corrected, "2026-12-31", "roulette", bo, "red", 64, 64)],
        [("2027-01-01", house.corrected, "2026-12-31", "17", "19", 232, 0, "tok_manager", None)],
        [("2027-01-01", "rnd_3", wheel, "staff", "tok_manager", None)],
        [("2026-12-31", "tok_cashier", "cage.bought_in", 2, 2000)],
    ]
    assert answers[8] == [(f"player:{bo}", 1027), (f"player:{anne}", 987), (f"stakes:{wheel}", 3)]
    exceptions = json.loads(house.verify("--json").stdout)["exceptions"]
    assert exceptions and {row[:3] for row in answers[9]} == {
        (it["day"], it["kind"], it["amount"]) for it in exceptions
    }
    assert len(answers) == 10


def test_the_manual_describes_every_table_and_column(query):
    for (table,) in query("SELECT name FROM sqlite_master WHERE type = 'table'"):
        (described,) = [line for line in MANUAL.splitlines() if line.startswith(f"| `{table}` |")]
        columns = [name for (name,) in query(f"SELECT name FROM pragma_table_info('{table}')")]
        own = columns[: columns.index("opening_liability")] if table == "days" else columns
        assert [name for name in own if f"`{name}`" not in described] == []


def test_a_failed_run_leaves_no_file_and_spares_an_earlier_one(house):
    file, forged = house.folder / "audit.sqlite", Log(house.salon)
    forged.edit(forged.find("table.counted"), actor="tok_dealer")
    assert house.verify("--to", file, log=forged).exit_code == 1 and not file.exists()
    assert house.verify("--to", file).exit_code == 0
    whole = file.read_bytes()
    assert house.verify("--to", file, log=forged).exit_code == 1
    assert house.verify("--to", file, "--against", house.keep("junk", "?")).exit_code == 2
    assert file.read_bytes() == whole and not list(house.folder.glob(".*"))


@pytest.mark.parametrize(
    ("name", "cause"), [("log.jsonl", "not an SQLite"), (".", "not an SQLite"), ("no/a", "no folder")]
)
def test_the_file_replaces_nothing_but_its_own_kind(house, name, cause):
    refused = house.verify("--to", house.folder / name)
    assert refused.exit_code == 2 and cause in refused.stderr


def test_a_sample_is_the_rounds_with_the_least_hashes(house):
    for pocket in range(1, 21):
        house.wheel.move(1, bet("red", 1)).deal().record_throw(pocket)
    settled = [event.round for event in house.salon.events if event.type == "round.settled"]
    ranked = sorted(settled, key=lambda round: sha256(f"Noël\n{round}".encode()).hexdigest())
    for size, seed in ((5, "Noël"), (100, "Noe\u0308l")):
        sample = json.loads(house.verify("--sample", size, "--seed", seed, "--json").stdout)["sample"]
        assert ([it["round"] for it in sample["rounds"]], sample["population"]) == (ranked[:size], 22)
    assert f"  {ranked[0]}  " in house.verify("--sample", 1, "--seed", "Noël").stdout
    assert house.verify("--sample", 1).exit_code == 2


def test_voids_after_the_close_at_a_real_wheel_are_counted(house):
    for _ in range(4):
        house.wheel.move(1, bet("red", 1)).deal().void()
    house.wheel.move(1, bet("red", 1)).void()
    assert Log(house.salon).verdict().unchecked.voids_after_a_draw == 5


def test_every_amount_in_an_exports_verdict_has_the_houses_decimals(house):
    house.salon.do(OWNER, "house", ThresholdSet(1_000))
    house.salon.do(MANAGER, "house", CurrencySet("EUR", 2))
    for _ in range(2):
        house.wheel.move(2, bet("red", 125)).deal().void()
    cards = house.salon.table("knucklebones", 2)
    play_a_step(cards, random := Random(1))
    while not cards.round.draws:
        play_a_step(cards, random)
    said = house.verify().stdout
    assert "late_void of 2.55 at" in said and ", 1.25 at stake" in said  # With the 5 that the house voided before.
    assert re.search(r"knucklebones, opened at \d+\): \d+ (draw|withheld event)s?, \d+\.\d\d at stake", said)
