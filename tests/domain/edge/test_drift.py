from math import exp
from random import Random

import pytest

from bryony_domain.edge.drift import PLAYER_ODDS, TABLE_ODDS, CoinFlow, Luck


def bet(luck, stake, covers, won, odds=TABLE_ODDS):
    """One bet on so many pockets of a wheel, paid at 36 for `covers`."""
    chance, returned = covers / 37, stake * 36 / covers
    luck.add(returned * (chance - won), returned**2 * chance * (1 - chance), odds, "now")


def test_the_inequality_that_bounds_luck_holds():
    assert all(exp(y - y * y / 6) <= 1 + y + y * y / 3 + 1e-12 for y in (n / 100 for n in range(-5_000, 5_000)))


@pytest.mark.parametrize("small_bets_before", [0, 500])
def test_a_lucky_straight_up_win_does_not_cry_wolf_though_it_is_six_sigmas(small_bets_before):
    luck = Luck()
    for spin in range(small_bets_before):
        bet(luck, 1, 18, won=spin % 2)
    bet(luck, 10**12, 1, won=True)
    assert luck.since is None


@pytest.mark.parametrize("covers", [1, 18])
def test_fair_play_watched_after_every_spin_stays_within_its_bound(covers):
    """At odds of 20, so that a few hundred lives can tell. Players double after a loss, as players do."""
    raised = 0
    for seed in range(400):
        random, luck, stake = Random(seed), Luck(), 1
        for _ in range(500):
            won = random.randrange(37) < covers
            bet(luck, stake, covers, won, odds=20)
            stake = 1 if won else min(2 * stake, 1024)
            if luck.since:
                raised += 1
                break
    assert raised <= 400 / 20


@pytest.mark.parametrize(
    ("covers", "wins", "spins"), [(18, 1, 30), (1, 1, 10), (18, 0.6, 1_500), (1, 0.1, 1_500), (18, 0.35, 1_500)]
)
@pytest.mark.parametrize("stake", [1, 10**9])
def test_winning_or_losing_too_often_is_flagged_at_any_stake(covers, wins, spins, stake):
    random, luck = Random(1), Luck()
    for _ in range(spins):
        bet(luck, stake, covers, random.random() < wins, PLAYER_ODDS)
    assert luck.since


def flagged(coins):
    flow = CoinFlow()
    return any(flow.add(each, "now") or flow.since for each in coins)


@pytest.mark.parametrize("sign", [1, -1])
def test_losing_every_round_to_one_player_is_flagged_after_25_rounds_and_not_after_10(sign):
    assert flagged([5 * sign] * 25)
    assert not flagged([5 * sign] * 10)


def test_winning_the_small_pots_does_not_hide_throwing_the_large_ones():
    assert flagged([-1, 100] * 40)


def test_one_great_loss_is_not_steady():
    assert not flagged([1, -1] * 20 + [10**12])


@pytest.mark.parametrize("wins", [0.5, 0.55])
def test_equal_players_and_a_slightly_better_one_are_left_alone(wins):
    randoms = map(Random, range(100))
    assert not any(flagged(random.choices((3, -3), (wins, 1 - wins), k=1_000)) for random in randoms)
