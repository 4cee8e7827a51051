"""The pages of a house with a witness."""

import re

from tests.floor import Caller
from tests.salon import WITNESS
from tests.service.web.console.browsing import FOR_PROGRAMS, browsing, words

ODD = "<script>Club</script>"


async def test_staff_see_who_witnesses_a_table_and_that_it_waits(floor):
    witness, anne = await floor.owner.post("/witnesses", {"name": ODD, "key": WITNESS.key}), await floor.player()
    async with browsing(floor, floor.manager) as browser:
        opened = await browser.submit(
            "/console/open/roulette", "/console/open/roulette", bank="5000", witness=witness["id"]
        )
        table = opened.url.path.rpartition("/")[2]
        await floor.dealer.post(f"/tables/{table}/seats", {"player": anne})
        round = (await floor.bet(table, anne))["round"]
        await floor.dealer.post(f"/tables/{table}/deal")
        page = await browser.read(opened.url.path)
        assert f"witnessed by {ODD}" in page and "Waiting for the witness" in page
        await floor.manager.post(f"/rounds/{round}/void", {"reason": "Test"})
        assert "The round ended without one" in await browser.read(f"/console/rounds/{round}")
        await browser.submit("/console/witnesses", f"/console/tables/{table}/witness", seconds="30")
        assert (await floor.view(table))["options"]["witness_seconds"] == 30

    note = WITNESS.cosign((await floor.nobody.send("GET", "/checkpoint")).text, 1)
    await Caller(floor.http, witness["token"]).post("/cosignatures", {"checkpoint": note})
    day = (await floor.manager.post("/days/current/close"))["day"]
    async with browsing(floor, floor.auditor) as browser:
        assert note.splitlines()[-1] in await browser.read(f"/console/days/{day}")
        page = await browser.get("/console/witnesses")
        assert f"{ODD} Silent" in words(page) and "<script>" not in page.text
        assert re.findall(r'action="([^"?]*)', page.text) == ["/console/sign-out"]
        changes = await browser.read("/console/audit/changes")
        assert "Witness appointed" in changes and not FOR_PROGRAMS.search(changes.replace(WITNESS.key, ""))


async def test_the_owner_is_told_why_a_key_or_a_dismissal_is_refused(floor):
    async with browsing(floor, floor.owner) as browser:

        async def appoint(key):
            return words(await browser.submit("/console/witnesses", "/console/witnesses", name="Club", witness_key=key))

        assert "not a witness's key" in await appoint((await floor.nobody.send("GET", "/key")).text)
        assert (
            "bry_"
            in (
                await browser.submit("/console/witnesses", "/console/witnesses", name="Club", witness_key=WITNESS.key)
            ).text
        )
        assert "was appointed before, as Club" in await appoint(WITNESS.key)
        (witness,) = (await floor.owner.get("/witnesses"))["witnesses"]
        await floor.manager.patch(f"/tables/{await floor.table()}", {"witness": witness["id"]})
        refused = await browser.submit("/console/witnesses", f"/console/witnesses/{witness['id']}/dismiss")
        assert "Roulette draws with this witness" in words(refused)
