"""A night of real money, kept in browsers. Its close, trial balance, journal and verdict must agree to the coin."""

import json

from playwright.async_api import expect

from tests.browser.test_night import button, follow, last_part, open_table, press, sit
from tests.floor import Caller
from tests.outside import Game
from tests.process import bryony
from tests.reconciling import assert_reconciles
from tests.service.reports.test_hledger import judged
from tests.service.reports.test_hledger import pytestmark as pytestmark


async def fill(scope, **fields):
    for label, value in fields.items():
        await scope.get_by_label(label.replace("_", " "), exact=False).first.fill(value)


def form_of(page, name):
    return page.locator("form", has=button(page, name))


async def open_till(cashier, name, cash):
    await follow(cashier, "Cage", "Tills")
    await fill(cashier, Name_of_the_till=name, Float=cash)
    await press(cashier, "Open the till", "Your till is open")


async def close_till(cashier, pieces, total):
    await follow(cashier, "Cage", "Tills", "Count or close")
    await expect(cashier.locator("main")).not_to_contain_text("Expected")
    for worth, number in pieces.items():
        await cashier.get_by_label(f"Number of {worth}", exact=True).fill(str(number))
    await expect(cashier.locator("output")).to_have_text(total)
    await press(cashier, "Close the till", "The till is closed")


async def test_a_night_with_tills_a_card_chips_and_tables_of_every_kind(floor, visitor, tmp_path):
    owner, manager = await visitor(floor.owner), await visitor(floor.manager)
    door, bar = await visitor(floor.cashier), await visitor(await floor.token("cashier"), phone=True)
    await follow(owner, "Controls")
    await fill(owner, Code_or_name="EUR")
    await owner.get_by_label("Decimals").select_option("2")
    await press(owner, "Set the currency", "The currency is set")
    await fill(owner, The_house="70")
    await form_of(owner, "Deposit").get_by_role("combobox").select_option("chips")
    await press(owner, "Deposit", "The vault holds 10,000,070.00")

    # The door takes cash and a card. The bar sells chips and buys candles.
    await open_till(door, "Door", "100")
    await open_till(bar, "Bar", "50,00")
    await follow(door, "Cage")
    await door.get_by_label("Name", exact=True).fill("Anne")
    await press(door, "Register", "Anne is registered")
    anne = last_part(door)
    await fill(door, Cash_taken="12.50")
    await press(door, "Buy in", "Bought in for 12.50")
    by_card = form_of(door, "Buy in")
    await by_card.get_by_text("Not in cash").click()
    await by_card.get_by_label("Tender").select_option("card")
    await fill(by_card, Cash_taken="40", Slip="A1042")
    await press(door, "Buy in", "Bought in for 40.00")
    await fill(bar, Chips_to_sell="20")
    await press(bar, "Sell chips", "Sold chips for 20.00")
    await bar.get_by_text("Fees, tips, prizes and expenses").click()
    await bar.get_by_label("Category").select_option("expenses")
    await bar.get_by_label("Which way").select_option("out")
    await fill(bar, Sum="3.20", What_for="Candles")
    await press(bar, "Enter", "Paid 3.20 as expenses")

    # Anne stakes two euros at the wheel, and has them back.
    wheel = await open_table(manager, "Roulette", "The Wheel", Bank="500", **{"Least bet": "2"})
    phone = await visitor(await floor.token("player", player=anne), phone=True)
    await sit(phone, "The Wheel")
    await expect(button(phone, "Chip of 2.00")).to_have_text("2")
    await button(phone, "Red").click()
    await expect(phone.locator("#purse")).to_have_text("50.50")
    await expect(phone.locator("main")).to_contain_text("You have staked 2.00")
    await floor.manager.post(f"/rounds/{(await floor.view(wheel))['round']}/void", {"reason": "No spin"})

    # At the slots she stakes 3 and wins 1.25. A second stake is rolled back.
    await follow(owner, "Floor", "Open a table", "An outside game")
    await fill(owner, Name="Slots", Edge="4")
    await press(owner, "Open the table", "The table is open")
    slots = last_part(owner)
    await fill(owner, Provider="Lucky Reels")
    await button(owner, "Issue a token").click()
    game = Game(floor, slots, Caller(floor.http, await owner.get_by_label("Token", exact=True).input_value()))
    await phone.goto("/console/play")
    await press(phone, "Allow for an hour", "The game may now take your bets")
    for response in (
        await game.debit("a", anne, 300),
        await game.payout("b", anne, 125, debit="a"),
        await game.debit("c", anne, 500),
        await game.rollback("c", anne),
    ):
        assert response.is_success, response.text
    await phone.reload()
    await expect(phone.locator("#purse")).to_have_text("50.75")

    # The worked example: 30 + 47 - 20 - 50 is a win of 7, and leaves 23 in guests' hands.
    await follow(manager, "Floor", "Open a table", "A counted table")
    await fill(manager, Name="Blackjack 1", Opener="50", Edge="1.5")
    await press(manager, "Open the table", "The table is open")
    blackjack = last_part(manager)
    await manager.get_by_text("Fill the tray").click()
    await fill(manager, From_the_vault="20")
    await press(manager, "Fill", "holds 70.00")
    await fill(manager, Find_a_guest="Ann", Average_bet="2", Rounds="100")
    await expect(manager.get_by_role("radio", name="Anne")).to_be_checked()
    await press(manager, "Rate", "The rating is entered")
    await fill(manager, Chips_in_the_tray="47", Cash_in_the_box="30")
    await press(manager, "Enter the count", "it adds 7.00 to the table’s win")
    await expect(manager.get_by_role("group", name="Nights").get_by_role("row").last).to_contain_text("+7.00200.003.00")
    await fill(bar, Chips_handed_in="43")
    await press(bar, "Redeem chips", "Redeemed chips for 43.00")

    # The door holds 100 + 12.50. The bar should hold 50 + 20 - 3.20 - 43, and is 1.80 short.
    await follow(manager, "Cage", "Tills")
    await expect(manager.get_by_role("group", name="Open tills")).to_contain_text("23.80")
    await close_till(door, {"50.00": 2, "10.00": 1, "0.50": 5}, "112.50")
    await expect(door.locator(".paper")).to_contain_text("Exact")
    await close_till(bar, {"20.00": 1, "2.00": 1}, "22.00")
    await bar.emulate_media(media="print")
    await expect(bar.locator(".paper")).to_contain_text("1 × 20.00, 1 × 2.00")
    await expect(bar.get_by_text("1.80 short")).to_be_visible()

    await follow(owner, "Cage", "The safe")
    await fill(owner, Out_of_the_vault="25")
    await press(owner, "Withdraw", "Took 25.00 out of the vault")
    await fill(owner, To_the_vault="1")
    await owner.locator("section", has_text="The win of Slots").get_by_role("button", name="Clear").last.click()
    await expect(owner.locator("main > .notice")).to_contain_text("now stands at 0.75")
    await follow(manager, "Floor")
    await expect(manager.locator(".figures")).to_contain_text("8.75 declared")
    await manager.goto("/console/days/current")
    await press(manager, "Close the day", "closed")

    cash = 10**9 + 1250 + 2000 - 320 + 3000 - 4300 - 180 - 2500
    books = {
        "cage": -cash,
        "tender:card": -4000,
        "chip_stock": -7000,
        "vault": 10**9 + 7000 - 50_000 - 7000 + 3000 - 2500 + 100,
        f"bank:{wheel}": 50_000,
        f"bank:{blackjack}": 4700,
        f"player:{anne}": 5075,
        f"outside:{slots}": 75,
        "sundry:expenses": -320,
        "over_short": -180,
    }
    await expect(manager.locator(".paper")).to_contain_text(f"Closing{cash / 100:,.2f}")
    (day,) = (await floor.auditor.get("/days"))["days"]
    assert_reconciles(figures := day["figures"])
    assert [figures[name] for name in ("closing_cash", "closing_liability", "win", "over_short")] == [
        cash,
        5075,
        875,
        -180,
    ]
    journal = (await floor.auditor.send("GET", "/reports/journal")).text
    for balances in (await floor.accounts(), judged(journal)):
        assert {account: balance for account, balance in balances.items() if balance} == books
    (export := tmp_path / "export.jsonl").write_bytes((await floor.auditor.send("GET", "/export")).content)
    verdict = await bryony("verify", export, "--key", (await floor.nobody.send("GET", "/key")).text, "--json")
    assert (verdict.returncode, json.loads(verdict.stdout)["days_closed"]) == (0, 1)
