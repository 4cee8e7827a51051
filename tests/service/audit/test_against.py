"""What the house hands over, held against its log by `--against` and `--since`."""

import csv
import io
import json
import re
import textwrap

import msgspec
import pytest
import zxingcpp
from click.testing import CliRunner
from PIL import Image

from bryony_domain.house.currency import CurrencySet, currency
from bryony_domain.house.day import CashCounted, ClosedDay
from bryony_service.cli import main
from bryony_service.reports import closes
from tests.forgery import SIGNER, Log
from tests.salon import CASHIER, MANAGER
from tests.service.audit.two_months import TwoMonths
from tests.two_months import two_months
from tests.wall_clock import WallClock

FORMS = ("json", "csv", "text")


@pytest.fixture
def house(tmp_path):
    return TwoMonths(tmp_path)


def signed(house, label="2026-12-31"):
    day = closes.closed_day(house.salon.books.get(ClosedDay, label))
    checkpoint = Log(house.salon).checkpoint(day.position)
    return closes.SignedDay(**msgspec.structs.asdict(day), house="main", key=SIGNER.key, checkpoint=checkpoint)


def written(house, day, form):
    if form == "text":
        return closes.as_sheet(day, "UTC", currency(house.salon.books))
    return (closes.as_csv([day]) if form == "csv" else msgspec.json.encode(day)).decode("utf-8-sig")


def against(house, content):
    return house.verify("--against", house.keep("given", content))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_honest_close_agrees_and_serves_as_a_checkpoint_however_it_was_saved(house, form, encoding):
    saved = (
        written(house, day := signed(house), form).replace("\r", "").replace("\n", "\r\n").encode(encoding, "ignore")
    )
    result = house.verify("--against", house.keep("close", saved), "--since", house.keep("close", saved))
    assert result.exit_code == 0, result.output
    assert "agrees with the log" in result.stdout and f"checkpoint, of {day.position} events" in result.stdout


@pytest.mark.parametrize(("form", "named"), [("json", "buy_ins"), ("csv", "buy_ins"), ("text", "Cash: Buy-ins")])
def test_a_close_doctored_by_one_coin_is_caught(house, form, named):
    day = signed(house)
    doctored = msgspec.structs.replace(day, figures=msgspec.structs.replace(day.figures, buy_ins=1999))
    result = against(house, written(house, doctored, form))
    assert result.exit_code == 1 and result.stdout.startswith("DOES NOT AGREE: for 2026-12-31")
    assert f"has {named} 1999, and the log gives 2000." in result.stdout


@pytest.mark.parametrize("form", FORMS)
def test_a_shortage_cannot_be_hidden(house, form):
    day = signed(house)
    exact = msgspec.structs.replace(day, counts=(msgspec.structs.replace(day.counts[0], difference=0),))
    assert "0, and the log gives -5." in against(house, written(house, exact, form)).stdout
    house.salon.do(CASHIER, "house", CashCounted(day.day, 7))
    earlier = against(house, written(house, day, form))
    assert earlier.exit_code == 0 and "does not show the latest count" in earlier.stdout


def test_a_line_cannot_be_left_off_a_sheet(house):
    sheet = re.sub(r".*Buy-ins.*\n", "", written(house, signed(house), "text"), count=1)
    assert "Owed to players: Buy-ins none, and the log gives 2000" in against(house, sheet).stdout


def test_a_close_of_another_history_is_caught_by_its_checkpoint(house):
    day, other = signed(house), Log(house.salon)
    other.edit_data(other.find("table.opened"), name="Another")
    forked = msgspec.structs.replace(day, checkpoint=other.checkpoint(day.position))
    assert "checkpoint's root" in against(house, written(house, forked, "json")).stdout


def test_a_sheet_is_read_with_the_decimals_that_it_was_printed_with(house):
    before = written(house, signed(house), "text")
    house.salon.do(MANAGER, "house", CurrencySet("EUR", 2))
    after = written(house, signed(house), "text")
    assert against(house, before).exit_code == against(house, after).exit_code == 0
    assert "20.01, and the log gives 20.00" in against(house, after.replace(" 20.00\n", " 20.01\n", 1)).stdout


def test_the_first_releases_words_are_understood(house):
    sheet = written(house, signed(house), "text").replace("Won by the house", "Won from the house", 1)
    assert against(house, sheet.replace("Won by the house", "Win")).exit_code == 0


def test_a_sheet_may_be_wrapped_and_indented(house):
    sheet = written(house, signed(house), "text").replace("—", "--")
    wrapped = "\n".join(textwrap.fill(line, 72, initial_indent="  ") for line in sheet.splitlines())
    assert house.verify("--since", house.keep("sheet", wrapped)).exit_code == 0


def test_a_mistyped_sheet_is_never_an_accusation(house):
    day = signed(house)
    sheet, start = written(house, day, "text"), -len(day.checkpoint)
    for place in (place for place in range(start, -3, 11) if sheet[place].isalnum()):
        mistyped = sheet[:place] + ("1" if sheet[place] != "1" else "2") + sheet[place + 1 :]
        for result in (house.verify("--since", house.keep("sheet", mistyped)), against(house, mistyped)):
            assert (result.exit_code, result.stdout) == (2, ""), (place, result.output)


def test_what_cannot_be_read_gives_no_verdict_and_says_why(house):
    sheet, table = (written(house, signed(house), form) for form in ("text", "csv"))
    today = closes.open_day(house.salon.books)
    for content, cause in [
        ("", "neither JSON"),
        (b"\xff\x00\x80" * 9, "cannot be read"),
        ("{}", "missing required field"),
        (report([], 1, "json"), "states no figures"),
        (sheet.replace("Buy-ins", "Buy-lns"), "looks mistyped"),
        (sheet.replace("2,000", "2,OOO"), "looks mistyped"),
        (sheet[: len(sheet) // 4].rpartition("\n")[0], "checkpoint is lacking"),
        (table.replace("\n2026-12-31,", "\n31/12/2026,"), "spreadsheet"),
        (table.replace(",2000,", ",2E+03,"), "not a whole number"),
        (msgspec.json.encode(today), "not its close"),
    ]:
        result = against(house, content)
        assert result.exit_code == 2 and cause in result.stderr, result.output


def test_a_close_that_is_newer_than_the_export_asks_for_a_later_export(house):
    log, today = Log(house.salon), house.salon.books.house.day
    house.salon.close_day()
    newer = house.keep("close", written(house, signed(house, today), "text"))
    assert "Take a later export" in house.verify("--against", newer, log=log).stderr


def test_the_text_sheets_qr_code_holds_its_checkpoint(house):
    day = signed(house)
    lines = [line for line in written(house, day, "text").splitlines() if set(line) <= set(" ▄▀█") and line]
    image = Image.new("L", (100, 100), 255)
    for y, line in enumerate(lines, 2):
        for x, character in enumerate(line):
            image.putpixel((x, 2 * y), 0 if character in "▀█" else 255)
            image.putpixel((x, 2 * y + 1), 0 if character in "▄█" else 255)
    (code,) = zxingcpp.read_barcodes(image.resize((400, 400), Image.NEAREST))
    assert code.text == day.checkpoint


def december(house, box=1000):
    """The revenue report of its last day."""
    tables = [
        (house.wheel.id, "roulette", 0, 74, -286, None, "42/37"),
        (house.pit.id, "counted", box, 0, box - 300, 0.7 if box else None, "0"),
        (None, None, box, 74, box - 586, 0.7 if box else None, "42/37"),
    ]
    names = "period first_day last_day table game drop turnover win hold expected_win".split()  # noqa: SIM905
    spans = {"day": "2026-12-31", "month": "2026-12-01", "year": "2026-01-01"}
    return [dict(zip(names, (*span, "2026-12-31", *it), strict=True)) for span in spans.items() for it in tables]


def report(rows, position, form):
    if form == "json":
        parts = {"rows": [row for row in rows if row["table"]], "totals": [row for row in rows if not row["table"]]}
        return json.dumps({"position": position, "first_day": "2026-12-31", "last_day": "2026-12-31"} | parts)
    writer = csv.DictWriter(text := io.StringIO(), ["position", *rows[0]])
    writer.writeheader()
    writer.writerows({"position": position} | row for row in rows)
    return text.getvalue()


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_revenue_report_is_held_against_the_log_as_it_then_stood(house, form):
    size, rows = len(house.salon.events), december(house)
    honest = against(house, report(rows, size, form))
    assert honest.exit_code == 0 and "later events" not in honest.stdout, honest.output
    early = against(house, report(december(house, box=0), house.before_the_box, form))
    assert early.exit_code == 0 and "later events have changed" in early.stdout
    assert against(house, report(rows, size + 1, form)).exit_code == 2
    lacking = against(house, report(rows[1:], size, form))
    assert lacking.exit_code == 1 and "has win none, and the log gives -286" in lacking.stdout
    rows[4]["win"] -= 1
    doctored = against(house, report(rows, size, form))
    assert doctored.exit_code == 1 and f"for {house.pit.id}, 2026-12-01 to 2026-12-31" in doctored.stdout
    assert "has win 699, and the log gives 700." in doctored.stdout


@pytest.fixture
def wall(monkeypatch):
    return WallClock(monkeypatch, "2026-01-30T20:00")


async def test_all_that_a_running_house_hands_over_agrees_with_its_export(wall, floor, tmp_path):
    house = await two_months(floor, wall)
    revenue = f"/reports/revenue?min_position={await floor.size()}&from=2026-01-01&to="
    ranges = ("2026-02-01", "2026-02-03", f"2026-02-03&table={house.blackjack}")
    paths = [f"{revenue}{range}&format={form}" for range in ranges for form in ("json", "csv")]
    paths += [f"/days/2026-02-01?format={form}" for form in FORMS] + ["/days", "/days?format=csv"]
    files = [str(tmp_path / str(number)) for number in range(len(paths) + 2)]
    for file, path in zip(files, ["/export", "/key", *paths], strict=True):
        (tmp_path / file).write_bytes((await floor.auditor.send("GET", path)).content)
    result = CliRunner().invoke(main, ["verify", files[0], "--key", files[1], *(f"--against={it}" for it in files[2:])])
    assert (result.exit_code, result.stdout.count("agrees with the log")) == (0, len(paths)), result.output
