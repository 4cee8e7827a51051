import pytest

from bryony_domain.core.times import later
from bryony_service.base import clock
from bryony_service.web.console.sessions import sign_in_link
from tests.floor import code
from tests.service.web.console.browsing import as_filled_in, browsing, hidden_fields, words


async def test_the_root_leads_a_stranger_to_sign_in_and_staff_to_the_floor(floor):
    async with browsing(floor) as browser:
        assert (await browser.get("/")).url.path == "/console/sign-in"
        assert (await browser.sign_in("bry_wrong")).status_code == 401
        assert (await browser.sign_in(floor.client.token)).status_code == 403
        await browser.sign_in(floor.dealer.token)
        assert (await browser.get("/")).url.path == "/console/floor"
        assert (await browser.get("/console/accounts")).status_code == 403
        assert code(await browser.get("/console/api/staff/events")) == (403, "forbidden")


async def test_signing_in_returns_to_the_page_asked_for_and_never_leaves_the_console(floor):
    async with browsing(floor) as browser:
        entrance = await browser.get("/console/cage?search=a%26b")
        asked = await browser.submit(entrance.url, "/console/sign-in", secret=floor.cashier.token)
        assert (asked.url.path, asked.url.params["search"]) == ("/console/cage", "a&b")
        browser.follow_redirects = False
        for elsewhere in ("/healthz", "//healthz", "/console/\r\nx: y"):
            assert (await browser.sign_in(floor.cashier.token, next=elsewhere)).headers["location"] == "/console/floor"


async def test_a_session_works_on_every_node_and_ends_with_its_token(floor, other, service_log):
    async with browsing(floor, floor.cashier) as browser:
        assert floor.cashier.token not in str(dict(browser.cookies))
        fields = hidden_fields(await browser.get("/console/cage"), "/console/guests")
        assert "Anne is registered" in words(
            await browser.post(f"{other.url}/console/guests", data=fields | {"name": "Anne"})
        )
        await floor.owner.delete(f"/tokens/{floor.cashier.id}")
        assert code(await browser.get(f"{other.url}/console/api/staff/me")) == (401, "unauthorized")
        assert (await browser.get(f"{other.url}/console/cage")).url.path == "/console/sign-in"
    assert floor.cashier.token.encode() not in service_log.getvalue()


async def test_a_session_belongs_to_one_house_and_one_side(floor):
    tokens = []
    await floor.node.found("annex", tokens.append)
    async with browsing(floor) as browser:
        assert (await browser.sign_in(tokens[0], house="main")).status_code == 401
        assert (await browser.sign_in(tokens[0], house="nowhere")).status_code == 404
        await browser.sign_in(tokens[0], house="annex")
        assert (await browser.get("/console/api/staff/me")).json()["house"] == "annex"
        sealed = browser.cookies["bryony_staff"]
    for side, cookie in (("staff", sealed.replace("annex.", "main.")), ("guest", sealed), ("staff", "annex.x")):
        answer = await floor.http.get(
            f"{floor.url}/console/api/{side}/me", headers={"cookie": f"bryony_{side}={cookie}"}
        )
        assert answer.status_code == 401


async def test_cookies_are_secure_only_behind_https(floor):
    async with browsing(floor) as browser:
        browser.follow_redirects = False
        for public_url, secure in ((floor.url, False), ("https://casino.example", True)):
            floor.node.public_url = public_url
            cookies = (await browser.sign_in(floor.dealer.token)).headers.get_list("set-cookie")
            assert cookies and all("; HttpOnly" in c and "; SameSite=lax" in c for c in cookies)
            assert all(("; Secure" in cookie) == secure for cookie in cookies)


async def test_no_write_is_taken_without_the_pages_own_proof(floor):
    player = await floor.player(0)
    async with browsing(floor, floor.cashier) as browser:
        action = f"/console/guests/{player}/coin/buy-ins"
        for csrf in ("", "wrong", "é"):
            forged = await browser.submit(f"/console/guests/{player}", action, amount="5", _csrf_token=csrf)
            assert forged.status_code == 403
        by_script = await browser.post(
            f"/console/api/staff/players/{player}/buy-ins", json={"amount": 5}, headers={"Idempotency-Key": "k"}
        )
        assert code(by_script) == (403, "stale_page")
    async with browsing(floor) as stranger:
        assert (await stranger.post("/console/sign-in", data={"secret": floor.owner.token})).status_code == 403
        for csrf in ("", "a" * 128, "é" * 128):
            assert (await stranger.sign_in(floor.owner.token, _csrf_token=csrf)).status_code == 403
    assert await floor.balance(player) == 0


async def test_a_link_hides_its_token_and_lasts_an_hour_and_a_session_a_day(floor, monkeypatch):
    link, now = sign_in_link(floor.node, floor.node.houses["main"], floor.owner.token), clock.now()
    assert floor.owner.token not in link
    async with browsing(floor) as browser, browsing(floor) as late:
        assert (await browser.get(link)).url.path == "/console/floor"
        monkeypatch.setattr(clock, "now", lambda: later(now, 3_700))
        assert "link has expired" in words(await late.get(link))
        await browser.read("/console/floor")
        monkeypatch.setattr(clock, "now", lambda: later(now, 25 * 3_600))
        assert (await browser.get("/console/floor")).url.path == "/console/sign-in"


async def test_a_code_survives_a_preview_works_once_and_is_revoked_by_signing_out(floor):
    issued = await floor.cashier.post(f"/players/{await floor.player()}/sign-in-codes")
    async with browsing(floor) as preview, browsing(floor) as guest:
        await preview.get(issued["url"])
        assert (await guest.sign_in(issued["code"].lower())).url.path == "/console/play"
        assert "has been used" in words(await preview.sign_in(issued["code"]))
        preview.cookies.update(guest.cookies)
        await guest.submit("/console/play/purse", "/console/sign-out")
        assert (await preview.get("/console/api/guest/me")).status_code == 401


@pytest.mark.parametrize(("page", "own"), [("/console/floor", "staff"), ("/console/play/purse", "guest")])
async def test_signing_out_ends_both_of_a_browsers_sessions_on_the_server(floor, page, own):
    card = await floor.cashier.post(f"/players/{await floor.player()}/sign-in-codes")
    async with browsing(floor) as shared, browsing(floor) as copy:
        for secret in (floor.cashier.token, card["code"]):
            await shared.sign_in(secret)
        copy.cookies.update(shared.cookies)
        for side in ("staff", "guest"):
            assert (await copy.get(f"/console/api/{side}/me")).status_code == 200
        await shared.post(
            f"/console/sign-out?side={own}", data=as_filled_in(await shared.get(page), "/console/sign-out")
        )
        for side in ("staff", "guest"):
            assert (await copy.get(f"/console/api/{side}/me")).status_code == 401
