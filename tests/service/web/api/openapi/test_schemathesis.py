"""A short, seeded pass. For a long one: FUZZ_FLAGS="--max-examples 100 --seed 7" pytest --timeout 0 THIS_FILE."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from bryony_domain.games.catalogue import GAMES

HERE = Path(__file__).parent
SHORT = "--phases fuzzing --max-examples 5 --seed 1 --no-shrink"


async def a_night_under_way(floor):
    players = [await floor.player() for _ in range(3)]
    tables, rounds = [], []
    for game in GAMES.values():
        seated, chance = players[: max(2, game.players[0])], "recorded" if game.recordable else "seeded"
        table = await floor.table(game.id, *seated, chance=chance, betting_seconds=None, move_seconds=None)
        tables.append(table)
        if game.id in ("roulette", "knucklebones", "yarock"):
            for player in seated:
                await floor.move(table, player, (await floor.view(table, player))["moves"][0])
            rounds.append((await floor.dealer.post(f"/tables/{table}/deal"))["round"])
    await floor.dealer.post(f"/tables/{tables[0]}/throws", {"faces": [17]})
    closed = await floor.manager.post("/days/current/close")
    await floor.owner.patch("/controls", {"approval_threshold": 100})
    waiting = [await floor.cashier.post(f"/players/{players[0]}/cash-outs", {"amount": 101}) for _ in range(4)]
    return {
        "house": ["main"],
        "player": players,
        "as": players[:2],
        "table": tables,
        "round": rounds,
        "token": [(await floor.token("dealer")).id],
        "approval": [request["approval"] for request in waiting],
        "positions": [event["position"] for event in await floor.events(type="cage.bought_in")],
        "code": [(await floor.cashier.post(f"/players/{players[0]}/sign-in-codes"))["code"]],
        "day": [closed["day"]],
    }


async def test_schemathesis_finds_nothing(floor, service_log, tmp_path):
    ids = await a_night_under_way(floor)
    env = {
        "SCHEMATHESIS_HOOKS": str(HERE / "real_ids.py"),
        "FUZZ_IDS": json.dumps(ids),
        "FUZZ_OWNER": floor.owner.token,
        "FUZZ_CLIENT": floor.client.token,
        "FUZZ_PLAYER": (await floor.token("player", player=ids["player"][0])).token,
        "NO_PROXY": "127.0.0.1",
    }
    command = [Path(sys.executable).with_name("schemathesis"), "--config-file", HERE / "schemathesis.toml", "run"]
    flags = ["--no-color", "--suppress-health-check", "all", *os.environ.get("FUZZ_FLAGS", SHORT).split()]
    service_log.seek(0)
    service_log.truncate()
    run = await asyncio.to_thread(
        subprocess.run,
        [*command, f"{floor.url}/openapi.json", *flags],
        env=os.environ | env,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    statuses = [line["status"] for line in map(json.loads, service_log.getvalue().splitlines()) if "status" in line]
    assert sum(status < 300 for status in statuses) > max(statuses.count(404), 50), "it got past the guards"
    assert sum((await floor.accounts()).values()) == 0
