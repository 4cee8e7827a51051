"""A whole night, done in browsers alone. The API is asked only to check what the pages did."""

import re

from playwright.async_api import expect

from tests.floor import eventually
from tests.process import bryony

ODD = "<script>alert(1)</script>"


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


async def follow(page, *links):
    for name in links:
        await page.get_by_role("link", name=name, exact=True).first.click()
        await page.wait_for_load_state()


async def press(page, name, notice):
    await button(page, name).click()
    await expect(page.locator("main > .notice")).to_contain_text(notice)
    await page.wait_for_load_state()


def last_part(page):
    return page.url.rpartition("/")[2]


async def welcome(staff, visitor, name):
    """Registers a guest and buys them in, and has them scan their card."""
    await follow(staff, "Cage")
    await staff.get_by_label("Name", exact=True).fill(name)
    await press(staff, "Register", f"{name} is registered")
    player = last_part(staff)
    await staff.get_by_label("Cash taken").fill("100")
    await press(staff, "Buy in", "Bought in for 100")
    await button(staff, "Sign-in code").click()
    phone = await visitor(phone=True)
    await phone.goto(await staff.get_by_role("link", name=f"Sign in as {name}").get_attribute("href"))
    await button(phone, "Sign in").click()
    await phone.wait_for_url("**/console/play")
    return player, phone


async def open_table(staff, game, name, **fields):
    await follow(staff, "Floor", "Open a table", game)
    for label, value in {"Name": name, "Seconds to bet": "", "Seconds to move": "", **fields}.items():
        await staff.get_by_label(re.compile(rf"^\s*{label}")).fill(value)
    await press(staff, "Open the table", "The table is open")
    return last_part(staff)


async def sit(phone, name):
    await phone.goto("/console/play")
    await phone.get_by_role("listitem").filter(has_text=name).get_by_role("button", name="Take a seat").click()
    await phone.wait_for_url("**/console/play/tables/*")


async def staked(staff, coins):
    await expect(staff.locator(".figure", has_text="In play").locator("dd").first).to_have_text(str(coins))


async def test_a_night_is_run_played_closed_and_audited(floor, visitor, tmp_path):
    staff = await visitor(floor.manager)
    (anne, hers), (odd, his) = [await welcome(staff, visitor, name) for name in ("Anne", ODD)]

    cards = await open_table(staff, "Whira's Luck", "The Alcove", Stake="10")
    for phone in (hers, his):
        await sit(phone, "The Alcove")
        await button(phone, re.compile("^Enter")).click()
    await staked(staff, 20)
    await press(staff, "Close betting", "Betting has been closed")
    while (view := await floor.view(cards))["phase"] == "playing":
        await button({anne: hers, odd: his}[view["to_move"][0]], "Keep").click()

        async def moved(seen=view["position"]):
            return (await floor.view(cards))["position"] > seen

        await eventually(moved)
    for phone in (hers, his):
        await expect(phone.locator("#status")).to_contain_text(re.compile("You (won|lost|broke even)"))
    before = [await floor.balance(player) for player in (anne, odd)]
    assert sum(before) == 200

    wheel = await open_table(staff, "Roulette", "The Great Wheel", Bank="10,000")
    for phone in (hers, his):
        await sit(phone, "The Great Wheel")
    await button(hers, "Red").click()
    await staked(staff, 1)
    await follow(staff, "Look into or void")
    await staff.get_by_label("Reason").fill("A guest knocked the table")
    await press(staff, "Void", "The round is void")
    await expect(hers.locator("#status")).to_contain_text("void")
    assert await floor.balance(anne) == before[0]

    await follow(staff, "The Great Wheel")
    await button(hers, "Straight 17").click()
    await button(his, "Straight 8").click()
    await staked(staff, 2)
    await press(staff, "Close betting", "Betting has been closed")
    (pocket,) = (await floor.events(table=wheel, type="draw.thrown"))[0]["data"]["faces"]
    nets = [35 if pocket == backed else -1 for backed in (17, 8)]
    for phone, player, had, net in zip((hers, his), (anne, odd), before, nets, strict=True):
        await expect(phone.locator("#status")).to_contain_text("You won 35" if net > 0 else "You lost 1")
        assert await floor.balance(player) == had + net

    await floor.auditor.get("/reports/edge", min_position=await floor.size())
    await follow(staff, "Accounts")
    await expect(staff.get_by_role("img", name=re.compile("Through the night the house won"))).to_be_visible()
    await follow(staff, "Gaming days", "Review and close today")
    await press(staff, "Close the day", "The day is closed")
    await staff.get_by_label("Cash in the box").fill(str(10**9 + 200 - 3))
    await press(staff, "Record the count", "3 short")

    await follow(staff, "Audit")
    await staff.get_by_role("combobox", name="Table", exact=True).select_option(label="The Great Wheel")
    await staff.get_by_label("Kind of event").select_option("round.settled")
    await button(staff, "Search").click()
    await staff.wait_for_url("**/console/audit?*")
    await staff.get_by_role("link", name=re.compile("^Round of event")).click()
    await expect(staff.get_by_role("group", name="Results")).to_contain_text(ODD)
    await expect(staff.get_by_role("group", name="Draws")).to_contain_text(f"{pocket} Agrees")
    await expect(staff.locator("#step-number")).to_contain_text("Step 1 of")
    await button(staff, "Forward").click()
    await expect(staff.locator("#step-number")).to_contain_text("Step 2 of")
    async with staff.expect_download() as download:
        await staff.get_by_role("link", name="Download the receipt").click()
    await (await download.value).save_as(tmp_path / "receipt.jsonl")
    verified = await bryony("verify", tmp_path / "receipt.jsonl", "--key", (await floor.http.get("/key")).text.strip())
    assert verified.returncode == 0, verified.stdout + verified.stderr
