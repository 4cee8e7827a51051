"""One guest, with no coin, gets only so much of a node."""

import asyncio
import contextlib
import socket
import tracemalloc

import pytest

from bryony_domain.games.roulette import SpotBet
from bryony_domain.games.roulette_mat import SPOTS
from bryony_domain.tables.round_events import Moved
from bryony_service.node import shares
from bryony_service.node.house import Done
from bryony_service.usecases.call import Call, usecase
from bryony_service.web.api import messages
from bryony_service.writer import feed, writer
from bryony_service.writer.orders import Order
from tests.floor import code, eventually


@pytest.fixture
async def guest(floor):
    player = await floor.player(0)
    guest = await floor.token("player", player=player)
    guest.player = player
    return guest


async def call_of(floor, caller):
    house = floor.node.houses["main"]
    return Call(floor.node, house, await house.caller(caller.token.encode()))


async def crowd(floor, players):
    """A roulette table at which each of so many players has a stake on every spot."""
    players = [await floor.player() for _ in range(players)]
    table = await floor.table("roulette", *players, bank=10**8, betting_seconds=None)

    def work(decider):
        for player in players:
            for kind, numbers in SPOTS:
                decider.decide(table, Moved(player, SpotBet(kind, 1, numbers)))
        return Done(decider.position)

    assert (await floor.node.houses["main"].writer.submit(Order(floor.client.id, work))).ok
    return table


@contextlib.contextmanager
def unread(floor, caller, path, times):
    with contextlib.ExitStack() as stack:
        for _ in range(times):
            line = stack.enter_context(socket.socket())
            line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            line.connect(("127.0.0.1", int(floor.url.rpartition(":")[2])))
            head = f"GET /v1/houses/main{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {caller.token}\r\n\r\n"
            line.sendall(head.encode())
        yield


async def test_a_new_read_runs_one_at_a_time_for_all_of_a_guests_tokens_and_keeps_nobody_else_waiting(floor, guest):
    running, finish = [], asyncio.Event()

    @usecase(by={"player"})
    async def slow(call: Call) -> None:
        running.append(call)
        await finish.wait()

    again = await floor.token("player", player=guest.player)
    reads = [asyncio.create_task(slow(await call_of(floor, token))) for token in (guest, again) * 3]
    await eventually(lambda: asyncio.sleep(0, running))
    table = await floor.table("roulette")
    await (await floor.token("player", player=await floor.player())).get("/tables")
    await guest.post(f"/tables/{table}/seats", {"player": guest.player})
    assert len(running) == 1
    finish.set()
    await asyncio.gather(*reads)
    assert len(running) == 6


@pytest.fixture
def pretend_time(monkeypatch):
    """For `shares` alone, time passes only in sleep."""
    now = [1_000.0]

    async def sleep(seconds):
        now[0] += seconds

    monkeypatch.setattr(shares, "monotonic", lambda: now[0])
    monkeypatch.setattr(shares.asyncio, "sleep", sleep)
    return now


async def test_a_guests_reads_get_a_fifth_of_the_time_and_requests_a_hundred_a_second(pretend_time):
    share = shares.GuestShare()
    for _ in range(101):
        async with share.turn():
            pretend_time[0] += 1
    assert pretend_time[0] - 1_000 == pytest.approx(5 * 100, abs=5)
    started = pretend_time[0]
    for _ in range(200 + 1_000):
        await share.admit()
    assert pretend_time[0] - started == pytest.approx(10)


async def test_a_guest_who_leaves_answers_unread_gets_no_more_until_they_are(monkeypatch):
    share = shares.GuestShare()

    async def read():
        async with share.turn():
            pass

    with share.sending(shares.GUEST_UNSENT_BYTES + 1):
        _, (waiting,) = await asyncio.wait([asyncio.create_task(read())], timeout=0.05)
    await waiting


@pytest.mark.parametrize("path", ["/tables/{table}/stream?after=0", "/rounds/{round}/steps?limit=1000"])
async def test_unread_replays_of_a_crowded_round_hold_little(floor, guest, path, monkeypatch):
    monkeypatch.setattr(shares, "GUEST_PERCENT", 100)
    monkeypatch.setattr(messages, "VIEWS_KEPT_BYTES", 1 << 20)  # The node has one such cache, however many read.
    table = await crowd(floor, 4)
    path = path.format(table=table, round=(await floor.view(table))["round"])
    share = (await call_of(floor, guest)).share
    tracemalloc.start()
    try:
        with unread(floor, guest, path, 10):
            await eventually(lambda: asyncio.sleep(0, share.long_replies.locked()))
            await asyncio.sleep(2)
            _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # One reader's views alone would be 15 MB.
    assert peak < 10e6
    await eventually(lambda: asyncio.sleep(0, not share.long_replies.locked()))


async def test_a_guest_who_reads_a_crowded_round_gets_every_step_and_every_view(floor, guest):
    table = await crowd(floor, 2)
    view, bets = await floor.view(table), 2 * len(SPOTS)
    steps = (await guest.get(f"/rounds/{view['round']}/steps", limit=1000))["steps"]
    assert [len(step["view"]["stakes"]) for step in steps] == list(range(bets + 1))
    async with guest.stream(f"/tables/{table}/stream", after=view["position"] - bets) as heard:
        assert [len((await anext(heard))[1]["stakes"]) for _ in range(bets)] == list(range(1, bets + 1))


async def test_a_stalled_reader_holds_only_so_many_stakes(floor, monkeypatch):
    monkeypatch.setattr(feed, "BACKLOG_STAKES", 1_000)
    subscriber = floor.node.houses["main"].writer.feed.subscribe(feed.EVERY_TABLE)
    subscriber.interrupted = False
    await crowd(floor, 1)
    assert subscriber.interrupted and not subscriber.snapshots


async def test_waiting_reads_give_way_to_a_command(floor, monkeypatch):
    monkeypatch.setattr(writer, "LOOK_SECONDS", 0)
    house, order = floor.node.houses["main"], []
    reads = [house.writer.read(lambda _: order.append("read")) for _ in range(20)]
    await reads[0]
    await house.writer.submit(Order("operator", lambda _: order.append("command") or Done(0)))
    await asyncio.gather(*reads)
    assert order.count("read") == 20 and order.index("command") < 5


async def test_a_limit_that_is_set_to_what_it_is_writes_no_event_and_no_note(floor, guest):
    path = f"/players/{guest.player}/limits"
    await guest.patch(path, {"loss": 50, "reason": "Enough"})
    before = await floor.size(), await floor.sql("SELECT count(*) FROM notes")
    for caller in (guest, floor.cashier):
        assert (await caller.patch(path, {"loss": 50, "buy_in": None, "reason": "x" * 2_000}))["loss"] == 50
    assert (await floor.size(), await floor.sql("SELECT count(*) FROM notes")) == before
    other = f"/players/{await floor.player()}/limits"
    assert code(await guest.send("PATCH", other, {"loss": None}))[0] == 403


async def test_a_guest_cannot_bury_the_significant_events_but_can_still_exclude_themself(floor, guest):
    path = f"/players/{guest.player}/limits"
    answers = [await guest.send("PATCH", path, {"loss": 100 - n}, key=str(n)) for n in range(22)]
    assert [answer.status_code for answer in answers[:21]] == [200] * 21  # Setting the first is not counted.
    assert code(answers[21]) == (429, "too_many_commands") and "by a tenth" in answers[21].json()["detail"]
    assert (await guest.patch(path, {"loss": 100}, key="0")) == answers[0].json()
    await guest.post(f"/players/{guest.player}/self-exclusions", {"days": 1})
    await floor.cashier.patch(path, {"loss": 1})


async def test_no_allowance_keeps_a_guest_from_protecting_themself(floor, guest, monkeypatch):
    monkeypatch.setattr(shares, "GUEST_CHANGES_A_DAY", 0)
    monkeypatch.setattr(shares, "GUEST_COMMANDS_A_DAY", 0)
    await floor.owner.patch("/controls", {"cooling_off_hours": 24})
    limits, exclusions = f"/players/{guest.player}/limits", f"/players/{guest.player}/self-exclusions"
    for tighter in ({"loss": 100}, {"loss": 90}, {"weekly_buy_in": 1}, {"weekly_buy_in": 0}):
        assert (await guest.patch(limits, tighter)).items() >= tighter.items()
    await floor.manager.patch(limits, {"loss": 500})
    assert code(await guest.send("PATCH", limits, {"loss": 500})) == (429, "too_many_commands")
    assert (await guest.patch(limits, {"loss": 90}))["pending"] == {}
    for days in (10, 11):
        await guest.post(exclusions, {"days": days})
    assert code(await guest.send("POST", exclusions, {"days": 11})) == (429, "too_many_commands")
    await guest.post("/sign-outs")
    assert code(await guest.send("GET", "/me")) == (401, "unauthorized")


async def test_a_guests_sittings_and_refusals_are_counted_and_bets_are_not(floor, guest, monkeypatch):
    monkeypatch.setattr(shares, "GUEST_COMMANDS_A_DAY", 3)
    table, seat = await floor.table("roulette"), {"player": guest.player}
    bet = seat | {"move": {"type": "bet", "kind": "red", "amount": 1}}
    for _ in range(3):
        await guest.post(f"/tables/{table}/seats", seat)
        assert code(await guest.send("POST", f"/tables/{table}/moves", bet))[0] == 409
        await guest.delete(f"/tables/{table}/seats/{guest.player}")
    for path, body in (("seats", seat), ("moves", bet)):
        assert code(await guest.send("POST", f"/tables/{table}/{path}", body)) == (429, "too_many_commands")
    await floor.dealer.post(f"/tables/{table}/seats", seat)
    await floor.cashier.post(f"/players/{guest.player}/buy-ins", {"amount": 10})
    for _ in range(10):
        await guest.post(f"/tables/{table}/moves", bet)
