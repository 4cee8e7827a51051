"""Two nodes behind HAProxy, each reaching the database through its own PgBouncer."""

import contextlib
import shutil
import ssl
from urllib.parse import urlsplit

import asyncpg
import httpx

from tests.cluster.site import program
from tests.floor import Floor, client_for, eventually
from tests.process import Service

MACHINES = ("node1", "node2")


async def answers(url, statement="SELECT true"):
    """The statement's value, or None if that database cannot be asked."""
    with contextlib.suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
        connection = await asyncpg.connect(url, timeout=5, statement_cache_size=0)
        try:
            return await connection.fetchval(statement)
        finally:
            connection.terminate()
    return None


class Nodes(contextlib.AsyncExitStack):
    """`floor` is the house through the proxy, and `sides` the same house at each node's own address."""

    def __init__(self, site, folder, database=None):
        """`database` is the service's URL. Without one, each machine's own HAProxy looks for Patroni's primary."""
        super().__init__()
        self._site, self._folder, self._database = site, folder, database
        self.services, self.sides, self.poolers = [], [], []

    async def start(self, front=None):
        """`front` holds any changes to the text of the front HAProxy's file."""
        for machine in MACHINES:
            await self._start_node(machine)
        self.floor = await self._start_front(front or {})
        await self.floor.staffed()
        for service in self.services:
            http = await self.enter_async_context(client_for(service.url))
            self.sides.append(Floor(service.url, http).with_tokens_of(self.floor))
        return self

    async def until_serving(self, *machines):
        """Until the proxy has sent a request to each of these."""
        before = len(self._front_log())

        async def all_seen():
            await self.floor.nobody.send("GET", "/key")
            answered = [line.split() for line in self._front_log()[before:]]
            return all(any(line[2:5] == [machine, "GET", "200"] for line in answered) for machine in machines)

        await eventually(all_seen, 60)

    async def served_by(self, path):
        """The machine to which the proxy sends a request."""
        id = (await self.floor.nobody.send("GET", self.floor.url + path)).headers["x-request-id"]

        async def logged():
            return [line.split()[2] for line in self._front_log() if id in line]

        return (await eventually(logged))[0]

    def _front_log(self):
        return (self._site.home("front") / "haproxy.log").read_text().splitlines()

    async def _start_node(self, machine):
        site, environment = self._site, self._site.variables(machine, "node/bryony.env")
        pooler, user, password, changes = (
            environment["BRYONY_DATABASE_URL"],
            "bryony_service",
            site.passwords["SERVICE"],
            {},
        )
        if self._database:
            url = urlsplit(self._database)
            pooler = pooler.replace(f"{user}:{password}", f"{url.username}:{url.password}")
            user, password = url.username, url.password
            changes["host=127.0.0.1 port=5000 dbname=bryony"] = (
                f"host={url.hostname} port={url.port or 5432} dbname={url.path[1:]}"
            )
        else:
            site.start(machine, program("haproxy"), "-f", site.install(machine, "node/haproxy.cfg"))
        changes["/etc/pgbouncer/userlist.txt"] = str(site.write(machine, "userlist.txt", f'"{user}" "{password}"\n'))
        site.start(machine, program("pgbouncer"), site.install(machine, "node/pgbouncer.ini", changes))
        await eventually(lambda: answers(pooler), 60)
        self.poolers.append(pooler)

        folder = self._folder / machine
        if self.services:
            folder.mkdir()
            shutil.copy(self.services[0].folder / "secret.key", folder)
        environment |= {"BRYONY_DATABASE_URL": pooler}
        service = Service(folder, port=int(environment["BRYONY_PORT"]), env=environment)
        self.services.append(await self.enter_async_context(service))

    async def _start_front(self, changes):
        site, address = self._site, self._site.address("front")
        key, certificate = (site.home("front") / name for name in ("bryony.pem.key", "bryony.pem"))
        site.run(
            *(program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}", "-keyout", key, "-out", certificate),
        )
        settings = site.install("front", "front/haproxy.cfg", changes | {"/etc/haproxy/bryony.pem": str(certificate)})
        site.start("front", program("haproxy"), "-f", settings)
        url, trust = f"https://{address}:{site.ports[443]}", ssl.create_default_context(cafile=certificate)
        http = httpx.AsyncClient(base_url=f"{url}/v1/houses/main", timeout=60, verify=trust, trust_env=False)
        await self.enter_async_context(http)

        async def open_for_business():
            with contextlib.suppress(httpx.TransportError):
                return (await http.get("/key")).is_success

        await eventually(open_for_business, 60)
        return Floor(url, http, self.services[0].folder)
