from tests.floor import code


async def dealt(floor, game, stake):
    players = [await floor.player(), await floor.player()]
    table = await floor.table(game, *players)
    for player in players:
        await floor.move(table, player, stake)
    await floor.dealer.post(f"/tables/{table}/deal")
    return table, players


async def test_an_entertainment_owed_is_in_the_trail_of_the_player_who_owes_it(floor):
    table, players = await dealt(floor, "whiras_luck", {"type": "enter"})
    for player in players:
        await floor.move(table, player, {"type": "keep"})
    owes = {
        await floor.balance(player): len(await floor.events(type="whiras_luck.entertainment_owed", player=player))
        for player in players
    }
    assert owes == {999: 1, 1001: 0}


async def test_a_face_down_discard_can_be_read_only_once_the_round_has_ended(floor, service_log):
    table, (first, second) = await dealt(floor, "fourteen", {"type": "bet", "amount": 5})
    view = await floor.view(table, first)
    discard = view["moves"][0]
    await floor.move(table, first, discard)
    not_theirs = await floor.client.send("POST", f"/tables/{table}/moves", {"player": second, "move": discard})
    assert code(not_theirs) == (422, "card_not_held")

    async def records():
        return [await floor.auditor.get(f"/rounds/{view['round']}"), await floor.events(player=first)]

    assert discard["card"] not in str([await records(), await floor.view(table, second), service_log.getvalue()])
    await floor.move(table, second, {"type": "draw"})
    await floor.move(table, first, {"type": "call"})
    assert all(discard["card"] in str(record) for record in await records())
