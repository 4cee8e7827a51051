async def test_the_trail_read_backwards_is_the_trail_reversed(floor):
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    await floor.bet(table, player)
    round = (await floor.spin(table, 1))["round"]
    await floor.manager.post(f"/rounds/{round}/corrections", {"faces": [2], "reason": "Misread"})
    for filters in ({}, {"round": round}, {"player": player}, {"type": "token.issued"}):
        found, after = [], 0
        while page := (await floor.auditor.get("/events", order="newest", limit=3, after=after, **filters))["events"]:
            found, after = found + page, page[-1]["position"]
        assert found == (await floor.events(**filters))[::-1] != []


async def test_the_latest_movements_open_with_the_balance_before_them(floor):
    player = await floor.player(100)
    for amount in (20, 3):
        await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": amount})
    for limit, opening, amounts in ((2, 100, [20, 3]), (9, 0, [100, 20, 3])):
        statement = await floor.cashier.get(f"/players/{player}/statement", latest="true", limit=limit)
        assert [movement["amount"] for movement in statement["movements"]] == amounts
        assert (statement["opening_balance"], statement["closing_balance"], statement["more"]) == (opening, 123, False)
