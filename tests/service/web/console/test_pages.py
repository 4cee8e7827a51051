"""Every page, for every role, in an empty house and in a busy one."""

import html
import re

from tests.outside import Game
from tests.service.web.console.browsing import browsing, words

ODD = "<script>alert('\"&')</script>"
POSTS_TO = re.compile(r'<form method="post" action="([^"]+)"')


async def busy_night(floor):
    """Something of each kind that a page can show, with markup in every free text."""
    anne, odd = await floor.player(name="Anne"), await floor.player(name=ODD, ref=ODD)
    dealer = await floor.owner.post("/staff", {"name": ODD, "role": "dealer"})
    await floor.owner.post("/tokens", {"role": "dealer", "name": ODD, "staff": dealer["id"]})
    await floor.owner.post("/tokens", {"role": "client", "name": ODD, "may": ["open_tables", "erase"], "budget": 5})
    floor.node.webhook_origins = [floor.url]  # It was started with none, so it sends nothing.
    await floor.owner.post("/webhooks", {"url": f"{floor.url}/<script>"})
    await floor.cashier.post(f"/players/{odd}/buy-ins", {"amount": 5, "note": ODD})
    wheel = await floor.table("roulette", anne, odd, chance="recorded")
    await floor.manager.patch(f"/tables/{wheel}", {"name": ODD, "reason": ODD})
    await floor.bet(wheel, odd)
    await floor.bet(wheel, anne, "split", 5, [17, 20])
    round = (await floor.spin(wheel, 1))["round"]
    await floor.manager.post(f"/rounds/{round}/corrections", {"faces": [17], "reason": ODD})
    cards = await floor.table("whiras_luck", anne, odd, bank=0)
    for player in (anne, odd):
        await floor.move(cards, player, {"type": "enter"}, seed=ODD)
    voided = (await floor.dealer.post(f"/tables/{cards}/deal"))["round"]
    await floor.manager.post(f"/rounds/{voided}/void", {"reason": ODD})
    for player in (anne, odd):
        await floor.move(cards, player, {"type": "enter"})
    await floor.dealer.post(f"/tables/{cards}/deal")
    await floor.manager.post(f"/tables/{await floor.table('tablelands_topple')}/close")
    await floor.manager.post(f"/players/{await floor.player()}/erasure")
    day = (await floor.manager.post("/days/current/close"))["day"]
    await floor.cashier.post(f"/days/{day}/counts", {"amount": 1})
    await floor.cashier.post("/tills", {"name": ODD, "float": 500})
    await floor.manager.post("/tables", {"game": "counted", "name": ODD})
    slots = await Game.open(floor, ODD, payout_threshold=10)
    await floor.client.post(f"{slots.path}/sessions", {"player": anne})
    await slots.debit(ODD, anne, 3, round=ODD)
    await slots.payout("won", anne, 2, debit=ODD, kind="bonus")
    await slots.rollback("won", anne)
    await slots.payout("held", anne, 70)
    await floor.owner.patch("/controls", {"approval_threshold": 50})
    await floor.manager.post(f"/players/{odd}/gifts", {"amount": 51, "note": ODD})
    declined = await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 52})
    await floor.manager.post(f"/approvals/{declined['approval']}/decline", {"reason": ODD})
    await floor.manager.post(f"/players/{odd}/bar", {"reason": ODD})


async def wander(browser, start):
    """Follows every link that stays in the console, and gives the pages by address."""
    pages, waiting = {}, [start]
    while waiting:
        address = waiting.pop()
        page = pages[address] = await browser.get(address)
        assert page.status_code == 200, (address, words(page))
        for link in re.findall(r'<a [^>]*href="(/console/[^"#]*)', page.text):
            if (link := html.unescape(link)) not in pages and link not in waiting:
                waiting.append(link)
    return pages


async def test_no_link_is_broken_or_forbidden_and_free_text_stays_text(floor):
    await busy_night(floor)
    for role in ("owner", "manager", "cashier", "dealer", "auditor"):
        async with browsing(floor, getattr(floor, role)) as browser:
            pages = await wander(browser, "/console/floor")
            # With no proof nothing is done, and the role is looked at first.
            for action in {action for page in pages.values() for action in POSTS_TO.findall(page.text)}:
                assert "not for the role" not in words(await browser.post(action)), (role, action)
        for address, page in pages.items():
            if page.headers["content-type"].startswith("text/html"):
                assert "<script>" not in page.text and " style=" not in page.text, address
                assert "script-src 'self';" in page.headers["content-security-policy"]
        assert any(ODD in words(page) for page in pages.values())
        if role == "auditor":
            actions = {action for page in pages.values() for action in re.findall(r'action="([^"?]*)', page.text)}
            assert {action for action in actions if "/exceptions/" not in action} == {"/console/sign-out"}


async def test_an_empty_house_says_how_to_begin(floor):
    async with browsing(floor, floor.manager) as browser:
        pages = await wander(browser, "/console/floor")
    assert "To begin the night" in words(pages["/console/floor"])
    assert "Register the first" in words(pages["/console/cage"])
    assert "come back once play has begun" in words(pages["/console/accounts"])


async def test_a_bad_address_gets_a_page_that_says_why(floor):
    async with browsing(floor, floor.manager) as browser:
        for address, status in {
            "/console/nowhere": 404,
            "/console/guests/ply_nobody": 404,
            "/console/tables/tbl_none": 404,
            "/console/rounds/rnd_none": 404,
            "/console/rules/poker": 404,
            "/console/open/poker": 404,
            "/console/days/1999-01-01": 404,
            "/console/static/..%2Fapp.py": 404,
            "/console/accounts?day=tonight": 400,
            "/console/accounts?day=9999-12-31": 400,
            "/console/accounts?by=colour": 400,
            "/console/audit?from=noon": 400,
            "/console/audit?after=x": 400,
            "/console/cage?search=%00": 400,
            "/console/cage?search=%ff": 400,
        }.items():
            page = await browser.get(address)
            assert (address, page.status_code) == (address, status)
            assert 'role="alert"' in page.text


async def test_guests_read_the_rules_with_what_is_for_programmers_folded_away(floor):
    async with browsing(floor, await floor.token("player", player=await floor.player())) as browser:
        pages = await wander(browser, "/console/rules?side=guest")
    assert len([address for address in pages if address.startswith("/console/rules/")]) >= 16
    for_players, _, for_programmers = words(pages["/console/rules/roulette?side=guest"]).partition("For programmers")
    assert "35 to 1" in for_players and '"type": "bet"' not in for_players and '"type": "bet"' in for_programmers
