"""Each game is played to its end in a page as narrow as a phone. The other seats play over the API."""

import asyncio
import re
from random import Random

import pytest
from playwright.async_api import expect

from bryony_domain.games.catalogue import GAMES
from bryony_service.demo.bots import style_for
from tests.browser.parlour import make, says
from tests.browser.visitor import PHONE

OPTIONS = {
    "gluckshaus": {"stake": 10, "purse": 2},
    "plains_pile_up": {"stake": 10, "limit": 6},
    "tablelands_topple": {"stake": 10, "hand": 5},
}
PLAYERS = {"apprentice": 6, "yarock": 4, "taroki": 2}
MERELON_STEPS = 28

# As the staff's pages do, it draws a round's first steps and tells their events. Some come before the deal.
STEP_THROUGH = """async (round) => {
    const [{ api }, { drawTable }, { tell }] = await Promise.all(
        ["api", "table/draw", "table/news"].map((name) => import(`/console/static/${name}.js`)));
    const [root, written] = [document.createElement("div"), []];
    for (const { view, events } of (await api("GET", `/rounds/${round}/steps?limit=60`)).steps) {
        await drawTable(root, view);
        written.push(root.textContent, ...(await Promise.all(events.map((event) => tell(event, view)))));
    }
    return written.join(" ");
}"""


def choose(view, random, guest, made):
    """As the demo's bots would, but so that the long games end soon, and the guest gets to swap."""
    game, state, moves = view["game"], view["state"], view["moves"]
    if game == "merelon" and guest and view["step"] > MERELON_STEPS:
        return {"type": "resign"}
    if game == "taroki" and state["stage"] == "bidding":
        swapped = any(move["type"] == "swap" for move in made)
        wanted = {"type": "bid", "call": "game" if swapped else "consolation"}
        return wanted if guest and wanted in moves else moves[0]
    if game == "taroki" and state["stage"] == "swapping" and guest:
        unlisted = {"type": "swap", "gives": state["hand"][-3:], "takes": state["widow"][:3]}
        assert view["more_moves"] and unlisted not in moves
        return unlisted
    if game == "apprentice" and not guest and view["as"] in [sitter["player"] for sitter in view["seats"][1::2]]:
        return next(move for move in moves if move["type"] == "drop")
    return style_for(game)(view, random) if guest or game == "liars_dice" else moves[0]


def plain(move):
    return {key: sorted(value) if isinstance(value, list) else value for key, value in move.items()}


async def play(floor, page, game, players):
    guest, random, made = players[0], Random(1), []
    ten = {"stake" if "stake" in GAMES[game].options.__struct_fields__ else "min_bet": 10}
    options = OPTIONS.get(game, ten) | {"betting_seconds": None, "move_seconds": None, "auto_deal": True}
    table = await floor.table(game, *players, **options)
    before, round = await floor.balance(guest), (await floor.view(table))["round"]
    await page.goto(f"/console/play/tables/{table}")
    for other in players[1:]:
        await floor.move(table, other, (await floor.view(table, other))["moves"][0])

    async with floor.client.stream(f"/tables/{table}/stream?as={guest}") as messages:
        while (view := (await asyncio.wait_for(anext(messages), 60))[1])["round"] == round:
            if view["phase"] == "betting" or guest in view["to_move"]:
                made.append(view["moves"][0] if view["phase"] == "betting" else choose(view, random, True, made))
                await make(page, view, made[-1])
            else:
                theirs = await floor.view(table, view["to_move"][0])
                await floor.move(table, theirs["as"], choose(theirs, random, False, made))

    record = await floor.client.get(f"/rounds/{round}")
    logged = [event["data"] for event in record["events"] if "move" in event["data"]]
    assert [plain(data["move"]) for data in logged if data["player"] == guest] == [plain(move) for move in made], game
    balance = await floor.balance(guest)
    net = balance - before
    await says(page, f"You {'won' if net > 0 else 'lost'} {abs(net)} coin" if net else "You broke even")
    await expect(page.locator("#purse")).to_have_text(f"{balance:,}")
    await expect(page.get_by_role("region", name="What just happened")).to_contain_text("The round ended.")
    written = await page.inner_text("main") + await page.evaluate(STEP_THROUGH, round)
    assert not re.findall(r".{0,30}(?:undefined|null|false|NaN|\[object)", written), game
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], game


@pytest.mark.timeout(900)
async def test_every_game_can_be_played_to_its_end_by_clicking(floor, visitor):
    players = [await floor.player(10_000, name=f"Guest {number}") for number in range(6)]
    # With a mouse: on a touch screen, a test's clicks are quick enough to count as double taps.
    page = await visitor(await floor.token("player", player=players[0]))
    await page.set_viewport_size(PHONE)
    await page.emulate_media(reduced_motion="reduce")
    for id, game in GAMES.items():
        await play(floor, page, id, players[: PLAYERS.get(id, max(2, min(game.players)))])
