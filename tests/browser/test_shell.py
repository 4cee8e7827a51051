from playwright.async_api import expect

from tests.databases import reports_stalled


async def test_a_script_calls_the_api_and_follows_a_stream_over_plain_http(floor, visitor):
    player = await floor.player()
    table = await floor.table()
    page = await visitor(floor.dealer)
    assert not await page.evaluate("isSecureContext")
    seats = await page.evaluate(
        """async ([table, player]) => {
            const { api, follow } = await import("/console/static/api.js");
            const seated = new Promise((resolve) => {
                follow(`/tables/${table}/stream`, (view) => view.seats.length && resolve(view));
            });
            await api("POST", `/tables/${table}/seats`, { player });
            return (await seated).seats;
        }""",
        [table, player],
    )
    assert seats == [{"seat": 1, "player": player}]
    assert await page.evaluate("document.cookie") == ""


async def test_a_wrong_token_is_explained_and_the_form_can_be_used_again(floor, visitor):
    page = await visitor()
    await page.goto("/")
    await page.get_by_label("Token or code").fill("bry_wrong")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("unknown here")
    await page.get_by_label("Token or code").fill(floor.manager.token)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("The floor")


async def test_the_floor_says_that_its_reports_are_behind_for_just_as_long_as_they_are(floor, visitor):
    page = await visitor(floor.manager)
    async with reports_stalled(floor):
        await floor.owner.post("/vault/deposits", {"amount": 1})
        await expect(page.get_by_text("Reports are catching up")).to_be_visible()
    await expect(page.get_by_text("Reports are catching up")).to_have_count(0)
