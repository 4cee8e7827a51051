"""A witness and a real house, over HTTP."""

import asyncio
import io
import json
from base64 import b64encode

import httpx
import msgspec
import pytest

from bryony_domain.audit.proofs import is_consistent
from bryony_service.audit import exports
from bryony_service.audit.verification import verify
from bryony_service.audit.witnessing import Trust
from bryony_service.base.cosignatures import Cosigned, Cosigner
from bryony_service.base.signed_notes import Signer, VerifierKey
from bryony_service.web.witness.app import create_app
from bryony_service.witness.status import Reporter
from tests.floor import Caller, code, eventually
from tests.witnesses import Appointed, bryony


@pytest.fixture
async def witness(floor, tmp_path):
    witness = await Appointed.by(floor, tmp_path / "witness")
    yield witness
    witness.store.close()


async def witnessed_table(floor, witness, game="roulette", players=1, **options):
    body = {"game": game, "bank": 10**5, "witness": witness.id, "options": options}
    table, guests = (await floor.manager.post("/tables", body))["id"], [await floor.player() for _ in range(players)]
    for guest in guests:
        await floor.dealer.post(f"/tables/{table}/seats", {"player": guest})
    return table, *guests


async def close_betting(floor, table, guest):
    await floor.bet(table, guest, "straight", numbers=[5])
    return (await floor.dealer.post(f"/tables/{table}/deal"))["round"]


async def verdict(floor, witness, path):
    file = (await floor.auditor.send("GET", path)).content
    return verify(io.BytesIO(file), witness.house_key, trust=Trust([witness.key], all_witnessed=True))


async def test_a_witnessed_spin_waits_for_the_share_and_everything_carries_the_cosignature(floor, witness):
    assert code(await floor.nobody.send("GET", "/checkpoint?witnessed=true")) == (404, "not_cosigned")
    table, guest = await witnessed_table(floor, witness)
    round = await close_betting(floor, table, guest)
    view = await floor.view(table)
    assert (view["witness"], view["awaiting_witness"], view["chance"]) == (witness.key, True, "seeded")
    await witness.step()
    assert (await floor.view(table))["last_round"] == round
    assert (await verdict(floor, witness, f"/rounds/{round}/receipt")).problem.code == "not_cosigned"
    await witness.step()
    size = await floor.size()
    await floor.player()
    for path in ("/export", f"/rounds/{round}/receipt"):
        found = await verdict(floor, witness, path)
        assert (found.problem, found.witnessed.witnesses[0].size, found.witnessed.shares) == (None, size, 1)
    assert (await floor.nobody.send("GET", "/checkpoint?witnessed=true")).text == (
        witness.folder / "checkpoint"
    ).read_text()
    (listed,) = (await (await floor.token("player", player=guest)).get("/witnesses"))["witnesses"]
    assert (listed["name"], listed["signed_through"]) == ("The Players' Club", size)
    assert (await floor.auditor.get(f"/rounds/{round}/draws"))["draws"][0]["agrees"]

    day = await floor.manager.post("/days/current/close", {})
    await floor.player()
    await witness.step()
    house = VerifierKey(witness.house_key)
    for close in (day, await floor.auditor.get(f"/days/{day['day']}")):
        (carried,) = msgspec.convert(close["cosigned"], list[Cosigned])
        heads = sorted(house.checkpoint(note).head for note in (close["checkpoint"], carried.checkpoint))
        assert heads[0] != heads[1] and is_consistent(*heads, carried.proof)


async def test_a_card_games_secrets_reach_it_only_when_the_round_ends(floor, witness):
    table, *guests = await witnessed_table(floor, witness, "yarock", 3, auto_deal=True)
    for guest in guests:
        round = (await floor.move(table, guest, {"type": "enter"}))["round"]
    await witness.step()
    await witness.step()
    assert b"draw.shuffled" not in b"".join(witness.store.round_lines(round, 10**6).values())
    await floor.manager.post(f"/rounds/{round}/void", {"reason": "Test"})
    await witness.step()
    assert b"draw.shuffled" in b"".join(witness.store.round_lines(round, 10**6).values())
    assert witness.witness.state.size == await floor.size()


async def test_a_witness_that_is_down_costs_one_table_its_wait_and_then_a_refund(floor, witness):
    table, guest = await witnessed_table(floor, witness, witness_seconds=0.3)
    other = await floor.table("roulette", another := await floor.player())
    round = await close_betting(floor, table, guest)
    assert await close_betting(floor, other, another) == (await floor.view(other))["last_round"]

    async def refunded():
        return await floor.balance(guest) == 1000

    await eventually(refunded)
    listed = (await floor.auditor.get("/significant-events"))["events"]
    assert any(event["type"] == "round.voided" and event["now"]["cause"] == "no_witness" for event in listed)
    await witness.step()
    assert [round in notice.detail for notice in witness.store.notices() if notice.kind != "exception"] == [True]


async def test_a_bad_share_or_cosignature_is_refused_and_holds_up_no_good_one(floor, witness):
    (table, guest), (other, another) = await witnessed_table(floor, witness), await witnessed_table(floor, witness)
    round = await close_betting(floor, table, guest)
    bad = {"table": table, "round": round, "share": b64encode(bytes(64)).decode()}
    answer = await witness.caller.post(
        "/shares", {"shares": [bad, bad | {"table": other}, bad | {"round": "rnd_none"}]}
    )
    assert [refusal["code"] for refusal in answer["refused"]] == ["bad_share", "wrong_round", "no_share_due"]
    note = (await floor.nobody.send("GET", "/checkpoint")).text
    own = witness.store.cosigner()
    head = VerifierKey(witness.house_key).checkpoint(note).head
    signer = (await floor.node.house("main")).signer
    for false in (
        note,
        "garbage",
        Cosigner(bytes(32)).cosign(note, 1),
        own.cosign(note, 1)[:-8] + "AAAAA==\n",
        own.cosign(Signer.of_house("main", bytes(32)).checkpoint(head), 1),
        own.cosign(signer.checkpoint(head._replace(root=bytes(32))), 1),
        own.cosign(signer.checkpoint(head._replace(size=10**6)), 1),
    ):
        assert code(await witness.caller.send("POST", "/cosignatures", {"checkpoint": false})) == (
            422,
            "bad_cosignature",
        )
    await close_betting(floor, other, another)
    await witness.step()
    assert [(await floor.view(at))["awaiting_witness"] for at in (table, other)] == [False, False]
    await witness.caller.post("/cosignatures", {"checkpoint": own.cosign(note, 1)})
    assert (await floor.owner.get("/witnesses"))["witnesses"][0]["signed_through"] > head.size


async def test_its_token_reads_the_log_and_nothing_else_and_its_changes_are_significant(floor, witness):
    table, _ = await witnessed_table(floor, witness)
    for path in ("/players", "/tables", f"/tables/{table}", "/witnesses", "/significant-events", "/tokens", "/me"):
        assert code(await witness.caller.send("GET", path)) == (403, "forbidden")
    assert code(await witness.caller.send("POST", f"/tables/{table}/deal")) == (403, "forbidden")
    assert code(await floor.owner.send("POST", "/cosignatures", {"checkpoint": ""})) == (403, "forbidden")
    assert code(await floor.manager.send("DELETE", f"/witnesses/{witness.id}")) == (403, "forbidden")
    first = await floor.owner.post(f"/witnesses/{witness.id}/token", key="once")
    assert "token" not in await floor.owner.post(f"/witnesses/{witness.id}/token", key="once")
    assert code(await witness.caller.send("GET", "/log")) == (401, "unauthorized")
    renewed = Caller(floor.http, first["token"])
    assert (await renewed.send("GET", "/export")).is_success
    assert code(await floor.owner.send("DELETE", f"/witnesses/{witness.id}")) == (409, "witness_in_use")
    await floor.manager.patch(f"/tables/{table}", {"witness": None})
    await floor.owner.delete(f"/witnesses/{witness.id}")
    assert code(await renewed.send("GET", "/log")) == (401, "unauthorized")
    listed = {event["type"]: event for event in (await floor.auditor.get("/significant-events"))["events"]}
    assert {"witness.appointed", "witness.token_replaced", "witness.dismissed"} <= listed.keys()
    assert (listed["table.changed"]["was"], listed["table.changed"]["now"]) == (
        {"witness": witness.id},
        {"witness": None},
    )


async def test_the_log_comes_in_parts_that_end_with_a_command(floor, witness, monkeypatch):
    monkeypatch.setattr(exports, "PART_EVENTS", 1)
    table, guest = await witnessed_table(floor, witness)
    await close_betting(floor, table, guest)
    steps = 0
    while witness.witness.state.size < await floor.size():
        await witness.step()
        steps += 1
    assert 10 < steps < await floor.size()


async def test_a_wait_for_the_log_ends_when_any_node_writes(floor, other, witness):
    size = await floor.size()
    for writer in (floor, other):
        waiting = asyncio.create_task(witness.caller.send("GET", f"/log?after={size}&wait=30"))
        house = await floor.node.house("main")

        async def subscribed(feed=house.writer.feed):
            return feed.subscribers

        await eventually(subscribed)
        await writer.player(coins=0)
        async with asyncio.timeout(20):
            _, line = (await waiting).content.splitlines()
        size += 1
        assert json.loads(line)["position"] == size


async def test_its_own_pages_say_how_it_stands_and_publish_what_an_auditor_needs(floor, witness, tmp_path):
    table, guest = await witnessed_table(floor, witness)
    await close_betting(floor, table, guest)
    await witness.step()
    await floor.manager.patch(f"/tables/{table}", {"name": "<b>Wheel</b>", "witness": None})
    await witness.step()
    size = await floor.size()
    transport = httpx.ASGITransport(create_app(Reporter(witness.witness, witness.store)))
    async with httpx.AsyncClient(transport=transport, base_url="http://witness") as http:
        page, status, metrics = [await http.get(path) for path in ("/", "/status", "/metrics")]
        for name in ("checkpoint", "shares", "notices"):
            (tmp_path / name).write_bytes((await http.get(f"/{name}")).content)
    assert "Following the house" in page.text and "&lt;b&gt;Wheel" in page.text
    assert (status.json()["state"], status.json()["cosigned_size"], status.json()["shares"]) == ("following", size, 1)
    assert f"bryony_witness_cosigned_events {size}.0" in metrics.text
    assert 'bryony_witness_notices_total{kind="witness_changed"} 1.0' in metrics.text
    assert (tmp_path / "shares").read_text() == bryony("witness-shares", "--data", witness.folder).output != ""
    (tmp_path / "export").write_bytes((await floor.auditor.send("GET", "/export")).content)
    trust = ["--witness", witness.key, "--since", tmp_path / "checkpoint", "--shares", tmp_path / "shares"]
    verified = bryony("verify", tmp_path / "export", "--key", witness.house_key, "--all-witnessed", *trust)
    assert verified.exit_code == 0 and f"vouches for the log through position {size}" in verified.output
