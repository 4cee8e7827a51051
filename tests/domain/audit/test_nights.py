"""Nights in which staff use every control at random, while games with and without secrets go on."""

import contextlib
import functools
from random import Random

import pytest

from bryony_domain.core.decision import RULES
from bryony_domain.core.times import later
from bryony_domain.house import (
    approvals,
    cage,
    day,
    founding,
    guest_records,
    guests,
    limits,
    reversals,
    sign_in,
    tokens,
)
from bryony_domain.house.upgrades import VersionsRaised
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables import banks, clocks, pit, witnesses
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.round_events import RoundVoided
from bryony_domain.tables.table import SeatFreed, SeatTaken
from bryony_domain.tables.timers import deadline
from tests.domain.audit.back_office import back_office
from tests.forgery import Log, judge
from tests.salon import CASHIER, CLIENT, MANAGER, OWNER, Salon


class Night:
    def __init__(self, seed):
        self.random, self.salon = Random(seed), Salon(seed)
        salon = self.salon
        self.wheel = salon.table("roulette", 2, chance="recorded", move_seconds=9)
        self.tables = [self.wheel, salon.table("fourteen", 2, auto_deal=True), salon.table("liars_dice", 2)]
        self.tables.append(salon.table("roulette", 1, idle_rounds=3))

    def step(self):
        self.salon.wait(self.random.choice([0, 1, 1, 1, 900]))
        with contextlib.suppress(Rejection):
            (self.control if self.random.random() < 0.3 else self.play)(self.random.choice(self.tables))

    def play(self, table):
        salon, random = self.salon, self.random
        if table.id not in salon.books.rounds:
            salon.do(MANAGER, table.id, pit.TableReopened(10**6))
        elif table.record.status == "paused" and random.random() < 0.5:
            salon.do(MANAGER, table.id, pit.TableResumed())
        elif absent := [player for player in table.players.values() if not table.record.seat_of(player)]:
            table.sit(absent[0])  # The lowest free seat, and so their own.
        elif deadline(table.round) and random.random() < 0.1:
            table.time_out()
        elif table.round.phase == "betting":
            if waiting := [seat for seat in table.players if seat not in table.round.players]:
                red = {"type": "bet", "kind": "red", "amount": 10}
                moves = [red] if table.round.game.id == "roulette" else table.view(waiting[0])["moves"]
                for move in moves[:1]:
                    table.move(waiting[0], move)
            else:
                table.deal()
        elif table.round.to_move:
            seat = table.round.to_move[0]
            table.move(seat, random.choice(table.view(seat)["moves"][:3]))
        else:
            table.record_throw(random.choice([0, 0, 1, 2]))

    def control(self, table):
        salon, random = self.salon, self.random
        player, amount = random.choice(list(table.players.values())), random.randint(1, 100)
        waiting = salon.books.every(approvals.Approval)
        approval = random.choice(waiting).id if waiting else "apr_0"
        cage_event = random.choice([event for event in salon.events if event.type.startswith("cage.")])
        token = f"tok_{len(salon.events)}"
        choices = [
            lambda: salon.do(OWNER, "house", approvals.ThresholdSet(random.choice([None, 1, 50]))),
            lambda: salon.do(OWNER, "house", approvals.ApprovalGranted(approval)),
            lambda: salon.do(OWNER, "house", approvals.ApprovalDeclined(approval)),
            lambda: salon.do(MANAGER, player, random.choice([cage.GiftGiven, cage.CashedOut, cage.BoughtIn])(amount)),
            lambda: salon.do(MANAGER, cage_event.stream, reversals.reversal_of(cage_event)),
            lambda: salon.do(MANAGER, "house", guests.GuestsToppedUp(1000, reset=random.random() < 0.5)),
            lambda: salon.do(MANAGER, salon.player(coins=0), guest_records.PlayerErased()),
            lambda: salon.do(CASHIER, player, limits.LimitsSet({"loss": 500})),
            lambda: salon.do(CASHIER, salon.player(), limits.SelfExcluded(1)),
            lambda: [salon.do(MANAGER, player, fact) for fact in (limits.Barred(), limits.Unbarred())],
            lambda: salon.do(CASHIER, token, sign_in.CodeIssued(player, 5)),
            lambda: [salon.do(OWNER, token, fact) for fact in (tokens.TokenIssued("dealer"), tokens.TokenRevoked())],
            lambda: salon.do(CASHIER, "house", day.CashCounted(salon.close_day().day, amount)),
            lambda: salon.do(MANAGER, "house", founding.CutOffChanged("UTC", 6, later(salon.at, 3600))),
            lambda: salon.do(MANAGER, "house", random.choice([clocks.ClocksStopped, clocks.ClocksStarted])()),
            lambda: salon.do(MANAGER, table.id, random.choice([banks.Filled(amount), banks.Credited(amount, "bank")])),
            lambda: salon.do(MANAGER, table.id, random.choice([pit.TablePaused, pit.TableClosing, pit.TableResumed])()),
            lambda: salon.do(MANAGER, table.id, pit.TableChanged({"move_seconds": amount})),
            lambda: [salon.do(MANAGER, "house", pit.GameSwitched("fourteen", on)) for on in (False, True)],
            lambda: salon.do(MANAGER, table.id, RoundVoided("staff")),
            lambda: [salon.do(CLIENT, table.id, fact(player)) for fact in (SeatFreed, SeatTaken)],
            self.correct,
            self.correct,
        ]
        random.choice(choices)()

    def correct(self):
        events = [event for event in self.salon.events if event.stream == self.wheel.id]
        settled = [event.round for event in events if event.type == "round.settled"][-3:]
        if played := [restate([event for event in events if event.round == round]) for round in settled]:
            wrong = self.random.choice(played)
            sequel = next((later for later in played if later.prisoners_from == wrong.round), None)
            self.salon.do(MANAGER, self.wheel.id, RoundCorrected((self.random.randrange(3),), wrong, sequel))


@functools.cache
def night(seed):
    """The salon at the night's end, and its export at several moments."""
    played, exports = Night(seed), []
    for _ in range(6):
        for _ in range(150):
            played.step()
        exports.append(Log(played.salon).export())
    witnessed_spin(played.salon)
    back_office(played.salon)
    return played.salon, [*exports, Log(played.salon).export()]


def witnessed_spin(salon):
    witness = salon.appoint()
    table = salon.table("roulette", 1, witness=witness)
    table.move(1, {"type": "bet", "kind": "straight", "numbers": [5], "amount": 1}).deal().witnessed()
    salon.do(OWNER, witness, witnesses.WitnessTokenReplaced("tok_spare"))
    salon.do(MANAGER, table.id, pit.TableChanged({}, witness=None))
    salon.do(OWNER, witness, witnesses.WitnessDismissed())


SEEDS = range(3)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_honest_night_is_sound_at_any_moment(seed):
    for export in night(seed)[1]:
        verdict = judge(export)
        assert (verdict.problem, verdict.checked.respelled) == (None, 0)


def test_the_nights_use_every_control():
    used = {type(event.data) for seed in SEEDS for event in night(seed)[0].events}
    assert set(RULES) - used <= {sign_in.CodeRedeemed, VersionsRaised}
    assert {"round.resettled", "round.prisoners_freed"} <= {e.type for seed in SEEDS for e in night(seed)[0].events}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_ended_round_has_a_sound_receipt_with_its_results_as_they_stand(seed):
    salon, _ = night(seed)
    log, results = Log(salon), {}
    for event in salon.events:
        if event.type in ("round.settled", "round.voided"):
            results[event.round] = event.data.results
        elif event.type == "round.resettled":
            results[event.round] = event.data.entered.results if event.data.entered else ()
    for round, due in results.items():
        verdict = judge(log.receipt(round))
        assert (verdict.problem, verdict.results) == (None, due)


def test_one_more_coin_in_any_kind_of_event_is_caught_at_its_position():
    salon, _ = night(0)
    for position in {event.type: event.position for event in reversed(salon.events) if event.transfers}.values():
        log = Log(salon)
        del log.lines[position + 50 :]
        first, *others = log[position]["transfers"]
        log.edit(position, transfers=[first | {"amount": first["amount"] + 1}, *others])
        assert log.fault() == (position, "wrong_event")


def test_a_reversal_of_more_than_the_original_is_caught():
    salon = Salon()
    player = salon.player(10)
    bought = len(salon.events)
    salon.do(MANAGER, player, cage.GiftGiven(90))
    salon.do(MANAGER, player, reversals.Reversed(bought, "cage.bought_in", 100))
    assert Log(salon).fault() == (len(salon.events), "misquoted")


def test_a_correction_of_bets_that_were_never_made_is_caught():
    def spin(amount):
        table = Salon().table("roulette", 1, chance="recorded")
        return table.move(1, {"type": "bet", "kind": "red", "amount": amount}).deal().record_throw(2)

    table, invented = spin(1), restate([event for event in spin(500).salon.events if event.round == "rnd_1"])
    corrected, *_ = table.salon.do(MANAGER, table.id, RoundCorrected((1,), invented))
    log = Log(table.salon)
    assert log.fault() == (corrected.position, "misquoted")
    assert judge(log.receipt("rnd_1")).problem.position == corrected.position


def test_a_manager_cannot_approve_their_own_request():
    salon = Salon()
    salon.do(OWNER, "house", approvals.ThresholdSet(10))
    (asked,) = salon.do(MANAGER, salon.player(), cage.GiftGiven(11))
    granted, given = salon.do(OWNER, "house", approvals.ApprovalGranted(approvals.approval_id(asked.position)))
    log = Log(salon)
    for event in (granted, given):
        log.edit(event.position, actor=MANAGER)
    assert log.fault() == (granted.position, "refused")
    log.lines[asked.position - 1 :] = log.lines[-1:]
    log.renumber()
    assert log.fault() == (asked.position, "wrong_event")
