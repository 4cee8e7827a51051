"""The owner's page of programs."""

from tests.service.web.console.browsing import as_filled_in, browsing

PAGE = "/console/clients"


async def test_the_owner_adds_a_program_sees_its_budget_and_changes_only_what_was_touched(floor):
    async with browsing(floor, floor.owner) as browser:
        shown = await browser.submit(PAGE, PAGE, name="Chat bot", give_gifts="true", budget="1,000")
        floor.client.token = "bry_" + shown.text.split('value="bry_')[1].partition('"')[0]
        await floor.client.post(f"/players/{await floor.player()}/gifts", {"amount": 250})
        assert "has taken 250 of its budget of 1,000" in await browser.read(PAGE)
        id = (await floor.client.get("/me"))["id"]
        old = as_filled_in(await browser.get(PAGE), f"{PAGE}/{id}")
        await floor.owner.patch(f"/tokens/{id}", {"may": ["erase"], "budget": 7})
        await browser.post(f"{PAGE}/{id}", data=old | {"open_tables": "true"})
        assert (await floor.client.get("/me"))["powers"] == {"may": ["open_tables", "erase"], "budget": 7, "spent": 250}
    async with browsing(floor, floor.manager) as browser:
        assert (await browser.get(PAGE)).status_code == 403
