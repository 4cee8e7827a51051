"""What comes out of the printer."""

import pypdfium2
import pytest
import zxingcpp
from click.testing import CliRunner
from playwright.async_api import expect

from bryony_service.cli import main


async def printed(page, paper="Letter"):
    return pypdfium2.PdfDocument(await page.pdf(format=paper))


def text_of(sheets):
    return " ".join(" ".join(sheet.get_textpage().get_text_bounded().split()) for sheet in sheets)


async def test_a_printed_cards_qr_code_signs_its_guest_in_and_namesakes_cards_differ(floor, visitor):
    annes = [await floor.player(coins, "Anne") for coins in (111, 222)]
    page = await visitor(floor.cashier)
    await page.goto("/console/cards")
    await page.get_by_label("All 2 below").check()
    await page.get_by_role("button", name="Make the cards").click()
    await page.get_by_role("heading", name="Sign-in cards").wait_for()
    sheets = await printed(page)
    assert all(f"No. {anne[-6:]}" in text_of(sheets) for anne in annes)
    codes = zxingcpp.read_barcodes(sheets[0].render(scale=150 / 72).to_pil())
    first, _ = sorted(codes, key=lambda code: code.position.top_left.x)

    late = await floor.player(name="Bo")
    await page.goto("/console/cards")
    await page.get_by_label("All 1 below who have no card").check()
    await page.get_by_role("button", name="Make the cards").click()
    await expect(page.locator(".sheet li")).to_contain_text([f"No. {late[-6:]}"])

    phone = await visitor(phone=True)
    await phone.goto(first.text)
    await phone.get_by_role("button", name="Sign in").click()
    await expect(phone.locator("#purse")).to_have_text("111")


async def test_an_old_page_does_not_cancel_cards_that_were_made_since(floor, visitor):
    anne = await floor.player(name="Anne")
    page = await visitor(floor.cashier)
    await page.goto("/console/cards")
    card = await floor.manager.post(f"/players/{anne}/sign-in-codes")
    await page.get_by_label("All 1 below").check()
    await page.get_by_role("button", name="Make the cards").click()
    await expect(page.get_by_role("alert")).to_contain_text("A card has been made for Anne since")
    assert (await floor.nobody.post("/sign-ins", {"code": card["code"]}))["player"] == anne


@pytest.mark.parametrize("paper", ["Letter", "A4"])
async def test_the_close_of_day_is_one_sheet_with_its_notes_and_names_no_other_day(floor, visitor, paper):
    await floor.player(500)
    day = (await floor.manager.post("/days/current/close", {"note": "The lights failed at ten"}))["day"]
    for amount, note in ((1, "First count, by candle"), (2, "Second count")):
        await floor.manager.post(f"/days/{day}/counts", {"amount": amount, "note": note})
    page = await visitor(floor.manager)
    await page.goto(f"/console/days/{day}")
    sheets = await printed(page, paper)
    text = text_of(sheets)
    assert len(sheets) == 1 and "The lights failed at ten" in text and "by candle" in text
    assert (await floor.manager.get("/settings"))["day"] not in text


async def test_a_printed_statement_leaves_out_the_staffs_notes(floor, visitor):
    anne = await floor.player(0, "Anne")
    await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 4321, "note": "Seems drunk"})
    page = await visitor(floor.cashier)
    await page.goto(f"/console/guests/{anne}/statement")
    await expect(page.get_by_text("Seems drunk")).to_be_visible()
    text = text_of(await printed(page))
    assert "4,321" in text and "drunk" not in text


async def test_a_printed_close_is_held_against_the_log_by_its_text_and_by_its_qr_code(floor, visitor, tmp_path):
    guest = await floor.player(1200)
    table = await floor.table("roulette", guest, chance="recorded")
    await floor.bet(table, guest)
    await floor.spin(table, 2)
    closed = await floor.manager.post("/days/current/close")
    await floor.cashier.post(f"/days/{closed['day']}/counts", {"amount": 10**9 + 1195, "note": "Short by 5"})
    page = await visitor(floor.auditor)
    await page.goto(f"/console/days/{closed['day']}")
    sheets = await printed(page)
    (code,) = zxingcpp.read_barcodes(sheets[0].render(scale=150 / 72).to_pil())
    assert (len(sheets), code.text) == (1, closed["checkpoint"])

    (tmp_path / "log").write_bytes((await floor.auditor.send("GET", "/export")).content)
    text, sheet = sheets[0].get_textpage().get_text_bounded(), str(tmp_path / "sheet")
    for kept, status in ((text, 0), (text.replace("1,200", "1,201", 1), 1)):
        (tmp_path / "sheet").write_bytes(kept.encode())
        command = ["verify", str(tmp_path / "log"), "--key", closed["key"], "--since", sheet, "--against", sheet]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == status, result.output
