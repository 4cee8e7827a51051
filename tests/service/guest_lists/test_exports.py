"""Invented guests, under the headings that ticketing and form services export."""

import pytest

from bryony_service.guest_lists.reading import read_guest_list
from tests.salon import refused

IVY, TOM = "Ivy Quill", "Tom Reed"


def read(file, **options):
    return read_guest_list(file.replace(" / ", "\n").encode(), **options)


def rows(file, **options):
    return [guest[1:] for guest in read(file, **options).guests]


def warned(file, **options):
    return {warning.code: warning.rows for warning in read(file, **options).warnings}


@pytest.mark.parametrize(
    "file",
    [
        "First,Last / Ivy,Quill / Tom,Reed",
        "Name,Role,Entry / Ivy Quill,Host,Free / Tom Reed,Guest,Ticket",
        "Guest,Role,Entry / Ivy Quill,Host,Free / Tom Reed,Guest,Ticket",
        "Order code,Attendee name,Role / A1,Ivy Quill,Guest / A1,Tom Reed,Member",
        "Guests / Guest,Diet / Ivy Quill,fish / Tom Reed,",
        "Attendee name,Attendee name: Given name,Attendee name: Family name,Price / Ivy Quill,Ivy,Quill,9 / ,Tom,Reed,9",
        "Buyer first name,Buyer last name,Attendee first name,Attendee last name / Al,Ek,Ivy,Quill / Al,Ek,Tom,Reed",
        "Timestamp,What is your full name? / 1 May,Ivy Quill / 2 May,Tom Reed",
        "Start time,Email,Name,Your name / 1 May,anonymous,,Ivy Quill / 2 May,anonymous,,Tom Reed",
        "Name (Prefix),Name (First),Name (Middle),Name (Last),Name (Suffix) / Dr,Ivy,,Quill, / ,Tom,,Reed,",
        "Name - First Name,Name - Last Name / Ivy,Quill / Tom,Reed",
        "Full name,First name / Ivy Quill,Ivy / Tom Reed,Tom",
        "Name,Vorname / Quill,Ivy / Reed,Tom",
        "Name,Ticket / Ivy Quill,Standard / Tom Reed,Standard",
        "name,amount,currency / Ivy Quill,MYR 0.00,myr / Tom Reed,CA$0.00,cad",
        "Name,Notes / Ivy\u200e Quill, / Tom Re\xaded,",
    ],
)
def test_names_are_found_under_the_headings_of_other_services(file):
    assert rows(file) == [(IVY, None, 0), (TOM, None, 0)]


@pytest.mark.parametrize(
    "header",
    [
        "Order #,First Name,Last Name,Attendee #",
        "Ticket,Ticket First Name,Ticket Last Name,Ticket Reference",
        "Barcode,First name,Last name,Ticket ID",
        "ticket_name,first_name,last_name,api_id",
    ],
)
def test_a_guests_own_number_is_the_reference_and_their_orders_is_not(header):
    assert rows(f"{header} / 70,Ivy,Quill,81 / 71,Tom,Reed,82") == [(IVY, "81", 0), (TOM, "82", 0)]


def test_a_poker_ledger_gives_nicknames_and_buy_ins():
    assert rows("player_nickname,player_id,buy_in,buy_out,stack,net / ivy,x1,300,,450,150") == [("ivy", "x1", 300)]


def test_a_dutch_name_keeps_its_middle_part():
    assert rows("Achternaam;Voornaam;Tussenvoegsel / Dijk;Saar;van / Smit;Daan;")[0][0] == "Saar van Dijk"


@pytest.mark.parametrize(
    "total",
    ["Total (2 guests),,200", "TOTAL: 2,,200", "Total,2,200", ",Total,200", "2 guests,,200", "Total guests: 2,,"],
)
def test_a_total_is_no_guest(total):
    found = read(f"Name,Ref,Buy-in / Sum Li,a,150 / Tom Total,b,50 / {total}")
    assert ([guest.name for guest in found.guests], found.skipped_rows) == (["Sum Li", "Tom Total"], [4])


def test_subtotals_are_checked_against_their_own_rows():
    assert read("Name,Buy-in / A,1 / Subtotal,1 / B,2 / Subtotal,2 / Total,3").skipped_rows == [3, 5, 6]


@pytest.mark.parametrize(
    ("heading", "coming", "not_coming"),
    [
        ("Attendee Status", "Attending", "Not Attending"),
        ("approval_status", "approved", "declined"),
        ("RSVP", "Yes", "No"),
        ("Void Status", "", "voided"),
        ("Can you attend?", "Nothing would stop me", "Can’t make it"),
    ],
)
def test_a_guest_who_is_not_coming_is_pointed_out(heading, coming, not_coming):
    assert warned(f"Name,{heading} / Ivy,{coming} / Tom,{not_coming}") == {"not_attending": [3]}


def test_an_amount_that_may_be_a_tickets_price_is_pointed_out_until_its_column_is_chosen():
    file = "name,amount / Ivy,$25.00"
    assert (rows(file), warned(file)) == ([("Ivy", None, 25)], {"amount_as_buy_in": []})
    assert warned(file, chosen={"buy_in": "amount"}) == warned("name,buy-in / Ivy,25") == {}
    assert rows(file, chosen={"buy_in": "none"}) == [("Ivy", None, 0)]


@pytest.mark.parametrize(
    ("file", "told"),
    [
        ("name,ref / Ivy,quill / Ivy,quill\u200e", "Row 3: the `ref` 'quill' is in row 2 too"),
        ("name,ref / Ivy,quill / Ivy,qu\u200dill", "is in row 2 too"),
        ("Name,Attendee # / Ivy,81 / Ivy,81", "is in row 2 too"),
        ("Name,Town,Notes / Quill, Ivy,Leeds, / Tom Reed,York,", "Row 2: it has a cell too many"),
        ("Name,Buy-in,Notes / Ivy,1,200, / Tom,50,", "Row 2: it has a cell too many"),
    ],
)
def test_rows_that_only_look_sound_are_refused(file, told):
    with refused("doubtful_rows") as caught:
        read(file)
    assert told in caught.value.detail


def test_unknown_headings_are_no_dead_end():
    file = "Feast / Wer;Rolle;Einsatz / Ivy Quill;Host;5 / Tom Reed;Guest;6"
    with refused("no_header") as caught:
        read(file)
    assert "Row 2 has 'Wer', 'Rolle', 'Einsatz'" in caught.value.detail
    for chosen in ({"name": "wer", "buy_in": "Einsatz"}, {"name": "1", "buy_in": "3"}):
        assert rows(file, chosen=chosen) == [(IVY, None, 5), (TOM, None, 6)]
    assert rows("5,Ivy,Quill", header_row=0, chosen={"first": "2", "last": "3", "buy_in": "1"}) == [(IVY, None, 5)]
    assert rows("Name,Ref,Reference / Ivy,a,b", chosen={"ref": "Reference"}) == [("Ivy", "b", 0)]
    for chosen, code in [({"name": "4"}, "no_header"), ({"name": "1", "ref": "Wer"}, "doubtful_header")]:
        with refused(code):
            read(file, chosen=chosen)
