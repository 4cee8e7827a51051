from urllib.parse import urlsplit

from bryony_domain.core.times import later
from bryony_service.base import clock
from tests.floor import Caller, client_for, code


def inside(ticket):
    return ticket["path"].removeprefix("/v1/houses/main")


async def test_a_ticket_opens_its_stream_on_any_node_and_resumes(floor, other, service_log):
    anne = await floor.player()
    table = await floor.table("roulette", anne)
    first, second = [(await floor.bet(table, anne))["position"] for _ in range(2)]
    ticket = await floor.client.get("/stream-ticket", table=table, as_=anne)
    assert floor.client.token not in ticket["path"]

    async with other.nobody.stream(inside(ticket)) as messages:
        id, view = await anext(messages)
        assert (id, view["as"]) == (second, anne)
    async with other.nobody.stream(f"{inside(ticket)}&after={first - 1}") as messages:
        assert (await anext(messages))[0] == first
    async with other.nobody.stream(f"{inside(ticket)}&after={first - 1}", after=first) as messages:
        assert (await anext(messages))[0] == second

    own = await floor.token("player", player=anne)
    async with other.nobody.stream(inside(await own.get("/stream-ticket"))) as messages:
        assert (await anext(messages))[1]["as"] == anne
    assert ticket["ticket"].encode() not in service_log.getvalue()


async def test_a_ticket_opens_nothing_else(floor):
    anne, bess = await floor.player(), await floor.player()
    table, another = await floor.table("roulette", anne, bess), await floor.table("roulette")
    ticket = (await floor.client.get("/stream-ticket", table=table, as_=anne))["ticket"]
    token, expires, signature = ticket.split(".")
    here = f"/tables/{table}/stream"
    for path in (
        f"{here}?as={bess}&ticket={ticket}",
        f"{here}?as={anne}&as={bess}&ticket={ticket}",
        f"{here}?ticket={ticket}",
        f"/tables/{another}/stream?as={anne}&ticket={ticket}",
        f"/stream?ticket={ticket}",
        f"{here}?as={anne}&ticket={token}.{int(expires) + 1}.{signature}",
        f"{here}?as={anne}&ticket={floor.manager.id}.{expires}.{signature}",
        f"{here}?as={anne}&ticket={floor.client.token}",
        f"{here}?as={anne}&ticket=%ff%00",
    ):
        assert code(await floor.nobody.send("GET", path)) == (401, "bad_ticket"), path
    assert code(await floor.nobody.send("GET", f"{here}?as={bess}&as={anne}&ticket={ticket}")) == (
        400,
        "invalid_request",
    )
    for path in (f"/tables/{table}?as={anne}&ticket={ticket}", f"/stream-ticket?ticket={ticket}"):
        assert code(await floor.nobody.send("GET", path)) == (401, "unauthorized")
    assert code(await Caller(floor.http, ticket).send("GET", "/me")) == (401, "unauthorized")

    await floor.node.found("annex", lambda _: None)
    everything = urlsplit((await floor.client.get("/stream-ticket"))["path"]).query
    async with client_for(floor.url, "annex") as annex:
        assert code(await annex.get(f"/stream?{everything}")) == (401, "bad_ticket")


async def test_a_ticket_is_given_only_for_what_its_token_may_see(floor):
    anne = await floor.player()
    table = await floor.table("roulette", anne)
    assert code(await floor.owner.send("GET", f"/stream-ticket?table={table}&as={anne}")) == (403, "forbidden")
    assert code(await floor.client.send("GET", "/stream-ticket?table=tbl_none")) == (404, "table_not_found")
    assert code(await floor.client.send("GET", f"/stream-ticket?as={anne}")) == (422, "viewer_without_table")


async def test_a_ticket_lasts_a_minute_and_its_stream_as_long_as_the_token(floor, other, monkeypatch):
    anne = await floor.player()
    table = await floor.table("roulette", anne, betting_seconds=None)
    own, now = await floor.token("player", player=anne), clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    path = inside(await own.get("/stream-ticket", table=table))

    monkeypatch.setattr(clock, "now", lambda: later(now, 58))
    async with floor.nobody.stream(path) as messages:
        await anext(messages)
        monkeypatch.setattr(clock, "now", lambda: later(now, 60))
        assert code(await floor.nobody.send("GET", path)) == (401, "ticket_expired")
        bet = await floor.bet(table, anne)
        assert (await anext(messages))[0] == bet["position"]

        fresh = inside(await own.get("/stream-ticket", table=table))
        await other.owner.delete(f"/tokens/{own.id}")
        assert code(await floor.nobody.send("GET", fresh)) == (401, "unauthorized")
        await floor.bet(table, anne)
        assert [message async for message in messages] == []
