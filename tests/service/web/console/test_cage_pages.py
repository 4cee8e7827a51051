import re

import pytest

from bryony_domain.ledger.refusals import Malformed
from bryony_service.web.console.amounts import Money
from tests.service.web.console.browsing import browsing, hidden_fields, words
from tests.service.web.console.test_pages import ODD, busy_night, wander

EUROS = Money("EUR", 2)


@pytest.mark.parametrize(
    ("typed", "cents"),
    [
        ("12.50", 1250),
        ("12.5", 1250),
        ("12,50", 1250),
        ("12", 1200),
        (".5", 50),
        ("1,250", 125_000),
        ("1 250.05", 125_005),
    ],
)
def test_an_amount_is_read_as_people_write_it(typed, cents):
    assert EUROS.read(typed, "It") == cents
    assert EUROS.read(EUROS.write(cents), "It") == EUROS.read(EUROS.typed(cents), "It") == cents


@pytest.mark.parametrize(
    ("money", "typed"),
    [
        (EUROS, "1.250"),
        (EUROS, "1.250,00"),
        (EUROS, "1e3"),
        (EUROS, "."),
        (Money("KWD", 3), "1,250"),
        (Money(), "12.50"),
    ],
)
def test_a_doubtful_amount_is_refused(money, typed):
    with pytest.raises(Malformed):
        money.read(typed, "It")


def test_only_the_amounts_in_a_sentence_get_decimals():
    said = "ply_12 has won 1,250 more over 1,400 rounds since 2026-12-21T20:00:00Z. At most 1 in 1,000 holds -5."
    assert EUROS.rewrite(said) == said.replace("1,250", "12.50").replace("-5", "−0.05")


async def test_every_page_shows_decimals_and_keeps_free_text_as_text(floor):
    await floor.manager.patch("/settings", {"currency": "<b>crowns", "decimals": 2})
    anne = await floor.player(777_777)
    first = (await floor.cashier.post("/tills", {"name": ODD, "float": 777_777}))["id"]
    await floor.cashier.post(
        f"/players/{anne}/cash-outs", {"amount": 777_777, "tender": "card", "slip": ODD, "note": ODD}
    )
    await floor.cashier.post("/sundries", {"amount": 777_777, "category": "fees", "direction": "in", "note": ODD})
    await floor.cashier.send("POST", f"/players/{anne}/cash-outs", {"amount": 777_777})
    await floor.cashier.post(f"/tills/{first}/counts", {"counted": 777_777, "note": ODD})
    await floor.cashier.post(f"/tills/{first}/close", {"counted": 777_777, "note": ODD})
    await floor.manager.post(f"/tills/{first}/recounts", {"counted": 0, "reason": ODD})
    table = (await floor.manager.post("/tables", {"game": "counted", "name": ODD, "bank": 777_777}))["id"]
    await floor.manager.post(f"/tables/{table}/ratings", {"player": anne, "average_bet": 777_777, "rounds": 1})
    await floor.manager.post(f"/tables/{table}/counts", {"closer": 777_777, "drop": 777_777, "note": ODD})
    wheel = await floor.table("roulette", rich := await floor.player(777_777), chance="recorded")
    await floor.bet(wheel, rich, "red", 777_777)
    await floor.spin(wheel, 2)
    await busy_night(floor)
    await floor.cashier.post("/chips/redemptions", {"amount": 777_777, "tender": "transfer"})
    await floor.owner.patch("/controls", {"approval_threshold": 777_777})
    for role in ("owner", "cashier", "dealer", "auditor"):
        async with browsing(floor, getattr(floor, role)) as browser:
            pages = await wander(browser, "/console/floor")
        for address, page in pages.items():
            if page.headers["content-type"].startswith("text/html"):
                assert "<script>" not in page.text and "<b>crowns" not in page.text, address
                shown = re.sub(r"(?s)<pre>.*?</pre>|<[^>]+>", " ", page.text)
                assert not re.findall(r".{0,60}\b777,?777\b", shown), address
        assert role == "dealer" or "7,777.77" in words(pages[f"/console/tills/{first}"])


async def test_a_till_is_counted_by_denomination_and_an_empty_form_closes_nothing(floor):
    await floor.manager.patch("/settings", {"currency": "USD", "decimals": 2})
    async with browsing(floor, floor.cashier) as browser:
        await browser.submit("/console/tills", "/console/tills", name="Bar", float="100.75")
        at = "/console/tills/" + (await floor.cashier.get("/tills"))["tills"][0]["id"]
        short = await browser.submit("/console/tills", "/console/chips/redemptions", amount="100.76")
        assert "This needs 100.76 from the till Bar, which holds less." in words(short)
        assert "Expected" not in await browser.read(at)
        for bad in ({}, {"pieces.25": "-1"}, {"pieces.25": "1.5"}):
            assert (await browser.submit(at, f"{at}/counts", then="close", **bad)).status_code == 400
        sheet = words(await browser.submit(at, f"{at}/counts", then="close", **{"pieces.2000": "5", "pieces.25": "2"}))
    assert "Expected 100.75" in sheet and "5 × 20.00, 2 × 0.25 100.50 0.25 short" in sheet


async def test_a_guest_list_is_read_in_the_currency_on_a_page_and_by_the_api_only_if_asked(floor):
    await floor.manager.patch("/settings", {"decimals": 2})
    for query, amount, units in (("", "1250", 1250), ("&places=2", "12,5", 1250), ("&places=2", "12", 1200)):
        read = await floor.cashier.post(
            f"/imports/players?dry_run=true{query}", content=f"name;buy_in\nAnne;{amount}\n"
        )
        assert read["bought_in"] == units
    async with browsing(floor, floor.cashier) as browser:
        form = hidden_fields(await browser.get("/console/import"), "/console/import")
        preview = await browser.post("/console/import", data=form, files={"list": b"name,buy_in\nAnne,12.50\nBob,3\n"})
    assert "Cash to take 15.50" in words(preview)


async def test_a_close_that_waits_is_shown_at_its_till_and_a_safes_count_to_no_blind_cashier(floor):
    await floor.owner.patch("/controls", {"count_threshold": 0, "blind_counts": True})
    till = (await floor.cashier.post("/tills", {"name": "Window 1", "float": 100}))["id"]
    await floor.cashier.post(f"/tills/{till}/close", {"counted": 90})
    await floor.manager.post("/cage/counts", {"counted": 5})
    async with browsing(floor, floor.cashier) as browser:
        assert "Closing count of a till, of 90: not done yet" in await browser.read(f"/console/tills/{till}")
        assert "Window 1" in await browser.read("/console/approvals")
    listed = [
        [each["till"] for each in (await it.get("/approvals"))["approvals"]] for it in (floor.cashier, floor.owner)
    ]
    assert listed == [[till], [till, None]]


async def test_a_tables_count_that_waits_is_shown_with_what_was_counted(floor):
    await floor.owner.patch("/controls", {"count_threshold": 0})
    table = await floor.table("counted", bank=500)
    at = f"/console/tables/{table}"
    async with browsing(floor, floor.manager) as browser:
        page = words(await browser.submit(at, f"{at}/counts", closer="0", drop="200"))
        assert "Count of a table, which takes 300 from its win: not done yet" in page
        assert "0 in the tray and 200 in the box" in await browser.read("/console/approvals")
