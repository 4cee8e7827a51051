"""Every page that the console serves, found by following its links: accessible, no wider than a phone, in people's words."""

import re

import pytest
from axe_playwright_python.async_playwright import Axe
from litestar.routes import HTTPRoute

from bryony_service.web.console.app import application
from tests.browser.visitor import DESKTOP, PHONE
from tests.service.web.console.accounts import PASSWORD
from tests.service.web.console.browsing import FOR_PROGRAMS, browsing
from tests.service.web.console.test_pages import busy_night, wander

# They only redirect, or answer a script.
NOT_PAGES = {"/", "/console", "/console/enter", "/console/play/tables/{table}/names", "/console/static/{file_path}"}
WAYS_IN = ("/console/sign-in", "/console/sign-in/staff", "/console/join")
ROUTES = {
    route.path_format: re.compile(re.sub(r"{\w+}", "[^/]+", route.path_format))
    for route in application().routes
    if isinstance(route, HTTPRoute) and "GET" in route.methods and route.path_format not in NOT_PAGES
}
# One of each is enough. Every table, round and the like is looked at.
ALIKE = re.compile(r"/(rules|open|guests)/[^/]+$|/statement$")
WITHOUT_CODE = """() => {
    const page = document.body.cloneNode(true);
    for (const each of page.querySelectorAll("pre, code, kbd, datalist, .prose details")) each.remove();
    return page.textContent;
}"""


def route_of(address):
    path = address.partition("?")[0]
    return min(
        (route for route, pattern in ROUTES.items() if pattern.fullmatch(path)),
        key=lambda it: it.count("{"),
        default=None,
    )


async def found_from(floor, caller, start):
    async with browsing(floor, caller) as browser:
        pages = await wander(browser, start)
    return {address: page.text for address, page in pages.items() if route_of(address)}


async def callers(floor):
    guest = (await floor.owner.get("/players", search="Anne"))["players"][0]["id"]
    return {
        "staff": (floor.owner, "/console/floor"),
        "guest": (await floor.token("player", player=guest), "/console/play"),
    }


async def faults_of(page):
    await page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    await page.set_viewport_size(PHONE)
    found = [
        f"{violation['id']}: {node['html'][:150]}"
        for violation in (await Axe().run(page)).response["violations"]
        for node in violation["nodes"][:2]
    ]
    if await page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append("it is wider than a phone")
    text = await page.evaluate(WITHOUT_CODE)
    found += [f"it says {text[max(said.start() - 30, 0) : said.end() + 30]!r}" for said in FOR_PROGRAMS.finditer(text)][
        :3
    ]
    await page.set_viewport_size(DESKTOP)
    return [f"{page.url}: {fault}" for fault in found]


async def test_a_link_leads_to_every_page(floor):
    """So that a new page cannot escape the tests below. Give `busy_night` whatever it needs to be linked."""
    await busy_night(floor)
    reached = {*WAYS_IN, "/console/account"}
    for caller, start in (await callers(floor)).values():
        for address, text in (await found_from(floor, caller, start)).items():
            reached |= {route_of(each) for each in (address, *re.findall(r'hx-get="([^"]+)"', text))}
    assert ROUTES.keys() - reached == set()


@pytest.mark.timeout(600)
@pytest.mark.parametrize("side", ["staff", "guest"])
async def test_every_page_is_accessible_fits_a_phone_and_speaks_to_people(floor, visitor, side):
    await busy_night(floor)
    caller, start = (await callers(floor))[side]
    chosen = {}
    for address in await found_from(floor, caller, start):
        path = address.partition("?")[0]
        chosen.setdefault(route_of(address) if ALIKE.search(path) else path, address)
    page, faults = await visitor(caller), []
    for address in sorted(chosen.values()):
        await page.goto(address)
        if await page.locator("#baize:not([hidden]), #parlour, #stepping").count():
            await page.locator(".felt").first.wait_for()
        faults += await faults_of(page)
    assert faults == [], "\n".join(faults)


async def test_so_are_the_pages_that_have_no_link(floor, visitor):
    player = await floor.player()
    page, faults = await visitor(), []
    for address in WAYS_IN:
        await page.goto(address)
        faults += await faults_of(page)
    await page.get_by_label("Invitation").fill(
        (await floor.owner.post("/staff", {"name": "Olive", "role": "owner"}))["invitation"]
    )
    for label in ("New password", "The same again"):
        await page.get_by_label(label).fill(PASSWORD)
    await page.get_by_role("button", name="Set the password").click()
    await page.get_by_role("heading", name="Olive").wait_for()
    faults += await faults_of(page)
    await page.get_by_role("textbox", name="Your password").first.fill(PASSWORD)
    await page.get_by_role("button", name="Set up a code").click()
    await page.get_by_label("Code from the app").wait_for()
    faults += await faults_of(page)

    await page.goto(f"/console/guests/{player}")
    await page.get_by_role("button", name="Sign-in code").click()
    await page.get_by_role("heading", name="Sign-in cards").wait_for()
    faults += await faults_of(page)

    await page.goto("/console/staff")
    await page.get_by_label("Their name").fill("Bo")
    await page.get_by_role("radio", name="Dealer").check()
    await page.get_by_role("button", name="Invite").click()
    await page.get_by_text("Let them scan this").wait_for()
    faults += await faults_of(page)

    await page.goto("/console/staff")
    await page.get_by_text("Issue a token").click()
    await page.get_by_label("What it is for").fill("A kiosk")
    await page.get_by_role("button", name="Issue").click()
    await page.get_by_text("Copy it now").wait_for()
    faults += await faults_of(page)

    await page.goto("/console/import")
    await page.locator("[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": b"Name\nBo\n"}
    )
    await page.get_by_role("button", name="Preview").click()
    await page.get_by_role("button", name="Import 1 guest").wait_for()
    faults += await faults_of(page)

    await page.goto("/console/guests/ply_nobody")
    visitor.errors.clear()
    assert faults + await faults_of(page) == [], "\n".join(faults)
