"""The accountant's pages. tests/two_months.py has the arithmetic."""

import pytest

from bryony_service.web.console import visit
from tests.databases import reports_stalled
from tests.service.web.console.browsing import FOR_PROGRAMS, browsing, words
from tests.two_months import two_months
from tests.wall_clock import WallClock


@pytest.fixture(autouse=True)
def wall(monkeypatch):
    return WallClock(monkeypatch, "2026-01-30T20:00")


async def test_the_accountants_pages_give_the_figures_in_the_houses_money(floor, wall):
    house = await two_months(floor, wall)
    await floor.manager.patch("/settings", {"currency": "EUR", "decimals": 2})
    await floor.auditor.get("/reports/revenue", min_position=await floor.size())
    async with browsing(floor, floor.manager) as browser:
        for path, query, sayings in (
            ("accounts/revenue", {"day": "2026-01-31"}, ["Blackjack +11.00", "Blackjack +18.00 0.03 45.00 40.00%"]),
            ("accounts", {"day": "2026-01-30", "through": "2026-02-01"}, ["win −0.50", "whole house won 17.50"]),
            ("accounts", {"by": "month"}, ["2026-01 +19.50", "2026-02 −2.00"]),
            ("accounts/cage", {"day": "2026-01-31", "till": house.till}, ["Paid out 0.70", "Anne “Taxi home”"]),
            ("accounts/month", {}, ["2026-01 Download +19.50"]),
            ("days/2026-01-31/whole", {}, ["2026-01-31.02", "Opening 9.50", "Closing 8.10"]),
            ("audit/rounds", {"min_win": "1.00"}, ["Corrected", "Anne +1.00"]),
        ):
            said = await browser.read(f"/console/{path}", **query)
            assert all(saying in said for saying in sayings) and not FOR_PROGRAMS.search(said), said
        assert "No round fits" in await browser.read("/console/audit/rounds", min_win="1.01")
        assert (await browser.get("/console/accounts?day=2026-02-01&through=2026-01-01")).status_code == 400

        form = "/console/accounts/month", "/console/accounts/names"
        assert "now uses these names" in words(await browser.submit(*form, cash="1000 Cash"))
        assert "will not do for an account" in words(await browser.submit(*form, cash="1000; Cash"))
    named = (await floor.auditor.get("/settings/accounts"))["accounts"]
    assert [account["name"] for account in named[:2]] == ["1000 Cash", "assets:card"]


async def test_a_page_says_so_while_its_reports_are_far_behind(floor, monkeypatch):
    monkeypatch.setattr(visit, "FAR_BEHIND", 2)
    async with browsing(floor, floor.manager) as browser:
        async with reports_stalled(floor):
            for _ in range(3):
                await floor.owner.post("/vault/deposits", {"amount": 1})
            assert "may leave out the newest 3 events" in await browser.read("/console/floor")
        await floor.auditor.get("/reports/edge", min_position=await floor.size())
        assert "catching up" not in await browser.read("/console/floor")
