import asyncio
import re
import threading
import unicodedata

import pytest

from bryony_domain.core.times import later
from bryony_service.base import clock, passwords
from bryony_service.store.expiry import forget_expired
from tests.floor import code
from tests.process import bryony
from tests.service.web.api.test_guests import stored_anywhere
from tests.service.web.console.accounts import PASSWORD, accept, at_work, by_password, join, shown
from tests.service.web.console.browsing import browsing, hidden_fields, words

ANOTHER = "another long phrase"


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and moves it on by so many seconds."""

    def move(seconds):
        now = later(clock.now(), seconds)
        monkeypatch.setattr(clock, "now", lambda: now)

    return move


async def enrol(browser, page, action):
    secret = re.search(r'id="key">([^<]+)', page.text)[1].replace(" ", "")
    assert (await browser.post(action, data=hidden_fields(page, action) | {"code": "12345"})).status_code == 401
    done = await browser.post(action, data=hidden_fields(page, action) | {"code": shown(secret)})
    assert "with a one-time code too" in words(done)
    return secret


async def is_signed_in(browser, floor):
    return (await browser.get(f"{floor.url}/console/api/staff/me")).status_code == 200


async def test_an_invitation_sets_a_password_once_and_no_secret_is_stored_or_logged(floor, other, service_log):
    invited = await floor.owner.post("/staff", {"name": "Zoë Müller", "role": "cashier"})
    invitation = invited["invitation"]
    twin = await floor.owner.send("POST", "/staff", {"name": "zoe MULLER", "role": "dealer"})
    assert code(twin) == (409, "name_taken")
    assert code(await floor.manager.send("POST", "/staff", {"name": "Friend", "role": "owner"})) == (403, "forbidden")
    async with browsing(floor) as browser:
        assert "from 12 to 200" in words(await accept(browser, invitation, "too short"))
        assert "too easy" in words(await accept(browser, invitation, "a" * 20))
        assert "differ" in words(await accept(browser, invitation, again=ANOTHER))
        for wrong in (invitation[:-1], invited["id"], "é"):
            assert (await accept(browser, wrong)).status_code == 401
        assert "You sign in by this name" in words(await accept(browser, invited["url"]))
        assert (await accept(browser, invitation, ANOTHER)).status_code == 401
    async with at_work(other, " zoe muller", password=unicodedata.normalize("NFD", PASSWORD)) as browser:
        await browser.submit("/console/cage", "/console/guests", name="Anne")
    trail = [event["type"] for event in await floor.events(actor=invited["id"])]
    assert trail == ["staff.password_set", "staff.signed_in", "staff.signed_in", "player.registered"]
    assert len((await floor.auditor.get("/significant-events", actor=invited["id"]))["events"]) == 1
    assert len((await floor.auditor.get("/tokens"))["tokens"]) == 6
    export = (await floor.auditor.send("GET", "/export")).content
    for secret in (PASSWORD, "argon2", invitation.partition(".")[2]):
        assert await stored_anywhere(floor, secret) == []
        assert secret.encode() not in service_log.getvalue() + export


async def test_signing_out_ends_a_copy_of_the_cookie_on_every_node(floor, other):
    await join(floor, "Cas")
    async with at_work(floor, "Cas") as own, browsing(floor, floor.cashier) as by_token, browsing(floor) as copy:
        for browser in (own, by_token):
            copy.cookies = browser.cookies
            assert await is_signed_in(copy, other)
            await browser.submit("/console/floor", "/console/sign-out")
            assert not await is_signed_in(copy, other)
    await floor.cashier.get("/me")


async def test_a_one_time_code_works_once_on_any_node_and_guesses_at_it_are_slowed(floor, other, wait):
    await join(floor, "Cas")
    wait(1)
    async with at_work(floor, "Cas") as browser, browsing(other) as onlooker:
        offer = await browser.submit("/console/account", "/console/account/offer", password=PASSWORD)
        secret = await enrol(browser, offer, "/console/account/code")
        assert await stored_anywhere(floor, secret) == []
        assert "Give the one-time code" in words(await by_password(onlooker, "Cas"))
        assert "has been used" in words(await by_password(onlooker, "Cas", code=shown(secret)))
        wait(30)
        both = await asyncio.gather(*(by_password(each, "Cas", code=shown(secret)) for each in (browser, onlooker)))
        assert sorted(answer.status_code for answer in both) == [200, 401]
        wait(30)
        tries = [(await by_password(onlooker, "Cas", code="x")).status_code for _ in range(6)]
        assert (tries[0], tries[-1]) == (401, 429)
        wait(30)
        await by_password(browser, "Cas", code=shown(secret))
        wait(30)
        await browser.submit("/console/account", "/console/account/no-code", password=PASSWORD, code=shown(secret))
        assert (await by_password(onlooker, "Cas")).status_code == 200


async def test_a_house_that_asks_for_codes_lets_nobody_in_before_they_have_one(floor):
    await join(floor, "Cas")
    await floor.owner.patch("/controls", {"one_time_codes": True})
    async with browsing(floor) as browser:
        offer = await by_password(browser, "Cas")
        assert "This house asks for one" in words(offer) and not await is_signed_in(browser, floor)
        await enrol(browser, offer, "/console/sign-in/code")
        assert await is_signed_in(browser, floor)


async def test_a_strangers_guesses_are_slowed_on_every_node_and_lock_nobody_out(floor, other, wait):
    await join(floor, "Cas")
    wait(1)
    async with at_work(floor, "Cas") as own, browsing(floor) as stranger, browsing(other) as elsewhere:
        for name in ("Nobody", "Cas"):
            tries = await asyncio.gather(*(by_password(each, name, "wrong") for each in [stranger, elsewhere]))
            tries += await asyncio.gather(*(by_password(stranger, name, "wrong") for _ in range(6)))
            assert sorted(answer.status_code for answer in tries) == [401] * 5 + [429] * 3
        assert "again in 5 s" in words(await by_password(elsewhere, "Cas"))
        assert (await by_password(own, "Cas")).status_code == 200
        wait(5)
        assert (await by_password(stranger, "Cas", "wrong")).status_code == 401
        assert "again in 10 s" in words(await by_password(stranger, "Cas"))
        wait(10)
        assert (await by_password(stranger, "Cas")).status_code == 200
    async with floor.node.database.reading() as connection:
        await forget_expired(connection, later(clock.now(), 86_400))
    assert await floor.sql("SELECT FROM guesses") == []


async def test_hashing_leaves_the_house_free_and_a_full_queue_turns_away_only_strangers(floor, monkeypatch):
    await join(floor, "Cas")
    monkeypatch.setattr(passwords, "HASHING_LIMIT", 1)
    async with at_work(floor, "Cas") as own, browsing(floor) as stranger:
        passwords._thread.submit((busy := threading.Event()).wait, 30)
        try:
            first = asyncio.create_task(by_password(stranger, "One"))
            while not passwords._waiting:
                await asyncio.sleep(0.01)
            known = asyncio.create_task(by_password(own, "Cas"))
            assert (await by_password(stranger, "Two")).status_code == 429
            await floor.player()
        finally:
            busy.set()
        assert ((await first).status_code, (await known).status_code) == (401, 200)


async def test_whoever_writes_the_database_can_neither_move_a_password_nor_bring_one_back(floor):
    cashier, owner = await join(floor, "Cas"), await join(floor, "Olive", "owner")
    [(old,)] = await floor.sql("SELECT sealed FROM passwords WHERE staff = $1", cashier)
    async with at_work(floor, "Cas") as browser, at_work(floor, "Cas") as left_open:
        change = {"new_password": ANOTHER, "again": ANOTHER}
        wrong = await browser.submit("/console/account", "/console/account/password", password="guess", **change)
        assert wrong.status_code == 401
        await browser.submit("/console/account", "/console/account/password", password=PASSWORD, **change)
        assert await is_signed_in(browser, floor) and not await is_signed_in(left_open, floor)
        for name, id, sealed in (("Cas", cashier, old), ("Olive", owner, old), ("Olive", owner, b"")):
            await floor.sql("UPDATE passwords SET sealed = $2 WHERE staff = $1", id, sealed)
            assert (await by_password(browser, name)).status_code == 401


async def test_the_owner_resets_a_password_and_the_command_line_the_owners(floor):
    cashier, _ = await join(floor, "Cas"), await join(floor, "Olive", "owner")
    beside = "--data", floor.folder, "--database-url", floor.database.service
    async with at_work(floor, "Olive") as owner, at_work(floor, "Cas") as own:
        page = await owner.submit(f"/console/staff/{cashier}", f"/console/staff/{cashier}/reset")
        invitations = {"Cas": re.search(r'#code=([^"]+)"', page.text)[1]}
        invitations["Olive"] = (await bryony("reset-password", "olive", *beside)).stdout.strip()
        for name, browser in (("Cas", own), ("Olive", owner)):
            assert not await is_signed_in(browser, floor)
            assert (await by_password(browser, name)).status_code == 401
            await accept(browser, invitations[name], ANOTHER)
            assert await is_signed_in(browser, floor)
    unknown = await bryony("reset-password", "Nobody", *beside)
    assert unknown.returncode and "Nobody called Nobody works" in unknown.stderr


async def test_a_leaver_is_gone_on_every_node_with_their_codes_and_requests(floor, other):
    leaver, guest = await join(floor, "Lee", "manager"), await floor.player()
    await floor.owner.patch("/controls", {"approval_threshold": 10})
    held = await floor.token("cashier", staff=leaver)
    card = await held.post(f"/players/{guest}/sign-in-codes", {"minutes": 43_200})
    async with at_work(floor, "Lee") as browser:
        await browser.submit(f"/console/guests/{guest}", f"/console/guests/{guest}/coin/cash-outs", amount="11")
        (asked,) = (await floor.auditor.get("/approvals"))["approvals"]
        assert asked["requester_name"] == "Lee"
        assert code(await held.send("POST", f"/approvals/{asked['id']}/grant")) == (409, "own_request")

        await other.owner.delete(f"/staff/{leaver}")

        assert not await is_signed_in(browser, floor) and (await by_password(browser, "Lee")).status_code == 401
    assert code(await held.send("GET", "/me")) == (401, "unauthorized")
    assert code(await floor.nobody.send("POST", "/sign-ins", {"code": card["code"]})) == (401, "bad_code")
    assert (await floor.auditor.get("/approvals"))["approvals"] == []
    assert await join(floor, "Lee") != leaver


async def test_a_token_expires_even_in_a_quiet_house_and_can_take_its_unused_codes_with_it(floor, wait):
    brief = await floor.token("cashier", expires=later(clock.now(), 600))
    for expires in ("2001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00"):
        late = await floor.owner.send("POST", "/tokens", {"role": "dealer", "name": "Late", "expires": expires})
        assert code(late) == (400, "invalid_request")
    used, unused = [await floor.cashier.post(f"/players/{await floor.player()}/sign-in-codes") for _ in range(2)]
    await brief.post("/players", {"name": "Anne"}, key="again")
    guest = await floor.nobody.post("/sign-ins", {"code": used["code"]})
    wait(600)
    for asked in (brief.send("GET", "/players"), brief.send("POST", "/players", {"name": "Anne"}, key="again")):
        assert code(await asked) == (401, "unauthorized")

    await floor.owner.delete(f"/tokens/{floor.cashier.id}")
    await floor.owner.delete(f"/tokens/{floor.cashier.id}?codes=true")
    assert code(await floor.nobody.send("POST", "/sign-ins", {"code": unused["code"]})) == (401, "bad_code")
    await floor.nobody.post("/sign-outs", headers={"Authorization": f"Bearer {guest['token']}"})


async def test_signing_in_again_does_not_let_a_person_review_their_own_exception(floor):
    guest = await floor.player(0)
    await join(floor, "Mary", "manager")
    async with at_work(floor, "Mary") as browser:
        await browser.submit(f"/console/guests/{guest}", f"/console/guests/{guest}/coin/buy-ins", amount="12000")
    await floor.auditor.get("/reports/exceptions", min_position=await floor.size())
    async with at_work(floor, "Mary") as browser:
        assert "a colleague must review it" in await browser.read("/console/audit/exceptions")
