"""The demo's witness: a process of its own, as a real one is, though here whoever runs the house runs it too."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import click

from bryony_service.base.atomic_files import write_private
from bryony_service.demo.client import Client
from bryony_service.witness.store import Store

NAME = "The Players' Club"


@contextlib.asynccontextmanager
async def witnessing(
    owner: Client, folder: Path, house_url: str, house_key: str, tables: Sequence[str]
) -> AsyncIterator[str]:
    """Appoint a witness, start it, and have these tables draw with it. Gives the address of its status page."""
    with contextlib.closing(Store(folder, create=True)) as store:
        known = [
            witness["id"] for witness in (await owner.get("/witnesses"))["witnesses"] if witness["key"] == store.key
        ]
        issued = await (
            owner.post(f"/witnesses/{known[0]}/token") if known else owner.post("/witnesses", name=NAME, key=store.key)
        )
    write_private(folder / "token", issued["token"])
    flags = {
        "data": folder,
        "house-url": house_url,
        "key": house_key,
        "token-file": folder / "token",
        "host": "127.0.0.1",
        "port": 0,
        "log-level": "info",
    }
    command = [
        sys.executable,
        "-m",
        "bryony_service",
        "witness",
        *(f"--{name}={value}" for name, value in flags.items()),
    ]
    log = folder / "witness.log"
    with log.open("wb") as said, subprocess.Popen(command, stderr=said, env=os.environ | {"no_proxy": "*"}) as process:
        try:
            while not (serving := [line for line in log.read_text().splitlines(True) if line.endswith('"serving"}\n')]):
                if process.poll() is not None:
                    raise click.ClickException(f"The witness did not start. {log.read_text()}")
                await asyncio.sleep(0.05)
            for table in (await owner.get("/tables", limit=1_000))["tables"]:
                if table["id"] in tables and table["witness"] != issued["id"]:
                    await owner.patch(f"/tables/{table['id']}", witness=issued["id"])
            yield json.loads(serving[0])["url"]
        finally:
            process.terminate()
