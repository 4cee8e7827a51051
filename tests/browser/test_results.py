"""What a guest is told of how a round ended, and of why they cannot stake."""

import re

from playwright.async_api import expect

from tests.browser.parlour import button, guest_at, says

UNTIMED = {"betting_seconds": None, "move_seconds": None}


def region(page, name):
    return page.get_by_role("region", name=name)


async def correct(floor, round, pocket):
    await floor.manager.post(f"/rounds/{round}/corrections", {"faces": [pocket], "reason": "Misread the wheel"})


async def test_a_corrected_spin_is_told_with_both_throws_and_what_the_house_covered(floor, visitor):
    guest = await floor.player(5)
    table = await floor.table("roulette", guest, chance="recorded", **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)
    await floor.bet(table, guest, "straight", 5, [17])
    round = (await floor.spin(table, 17))["round"]
    await says(page, "You won 175 coins")
    await floor.cashier.post(f"/players/{guest}/cash-outs", {"amount": 100})
    await correct(floor, round, 7)

    # The 180 that were paid are owed back, and 80 are left.
    told = re.compile(
        r"Test manager corrected the spin: it was entered as 17, but was really 7\. "
        r"The reason given: Misread the wheel\. For you, a win of 175 became a loss of 5\. "
        r"Your purse was 100 short, which the house covered\."
    )
    for _ in ("as it happens", "and later"):
        await says(page, "Corrected: you lost 5 coins The ball landed on 7, red.")
        await expect(region(page, "The last round")).to_contain_text(told)
        await expect(region(page, "What just happened")).to_contain_text(told)
        await expect(page.locator(".call")).to_have_text("Last spin: 7, red")
        await expect(page.locator("#purse")).to_have_text("0")
        await page.reload()


async def test_the_correction_of_an_earlier_round_is_told_too(floor, visitor):
    guest = await floor.player(100)
    table = await floor.table("roulette", guest, chance="recorded", **UNTIMED)
    rounds = []
    for _ in range(2):
        await floor.bet(table, guest, "red")
        rounds.append((await floor.spin(table, 2))["round"])
    page = await guest_at(floor, visitor, table, guest)
    await page.clock.install()
    await page.reload()
    await says(page, "You lost 10 coins")
    await correct(floor, rounds[0], 1)
    await page.clock.run_for(15_000)
    await expect(region(page, "What just happened")).to_contain_text(
        re.compile("In an earlier round: .* really 1.* a loss of 10 became a win of 10")
    )
    await expect(page.locator("#purse")).to_have_text("100")


async def test_the_choice_after_zero_comes_into_sight_and_a_void_leaves_the_prisoner_in_prison(floor, visitor):
    guest = await floor.player(100)
    table = await floor.table("roulette", guest, chance="recorded", **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)
    await floor.bet(table, guest, "red")
    await says(page, "You have staked 10")
    await page.evaluate("scrollTo(0, document.body.scrollHeight)")
    await floor.spin(table, 0)
    for choice in ("Reclaim", "Imprison"):
        await expect(button(page, choice)).to_be_in_viewport(ratio=1)
    bar, choice = await page.locator(".bar").bounding_box(), await button(page, "Reclaim").bounding_box()
    assert choice["y"] >= bar["y"] + bar["height"]

    await button(page, "Imprison").tap()
    await says(page, "The ball landed on zero")
    await floor.bet(table, guest, "odd", 3)
    await floor.manager.post(f"/rounds/{(await floor.view(table))['round']}/void", {"reason": "The ball jumped"})
    await says(page, "The 10 coins in prison stayed there, for the next spin. The other stakes went back.")
    await expect(region(page, "The last round").get_by_role("row", name="Red")).to_contain_text("Still in prison")
    await expect(page.locator("#purse")).to_have_text("90")
    await floor.manager.post(f"/rounds/{(await floor.view(table))['round']}/release", {"reason": "Closing time"})
    await expect(region(page, "What just happened")).to_contain_text("released the prisoners. You got 10 back.")
    await expect(page.locator("#purse")).to_have_text("100")


async def test_the_result_names_the_winner_the_rule_and_the_rake_and_then_the_loss_limit(floor, visitor):
    guest, other = await floor.player(), await floor.player(name="The Wren")
    await floor.cashier.patch(f"/players/{guest}/limits", {"loss": 150})
    table = await floor.table("merelon", guest, other, stake=100, rake=500, auto_deal=True, **UNTIMED)
    page = await guest_at(floor, visitor, table, guest)
    for player in (guest, other):
        await floor.move(table, player, {"type": "enter"})
    if (await floor.view(table))["to_move"] == [other]:
        await floor.move(table, other, (await floor.view(table, other))["moves"][0])
    await floor.move(table, guest, {"type": "resign"})
    await says(page, "You lost 100 coins The Wren won: the loser resigned. The house's rake was 5.")
    await says(page, "Your daily loss limit of 150 leaves 50 to stake, and this table needs 100.")


async def test_a_refusal_that_was_worded_for_programmers_is_not_shown_to_a_guest(floor, visitor):
    guest = await floor.player()
    page = await guest_at(floor, visitor, await floor.table("roulette", guest), guest)
    explain = """async (messages) => {
        const { explain } = await import("/console/static/parlour/status.js");
        return messages.map((message) => explain({ code: "other", status: 400, message }, {}, { ply_1: "Anne" }));
    }"""
    messages = ["Expected `int` <= 36 - at `$.move.numbers[0]`", "Until 2026-12-21T20:00:00.000000Z.", "ply_1 is in."]
    assert await page.evaluate(explain, messages) == [
        *["The house could not take that, and nothing was done."] * 2,
        "Anne is in.",
    ]


async def test_a_guest_has_a_history_of_results_with_its_corrections_and_voids(floor, visitor):
    guest = await floor.player(100)
    table = await floor.table("roulette", guest, chance="recorded", **UNTIMED)
    for _ in range(49):
        await floor.bet(table, guest, "red", 1)
        await floor.spin(table, 1)
    await floor.bet(table, guest, "straight", 5, [17])
    round = (await floor.spin(table, 17))["round"]
    await floor.cashier.post(f"/players/{guest}/cash-outs", {"amount": 244})
    await correct(floor, round, 7)
    await floor.cashier.post(f"/players/{guest}/buy-ins", {"amount": 10})
    await floor.bet(table, guest, "odd")
    await floor.manager.post(f"/rounds/{(await floor.view(table))['round']}/void", {"reason": "The ball jumped"})

    page = await guest_at(floor, visitor, table, guest)
    await page.get_by_role("link", name="All your results").tap()
    results = page.locator("main").get_by_role("listitem")
    await expect(results).to_have_count(50)
    for at, told in enumerate(
        [
            r"Void\s+Staked 10 on odd · given back",
            r"−5\s+Test manager .* as 17, but was really 7\.\s+"
            r"Your purse was 100 short, which the house covered\.\s+The reason given: Misread the wheel",
            r"Corrected since \+175\s+Staked 5 on 17 · paid 35 to 1",
        ]
    ):
        await expect(results.nth(at)).to_contain_text(re.compile(told))
    await page.get_by_role("link", name="Earlier results").tap()
    await expect(results).to_have_count(2)
