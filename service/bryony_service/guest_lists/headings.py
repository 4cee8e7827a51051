"""What the headings of a list stand for, in spreadsheets and in the exports of ticketing and form services."""

import re
from enum import IntEnum
from typing import Literal, NamedTuple

from bryony_service.base.names import fold

Field = Literal["name", "first", "infix", "last", "ref", "buy_in", "status"]
NAME_FIELDS: tuple[Field, ...] = ("name", "first", "last")


class Certainty(IntEnum):
    """A heading counts only where its field has none that is more certain."""

    PLAIN = 0
    EXPORTED = 1
    VAGUE = 2
    LAST_RESORT = 3


class Meaning(NamedTuple):
    certainty: Certainty
    field: Field


def _of_a_guest(parts: str) -> str:
    """As in "Attendee first name", "Name (First)" and "What is your first name?"."""
    owners = "attendee attendeename guest participant player member registrant contact your whatisyour whatsyour"
    return " ".join(owner + part for owner in owners.split() for part in parts.split())


# Spelled without case, accents, spaces or punctuation, and with # as "no".
_SPELLINGS: dict[Certainty, dict[Field, str]] = {
    Certainty.PLAIN: {
        "name": "name names fullname guestname playername displayname membername customername "
        "nom nombre nome naam navn namn",
        "first": "firstname givenname forename vorname prenom voornaam",
        "infix": "tussenvoegsel tussenvoegsels voorvoegsel",
        "last": "lastname surname familyname nachname apellido apellidos cognome achternaam",
        "ref": "ref refs reference references refno refnr refnumber referenceno referencenumber refid referenceid "
        "guestref playerref externalid externalref referenz referencia riferimento",
        "buy_in": "buyin buyins buyinamount initialbuyin startingbuyin",
    },
    Certainty.EXPORTED: {
        "name": _of_a_guest("name fullname") + " ticketfullname ticketholder ticketholdername name2 firstandlastname "
        "nomcomplet nombrecompleto nomecompleto vollstandigername volledigenaam teilnehmername imieinazwisko",
        "first": _of_a_guest("firstname givenname") + " ticketfirstname namefirst namefirstname fullnamefirstname "
        "fname fornavn fornamn etunimi imie jmeno prenomparticipant",
        "last": _of_a_guest("lastname familyname surname") + " ticketlastname namelast namelastname fullnamelastname "
        "lname familienname nomdefamille sobrenome efternavn etternavn efternamn sukunimi nazwisko prijmeni "
        "nomparticipant",
        "status": "status attendeestatus approvalstatus ticketstatus orderstatus registrationstatus rsvpstatus rsvp "
        "voidstatus attending response willyouattend canyouattend willyoubeattending areyouattending areyoucoming",
    },
    Certainty.VAGUE: {
        "name": "guest guests player players member attendee gast",
        "first": "first",
        "last": "last",
        "ref": "id guestid playerid memberid customerid memberno membernumber ticketno ticketnumber",
        "buy_in": "amount coins chips startingchips startingcoins balance startingbalance openingbalance "
        "betrag montant importe",
    },
    Certainty.LAST_RESORT: {
        "name": "playernickname nickname screenname username participant teilnehmer deelnemer buyername billingname",
        "first": "buyerfirstname billingfirstname customerfirstname",
        "last": "buyerlastname billinglastname customerlastname",
        # The best first. An order's number is not here, since one order admits several guests.
        "ref": "ticketreference attendeeno attendeeid attendeenumber ticketid ticketcode apiid registrationid "
        "submissionid responseid entryid userid barcode ticket",
    },
}
_MEANINGS = {
    heading: Meaning(certainty, field)
    for certainty, fields in reversed(_SPELLINGS.items())
    for field, spellings in fields.items()
    for heading in spellings.split()
}
_PREFERENCE = list(_MEANINGS)
_ASIDE = re.compile(r"[(\[](?!prefix|middle|suffix).*?[)\]]")


def _spelling(heading: str) -> str | None:
    folded = fold(heading[:100])
    for form in (folded, _ASIDE.sub("", folded)):
        for numbered in (form.replace("#", "no"), form):
            if (letters := "".join(filter(str.isalnum, numbered))) in _MEANINGS:
                return letters
    return None


def meaning_of(heading: str) -> Meaning | None:
    return _MEANINGS.get(_spelling(heading) or "")


def preference(heading: str) -> int:
    return _PREFERENCE.index(_spelling(heading) or "")
