"""A guest's pages when answers are lost and streams die."""

import re

from playwright.async_api import expect

from tests.browser.parlour import button, guest_at, says

UNTIMED = {"betting_seconds": None, "move_seconds": None}
MOVE = r"POST \S*/moves"


def keys_of_moves(network):
    heads = [head for head in network.requests if re.match(MOVE, head)]
    return [re.search(r"(?i)idempotency-key: (\w+)", head)[1] for head in heads]


async def test_a_bet_whose_answer_is_lost_is_staked_once_however_long_the_network_is_down(floor, visitor, network):
    guest = await floor.player(500)
    table = await floor.table("roulette", guest, min_bet=100, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)
    await page.clock.install()
    network.silence_streams()
    lost = network.drop_answer(MOVE)
    await button(page, "Red").tap()
    await lost
    await says(page, "Your bet of 100 may have gone through")
    for _ in range(10):
        await page.clock.run_for(5000)
    await expect(page.get_by_role("list", name="Players")).to_have_text(re.compile(r"You\s*No answer yet"))
    await button(page, "Red").tap()
    await button(page, "Black").tap()

    network.come_back()
    await says(page, "You have staked 100")
    assert await floor.balance(guest) == 400
    assert len(set(keys_of_moves(network))) == 1


async def test_an_unanswered_move_keeps_its_key_when_the_page_is_opened_again(floor, visitor, network):
    guest = await floor.player(500)
    table = await floor.table("roulette", guest, min_bet=100, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)

    async def tap_and_start_afresh(page, spot):
        await button(page, spot).tap()
        await says(page, "No answer from the house yet")
        address, context = page.url, page.context
        await page.close()
        network.come_back()
        page = await context.new_page()
        async with page.expect_response("**/moves"):
            await page.goto(address)
        await page.locator(".felt").wait_for()
        return page

    # The first bet reaches the house before the network fails, and the second does not.
    network.drop_answer(MOVE)
    page = await tap_and_start_afresh(page, "Red")
    await says(page, "You have staked 100")
    network.go_down()
    page = await tap_and_start_afresh(page, "Odd")
    await says(page, "You have staked 200")
    first, again, second = keys_of_moves(network)
    assert first == again != second
    assert (await floor.balance(guest), await page.evaluate("localStorage.length")) == (300, 0)


async def test_a_guest_whose_stream_dies_in_silence_sees_their_turn_before_it_is_played_for_them(
    floor, visitor, network
):
    first, guest = await floor.player(), await floor.player()
    table = await floor.table("merelon", first, guest, auto_deal=True, move_seconds=600)
    for player in (first, guest):
        await floor.move(table, player, {"type": "enter"})
    if (await floor.view(table))["to_move"] == [guest]:
        first, guest = guest, first
    page = await guest_at(floor, visitor, table, guest)
    await says(page, "Waiting for Guest")
    network.silence_streams()
    await floor.move(table, first, (await floor.view(table, first))["moves"][0])
    await says(page, "Your turn")
    # The turn was found by asking, and the dead stream was replaced at once.
    await button(page, "d1").tap()
    await says(page, "Waiting for Guest")
    assert sum("/stream " in head for head in network.requests) == 2


async def test_any_page_replaces_a_stream_that_has_fallen_silent(floor, visitor, network):
    guest = await floor.player()
    table = await floor.table("roulette", guest, **UNTIMED)
    page = await visitor(floor.dealer)
    await page.clock.install()
    follow = """async (table) => {
        const { follow } = await import("/console/static/api.js");
        await new Promise((seen) => follow(`/tables/${table}/stream`, (view) => seen(window.view = view)));
    }"""
    await page.evaluate(follow, table)
    network.silence_streams()
    await floor.bet(table, guest)
    await page.clock.run_for(20_000)
    for _ in range(300):
        if await page.evaluate("window.view.stakes.length"):
            break
        await page.clock.run_for(100)
    assert await page.evaluate("window.view.stakes[0].amount") == 10


async def test_a_code_whose_answer_is_lost_still_signs_in_that_browser_and_no_other(floor, visitor, network):
    card = await floor.cashier.post(f"/players/{await floor.player(name='The Wren')}/sign-in-codes")

    async def scan(page):
        await page.goto("about:blank")
        await page.goto(card["url"])
        await button(page, "Sign in").tap()

    page, stranger = await visitor(phone=True), await visitor(phone=True)
    network.drop_answer("POST /console/sign-in")
    await scan(page)
    await expect(page.get_by_role("alert")).to_contain_text("safe to try again")
    network.come_back()
    await button(page, "Sign in").tap()
    await expect(page.locator("main")).to_contain_text("Welcome, The Wren")
    await scan(stranger)
    await expect(stranger.get_by_role("alert")).to_contain_text("has been used")

    # Days later only the session is left.
    await page.context.clear_cookies(name="bryony_browser")
    await scan(page)
    await expect(page.locator("main")).to_contain_text("Welcome, The Wren")
    visitor.errors[:] = [error for error in visitor.errors if "/sign-in" not in error]


async def test_a_guest_signs_out_on_their_purse_page_alone_and_their_code_is_then_spent(floor, visitor):
    card = await floor.cashier.post(f"/players/{await floor.player()}/sign-in-codes")
    page = await visitor(phone=True)
    await page.goto(card["url"])
    await button(page, "Sign in").tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text("The lobby")
    await expect(button(page, "Sign out")).to_have_count(0)
    await page.get_by_role("link", name="Purse").tap()
    await button(page, "Sign out").tap()
    await page.wait_for_url("**/sign-in")
    await page.goto(card["url"])
    await button(page, "Sign in").tap()
    await expect(page.get_by_role("alert")).to_contain_text("has been used")
    visitor.errors[:] = [error for error in visitor.errors if "/sign-in" not in error]
