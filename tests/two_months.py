"""January's end and February's start, with every amount worked out by hand.

                 roulette   counted   drop
30 January            +50      +700   3,000
31 January           +100      -400           and, counted on 1 February, +1,500 and 1,500
1 February           -200                     the correction of the 31st's spin
"""

from types import SimpleNamespace

VAULT = 10**9
JANUARY = {"roulette": 150, "counted": 1800}
FEBRUARY = {"roulette": -200}


async def two_months(floor, wall):
    """The clock must stand on the evening of 2026-01-30. It leaves 2026-02-02 open."""
    manager, cashier = floor.manager, floor.cashier
    anne = await floor.player(1000, "Anne")
    wheel = await floor.table("roulette", anne, chance="recorded")
    opening = {"game": "counted", "name": "Blackjack", "bank": 5000, "options": {"edge": 150}}
    blackjack = (await manager.post("/tables", opening))["id"]
    await floor.bet(wheel, anne, "red", 50)
    lost = (await floor.spin(wheel, 2))["round"]
    await cashier.post("/chips/sales", {"amount": 400, "tender": "card", "slip": "A-17"})
    await manager.post(f"/tables/{blackjack}/fills", {"amount": 2000})
    await manager.post(f"/tables/{blackjack}/counts", {"drop": 3000, "closer": 4700})
    await manager.post(f"/tables/{blackjack}/ratings", {"player": anne, "average_bet": 10, "rounds": 20})

    wall.set("2026-01-31T20:00")
    till = (await cashier.post("/tills", {"name": "Window 1", "float": 500}))["id"]
    await cashier.post("/sundries", {"category": "fees", "direction": "in", "amount": 25, "note": "Entry"})
    await cashier.post(f"/players/{anne}/cash-outs", {"amount": 70, "note": "Taxi home"})
    gift = await manager.post(f"/players/{anne}/gifts", {"amount": 30})
    await manager.post("/days/current/close")
    await floor.bet(wheel, anne, "red", 100)
    corrected = (await floor.spin(wheel, 2))["round"]
    await manager.post(f"/tables/{blackjack}/counts", {"closer": 4300})
    await cashier.post(f"/tills/{till}/close", {"counted": 500 + 25 - 70 - 5})

    wall.set("2026-02-01T20:00")
    await manager.post(f"/rounds/{corrected}/corrections", {"faces": [1], "reason": "It was red"})
    await manager.post(f"/tables/{blackjack}/counts", {"drop": 1500, "day": "2026-01-31"})
    await manager.post("/vault/clearings", {"account": "sundry:fees", "amount": 25})
    await floor.owner.post("/vault/withdrawals", {"amount": 600})

    wall.set("2026-02-02T20:00")
    await floor.auditor.get("/settings")
    return SimpleNamespace(
        anne=anne, wheel=wheel, blackjack=blackjack, till=till, lost=lost, corrected=corrected, gift=gift["position"]
    )
