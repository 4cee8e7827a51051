from playwright.async_api import expect

from tests.service.web.console.accounts import PASSWORD, shown


async def test_a_cashier_is_invited_signs_in_with_a_code_is_dismissed_and_has_an_exception_reviewed(floor, visitor):
    guest = await floor.player(0, "Anne")
    await floor.owner.patch("/controls", {"one_time_codes": True})
    owner, cashier = await visitor(floor.owner), await visitor(phone=True)
    await owner.get_by_role("link", name="Staff", exact=True).click()
    await owner.get_by_label("Their name").fill("Cas Reed")
    await owner.get_by_role("radio", name="Cashier").check()
    await owner.get_by_role("button", name="Invite").click()

    await cashier.goto(await owner.get_by_role("textbox", name="Link").input_value())
    await expect(cashier.get_by_text("Your invitation is filled in")).to_be_visible()
    await cashier.get_by_label("New password").fill(PASSWORD)
    await cashier.get_by_label("The same again").fill(PASSWORD)
    await cashier.get_by_role("button", name="Set the password").click()
    secret = await cashier.locator("#key").inner_text()
    await cashier.get_by_label("Code from the app").fill(used := shown(secret))
    await cashier.get_by_role("button", name="Confirm").click()
    await expect(cashier.get_by_role("heading", name="Cas Reed")).to_be_visible()
    await cashier.get_by_role("button", name="Sign out").click()

    await cashier.get_by_label("Name").fill("cas reed")
    await cashier.get_by_label("Password").fill(PASSWORD)
    await cashier.get_by_label("One-time code").fill(used)
    await cashier.get_by_role("button", name="Sign in").click()
    await expect(cashier.get_by_role("alert")).to_contain_text("That one-time code")
    await cashier.get_by_label("One-time code").fill(shown(secret, periods_ahead=1))
    await cashier.get_by_role("button", name="Sign in").click()
    await cashier.wait_for_url("**/console/floor")
    await cashier.goto(f"/console/guests/{guest}")
    await cashier.get_by_label("Cash taken").fill("12000")
    await cashier.get_by_role("button", name="Buy in").click()
    await expect(cashier.get_by_text("Bought in for 12,000")).to_be_visible()

    await owner.get_by_role("link", name="Done").click()
    await owner.get_by_role("link", name="Cas Reed").click()
    await owner.get_by_text("Dismiss", exact=True).click()
    await owner.get_by_role("button", name="Dismiss now").click()
    await expect(owner.get_by_text("Cas Reed is dismissed")).to_be_visible()
    await expect(cashier.get_by_text("Your session has ended")).to_be_visible()

    await owner.get_by_role("link", name="Audit", exact=True).click()
    await floor.auditor.get("/reports/exceptions", min_position=await floor.size())
    await owner.get_by_role("link", name="Exceptions").click()
    await expect(owner.get_by_role("article")).to_contain_text(["Cas Reed"])
    await owner.get_by_label("What you found").fill("The cash is in the safe")
    await owner.get_by_role("button", name="Mark as reviewed").click()
    await expect(owner.get_by_text("No exception awaits a review")).to_be_visible()


async def test_a_guests_record_is_corrected_and_erased_and_the_exclusion_stays(floor, visitor):
    will, bob = await floor.player(0, "Wil", ref="M-1041"), await floor.player(0, "Bob")
    await floor.cashier.post(f"/players/{will}/self-exclusions", {"days": 365})
    await floor.cashier.post(f"/players/{bob}/buy-ins", {"amount": 5, "note": "Lent by Mr Marsh"})
    page = await visitor(floor.manager)
    await page.goto("/console/cage")
    await page.get_by_role("link", name="Barred and excluded guests").click()
    await page.get_by_role("link", name="Wil").click()
    await page.get_by_text("Change the record").click()
    await page.get_by_label("Name", exact=True).fill("Will Marsh")
    await page.get_by_label("Date of birth").fill("1990-02-28")
    await page.get_by_role("button", name="Change").click()
    await expect(page.get_by_text("M-1041 · born 1990-02-28")).to_be_visible()

    await page.goto(f"/console/guests/{await floor.player(0, 'Marsh, Will')}")
    await expect(page.get_by_text("A self-excluded guest has the same name")).to_be_visible()
    await page.get_by_role("link", name="Will Marsh").click()
    await page.get_by_text("Erase the name").click()
    await page.get_by_role("button", name="Erase").click()
    await page.get_by_role("button", name="Strike it").click()
    await expect(page.get_by_text("The name is struck from that note")).to_be_visible()
    assert (await floor.cashier.get(f"/players/{bob}/statement"))["movements"][0]["note"] == "Lent by Mr [erased]"

    await page.goto("/console/cage")
    await page.get_by_label("Name", exact=True).fill("William")
    await page.get_by_label("Reference").fill("M-1041")
    await page.get_by_role("button", name="Register").click()
    await expect(page.get_by_role("alert")).to_contain_text("excluded by their own wish until")
