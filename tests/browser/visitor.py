"""People at their browsers."""

VENUE = "venue.test"
QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server")
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 860}


class Visitor:
    def __init__(self, browser, floor):
        self.browser, self.contexts, self.errors = browser, [], []
        self.url = floor.url.replace("127.0.0.1", VENUE)
        if floor.node:
            floor.node.public_url = self.url

    async def __call__(self, caller=None, phone=False):
        context = await self.browser.new_context(
            base_url=self.url, viewport=PHONE if phone else DESKTOP, has_touch=phone, locale="en-GB"
        )
        self.contexts.append(context)
        page = await context.new_page()
        page.on("pageerror", lambda error: self.errors.append(f"{page.url}: {error}"))
        page.on(
            "console", lambda line: line.type == "error" and self.errors.append(f"{line.location['url']}: {line.text}")
        )
        page.on("dialog", lambda dialog: dialog.accept())
        if caller:
            await page.goto("/console/sign-in")
            await page.get_by_label("Token or code").fill(caller.token)
            await page.get_by_role("button", name="Sign in").click()
            await page.wait_for_url(lambda url: "sign-in" not in url)
        return page

    async def close(self):
        for context in self.contexts:
            await context.close()
