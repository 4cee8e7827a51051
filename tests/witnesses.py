"""A witness for a test: stepped in this process against a house that the test plays, or run as its keeper would."""

import asyncio
import contextlib
import json
import shlex
import signal
import subprocess
from urllib.parse import parse_qs

import httpx
import msgspec
from click.testing import CliRunner

from bryony_domain.tables.witnesses import WitnessAppointed
from bryony_service.audit.files import Heading
from bryony_service.base.cosignatures import witness_key
from bryony_service.base.signed_notes import VerifierKey
from bryony_service.cli import main
from bryony_service.witness.client import HouseClient
from bryony_service.witness.follower import WitnessFollower
from bryony_service.witness.store import Store
from tests.floor import Caller
from tests.forgery import Log
from tests.process import BRYONY
from tests.salon import OWNER, SIGNER, Salon


def bryony(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


def confirm(halted):
    """The verdict of the command that a halted witness gives."""
    (command,) = [line for line in str(halted).splitlines() if line.startswith("  bryony verify")]
    result = bryony(*shlex.split(command)[1:], "--json")
    assert result.exit_code == 1, result.output
    return json.loads(result.stdout)


class PlayedHouse:
    """Serves whatever log the test gives it, signed with the house's real key, and keeps what the witness hands in."""

    def __init__(self, folder):
        self.folder = folder
        with contextlib.closing(Store(folder, create=True)) as store:
            self.key = store.key
        self.salon = self.new_history()
        self.log = None
        """In place of the salon's."""
        self.answers = {}
        """By the last part of a path, in place of the honest ones."""
        self.shares, self.notes = [], []
        self.store = None
        self.restart()

    def new_history(self):
        salon = Salon()
        salon.do(OWNER, "wit_1", WitnessAppointed(self.key, "tok_wit_1"))
        return salon

    def restart(self):
        if self.store:
            self.store.close()
        self.store = Store(self.folder)
        client = HouseClient(
            "http://house.invalid/v1/houses/main", "bry_", self.folder, httpx.MockTransport(self._answer)
        )
        self.witness = WitnessFollower(self.store, VerifierKey(SIGNER.key), client)

    def step(self):
        return self.witness.try_step(wait=0)

    def cosigned_sizes(self):
        assert all(witness_key(self.key).cosignature(note) for note in self.notes)
        return [int(note.split("\n")[1]) for note in self.notes]

    def _answer(self, request):
        name = request.url.path.rpartition("/")[2]
        body = self.answers[name]() if name in self.answers else [self._honest(name, request)]
        return body if isinstance(body, httpx.Response) else httpx.Response(200, content=iter(body))

    def _honest(self, name, request):
        log = self.log or Log(self.salon)
        query = {name: value for name, (value,) in parse_qs(request.url.query.decode()).items()}
        if name == "log":
            cosigned = [{"checkpoint": note, "proof": []} for note in self.notes[-1:] if "cosigned" in query]
            heading = msgspec.json.encode(Heading(log.checkpoint(), cosigned=cosigned))
            return b"".join(line + b"\n" for line in [heading, *log.lines[int(query["after"]) :]])
        if name == "export":
            return log.export()
        if name == "events":
            own = [line for line in log.lines[int(query["after"]) :] if json.loads(line)["round"] == query["round"]]
            return b'{"events":[%b]}' % b",".join(own)
        if name == "shares":
            self.shares += json.loads(request.content)["shares"]
            return b'{"refused":[]}'
        self.notes.append(json.loads(request.content)["checkpoint"])
        return b"{}"


class Appointed:
    """A witness of a real house. It does something only when it is stepped."""

    @classmethod
    async def by(cls, floor, folder, name="The Players' Club"):
        with contextlib.closing(Store(folder, create=True)) as store:
            appointed = await floor.owner.post("/witnesses", {"name": name, "key": store.key})
        self = await cls.resume(floor, folder, appointed["token"])
        self.id = appointed["id"]
        return self

    @classmethod
    async def resume(cls, floor, folder, token):
        self = cls()
        self.folder, self.store, self.caller = folder, Store(folder), Caller(floor.http, token)
        self.key, self.house_key = self.store.key, (await floor.nobody.send("GET", "/key")).text
        self.url = str(floor.http.base_url).rstrip("/")
        self.witness = WitnessFollower(self.store, VerifierKey(self.house_key), HouseClient(self.url, token, folder))
        return self

    async def step(self, wait=0):
        assert await asyncio.to_thread(self.witness.try_step, wait), self.witness.trouble


class WitnessProcess:
    """`bryony witness` as a child process, which runs within `async with`. Its log is a file beside its folder."""

    @classmethod
    async def appoint(cls, floor, folder, *flags):
        self, appointed = cls(), await Appointed.by(floor, folder)
        appointed.store.close()
        self.id, self.key, self.folder, self.log = appointed.id, appointed.key, folder, folder.with_suffix(".log")
        self.token = (await floor.owner.get("/tokens", role="witness"))["tokens"][-1]["id"]
        (token_file := folder / "token").write_text(appointed.caller.token + "\n")
        house = "--house-url", appointed.url, "--key", appointed.house_key, "--token-file", token_file
        self.arguments = [*map(str, ("witness", "--data", folder, *house, *flags))]
        return self

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen([*BRYONY, *self.arguments], stderr=log)

    async def end(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        await asyncio.to_thread(self.process.wait)

    async def __aenter__(self):
        self.start()
        return self

    async def __aexit__(self, *_):
        await self.end()

    async def signed_through(self, floor):
        while (answer := await floor.owner.send("GET", "/witnesses")).status_code == 503:
            await asyncio.sleep(int(answer.headers["retry-after"]))
        listed = answer.raise_for_status().json()["witnesses"]
        return next(witness["signed_through"] or 0 for witness in listed if witness["id"] == self.id)

    async def reaches(self, floor, size):
        while await self.signed_through(floor) < size:
            assert self.process.poll() is None, self.log.read_text()
            await asyncio.sleep(0.02)
