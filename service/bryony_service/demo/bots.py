"""The bots at one table. They know only what the API shows them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from random import Random
from typing import Any, NamedTuple

from bryony_service.demo import styles
from bryony_service.demo.client import Client

View = dict[str, Any]
Style = Callable[[View, Random], dict[str, Any]]

REBUY = 2_000


class Staff(NamedTuple):
    client: Client
    dealer: Client
    cashier: Client


@cache
def style_for(game: str) -> Style:
    module = f"{styles.__name__}.{game}"
    if find_spec(module) is None:
        return lambda view, random: dict(random.choice(view["moves"]))
    style: Style = import_module(module).choose
    return style


class Bots:
    def __init__(self, staff: Staff, table: str, players: list[str], random: Random) -> None:
        self._staff = staff
        self._path = f"/tables/{table}"
        self._players = players
        self._random = random

    async def play_a_round(self) -> None:
        view = await self._look()
        if view["phase"] == "betting":
            for player in self._players:
                await self._stake(player, view)
            await self._staff.dealer.post(f"{self._path}/deal")
        round, viewer = view["round"], self._players[0]
        while (view := await self._look(viewer))["round"] == round:
            if view["awaiting"]:
                faces = self._random.choices(view["awaiting"]["faces"], k=view["awaiting"]["count"])
                await self._staff.dealer.post(f"{self._path}/throws", faces=faces, round=round, step=view["step"])
            elif viewer in view["to_move"]:
                move = style_for(view["game"])(view, self._random)
                await self._staff.client.post(
                    f"{self._path}/moves", player=viewer, move=move, round=round, step=view["step"]
                )
                # The turn usually passes to the left, so looking as that player saves a request.
                viewer = self._players[(self._players.index(viewer) + 1) % len(self._players)]
            else:
                viewer = view["to_move"][0]

    async def _look(self, player: str | None = None) -> View:
        view: View = await self._staff.client.get(self._path, **({"as": player} if player else {}))
        return view

    async def _stake(self, player: str, table: View) -> None:
        seat = next((seat["seat"] for seat in table["seats"] if seat["player"] == player), None)
        if any(stake["seat"] == seat and not stake.get("prisoner") for stake in table["stakes"]):
            return
        if seat is None:
            await self._staff.dealer.post(f"{self._path}/seats", player=player)
        if (await self._staff.cashier.get(f"/players/{player}"))["balance"] < REBUY // 2:
            await self._staff.cashier.post(f"/players/{player}/buy-ins", amount=REBUY)
        for move in self._stakes(await self._look(player)):
            await self._staff.client.post(
                f"{self._path}/moves", player=player, move=move, seed=self._random.randbytes(8).hex()
            )

    def _stakes(self, view: View) -> list[dict[str, Any]]:
        offers = [move for move in view["moves"] if move["type"] != "withdraw"]
        if not offers or "amount" not in offers[0]:
            return offers[:1]
        # Like most guests, they back a colour or a dozen heavily, and a number or two for luck.
        outside = self._random.choice([move for move in offers if "numbers" not in move])
        heavy = min(outside["amount"] * self._random.randint(1, 10), view["options"]["max_bet"])
        inside = [move for move in offers if "numbers" in move]
        return [outside | {"amount": heavy}, *self._random.sample(inside, min(len(inside), self._random.randint(0, 2)))]
