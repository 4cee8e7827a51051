from random import Random

import msgspec
import pytest

from bryony_domain.audit.steps import recompute, seen, steps
from bryony_domain.games.catalogue import GAMES
from tests.forgery import open_tables, play_a_step, play_out
from tests.salon import Salon

RED = {"type": "bet", "kind": "red", "amount": 10}


def events_of(salon, round):
    return [event for event in salon.events if event.round == round]


@pytest.mark.parametrize("game", GAMES)
def test_each_step_shows_what_each_seat_saw_at_the_time(game):
    salon, random = Salon(), Random(0)
    (table,) = open_tables(salon, [game])
    round, at_the_time = table.round.id, {}
    for _ in range(15):
        play_a_step(table, random)
        if table.round.id != round:
            break
        at_the_time[len(salon.events)] = {seat: table.view(seat) for seat in (None, *table.players)}
    events = events_of(salon, round)
    walked = {step.events[-1].position: step for step in steps(events)}
    assert [event for step in walked.values() for event in step.events] == events
    for position, views in at_the_time.items():
        for seat, saw in views.items():
            again = seen(table.record, events[0].data, walked[position], table.players.get(seat))
            assert msgspec.json.decode(msgspec.json.encode(again)) == saw | {"position": position}


def test_a_spin_is_stepped_from_its_opening_to_its_settlement():
    table = Salon().table("roulette", 1).move(1, RED).load([7]).deal()
    events = events_of(table.salon, "rnd_1")
    views = [seen(table.record, events[0].data, step, None) for step in steps(events)]
    assert [view.phase for view in views] == ["betting", "betting", "playing", "playing", "settled"]
    assert [len(view.stakes) for view in views[:2]] == [0, 1]
    assert [view.state.pocket for view in views[2:]] == [None, 7, 7]


@pytest.mark.parametrize("game", GAMES)
def test_every_honest_draw_is_derived_again(game):
    salon = Salon()
    events = events_of(salon, play_out(open_tables(salon, [game])[0], most=20))
    again = recompute(events)
    assert again.seed_matches
    assert [draw.position for draw in again.draws] == [e.position for e in events if e.type.startswith("draw.")]
    assert all(draw.agrees and draw.derived == draw.logged for draw in again.draws)


def test_a_draw_that_the_seed_does_not_give_is_shown_to_disagree():
    honest = Salon().table("roulette", 1).move(1, RED, seed="mine").deal()
    (pocket,) = honest.told("draw.thrown")[0].faces
    crooked = Salon().table("roulette", 1).move(1, RED, seed="mine").load([pocket % 36 + 1]).deal()
    again = recompute(events_of(crooked.salon, "rnd_1"))
    assert (again.player_seeds, again.draws[0].derived, again.draws[0].agrees) == (["mine"], [pocket], False)


def test_a_recorded_throw_is_not_derived():
    table = Salon().table("roulette", 1, chance="recorded").move(1, RED).deal().record_throw(7)
    (draw,) = recompute(events_of(table.salon, "rnd_1")).draws
    assert (draw.logged, draw.derived, draw.agrees) == ([7], None, None)
