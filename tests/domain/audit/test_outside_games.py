"""What a crooked house might do with a provider's calls, and the verifier's memory of refs."""

import io

import pytest

from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.outside import ProviderAppointed, SessionStarted
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.wallet import Debited, PaidOut, Ref
from bryony_service.audit import stored_books, verification
from bryony_service.audit.stored_books import TemporaryBooks
from tests.forgery import Log
from tests.salon import CLIENT, MANAGER, OWNER, SIGNER, Salon

SLOTS, PROVIDER = "tbl_slots", "tok_provider"


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(Ref, "cached", 3)
    monkeypatch.setattr(stored_books, "SPILL_EVERY", 1)
    salon = Salon()
    anne = salon.player(100)
    salon.do(MANAGER, SLOTS, TableOpened("outside", "Slots", "recorded", {}, 0))
    salon.do(OWNER, PROVIDER, TokenIssued("provider"))
    salon.do(OWNER, PROVIDER, ProviderAppointed(SLOTS))
    salon.do(CLIENT, SLOTS, SessionStarted(anne))
    for number in range(20):
        salon.do(PROVIDER, SLOTS, Debited(f"{number:032x}", anne, 1))
    salon.do(PROVIDER, SLOTS, PaidOut("f" * 32, anne, 5, debit="0" * 32))
    return Log(salon)


def problem(log):
    return verification.verify(io.BytesIO(log.export()), SIGNER.key).problem


def test_refs_leave_the_verifiers_memory_and_are_still_known(log, monkeypatch):
    held, spill = [], TemporaryBooks.spill
    monkeypatch.setattr(
        TemporaryBooks, "spill", lambda books: (spill(books), held.append(len(books.by_kind[Ref.kind])))
    )
    assert problem(log) is None
    assert max(held) == 3


def test_a_ref_that_acts_twice_is_named_long_after_its_first(log):
    again = log.edit_data(log.find("outside.debited"), ref="0" * 32)
    found = problem(log)
    assert (found.position, "ref_reused" in found.detail) == (again, True)


def test_a_manager_cannot_pay_out_in_the_providers_place(log):
    forged = log.edit(log.find("outside.paid_out"), actor=MANAGER)
    found = problem(log)
    assert (found.position, "forbidden" in found.detail) == (forged, True)
