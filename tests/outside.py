"""An outside game on a `Floor`, as its provider meets it."""

from tests.floor import Caller


class Game:
    """`debit`, `payout` and `rollback` give the response."""

    def __init__(self, floor, table, provider=None):
        self.floor, self.table, self.provider, self.path = floor, table, provider, f"/tables/{table}"

    @classmethod
    async def open(cls, floor, name="Slots", **options):
        opened = await floor.manager.post("/tables", {"game": "outside", "name": name, "options": options})
        game = cls(floor, opened["id"])
        await game.new_token()
        return game

    def at(self, floor):
        """The same, through another node."""
        return Game(floor, self.table, Caller(floor.http, self.provider.token, self.provider.id))

    async def new_token(self):
        if self.provider:
            await self.floor.owner.delete(f"/tokens/{self.provider.id}")
        self.provider = await self.floor.token("provider", table=self.table)

    async def player(self, coins, **session):
        player = await self.floor.player(coins)
        await self.floor.client.post(f"{self.path}/sessions", {"player": player, **session})
        return player

    def send(self, what, **body):
        return self.provider.send("POST", f"{self.path}/{what}s", body)

    def debit(self, ref, player, amount, **more):
        return self.send("debit", ref=ref, player=player, amount=amount, **more)

    def payout(self, ref, player, amount, **more):
        return self.send("payout", ref=ref, player=player, amount=amount, **more)

    def rollback(self, ref, player):
        return self.send("rollback", ref=ref, player=player)

    async def listed(self, **filters):
        return (await self.provider.get(f"{self.path}/transactions", limit=1000, **filters))["transactions"]
