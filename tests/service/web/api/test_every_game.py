"""Every game in the catalogue, through the same routes."""

import asyncio
import contextlib
import json
import re
from fractions import Fraction
from random import Random

import pytest

from bryony_domain.games.catalogue import GAMES
from tests.floor import ROLES, code, eventually
from tests.salon import cases

UNTIMED = {"betting_seconds": None, "move_seconds": None}


async def seated(floor, game, count, **options):
    players = [await floor.player() for _ in range(count)]
    return await floor.table(game, *players, **UNTIMED, **options), players


async def start(floor, table, players):
    """Everyone sends the first stake on offer. Returns the round's id."""
    for player in players:
        view = await floor.view(table, player)
        await floor.move(table, player, view["moves"][0])
    await floor.dealer.post(f"/tables/{table}/deal", {"round": view["round"]})
    return view["round"]


async def edge_row(floor, game):
    (row,) = (await floor.auditor.get("/reports/edge", by="game", min_position=await floor.size()))["rows"]
    assert (row["game"], row["rounds"]) == (game, 1)
    return row


def figures(row):
    return row["turnover"], row["house_win"], row["rake"], Fraction(row["expected_win"]), Fraction(row["variance"])


@pytest.mark.parametrize("game", GAMES)
async def test_a_client_that_knows_no_rules_finishes_the_game_by_sending_listed_moves(floor, game):
    raked = {"stake": 40, "min_bet": 40, "rake": 1000}
    options = {name: value for name, value in raked.items() if name in GAMES[game].options.__struct_fields__}
    table, players = await seated(floor, game, max(2, GAMES[game].players[0]), **options)
    round, random = await start(floor, table, players), Random(game)
    player = players[0]
    while (view := await floor.view(table, player))["round"] == round:
        if player in view["to_move"]:
            await floor.move(table, player, random.choice(view["moves"][:2]), round=round, step=view["step"])
        else:
            player = view["to_move"][0]

    ended = await floor.client.get(f"/rounds/{round}")
    assert (ended["phase"], view["phase"], view["last_round"]) == ("settled", "betting", round)
    assert not any("withheld" in event for event in ended["events"])
    nets = {result["player"]: result["net"] for result in ended["results"]}
    accounts = await floor.accounts()
    for player in players:
        at_stake = (await floor.cashier.get(f"/players/{player}"))["at_stake"]
        assert accounts[f"player:{player}"] + at_stake == 1000 + nets[player]
    row = await edge_row(floor, game)
    assert row["house_win"] == -sum(nets.values())
    if "rake" in options:
        rake = -sum(net for net in nets.values() if net < 0) // 10
        assert figures(row)[1:] == (rake, rake, rake, 0)
        assert (accounts.get(f"rake:{table}", 0), row["z"]) == (rake, None)


async def record(floor, table, *throws):
    for faces in throws:
        await floor.dealer.post(f"/tables/{table}/throws", {"faces": faces})


@pytest.mark.parametrize("case", cases("ladys_hazard")[-2:])
async def test_ladys_hazard_books_its_exact_edge_from_a_dealers_throws(floor, case):
    table, players = await seated(floor, "ladys_hazard", 3, chance="recorded", cee_lo=case["cee_lo"])
    for player, amount in zip(players, case["bets"], strict=True):
        await floor.dealer.post(f"/tables/{table}/moves", {"player": player, "move": {"type": "bet", "amount": amount}})
    await floor.dealer.post(f"/tables/{table}/deal")
    await record(floor, table, [1, 3, 5], [4, 4, 3], [2, 2, 5])
    view = await floor.view(table)
    assert (view["to_move"], view["awaiting"]["player"], view["awaiting"]["count"]) == ([], players[1], 3)
    await record(floor, table, [4, 5, 6], [3, 1, 1])
    won = -3 + (-50 if case["cee_lo"] else 50)
    expected = Fraction(case["expected_win"]), Fraction(case["variance"])
    assert figures(await edge_row(floor, "ladys_hazard")) == (60, won, 0, *expected)


async def test_gluckshaus_books_a_twelfth_of_a_piece_for_each_throw(floor):
    table, players = await seated(floor, "gluckshaus", 2, chance="recorded", purse=2, stake=5)
    await start(floor, table, players)
    await record(floor, table, [4, 4], [1, 3], [4, 5])
    assert figures(await edge_row(floor, "gluckshaus")) == (20, 5, 0, Fraction(3 * 5, 12), Fraction(3 * 25 * 11, 144))
    assert (await floor.accounts())[f"rake:{table}"] == 5


async def test_knucklebones_books_its_rake_to_the_players_who_paid_it(floor):
    table, players = await seated(floor, "knucklebones", 3, chance="recorded", stake=5, rake=1000)
    await start(floor, table, players)
    await record(floor, table, [6, 4, 3, 1], [1, 1, 1, 1], [6, 4, 4, 4])
    assert figures(await edge_row(floor, "knucklebones")) == (10 + 50 + 20, 7, 7, 7, 0)
    rows = (await floor.auditor.get("/reports/edge", by="player"))["rows"]
    assert {row["player"]: row["rake"] for row in rows} == dict(zip(players, [0, 5, 2], strict=True))
    assert [await floor.balance(player) for player in players] == [1063, 950, 980]


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def hidden_from(seat, record):
    """The seed, blinds, cards and cups of an ended round that this seat, or a spectator, could not know in play."""
    live = [event["data"] for event in record["events"] if event["type"] != "round.voided"]
    known = compact([data for data in live if "blind" not in data or (seat and data.get("seat") == seat)])
    secret = [data for data in live if "blind" in data]
    things = {card for data in secret for card in data.get("cards", ())}
    things |= {compact(data["faces"]) for data in secret if "faces" in data}
    return things - found_in(known, things), {record["seed"], *(data["blind"] for data in secret)}


def found_in(text, things):
    return {thing for thing in things if thing in text and re.search(rf"(?<!\w){re.escape(thing)}(?!\w)", text)}


async def heard(messages, position):
    views = []
    async with asyncio.timeout(30):
        while not views or views[-1]["position"] < position:
            views.append((await anext(messages))[1])
    return compact(views)


@pytest.mark.parametrize("game", [id for id, game in GAMES.items() if game.has_secrets])
async def test_live_secrets_reach_nobody_else_and_can_be_read_once_the_round_ends(floor, service_log, game):
    table, players = await seated(floor, game, 3 if 3 in GAMES[game].players else 2)
    owners = [await floor.token("player", player=player) for player in players]
    # The client, unless it asks to see as a player, is a spectator like the staff.
    seats = {getattr(floor, role): None for role in ("owner", *ROLES)} | {
        caller: n for n, caller in enumerate(owners, 1)
    }
    told, here = dict.fromkeys(seats, ""), f"/tables/{table}"
    before = (await floor.view(table))["position"]

    async with contextlib.AsyncExitStack() as opened:
        streams = [
            (caller, await opened.enter_async_context(caller.stream(f"{here}/stream", before))) for caller in seats
        ]
        round = await start(floor, table, players)
        for _ in range(2):
            (mover,) = (await floor.view(table))["to_move"]
            own = owners[players.index(mover)]
            move = (await own.get(here))["moves"][0]
            for player, caller in zip(players, owners, strict=True):
                if caller is not own:
                    early = await caller.send("POST", f"{here}/moves", {"player": player, "move": move})
                    assert code(early) == (409, "not_your_turn")
                    told[caller] += early.text
            malformed = await own.send("POST", f"{here}/moves", {"player": mover, "move": move | {"peek": True}})
            assert malformed.status_code == 400
            told[own] += malformed.text + compact(await own.post(f"{here}/moves", {"player": mover, "move": move}))
        position = (await floor.view(table))["position"]
        for caller, messages in streams:
            told[caller] += await heard(messages, position)

    for caller, seat in seats.items():
        for path in (here, "/tables", "/me", f"/rounds/{round}", f"/events?round={round}", "/export"):
            answer = await caller.send("GET", path)
            assert answer.status_code in (200, 403), path
            told[caller] += answer.text
        if caller is not floor.client:  # It is trusted with every player's view, which its own stream carries.
            async with caller.stream("/stream", before) as messages:
                told[caller] += await heard(messages, position)
            for path in (here, f"{here}/stream"):
                peek = await caller.send("GET", path, params={"as": players[1 if seat == 1 else 0]})
                assert peek.status_code == 403
                told[caller] += peek.text
    withheld = [event for event in (await floor.auditor.get(f"/rounds/{round}"))["events"] if "withheld" in event]

    await floor.manager.post(f"/rounds/{round}/void", {"reason": "To see the hands"})
    ended = await owners[0].get(f"/rounds/{round}")
    assert ended["events"] == await floor.events(round=round)
    assert [event["position"] for event in ended["events"] if "blind" in event["data"]] == [
        e["position"] for e in withheld
    ]
    everything, keys = hidden_from(None, ended)
    for caller, seat in seats.items():
        hidden, _ = hidden_from(seat, ended)
        assert hidden and not found_in(told[caller], hidden | keys), seat
        assert found_in(told[caller], everything - hidden) == everything - hidden, "a player does see their own"

    async def logged():
        return b"/void" in service_log.getvalue()

    await eventually(logged)
    assert not found_in(service_log.getvalue().decode(), everything | keys)
