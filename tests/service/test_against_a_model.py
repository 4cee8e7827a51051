"""Random commands, retries and restarts over two nodes, beside a model of a roulette house that shares no code with it."""

import asyncio
import contextlib
import itertools
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path

import msgspec
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.tables.table import Table
from bryony_domain.tables.view import view
from tests.conftest import scratch_database
from tests.floor import serve

COVERS = {"low": range(1, 19), "even": range(2, 37, 2), "last_dozen": range(25, 37), "straight": [0]}
EVEN_MONEY = ("low", "even")
SEATS = range(2)

seats, nodes, amounts = st.sampled_from(SEATS), st.sampled_from([0, 1]), st.integers(1, 40)


def returned(kind, stake, pocket):
    if pocket in COVERS[kind]:
        return stake * 36 // len(COVERS[kind])
    return stake // 2 if pocket == 0 and kind in EVEN_MONEY else 0


def freed(kind, stake, pocket):
    return stake if pocket in COVERS[kind] else 0


class RouletteHouse(RuleBasedStateMachine):
    def __init__(self, postgres):
        super().__init__()
        self.runner = asyncio.Runner()
        self.run = self.runner.run
        self.keys = itertools.count()
        self.sent = []
        self.purses, self.cash, self.bank = [60, 60], 120, 10**6
        self.bets, self.prisoners = Counter(), Counter()
        self.edge = Counter()
        self.run(self.open(postgres))

    async def open(self, postgres):
        self.ground = contextlib.AsyncExitStack()
        folder = Path(self.ground.enter_context(tempfile.TemporaryDirectory()))
        database = await self.ground.enter_async_context(scratch_database(postgres))
        async with serve(folder, database) as self.first:
            await self.first.staffed(vault=self.bank)
            self.players = [await self.first.player(coins) for coins in self.purses]
            self.table = await self.first.table("roulette", *self.players, bank=self.bank, chance="recorded")
        self.stacks = [contextlib.AsyncExitStack(), contextlib.AsyncExitStack()]
        self.nodes = [await stack.enter_async_context(self.first.another_node()) for stack in self.stacks]

    def send(self, node, path, body=None, accepted=True):
        key = str(next(self.keys))
        answer = self.run(self.nodes[node].owner.send("POST", path, body, key=key))
        assert answer.is_success == accepted and answer.status_code in (200, 201, 409), answer.text
        self.sent.append((path, body, key, answer.status_code, answer.text))
        return accepted

    def move(self, node, seat, move, accepted=True):
        return self.send(node, f"/tables/{self.table}/moves", {"player": self.players[seat], "move": move}, accepted)

    @rule(node=nodes, seat=seats, amount=amounts)
    def buy_in(self, node, seat, amount):
        self.send(node, f"/players/{self.players[seat]}/buy-ins", {"amount": amount})
        self.purses[seat] += amount
        self.cash += amount

    @rule(node=nodes, seat=seats, amount=amounts)
    def cash_out(self, node, seat, amount):
        if self.send(node, f"/players/{self.players[seat]}/cash-outs", {"amount": amount}, amount <= self.purses[seat]):
            self.purses[seat] -= amount
            self.cash -= amount

    @rule(node=nodes, bets=st.lists(st.tuples(seats, st.sampled_from(list(COVERS)), amounts), min_size=1, max_size=3))
    def bet(self, node, bets):
        for seat, kind, amount in bets:
            move = {"type": "bet", "kind": kind, "amount": amount} | ({"numbers": [0]} if kind == "straight" else {})
            if self.move(node, seat, move, amount <= self.purses[seat]):
                self.purses[seat] -= amount
                self.bets[seat, kind] += amount

    @rule(node=nodes, seat=seats)
    def withdraw(self, node, seat):
        own = [spot for spot in self.bets if spot[0] == seat]
        self.move(node, seat, {"type": "withdraw"}, accepted=bool(own))
        self.purses[seat] += sum(self.bets.pop(spot) for spot in own)

    @rule(node=nodes)
    def void(self, node):
        self.send(node, f"/rounds/{self.run(self.nodes[node].view(self.table))['round']}/void", {"reason": "Test"})
        for seat, kind in list(self.bets):
            self.purses[seat] += self.bets.pop((seat, kind))

    @precondition(lambda self: self.bets or self.prisoners)
    @rule(node=nodes, pocket=st.sampled_from([0, 0, 1, 2, 19, 26]), imprison=st.booleans(), restart=st.booleans())
    def spin(self, node, pocket, imprison, restart):
        self.send(node, f"/tables/{self.table}/deal")
        self.send(1 - node, f"/tables/{self.table}/throws", {"faces": [pocket]})
        if restart and pocket == 0:
            self.restart(node)
        self.expect()
        held, self.prisoners = self.prisoners, Counter()
        for (seat, kind), stake in held.items():
            self.pay(seat, stake, freed(kind, stake, pocket))
        for (seat, kind), stake in self.bets.items():
            choosing = pocket == 0 and kind in EVEN_MONEY
            if choosing:
                self.move(node, seat, {"type": "imprison" if imprison else "reclaim", "kind": kind})
            if choosing and imprison:
                self.prisoners[seat, kind] = stake
            else:
                self.pay(seat, stake, returned(kind, stake, pocket))
        self.bets.clear()
        for seat in SEATS:
            if not self.purses[seat] and not any(spot[0] == seat for spot in self.prisoners):
                self.send(node, f"/tables/{self.table}/seats", {"player": self.players[seat]})

    def pay(self, seat, stake, back):
        self.purses[seat] += back
        self.bank += stake - back
        self.edge["house_win"] += stake - back

    def expect(self):
        wins = [
            sum(stake - returned(kind, stake, pocket) for (_, kind), stake in self.bets.items())
            + sum(stake - freed(kind, stake, pocket) for (_, kind), stake in self.prisoners.items())
            for pocket in range(37)
        ]
        mean = Fraction(sum(wins), 37)
        self.edge["expected_win"] += mean - sum((stake + 1) // 2 for stake in self.prisoners.values())
        self.edge["variance"] += sum((win - mean) ** 2 for win in wins) / 37
        self.edge["turnover"] += self.bets.total()
        self.edge["rounds"] += 1

    @precondition(lambda self: self.sent)
    @rule(node=nodes, which=st.integers(0, 1000))
    def retry(self, node, which):
        path, body, key, status, text = self.sent[which % len(self.sent)]
        answer = self.run(self.nodes[node].owner.send("POST", path, body, key=key))
        assert (answer.status_code, answer.text) == (status, text)

    @precondition(lambda self: len(self.sent) % 4 == 1)
    @rule(node=nodes)
    def restart(self, node):
        self.run(self.stacks[node].aclose())
        self.nodes[node] = self.run(self.stacks[node].enter_async_context(self.first.another_node()))

    @invariant()
    def every_coin_is_where_the_model_has_it(self):
        expected = {f"player:{player}": purse for player, purse in zip(self.players, self.purses, strict=True)}
        expected[f"stakes:{self.table}"] = self.bets.total() + self.prisoners.total()
        expected |= {f"bank:{self.table}": self.bank, "cage": -self.cash - 10**6}
        assert sum(expected.values()) == 0
        assert Counter(self.run(self.nodes[len(self.sent) % 2].accounts())) == Counter(expected)

    async def replaying_gives_the_live_state_and_reports(self):
        books = Books()
        for (line,) in await self.first.sql("SELECT line FROM events ORDER BY position"):
            books.evolve(rules.decode(line))
        for node in self.nodes:
            assert Counter(await node.accounts()) == Counter(books.balances)
            for player in self.players:
                replayed = view(
                    books, books.get(Table, self.table), books.rounds[self.table], player, with_balance=True
                )
                served = await node.view(self.table, player) | {"last_result": None}  # That is not in the books.
                assert served == msgspec.json.decode(msgspec.json.encode(replayed))
            rows = (await node.auditor.get("/reports/edge", min_position=books.position))["rows"]
            assert [{name: Fraction(row[name]) for name in self.edge} for row in rows] == (
                [self.edge] if self.edge else []
            )

    def teardown(self):
        try:
            self.run(self.replaying_gives_the_live_state_and_reports())
        finally:
            for stack in (*self.stacks, self.ground):
                self.run(stack.aclose())
            self.runner.close()


def test_random_commands_retries_and_restarts_agree_with_a_simple_model(postgres):
    quick = settings(
        max_examples=6,
        stateful_step_count=50,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: RouletteHouse(postgres), settings=quick)
