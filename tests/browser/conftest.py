"""The machine's own Chromium, driven by Playwright. Without one these tests are skipped, except in CI."""

import os
import re
import shutil

import pytest

from tests.browser.proxy import Proxy
from tests.browser.visitor import QUIET, VENUE, Visitor


@pytest.fixture
async def browser():
    names = (os.environ.get("BRYONY_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        missing = "the console's browser tests need Chromium: install it, or name it in BRYONY_CHROMIUM"
        (pytest.fail if os.environ.get("BRYONY_REQUIRE_BROWSER") else pytest.skip)(missing)
    playwright = pytest.importorskip("playwright.async_api")
    playwright.expect.set_options(timeout=30_000)
    async with playwright.async_playwright() as driver:
        # Under a name, loopback is to the browser what a venue's network is: plain HTTP, and no secure context.
        flags = [*QUIET, f"--host-resolver-rules=MAP {VENUE} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = await driver.chromium.launch(executable_path=program, args=flags)
        yield browser
        await browser.close()


@pytest.fixture
async def visitor(browser, floor):
    """`await visitor(caller)` gives a page in a browser of its own, signed in. Any error in its console fails the test."""
    visitors = Visitor(browser, floor)
    yield visitors
    await visitors.close()
    assert visitors.errors == []


@pytest.fixture
async def network(visitor, floor):
    """Puts a `Proxy` between the house and every visitor. Requests that it makes fail are no errors."""
    async with Proxy(floor.url) as proxy:
        visitor.url = floor.node.public_url = proxy.url
        yield proxy
        await visitor.close()
    visitor.errors[:] = [error for error in visitor.errors if not re.search("net::ERR_|htmx:(send|after)", error)]
