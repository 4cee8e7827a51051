"""The search for leaks must find even one bit of a secret, by whichever way it gets out."""

from collections import Counter

import pytest

from bryony_domain.games.cards.pack import Pack, TurnedUp
from bryony_domain.games.catalogue import GAMES
from bryony_domain.games.contract import Secret
from bryony_domain.games.liars_dice import LiarsDice
from bryony_domain.ledger.refusals import Invalid
from tests.domain.games.disguises import Leak, search
from tests.domain.games.playthrough import Playthrough, at_random
from tests.domain.games.setups import Setup

CARD_GAMES = [id for id, game in GAMES.items() if game.has_secrets and id != "liars_dice"]


def searched(id):
    game = GAMES[id]
    plays = (Playthrough(Setup(game, game.players[0], {}), seed).play(at_random) for seed in range(8))
    return sum((search(play, tries=10) for play in plays), Counter())


@pytest.fixture
def tamper(monkeypatch):
    """Wrap a method. The wrapper gets the honest result, and then the arguments."""

    def wrap(owner, name, wrapper):
        honest = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: wrapper(honest(*arguments), *arguments))

    return wrap


def odd(state):
    return sum(sum(cup.faces) for cup in state.cups) % 2


def test_one_bit_in_a_players_view_is_found(tamper):
    tamper(LiarsDice, "view", lambda view, _, state, seat: (view, seat and odd(state)))
    with pytest.raises(Leak, match="view depends"):
        searched("liars_dice")


def test_a_leak_to_spectators_late_in_a_hand_is_found(tamper):
    tamper(LiarsDice, "view", lambda view, _, state, seat: (view, seat is None and len(state.bids) > 1 and odd(state)))
    with pytest.raises(Leak, match="seat None's view"):
        searched("liars_dice")


def test_a_leak_through_the_order_of_the_moves_is_found(tamper):
    tamper(LiarsDice, "moves", lambda moves, _, state, seat: list(moves)[:: -1 if odd(state) else 1])
    with pytest.raises(Leak, match="view depends"):
        searched("liars_dice")


def test_a_leak_through_the_words_of_a_refusal_is_found(monkeypatch):
    def check(game, state, seat, move):
        if move not in game.moves(state, seat):
            raise Invalid("illegal_move", "No." if odd(state) else "No!")

    monkeypatch.setattr(LiarsDice, "check", check)
    with pytest.raises(Leak, match="answer"):
        searched("liars_dice")


def test_a_leak_through_the_number_of_withheld_events_is_found(tamper):
    class Whisper(Secret, frozen=True):
        event_type = "liars_dice.whispered"

    def thrown(after, _, state, faces, tell):
        if 6 in faces:
            tell(Whisper())
        return after

    tamper(LiarsDice, "thrown", thrown)
    with pytest.raises(Leak, match="withheld"):
        searched("liars_dice")


def test_a_deal_that_is_also_told_in_public_cannot_be_disguised(tamper):
    def deal(pack, _, each, tell):
        tell(TurnedUp(sum(pack.hands.values(), ())))
        return pack

    assert searched("fourteen")["cards.dealt"]
    tamper(Pack, "deal", deal)
    assert not searched("fourteen")["cards.dealt"]


@pytest.mark.parametrize("id", CARD_GAMES)
def test_one_card_of_another_hand_is_found_in_every_card_game(id, tamper):
    def hand_of(hand, pack, viewer):
        others = (cards for seat, cards in pack.hands.items() if viewer not in (None, seat))
        return hand + next(others, ())[-1:]

    tamper(Pack, "hand_of", hand_of)
    with pytest.raises(Leak, match="view depends"):
        searched(id)
