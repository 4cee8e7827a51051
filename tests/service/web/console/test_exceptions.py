"""The controls against theft, and the exceptions, as staff meet them."""

import asyncio
import re

from bryony_service.usecases.reporting import GRACE_SECONDS
from tests.databases import reports_stalled, waiting_on_locks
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
        assert "No exception awaits" in words(await browser.submit(here, action, reason="Passport seen"))
        assert "Passport seen" in words(await browser.get(f"{here}?day={day}"))
        assert "not reviewed" not in words(await browser.get("/console/floor"))


async def test_a_slow_report_is_waited_for_after_a_form_and_is_otherwise_said_to_be_behind(floor):
    await floor.cashier.post(f"/players/{await floor.player(0)}/buy-ins", {"amount": 10_001})
    await floor.auditor.get("/reports/exceptions", min_position=await floor.size())
    here = "/console/audit/exceptions"
    async with browsing(floor, floor.manager) as browser:
        action = re.search(rf'action="({here}/[^"]+)"', (await browser.get(here)).text)[1]
        async with reports_stalled(floor):
            reviewing = asyncio.create_task(browser.submit(here, action, reason="Passport seen"))
            await waiting_on_locks(floor.database)
            await asyncio.sleep(2 * GRACE_SECONDS)
        said = words(await reviewing)
        assert "It is marked as reviewed" in said and "No exception awaits" in said and "catching up" not in said

        async with reports_stalled(floor):
            for _ in range(2):
                await floor.owner.post("/vault/deposits", {"amount": 1})
            assert "may leave out the newest 2 events" in await browser.read(here)
