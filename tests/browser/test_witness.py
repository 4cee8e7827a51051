"""The owner appoints a witness, a manager gives it a table, and a guest sees play wait for it."""

import asyncio
import re

from playwright.async_api import expect

from bryony_domain.games.catalogue import GAMES
from bryony_service.base.signed_notes import VerifierKey
from bryony_service.witness.client import HouseClient
from bryony_service.witness.follower import WitnessFollower
from bryony_service.witness.store import Store
from tests.browser.parlour import guest_at, says
from tests.witnesses import Appointed

DRAW = """async (views) => {
    const { drawTable } = await import("/console/static/table/draw.js");
    const root = document.createElement("div"), written = [];
    for (const view of views) { await drawTable(root, view); written.push(root.textContent); }
    return written.join(" ");
}"""


async def test_from_appointing_a_witness_to_a_witnessed_spin_and_its_dismissal(floor, visitor, tmp_path):
    store, anne = Store(tmp_path / "witness", create=True), await floor.player(name="Anne")
    table = await floor.table("roulette", anne)
    owner = await visitor(floor.owner)
    await owner.goto("/console/audit")
    await owner.get_by_role("link", name="Witnesses").click()
    await owner.get_by_label("Name").fill("The <Players’> Club")
    await owner.get_by_label("Its key").fill(f" {store.key} ")
    await owner.get_by_role("button", name="Appoint").click()
    token, key = [await owner.get_by_label(label).input_value() for label in ("Token", "The house’s key")]
    witness = WitnessFollower(store, VerifierKey(key), HouseClient(f"{floor.url}/v1/houses/main", token, store.folder))
    await owner.get_by_role("link", name="Done").click()
    await expect(owner.locator("main")).to_contain_text("Not heard from")
    await owner.get_by_text("Roulette: no witness").click()
    await owner.get_by_role("combobox", name="Witness").select_option(label="The <Players’> Club")
    await owner.get_by_role("button", name="Change Roulette").click()
    await expect(owner.locator("main")).to_contain_text("Roulette: The <Players’> Club")

    guest = await guest_at(floor, visitor, table, anne)
    await says(guest, "Witnessed by The <Players’> Club")
    await floor.bet(table, anne, "straight", numbers=[5])
    await floor.dealer.post(f"/tables/{table}/deal")
    await says(guest, "Waiting for the witness")
    await expect(guest.get_by_role("timer")).to_contain_text(re.compile(r"[12]:\d\d"))
    assert await asyncio.to_thread(witness.try_step, 0)
    await guest.get_by_text("Seeds and receipt").click()
    await expect(guest.locator(".last-round")).to_contain_text("The witness's share")
    await expect(owner.locator("main")).to_contain_text("Signing")

    await floor.manager.patch(f"/tables/{table}", {"witness": None})
    await expect(guest.locator("#status")).not_to_contain_text("Witnessed by")
    await owner.get_by_role("button", name="Dismiss The").click()
    await expect(owner.locator("main")).to_contain_text("Dismissed")
    store.close()


async def test_every_game_can_be_drawn_while_it_waits_for_the_witness(floor, visitor, tmp_path):
    witness, views = await Appointed.by(floor, tmp_path / "witness"), []
    witness.store.close()
    guests = [await floor.player(10**6) for _ in range(max(min(game.players) for game in GAMES.values()))]
    for id, game in GAMES.items():
        table = await floor.table(id, *(seated := guests[: min(game.players)]))
        await floor.manager.patch(f"/tables/{table}", {"witness": witness.id})
        for guest in seated:
            await floor.move(table, guest, (await floor.view(table, guest))["moves"][0])
        await floor.dealer.post(f"/tables/{table}/deal")
        views.append(await floor.view(table, guests[0]))
    assert all(view["awaiting_witness"] for view in views)
    page = await guest_at(floor, visitor, table, guests[0])
    written = await page.evaluate(DRAW, views)
    assert [word for word in ("undefined", "null", "NaN") if word in written] == []
