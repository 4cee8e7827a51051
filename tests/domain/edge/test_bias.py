from collections import Counter
from itertools import combinations_with_replacement
from math import exp, factorial, log, prod
from random import Random

import pytest

from bryony_domain.edge.bias import Bias, evidence


def fresh(faces):
    return Bias(tuple(range(faces)), [0] * faces)


def first_face_at(chance, faces):
    return [chance] + [(1 - chance) / (faces - 1)] * (faces - 1)


def flagged_within(draws, weights, seed, bias=None):
    """Looking only after every 50th draw can miss an alarm, but never make one."""
    random, bias = Random(seed), bias or fresh(len(weights))
    for _ in range(draws // 50):
        bias.count(random.choices(bias.faces, weights, k=50), "now")
        if bias.since:
            return True
    return False


def test_a_wheel_with_one_pocket_at_1_in_25_is_flagged_within_10_000_spins():
    assert sum(flagged_within(10_000, first_face_at(1 / 25, 37), seed) for seed in range(100)) >= 95


def test_dice_with_one_face_at_0_144_are_flagged_within_10_000_dice():
    assert sum(flagged_within(10_000, first_face_at(0.144, 6), seed) for seed in range(300)) >= 285


@pytest.mark.parametrize(
    "weights",
    [first_face_at(0.19, 6), first_face_at(0, 37), [1.15] * 18 + [0.85] * 19, [0.1, 0.4, 0.4, 0.1]],
    ids=["a heavy face", "a blocked pocket", "a wheel that is not level", "a real talus"],
)
def test_other_faults_are_flagged_too(weights):
    assert all(flagged_within(20_000, weights, seed) for seed in range(5))


@pytest.mark.parametrize(("faces", "draws"), [(37, 1), (37, 3), (6, 1), (6, 12), (4, 30), (2, 150)])
def test_the_fortune_of_a_wager_against_a_fair_die_is_at_most_one_on_average(faces, draws):
    mean = 0
    for seen in combinations_with_replacement(range(faces), draws):
        counts = Counter(seen)
        ways = factorial(draws) // prod(map(factorial, counts.values()))
        mean += ways / faces**draws * exp(evidence([counts[face] for face in range(faces)]))
    assert mean <= 1 + 1e-9


@pytest.mark.parametrize("faces", [37, 6])
def test_at_most_1_fair_table_in_1_000_is_ever_flagged(faces):
    """Looks grow sparser as a table ages, since its evidence moves more slowly. The fortune's bound holds at any level."""
    flagged = reached_20 = 0
    for seed in range(1_000):
        random, bias, most = Random(seed), fresh(faces), 0
        for draws in (5, 10, 20, 40, 75, 150, 300, 400, 500, 500, 1_000, 1_000):
            bias.count(random.choices(bias.faces, k=draws), "now")
            most = max(most, evidence(bias.counts))
            if bias.since:
                flagged += 1
                break
        reached_20 += most >= log(20)
    assert flagged <= 1
    assert reached_20 <= 1_000 / 20


def test_a_long_honest_past_does_not_hide_a_wheel_that_goes_wrong():
    def old_wheel():
        return Bias(tuple(range(37)), [27_000] * 37)

    assert all(flagged_within(30_000, first_face_at(1 / 25, 37), seed, old_wheel()) for seed in range(5))
    assert not flagged_within(50_000, [1] * 37, 0, old_wheel())


def test_one_pocket_ten_times_running_is_flagged_and_three_times_is_not():
    bias = fresh(37)
    bias.count([17] * 3, "early")
    assert bias.since is None
    bias.count([17] * 7, "later")
    assert bias.since == "later"


def test_an_alarm_outlasts_a_few_ordinary_spins_but_not_a_long_run_of_them():
    bias = fresh(37)
    bias.count([17] * 10, "then")
    bias.count(range(8), "now")
    assert bias.since == "then"
    bias.count(list(range(37)) * 20, "now")
    assert bias.since is None


def test_an_alarm_that_a_mistyped_throw_raised_goes_with_its_correction():
    bias = fresh(37)
    while not bias.since:
        bias.count([17], "then")
    spins = sum(bias.counts)
    bias.correct([17], [7], "now")
    assert (bias.since, bias.counts[17], bias.counts[7]) == (None, spins - 1, 1)


def test_a_dealer_who_enters_fair_dice_from_the_highest_down_raises_nothing():
    random, bias = Random(0), fresh(6)
    for _ in range(1_000):
        bias.count(sorted(random.choices(bias.faces, k=3), reverse=True), "now")
        assert bias.since is None
