"""Keys, checkpoints, proofs and the export, over HTTP."""

import asyncio
import io
import json
from base64 import b64decode

import httpx
import pytest
from pymerkle import InmemoryTree

from bryony_domain.audit import proofs
from bryony_domain.audit.merkle import leaf_hash
from bryony_service.audit import exports
from bryony_service.audit.verification import verify
from bryony_service.base.answers import Unavailable
from bryony_service.base.signed_notes import VerifierKey
from bryony_service.usecases import audit
from tests.floor import code, eventually


async def text(floor, path):
    response = await floor.nobody.send("GET", path)
    assert (response.status_code, response.headers["content-type"]) == (200, "text/plain; charset=utf-8")
    return response.text


async def verdict_on(floor, export, since=None):
    return verify(io.BytesIO(export), await text(floor, "/key"), since)


async def test_pymerkle_agrees_with_the_checkpoint_and_with_proofs_at_any_size(floor, other):
    player = await floor.player()
    table = await floor.table("roulette", player)
    await asyncio.gather(*(floor.bet(table, player, amount=1) for _ in range(200)))
    heading, *lines = (await floor.auditor.send("GET", "/export")).content.splitlines()
    judge, tree = InmemoryTree.init_from_entries(lines), proofs.grow([leaf_hash(line) for line in lines])
    checkpoint = await text(other, "/checkpoint")
    assert json.loads(heading) == {"checkpoint": checkpoint}
    key = VerifierKey(await text(floor, "/key"))
    assert key.checkpoint(checkpoint).head == (len(lines), judge.get_root())
    for first, size in [(1, 1), (1, 2), (64, 64), (64, 65), (65, 128), (3, 129), (128, 193), (190, len(lines))]:
        assert key.checkpoint(await floor.node.houses["main"].checkpoint(first)).head == (first, judge.get_root(first))
        included = await floor.client.get("/proofs/inclusion", position=first, size=size)
        assert [b64decode(hash) for hash in included["hashes"]] == judge.prove_inclusion(first, size).path[1:]
        extends = await floor.client.get("/proofs/consistency", old=first, size=size)
        due = proofs.hashes_of(proofs.consistency_path(first, size), tree)
        assert [b64decode(hash) for hash in extends["hashes"]] == due
    assert await floor.client.get("/proofs/consistency", old=0) == {"size": len(lines), "hashes": []}


async def test_proofs_and_exports_are_refused_by_name(floor):
    size = await floor.size()
    for path, answer in {
        f"/proofs/inclusion?position=1&size={size + 1}": (422, "position_beyond_log"),
        "/proofs/inclusion?position=3&size=2": (422, "position_beyond_log"),
        "/proofs/inclusion?position=0": (400, "invalid_request"),
        f"/proofs/consistency?old={size + 1}": (422, "position_beyond_log"),
        "/proofs/consistency": (400, "invalid_request"),
        "/export": (403, "forbidden"),
    }.items():
        assert code(await floor.client.send("GET", path)) == answer
    assert code(await floor.nobody.send("GET", "/export")) == (401, "unauthorized")


async def test_a_head_without_the_houses_seal_is_never_signed(floor):
    await floor.sql("UPDATE heads SET frontier = sha256(frontier) || substr(frontier, 33)")
    assert code(await floor.nobody.send("GET", "/checkpoint")) == (503, "log_damaged")
    with pytest.raises(Unavailable):
        await anext(exports.export(floor.node.houses["main"]))


async def test_an_earlier_size_is_not_signed_over_an_edited_event(floor):
    await floor.sql("UPDATE events SET line = line || ' ' WHERE position = 2")
    with pytest.raises(Unavailable, match="do not lead to its head"):
        await floor.node.houses["main"].checkpoint(3)


async def test_an_export_stays_as_it_began_and_holds_no_connection_while_play_goes_on(floor, monkeypatch):
    monkeypatch.setattr(exports, "EXPORT_PAGE", 4)
    players = [await floor.player(), await floor.player()]
    table = await floor.table("fourteen", *players)
    for player in players:
        await floor.move(table, player, {"type": "bet", "amount": 5})
    size = (await floor.dealer.post(f"/tables/{table}/deal"))["position"]
    round = (await floor.view(table))["round"]
    pages = exports.export(floor.node.houses["main"])
    begun = await anext(pages) + await anext(pages)

    readers = floor.node.database._readers
    await eventually(lambda: asyncio.sleep(0, readers.get_idle_size() == readers.get_size()))
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "test"})
    export = begun + b"".join([page async for page in pages])

    verdict = await verdict_on(floor, export)
    assert (verdict.sound, verdict.size) == (True, size)
    # The shuffle and two hands.
    assert [(live.round, live.withheld) for live in verdict.unchecked.live_rounds] == [(round, 3)]
    later = (await floor.auditor.send("GET", "/export")).content
    assert b"withheld" not in later
    assert (await verdict_on(floor, later, json.loads(export.splitlines()[0])["checkpoint"])).sound


async def test_exports_are_limited_and_each_gives_its_place_back(floor, monkeypatch):
    monkeypatch.setattr(audit, "MAX_EXPORTS", 1)
    monkeypatch.setattr(exports, "EXPORT_PAGE", 1)
    reached, find_events = asyncio.Event(), exports.find_events

    async def never(*_):
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(exports, "find_events", never)
    async with floor.http.stream("GET", "/export", headers=floor.auditor.headers):
        await reached.wait()
        assert code(await floor.auditor.send("GET", "/export")) == (429, "too_many_exports")
    monkeypatch.setattr(exports, "find_events", find_events)

    async def exported():
        return (await floor.auditor.send("GET", "/export")).is_success

    await eventually(exported)


async def test_an_export_breaks_off_visibly_when_its_token_is_revoked(floor, monkeypatch, service_log):
    monkeypatch.setattr(exports, "EXPORT_PAGE", 1)
    revoked, find_events = asyncio.Event(), exports.find_events

    async def once_revoked(*arguments):
        await revoked.wait()
        return await find_events(*arguments)

    monkeypatch.setattr(exports, "find_events", once_revoked)
    async with floor.http.stream("GET", "/export", headers=floor.auditor.headers) as response:
        await floor.owner.delete(f"/tokens/{floor.auditor.id}")
        revoked.set()
        with pytest.raises(httpx.TransportError):
            await response.aread()
    assert b'"reply broken off"' in service_log.getvalue()
    assert b'"level":"error"' not in service_log.getvalue()
