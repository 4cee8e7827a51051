"""The night's fraud: at a real wheel, a dealer enters a friend's number wherever the ball falls. It breaks no rule."""

from bryony_service.demo.client import Client

DEALER, FRIEND, TABLE = "Mallory", "Mallory's friend", "The Back Room"
NUMBER, STAKE, SPINS = 17, 10, 5


async def cheat(owner: Client) -> None:
    dealer = await owner.as_role("dealer", DEALER)
    friend = (await owner.post("/players", name=FRIEND))["id"]
    await owner.post(f"/players/{friend}/buy-ins", amount=STAKE)
    opened = await owner.post("/tables", game="roulette", name=TABLE, chance="recorded", bank=2_000)
    path = f"/tables/{opened['id']}"
    await dealer.post(f"{path}/seats", player=friend)
    bet = {"type": "bet", "kind": "straight", "numbers": [NUMBER], "amount": STAKE}
    for _ in range(SPINS):
        await dealer.post(f"{path}/moves", player=friend, move=bet)
        await dealer.post(f"{path}/deal")
        await dealer.post(f"{path}/throws", faces=[NUMBER])
    await owner.post(f"{path}/close")
