from playwright.async_api import expect


async def test_the_reference_loads_nothing_from_outside_and_can_try_a_write(floor, visitor):
    page, fetched = await visitor(), []
    page.on("request", lambda request: fetched.append(request.url))
    policy = (await page.goto("/docs")).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy

    await page.get_by_role("button", name="Authorize", exact=True).click()
    await page.get_by_label("auth-bearer-value").fill(floor.owner.token)
    await page.get_by_role("button", name="Apply credentials").first.click()
    await page.get_by_role("button", name="Close", exact=True).first.click()
    await page.get_by_text("Fund the vault with").click()
    await page.get_by_role("button", name="Try it out").click()
    await page.locator("textarea.body-param__text").fill('{"amount": 5}')
    for balance in ("1000000005", "1000000010"):
        await page.get_by_role("button", name="Execute").click()
        await expect(page.locator(".live-responses-table")).to_contain_text(balance)

    await page.get_by_text("A table as a spectator sees it").click()
    await expect(page.locator("#operations-tables-get_table")).to_contain_text('"game": "roulette"')
    await page.evaluate("scrollTo(0,0)")
    assert [url for url in fetched if not url.startswith((visitor.url, "data:", "blob:"))] == []
