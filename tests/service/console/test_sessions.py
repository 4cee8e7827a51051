from tests.service.console.browsing import browsing


async def test_the_root_leads_a_stranger_to_sign_in_and_staff_to_the_floor(floor):
    async with browsing(floor) as browser:
        assert (await browser.get("/")).url.path == "/console/sign-in"
        assert "Token or code" in await browser.read("/console/sign-in")
        await browser.sign_in(floor.dealer.token)
        assert (await browser.get("/")).url.path == "/console/floor"
