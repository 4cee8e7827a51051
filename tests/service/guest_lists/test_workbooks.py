from pathlib import Path

import pytest

from bryony_service.guest_lists.reading import read_guest_list
from tests.salon import refused
from tests.service.guest_lists.workbooks import ods, xlsx, xlsx_cell, zipped

SAVED = Path(__file__).parents[2] / "cases" / "workbooks"
ROWS = [
    [],
    [None, "Name", "Ref", "Buy-in"],
    [None, "Zoë Müller", "007", 1200.0],
    [None, 'Smith, "Jo"', 880001, 0.1 * 3 * 1000],
    [None, "Total", None, 1500],
]


@pytest.mark.parametrize("workbook", [xlsx, ods])
def test_a_workbook_is_read_from_its_first_sheet_that_holds_anything(workbook):
    found = read_guest_list(workbook(Blank=[], Guests=ROWS))
    assert found.guests == [(3, "Zoë Müller", "007", 1200), (4, 'Smith, "Jo"', "880001", 300)]
    assert [warning.detail for warning in found.warnings] == ["Of 2 sheets, only 'Guests' was read."]


def test_another_sheet_may_be_named():
    file = xlsx(Guests=ROWS, Late=[["Name"], ["Wren"]])
    assert read_guest_list(file, sheet="Late").guests == [(2, "Wren", None, 0)]
    with refused("not_csv") as caught:
        read_guest_list(file, sheet="Early")
    assert "It has 'Guests', 'Late'" in caught.value.detail


def test_a_number_is_never_taken_for_a_greater_one_or_for_a_reference_that_it_has_rounded():
    with refused("doubtful_rows") as caught:
        read_guest_list(
            xlsx(Guests=[["Name", "Ref", "Buy-in"], ["A", "a", 1.234], ["B", 1.2345678901234568e17, "5,00"]])
        )
    assert "Row 2: the `buy_in` '1.2340' is not a whole number" in caught.value.detail
    assert "Row 3: the `ref` '1.23456789012346E+17' has lost digits" in caught.value.detail


def test_a_small_file_that_would_fill_the_memory_is_refused():
    corners = f'<row r="1">{xlsx_cell("A1", "Name")}</row><row r="1048576">{xlsx_cell("XFD1048576", "x")}</row>'
    repeated = (
        '<table:table-row table:number-rows-repeated="9000"><table:table-cell table:number-columns-repeated="9000" '
        'office:value-type="string"><text:p>x</text:p></table:table-cell></table:table-row>'
    )
    for file in (xlsx(Guests=corners), ods(Guests=repeated), xlsx(Guests=[["Name"], ["x" * 2**25]])):
        assert len(file) < 2**18
        with refused("not_csv") as caught:
            read_guest_list(file)
        assert "too large" in caught.value.detail


def test_an_archive_that_is_no_workbook_is_refused():
    with refused("not_csv") as caught:
        read_guest_list(zipped({"guests.csv": "name\nAnne\n"}))
    assert "no workbook" in caught.value.detail


@pytest.mark.parametrize(
    ("name", "guests", "blank"),
    [
        # A chart's sheet, a merged title, a price in euros, #N/A, a formula that was never calculated, and a true 0.
        ("openpyxl.xlsx", [("Zoë Müller", "007", 500), ("Bob", "8", 0), ("Cat", "9", 0), ("Dev", "10", 0)], [4, 5]),
        # Shared strings, rich text, a comment, a formula's result, =NA(), and a line break in a name.
        ("xlsxwriter.xlsx", [("Zoë Müller", "7", 500), ("Bob O’Neil", "b", 0), ("Cat Ann Li", "c", 20)], [4]),
        # An annotation, a currency, =NA(), and a million empty rows that are repeated.
        ("odfpy.ods", [("Zoë Müller", "007", 500), ("Bob", "b", 0)], [3]),
    ],
)
def test_a_workbook_as_a_library_saves_it_is_read_and_its_errors_are_pointed_out(name, guests, blank):
    found = read_guest_list((SAVED / name).read_bytes())
    assert [guest[1:] for guest in found.guests] == guests
    assert [(warning.code, warning.rows) for warning in found.warnings] == [("blank_buy_in", blank)]
