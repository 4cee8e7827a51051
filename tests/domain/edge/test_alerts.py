from bryony_domain.edge.alerts import alerts
from bryony_domain.tables.banks import Credited, Filled
from tests.domain.edge.nights import play_out, projection_of, spin
from tests.salon import MANAGER, Salon


def standing(salon, kind=None):
    raised = {subject: monitor for subject, monitor in projection_of(salon).monitors.items() if monitor.raised}
    return [alert for alert in alerts(raised, salon.books.rounds, salon.at) if kind in (None, alert.kind)]


def test_an_ordinary_night_with_a_long_shot_in_it_raises_nothing():
    salon = Salon()
    table = salon.table("roulette", 1)
    for pocket in range(17, 37):
        spin(table, pocket, (1, "straight", 10, 17))
    salon.wait(3_600)
    assert standing(salon) == []


def test_a_wheel_that_always_pays_one_player_accuses_the_wheel_the_table_and_the_player():
    salon = Salon()
    table = salon.table("roulette", 1)
    for _ in range(12):
        spin(table, 17, (1, "straight", 10, 17))
    bias, player, luck = standing(salon)
    assert (bias.kind, bias.table) == ("bias", table.id)
    assert "17 came up 12 times in the last 12, where 0.3 were due" in bias.detail
    assert (luck.kind, luck.table) == ("table_luck", table.id)
    assert "4,203 less than expected over 12 rounds" in luck.detail  # 12 × (350 + 10/37)
    assert (player.kind, player.table, player.players) == ("player_luck", None, (table.players[1],))


def test_voiding_every_zero_does_not_hide_a_wheel_that_favours_it():
    salon = Salon()
    table = salon.table("roulette", 1)
    for _ in range(12):
        spin(table, 0, (1, "red", 10)).void()
    assert [alert.kind for alert in standing(salon)] == ["bias"]


def test_resigning_game_after_game_to_one_player_is_a_steady_loss():
    salon = Salon()
    table = salon.table("merelon", 2, stake=10)
    for _ in range(25):
        table.enter_all().deal()
        if table.round.to_move == (1,):
            table.move(1, table.view(1)["moves"][0])
        table.move(2, {"type": "resign"})
    (alert,) = standing(salon)
    assert (alert.kind, alert.table, alert.players) == ("steady_loss", table.id, (table.players[2], table.players[1]))
    assert "has lost 250" in alert.detail


def test_players_who_win_in_turn_are_left_alone():
    salon = Salon()
    table = salon.table("whiras_luck", 4, stake=10, coins=10**4)
    for _ in range(100):
        play_out(table)
    assert standing(salon) == []


def test_a_table_is_stalled_once_coin_has_waited_ten_minutes_and_until_it_moves():
    salon = Salon()
    table = salon.table("roulette", 1, chance="recorded")
    table.move(1, {"type": "bet", "kind": "red", "amount": 10}).deal()
    salon.wait(599)
    assert standing(salon) == []
    salon.wait(1)
    (alert,) = standing(salon)
    assert (alert.kind, alert.table) == ("stalled", table.id)
    assert "the dealer to record a throw" in alert.detail
    table.record_throw(3)
    assert standing(salon) == []


def test_a_table_with_a_long_timer_is_not_stalled_while_that_runs():
    salon = Salon()
    table = salon.table("merelon", 2, move_seconds=3_600).enter_all().deal()
    salon.wait(3_600)
    assert standing(salon) == []
    salon.wait(600)
    assert [alert.players for alert in standing(salon)] == [(table.players[table.round.to_move[0]],)]


def test_a_bank_is_low_at_a_quarter_of_what_it_was_left_with_and_until_it_is_filled():
    salon = Salon()
    table = spin(salon.table("roulette", 1, bank=1_000), 1, (1, "red", 749))
    assert standing(salon) == []
    spin(table, 1, (1, "red", 1))
    assert [alert.detail for alert in standing(salon)] == ["The bank holds 250 of the 1,000 it was left with."]
    salon.do(MANAGER, table.id, Filled(100))
    assert standing(salon) == []


def test_a_bank_that_cannot_cover_the_least_bet_is_low_and_a_table_that_needs_none_is_not():
    salon = Salon()
    salon.table("merelon", bank=0)
    table = salon.table("roulette", bank=350, min_bet=10)
    assert standing(salon) == []
    salon.do(MANAGER, table.id, Credited(1, "bank"))
    assert [(alert.kind, alert.table) for alert in standing(salon)] == [("low_bank", table.id)]
