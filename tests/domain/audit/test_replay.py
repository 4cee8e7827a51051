"""Logs that a crooked house has forged and then signed with its real key. Each is caught at its position."""

import json

import pytest

from bryony_domain.core.times import later
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.cage import GiftGiven
from bryony_domain.house.tokens import TokenRevoked
from bryony_domain.tables.draws import KeyedChance
from tests.forgery import Log, open_tables, play, play_out
from tests.salon import CASHIER, DEALER, MANAGER, OWNER, Salon


def bet(kind, amount=10):
    return {"type": "bet", "kind": kind, "amount": amount}


@pytest.fixture
def salon():
    return Salon()


@pytest.fixture
def wheel(salon):
    """One spin has been played, which one of two players won."""
    table = salon.table("roulette", 2).move(1, bet("red"), seed="mine").move(2, bet("black")).deal()
    assert sorted(table.nets) == [-10, 10]
    return table


@pytest.fixture
def log(wheel):
    return Log(wheel.salon)


# Honest logs


def test_an_honest_night_of_every_game_is_sound(salon):
    tables = open_tables(salon)
    play(tables, 20)
    for table in tables:
        play_out(table, most=3000)
    assert {event.data.game for event in salon.events if event.type == "round.settled"} == set(GAMES)
    verdict = Log(salon).verdict()
    assert verdict.problem is None and verdict.sound and verdict.as_signed
    ends = [event for event in salon.events if event.type in ("round.settled", "round.voided")]
    draws = [event for event in salon.events if event.type.startswith("draw.")]
    assert (verdict.checked.events, verdict.checked.rounds) == (len(salon.events), len(ends))
    assert (verdict.checked.draws, verdict.checked.respelled) == (len(draws), 0)
    assert {round.game for round in verdict.unchecked.live_rounds} == set(GAMES)


def test_recorded_throws_are_counted_as_the_dealers_word(salon):
    salon.table("roulette", 1, chance="recorded").move(1, bet("red")).deal().record_throw(7)
    verdict = Log(salon).verdict()
    assert (verdict.sound, verdict.unchecked.recorded_throws, verdict.checked.draws) == (True, 1, 0)


def test_a_void_after_a_draw_is_sound_but_is_pointed_out(salon):
    salon.table("fourteen", 2).enter_all().void().enter_all().deal().void()
    verdict = Log(salon).verdict()
    assert (verdict.sound, verdict.unchecked.voids_after_a_draw) == (True, 1)


def test_spacing_escapes_and_the_order_of_keys_change_nothing_but_are_counted(log):
    log[8] = json.dumps(log[8], sort_keys=True).replace("vault", "\\u0076ault").encode()
    verdict = log.verdict()
    assert (verdict.sound, verdict.checked.respelled) == (True, 1)


# Payouts and draws


def test_a_short_payout_is_caught(log):
    position = log.find("round.settled")
    (paid,) = log[position]["transfers"]
    kept = {"from": paid["from"], "to": "vault", "amount": 1}
    log.edit(position, transfers=[paid | {"amount": 19}, kept])
    assert log.fault() == (position, "wrong_event")
    assert "`transfers[0].amount` is 19, where the rules give 20" in log.verdict().problem.detail


def test_a_wrong_winner_is_caught(wheel, log):
    position, (one, two) = log.find("round.settled"), wheel.players.values()
    log[position] = (
        log.lines[position - 1]
        .replace(one.encode(), b"?")
        .replace(two.encode(), one.encode())
        .replace(b"?", two.encode())
    )
    assert log.fault() == (position, "wrong_event")


def test_another_pocket_is_caught_though_it_was_paid_correctly(wheel):
    (true,) = wheel.told("draw.thrown")[0].faces
    salon = Salon()
    table = salon.table("roulette", 2).move(1, bet("red"), seed="mine").move(2, bet("black"))
    table.load([true % 36 + 1]).deal()
    log = Log(salon)
    assert log.fault() == (log.find("draw.thrown"), "wrong_draw")
    assert f"gives [{true}]" in log.verdict().problem.detail


@pytest.mark.parametrize("pocket", [0, 1, 2])
def test_another_pocket_is_blamed_rather_than_the_payout_that_no_longer_fits(log, pocket):
    assert log[log.find("draw.thrown")]["data"]["faces"] != [pocket]
    position = log.edit_data(log.find("draw.thrown"), faces=[pocket])
    assert log.fault() == (position, "wrong_draw")


@pytest.mark.parametrize("faces", [[37], [], [1, 1]])
def test_a_pocket_that_the_wheel_lacks_is_caught(log, faces):
    position = log.edit_data(log.find("draw.thrown"), faces=faces)
    assert log.fault() == (position, "wrong_chance")


def test_a_stacked_deck_is_caught_though_it_was_dealt_correctly(salon):
    table = salon.table("fourteen", 2)
    play_out(table.stack(*GAMES["fourteen"].deck.ids[:4]))
    log = Log(salon)
    assert log.fault() == (log.find("draw.shuffled", 0), "wrong_draw")


def test_a_stacked_deck_is_blamed_rather_than_the_deal_that_no_longer_fits(salon):
    play_out(salon.table("fourteen", 2))
    log = Log(salon)
    position = log.find("draw.shuffled", 0)
    log.edit_data(position, cards=log[position]["data"]["cards"][::-1])
    assert log.fault() == (position, "wrong_draw")


def test_the_first_false_draw_is_named_though_its_seed_is_shown_last(salon):
    cards = salon.table("fourteen", 2).stack(*GAMES["fourteen"].deck.ids[:4]).enter_all().deal()
    for pocket in (1, 2):
        salon.table("roulette", 1).move(1, bet("red")).load([pocket]).deal()
    cards.void()
    log = Log(salon)
    assert log.fault() == (log.find("draw.shuffled"), "wrong_draw")


def test_a_players_seed_cannot_be_left_out_of_the_draw(salon):
    play_out(salon.table("fourteen", 2).move(1, {"type": "bet", "amount": 1}, seed="mine"))
    log = Log(salon)
    log.edit_data(log.find("fourteen.bet_placed", 0), seed="not mine")
    assert log.fault() == (log.find("draw.shuffled", 0), "wrong_draw")


@pytest.mark.parametrize("change", [lambda seed: "0" * 64, str.upper, lambda seed: ""])
def test_a_seed_that_is_not_the_one_committed_to_is_caught(log, change):
    position = log.find("round.settled")
    log.edit_data(position, seed=change(log[position]["data"]["seed"]))
    assert log.fault() == (position, "wrong_chance")


def test_a_blind_that_does_not_come_from_the_seed_is_caught(salon):
    play_out(salon.table("fourteen", 2))
    log = Log(salon)
    position = log.edit_data(log.find("draw.shuffled", 0), blind="0" * 32)
    assert log.fault() == (position, "wrong_blind")


@pytest.mark.parametrize(("fresh", "what"), [(("rnd_new", f"{1:032x}"), "commitment"), (("rnd_1", f"{99:032x}"), "id")])
def test_a_round_cannot_reuse_a_seed_that_everyone_has_seen_or_an_id(wheel, fresh, what):
    wheel.salon.chance = KeyedChance(b"key 0", lambda: fresh)
    log = Log(wheel.void().salon)
    assert log.fault() == (log.find("round.opened"), "reused_round")
    assert f"the {what} of the one that opened at {log.find('round.opened', 0)}" in log.verdict().problem.detail


# Moves


def test_a_bet_after_the_close_is_caught(salon):
    table = salon.table("fourteen", 2).enter_all().deal()
    late = len(salon.events) + 1
    log = Log(table.void().salon)
    log.insert(late, log[log.find("fourteen.bet_placed")])
    position, _ = log.fault()
    assert position == late and "betting_closed" in log.verdict().problem.detail


@pytest.mark.parametrize("before", ["draw.thrown", "round.settled", "round.opened", None])
def test_a_bet_cannot_be_slipped_into_a_spin_or_after_its_seed(log, before):
    position = log.insert(log.find(before) if before else len(log) + 1, log[log.find("roulette.bet_placed")])
    assert log.fault() == (position, "wrong_event")


def test_an_illegal_move_is_caught(salon):
    table = salon.table("fourteen", 2).enter_all().deal()
    log = Log(table.move(table.round.to_move[0], {"type": "draw"}).void().salon)
    position = next(n for n in range(1, len(log)) if log[n]["data"].get("move") == {"type": "draw"})
    log.edit(log.edit_data(position, move={"type": "call"}), type="fourteen.called")
    assert log.fault() == (position, "refused")
    assert "too_early_to_call" in log.verdict().problem.detail


def test_a_move_of_another_game_is_caught(log):
    position = log.edit_data(log.find("roulette.bet_placed"), move={"type": "bet", "amount": 10})
    log.edit(position, type="fourteen.bet_placed")
    assert log.fault() == (position, "refused")


@pytest.fixture
def timed_out(salon):
    """A log in which the timer has chosen for a player after zero, and the position of that move."""
    table = salon.table("roulette", 1, chance="recorded", move_seconds=30).move(1, bet("red")).deal().record_throw(0)
    log = Log(table.time_out().salon)
    assert log.verdict().sound
    return log, log.find("roulette.reclaimed")


def test_an_automatic_move_before_its_deadline_is_caught(timed_out):
    log, position = timed_out
    log.edit(position, at=later(log[position]["at"], -0.000001))
    assert log.fault() == (position, "refused")


def test_an_automatic_move_that_is_not_the_default_is_caught(timed_out):
    log, position = timed_out
    log.edit(log.edit_data(position, move={"type": "imprison", "kind": "red"}), type="roulette.imprisoned")
    assert log.fault() == (position, "wrong_event")


def test_staff_cannot_pass_a_move_off_as_automatic(timed_out):
    log, position = timed_out
    log.edit(position, actor=MANAGER)
    assert log.fault() == (position, "wrong_event")


# Roles and coin


def test_a_gift_by_a_dealer_is_caught(salon):
    salon.do(MANAGER, salon.player(), GiftGiven(5))
    log = Log(salon)
    position = log.edit(len(log), actor=DEALER)
    assert log.fault() == (position, "refused")
    assert "The role dealer may not" in log.verdict().problem.detail


def test_a_revoked_token_can_do_nothing(salon):
    player = salon.player()
    salon.do(OWNER, CASHIER, TokenRevoked())
    log = Log(salon)
    position = log.insert(len(log) + 1, log[log.find("cage.bought_in")] | {"stream": player})
    assert log.fault() == (position, "refused")


def test_an_overdrawn_account_is_caught(log):
    position = log.find("cage.bought_in")
    (transfer,) = log[position]["transfers"]
    log.edit(log.edit_data(position, amount=9), transfers=[transfer | {"amount": 9}])
    assert log.fault() == (log.find("roulette.bet_placed"), "refused")


def test_an_event_cannot_carry_coin_that_the_rules_do_not_move(log):
    position = log.edit(log.find("table.seat_taken"), transfers=[{"from": "vault", "to": "player:ply_2", "amount": 1}])
    assert log.fault() == (position, "wrong_event")


def test_a_wrong_figure_for_a_day_is_caught(wheel):
    wheel.salon.close_day()
    log = Log(wheel.salon)
    assert log.verdict().days_closed == 1
    position = log.find("day.closed")
    log.edit_data(position, figures=log[position]["data"]["figures"] | {"buy_ins": 1999})
    assert log.fault() == (position, "wrong_event")
    assert "`data.figures.buy_ins` is 1999, where the rules give 2000" in log.verdict().problem.detail


# Order and time


def test_a_dropped_event_is_caught(log):
    position = log.drop(log.find("roulette.bet_placed"))
    assert log.fault() == (position, "out_of_sequence")


def test_a_missing_consequence_is_caught_though_the_rest_are_numbered_again(log):
    position = log.drop(log.find("round.settled"))
    log.renumber()
    assert log.fault() == (position, "wrong_event")


def test_reordered_events_are_caught_with_or_without_new_numbers(log):
    position = log.find("round.started")
    log[position], log[position + 1] = log[position + 1], log[position]
    assert log.fault() == (position, "out_of_sequence")
    log.renumber()
    assert log.fault() == (position, "refused")


def test_a_checkpoint_cannot_fall_within_a_command(log):
    position = log.drop(len(log))
    assert log.fault() == (position, "unfinished")


@pytest.mark.parametrize("field", ["at", "actor"])
def test_a_command_cannot_be_cut_in_two(log, field):
    position = log.find("round.settled")
    log.edit(position, **{field: {"at": later(log[position]["at"], 1), "actor": MANAGER}[field]})
    assert log.fault() == (position, "wrong_event")


def test_a_consequence_cannot_stand_alone(log):
    position = log.insert(len(log) + 1, log[log.find("round.settled")])
    assert log.fault() == (position, "refused")


@pytest.mark.parametrize(
    "at", ["2026-12-21T19:59:59.999999Z", "2026-12-21T20:00:61.000000Z", "2026-12-21T21:00:00Z", ""]
)
def test_time_cannot_go_back_or_be_written_otherwise(log, at):
    position = log.edit(log.find("roulette.bet_placed"), at=at)
    assert log.fault() == (position, "wrong_time")


def test_a_log_begins_with_its_house(log):
    log.drop(1)
    log.renumber()
    assert log.fault() == (1, "wrong_event")


@pytest.mark.parametrize(
    ("honest", "forged"),
    [
        (b'"actor"', b'"actor":"tok_dealer","actor"'),
        (b'"amount":10}]', b'"amount":99,"\\u0061mount":10}]'),
        (b'"amount":10}]', b'"amount":10.0}]'),
        (b'"seat":2', b'"seat":' + b"[" * 100_000),
        (b'"seat":2', b'"seat":' + b"2" * 5000),
        (b"black", b"bl\xffck"),
        (b"}]}", b"}]}{}"),
    ],
    ids=range(7),
)
def test_a_line_that_readers_could_read_differently_is_caught(log, honest, forged):
    position = log.find("roulette.bet_placed")
    log[position] = log.lines[position - 1].replace(honest, forged, 1)
    assert log.fault() == (position, "unreadable")


# Versions
