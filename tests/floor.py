"""A house as its users meet it: over HTTP, with tokens and idempotency keys."""

import asyncio
import contextlib
import json
import ssl
import uuid
from typing import NamedTuple

import asyncpg
import httpx

from bryony_service.base.installation import keep_owner_token
from bryony_service.node.node import Node
from bryony_service.web import server

ROLES = ("manager", "cashier", "dealer", "auditor", "client")
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the usual certificates takes longer than most tests.


class Urls(NamedTuple):
    service: str
    owner: str
    superuser: str


def code(response):
    """The status and code of a problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


async def eventually(check, seconds=30):
    """The first true result of an async function."""
    async with asyncio.timeout(seconds):
        while not (result := await check()):
            await asyncio.sleep(0.02)
    return result


class Caller:
    """One token. `send` gives the response; the others expect success and give its JSON."""

    def __init__(self, http, token, id=None):
        self.http, self.token, self.id = http, token, id

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    async def send(self, method, path, body=None, *, key=None, content=None, params=None, headers=None):
        keyed = {} if method == "GET" else {"Idempotency-Key": key or uuid.uuid4().hex}
        headers = self.headers | keyed | (headers or {})
        return await self.http.request(method, path, json=body, content=content, params=params, headers=headers)

    async def _json(self, *args, **options):
        response = await self.send(*args, **options)
        assert response.is_success, response.text
        return response.json()

    async def get(self, path, **params):
        """A trailing underscore is dropped from a parameter's name, as in `as_`."""
        return await self._json("GET", path, params={name.rstrip("_"): value for name, value in params.items()} or None)

    async def post(self, path, body=None, **options):
        return await self._json("POST", path, body, **options)

    async def patch(self, path, body=None, **options):
        return await self._json("PATCH", path, body, **options)

    async def delete(self, path, **options):
        return await self._json("DELETE", path, **options)

    @contextlib.asynccontextmanager
    async def stream(self, path, after=None):
        """An async iterator of each message's id and view."""
        headers = self.headers | ({} if after is None else {"Last-Event-ID": str(after)})
        async with self.http.stream("GET", path, headers=headers) as response:
            assert response.status_code == 200, await response.aread()
            async with contextlib.aclosing(_messages(response)) as messages:
                yield messages


async def _messages(response):
    async for line in response.aiter_lines():
        if line.startswith("id: "):
            id = int(line[4:])
        elif line.startswith("data: "):
            yield id, json.loads(line[6:])


class Floor:
    """Has a `Caller` for each role, as `floor.owner`, `floor.dealer` and so on, and `floor.nobody`."""

    def __init__(self, url, http, folder=None, database=None, node=None):
        self.url, self.http, self.folder, self.database, self.node = url, http, folder, database, node
        self.nobody = Caller(http, None)
        if folder:
            self.owner = Caller(http, (folder / "owner.token").read_text().strip())

    async def staffed(self, vault=10**9):
        for role in ROLES:
            setattr(self, role, await self.token(role))
        await self.owner.post("/vault/deposits", {"amount": vault})
        return self

    def with_tokens_of(self, floor):
        for role in ("owner", *ROLES):
            setattr(self, role, Caller(self.http, getattr(floor, role).token, getattr(floor, role).id))
        return self

    @contextlib.asynccontextmanager
    async def another_node(self):
        async with serve(self.folder, self.database, self.node.webhook_origins if self.node else ()) as other:
            yield other.with_tokens_of(self)

    async def token(self, role, **fields):
        issued = await self.owner.post("/tokens", {"role": role, "name": f"Test {role}", **fields})
        return Caller(self.http, issued["token"], issued["id"])

    async def player(self, coins=1000, name="Guest", **fields):
        id = (await self.cashier.post("/players", {"name": name, **fields}))["id"]
        if coins:
            await self.cashier.post(f"/players/{id}/buy-ins", {"amount": coins})
        return id

    async def table(self, game="roulette", *players, bank=10**6, chance="seeded", **options):
        """A new table, with these players in seats 1, 2, ..."""
        id = (await self.manager.post("/tables", {"game": game, "bank": bank, "chance": chance, "options": options}))[
            "id"
        ]
        for player in players:
            await self.dealer.post(f"/tables/{id}/seats", {"player": player})
        return id

    async def move(self, table, player, move, **fields):
        return await self.client.post(f"/tables/{table}/moves", {"player": player, "move": move, **fields})

    async def bet(self, table, player, kind="red", amount=10, numbers=None, **fields):
        move = {"type": "bet", "kind": kind, "amount": amount} | ({"numbers": numbers} if numbers else {})
        return await self.move(table, player, move, **fields)

    async def spin(self, table, pocket):
        """At a recorded table."""
        await self.dealer.post(f"/tables/{table}/deal")
        return await self.dealer.post(f"/tables/{table}/throws", {"faces": [pocket]})

    async def view(self, table, player=None):
        return await self.client.get(f"/tables/{table}", **({"as": player} if player else {}))

    async def balance(self, player):
        return (await self.cashier.get(f"/players/{player}"))["balance"]

    async def accounts(self):
        return {
            row["account"]: row["balance"] for row in (await self.auditor.get("/reports/trial-balance"))["accounts"]
        }

    async def size(self):
        return (await self.auditor.get("/reports/trial-balance"))["position"]

    async def events(self, **filters):
        found = []
        while True:
            page = await self.auditor.get("/events", limit=1000, after=found[-1]["position"] if found else 0, **filters)
            found += page["events"]
            if len(page["events"]) < 1000:
                return found

    async def sql(self, statement, *arguments):
        """As the database's superuser, behind the house's back."""
        connection = await asyncpg.connect(self.database.superuser)
        try:
            return await connection.fetch(statement, *arguments)
        finally:
            await connection.close()


def client_for(url, house="main"):
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
    return httpx.AsyncClient(
        base_url=f"{url}/v1/houses/{house}", timeout=60, verify=NO_TLS, trust_env=False, limits=limits
    )


@contextlib.asynccontextmanager
async def serve(folder, database, webhook_origins=()):
    """A node in this process. To move its clock, patch `bryony_service.base.clock.now`."""
    async with Node.open(folder, database.service) as node:
        node.webhook_origins = webhook_origins
        await node.found("main", lambda token: keep_owner_token(folder, token))
        with server.listen("127.0.0.1", 0) as listener:
            url = server.url_of(listener)
            async with server.serving(node, listener), client_for(url) as http:
                yield Floor(url, http, folder, database, node)
