import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.names import name_key
from bryony_service.guest_lists.reading import read_guest_list
from tests.salon import refused

PLAIN = "name,ref,buy_in\nZoë Müller,007,1200\nRenée O'Neil,B-2,\nJosé García,,50\n"
GUESTS = [("Zoë Müller", "007", 1200), ("Renée O'Neil", "B-2", 0), ("José García", None, 50)]


def read(file, **options):
    file = file.encode() if isinstance(file, str) else file
    return [(guest.name, guest.ref, guest.buy_in) for guest in read_guest_list(file, **options).guests]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman", "cp850"]
)
def test_any_usual_encoding_gives_the_same_guests(encoding):
    assert read(PLAIN.encode(encoding)) == GUESTS


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", ", " ; "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_any_usual_separator_and_line_end_gives_the_same_guests(separator, line_end):
    assert read(PLAIN.replace(",", separator).replace("\n", line_end)) == GUESTS


@pytest.mark.parametrize(
    "file",
    [
        "Guests\nLongest Night, 21 December\n\n" + PLAIN,
        "Guest list,,\n,,\n" + PLAIN + ",,\n\n\x1a",
        "sep=;\r\n" + PLAIN.replace(",", ";"),
        PLAIN.replace("name,ref,buy_in", ' Full Name ,"Reference No.",Buy-In (€)'),
        PLAIN.replace("name,ref,buy_in", "GUEST,ID,Amount"),
        PLAIN.replace("007", '"=""007"""').replace(",,", ",N/A,").rstrip(),
        PLAIN.replace("José", "name,ref,buy_in\n# late arrivals\n---,---,---\nJosé") + "Total,,1250\n",
        'Buy in;Notes;Ref;Name;id\n1200,00;"a;\nb";007;Zoë  Müller;1\n;;B-2;Renée O\'Neil;2\n50,00;;;José García;3;;\n',
        "Surname,First name,ref,buy_in\nMüller,Zoë,007,1200\nO'Neil,Renée,B-2\nGarcía,José,,50\n",
        "Name,Surname,ref,buy_in\nZoë,Müller,007,1200\nRenée,O'Neil,B-2\nJosé,García,,50\n",
    ],
)
def test_a_list_is_read_as_people_save_it(file):
    assert read(file) == GUESTS


def test_a_list_of_names_alone_may_repeat_them_and_hold_commas():
    assert [name for name, _, _ in read("Name\nAnne\nAnne\nSmith, John\n")] == ["Anne", "Anne", "Smith, John"]
    assert read("name;;\nAnne;;\n") == [("Anne", None, 0)]


def test_what_was_left_out_is_told():
    found = read_guest_list("Title\nname,Diet,buy_in\nZoë,fish,5\n\nSum,,5\n".encode("utf-16"))
    assert (found.encoding, found.ignored_columns, found.skipped_rows) == ("utf-16", ["Diet"], [5])
    assert [guest.row for guest in found.guests] == [3]


@pytest.mark.parametrize(
    "amount",
    [
        "1200,00",
        "1200.0",
        "1.200,00",
        "1,200.00",
        "1 200",
        "1\u202f200,00 €",
        "1'200",
        "$1200",
        "+1200",
        "1.2E+03",
        "1200,-",
    ],
)
def test_whole_coins_are_read_however_they_are_dressed(amount):
    assert read(f"name;buy_in\nAnne;{amount}") == [("Anne", None, 1200)]


def test_a_lone_mark_is_read_by_the_rest_of_its_column_or_as_told():
    assert read("name;buy_in\nA;1.000\nB;2,00")[0][2] == 1000
    assert read("name;buy_in\nA;1.000\nB;2.00")[0][2] == 1
    assert read("name;buy_in\nA;1.000", decimal="comma")[0][2] == 1000
    assert read('name,buy_in\nA,"1,000"')[0][2] == 1000


@pytest.mark.parametrize(
    ("row", "told"),
    [
        ("Bob,b,12.5", "'12.5' is not a whole number"),
        ('Bob,b,"0,50"', "'0,50' is not a whole number"),
        ("Bob,b,1.200", "'1.200' could be 1.2 or 1200"),
        ("Bob,b,-5", "'-5' is below zero"),
        ("Bob,b,(5)", "'(5)' is below zero"),
        ("Bob,b,NaN", "'NaN' is not a number"),
        ("Bob,b,1 2", "'1 2' is not a number"),
        ("Bob,b,1000000000001", "'1000000000001' is more than"),
        ("Bob,b,1e99", "'1e99' is more than"),
        ("Bob,b,1200,00", "'00' stands beyond the last heading"),
        ("Bob,a,5", "'a' is in row 2 too"),
        ("Bob,1.23457E+11,5", "'1.23457E+11' has lost digits"),
        (",b,5", "no `name` beside 'b'"),
        ("#REF!,b,5", "'#REF!' is a spreadsheet's error"),
        ("Bo\x7fb,b,5", "'Bo\\x7fb' holds a control character"),
        ("B" * 201 + ",b,5", "longer than 200"),
        ("Total,,6", "6 is not the 5 above it"),
        ("Printed: 21 December", "looks like a footnote"),
    ],
)
def test_what_is_doubtful_is_refused_with_its_row_and_value(row, told):
    with refused("doubtful_rows") as caught:
        read(f"name,ref,buy_in\nAnne,a,5\n\n{row}\n")
    assert "Row 4: " in caught.value.detail
    assert told in caught.value.detail


def test_every_doubtful_row_is_counted_and_the_first_twenty_named():
    with refused("doubtful_rows") as caught:
        read("name,buy_in\n" + "Anne,half\n" * 25)
    assert caught.value.detail.endswith("Row 21: the `buy_in` 'half' is not a number of coins. And 5 more.")


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (b"", "no_header"),
        (b"Anne,a,5\nBob,b,6\n", "no_header"),
        (b"name,ref\n\n", "no_guests"),
        (b"name,ref,Reference\nAnne,a,b\n", "doubtful_header"),
        (b'name,notes\nAnne,"tall\nBob,short\n', "not_csv"),
        (b'name,notes\nAnne,"tall\nBob,"short"\n', "not_csv"),
        (b"name\n" + b"," * 100_001, "not_csv"),
        (b"name" + b",x" * 1000, "too_many_columns"),
        (b"PK\x03\x04....", "not_csv"),
        (b"%PDF-1.4\n\xe2\xe3", "not_csv"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_no_list_is_refused_by_name(file, code):
    with refused(code):
        read(file)


def test_an_encoding_may_be_named():
    assert read("name\nЕкатерина\n".encode("cp1251"), encoding="windows-1251") == [("Екатерина", None, 0)]
    assert read(PLAIN.encode("utf-8-sig"), encoding="windows-1251") == GUESTS
    with refused("wrong_encoding"):
        read(PLAIN.encode("cp1252"), encoding="utf-8")
    for unknown in ("klingon", "hex", "punycode", "\0"):
        with refused("unknown_encoding"):
            read(PLAIN, encoding=unknown)


def test_a_list_holds_fifty_thousand_guests_and_no_more():
    file = "name\n" + "Anne\n" * 50_000
    assert len(read(file + "Total\n")) == 50_000
    with refused("too_many_rows"):
        read(file + "Bob\n")


def test_a_name_is_the_same_in_another_case_or_order():
    assert name_key("Müller, Zoë") == name_key("zoe\u0308 MÜLLER")
    assert name_key("Anne Boleyn") != name_key("Mary Boleyn")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.binary(max_size=40) | st.text('",;\n\r\t 01.eE-€Aé#=', max_size=40).map(str.encode))
def test_whatever_follows_the_header_is_read_or_refused_and_never_crashes(rest):
    try:
        guests = read(b"name,buy_in\n" + rest)
    except Rejection as rejection:
        assert rejection.detail.encode()
    else:
        assert all(name and 0 <= buy_in <= 10**12 for name, _, buy_in in guests)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("windows-1250", ["Jiří Dvořák", "Růžena Kučerová", "Łukasz Kamiński"]),
        ("windows-1252", ["Søren Høie", "Åse Sæther", "Begoña Muñoz"]),
    ],
)
def test_a_file_that_is_not_unicode_has_its_encoding_named_and_its_accented_names_shown(encoding, names):
    found = read_guest_list("\n".join(["name", "Anna", *names]).encode(encoding))
    (warning,) = found.warnings
    assert (found.encoding, warning.code, warning.rows) == (encoding, "not_unicode", [3, 4, 5])
    assert f"read as {encoding}. Check these names: {', '.join(names)}. If" in warning.detail


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *((cyrillic, "Екатерина Иванова") for cyrillic in ("cp1251", "koi8-r", "cp866", "mac-cyrillic")),
        ("cp1251", "Олег"),
        ("cp1253", "Ελένη Νικολάου"),
        ("cp1255", "שרה מזרחי"),
        ("cp1256", "فاطمة منصور"),
        ("cp874", "สมชาย ใจดี"),
        ("shift_jis", "山田 さくら"),
        ("euc-kr", "김민준"),
        ("gbk", "张秀英"),
    ],
)
def test_a_list_in_another_scripts_code_page_comes_out_right(encoding, name):
    assert read(f"name,buy_in\r\n{name},100\r\n".encode(encoding)) == [(name, None, 100)]


def test_the_only_accent_may_be_at_the_end_of_a_long_list():
    file = "name,notes\n" + f"Anne,{'x' * 300}\n" * 1000 + "Zoë Müller\n"
    assert read(file.encode("cp1252"))[-1] == read(file)[-1] == ("Zoë Müller", None, 0)
    assert read_guest_list(b"name\nAnne\n")[1:5] == ("utf-8", [], [], [])
