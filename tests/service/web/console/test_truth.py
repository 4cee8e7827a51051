"""A page says what happened, and a form sends only what was changed on it."""

import io

from bryony_service.audit.verification import verify
from bryony_service.audit.wording import describe
from tests.service.web.console.browsing import FOR_PROGRAMS, as_filled_in, browsing, words


async def test_a_waiting_cash_out_stays_in_sight_is_not_asked_for_twice_and_shows_who_declined_it(floor):
    player = await floor.player(500)
    at = f"/console/guests/{player}"
    await floor.owner.patch("/controls", {"approval_threshold": 50})
    boss = await floor.token("manager", name="Marguerite")
    async with browsing(floor, floor.cashier) as browser:
        asked = await browser.submit(at, f"{at}/coin/cash-outs", amount="300")
        assert "notice good" not in asked.text and "Cash-out of 300: not done yet" in await browser.read(at)
        assert "waiting for approval already" in words(await browser.submit(at, f"{at}/coin/cash-outs", amount="300"))
        (approval,) = (await boss.get("/approvals"))["approvals"]
        await boss.post(f"/approvals/{approval['id']}/decline", {"reason": "No cash left"})
        page = await browser.read(at)
    assert "Cash-out of 300: not done." in page and "Marguerite declined it" in page and "No cash left" in page


async def test_a_waiting_void_reversal_or_reset_shows_where_it_was_made(floor):
    player = await floor.player(500)
    table = await floor.table("roulette", player, chance="recorded")
    round = (await floor.bet(table, player, amount=100))["round"]
    await floor.owner.patch("/controls", {"approval_threshold": 5})
    gift = await floor.manager.post(f"/players/{player}/buy-ins", {"amount": 70})
    await floor.manager.post("/reversals", {"position": gift["position"], "reason": "Twice"})
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "Knocked"})
    await floor.manager.post("/top-ups", {"amount": 200, "reset": True})
    async with browsing(floor, floor.owner) as browser:
        for address, request in {
            f"guests/{player}": "Reversal: buy-in of 70",
            f"rounds/{round}": "Void of a round with 100 staked",
            f"tables/{table}": "Void of a round with 100 staked",
            "controls": "Reset of every guest to 200",
        }.items():
            assert f"{request}: not done yet" in await browser.read(f"/console/{address}")


async def test_a_resets_card_says_what_it_would_do_and_is_not_offered_to_a_cashier(floor):
    for coins in (1000, 700, 20):
        await floor.player(coins)
    await floor.owner.patch("/controls", {"approval_threshold": 50})
    await floor.manager.post("/top-ups", {"amount": 100, "reset": True})
    async with browsing(floor, floor.owner) as owner, browsing(floor, floor.cashier) as cashier:
        assert "changes 3 guests: it gives 80, and takes back 1,500." in await owner.read("/console/approvals")
        assert 'name="verdict"' not in (await cashier.get("/console/approvals")).text


async def test_a_corrected_rounds_page_and_receipt_show_both_throws_who_why_and_what_was_covered(floor):
    anne, stranger = await floor.player(10, "Anne"), await floor.player()
    table = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(table, anne, "straight", 5, [17])
    round = (await floor.spin(table, 17))["round"]
    await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 150})
    boss = await floor.token("manager", name="Marguerite")
    await boss.post(f"/rounds/{round}/corrections", {"faces": [7], "reason": "Typed 17 for 7"})
    async with browsing(floor, floor.dealer) as browser:
        page = await browser.read(f"/console/rounds/{round}")
        assert "Last pocket: 7 (corrected)" in await browser.read(f"/console/tables/{table}")
    # She had 185 and kept 35, so of the 180 that she owes the vault covers 145.
    assert "entered as 17 , and was corrected to 7 by Marguerite" in page
    assert "Typed 17 for 7" in page and "Vault paid Anne −180 145" in page

    key = (await floor.http.get("/key")).text
    for player, told in ((anne, True), (stranger, False)):
        receipt = await (await floor.token("player", player=player)).send("GET", f"/rounds/{round}/receipt")
        said = describe(verify(io.BytesIO(receipt.content), key))
        assert "entered as 17, and stands as 7" in said and f"by {boss.id}" in said and "vault covered 145" in said
        assert ("'Marguerite', because 'Typed 17 for 7'" in said) == told


async def test_a_void_says_that_a_prisoner_stays_and_a_manager_can_release_it(floor):
    anne = await floor.player(100)
    table = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(table, anne)
    await floor.spin(table, 0)
    await floor.move(table, anne, {"type": "imprison", "kind": "red"})
    await floor.manager.post(f"/tables/{table}/close")
    async with browsing(floor, floor.manager) as browser:
        at = f"/console/rounds/{(await floor.view(table))['round']}"
        assert "Every stake goes back but the 10 in prison" in await browser.read(at)
        assert "but for 10 in prison" in words(await browser.submit(at, f"{at}/void", reason="Going home"))
        assert "10 in prison did not go back" in await browser.read(at)
        at = f"/console/rounds/{(await floor.view(table))['round']}"
        assert "prisoners are released" in words(await browser.submit(at, f"{at}/release", reason="Closing time"))
        assert "Prisoners released" in await browser.read("/console/audit/changes")
    assert (await floor.balance(anne), (await floor.view(table))["status"]) == (100, "closed")
    export, key = await floor.auditor.send("GET", "/export"), await floor.http.get("/key")
    assert verify(io.BytesIO(export.content), key.text).sound


async def test_an_old_page_never_undoes_what_a_colleague_has_changed(floor):
    table = await floor.table()
    at, controls = f"/console/tables/{table}", "/console/controls"
    async with browsing(floor, floor.owner) as browser:
        pages = {f"{at}/options": at, f"{controls}/day": controls, f"{controls}/threshold": controls}
        old = {action: as_filled_in(await browser.get(page), action) for action, page in pages.items()}
        await floor.manager.patch(f"/tables/{table}", {"options": {"min_bet": 5, "max_bet": 50, "auto_deal": True}})
        await floor.manager.patch("/settings", {"time_zone": "Asia/Tokyo"})
        await floor.owner.patch("/controls", {"approval_threshold": 50})
        for (action, fields), edit in zip(old.items(), ({"name": "The Orangery"}, {"hour": "9"}, {}), strict=True):
            assert (await browser.post(action, data=fields | edit)).status_code == 200
    view, settings = await floor.view(table), await floor.owner.get("/settings")
    assert [view["name"], *map(view["options"].get, ("min_bet", "max_bet", "auto_deal"))] == [
        "The Orangery",
        5,
        50,
        True,
    ]
    assert (settings["time_zone"], settings["cut_off_hour"]) == ("Asia/Tokyo", 9)
    assert (await floor.owner.get("/controls"))["approval_threshold"] == 50


async def test_refusals_are_in_peoples_words(floor):
    anne = await floor.player(100, "Anne", ref="A1")
    at, table = f"/console/guests/{anne}", await floor.table()
    await floor.cashier.post(f"/players/{anne}/self-exclusions", {"days": 30})
    async with browsing(floor, floor.manager) as browser:
        for page, action, fields, said in [
            (at, f"{at}/coin/cash-outs", {"amount": "101"}, "Anne’s balance"),
            (at, f"{at}/coin/cash-outs", {"amount": "0"}, "The amount must be at least 1."),
            (at, f"{at}/coin/buy-ins", {"amount": "1"}, "Anne is excluded by their own wish until "),
            (at, f"{at}/bar", {"reason": "x" * 2001}, "The reason must have at most 2,000 characters."),
            (at, f"{at}/bar", {}, "The reason is needed."),
            ("/console/cage", "/console/guests", {"name": "Bo", "ref": "A1"}, "That reference belongs to Anne."),
            ("/console/controls", "/console/controls/day", {"hour": "24"}, "The hour must be at most 23."),
            (
                t := f"/console/tables/{table}",
                f"{t}/options",
                {"option.min_bet": "0"},
                "The least bet must be at least 1.",
            ),
        ]:
            refused = words(await browser.submit(page, action, **fields))
            assert said in refused and not FOR_PROGRAMS.search(refused), refused


async def test_by_player_says_whose_win_it_is(floor):
    anne = await floor.player(100, "Anne")
    table = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(table, anne)
    await floor.spin(table, 2)
    await floor.auditor.get("/reports/edge", min_position=await floor.size())
    async with browsing(floor, floor.auditor) as browser:
        page = await browser.read("/console/accounts", by="player")
    assert "Each win is the house’s" in page and "Anne +10" in page
