from random import Random

import pytest
from msgspec.structs import replace

from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.cage import CashedOut, Deposited, GiftGiven
from bryony_domain.tables.banks import Credited
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.pit import TableClosing
from bryony_domain.tables.prisoners import PrisonersReleased
from bryony_service.audit.wording import describe
from tests.domain.audited import audit, bet, spin
from tests.forgery import Log, judge
from tests.salon import CASHIER, DEALER, MANAGER, OWNER, Salon, refused


def played(salon, round):
    return restate([event for event in salon.events if event.round == round])


def correct(table, round, *faces, sequel=None, by=MANAGER):
    salon = table.salon
    return salon.do(by, table.id, RoundCorrected(faces, played(salon, round), sequel and played(salon, sequel)))


def balances(table):
    return [table.salon.balance(player) for player in table.players.values()]


def held(table, account):
    return table.salon.books.balance(f"{account}:{table.id}")


def imprison(table):
    """Ten on red, zero, and prison. Gives the round's id."""
    zero = spin(bet(table), 0)
    table.move(1, {"type": "imprison", "kind": "red"})
    return zero


@pytest.fixture
def table(salon):
    return salon.table("roulette", 2, chance="recorded", bank=10_000)


@pytest.fixture
def typo(table):
    """The dealer has typed 17 for 7, with ten coins on each."""
    return spin(bet(bet(table, 1, "straight", 10, 17), 2, "straight", 10, 7), 17)


def test_the_difference_goes_from_the_false_winner_to_the_true_one(table, typo):
    assert balances(table) == [1350, 990]
    corrected, resettled = correct(table, typo, 7)
    assert balances(table) == [990, 1350]
    assert (corrected.round, corrected.data.of, corrected.data.was) == (typo, "wheel", (17,))
    assert [result.net for result in resettled.data.struck.results] == [350, -10]
    assert [result.net for result in resettled.data.entered.results] == [-10, 350]


def test_the_house_covers_what_a_player_has_spent(salon, table, typo):
    salon.do(CASHIER, table.players[1], CashedOut(1300))
    vault = salon.books.balance("vault")
    correct(table, typo, 7)
    assert balances(table) == [0, 1350]
    assert salon.books.balance("vault") == vault - 310
    assert held(table, "bank") == 10_000 - 340
    figures = salon.close_day().figures
    assert (figures.covered, figures.corrections, figures.win) == (310, 1, -340)


def test_correcting_back_repays_the_house_before_the_player(salon, table, typo):
    salon.do(CASHIER, table.players[1], CashedOut(1300))
    before = dict(salon.books.balances)
    correct(table, typo, 7)
    corrected, _ = correct(table, typo, 17)
    assert corrected.data.was == (7,)
    assert salon.books.balances == before


def test_a_second_correction_starts_from_the_first(table, typo):
    correct(table, typo, 7)
    with refused("same_throw"):
        correct(table, typo, 7)
    correct(table, typo, 8)
    assert balances(table) == [990, 990]


def test_later_bets_and_later_rounds_stand(table, typo):
    spin(bet(table, 1, "red", 100), 1)
    bet(table, 1, "black", 1400)
    correct(table, typo, 7)
    assert balances(table) == [0, 1350]
    assert table.round.staked == held(table, "stakes") == 1400


def test_a_true_zero_reclaims_even_money_bets(table):
    round = spin(bet(bet(table, 1, "red", 11), 2, "straight", 10, 0), 1)
    correct(table, round, 0)
    assert balances(table) == [1000 - 6, 1350]
    assert not table.round.prisoners


def test_a_false_zeros_prisoner_is_freed_from_the_live_round_and_decided_by_the_true_spin(salon, table):
    zero = imprison(table)
    live = table.round.id
    bet(table, 2)
    correct(table, zero, 1)
    assert balances(table) == [1010, 990]
    assert table.round.players == {2: table.players[2]}
    spin(table, 2)
    assert judge(Log(salon).receipt(live)).sound


def test_a_freed_prisoner_pays_its_own_loss(salon, table):
    zero = imprison(table)
    salon.do(CASHIER, table.players[1], CashedOut(990))
    *_, resettled = correct(table, zero, 2)
    assert (balances(table)[0], resettled.data.covered, held(table, "bank")) == (0, {}, 10_010)


def test_prisoners_are_followed_through_a_void_but_not_into_a_spin_under_way(table):
    zero = imprison(table)
    table.deal()
    with refused("prisoners_in_play"):
        correct(table, zero, 1)
    table.void()
    correct(table, zero, 1)
    assert balances(table)[0] == 1010


@pytest.mark.parametrize("next_spin", [1, 2])
@pytest.mark.parametrize(("true_spin", "balance"), [(1, 1010), (2, 990)])
def test_a_prisoner_that_should_never_have_been_made_is_struck_from_the_round_that_decided_it(
    table, next_spin, true_spin, balance
):
    zero = imprison(table)
    sequel = spin(table, next_spin)
    with refused("sequel_needed"):
        correct(table, zero, true_spin)
    correct(table, zero, true_spin, sequel=sequel)
    assert balances(table)[0] == balance
    correct(table, sequel, 3 - next_spin)
    assert balances(table)[0] == balance


def test_a_prisoner_is_decided_again_by_the_true_spin(salon, table):
    zero = imprison(table)
    sequel = spin(bet(table, 2), 2)
    correct(table, sequel, 1)
    assert balances(table) == [1000, 1010]
    correct(table, zero, 2, sequel=sequel)
    assert balances(table) == [990, 1010]
    assert [result.net for result in judge(Log(salon).receipt(sequel)).results] == [10]


def test_a_throw_that_would_not_have_ended_the_round_refunds_it(salon):
    table = salon.table("ladys_hazard", 1, chance="recorded")
    round = table.round.id
    table.move(1, {"type": "bet", "amount": 50}).deal().record_throw(4, 5, 6)
    _, resettled = correct(table, round, 2, 2, 3)
    assert (balances(table), resettled.data.entered) == ([1000], None)
    correct(table, round, 1, 2, 3)
    assert balances(table) == [1050]


def test_the_rake_follows_the_true_throw_even_once_it_has_gone_to_the_vault(salon):
    table = salon.table("knucklebones", 2, chance="recorded", bank=0, stake=100, rake=1000)
    round = table.round.id
    table.enter_all().deal().record_throw(6, 6, 6, 4).record_throw(1, 1, 1, 1)
    assert (balances(table), held(table, "rake")) == ([1450, 500], 50)
    salon.do(MANAGER, table.id, Credited(50, "rake"))
    correct(table, round, 3, 3, 3, 3)
    assert (balances(table), held(table, "rake")) == ([900, 1090], 0)


def test_the_vault_makes_up_a_bank_so_that_it_still_covers_the_live_bets(salon):
    table = salon.table("roulette", 2, chance="recorded", bank=350)
    round = spin(bet(table, 1, "straight", 10, 7), 17)
    bet(table, 2, "red", 300)
    correct(table, round, 7)
    assert (balances(table)[0], held(table, "bank")) == (1350, 300)


def test_a_vault_too_short_to_cover_refuses_and_nothing_moves(salon, table, typo):
    salon.do(CASHIER, table.players[1], CashedOut(1350))
    salon.do(MANAGER, salon.player(), GiftGiven(salon.books.balance("vault") - 359))
    before = dict(salon.books.balances)
    with refused("vault_cannot_cover") as refusal:
        correct(table, typo, 7)
    assert "needs 360" in refusal.value.detail
    assert salon.books.balances == before
    salon.do(OWNER, "house", Deposited(1))
    correct(table, typo, 7)


@pytest.mark.parametrize("true_spin", [7, 8])
def test_a_closed_tables_round_is_corrected_through_the_vault(salon, table, true_spin):
    round = spin(bet(bet(table, 1, "straight", 10, 17), 2, "straight", 20, 7), 17)
    salon.do(MANAGER, table.id, TableClosing())
    correct(table, round, true_spin)
    assert balances(table) == [990, 1700 if true_spin == 7 else 980]
    assert held(table, "bank") == 0


def test_freeing_the_last_prisoner_lets_a_closing_table_close(salon, table):
    zero = imprison(table)
    salon.do(MANAGER, table.id, TableClosing())
    correct(table, zero, 1)
    assert table.record.status == "closed"


def test_a_later_correction_goes_into_the_open_day(salon, table, typo):
    assert salon.close_day().figures.win == -340
    _, resettled = correct(table, typo, 8)
    assert resettled.data.day == salon.books.house.day != resettled.data.struck.day
    assert salon.close_day().figures.win == 360


def test_only_a_manager_corrects_and_only_a_possible_throw_of_a_settled_recorded_round(salon, table, typo):
    with refused("forbidden"):
        correct(table, typo, 7, by=DEALER)
    with refused("impossible_throw"):
        correct(table, typo, 37)
    live = bet(table).round.id
    with refused("round_not_settled"):
        correct(table, live, 7)
    table.void()
    with refused("round_not_settled"):
        correct(table, live, 7)
    seeded = salon.table("roulette", 1)
    round = bet(seeded, 1, "straight", 1, 5).round.id
    with refused("seeded_table"):
        correct(seeded.deal(), round, 5)


def fresh_table(game):
    return (
        Salon().table(game, 3, chance="recorded", **({"purse": 2} if game == "gluckshaus" else {})).enter_all().deal()
    )


@pytest.mark.parametrize("game", [game.id for game in GAMES.values() if game.recordable])
def test_a_correction_leaves_the_books_as_the_true_throw_would_have(game):
    random, compared = Random(game), 0

    def faces(throw):
        return tuple(random.choice([face for face in throw.die.faces if face]) for _ in range(throw.count))

    while compared < 5:
        wrong, throws = fresh_table(game), []
        round = wrong.round.id
        while wrong.round.id == round:
            throws.append(faces(last := wrong.round.awaited))
            wrong.record_throw(*throws[-1])
        if (true := faces(last)) == throws[-1]:
            continue
        correct(wrong, round, *true)
        right = fresh_table(game)
        for throw in (*throws[:-1], true):
            right.record_throw(*throw)
        if right.round.id == round:
            right.void()
        else:
            compared += 1
        for account in {*wrong.salon.books.balances, *right.salon.books.balances}:
            assert wrong.salon.books.balance(account) == right.salon.books.balance(account)
    audit(wrong.salon)


@pytest.mark.parametrize("forgery", ["stake", "round", "span", "future", "table"])
def test_a_false_restatement_does_not_verify(forgery):
    salon = Salon()
    table, elsewhere = (salon.table("roulette", 1, chance="recorded") for _ in range(2))
    true = played(salon, spin(bet(table, 1, "straight", 10, 7), 17))
    false = {
        "stake": replace(true, wagers=(replace(true.wagers[0], amount=1000),)),
        "round": replace(true, round="rnd_invented"),
        "span": replace(true, first=true.first + 1),
        "future": replace(true, last=10**9),
        "table": true,
    }[forgery]
    first, *_ = salon.do(MANAGER, (elsewhere if forgery == "table" else table).id, RoundCorrected((7,), false))
    assert Log(salon).fault() == (first.position, "misquoted")


def test_a_receipt_shows_the_corrected_results_and_no_others(salon, table, typo):
    _, resettled = correct(table, typo, 7)
    log = Log(salon)
    assert [result.net for result in judge(log.receipt(typo)).results] == [-10, 350]
    log.edit_data(resettled.position, entered=log[resettled.position]["data"]["struck"])
    assert judge(log.receipt(typo)).problem.position == resettled.position


def test_released_prisoners_go_home_whole_and_the_table_can_close(salon, table):
    imprison(table)
    salon.do(MANAGER, table.id, TableClosing())
    last = table.void().round.id
    assert (balances(table)[0], table.record.status) == (990, "closing")
    with refused("forbidden"):
        salon.do(DEALER, table.id, PrisonersReleased())
    salon.do(MANAGER, table.id, PrisonersReleased())
    assert (balances(table)[0], held(table, "stakes"), table.record.status) == (1000, 0, "closed")
    assert Log(salon).verdict().sound
    assert "released its prisoners, and 10 went home" in describe(judge(Log(salon).receipt(last)))


def test_prisoners_are_released_once_and_never_from_a_spin_under_way(salon, table):
    imprison(table)
    table.deal()
    with refused("no_prisoners"):
        salon.do(MANAGER, table.id, PrisonersReleased())
    live = bet(table.void(), 2).round.id
    salon.do(MANAGER, table.id, PrisonersReleased())
    with refused("no_prisoners"):
        salon.do(MANAGER, table.id, PrisonersReleased())
    spin(table, 1)
    assert balances(table) == [1000, 1010] and judge(Log(salon).receipt(live)).sound


@pytest.mark.parametrize(("true_spin", "balance"), [(1, 1010), (2, 990)])
def test_a_zero_can_be_corrected_after_its_prisoners_were_released(salon, table, true_spin, balance):
    zero = imprison(table)
    salon.do(MANAGER, table.id, PrisonersReleased())
    correct(table, zero, true_spin)
    assert balances(table)[0] == balance and Log(salon).verdict().sound
