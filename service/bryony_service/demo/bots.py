"""The bots at one table. They know only what the API shows them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from random import Random
from typing import Any, NamedTuple

from bryony_service.demo import styles
from bryony_service.demo.client import ApiError, Client

View = dict[str, Any]
Style = Callable[[View, Random], dict[str, Any]]

REBUY = 2_000
WITNESS_POLL_SECONDS = 0.03
TOO_LATE = {"betting_closed", "wrong_round", "wrong_step", "cannot_be_undone"}


class Staff(NamedTuple):
    client: Client
    dealer: Client
    cashier: Client


@cache
def style_for(game: str) -> Style:
    """A game that has no module in `styles` is played at random."""
    module = f"{styles.__name__}.{game}"
    if find_spec(module) is None:
        return lambda view, random: dict(random.choice(view["moves"]))
    style: Style = import_module(module).choose
    return style


@contextmanager
def _unless_too_late() -> Iterator[None]:
    """On a very busy machine a table's timer may act before a bot does."""
    try:
        yield
    except ApiError as refused:
        if refused.code not in TOO_LATE:
            raise


def seated(table: View) -> list[str]:
    return [sitter["player"] for sitter in table["seats"]]


def staked(view: View) -> list[str]:
    """Those who have staked in this round. A prisoner was staked in an earlier one."""
    seats = {stake["seat"] for stake in view["stakes"] if not stake.get("prisoner")}
    return [sitter["player"] for sitter in view["seats"] if sitter["seat"] in seats]


class Bots:
    def __init__(self, staff: Staff, table: str, players: list[str], random: Random) -> None:
        self.table = table
        self.players = players
        self._staff = staff
        self._path = f"/tables/{table}"
        self._random = random

    async def play_a_round(self) -> None:
        """As fast as the house answers, at a table that they have to themselves."""
        view = await self.look()
        if view["phase"] == "betting":
            with _unless_too_late():
                for player in self.players:
                    await self.stake(player, view)
                await self.deal(view)
        round, viewer = view["round"], self.players[0]
        while (view := await self.look(viewer))["round"] == round:
            if view["awaiting"]:
                await self.record_throw(view)
            elif view["awaiting_witness"]:
                await asyncio.sleep(WITNESS_POLL_SECONDS)
            elif viewer in view["to_move"]:
                with _unless_too_late():
                    await self.move(view)
                # The turn usually passes to the left, so looking as that player saves a request.
                viewer = self.players[(self.players.index(viewer) + 1) % len(self.players)]
            else:
                viewer = view["to_move"][0]

    async def look(self, player: str | None = None) -> View:
        view: View = await self._staff.client.get(self._path, **({"as": player} if player else {}))
        return view

    async def deal(self, view: View) -> None:
        await self._staff.dealer.post(f"{self._path}/deal", round=view["round"])

    async def record_throw(self, view: View) -> None:
        faces = self._random.choices(view["awaiting"]["faces"], k=view["awaiting"]["count"])
        await self._staff.dealer.post(f"{self._path}/throws", faces=faces, round=view["round"], step=view["step"])

    async def move(self, view: View) -> None:
        """For the bot whose view this is."""
        move = style_for(view["game"])(view, self._random)
        await self._staff.client.post(
            f"{self._path}/moves", player=view["as"], move=move, round=view["round"], step=view["step"]
        )

    async def sit(self, player: str) -> None:
        await self._staff.dealer.post(f"{self._path}/seats", player=player)

    async def unseat(self, player: str) -> None:
        await self._staff.dealer.delete(f"{self._path}/seats/{player}")

    async def withdraw(self, player: str) -> None:
        await self._staff.client.post(f"{self._path}/moves", player=player, move={"type": "withdraw"})

    async def stake(self, player: str, table: View) -> None:
        if player in staked(table):
            return
        if player not in seated(table):
            await self.sit(player)
        if (await self._staff.cashier.get(f"/players/{player}"))["balance"] < REBUY // 2:
            await self._staff.cashier.post(f"/players/{player}/buy-ins", amount=REBUY)
        if moves := self._stakes(await self.look(player)):
            bodies = [{"player": player, "move": move, "seed": self._random.randbytes(8).hex()} for move in moves]
            await self._staff.client.post_together(f"{self._path}/moves", bodies)

    def _stakes(self, view: View) -> list[dict[str, Any]]:
        offers = [move for move in view["moves"] if move["type"] != "withdraw"]
        if not offers or "amount" not in offers[0]:
            return offers[:1]
        # Like most guests, they back a colour or a dozen heavily, and a number or two for luck.
        outside = self._random.choice([move for move in offers if "numbers" not in move])
        heavy = min(outside["amount"] * self._random.randint(1, 10), view["options"]["max_bet"])
        inside = [move for move in offers if "numbers" in move]
        return [outside | {"amount": heavy}, *self._random.sample(inside, min(len(inside), self._random.randint(0, 2)))]
