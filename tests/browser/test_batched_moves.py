"""Moves that are made while one is on its way follow it as a batch."""

from playwright.async_api import expect

from tests.browser.parlour import button, guest_at, says
from tests.browser.test_bad_network import UNTIMED
from tests.browser.test_staff import type_in

BATCH = r"POST \S*/batches"


async def hold_the_first_move(page):
    """Gives a function that lets it go."""
    held = []
    await page.route("**/moves", lambda route: held.append(route), times=1)

    async def release():
        while not held:
            await page.wait_for_timeout(20)
        await held[0].continue_()

    return release


async def test_chips_whose_batch_loses_its_answer_are_staked_once(floor, visitor, network):
    guest = await floor.player(500)
    table = await floor.table("roulette", guest, min_bet=100, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)
    release, lost = await hold_the_first_move(page), network.drop_answer(BATCH)
    # At one stroke, since the mat takes no more chips once an answer is late.
    spots = [await button(page, spot).element_handle() for spot in ("Red", "Odd", "Black")]
    await page.evaluate("(spots) => spots.forEach((spot) => spot.click())", spots)
    await release()
    await lost
    network.come_back()
    await says(page, "You have staked 300")
    await page.wait_for_function("() => localStorage.length === 0")
    assert await floor.balance(guest) == 200


async def test_a_bet_that_is_refused_in_a_dealers_batch_holds_the_spin_and_the_others_stand(floor, visitor):
    anne = await floor.player(100, name="Anne")
    wheel = await floor.table("roulette", anne, chance="recorded")
    page = await visitor(floor.dealer)
    await page.goto(f"/console/tables/{wheel}")
    release = await hold_the_first_move(page)
    await type_in(page, "1 red 10", "1 odd 20", "1 black 90", "1 even 30", "d", "17")
    async with page.expect_request("**/batches") as batch:
        await release()
    assert len((await batch.value).post_data_json["commands"]) == 3
    await expect(page.get_by_role("log")).to_contain_text("“17” was not entered")
    await expect(page.locator("#refused")).to_contain_text("“1 black 90”: This needs 90 from Anne")
    assert ((await floor.view(wheel))["phase"], await floor.balance(anne)) == ("betting", 40)
    visitor.errors[:] = [error for error in visitor.errors if "409" not in error]
