"""A small slot machine on somebody else's server, which takes its bets through the house's API."""

import uuid
from random import Random

from bryony_service.demo.client import ApiError, Client

TABLE = "The Three Bells"
SPINS, STAKE = 40, 5

_SYMBOLS = ("bell", "plum", "star", "key")
# Of 64 ways, 4 are three alike and 36 are a pair: so it returns (4 * 6 + 36) / 64, and its edge is 6.25%.
_PAYS = {1: 6, 2: 1, 3: 0}
_EDGE = 625


async def run_the_slots(owner: Client, guests: list[str], random: Random) -> None:
    table = (await owner.post("/tables", game="outside", name=TABLE, options={"edge": _EDGE}))["id"]
    provider = await owner.as_role("provider", "The demo's slot machine", table=table)
    front_end = await owner.as_role("client", "The demo's slot machine's screen")
    path = f"/tables/{table}"
    for guest in guests:
        await front_end.post(f"{path}/sessions", player=guest, minutes=60)
    for number in range(1, SPINS + 1):
        await _spin(provider, path, random.choice(guests), random, jams=number % 16 == 0)
    for guest in guests:
        await front_end.delete(f"{path}/sessions/{guest}")


async def _spin(provider: Client, path: str, guest: str, random: Random, jams: bool) -> None:
    round = uuid.uuid4().hex[:12]
    stake = f"{round}-stake"
    try:
        await provider.post(f"{path}/debits", ref=stake, player=guest, amount=STAKE, round=round)
    except ApiError as refusal:
        if refusal.code in ("insufficient_funds", "loss_limit"):
            return
        raise
    if jams:
        await provider.post(f"{path}/rollbacks", ref=stake, player=guest)
    else:
        won = STAKE * _PAYS[len(set(random.choices(_SYMBOLS, k=3)))]
        await provider.post(f"{path}/payouts", ref=f"{round}-win", player=guest, amount=won, debit=stake, round=round)
