import pytest

from bryony_domain.games.catalogue import GAMES
from bryony_service.audit.files import CannotRun
from bryony_service.audit.wording import describe
from tests.forgery import Log, judge, open_tables, play, play_out
from tests.salon import Salon

RED = {"type": "bet", "kind": "red", "amount": 10}


def fault(receipt):
    problem = judge(receipt).problem
    return problem.position, problem.code


@pytest.fixture
def spin():
    """A log, and its one ended round."""
    table = Salon().table("roulette", 2).move(1, RED, seed="mine").move(2, RED | {"kind": "black"})
    round = table.round.id
    return Log(table.deal().salon), round


@pytest.mark.parametrize("game", GAMES)
def test_a_receipt_of_any_game_is_sound_without_the_rest_of_the_log(game):
    salon = Salon()
    table, other = open_tables(salon, [game, "roulette"])
    rounds = []
    for seed in range(2):
        rounds.append(play_out(table, most=30, seed=seed))
        play([other], 1)
    log = Log(salon)
    for round in rounds:
        verdict, events = judge(log.receipt(round)), [event for event in salon.events if event.round == round]
        assert verdict.problem is None
        assert (verdict.checked.events, verdict.results) == (len(events), events[-1].data.results)


def test_receipts_follow_prisoners_house_players_timers_and_tables_that_deal_by_themselves():
    salon = Salon()
    table = salon.table("roulette", 1, chance="recorded", auto_deal=True, idle_rounds=1, betting_seconds=5)
    table.sit(salon.player(house=True))
    table.move(1, RED).move(2, RED).record_throw(0)
    table.move(1, {"type": "imprison", "kind": "red"}).move(2, {"type": "reclaim", "kind": "red"})
    table.void().time_out().record_throw(1)
    salon.table("fourteen", 1).enter_all().time_out()
    log = Log(salon)
    ended = [event.round for event in salon.events if event.type in ("round.settled", "round.voided")]
    assert [judge(log.receipt(round)).problem for round in ended] == [None] * 4


def test_the_receipt_of_a_void_that_refunds_a_house_player_is_sound():
    table = Salon().table("knucklebones", 1)
    round = table.sit(table.salon.player(house=True)).enter_all().round.id
    verdict = judge(Log(table.void().salon).receipt(round))
    assert (verdict.problem, [result.house for result in verdict.results]) == (None, [False, True])


def test_a_receipt_itemises_each_result(spin):
    log, round = spin
    words = describe(judge(log.receipt(round)))
    assert "stake 10, paid 1 to 1, net +10" in words and "stake 10, net -10" in words
    assert log[log.find("round.opened", 0)]["data"]["commitment"] in words and "should be: 'mine'" in words


def test_a_short_payout_is_caught_by_its_receipt(spin):
    log, round = spin
    position = log.find("round.settled")
    log.edit(position, transfers=[log[position]["transfers"][0] | {"amount": 19}])
    assert fault(log.receipt(round)) == (position, "wrong_event")


@pytest.mark.parametrize("pocket", [0, 1, 2])
def test_another_pocket_is_caught_by_its_receipt(spin, pocket):
    log, round = spin
    position = log.edit_data(log.find("draw.thrown"), faces=[pocket])
    assert fault(log.receipt(round)) == (position, "wrong_draw")


def test_an_event_that_is_not_in_the_log_has_no_proof(spin):
    log, round = spin
    assert fault(log.receipt(round).replace(b"mine", b"nine")) == (log.find("roulette.bet_placed", 0), "not_included")


def test_a_receipt_can_leave_out_or_repeat_none_of_its_events(spin):
    log, round = spin
    lines = log.receipt(round).splitlines()
    for n in range(1, len(lines)):
        assert not judge(b"\n".join(lines[:n] + lines[n + 1 :])).sound
        assert not judge(b"\n".join(lines[: n + 1] + lines[n:])).sound


def test_a_receipt_is_for_the_round_that_it_names(spin):
    log, round = spin
    assert fault(log.receipt(round).replace(round.encode(), b"rnd_other", 1))[1] == "wrong_event"


def test_a_receipt_says_nothing_of_an_earlier_checkpoint(spin):
    log, round = spin
    with pytest.raises(CannotRun, match="--since"):
        judge(log.receipt(round), since=log.checkpoint(3))
