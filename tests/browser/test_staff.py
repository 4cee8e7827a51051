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
    await expect(page.get_by_role("log")).to_contain_text("Not entered either: d; 17.")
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
