import re

from playwright.async_api import expect


async def type_in(page, *lines):
    """With no pause for an answer, as a dealer would."""
    await page.locator("#entry input").focus()
    await page.keyboard.type("\n".join(lines) + "\n")


async def test_a_dealer_records_a_real_wheel_and_real_dice_by_keyboard(floor, visitor):
    anne, bo = await floor.player(100, "Anne"), await floor.player(100, "Bo")
    wheel = await floor.table("roulette", anne, chance="recorded")
    page = await visitor(floor.manager)
    await page.goto(f"/console/tables/{wheel}")
    await page.get_by_label("Seat a guest").fill("b")
    await page.get_by_role("button", name="Seat Bo").click()
    await expect(page.get_by_text("Bo has seat 2")).to_be_visible()
    await page.wait_for_load_state()

    await type_in(page, "1 noir 10", "2 17-20 2", "2 first dozen 3", "d", "17")
    await expect(page.get_by_role("log")).to_contain_text("Recorded 17.")
    assert (await floor.balance(anne), await floor.balance(bo)) == (110, 100 + 2 * 17 - 3)

    await page.get_by_role("button", name="Free seat 2").click()
    await expect(page.get_by_text("The seat is free")).to_be_visible()
    await page.get_by_role("link", name="Look into or correct").click()
    await page.get_by_label("True pocket").fill("1")
    await page.get_by_label("Reason").fill("Misread")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("The throw is corrected")).to_contain_text("Anne −20")

    dice = await floor.table("ladys_hazard", anne, chance="recorded")
    await page.goto(f"/console/tables/{dice}")
    await type_in(page, "1 5", "+", "456")
    await expect(page.get_by_role("log")).to_contain_text("Recorded 4 5 6.")


async def test_a_spin_typed_behind_a_refused_bet_is_not_recorded(floor, visitor):
    wheel = await floor.table("roulette", await floor.player(100), chance="recorded")
    page = await visitor(floor.dealer)
    await page.goto(f"/console/tables/{wheel}")
    held = []
    await page.route("**/moves", lambda route: held.append(route), times=1)
    await type_in(page, "1 red 5", "4 red 5", "d", "17")
    while not held:
        await page.wait_for_timeout(20)
    await held[0].continue_()
    await expect(page.get_by_role("log")).to_contain_text("“17” was not entered")
    assert (await floor.view(wheel))["phase"] == "betting"


async def test_a_refusal_a_lost_answer_and_a_double_click_pay_once(floor, visitor):
    player = await floor.player(100)
    page = await visitor(floor.cashier)
    await page.goto(f"/console/guests/{player}")
    amount, pay = page.get_by_label("Cash to pay"), page.get_by_role("button", name="Cash out")
    await amount.fill("300")
    await pay.click()
    await expect(page.get_by_role("alert")).to_contain_text("100")
    await expect(amount).to_have_value("300")

    async def lose_the_answer(route):
        headers = await route.request.all_headers()
        await floor.http.post(
            route.request.url.replace(visitor.url, floor.url), content=route.request.post_data, headers=headers
        )
        await route.abort()

    await page.route("**/cash-outs", lose_the_answer, times=1)
    await amount.fill("30")
    await pay.click()
    await expect(page.get_by_role("alert")).to_contain_text("did not answer")
    assert await floor.balance(player) == 70
    visitor.errors.clear()
    await pay.dblclick()
    await expect(page.get_by_text("nothing was done twice")).to_be_visible()
    await page.reload()
    assert await floor.balance(player) == 70


async def test_a_refused_bet_holds_the_spin_until_it_is_dealt_with(floor, visitor):
    anne, bo = await floor.player(500, "Anne"), await floor.player(500, "Bo")
    wheel = await floor.table("roulette", anne, bo, chance="recorded")
    page = await visitor(floor.dealer)
    await page.goto(f"/console/tables/{wheel}")
    await type_in(page, "2 rde 100", "1 red 5", "1 black 5", "1 40 5", "d", "7")
    await expect(page.get_by_role("log")).to_contain_text("“7” was not entered")
    assert ((await floor.view(wheel))["phase"], await floor.balance(anne)) == ("betting", 490)

    visitor.errors.clear()
    await page.reload()
    await expect(page.get_by_role("alert")).to_contain_text("“2 rde 100”: The bet must be one of these")
    await expect(page.get_by_role("alert")).to_contain_text("“1 40 5”: The numbers must be at most 36.")
    await expect(page.get_by_role("button", name="Close betting")).to_be_disabled()
    await page.get_by_role("button", name="Dealt with").last.click()
    await type_in(page, "2 red 100", "x", "d", "7")
    await expect(page.get_by_text("Last pocket: 7")).to_be_visible()
    assert await floor.balance(bo) == 600


async def test_a_dealers_line_whose_answer_is_lost_is_entered_once(floor, visitor, network):
    anne = await floor.player(100)
    wheel = await floor.table("roulette", anne, chance="recorded")
    page = await visitor(floor.dealer)
    await page.goto(f"/console/tables/{wheel}")
    lost = network.drop_answer(r"POST \S*/moves")
    await type_in(page, "1 red 10", "d", "7")
    await lost
    await expect(page.get_by_role("log")).to_contain_text("No answer yet")
    network.come_back()
    await expect(page.get_by_role("log")).to_contain_text("Recorded 7.")
    assert await floor.balance(anne) == 110


async def test_the_dealers_page_follows_the_limits_a_pause_and_the_timer(floor, visitor):
    anne = await floor.player(100)
    wheel = await floor.table("roulette", anne, chance="recorded")
    page = await visitor(floor.dealer)
    await page.goto(f"/console/tables/{wheel}")
    await expect(page.get_by_text("Place your bets")).to_be_visible()
    await floor.manager.patch(f"/tables/{wheel}", {"options": {"min_bet": 5, "max_bet": 50, "betting_seconds": 600}})
    await expect(page.locator("#standing")).to_contain_text("Bets 5 to 50")
    await expect(page.locator("#options")).to_contain_text(re.compile(r"Greatest bet\s*50"))
    await floor.bet(wheel, anne)
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"Betting closes in (600|5\d\d) s"))
    await floor.manager.post(f"/tables/{wheel}/pause")
    await expect(page.get_by_text("No bets for now")).to_be_visible()
    await expect(page.locator("#prompt")).to_contain_text("no new stakes")


async def test_a_recorded_table_opens_with_no_timers_unless_they_are_asked_for(floor, visitor):
    page = await visitor(floor.manager)
    for typed, seconds in (("", None), ("60", 60)):
        await page.goto("/console/open/roulette")
        await page.get_by_label("Bank").first.fill("100")
        await page.get_by_label("Chance").select_option("recorded")
        await expect(page.get_by_label("Seconds to move")).to_have_value("")
        await page.get_by_label("Seconds to bet").fill(typed)
        await page.get_by_role("button", name="Open the table").click()
        await page.wait_for_url("**/tables/*")
        options = (await floor.view(page.url.rpartition("/")[2]))["options"]
        assert (options["betting_seconds"], options["move_seconds"]) == (seconds, None)


async def test_a_request_shows_in_the_menu_the_list_and_where_it_was_made_without_a_reload(floor, visitor):
    player = await floor.player(500)
    await floor.owner.patch("/controls", {"approval_threshold": 50})
    cashier, manager = await visitor(floor.cashier), await visitor(floor.manager)
    await manager.get_by_role("link", name="Approvals").click()
    await cashier.goto(f"/console/guests/{player}")
    await cashier.get_by_label("Cash to pay").fill("300")
    await cashier.get_by_role("button", name="Cash out").click()
    await expect(cashier.get_by_text("Cash-out of 300: not done yet")).to_be_visible()
    await expect(cashier.locator(".notice.good")).to_have_count(0)
    await expect(manager.get_by_role("link", name="Approvals 1 waiting")).to_be_visible()
    await manager.get_by_role("button", name="Approve").click()
    await expect(cashier.get_by_role("group", name="Latest movements")).to_contain_text("−300")
    await expect(cashier.get_by_text("not done yet")).to_have_count(0)
