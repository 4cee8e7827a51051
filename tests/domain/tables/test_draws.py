import pytest

from bryony_domain.tables.draws import Draw, commitment, mix
from tests.salon import Salon, cases, refused


@pytest.mark.parametrize("case", cases("draws"))
def test_the_worked_draws_come_out_exactly(case):
    seed = bytes.fromhex(case["seed"])

    def draw():
        return Draw(seed, mix(case["player_seeds"]), case["draw"])

    assert commitment(seed) == case["commitment"]
    assert draw().below(37) == case["as_spin"]
    assert list(draw().throw((1, 2, 3, 4, 5, 6), 3)) == case["as_three_dice"]
    assert list(draw().throw((1, 3, 4, 6), 4)) == case["as_four_tali"]
    assert list(draw().shuffle(range(24))) == case["as_shuffle_of_0_to_23"]


def test_a_word_that_would_bias_the_draw_is_skipped():
    n = 2**31 + 1  # Every word from n up is skipped: about half of them.
    words, bounded = Draw(bytes(32), mix([]), 0), Draw(bytes(32), mix([]), 0)
    kept = [word for word in (words.below(2**32) for _ in range(40)) if word < n]
    assert 10 < len(kept) < 30
    assert [bounded.below(n) for _ in kept] == kept


def test_a_seed_is_at_most_64_bytes_however_few_its_letters():
    table, bet = Salon().table("roulette", 1), {"type": "bet", "kind": "red", "amount": 1}
    table.move(1, bet, seed="ü" * 32)
    with refused("invalid_request"):
        table.move(1, bet, seed="ü" * 33)
    assert table.round.seeds == ("ü" * 32,)
