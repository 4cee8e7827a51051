"""A provider's calls, repeated, raced and in any order, on two nodes and across restarts, beside a simple model."""

import asyncio
import contextlib
import itertools
import random
from collections import Counter

import pytest

from bryony_domain.tables.wallet import Ref
from tests.outside import Game
from tests.service.web.api.test_cage import assert_sound
from tests.service.web.api.test_outside import close_day

STEPS = 60
COINS = 60


class Model:
    """docs/front-end/providers.md, with no log and no cache. A call gives its answer's balance, or a refusal's code."""

    def __init__(self, balances, acted=(), undone=(), unrecovered=0):
        self.balances, self.acted, self.undone, self.unrecovered = (
            dict(balances),
            dict(acted),
            dict(undone),
            unrecovered,
        )

    def copy(self):
        return Model(self.balances, self.acted, self.undone, self.unrecovered)

    def call(self, what, body):
        return self._roll_back(**body) if what == "rollback" else self._transact(what, body, **body)

    def _transact(self, what, body, ref, player, amount, debit=None):
        if ref in self.acted:
            return self.acted[ref][2] if self.acted[ref][:2] == (what, body) else "ref_reused"
        if ref in self.undone:
            return "rolled_back"
        if debit is not None:
            if self.undone.get(debit, [None])[0] == player:
                return "rolled_back"
            if debit not in self.acted or (self.acted[debit][0], self.acted[debit][1]["player"]) != ("debit", player):
                return "unknown_debit"
        if what == "debit" and amount > self.balances[player]:
            return "insufficient_funds"
        self.balances[player] += -amount if what == "debit" else amount
        self.acted[ref] = what, body, self.balances[player]
        return self.balances[player]

    def _roll_back(self, ref, player):
        if ref in self.undone:
            return self.undone[ref][1] if self.undone[ref][0] == player else "ref_reused"
        if ref in self.acted:
            what, body, _ = self.acted[ref]
            if body["player"] != player:
                return "ref_reused"
            if any(it.get("debit") == ref and other not in self.undone for other, (_, it, _) in self.acted.items()):
                return "payout_stands"
            after = self.balances[player] + (body["amount"] if what == "debit" else -body["amount"])
            self.balances[player] = max(after, 0)
            self.unrecovered += max(-after, 0)
        self.undone[ref] = player, self.balances[player]
        return self.balances[player]


def calls_of_a_spin(chance, number, players):
    player, debit, payout = chance.choice(players), f"d{number}", f"p{number}"
    stake = {"ref": debit, "player": player, "amount": chance.choice([0, 5, 20, 45])}
    win = {"ref": payout, "player": player, "amount": chance.choice([0, 10, 40])}
    calls = [("debit", stake), ("payout", win | ({"debit": debit} if chance.random() < 0.7 else {}))]
    calls += [("rollback", {"ref": ref, "player": player}) for ref in (payout, debit) if chance.random() < 0.4]
    if chance.random() < 0.3:
        what, body = chance.choice(calls)
        calls.append((what, body | {"player": chance.choice(players)}))
    return calls


def outcome(response):
    return response.json()["balance" if response.status_code == 201 else "code"]


def after_some_order(model, calls, outcomes):
    """Every state that the model reaches by an order of the calls which gives these outcomes."""
    for order in itertools.permutations(zip(calls, outcomes, strict=True)):
        tried = model.copy()
        if all(tried.call(*call) == given for call, given in order):
            yield tried


@pytest.mark.parametrize("seed", [1, 2])
async def test_each_ref_acts_once_and_every_close_reconciles(floor, seed, monkeypatch):
    monkeypatch.setattr(Ref, "cached", 5)  # As after ten thousand, so that most repeats are of a forgotten ref.
    chance, game = random.Random(seed), await Game.open(floor)
    players = [await game.player(COINS) for _ in range(2)]
    model, script, closed, seen = Model(dict.fromkeys(players, COINS)), [], Counter(), set()
    async with contextlib.AsyncExitStack() as running:
        other = await running.enter_async_context(floor.another_node())
        for step in range(STEPS):
            if step % 2 == 0:
                script += calls_of_a_spin(chance, step, players)
            if step % 30 == 10:
                await running.aclose()
                other = await running.enter_async_context(floor.another_node())
            elif step % 30 == 20:
                await game.new_token()
            elif step % 30 == 25:
                closed.update(await close_day(floor))
            calls = [
                chance.choice(script[-6:] if chance.random() < 0.7 else script) for _ in range(chance.randint(1, 4))
            ]
            # One node has the house to itself at first, so that it commits without the lock.
            nodes = [game] if step < STEPS // 2 else [game, game.at(other)]
            responses = await asyncio.gather(*(chance.choice(nodes).send(what, **body) for what, body in calls))
            outcomes = [outcome(response) for response in responses]
            balances = {player: await floor.balance(player) for player in players}
            model = next((it for it in after_some_order(model, calls, outcomes) if it.balances == balances), None)
            assert model, (step, calls, outcomes, balances)
            seen.update(outcomes)

    closed.update(await close_day(floor))
    acts = Counter((each["type"] == "rollback", each["ref"]) for each in await game.listed())
    assert acts == Counter([(False, ref) for ref in model.acted] + [(True, ref) for ref in model.undone])
    won = COINS * len(players) - sum(model.balances.values())
    assert (closed["outside_win"], closed["outside_unrecovered"]) == (won, model.unrecovered)
    assert (await floor.accounts()).get(f"outside:{game.table}", 0) == won
    assert seen >= {"rolled_back", "unknown_debit"}
    await assert_sound(floor)
