"""Live secrets may be withheld, and nothing else."""

from random import Random

import pytest

from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.cage import CashedOut, GiftGiven
from tests.forgery import Log, open_tables, play, play_a_step
from tests.salon import CASHIER, DEALER, MANAGER, Salon


@pytest.fixture
def cards():
    """A round in play, in which a card has been drawn in the open since the secret deal."""
    table = Salon().table("fourteen", 2).enter_all().deal()
    return table.move(table.round.to_move[0], {"type": "draw"})


def open_move(log):
    return next(n for n in range(len(log), 0, -1) if "move" in log[n].get("data", ()))


@pytest.mark.parametrize("game", [id for id, game in GAMES.items() if game.has_secrets])
def test_an_export_is_sound_at_any_moment_of_a_game_with_secrets(game):
    salon, random = Salon(), Random(1)
    (table,) = open_tables(salon, [game])
    for _ in range(12):
        play_a_step(table, random)
        verdict = Log(salon).verdict()
        assert verdict.problem is None
        secrets = sum(event.secret and event.round == table.round.id for event in salon.events)
        assert [round.withheld for round in verdict.unchecked.live_rounds] == [secrets]


def test_other_tables_and_the_days_close_are_checked_while_a_round_is_withheld(cards):
    salon = cards.salon
    play(open_tables(salon, ["roulette"]), 5)
    salon.close_day()
    log = Log(salon)
    verdict = log.verdict()
    assert verdict.problem is None and verdict.days_closed == 1
    assert (verdict.unchecked.live_rounds[0].round, verdict.unchecked.live_rounds[0].at_stake) == (cards.round.id, 2)
    position = log.edit(log.find("round.settled"), actor=CASHIER)
    assert log.fault() == (position, "wrong_event")


def test_a_round_that_deals_by_itself_is_withheld_in_mid_command():
    table = Salon().table("fourteen", 2, auto_deal=True).enter_all()
    assert table.round.phase == "playing" and Log(table.salon).verdict().problem is None


def test_nothing_is_withheld_once_its_round_has_ended(cards):
    log = Log(cards.void().salon)
    position = log.withhold(log.find("draw.shuffled"))
    assert log.fault() == (position, "wrongly_withheld")


def test_the_end_of_a_round_blames_its_withheld_event_even_after_another_fault(cards):
    cards.salon.do(MANAGER, cards.players[1], GiftGiven(5))
    log = Log(cards.void().salon)
    log.edit(log.find("cage.gift_given"), actor=DEALER)
    position = log.withhold(log.find("draw.shuffled"))
    assert log.fault() == (position, "wrongly_withheld")


@pytest.mark.parametrize("type", ["fourteen.bet_placed", "round.started", "round.opened"])
def test_nothing_is_withheld_before_play(cards, type):
    log = Log(cards.salon)
    position = log.withhold(log.find(type))
    assert log.fault() == (position, "wrongly_withheld")


def test_nothing_is_withheld_of_a_game_without_secrets():
    table = Salon().table("roulette", 2, chance="recorded")
    for seat in (1, 2):
        table.move(seat, {"type": "bet", "kind": "red", "amount": 2})
    log = Log(table.deal().record_throw(0).move(1, {"type": "reclaim", "kind": "red"}).salon)
    position = log.withhold(len(log))
    assert log.fault() == (position, "wrongly_withheld")


def test_a_secret_cannot_be_withheld_in_another_rounds_name(cards):
    other = cards.salon.table("fourteen", 2).enter_all().deal()
    position = next(event.position for event in other.salon.events if event.secret and event.stream == other.id)
    log = Log(cards.salon)
    log.edit(position, round=cards.round.id)
    assert log.fault() == (position, "wrongly_withheld")


def test_coin_hidden_among_live_secrets_cannot_be_spent(cards):
    salon = cards.salon
    player = salon.player(coins=0)
    (gift,) = salon.do(MANAGER, player, GiftGiven(500))
    (spent,) = salon.do(CASHIER, player, CashedOut(500))
    log = Log(salon)
    log.withhold(gift.position, cards.round.id)
    assert log.fault() == (spent.position, "refused")


def test_coin_hidden_among_live_secrets_shows_in_the_days_figures(cards):
    (gift,) = cards.salon.do(MANAGER, cards.players[1], GiftGiven(500))
    cards.salon.close_day()
    log = Log(cards.salon)
    log.withhold(gift.position, cards.round.id)
    assert log.fault() == (len(log), "wrong_event")


def test_a_withheld_round_moves_no_coin(cards):
    log = Log(cards.salon)
    position = log.edit(open_move(log), transfers=[{"from": f"stakes:{cards.id}", "to": "vault", "amount": 1}])
    assert log.fault() == (position, "wrong_event")


@pytest.mark.parametrize("actor", [DEALER, "tok_unknown", "timer"])
def test_only_its_players_move_in_a_withheld_round(cards, actor):
    log = Log(cards.salon)
    position = log.edit(open_move(log), actor=actor)
    assert log.fault() == (position, "refused")
