import asyncio
import re

import pytest

from bryony_domain.ledger.refusals import Malformed
from bryony_service.web.console.amounts import whole_number
from tests.service.web.console.browsing import browsing, hidden_fields, words


@pytest.mark.parametrize(("text", "number"), [("250", 250), ("1,000", 1000), ("12 500", 12500), ("-3", -3)])
def test_thousands_may_be_set_apart(text, number):
    assert whole_number(text, "It") == number


@pytest.mark.parametrize("text", ["1,5", "1.000", "2.5", "1e3", "ten", "1_0", "٣", "9" * 40])
def test_an_amount_is_never_guessed_at(text):
    with pytest.raises(Malformed):
        whole_number(text, "It")


async def test_a_form_pays_once_however_often_it_is_sent(floor):
    player = await floor.player(100)
    action = f"/console/guests/{player}/coin/cash-outs"
    async with browsing(floor, floor.cashier) as browser:
        fields = hidden_fields(await browser.get(f"/console/guests/{player}"), action)
        await asyncio.gather(*(browser.post(action, data=fields | {"amount": "30"}) for _ in range(3)))
        assert "nothing was done twice" in words(await browser.post(action, data=fields | {"amount": "30"}))
        assert "used for something else" in words(await browser.post(action, data=fields | {"amount": "31"}))
    assert await floor.balance(player) == 70


async def test_every_game_opens_from_its_form_as_it_does_by_default(floor):
    games = (await floor.http.get(f"{floor.url}/v1/games")).json()["games"]
    async with browsing(floor, floor.manager) as browser:
        for game in games:
            address = f"/console/open/{game['id']}"
            form = await browser.get(address)
            filled = dict(re.findall(r'<input name="(option\.\w+)" value="([^"]*)"', form.text))
            ticked = dict(re.findall(r'name="(option\.\w+)" value="(true)" checked', form.text))
            opened = await browser.post(address, data=hidden_fields(form, address) | filled | ticked)
            assert "The table is open" in words(opened)
            options = (await floor.view(opened.url.path.rpartition("/")[2]))["options"]
            assert {"idle_seconds": None} | options == {
                name: schema["default"] for name, schema in game["options"].items()
            }


async def test_a_manager_runs_a_table_from_its_page(floor):
    async with browsing(floor, floor.manager) as browser:
        address = "/console/open/tablelands_topple"
        asked = {"option.move_seconds": "", "option.rake": "2.55", "option.hand": "10", "option.stake": "1,000"}
        opened = await browser.submit(address, address, **asked)
        options = (await floor.view(opened.url.path.rpartition("/")[2]))["options"]
        assert [options[name] for name in ("rake", "hand", "stake", "move_seconds")] == [255, 10, 1000, None]
        assert 'name="option.rake" value="2.55"' in opened.text

        table = await floor.table(bank=100)
        at = f"/console/tables/{table}"
        for action, fields, status, bank in [
            ("fills", {"amount": "50"}, "open", 150),
            ("credits", {"amount": "20"}, "open", 130),
            ("status/pause", {}, "paused", 130),
            ("status/resume", {}, "open", 130),
            ("options", {"name": "The Orangery", "option.min_bet": "5"}, "open", 130),
            ("status/close", {}, "closed", 0),
            ("status/reopen", {"bank": "70"}, "open", 70),
        ]:
            assert (await browser.submit(at, f"{at}/{action}", **fields)).status_code == 200
            view = await floor.view(table)
            assert (view["status"], (await floor.accounts()).get(f"bank:{table}", 0)) == (status, bank)
        assert (view["name"], view["options"]["min_bet"]) == ("The Orangery", 5)


async def test_what_needs_approval_says_so_and_is_done_by_a_colleague(floor):
    player = await floor.player(100)
    at, controls = f"/console/guests/{player}", "/console/controls"
    async with browsing(floor, floor.owner) as owner, browsing(floor, floor.manager) as manager:
        await owner.submit(controls, f"{controls}/threshold", threshold="50")
        position = (await floor.events(type="cage.bought_in"))[0]["position"]
        asked = await manager.submit(at, f"{at}/reversals", position=position, reason="Wrong guest")
        assert "not done yet" in words(asked) and await floor.balance(player) == 100
        (approval,) = (await floor.auditor.get("/approvals"))["approvals"]
        await owner.submit("/console/approvals", f"/console/approvals/{approval['id']}", verdict="grant")
        assert await floor.balance(player) == 0
        assert "Reverse a transaction" not in await manager.read(at)


async def test_the_controls_and_a_guests_limits_reach_the_books(floor):
    player = await floor.player(10)
    at, controls = f"/console/guests/{player}", "/console/controls"
    async with browsing(floor, floor.owner) as browser:
        old = hidden_fields(await browser.get(at), f"{at}/limits")
        await floor.client.patch(f"/players/{player}/limits", {"loss": 7})
        await browser.post(f"{at}/limits", data=old | {"buy_in": "500", "loss": ""})
        for page, action, fields in [
            (controls, "clocks", {}),
            (controls, "games/yarock", {"switch": "off"}),
            (controls, "day", {"zone": "Asia/Tokyo", "hour": "0"}),
            (controls, "top-ups", {"amount": "40"}),
            (at, "coin/gifts", {"amount": "2"}),
            (at, "bar", {"reason": "Marked cards"}),
            (at, "unbar", {}),
            (at, "self-exclusions", {"days": "3"}),
            (at, "erasure", {}),
        ]:
            done = await browser.submit(page, f"{page}/{action}", **fields)
            assert done.status_code == 200, words(done)
    limits, switches = await floor.auditor.get(f"/players/{player}/limits"), await floor.auditor.get("/controls")
    assert (limits["buy_in"], limits["loss"], limits["barred"], bool(limits["excluded_until"])) == (500, 7, False, True)
    assert (switches["clocks_stopped"], switches["games_off"]) == (True, ["yarock"])
    assert "Asia/Tokyo" in words(done) and "An erased guest" in words(done) and await floor.balance(player) == 42


async def test_a_list_is_imported_only_as_it_was_previewed(floor):
    async with browsing(floor, floor.cashier) as browser:
        fields = hidden_fields(await browser.get("/console/import"), "/console/import")

        async def send(text, **more):
            return await browser.post("/console/import", data=fields | more, files={"list": ("a.csv", text.encode())})

        preview = await send("name,buy_in\nZoë,25\n")
        digest = re.search(r'name="previewed" value="(\w+)"', preview.text)[1]
        assert "Zoë" in words(preview)
        assert "Import 1 guest" in words(await send("name,buy_in\nZoë,2500\n", previewed=digest))
        assert (await floor.cashier.get("/players"))["players"] == []
        assert "who bought in for 25." in words(await send("name,buy_in\nZoë,25\n", previewed=digest))


async def test_a_new_token_is_shown_once_and_can_be_revoked(floor):
    async with browsing(floor, floor.owner) as owner, browsing(floor) as newcomer:
        fields = hidden_fields(await owner.get("/console/staff"), "/console/staff") | {"name": "Bo", "role": "dealer"}
        long_ago = await owner.submit("/console/staff", "/console/staff", name="Bo", role="dealer", days="-9999999")
        assert "must be in the future" in words(long_ago)
        token = re.search(r'value="(bry_[^"]+)"', (await owner.post("/console/staff", data=fields)).text)[1]
        assert "shown only once" in words(await owner.post("/console/staff", data=fields))
        await newcomer.sign_in(token)
        id = (await newcomer.get("/console/api/staff/me")).json()["id"]
        await owner.submit("/console/staff", f"/console/tokens/{id}/revoke")
        assert (await newcomer.get("/console/floor")).url.path == "/console/sign-in"


@pytest.mark.parametrize(
    ("charset", "secret"),
    [("utf-7", b"+2AA-"), ("unicode_escape", rb"\ud800"), ("rot13", b"x"), ("klingon", b"x"), ("utf-8", b"\xff\0")],
)
async def test_a_form_that_is_not_text_is_refused_whatever_character_set_it_claims(floor, charset, secret):
    async with browsing(floor) as browser:
        fields = hidden_fields(await browser.get("/console/sign-in"), "/console/sign-in")
        for name in ("secret", "house", "_csrf_token"):
            part = {name: (None, secret, f"text/plain; charset={charset}")}
            others = {each: value for each, value in (fields | {"secret": "bry_x"}).items() if each != name}
            assert (await browser.post("/console/sign-in", data=others, files=part)).status_code == 400
