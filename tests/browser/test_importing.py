"""A cashier's guest lists, as they really come."""

from playwright.async_api import expect

from tests.browser.parlour import button
from tests.service.guest_lists.workbooks import xlsx


async def preview(page, content, name="guests.csv"):
    await page.goto("/console/import")
    await page.get_by_label("Guest list").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    await button(page, "Preview").click()


async def balances(floor):
    return [(player["name"], player["balance"]) for player in (await floor.cashier.get("/players"))["players"]]


async def test_a_list_that_comes_twice_is_skipped_unless_told_and_a_manager_undoes_the_second(floor, visitor):
    page, file = await visitor(floor.cashier), b"Name,Buy-in\nAlice,500\nBob,1000\n"
    await preview(page, file)
    await button(page, "Import 2 guests").click()
    await expect(page.locator("main")).to_contain_text("Registered 2 guests, who bought in for 1,500.")
    await preview(page, file)
    await expect(page.locator("main")).to_contain_text("there is nothing to import")
    await expect(page.get_by_text("Undo this import")).to_have_count(0)
    await page.get_by_label("They are other people").check()
    await button(page, "Import 2 guests").click()
    await page.wait_for_url("**/cage")
    assert await balances(floor) == [("Alice", 500), ("Bob", 1000)] * 2

    page = await visitor(floor.manager)
    await page.goto("/console/import")
    await page.get_by_text("Undo this import").first.click()
    await page.get_by_label("Reason").first.fill("The same people after all")
    await button(page, "Undo").first.click()
    await expect(page.locator("main")).to_contain_text("Removed 2 guests, and reversed buy-ins of 1,500.")
    assert await balances(floor) == [("Alice", 500), ("Bob", 1000), (None, 0), (None, 0)]


async def test_the_cashier_says_which_column_is_which_and_leaves_out_who_declined(floor, visitor):
    page = await visitor(floor.cashier)
    rows = [["Wer", "Amount", "Einsatz", "RSVP"], ["Zoë Müller", 25, 300, "Yes"], ["Tom Reed", 25, 400, "No"]]
    await preview(page, xlsx(Notes=[["Bring ice"]], Guests=rows), "guests.xlsx")
    await expect(page.get_by_role("alert")).to_contain_text("Say which column holds the names")
    await page.get_by_label("Sheet").select_option("Guests")
    await expect(page.get_by_role("cell", name="Zoë Müller")).to_be_visible()
    await page.get_by_label("Whole name").select_option(label="Wer")
    await expect(page.locator("main")).to_contain_text("The column 'Amount' was read as the buy-in")
    await page.get_by_label("Buy-in").select_option(label="Einsatz")
    await expect(page.get_by_role("row", name="Tom Reed Not coming 400")).to_be_visible()
    await page.get_by_label("Leave out those who are not coming").check()
    await button(page, "Import 1 guest").click()
    await page.wait_for_url("**/cage")
    assert await balances(floor) == [("Zoë Müller", 300)]


async def test_the_preview_names_a_guessed_encoding_and_takes_another(floor, visitor):
    page = await visitor(floor.cashier)
    await preview(page, "name\nЕкатерина\n".encode("cp1251"))
    await expect(page.locator("main")).to_contain_text("This file is not Unicode, and was read as")
    await page.get_by_label("Encoding").fill("windows-1251")
    await button(page, "Preview").click()
    await expect(page.locator("main")).to_contain_text("read as windows-1251. Check these names: Екатерина.")
