"""examples/chat_bot.py in a terminal, against `bryony demo`."""

import asyncio
import io
import os
import re
import sys
from asyncio.subprocess import PIPE

from bryony_service.audit.verification import verify
from tests.docs.examples import ROOT
from tests.floor import Floor, client_for
from tests.process import BRYONY

RED = {1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36}


async def chat(floor, bot, *lines):
    """The bot is started afresh each time, so it can remember nothing."""
    env = os.environ | {"HOUSE": f"{floor.url}/v1/houses/main", "BOT": bot.token, "no_proxy": "127.0.0.1"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, ROOT / "examples/chat_bot.py", stdin=PIPE, stdout=PIPE, env=env
    )
    said, _ = await process.communicate("\n".join(lines).encode())
    assert process.returncode == 0
    return [line.partition(" ")[2] for line in said.decode().splitlines()[1:]]


async def play(floor):
    bot = await floor.token("client", may=["open_tables", "give_gifts"], budget=5_200)
    *said, spun, challenged = await chat(
        floor,
        bot,
        *(
            "anne: daily",
            "anne: daily",
            "zoë/2: daily",
            "anne: duel cass",
            "anne: bet red 101",
            "cass: daily",
            "anne: hello",
        ),
        *("anne: bet red 10", "anne: duel zoë/2 20"),
    )
    assert said == [
        "Here is 100. You have 100.",
        "You have had today's allowance.",
        "Here is 100. You have 100.",
        "Everyone must say `daily` before they play.",
        "The most that you can bet is 100.",
        "I have given away all that I may today.",
        "Say: daily, bet red 10, bet 17 5, duel NAME 20, or top.",
    ]
    pocket, net, balance = map(int, re.fullmatch(r"The ball falls on (\d+): (\S+)\. You have (\d+)\.", spun).groups())
    assert (net, balance) == (10 if pocket in RED else -10 if pocket else -5, 100 + net)
    assert challenged.startswith("You challenge zoë/2 for 20.")

    poor, fought = await chat(floor, bot, "cass: bet 17 5", "zoë/2: duel anne")
    assert poor == "That needs 5, and there is only 0."
    annes, zoes = map(int, re.fullmatch(r"The cards are shown: anne (\S+), zoë/2 (\S+)\.", fought).groups())
    assert annes == -zoes
    players = (await floor.owner.get("/players", ref=["chat:anne", "chat:zoë/2"]))["players"]
    assert [(it["balance"], it["tables"]) for it in players] == [(balance + annes, []), (100 + zoes, [])]
    size = (await floor.owner.get("/reports/trial-balance"))["position"]
    await floor.owner.get("/reports/standings", min_position=size)
    (top,) = await chat(floor, bot, "anne: top")
    # The demo's own guests play too, and may push the duel's loser off the list.
    ranked = {name: int(won) for name, won in re.findall(r"\d+\. (.+?) ([+-]\d+)(?:  |$)", top)}
    assert len(ranked) >= 2 and list(ranked.values()) == sorted(ranked.values(), reverse=True)
    for name, won in (("anne", net + annes), ("zoë/2", zoes)):
        assert ranked.get(name) == won or (name not in ranked and len(ranked) == 5 and won <= min(ranked.values()))
    export, key = [await floor.owner.send("GET", path) for path in ("/export", "/key")]
    assert verify(io.BytesIO(export.content), key.text).problem is None


async def test_the_bot_gives_allowances_takes_bets_holds_a_duel_and_ranks_its_players(tmp_path):
    demo = await asyncio.create_subprocess_exec(
        *BRYONY, "demo", "--data", tmp_path / "demo", "--port", "0", "--rounds", "0", stdout=PIPE
    )
    try:
        async with asyncio.timeout(240):
            while not (found := re.search(rb"The API is at (\S+)/v1", line := await demo.stdout.readline())):
                assert line, "the demo has ended"
            async with client_for(url := found[1].decode()) as http:
                await play(Floor(url, http, tmp_path / "demo"))
    finally:
        demo.terminate()
        await demo.communicate()
