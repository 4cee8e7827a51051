"""A guest's lobby, table and purse, beyond the rules of any one game."""

import re
import time
from itertools import combinations

from playwright.async_api import expect

from bryony_domain.games.cards.decks import DORLISH
from bryony_domain.games.roulette_mat import SPOTS
from bryony_service.base import clock
from tests.browser.parlour import button, guest_at, make, says, shows
from tests.floor import eventually
from tests.process import bryony

UNTIMED = {"betting_seconds": None, "move_seconds": None}
ODD_NAME = "<script>alert(1)</script><img src=x>"


def number(page, pocket):
    return button(page, f"Straight {pocket}")


async def click_at(target, moment, count):
    """The page is told when the click was made, however long a busy machine takes to deliver it."""
    await target.hover()
    box, session = await target.bounding_box(), await target.page.context.new_cdp_session(target.page)
    click = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left", "clickCount": count}
    for type in ("mousePressed", "mouseReleased"):
        await session.send("Input.dispatchMouseEvent", click | {"type": type, "timestamp": moment})


async def stakes(floor, table, count):
    async def placed():
        found = (await floor.view(table))["stakes"]
        return len(found) == count and [(stake["kind"], stake.get("numbers", []), stake["amount"]) for stake in found]

    return await eventually(placed)


async def test_a_guest_sits_taps_the_mat_and_gets_an_itemised_result_with_its_receipt(floor, visitor, tmp_path):
    guest, odd = await floor.player(100), await floor.player(name=ODD_NAME)
    table = await floor.table("roulette", odd, chance="recorded")
    page = await visitor(await floor.token("player", player=guest), phone=True)
    await button(page, "Take a seat").dblclick()
    await expect(page.get_by_role("list", name="Players")).to_contain_text(ODD_NAME)
    await expect(page.get_by_role("group", name="The mat").get_by_role("button")).to_have_count(len(SPOTS))

    # Each bet is where a finger would put it: on 17 or 16, or on an edge or a corner of theirs.
    await button(page, "Chip of 2").tap()
    taps = [(17, 0.5, 0.5), (17, 0.5, 1), (17, 1, 0.5), (17, 1, 1), (16, 0, 0.5), (16, 0, 1)]
    await number(page, 17).evaluate("spot => spot.scrollIntoView({block: 'center'})")
    for count, (pocket, x, y) in enumerate(taps, 1):
        box = await number(page, pocket).bounding_box()
        await page.touchscreen.tap(box["x"] + x * box["width"], box["y"] + y * box["height"])
        placed = await stakes(floor, table, count)
    assert placed == [
        ("straight", [17], 2),
        ("split", [17, 20], 2),
        ("split", [17, 18], 2),
        ("corner", [17, 18, 20, 21], 2),
        ("street", [16, 17, 18], 2),
        ("line", [16, 17, 18, 19, 20, 21], 2),
    ]

    await floor.bet(table, odd, "black")
    round = (await floor.spin(table, 20))["round"]
    await says(page, "You won 54 coins")  # 2 × (17 + 8 + 5), less three bets of 2.
    last = page.get_by_role("region", name="The last round")
    await expect(last.get_by_role("row", name="Split 17, 20")).to_have_text(re.compile(r"Paid 17 to 1\s*2\s*\+34"))
    await expect(page.get_by_role("region", name="What just happened")).to_contain_text(f"{ODD_NAME} put 10 on black.")

    events = (await floor.client.get(f"/rounds/{round}"))["events"]
    seeds = {event["data"]["seed"] for event in events if event["data"].get("player") == guest}
    assert len(seeds) == len(taps) and all(re.fullmatch("[0-9a-f]{32}", seed) for seed in seeds)
    await last.get_by_text("Seeds and receipt").click()
    await expect(last).to_contain_text(min(seeds))
    async with page.expect_download() as download:
        await last.get_by_role("link", name="Download the receipt").click()
    await (await download.value).save_as(tmp_path / "receipt.jsonl")
    key = (await floor.nobody.send("GET", "/key")).text.strip()
    assert (await bryony("verify", tmp_path / "receipt.jsonl", "--key", key)).returncode == 0

    await floor.bet(table, guest, "red", 5)
    await floor.spin(table, 0)
    await button(page, "Reclaim 2 from red").tap()
    await says(page, "You lost 3 coins")
    await button(page, "Leave the table").tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text("The lobby")
    assert [seat["player"] for seat in (await floor.view(table))["seats"]] == [odd]


async def test_a_double_tap_a_lost_answer_and_a_reload_each_pay_once(floor, visitor):
    guest = await floor.player(25)
    table = await floor.table("roulette", guest, min_bet=10, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)

    # The second tap comes after the house has answered the first.
    began = time.time()
    await click_at(button(page, "Red"), began, count=1)
    await says(page, "You have staked 10")
    await click_at(button(page, "Red"), began + 0.2, count=2)

    keys = []

    async def lose_the_first_answer(route):
        keys.append(route.request.headers["idempotency-key"])
        if len(keys) > 1:
            await route.continue_()
        else:
            headers = await route.request.all_headers()
            await route.fetch(url=route.request.url.replace(visitor.url, floor.url), headers=headers)
            await route.abort()

    await page.route("**/moves", lose_the_first_answer)
    async with page.expect_response("**/moves"):
        await button(page, "Black").press("Enter")
        await button(page, "Black").press("Enter")
    assert len(keys) == 2 and keys[0] == keys[1]
    await page.unroute("**/moves")
    await page.reload()
    await says(page, "You have staked 20")
    await button(page, "Odd").tap()
    await expect(page.get_by_role("alert")).to_contain_text("Your purse does not cover that")
    assert await stakes(floor, table, 2) == [("red", [], 10), ("black", [], 10)]
    assert await floor.balance(guest) == 5
    visitor.errors[:] = [error for error in visitor.errors if "/moves" not in error]


async def test_the_keyboard_keeps_its_place_while_others_move_and_the_connection_drops(floor, visitor):
    guest, other = await floor.player(), await floor.player()
    table = await floor.table("roulette", guest, other, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest, phone=False)
    await number(page, 17).focus()
    await page.keyboard.press("ArrowRight")
    await shows(page, (await floor.bet(table, other))["position"])
    await expect(button(page, "Split 17, 20")).to_be_focused()
    await page.keyboard.press("Enter")
    await says(page, "You have staked 1")
    await expect(button(page, "Split 17, 20")).to_be_focused()

    # The stream is cut, and for a while attempts to connect again fail.
    await page.route("**/stream", lambda route: route.abort())
    for subscriber in (await floor.node.house("main")).writer.feed.subscribers[table]:
        subscriber.ended = True
        subscriber.woken.set()
    await expect(page.locator("#offline")).to_be_visible()
    missed = await floor.bet(table, other, "odd")
    await page.unroute("**/stream")
    await shows(page, missed["position"])
    await expect(page.locator("#offline")).to_be_hidden()
    await expect(button(page, "Split 17, 20")).to_be_focused()
    visitor.errors[:] = [error for error in visitor.errors if "/stream" not in error]


async def test_a_guest_sees_the_time_left_and_comes_back_from_being_away(floor, visitor, monkeypatch):
    guest, other = await floor.player(), await floor.player()
    table = await floor.table("merelon", guest, other, auto_deal=True, move_seconds=600)
    page = await guest_at(floor, visitor, table, guest)
    for player in (guest, other):
        await floor.move(table, player, {"type": "enter"})
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"10:00|9:\d\d"))

    async def reply():
        await floor.move(table, other, (await floor.view(table, other))["moves"][0])

    for _ in range(2):
        view = await floor.view(table)
        monkeypatch.setattr(clock, "now", lambda view=view: view["deadline"])
        await says(page, "Out of time: You placed a man" if view["step"] == 0 else "You are away")
        if view["step"] == 0:
            await reply()
    await button(page, "I am back").tap()
    await says(page, "Waiting for Guest")
    await reply()
    await says(page, "Your turn")
    await button(page, "d1").press("Enter")
    await expect(button(page, "d1")).to_have_accessible_name("d1: your man")


async def test_a_capture_that_the_view_does_not_list_can_be_picked(floor, visitor):
    players = [await floor.player() for _ in range(2)]
    table = await floor.table("apprentice", *players, auto_deal=True, **UNTIMED)
    for player in players:
        await floor.move(table, player, {"type": "enter"})
    # With nothing but drops, the table fills until some card in hand has hundreds of captures.
    while not (view := await floor.view(table, (await floor.view(table))["to_move"][0]))["more_moves"]:
        await floor.move(table, view["as"], next(move for move in view["moves"] if move["type"] == "drop"))
    rank, state = {card.id: card.rank for card in DORLISH.cards}, view["state"]
    captures = (
        {"type": "capture", "card": card, "takes": list(takes)}
        for size in range(1, 6)
        for takes in combinations(state["table"], size)
        for card in state["hand"]
        if sum(map(rank.get, takes)) == rank[card]
    )
    capture = next(move for move in captures if move not in view["moves"])
    page = await guest_at(floor, visitor, table, view["as"])
    await make(page, view, capture)
    await says(page, "Waiting for")
    last = (await floor.view(table))["state"]["last_play"]
    assert (last["card"], last["takes"]) == (capture["card"], capture["takes"])
