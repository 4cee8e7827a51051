import itertools

import pytest

from bryony_domain.core.times import later
from bryony_domain.house.approvals import Approval, ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut
from bryony_domain.house.controls import ControlChanges, ControlsSet
from bryony_domain.house.powers import Grant, PowersSet
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.staff import (
    Dismissed,
    Hired,
    PasswordReset,
    PasswordSet,
    RoleChanged,
    StaffSignedIn,
    StaffSignedOut,
)
from bryony_domain.house.tills import TillOpened
from bryony_domain.house.tokens import Member, Token, TokenIssued, TokenRevoked
from bryony_domain.tables.witnesses import WitnessAppointed
from bryony_service.base.cosignatures import Cosigner
from tests.forgery import Log
from tests.salon import MANAGER, OWNER, refused

_numbers = itertools.count()


def since(salon, member):
    return salon.books.get(Member, member).since


def hire(salon, role, one_time_code=False):
    member = f"stf_{next(_numbers)}"
    salon.do(OWNER, member, Hired(role))
    salon.do(member, member, PasswordSet(since(salon, member), one_time_code))
    return member


def session(salon, member, step=None):
    token = f"tok_{next(_numbers)}"
    salon.do(member, token, StaffSignedIn(since(salon, member), step))
    return token


def token_of(salon, member, role, by=OWNER, **more):
    token = f"tok_{next(_numbers)}"
    salon.do(by, token, TokenIssued(role, staff=member, **more))
    return token


def ask_for_cash(salon, token):
    salon.do(OWNER, "house", ThresholdSet(100))
    (asked,) = salon.do(token, salon.player(), CashedOut(500))
    return f"apr_{asked.position}"


def is_gone(salon, token):
    with refused("unauthorized"):
        salon.do(token, "ply_none", BoughtIn(1))
    return True


def test_one_person_cannot_approve_with_a_second_session_or_token_but_signing_out_loses_no_request(salon):
    mary = hire(salon, "manager")
    approval = ask_for_cash(salon, first := session(salon, mary))
    salon.do(first, first, StaffSignedOut())
    assert is_gone(salon, first)
    for own in (session(salon, mary), token_of(salon, mary, "cashier")):
        with refused("own_request"):
            salon.do(own, "house", ApprovalGranted(approval))
    assert salon.do(MANAGER, "house", ApprovalGranted(approval))[-1].type == "cage.cashed_out"


def test_the_verifier_refuses_a_log_in_which_one_person_asks_and_approves(salon):
    mary = hire(salon, "manager")
    approval, second = ask_for_cash(salon, session(salon, mary)), session(salon, mary)
    granted = salon.do(MANAGER, "house", ApprovalGranted(approval))
    log = Log(salon)
    for event in granted:
        log.edit(event.position, actor=second)
    assert log.fault() == (granted[0].position, "refused") and "own_request" in log.verdict().problem.detail


def test_a_leaver_is_gone_with_all_that_they_held_issued_and_asked_for(salon):
    leaver, colleague = hire(salon, "owner"), hire(salon, "cashier")
    own, guest, playing = session(salon, leaver), salon.player(), salon.player()
    held, spare = token_of(salon, leaver, "dealer"), token_of(salon, None, "manager", by=own)
    salon.do(own, "tok_unused", CodeIssued(guest, 30 * 24 * 60))
    salon.do(own, "tok_used", CodeIssued(playing, 60))
    salon.do("tok_used", "tok_used", CodeRedeemed())
    salon.do(own, "stf_friend", Hired("manager"))
    ask_for_cash(salon, own)
    stays = ask_for_cash(salon, session(salon, colleague))
    with refused("own_account"):
        salon.do(own, leaver, Dismissed())

    salon.do(OWNER, leaver, Dismissed())

    assert all(is_gone(salon, token) for token in (own, held, spare, "tok_unused", leaver))
    assert [approval.id for approval in salon.books.every(Approval)] == [stays]
    with refused("bad_invitation"):
        salon.do("stf_friend", "stf_friend", PasswordSet(since(salon, "stf_friend")))
    salon.do("tok_used", "tok_used", TokenRevoked())  # The guest who had signed in still is.
    for command in (PasswordReset(), RoleChanged("dealer"), Dismissed()):
        with refused("staff_left"):
            salon.do(OWNER, leaver, command)


def test_a_leaver_keeps_nothing_through_a_token_that_is_nobodys_or_a_witnesss(salon):
    leaver = hire(salon, "owner")
    own = session(salon, leaver)
    first = token_of(salon, None, "owner", by=own)
    second = token_of(salon, None, "owner", by=first)
    salon.do(second, "tok_code", CodeIssued(salon.player(), 60))
    salon.do(second, "stf_friend", Hired("owner"))
    salon.do(own, "wit_1", WitnessAppointed(Cosigner(bytes(32)).key, "tok_witness"))

    salon.do(OWNER, leaver, Dismissed())

    assert all(is_gone(salon, token) for token in (first, second, "tok_code", "tok_witness"))
    with refused("bad_invitation"):
        salon.do("stf_friend", "stf_friend", PasswordSet(since(salon, "stf_friend")))
    assert Log(salon).verdict().sound


def test_an_owner_who_is_demoted_knows_no_secret_above_their_new_role(salon):
    member = hire(salon, "owner")
    own = session(salon, member)
    spare, paying, website = (token_of(salon, None, role, by=own) for role in ("owner", "cashier", "client"))
    for invited, role in (("stf_above", "manager"), ("stf_level", "cashier")):
        salon.do(own, invited, Hired(role))

    salon.do(OWNER, member, RoleChanged("cashier"))

    assert is_gone(salon, spare)
    salon.do(paying, player := salon.player(), BoughtIn(1))
    salon.do(website, "tok_code", CodeIssued(player, 60))
    salon.do("stf_level", "stf_level", PasswordSet(since(salon, "stf_level")))
    with refused("bad_invitation"):
        salon.do("stf_above", "stf_above", PasswordSet(since(salon, "stf_above")))


@pytest.mark.parametrize(
    ("role", "kept"), [("manager", {"website", "giver"}), ("cashier", {"website"}), ("auditor", {"website"})]
)
def test_an_owner_who_is_demoted_keeps_no_program_that_moves_more_coin_than_they_may(salon, role, kept):
    member = hire(salon, "owner")
    own = session(salon, member)
    roles = {"website": "client", "giver": "client", "slots": "provider"}
    tokens = {name: token_of(salon, None, of, by=own) for name, of in roles.items()}
    tokens["another's"] = token_of(salon, None, "client")
    for name in ("giver", "another's"):
        salon.do(OWNER, tokens[name], PowersSet(Grant(("give_gifts",))))

    salon.do(OWNER, member, RoleChanged(role))

    assert {name for name, id in tokens.items() if not salon.books.get(Token, id).revoked} == kept | {"another's"}


def test_an_invitation_works_once_for_three_days_and_a_reset_ends_the_password_and_its_sessions(salon):
    salon.do(OWNER, "stf_late", Hired("dealer"))
    salon.wait(72 * 3600)
    with refused("bad_invitation"):
        salon.do("stf_late", "stf_late", PasswordSet(since(salon, "stf_late")))
    member = hire(salon, "cashier")
    token, password = session(salon, member), since(salon, member)
    with refused("bad_invitation"):
        salon.do(member, member, PasswordSet(password - 1))
    salon.do(OWNER, member, PasswordReset())
    assert is_gone(salon, token)
    for shown in (password, since(salon, member)):
        with refused("bad_password"):
            salon.do(member, "tok_new", StaffSignedIn(shown))


def test_a_one_time_code_works_once_and_a_house_can_ask_for_one(salon):
    careful, careless = hire(salon, "dealer", one_time_code=True), hire(salon, "dealer")
    session(salon, careful, 7)
    salon.do(OWNER, "house", ControlsSet(ControlChanges(one_time_codes=True)))
    for member, step in ((careful, 7), (careful, 6), (careful, None), (careless, None), (careless, 9)):
        with refused("bad_one_time_code"):
            session(salon, member, step)
    session(salon, careful, 8)


def test_nobody_holds_a_token_above_their_role_even_after_a_change(salon):
    member = hire(salon, "manager")
    with refused("role_not_held"):
        token_of(salon, member, "owner")
    own, managing, paying = (
        session(salon, member),
        token_of(salon, member, "manager"),
        token_of(salon, member, "cashier"),
    )
    salon.do(OWNER, member, RoleChanged("cashier"))
    assert is_gone(salon, own) and is_gone(salon, managing)
    salon.do(paying, salon.player(), BoughtIn(1))
    with refused("forbidden"):
        salon.do(session(salon, member), "stf_x", Hired("owner"))


def test_tokens_and_sessions_expire(salon):
    brief, own = token_of(salon, None, "cashier", expires=later(salon.at, 60)), session(salon, hire(salon, "cashier"))
    with refused("invalid_request"):
        token_of(salon, None, "cashier", expires=salon.at)
    salon.wait(60)
    assert is_gone(salon, brief)
    salon.do(own, salon.player(), BoughtIn(1))
    salon.wait(24 * 3600 - 60)
    assert is_gone(salon, own)


def test_a_till_belongs_to_the_person_and_not_to_the_session(salon):
    member = hire(salon, "cashier")
    salon.do(session(salon, member), "til_1", TillOpened(0))
    (bought,) = salon.do(session(salon, member), salon.player(0), BoughtIn(5))
    assert bought.data.till == "til_1"


@pytest.mark.parametrize("command", [Hired("dealer"), BoughtIn(1), PasswordReset()])
def test_a_password_alone_does_nothing_but_sign_in(salon, command):
    with refused("forbidden"):
        salon.do(hire(salon, "owner"), "stf_x", command)
