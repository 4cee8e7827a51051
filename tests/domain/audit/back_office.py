"""One use of each command that a night of random play does not reach."""

from bryony_domain.house import (
    cage,
    controls,
    currency,
    guest_records,
    ordinary_accounts,
    powers,
    reviews,
    staff,
    tills,
    vault,
    webhooks,
)
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.tokens import Member, TokenIssued
from bryony_domain.tables import counted, outside, prisoners, wallet
from bryony_domain.tables.table import TableOpened
from tests.salon import AUDITOR, CASHIER, CLIENT, MANAGER, OWNER


def back_office(salon):
    guest = salon.player()
    wheel = salon.table("roulette", 1, chance="recorded").move(1, {"type": "bet", "kind": "red", "amount": 10})
    wheel.deal().record_throw(0).move(1, {"type": "imprison", "kind": "red"})
    debit, payout = "d" * 32, "e" * 32
    for step in [
        (OWNER, "house", ThresholdSet(None)),
        (OWNER, "house", controls.ControlsSet(controls.ControlChanges(blind_counts=True))),
        (OWNER, "house", currency.CurrencySet("EUR")),
        (MANAGER, "house", ordinary_accounts.AccountsNamed({"cash": "1000 Cash"})),
        (MANAGER, wheel.id, prisoners.PrisonersReleased()),
        (CASHIER, "til_1", tills.TillOpened(500)),
        (CASHIER, "til_1", tills.TillToppedUp(100)),
        (CASHIER, "til_1", tills.TillSkimmed(50)),
        (CASHIER, guest, cage.ChipsSold(70, tender="card")),
        (CASHIER, guest, cage.ChipsRedeemed(20)),
        (CASHIER, "house", cage.SundryTaken(30, category="fees")),
        (CASHIER, "house", cage.SundryPaid(10, category="prizes")),
        (CASHIER, "til_1", tills.TillCounted(550)),
        (CASHIER, "til_1", tills.TillClosed(540)),
        (MANAGER, "til_1", tills.TillRecounted(545)),
        (MANAGER, "house", vault.TenderSettled(70, "card")),
        (MANAGER, "house", vault.Cleared(30, "sundry:fees")),
        (MANAGER, "house", vault.SafeCounted(10**9)),
        (OWNER, "house", vault.Withdrawn(5)),
        (MANAGER, "tbl_counted", TableOpened("counted", "", "recorded", {"edge": 150}, 500)),
        (MANAGER, "tbl_counted", counted.PlayerRated(guest, 5, 10)),
        (MANAGER, "tbl_counted", counted.TableCounted(400, 150)),
        (MANAGER, "tbl_outside", TableOpened("outside", "", "recorded", {"edge": 400}, 0)),
        (OWNER, "tok_provider", TokenIssued("provider")),
        (OWNER, "tok_provider", outside.ProviderAppointed("tbl_outside")),
        (CLIENT, "tbl_outside", outside.SessionStarted(guest)),
        ("tok_provider", "tbl_outside", wallet.Debited(debit, guest, 10)),
        ("tok_provider", "tbl_outside", wallet.PaidOut(payout, guest, 25)),
        ("tok_provider", "tbl_outside", wallet.RolledBack(payout, guest)),
        (CLIENT, "tbl_outside", outside.SessionEnded(guest)),
        (OWNER, CLIENT, powers.PowersSet(powers.Grant(budget=100))),
        (OWNER, "whk_1", webhooks.WebhookAdded(("day.closed",))),
        (OWNER, "whk_1", webhooks.WebhookRemoved()),
        (CASHIER, guest, guest_records.PlayerAmended(("name",))),
        (MANAGER, guest, guest_records.PlayerErased()),
        (MANAGER, guest, guest_records.MentionStruck("1")),
        (AUDITOR, "house", reviews.ExceptionReviewed("exc_1", 1)),
        (OWNER, "stf_1", staff.Hired("cashier")),
    ]:
        salon.do(*step)
    salon.do("stf_1", "stf_1", staff.PasswordSet(salon.books.get(Member, "stf_1").since))
    salon.do("stf_1", "tok_session", staff.StaffSignedIn(salon.books.get(Member, "stf_1").since))
    salon.do("tok_session", "tok_session", staff.StaffSignedOut())
    for command in (staff.RoleChanged("dealer"), staff.PasswordReset(), staff.Dismissed()):
        salon.do(OWNER, "stf_1", command)
