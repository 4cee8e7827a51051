from tests.service.web.console.browsing import browsing, hidden_fields, words


async def test_a_guests_page_never_cancels_their_card_unasked(floor):
    anne = await floor.player(name="Anne")
    async with browsing(floor, floor.cashier) as browser:
        before = await browser.get(f"/console/guests/{anne}")
        assert "Has a card" not in words(before) and "make another?" not in before.text
        await browser.submit("/console/cards", "/console/cards", player=anne, minutes=1440)

        stale = await browser.post("/console/cards", data=hidden_fields(before, "/console/cards") | {"minutes": 15})
        assert "A card has been made for Anne since" in words(stale)

        after = await browser.get(f"/console/guests/{anne}")
        assert "A new code cancels it." in words(after) and 'Cancel it, and make another?"' in after.text
        made = await browser.post("/console/cards", data=hidden_fields(after, "/console/cards") | {"minutes": 15})
        assert "Sign in as Anne" in made.text
