"""After the bots' own night: a visitor may sit at any of their tables, and they play with them at a person's pace."""

import asyncio
import contextlib
from collections.abc import Sequence

from bryony_domain.games.catalogue import find_game
from bryony_service.demo.bots import Bots, View, seated, staked
from bryony_service.demo.client import ApiError, Client

VISITOR, VISITORS_COIN = "A Masked Visitor", 5_000

# The bots at a table do one thing a beat. The pauses are in beats since a visitor last changed a stake, or the round opened.
BEAT_SECONDS = 1.0
BEFORE_BETTING_ALONE = 4
BEFORE_DEALING = 1
FOR_OTHER_VISITORS = 10
BEFORE_SPINNING = 15


async def welcome(owner: Client) -> str:
    """A new guest with coin in their purse, and their token."""
    player = (await owner.post("/players", name=VISITOR))["id"]
    await owner.post(f"/players/{player}/buy-ins", amount=VISITORS_COIN)
    token: str = (await owner.post("/tokens", role="player", name="The demo's visitor", player=player))["token"]
    return token


async def see_out(owner: Client, company: Sequence[Bots]) -> None:
    """A night that was kept may still have visitors in its seats. They get their stakes back."""
    for bots in company:
        view = await bots.look()
        visitors = [player for player in seated(view) if player not in bots.players]
        if visitors and view["stakes"]:
            await owner.post(f"/rounds/{view['round']}/void", reason="The demo was started again.")
        for player in visitors:
            # A roulette prisoner keeps its owner seated, and needs nothing more from them.
            with contextlib.suppress(ApiError):
                await bots.unseat(player)


async def make_room(owner: Client, company: Sequence[Bots]) -> None:
    """Leave a seat free at every table."""
    tables = await _tables(owner)
    for bots in company:
        if tables[bots.table]["seats"] and not tables[bots.table]["free_seats"]:
            with contextlib.suppress(ApiError):
                await bots.unseat(bots.players[-1])


async def keep_company(owner: Client, company: Sequence[Bots]) -> None:
    """Until cancelled. With no visitor seated it costs one request a beat, and writes nothing."""
    hosts = [_Hosts(bots) for bots in company]
    while True:
        with contextlib.suppress(ApiError):
            tables = await _tables(owner)
            await asyncio.gather(*[each.beat(tables[each.bots.table]) for each in hosts])
        await asyncio.sleep(BEAT_SECONDS)


async def _tables(owner: Client) -> dict[str, View]:
    return {table["id"]: table for table in (await owner.get("/tables", limit=1_000))["tables"]}


class _Hosts:
    """The bots at one table, as they keep its visitors company."""

    def __init__(self, bots: Bots) -> None:
        self.bots = bots
        self._last_seen: object = None
        self._quiet = 0

    def _visitors(self, players: list[str]) -> list[str]:
        return [player for player in players if player not in self.bots.players]

    async def beat(self, entry: View) -> None:
        if not (self._visitors(seated(entry)) or entry["in_play"]):
            return
        # A visitor, a timer or the staff may get in first. The next beat starts from the table as it is then.
        with contextlib.suppress(ApiError):
            view = await self.bots.look()
            if view["phase"] == "playing":
                await self._play(view)
            elif view["phase"] == "betting":
                await self._bet(view, entry["free_seats"])

    async def _play(self, view: View) -> None:
        if view["awaiting"]:
            await self.bots.record_throw(view)
        elif bot := next((player for player in view["to_move"] if player in self.bots.players), None):
            own = await self.bots.look(bot)
            if bot in own["to_move"]:
                await self.bots.move(own)

    async def _bet(self, view: View, free_seats: int) -> None:
        self._count_quiet_beats(view)
        entered = [bot for bot in self.bots.players if bot in staked(view)]
        # A bot who is not seated yet may sit, but never in the last seat of a table that could spare one.
        standing = [bot for bot in self.bots.players if bot not in seated(view)][: max(free_seats - 1, 0)]
        willing = [bot for bot in self.bots.players if bot in seated(view)] + standing
        if not willing and free_seats:
            willing = self.bots.players[:1]
        wanted = self._wanted(view, len(willing))
        if len(entered) > wanted:
            await self.bots.withdraw(entered[-1])
        elif len(entered) < wanted:
            for bot in [bot for bot in willing if bot not in entered][: wanted - len(entered)]:
                await self.bots.stake(bot, view)
        elif view["stakes"] and self._time_to_deal(view):
            await self.bots.deal(view)

    def _count_quiet_beats(self, view: View) -> None:
        seats = {sitter["seat"] for sitter in view["seats"] if sitter["player"] not in self.bots.players}
        now = (view["round"], seats, [stake for stake in view["stakes"] if stake["seat"] in seats])
        self._quiet = self._quiet + 1 if now == self._last_seen else 0
        self._last_seen = now

    def _wanted(self, view: View, willing: int) -> int:
        """How many bots should be in this round."""
        game, entrants = find_game(view["game"]), len(self._visitors(staked(view)))
        if entrants:
            return max((bots for bots in range(willing + 1) if bots + entrants in game.players), default=0)
        # Against the bank a round is short, so they go on alone. A game for a pot would shut the visitor out for minutes.
        alone = game.top_odds and self._visitors(seated(view)) and self._quiet >= BEFORE_BETTING_ALONE
        return willing if alone or (game.top_odds and staked(view)) else 0

    def _time_to_deal(self, view: View) -> bool:
        if view["game"] == "roulette":
            # Nobody can tell when a visitor has laid their last chip, so the clock that they see decides, if there is one.
            return view["deadline"] is None and self._quiet >= BEFORE_SPINNING
        entrants = self._visitors(staked(view))
        everyone = entrants == self._visitors(seated(view))
        return bool(entrants) and self._quiet >= (BEFORE_DEALING if everyone else FOR_OTHER_VISITORS)
