import csv
import io

import pytest

from bryony_service.reports.spreadsheet import write_csv


def read(data, delimiter=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", "  =1", "\t=1", "＝1", "10/37", "-19/37"])
def test_text_that_a_spreadsheet_would_work_out_is_marked_as_text(text):
    ((cell,),) = read(write_csv(["name"], [[text]]))[1:]
    assert cell.startswith("'")
    assert cell.replace("'", "") == text


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(delimiter):
    data = write_csv(["id", "name"], [[1, 'Anne;=1+1;"=2\t@3\n=4,=5']])
    assert not [cell for row in read(data, delimiter) for cell in row if cell.lstrip(' "')[:1] in tuple("=+-@")]


def test_numbers_stay_numbers_and_ordinary_text_is_left_alone():
    row = [-5, -0.25, None, True, 'Anne-Marie "Red", of Dorl\nand Avar', ("ply_1", "ply_2")]
    assert read(write_csv(list("abcdef"), [row]))[1] == ["-5", "-0.25", "", "true", row[4], "ply_1 ply_2"]


def test_a_byte_order_mark_comes_only_with_letters_that_need_it():
    assert write_csv(["name"], [["Anne"]]) == b"name\r\nAnne\r\n"
    assert write_csv(["name"], [["Zoë"]]) == b"\xef\xbb\xbfname\r\nZo\xc3\xab\r\n"
