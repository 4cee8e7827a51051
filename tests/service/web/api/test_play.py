import hashlib
import hmac

from tests.floor import code, eventually


async def test_ten_coins_lost_on_one_number_reach_the_edge_account(floor):
    player = await floor.player(100)
    table = await floor.table("roulette", player, chance="recorded")
    await floor.bet(table, player, "straight", 10, [17])
    assert (await floor.cashier.get(f"/players/{player}"))["at_stake"] == 10
    spun = await floor.spin(table, 5)
    (row,) = (await floor.auditor.get("/reports/edge", by="game", min_position=spun["position"]))["rows"]
    expected = {"game": "roulette", "rounds": 1, "turnover": 10, "house_win": 10, "rake": 0, "edge": 1.0}
    assert row.items() >= (expected | {"expected_win": "10/37", "variance": "4665600/1369"}).items()
    assert (round(row["expected_edge"], 3), round(row["z"], 2)) == (0.027, 0.17)
    accounts = await floor.accounts()
    assert (accounts[f"player:{player}"], accounts[f"bank:{table}"], sum(accounts.values())) == (90, 10**6 + 10, 0)


async def test_anyone_can_work_out_a_spin_from_the_seeds(floor):
    player = await floor.player()
    table = await floor.table("roulette", player)
    before = await floor.view(table)
    await floor.bet(table, player, "straight", 1, [3], seed="Glück")
    assert (await floor.auditor.get(f"/rounds/{before['round']}"))["seed"] is None
    await floor.client.post(f"/tables/{table}/deal", {"round": before["round"]})
    ended = await floor.auditor.get(f"/rounds/{before['round']}")
    seed = bytes.fromhex(ended["seed"])
    assert (ended["phase"], hashlib.sha256(seed).hexdigest()) == ("settled", before["commitment"])
    block = hmac.digest(seed, hashlib.sha256(b"\0\6" + "Glück".encode()).digest() + bytes(8), "sha256")
    pocket = int.from_bytes(block[:4]) % 37
    assert [event["data"]["faces"] for event in ended["events"] if "faces" in event["data"]] == [[pocket]]
    assert [(result["player"], result["net"]) for result in ended["results"]] == [(player, 35 if pocket == 3 else -1)]
    assert (await floor.view(table))["last_round"] == before["round"]


async def test_nothing_late_falls_into_the_next_round_or_step(floor):
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    first = (await floor.bet(table, player))["round"]
    assert code(await floor.dealer.send("POST", f"/tables/{table}/throws", {"faces": [1]})) == (409, "betting_open")
    await floor.dealer.post(f"/tables/{table}/deal")
    view = await floor.view(table)
    assert (view["phase"], view["to_move"], view["awaiting"]["of"]) == ("playing", [], "wheel")
    late = {"player": player, "move": {"type": "bet", "kind": "red", "amount": 1}}
    assert code(await floor.client.send("POST", f"/tables/{table}/moves", late)) == (409, "betting_closed")
    throws = f"/tables/{table}/throws"
    assert code(await floor.dealer.send("POST", throws, {"faces": [1], "step": 1})) == (409, "wrong_step")
    assert code(await floor.dealer.send("POST", throws, {"faces": [37]})) == (422, "impossible_throw")
    await floor.dealer.post(throws, {"faces": [1], "step": 0, "round": first})
    assert code(await floor.client.send("POST", f"/tables/{table}/moves", late | {"round": first})) == (
        409,
        "wrong_round",
    )


async def test_a_void_refunds_shows_the_seed_and_cannot_reach_the_next_round(floor):
    player = await floor.player(100)
    table = await floor.table("roulette", player)
    round = (await floor.bet(table, player, amount=40))["round"]
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "A glass fell on the mat"})
    voided = await floor.client.get(f"/rounds/{round}")
    assert (voided["phase"], voided["results"][0]["net"], await floor.balance(player)) == ("void", 0, 100)
    assert hashlib.sha256(bytes.fromhex(voided["seed"])).hexdigest() == voided["commitment"]
    assert code(await floor.manager.send("POST", f"/rounds/{round}/void", {"reason": "Again"})) == (409, "round_ended")
    assert "glass" not in str(await floor.events())
    assert (await floor.auditor.get("/reports/edge", min_position=await floor.size()))["rows"] == []


async def test_the_timers_close_the_betting_and_make_a_marked_default_move(floor):
    player = await floor.player(100)
    table = await floor.table("roulette", player, chance="recorded", betting_seconds=0.1, move_seconds=0.1)
    assert (await floor.view(table))["deadline"] is None
    await floor.bet(table, player, "red", 11)
    (started,) = await eventually(lambda: floor.events(type="round.started"))
    await floor.dealer.post(f"/tables/{table}/throws", {"faces": [0]})
    (reclaimed,) = await eventually(lambda: floor.events(type="roulette.reclaimed"))
    assert (started["actor"], reclaimed["actor"], reclaimed["data"]["automatic"]) == ("timer", "timer", True)
    assert await floor.balance(player) == 94


async def test_the_lobby_filters_and_pages(floor):
    player = await floor.player()
    tables = [await floor.table("roulette", *([player] if number % 2 else [])) for number in range(4)]

    async def listed(**query):
        return [table["id"] for table in (await floor.client.get("/tables", **query))["tables"]]

    assert await listed(game="roulette") == tables
    assert await listed(limit=2, after=tables[0]) == tables[1:3]
    assert await listed(player=player) == tables[1::2]
    assert await listed(game="merelon") == []


async def test_a_retired_seat_is_the_next_to_be_taken(floor):
    first, second, third = [await floor.player() for _ in range(3)]
    table = await floor.table("roulette", first, second)
    await floor.bet(table, first)
    assert code(await floor.client.send("DELETE", f"/tables/{table}/seats/{first}")) == (409, "stake_in_play")
    await floor.move(table, first, {"type": "withdraw"})
    await floor.client.delete(f"/tables/{table}/seats/{first}")
    assert (await floor.client.post(f"/tables/{table}/seats", {"player": third}))["seat"] == 1


async def test_the_trail_filters_by_player_table_round_type_actor_and_time(floor):
    anne, bess = await floor.player(), await floor.player()
    table = await floor.table("roulette", anne, bess, chance="recorded")
    for player in (anne, bess):
        round = (await floor.bet(table, player))["round"]
        await floor.spin(table, 2)
    log = await floor.events()
    assert [event["position"] for event in log] == list(range(1, len(log) + 1))
    assert await floor.events(table=table) == [event for event in log if event["stream"] == table]
    assert await floor.events(round=round) == [event for event in log if event["round"] == round]
    assert await floor.events(actor=floor.dealer.id) == [event for event in log if event["actor"] == floor.dealer.id]
    assert [event["type"] for event in await floor.events(player=anne)] == [
        *("player.registered", "cage.bought_in", "table.seat_taken", "roulette.bet_placed", "round.settled")
    ]
    for start, end in ((log[0], log[-1]), (log[9], log[14]), (log[-1], log[-1])):
        within = [event for event in log if start["at"] <= event["at"] < end["at"]]
        assert await floor.events(from_=start["at"], to=end["at"]) == within
