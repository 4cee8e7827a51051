"""The night's real money: two tills, chips, and a blackjack table that is counted."""

from random import Random

from bryony_service.demo.client import Client

TABLE = "Blackjack by the Fire"
FLOAT, OPENER, FILL, EDGE = 8_000, 5_000, 2_000, 150


async def work_a_shift(owner: Client, guests: list[str], random: Random) -> None:
    manager = await owner.as_role("manager", "The demo's pit boss")
    front, bar = [await owner.as_role("cashier", f"The demo's cashier at the {place}") for place in ("door", "bar")]
    front_till = (await front.post("/tills", name="The door", float=FLOAT))["id"]
    bar_till = (await bar.post("/tills", name="The bar", float=FLOAT))["id"]

    fees, for_cash, by_card = 25 * len(guests), 100 * random.randint(5, 15), 100 * random.randint(5, 15)
    await front.post("/sundries", category="fees", direction="in", amount=fees, note="Masks, hired at the door")
    await front.post("/chips/sales", amount=for_cash, player=guests[0])
    await bar.post("/chips/sales", amount=by_card, tender="card", slip=f"A{random.randint(1000, 9999)}")
    await bar.post("/sundries", category="expenses", direction="out", amount=60, note="Candles")

    # The guests leave with all the chips that the table did not keep.
    redeemed = for_cash + by_card + await _run_the_table(owner, manager, guests, random)
    await bar.post("/chips/redemptions", amount=redeemed)
    await front.post(f"/tills/{front_till}/close", counted=FLOAT + fees + for_cash)
    await bar.post(f"/tills/{bar_till}/close", counted=FLOAT - 60 - redeemed - 5, note="Five short")


async def _run_the_table(owner: Client, manager: Client, guests: list[str], random: Random) -> int:
    """Gives the chips that left its tray."""
    await owner.post("/vault/deposits", amount=OPENER + FILL, tender="chips")
    opened = await manager.post("/tables", game="counted", name=TABLE, bank=OPENER, options={"edge": EDGE})
    path = f"/tables/{opened['id']}"
    await manager.post(f"{path}/fills", amount=FILL)
    for guest in guests[:3]:
        await manager.post(f"{path}/ratings", player=guest, average_bet=25, rounds=random.randint(40, 120))
    taken = 50 * random.randint(40, 60)
    await manager.post(f"{path}/counts", closer=OPENER + FILL - taken, drop=3_000)
    await manager.post(f"{path}/close")
    return taken
