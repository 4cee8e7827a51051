"""What the containers would run, run as plain processes on loopback."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from bryony_service.postgres.embedded import EmbeddedServer
from tests.databases import execute, in_database
from tests.deploy.files import DEPLOY, DOT_ENV, ROOT, composed, instructions, run, validator
from tests.floor import Floor, eventually
from tests.process import free_ports
from tests.service.web.console.browsing import Browser

pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="installs every dependency anew; set CI=true")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The bin folder that the image's build stage makes: a wheel, built from what it copies and installed elsewhere."""
    source, installed = tmp_path_factory.mktemp("src"), tmp_path_factory.mktemp("opt")
    for *names, target in (copy.split() for copy in instructions("COPY") if not copy.startswith("--from")):
        for name in names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
    install = instructions("RUN")[0].replace("/opt/bryony", str(installed)).replace("python3", sys.executable)
    run("sh", "-c", install, cwd=source)
    shutil.rmtree(source)
    return installed / "bin"


def test_the_installed_wheel_plays_the_demo_and_holds_every_file_of_the_source(image, tmp_path):
    said = run(image / "bryony", "demo", "--exit", "--rounds", 1, "--port", 0, cwd=tmp_path)
    assert ["Sum", "0"] in [line.split() for line in said.splitlines()]
    (packages,) = image.parent.glob("lib/*/site-packages")
    wanted = [
        Path(*path.relative_to(ROOT).parts[1:]) for path in ROOT.glob("*/bryony_*/**/*.*") if path.suffix != ".pyc"
    ]
    wanted += [Path("bryony_service/web/console/rules", page.name) for page in ROOT.glob("docs/games/*.md")]
    assert [path for path in wanted if not (packages / path).exists()] == []


@contextlib.contextmanager
def running(*command, log, **options):
    with log.open("ab") as file, subprocess.Popen(command, stderr=file, cwd=log.parent, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Composition:
    """Each service's own command and environment, with only addresses and folders changed."""

    def __init__(self, image, server, folder):
        self.image, self.server, self.folder = image, server, folder
        self.services = composed(**DOT_ENV)
        self.port, self.http_port, self.tls_port = itertools.islice(free_ports(range(10_000, 20_000)), 3)
        (folder / "backups").mkdir()

    async def make_the_database(self):
        admin = in_database(self.server.superuser_url, "postgres")
        await execute(admin, "DROP DATABASE bryony WITH (FORCE)", "DROP ROLE bryony_owner, bryony_service")
        script = next(
            volume["source"] for volume in self.services["postgres"]["volumes"] if "initdb" in volume["target"]
        )
        run(
            self.server.bin / "psql",
            "--no-psqlrc",
            "--file",
            script,
            admin,
            env=self.services["postgres"]["environment"],
        )

    def command(self, name):
        service, (entrypoint,), (default,) = self.services[name], instructions("ENTRYPOINT"), instructions("CMD")
        if service.get("entrypoint"):
            return service["entrypoint"]
        return json.loads(entrypoint) + (service.get("command") or json.loads(default))

    def environment(self, name):
        settings = dict(line.split("=", 1) for line in instructions("ENV")) | self.services[name]["environment"]
        for there, here in {
            "/opt/bryony/bin:$PATH": self.image,
            "/var/lib/bryony": self.folder / "data",
            "/var/backups/bryony": self.folder / "backups",
            "postgres:5432": f"127.0.0.1:{self.server.port}",
        }.items():
            settings = {key: value.replace(there, str(here)) for key, value in settings.items()}
        return settings | {"BRYONY_HOST": "127.0.0.1", "BRYONY_PORT": str(self.port)}

    @contextlib.asynccontextmanager
    async def bryony(self):
        environment, check = self.environment("bryony"), json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
        with running(*self.command("bryony"), env=environment, log=self.folder / "bryony.log") as process:

            async def healthy():
                assert process.poll() is None, (self.folder / "bryony.log").read_text()
                await asyncio.sleep(0.2)
                return not (
                    await asyncio.to_thread(subprocess.run, check, env=environment, capture_output=True)
                ).returncode

            await eventually(healthy, 120)
            yield
        assert process.returncode == 0

    @contextlib.asynccontextmanager
    async def proxy(self):
        """Gives what trusts its certificate: for localhost, Caddy is its own authority."""
        loopback = f"\n{{\n\tdefault_bind 127.0.0.1\n\thttp_port {self.http_port}\n\thttps_port {self.tls_port}\n"
        (self.folder / "Caddyfile").write_text((DEPLOY / "Caddyfile").read_text().replace("\n{\n", loopback, 1))
        settings = self.services["proxy"]["environment"] | {
            "UPSTREAM": f"127.0.0.1:{self.port}",
            "HOME": str(self.folder),
        }
        with running(validator("caddy"), "run", env=settings, log=self.folder / "caddy.log") as process:

            async def trust():
                assert process.poll() is None, (self.folder / "caddy.log").read_text()
                with contextlib.suppress(OSError, StopIteration, httpx.TransportError):
                    context = ssl.create_default_context(cafile=next(self.folder.glob("**/local/root.crt")))
                    async with httpx.AsyncClient(verify=context, trust_env=False) as http:
                        await http.get(f"https://localhost:{self.tls_port}/healthz")
                    return context

            yield await eventually(trust, 60)


async def test_the_composed_services_migrate_serve_over_tls_back_up_and_restore(image, tmp_path):
    with EmbeddedServer(tmp_path / "postgres") as server:
        site = Composition(image, server, tmp_path)
        await site.make_the_database()
        run(*site.command("migrate"), env=site.environment("migrate"), cwd=tmp_path)
        url = f"https://localhost:{site.tls_port}"
        async with contextlib.AsyncExitStack() as stack:
            async with site.bryony():
                client = {"verify": await stack.enter_async_context(site.proxy()), "trust_env": False, "timeout": 60}
                http = await stack.enter_async_context(httpx.AsyncClient(base_url=f"{url}/v1/houses/main", **client))
                floor = await Floor(url, http, tmp_path / "data").staffed()
                anne = await play_through_the_proxy(floor)
                async with Browser(base_url=url, follow_redirects=True, **client) as browser:
                    await browse_through_the_proxy(browser, floor)
                await floor.manager.post("/days/current/close")
            assert "could change events" not in (tmp_path / "bryony.log").read_text()

            await site.make_the_database()
            (backup,) = (tmp_path / "backups").iterdir()
            with backup.open("rb") as file:
                run(*site.command("restore"), "-", stdin=file, env=site.environment("restore"), cwd=tmp_path)
            async with site.bryony():
                assert await floor.balance(anne) == 100


async def play_through_the_proxy(floor):
    anne = await floor.player(100)
    table = await floor.table("roulette", anne)
    async with floor.auditor.stream(f"/tables/{table}/stream") as messages:
        await anext(messages)
        bet = await floor.bet(table, anne)
        assert (await anext(messages))[0] == bet["position"]  # So the proxy holds nothing back.
    for path in ("/metrics", "/metrics/", "//metrics", "/%6detrics", "/metrics?x"):
        assert (await floor.http.get(floor.url + path)).status_code == 404
    return anne


async def browse_through_the_proxy(browser, floor):
    page = await browser.sign_in(floor.manager.token)
    assert (page.status_code, page.url.path) == (200, "/console/floor")
    assert "max-age" in page.headers["strict-transport-security"]
    assert {cookie.secure for cookie in browser.cookies.jar} == {True}
    files = set(re.findall(r'(?:src|href)="(/console/static/[^"]+)"', page.text))
    assert {(await browser.get(file)).status_code for file in files} == {200}
