"""One night of play under faults, and the reckoning after it."""

import asyncio
import contextlib
import json
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from bryony_service.usecases.seed_files import shipped_seed
from tests.faults.clients import PATIENCE_SECONDS, Cage, Client, Provider, Shift, Table, follow
from tests.faults.mishaps import MISHAPS
from tests.faults.model import Heard, Model, Wrong
from tests.process import bryony
from tests.witnesses import WitnessProcess

STALL_SECONDS = 90
COMMANDS_BETWEEN_FAULTS = 20
PURSE, VAULT = 10**7, 10**10


@dataclass
class Outcome:
    complaints: list = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    figures: dict = field(default_factory=dict)


class Night:
    def __init__(self, rig, seed, games=None, last_moves=10_000, say=lambda _: None):
        """At its end, each round in play gets `last_moves` in which to finish."""
        self.rig, self.random = rig, Random(seed)
        self._plan = [table for table in shipped_seed("longest_night").tables if not games or table.game in games]
        self._last_moves, self._say = last_moves, say
        self._clients, self._tables, self._cages = {}, [], []
        self._playing, self.witness = True, None
        self.expected_errors = set()

    async def run(self, faults, verify=True):
        outcome = Outcome()
        try:
            async with self.rig.nodes[0].floor() as floor:
                if verify:
                    self.witness = await WitnessProcess.appoint(floor, self.rig.folder / "witness")
                    self.witness.start()
                await self._open(floor)
                await self._play(faults, outcome)
                await self._reckon(floor, outcome, verify)
        except* Wrong as wrongs:
            outcome.complaints += [*self.model.complaints, *map(str, wrongs.exceptions)]
        finally:
            if self.witness:
                await self.witness.end()
            for client in self._clients.values():
                client.close()
        return outcome

    async def until(self, condition, what="the fault to take"):
        for _ in range(STALL_SECONDS * 50):
            if condition():
                return
            await asyncio.sleep(0.02)
        raise Wrong(f"stall: waited in vain for {what}")

    async def plays_on(self):
        enough, postgres = self.model.accepted + COMMANDS_BETWEEN_FAULTS, self.rig.postgres

        def may_go_on():
            return self.model.accepted >= enough or (postgres and not postgres.running())

        while self.model.accepted < enough:
            await self.until(may_go_on, "play to go on")
            if postgres:
                await asyncio.to_thread(
                    postgres.start
                )  # One that gave up on a full disk stays down until it is started.

    async def _open(self, floor):
        await floor.staffed(VAULT)
        self._auditor, seated = floor.auditor, []
        timed = self.random.sample(self._plan, len(self._plan) // 4)
        for plan in self._plan:
            # Short clocks at some tables, so that both nodes' timers race the players and each other.
            seconds = 1 if plan in timed else None
            options = plan.options | {"betting_seconds": seconds, "move_seconds": seconds}
            players = [await floor.player(PURSE) for _ in range(plan.bots)]
            table = await floor.table(plan.game, *players, bank=10**7, chance=plan.chance, **options)
            if plan.witnessed and self.witness:
                change = {"witness": self.witness.id, "options": {"witness_seconds": 5}}
                await floor.manager.patch(f"/tables/{table}", change)
            seated.append((table, players, await floor.token("client"), await floor.token("manager")))
        guests = [await floor.player(0) for _ in range(2)]
        cashiers = [await floor.token("cashier") for _ in range(3)]
        counted, pit_boss = await floor.table("counted", bank=500), await floor.token("manager")
        slots = await floor.table("outside", bank=0)
        provider = await floor.token("provider", table=slots)
        for guest in guests:
            await floor.client.post(f"/tables/{slots}/sessions", {"player": guest})
        self.model = Model(await floor.size(), VAULT + PURSE * sum(plan.bots for plan in self._plan))
        self.model.unasked |= {self.witness.token} if self.witness else set()
        self._tables = [Table(id, players, *map(self._client, tokens), self.random) for id, players, *tokens in seated]
        # Cashiers wait for an answer, where the others soon hang up and try again.
        self._cages = [Cage(guests, self._client(token, 30), self.model, self.random) for token in cashiers]
        self._cages.append(Shift(guests, counted, self._client(pit_boss, 30), self.model, self.random))
        self._cages.append(Provider(guests, slots, self._client(provider, 30), self.random))
        followed = [None, *(table.id for table in self.random.sample(self._tables, min(2, len(self._tables))))]
        self.model.streams = [Heard(table, self.model.start) for table in followed]

    def _client(self, token, patience=PATIENCE_SECONDS):
        self._clients[token.id] = Client(self.rig, self.model, self.random, token, patience)
        return self._clients[token.id]

    async def _play(self, faults, outcome):
        async def keep(act):
            while self._playing:
                await act()

        async with asyncio.TaskGroup() as group:
            readers = [
                group.create_task(follow(self.rig, self._auditor, heard, Random(self.random.random())))
                for heard in self.model.streams
            ]
            players = [group.create_task(keep(table.act)) for table in self._tables]
            players += [
                group.create_task(keep(lambda cage=cage: cage.act(not self.rig.favoured))) for cage in self._cages
            ]
            await self.plays_on()
            for number, name in enumerate(faults, 1):
                self._say(f"{number:4} {name}, after {self.model.accepted} commands")
                await self._in_time(MISHAPS[name](self, self.random.choice(self.rig.nodes)), name)
                outcome.faults[name] += 1
                await self.plays_on()
            self._playing = False
            await self._in_time(asyncio.wait(players), "the last answers")
            # One table plays on alone, since a busy node keeps up with the other whether or not its reads make sure.
            for _ in range(4):
                await self._in_time(self._tables[0].act(), "the last table")
            await self._in_time(
                asyncio.gather(*(table.finish(self._last_moves) for table in self._tables)), "the rounds"
            )
            await self._in_time(asyncio.gather(*map(self._ask_again, self._clients)), "the repeats")
            await self.until(self._streams_have_caught_up, "the streams")
            for reader in readers:
                reader.cancel()

    async def _in_time(self, work, what):
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(work, 2 * STALL_SECONDS)
        raise Wrong(f"stall: waited in vain for {what}")

    async def _ask_again(self, actor):
        """All that was asked in troubled times, and a tenth of the rest, must get the same answer now."""
        for number, asked in enumerate(self.model.asked):
            if asked.actor == actor and (asked.troubled or number % 10 == 0):
                await self._clients[actor].repeat(asked)

    def _streams_have_caught_up(self):
        latest = {table.id: self.model.latest[table.id] for table in self._tables}
        return all(heard.last >= latest.get(heard.table, max(latest.values())) for heard in self.model.streams)

    async def _reckon(self, floor, outcome, verify):
        model = self.model
        while True:
            export = (await floor.auditor.send("GET", "/export")).content
            balance = await floor.auditor.get("/reports/trial-balance")
            if balance["position"] == len(lines := export.splitlines()[1:]):  # Or else a timer has just run out.
                break
        outcome.complaints += model.judge(lines, {row["account"]: row["balance"] for row in balance["accounts"]})
        if verify:
            outcome.complaints += await self._outside_checks(floor, export)
        events = [json.loads(line) for line in lines[model.start :]]
        settled = Counter(event["data"]["game"] for event in events if event.get("type") == "round.settled")
        played = {event["type"].partition(".")[0] for event in events if "move" in event.get("data", ())}
        outcome.figures = {
            "batches": self.model.batches,
            "commands accepted": model.accepted,
            "commands refused": len(model.asked) - model.accepted,
            "requests sent again": model.setbacks.total(),
            "events": len(events),
            "events by timers": sum(event.get("actor") == "timer" for event in events),
            "games played": len(played),
            "games with a settled round": len(settled),
            "rounds settled": settled.total(),
            "stream messages": sum(len(heard.messages) for heard in model.streams),
            "streams resumed": sum(heard.connections - 1 for heard in model.streams),
            "streams reset": sum(any(message[3] for message in heard.messages) for heard in model.streams),
            "shares": sum(event.get("type") == "round.witnessed" for event in events),
            "checkpoints": len(model.checkpoints),
        }

    async def _outside_checks(self, floor, export):
        file = self.rig.folder / "export.jsonl"
        key = (await floor.nobody.send("GET", "/key")).text
        await self._in_time(self.witness.reaches(floor, export.count(b"\n") - 1), "the witness")
        (latest := self.rig.folder / "witness.checkpoint").write_bytes(
            (self.witness.folder / "checkpoint").read_bytes()
        )
        file.write_bytes((await floor.auditor.send("GET", "/export")).content)
        verdicts = await asyncio.gather(
            bryony("verify", file, "--key", key, "--witness", self.witness.key, "--since", latest),
            bryony("check", "--data", floor.folder, "--database-url", self.rig.url),
        )
        logged = [line for program in (*self.rig.nodes, self.witness) for line in program.log.read_text().splitlines()]
        logged = [line for line in logged if not any(f'"event":"{event}"' in line for event in self.expected_errors)]
        return [
            *(f"{verdict.args[3]}: {verdict.stdout}{verdict.stderr}" for verdict in verdicts if verdict.returncode),
            *(f"errors: {line}" for line in logged if '"level":"error"' in line or not line.startswith("{")),
        ]


def _weight(name):
    return (
        5
        if name.startswith("cut_")
        else 1
        if name in ("kill_node", "kill_both_nodes", "stop_node", "change_a_row")
        else 2
    )


def schedule(rig, seed, count):
    """Every kind in a shuffled order, again and again. After the first time, the quick ones come more often."""
    random, faults = Random(seed), []
    kinds = [name for name in MISHAPS if name != "fill_disk" or rig.disk.mounted]
    while len(faults) < count:
        pool = [name for name in kinds for _ in range(_weight(name) if faults else 1)]
        faults += random.sample(pool, len(pool))
    return faults[:count]
