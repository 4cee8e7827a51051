"""Front ends that send each request until it is answered, and tell the model what they heard."""

import asyncio
import contextlib
import itertools
import json
from random import Random

import httpx
import msgspec

from bryony_service.demo.bots import style_for
from tests.faults.line import BROKEN, Line
from tests.faults.model import Asked, Wrong
from tests.floor import client_for

PATIENCE_SECONDS = 3
RETRY_SECONDS = 0.1

_results = msgspec.json.Decoder(dict[str, list[dict[str, msgspec.Raw]]]).decode


class Client:
    """One token, which does one thing at a time. So its events in the log must be its commands, in their order."""

    def __init__(self, rig, model, random, token, patience):
        self._rig, self._model, self._token, self._patience = rig, model, token, patience
        self._random = Random(random.random())
        self._lines = {node: Line(node.port) for node in rig.nodes}
        self._keys = itertools.count(1)

    def close(self):
        for line in self._lines.values():
            line.close()

    async def _try(self, node, *request):
        try:
            async with asyncio.timeout(self._patience):
                status, body = await self._lines[node].send(request[0], request[1], self._token.token, *request[2:])
        except BROKEN:
            self._model.setbacks["no answer"] += 1
            return None
        if status == 503 and (self._model.may_stop or b"log_damaged" not in body):
            self._model.setbacks[json.loads(body)["code"]] += 1
            return None
        if status >= 500 or status in (400, 401, 403, 404):
            raise Wrong(f"failure: {request} was answered {status} {body.decode()}")
        return status, body

    async def _insist(self, *request):
        while not (answer := await self._try(self._rig.favoured or self._random.choice(self._rig.nodes), *request)):
            await asyncio.sleep(RETRY_SECONDS)
        return answer

    async def get(self, path):
        return (await self._insist("GET", path))[1]

    async def look(self, table, player):
        known = self._model.latest[table]
        view = json.loads(await self.get(f"/tables/{table}?as={player}"))
        self._model.saw(view, known)
        return view

    async def post(self, path, body, event):
        """`event` is a part of the first event that the command should write. Gives the answer, if it is accepted."""
        request = "POST", path, str(next(self._keys)), body
        setbacks, answers = self._model.setbacks.total(), []
        if not self._rig.favoured and self._random.random() < 0.05:
            # An impatient client: the same key at both nodes at once.
            answers = [*filter(None, await asyncio.gather(*(self._try(node, *request) for node in self._rig.nodes)))]
        answers = answers or [await self._insist(*request)]
        asked = Asked(self._token.id, request, event, *answers[0], troubled=self._model.setbacks.total() > setbacks)
        self._model.told(asked)
        for answer in answers[1:]:
            self._model.told_again(asked, *answer)
        return asked.answer if asked.accepted else None

    async def post_together(self, commands, atomic):
        """Each is as `post` takes it. The model hears nothing of one that is undone, so it must have left no event."""
        requests = [("POST", path, str(next(self._keys)), body) for path, body, _ in commands]
        batch = {"commands": [{"key": key, "path": path, "body": body} for _, path, key, body in requests]}
        setbacks = self._model.setbacks.total()
        _, answer = await self._insist("POST", "/batches", "unused", batch | {"atomic": atomic})
        troubled = self._model.setbacks.total() > setbacks
        results = [(int(bytes(each["status"])), bytes(each["body"])) for each in _results(answer)["results"]]
        statuses = {status for status, _ in results}
        if statuses - {200, 201, 409, 422, 424} or (atomic and min(statuses) < 400 <= max(statuses)):
            raise Wrong(f"failure: {batch} was answered {answer.decode()}")
        self._model.batches += 1
        for request, (*_, event), (status, body) in zip(requests, commands, results, strict=True):
            if status != 424:
                self._model.told(asked := Asked(self._token.id, request, event, status, body, troubled))
                if self._random.random() < 0.1:
                    await self.repeat(asked)  # Alone, under the key that it had in the batch.

    async def repeat(self, asked):
        self._model.told_again(asked, *await self._insist(*asked.request))

    async def repeat_under_a_new_key(self):
        """Its last request, which must have been accepted, and be one that has a `ref`."""
        asked = next(asked for asked in reversed(self._model.asked) if asked.actor == self._token.id)
        method, path, _, body = asked.request
        self._model.told_again(asked, *await self._insist(method, path, str(next(self._keys)), body))


class Table:
    """The players at one table and their dealer, who cope with whatever the timers have done meanwhile."""

    def __init__(self, id, players, front_end, dealer, random):
        self.id, self._players, self._front_end, self._dealer = id, players, front_end, dealer
        self._random = Random(random.random())
        self._viewer = players[0]

    async def act(self):
        view = await self._front_end.look(self.id, self._viewer)
        await (self._stake(view) if view["phase"] == "betting" else self._play(view))

    async def finish(self, moves):
        """Play on for at most so many moves. A round that has taken them and is still not over is voided."""
        while (view := await self._front_end.look(self.id, self._viewer))["phase"] == "playing" and moves:
            moves -= bool(await self._play(view))
        if view["phase"] == "playing" or view["stakes"]:
            await self._dealer.post(f"/rounds/{view['round']}/void", {"reason": "Dawn"}, self._event("round.voided"))

    def _event(self, type=None, **data):
        return {"stream": self.id, "data": data} | ({"type": type} if type else {})

    async def _stake(self, view):
        together, stakes = self._random.random() < 0.5, []
        for player in self._players:
            offers = (await self._front_end.look(self.id, player))["moves"]
            if offers := [move for move in offers if move["type"] != "withdraw"]:
                stakes.append(self._move(player, self._random.choice(offers), seed=self._random.randbytes(4).hex()))
                if not together:
                    await self._front_end.post(*stakes.pop())
        if stakes:
            await self._front_end.post_together(stakes, atomic=self._random.random() < 0.5)
        await self._dealer.post(f"/tables/{self.id}/deal", {"round": view["round"]}, self._event("round.started"))

    async def _play(self, view):
        # Half the moves name no step, so that nothing but their key keeps them from counting twice.
        named = self._random.choice([{}, {"round": view["round"], "step": view["step"]}])
        if throw := view["awaiting"]:
            faces = self._random.choices(throw["faces"], k=throw["count"])
            body = {"faces": faces, "round": view["round"], "step": view["step"]}
            return await self._dealer.post(f"/tables/{self.id}/throws", body, self._event("draw.thrown", faces=faces))
        if view["awaiting_witness"]:
            await asyncio.sleep(RETRY_SECONDS)
            return None
        if self._viewer not in view["to_move"]:
            self._viewer = view["to_move"][0]
            return None
        player, self._viewer = self._viewer, self._players[(self._players.index(self._viewer) + 1) % len(self._players)]
        return await self._front_end.post(*self._move(player, style_for(view["game"])(view, self._random), **named))

    def _move(self, player, move, **fields):
        body = {"player": player, "move": move, **fields}
        return f"/tables/{self.id}/moves", body, self._event(player=player, move=move)


class Cage:
    """A cashier whose few guests have little, so that whether a cash-out is refused depends on the other cashiers."""

    def __init__(self, guests, cashier, model, random):
        self._guests, self._cashier, self._model = guests, cashier, model
        self._random = Random(random.random())

    async def act(self, noting=True):
        guest, amount, roll = self._random.choice(self._guests), self._random.randint(1, 100), self._random.random()
        if roll < 0.05:
            self._model.checkpoints.append((await self._cashier.get("/checkpoint")).decode())
        elif roll < 0.1 and noting:
            await self._cashier.post("/players", {"name": "A latecomer"}, {"type": "player.registered"})
        else:
            route, type = ("buy-ins", "cage.bought_in") if roll < 0.5 else ("cash-outs", "cage.cashed_out")
            # A note is kept outside the log, and so takes a transaction.
            body = {"amount": amount} | ({"note": "In silver"} if noting and amount < 10 else {})
            event = {"stream": guest, "type": type, "data": {"amount": amount}}
            await self._cashier.post(f"/players/{guest}/{route}", body, event)


class Shift:
    """A manager who works one till after another, and keeps a counted table."""

    def __init__(self, guests, table, manager, model, random):
        self._guests, self._table, self._manager, self._model = guests, table, manager, model
        self._random = Random(random.random())
        self._till = None

    async def act(self, noting=True):
        random, post = self._random, self._manager.post
        amount, tender = random.randint(1, 100), random.choice([{}, {"tender": "card"}])
        if self._till is None and noting:  # Its name takes a transaction, as a note does.
            if opened := await post("/tills", {"name": "Desk", "float": 50}, {"type": "till.opened"}):
                self._till = opened["id"]
            else:
                self._model.complaints.append("tills: a manager who was told of no open till was refused one")
            return
        paid, guest = {"amount": amount} | tender, random.choice(self._guests)
        choices = [
            ("/chips/sales", paid, "chips.sold", "house"),
            ("/chips/redemptions", paid, "chips.redeemed", "house"),
            (f"/players/{guest}/buy-ins", paid, "cage.bought_in", guest),
            (f"/tables/{self._table}/counts", {"closer": 10 * amount, "drop": amount}, "table.counted", self._table),
        ]
        if self._till:
            choices += [
                (f"/tills/{self._till}/skims", {"amount": amount}, "till.skimmed", self._till),
                (f"/tills/{self._till}/close", {"counted": amount}, "till.closed", self._till),
            ]
        path, body, type, stream = random.choice(choices)
        if await post(path, body, {"stream": stream, "type": type, "data": body}) and type == "till.closed":
            self._till = None


class Provider:
    """An outside game that takes its bets from the cashiers' guests, rolls some back, and repeats itself."""

    def __init__(self, guests, table, provider, random):
        self._guests, self._table, self._provider = guests, table, provider
        self._random = Random(random.random())
        self._spins = itertools.count(1)

    async def act(self, noting=True):
        random, spin, guest = self._random, next(self._spins), self._random.choice(self._guests)
        stake, win = {"ref": f"d{spin}", "player": guest}, {"ref": f"p{spin}", "player": guest}
        calls = [
            ("debits", stake | {"amount": random.randint(0, 30), "round": str(spin)}, "debited"),
            ("payouts", win | {"amount": random.randint(0, 30), "debit": stake["ref"]}, "paid_out"),
        ]
        for undone in (win, stake):
            if random.random() < 0.2:
                calls.insert(random.randint(0, len(calls)), ("rollbacks", undone, "rolled_back"))
        event = {"stream": self._table, "data": {"player": guest}}
        commands = [
            (f"/tables/{self._table}/{route}", body, event | {"type": f"outside.{type}"}) for route, body, type in calls
        ]
        if random.random() < 0.3:
            await self._provider.post_together(commands, atomic=random.random() < 0.7)
            return
        for command in commands:
            if await self._provider.post(*command) and random.random() < 0.2:
                await self._provider.repeat_under_a_new_key()


async def follow(rig, token, heard, random):
    """Read a stream for ever, at either node, resuming after the last id whenever it breaks or falls quiet."""
    path = "/stream" if heard.table is None else f"/tables/{heard.table}/stream"
    async with contextlib.AsyncExitStack() as stack:
        https = [await stack.enter_async_context(client_for(node.url)) for node in rig.nodes]
        while True:
            headers = token.headers | {"Last-Event-ID": str(heard.last)}
            with contextlib.suppress(httpx.TransportError):
                async with random.choice(https).stream(
                    "GET", path, headers=headers, timeout=PATIENCE_SECONDS
                ) as answer:
                    heard.connections += 1
                    async for line in answer.aiter_lines():
                        if line.startswith("id: "):
                            id = int(line[4:])
                        elif line.startswith("data: "):
                            heard.add(id, json.loads(line[6:]))
            await asyncio.sleep(RETRY_SECONDS)
