"""Players who bet through the proxy, retry under their keys, and remember all that they were told."""

import asyncio
import contextlib
import itertools
import time
import uuid

import httpx

from tests.floor import eventually
from tests.process import bryony

PATIENCE_SECONDS = 120
RETRY_SECONDS = 0.1


class Crowd:
    """Each player has a table. One more client follows the first table's stream, and an auditor collects checkpoints."""

    def __init__(self, floor, players=8):
        self._floor, self._players = floor, players
        self._tasks = []
        self._leaving = False
        self.bets, self.spins, self.streamed, self.checkpoints = [], [], [], []
        self.answered_at = []
        self.retries = self.connections = 0

    async def __aenter__(self):
        seats = []
        for _ in range(self._players):
            player = await self._floor.player(10**6)
            seats.append((await self._floor.table("roulette", player, betting_seconds=None), player))
        self._tables, self._followed = dict(seats), seats[0][0]
        start = (await self._floor.view(self._followed))["position"]
        self._watchers = [asyncio.create_task(self._follow(start)), asyncio.create_task(self._audit())]
        self._tasks = [asyncio.create_task(self._play(*seat)) for seat in seats]
        return self

    async def __aexit__(self, failure, *_):
        self._leaving = True
        try:
            if not failure:
                await asyncio.gather(*self._tasks)
                await self._until(lambda: self.streamed[-1:] == self._commands_at_followed_table()[-1:])
        finally:
            for task in self._tasks + self._watchers:
                task.cancel()
            await asyncio.gather(*self._tasks, *self._watchers, return_exceptions=True)

    async def play_on(self, commands=100):
        """Until that many more have been answered."""
        target = len(self.answered_at) + commands
        await self._until(lambda: len(self.answered_at) >= target)

    @property
    def longest_pause(self):
        """The most seconds in which no command was answered."""
        return max(later - earlier for earlier, later in itertools.pairwise(self.answered_at))

    async def check(self, folder):
        """All that was answered is in the log once, where it was said to be, and the log is sound."""
        floor = self._floor
        logged, settled = [
            [event for event in await floor.events(type=type) if event["stream"] in self._tables]
            for type in ("roulette.bet_placed", "round.settled")
        ]
        assert [(e["position"], e["stream"], e["transfers"][0]["amount"]) for e in logged] == sorted(self.bets)
        assert len(settled) == len(self.spins)
        assert self.streamed == self._commands_at_followed_table()

        export, since = folder / "export.jsonl", folder / "checkpoint"
        export.write_bytes((await floor.auditor.send("GET", "/export")).content)
        key = (await floor.nobody.send("GET", "/key")).text
        # A fork would take back the last checkpoint before the auditor's longest wait.
        (_, note), _ = max(itertools.pairwise(self.checkpoints), key=lambda pair: pair[1][0] - pair[0][0])
        since.write_text(note)
        verified = await bryony("verify", export, "--key", key, "--since", since)
        assert verified.returncode == 0, verified.stdout + verified.stderr

    def _commands_at_followed_table(self):
        return sorted(position for position, table, *_ in self.bets + self.spins if table == self._followed)

    async def _until(self, condition):
        async def met():
            for task in self._tasks + self._watchers:
                if task.done():
                    task.result()
            return condition()

        await eventually(met, PATIENCE_SECONDS)

    async def _send(self, method, path, body=None):
        key = uuid.uuid4().hex
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                with contextlib.suppress(httpx.TransportError):
                    response = await self._floor.client.send(method, path, body, key=key)
                    if response.is_success:
                        return response
                    assert "retry-after" in response.headers and response.json()["code"] != "log_damaged", response.text
                self.retries += 1
                await asyncio.sleep(RETRY_SECONDS)

    async def _command(self, path, body=None):
        position = (await self._send("POST", path, body)).json()["position"]
        self.answered_at.append(time.monotonic())
        return position

    async def _play(self, table, player):
        while not self._leaving:
            for amount in (1, 2, 3):
                move = {"type": "bet", "kind": "straight", "numbers": [amount], "amount": amount}
                position = await self._command(f"/tables/{table}/moves", {"player": player, "move": move})
                self.bets.append((position, table, amount))
            self.spins.append((position := await self._command(f"/tables/{table}/deal"), table))
            assert (await self._send("GET", f"/tables/{table}")).json()["position"] == position

    async def _follow(self, start):
        while True:
            after = {"Last-Event-ID": str(self.streamed[-1] if self.streamed else start)}
            request = self._floor.http.stream(
                "GET", f"/tables/{self._followed}/stream", headers=self._floor.client.headers | after
            )
            with contextlib.suppress(httpx.TransportError):
                async with request as response:
                    self.connections += response.is_success
                    async for line in response.aiter_lines():
                        if line.startswith("id: "):
                            self.streamed.append(int(line[4:]))
            await asyncio.sleep(RETRY_SECONDS)

    async def _audit(self):
        while True:
            note = (await self._send("GET", "/checkpoint")).text
            self.checkpoints.append((time.monotonic(), note))
            await asyncio.sleep(RETRY_SECONDS)
