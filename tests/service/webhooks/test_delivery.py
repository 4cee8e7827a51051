"""Webhooks, sent to receivers of the test's own on loopback."""

import asyncio
import contextlib

import pytest

from bryony_service.webhooks import delivery, sending
from tests.floor import code, eventually, serve
from tests.receiver import Receiver
from tests.service.web.console.browsing import browsing, words

TYPES = ["balance.changed", "round.settled"]


@pytest.fixture
async def receiver():
    async with Receiver() as receiver:
        yield receiver


@pytest.fixture
def node(database, tmp_path, receiver):
    """Starts a node that lists the receiver."""

    @contextlib.asynccontextmanager
    async def start(beside=None, origins=(receiver.origin,)):
        async with serve(tmp_path / "data", database, origins) as floor:
            yield floor.with_tokens_of(beside) if beside else await floor.staffed()

    return start


async def subscribe(floor, receiver):
    added = await floor.owner.post("/webhooks", {"url": f"{receiver.origin}/hook?k=1", "types": TYPES})
    receiver.secret = added["secret"]
    return added["id"]


async def until(condition):
    async def check():
        return condition()

    await eventually(check, 60)


async def failing(floor):
    async def check():
        (webhook,) = (await floor.owner.get("/webhooks"))["webhooks"]
        return webhook["failures"] and webhook

    return await eventually(check)


async def test_a_receiver_that_does_its_worst_gets_every_notice_in_order_from_nodes_that_come_and_go(
    node, receiver, monkeypatch
):
    monkeypatch.setattr(sending, "ANSWER_SECONDS", 2)
    monkeypatch.setattr(delivery, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(delivery, "FIRST_PAUSE_SECONDS", 0.02)
    troubles = ["refuse", "take", "hang", "redirect", "endless", "endless_head", "drop", "take", "refuse", "refuse"]

    async def play(*floors):
        for floor in floors * 3:
            await floor.manager.post(f"/players/{player}/gifts", {"amount": 1})
            await floor.bet(table, player)
            await floor.spin(table, 1)

    async with Receiver() as elsewhere:
        receiver.redirect_to = elsewhere.origin
        async with node() as first:
            player = await first.player()
            table = await first.table("roulette", player, chance="recorded")
            start = await first.size()
            await subscribe(first, receiver)
            receiver.script += troubles
            await play(first)
            await until(lambda: len(receiver.requests) > len(troubles))
            receiver.usually = "hang"
            await play(first)
            await until(lambda: receiver.requests[-1][0] == "hang")
        receiver.stop()
        receiver.usually = "take"
        async with node(first) as second, node(first) as third:
            await play(second, third)
            assert (await failing(second))["failure"] == "No connection could be made."
            receiver.script += troubles
            await receiver.start()
            await play(second, third)
            due = [it for it in (await third.client.get("/notices", after=start))["notices"] if it["type"] in TYPES]
            await until(lambda: due[-1] in receiver.taken)
    assert len(due) == 36 and list({notice["id"]: notice for notice in receiver.taken}.values()) == due
    ids = [id for _, id in receiver.requests]
    assert ids == sorted(ids) and not receiver.script
    assert (receiver.most_at_once, elsewhere.connections) == (1, 0)


async def test_a_destination_that_is_not_listed_is_refused_before_any_connection(node, receiver):
    async with Receiver() as unlisted, node() as floor:
        host = unlisted.origin.removeprefix("http://")
        for url in (
            unlisted.origin,
            f"{receiver.origin}@{host}/",
            f"{unlisted.origin}\\@127.0.0.1:{receiver.port}/",
            f"{unlisted.origin}#{receiver.origin}",
            f"{unlisted.origin}/?{receiver.origin}",
            receiver.origin.replace("http", "https"),
            f"{receiver.origin}/a\r\nHost: {host}",
            "",
        ):
            assert code(await floor.owner.send("POST", "/webhooks", {"url": url})) == (422, "origin_not_listed"), url
        assert code(await floor.manager.send("POST", "/webhooks", {"url": receiver.origin})) == (403, "forbidden")
        assert await floor.owner.get("/webhooks") == {"webhooks": []}

        await subscribe(floor, receiver)
        await floor.sql("UPDATE webhooks SET url = $1", unlisted.origin)
        await floor.player()
        assert (await failing(floor))["listed"] is False
    assert (receiver.connections, unlisted.connections) == (0, 0)


async def test_a_lease_that_a_dead_node_holds_is_honoured_until_it_runs_out(node, receiver):
    async with node() as floor:
        await subscribe(floor, receiver)
        await floor.sql("UPDATE webhooks SET lease = 'dead', leased_until = now() + interval '1 hour'")
        await floor.player()
        await asyncio.sleep(3 * delivery.POLL_SECONDS)
        assert receiver.requests == []
        await floor.sql("UPDATE webhooks SET leased_until = now()")
        await until(lambda: receiver.taken)


async def test_the_owner_sees_a_failure_on_a_page_sends_again_and_removes_the_webhook(node, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_PAUSE_SECONDS", 300)
    page = "/console/clients"
    async with node() as floor, browsing(floor, floor.owner) as browser:
        shown = await browser.submit(page, "/console/webhooks", url=receiver.origin, group1="true")
        receiver.secret = "whsec_" + shown.text.split('value="whsec_')[1].partition('"')[0]
        receiver.script.append("refuse")
        await floor.player()
        id = (await failing(floor))["id"]
        assert "1 attempt in a row failed" in (said := await browser.read(page)) and "It answered 500." in said
        await browser.submit(page, f"/console/webhooks/{id}/retry")
        await until(lambda: receiver.taken)
        await floor.owner.post(f"/webhooks/{id}/retry", {"after": "0"})
        await until(lambda: len(receiver.taken) == 2)
        assert receiver.taken[0] == receiver.taken[1] and "Working" in await browser.read(page)
        assert "is removed" in words(await browser.submit(page, f"/console/webhooks/{id}/remove"))
        assert await floor.sql("SELECT FROM webhooks") == []
        assert [event["type"] for event in await floor.events()][-1] == "webhook.removed"


def test_the_pause_doubles_up_to_five_minutes():
    assert [delivery.pause_after(failures) for failures in (1, 2, 3, 10, 11, 10**6)] == [0.5, 1, 2, 256, 300, 300]
