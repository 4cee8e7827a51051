"""The controls against theft, and the exceptions, as staff meet them."""

import re

from tests.service.web.console.browsing import browsing, words


async def test_the_owner_turns_on_the_recommended_set_and_changes_one_of_them(floor):
    async with browsing(floor, floor.owner) as browser:
        await browser.submit("/console/controls", "/console/controls/recommended", amount="1,000")
        await browser.submit("/console/controls", "/console/controls/each", win_threshold="", daily_threshold="5000")
    now = await floor.owner.get("/controls")
    assert (now["approval_threshold"], now["daily_threshold"], now["win_threshold"]) == (1_000, 5_000, None)


async def test_a_blind_count_says_only_that_it_was_recorded(floor):
    await floor.owner.patch("/controls", {"blind_counts": True})
    day = (await floor.manager.post("/days/current/close"))["day"]
    async with browsing(floor, floor.cashier) as browser:
        said = words(await browser.submit("/console/cage", "/console/counts", day=day, amount="5"))
    assert "The count is recorded." in said and "short" not in said


async def test_the_floor_and_the_close_count_exceptions_until_another_person_reviews_them(floor):
    guest = await floor.player(0, name="Anne")
    await floor.manager.post(f"/players/{guest}/buy-ins", {"amount": 10_001})
    day = (await floor.manager.post("/days/current/close"))["day"]
    await floor.auditor.get("/reports/exceptions", min_position=await floor.size())
    here = "/console/audit/exceptions"
    async with browsing(floor, floor.manager) as browser:
        assert "1 exception not reviewed" in words(await browser.get("/console/floor"))
        assert "1 exception of this day not reviewed" in words(await browser.get(f"/console/days/{day}"))
        assert "a colleague must review it" in words(await browser.get(here))
    async with browsing(floor, floor.auditor) as browser:
        page = await browser.get(here)
        assert "Large cash · 10,001" in words(page) and "Anne" in words(page)
        action = re.search(rf'action="({here}/[^"]+)"', page.text)[1]
        reviewed = await browser.submit(here, action, reason="Passport seen")
        assert reviewed.url.path == here and "It is marked as reviewed" in words(reviewed)
        await floor.auditor.get("/reports/exceptions", min_position=await floor.size())
        assert "No exception awaits" in words(await browser.get(reviewed.url))
        assert "Passport seen" in words(await browser.get(f"{here}?day={day}"))
        assert "not reviewed" not in words(await browser.get("/console/floor"))
