import asyncio
import contextlib

import msgspec
import pytest

from bryony_service.demo import night, visitors
from bryony_service.demo.client import Client
from bryony_service.usecases.seed_files import plant, shipped_seed
from tests.floor import Caller, eventually

TABLES = ("The Miller's Board", "The Scriptorium", "The Brass Wheel")


@pytest.fixture
async def evening(floor, monkeypatch):
    """Three of the masque's tables with the bots seated, and a visitor's token."""
    monkeypatch.setattr(visitors, "BEAT_SECONDS", 0.01)
    seed = shipped_seed("longest_night")
    seed = msgspec.structs.replace(seed, tables=[table for table in seed.tables if table.name in TABLES])
    await plant(await floor.node.house("main"), seed)
    owner = Client(floor.http, floor.owner.token)
    company = {table.game: bots for table, bots in await night.gather_bots(owner, seed)}
    for bots in company.values():
        for player in bots.players:
            await bots.sit(player)
    await visitors.make_room(owner, list(company.values()))
    return owner, company, Caller(floor.http, await visitors.welcome(owner))


@contextlib.asynccontextmanager
async def keeping_company(owner, company):
    async with asyncio.TaskGroup() as group:
        task = group.create_task(visitors.keep_company(owner, list(company.values())))
        yield
        task.cancel()


async def join(visitor, bots):
    """Sit, stake, and give the view."""
    path, player = f"/tables/{bots.table}", (await visitor.get("/me"))["player"]
    await visitor.post(f"{path}/seats", {"player": player})
    view = await visitor.get(path)
    await visitor.post(f"{path}/moves", {"player": player, "move": view["moves"][0]})
    return view


async def own_turn(visitor, bots):
    async def look():
        view = await visitor.get(f"/tables/{bots.table}")
        return view["as"] in view["to_move"] and view

    return await eventually(look)


async def test_the_bots_play_only_where_a_visitor_sits_and_in_a_number_that_the_game_allows(floor, evening):
    owner, company, visitor = evening
    before = await floor.size()
    async with keeping_company(owner, company):
        await join(visitor, company["apprentice"])
        for _ in range(2):
            view = await own_turn(visitor, company["apprentice"])
            await visitor.post(f"/tables/{view['id']}/moves", {"player": view["as"], "move": view["moves"][0]})
        # Four bots and a visitor would be five, and Apprentice is for an even number.
        assert len(view["state"]["players"]) == 4
    streams = {event.get("stream") for event in await floor.events() if event["position"] > before}
    assert {stream for stream in streams if stream and stream.startswith("tbl_")} == {view["id"]}


async def test_the_demos_dealer_spins_a_recorded_wheel_for_a_visitor(evening):
    owner, company, visitor = evening
    view = await join(visitor, company["roulette"])

    async def spun():
        return any(
            event["type"] == "draw.thrown" for event in (await visitor.get(f"/rounds/{view['round']}"))["events"]
        )

    async with keeping_company(owner, company):
        await eventually(spun)


async def test_a_kept_night_starts_again_though_a_visitor_left_in_the_middle_of_a_game(evening):
    owner, company, visitor = evening
    async with keeping_company(owner, company):
        await join(visitor, company["merelon"])
        await own_turn(visitor, company["merelon"])
    await visitors.see_out(owner, list(company.values()))
    me = await visitor.get("/me")
    assert (me["balance"], me["tables"]) == (visitors.VISITORS_COIN, [])
    await company["merelon"].play_a_round()
