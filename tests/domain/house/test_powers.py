"""A client's powers, its budget and its private tables, in the rules and in the verifier."""

import pytest

from bryony_domain.house.approvals import ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.house.powers import Grant, PowersSet
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.banks import Filled
from bryony_domain.tables.pit import TableChanged, TableClosing, TableReopened
from bryony_domain.tables.round_events import RoundVoided
from bryony_domain.tables.table import SeatTaken, TableOpened
from tests.forgery import Log
from tests.salon import CLIENT, DEALER, MANAGER, OWNER, Salon, refused

ALL = ("open_tables", "give_gifts", "move_cash", "erase")


def empower(salon, may=ALL, budget=None, client=CLIENT):
    salon.do(OWNER, client, PowersSet(Grant(may, budget)))


def wheel(bank=0, chance="seeded", **more):
    return TableOpened("roulette", "", chance, {}, bank, **more)


NEEDS = [
    ("open_tables", "tbl_new", wheel()),
    ("give_gifts", "ply_own", GiftGiven(5)),
    ("move_cash", "ply_own", BoughtIn(5)),
    ("move_cash", "ply_own", CashedOut(5)),
    ("erase", "ply_own", PlayerErased()),
]


def with_a_player(salon):
    salon.do(CLIENT, "ply_own", PlayerRegistered())
    salon.do(MANAGER, "ply_own", BoughtIn(5))


@pytest.mark.parametrize(("power", "stream", "command"), NEEDS)
def test_each_power_allows_its_own_commands_and_no_other_does(salon, power, stream, command):
    with_a_player(salon)
    empower(salon, tuple(other for other in ALL if other != power))
    with refused("forbidden"):
        salon.do(CLIENT, stream, command)
    empower(salon, (power,))
    assert salon.do(CLIENT, stream, command)[0].type == command.event_type


def test_only_an_owner_gives_powers_and_only_to_a_client(salon):
    for actor in (MANAGER, CLIENT):
        with refused("forbidden"):
            salon.do(actor, CLIENT, PowersSet(Grant(ALL)))
    with refused("not_a_client"):
        empower(salon, client=DEALER)


def test_gifts_and_banks_share_a_budget_which_only_the_next_gaming_day_renews(salon):
    player = salon.player(0)
    empower(salon, budget=100)
    salon.do(CLIENT, player, GiftGiven(30))
    salon.do(CLIENT, "tbl_a", wheel(60))
    salon.do(CLIENT, "tbl_a", TableClosing())
    salon.do(MANAGER, player, GiftGiven(500, client=CLIENT))
    salon.close_day()
    empower(salon, budget=100)
    for stream, command in ((player, GiftGiven(11)), ("tbl_b", wheel(11))):
        with refused("budget_spent") as caught:
            salon.do(CLIENT, stream, command)
        assert caught.value.facts == {"needed": 11, "available": 10, "limit": 100, "until": salon.books.house.cut_off}
    salon.do(CLIENT, player, GiftGiven(10))
    salon.wait(86_400)
    salon.do(CLIENT, player, GiftGiven(100))


def test_gifts_that_wait_for_approval_cannot_together_pass_the_budget(salon):
    player = salon.player(0)
    empower(salon, budget=100)
    salon.do(OWNER, "house", ThresholdSet(50))
    first, second = (salon.do(CLIENT, player, GiftGiven(60))[0].position for _ in range(2))
    salon.do(MANAGER, "house", ApprovalGranted(f"apr_{first}"))
    with refused("budget_spent"):
        salon.do(MANAGER, "house", ApprovalGranted(f"apr_{second}"))
    assert salon.balance(player) == 60


def test_a_client_runs_only_its_own_seeded_tables_and_erases_only_its_own_players(salon):
    salon.do(OWNER, "tok_rival", TokenIssued("client"))
    for client in (CLIENT, "tok_rival"):
        empower(salon, client=client)
    salon.do(CLIENT, "tbl_own", wheel())
    salon.do("tok_rival", "tbl_rival", wheel(client=CLIENT))
    house = salon.table("roulette").id
    for command in (TableChanged({"min_bet": 2}), RoundVoided("staff"), TableClosing()):
        for table in ("tbl_rival", house):
            with refused("not_your_table"):
                salon.do(CLIENT, table, command)
        salon.do(CLIENT, "tbl_own", command)
    for stream, command in (
        ("tbl_real", wheel(chance="recorded")),
        ("tbl_counted", TableOpened("counted", "", "seeded", {}, 0)),
        ("tbl_own", TableReopened(5)),
        ("tbl_own", Filled(5)),
    ):
        with refused("forbidden"):
            salon.do(CLIENT, stream, command)
    salon.do("tok_rival", "ply_rival", PlayerRegistered(client=CLIENT))
    for player in ("ply_rival", salon.player()):
        with refused("not_your_player"):
            salon.do(CLIENT, player, PlayerErased())


def test_not_even_staff_seat_the_uninvited(salon):
    anne, bess = salon.player(), salon.player()
    salon.do(MANAGER, "tbl_private", wheel(invited=(anne,)))
    salon.do(DEALER, "tbl_private", SeatTaken(anne))
    with refused("not_invited"):
        salon.do(MANAGER, "tbl_private", SeatTaken(bess))


def fault(log):
    verdict = log.verdict()
    assert verdict.as_signed and not verdict.sound
    return verdict.problem.position, verdict.problem.detail


@pytest.mark.parametrize(("power", "stream", "command"), NEEDS)
def test_a_log_in_which_a_client_acts_beyond_its_powers_is_not_sound(power, stream, command):
    with_a_player(salon := Salon())
    empower(salon, (power,))
    done = salon.do(CLIENT, stream, command)[0].position
    (log := Log(salon)).edit_data(log.find("token.powers_set"), grant={"may": [], "budget": None})
    position, detail = fault(log)
    assert position == done and "(forbidden)" in detail


def test_nor_is_one_in_which_it_passes_its_budget_or_hides_what_it_spent():
    player = (salon := Salon()).player()
    empower(salon, ("give_gifts",), budget=100)
    first, second = (salon.do(CLIENT, player, GiftGiven(50))[0].position for _ in range(2))
    (log := Log(salon)).edit_data(log.find("token.powers_set"), grant={"may": ["give_gifts"], "budget": 99})
    position, detail = fault(log)
    assert position == second and "(budget_spent)" in detail
    (log := Log(salon)).edit(first, data={"amount": 50})
    assert fault(log)[0] == first


def test_nor_one_in_which_it_acts_at_anothers_table_or_seats_the_uninvited_or_a_ref():
    anne, bess = (salon := Salon()).player(), salon.player()
    empower(salon)
    salon.do(MANAGER, "tbl_private", wheel(invited=(anne,)))
    seated = salon.do(CLIENT, "tbl_private", SeatTaken(anne))[0].position
    voided = salon.do(MANAGER, "tbl_private", RoundVoided("staff"))[0].position
    for position, change, code in (
        (seated, {"data": {"player": bess, "seat": 1}}, "not_invited"),
        (seated, {"data": {"player": "ref:anne", "seat": 1}}, "player_not_found"),
        (voided, {"actor": CLIENT}, "not_your_table"),
    ):
        (log := Log(salon)).edit(position, **change)
        at, detail = fault(log)
        assert at == position and f"({code})" in detail
