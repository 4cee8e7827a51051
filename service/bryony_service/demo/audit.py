"""The night as an outsider checks it: `bryony verify`, in a process of its own, on files from the API."""

import asyncio
import subprocess
import sys
from pathlib import Path

import click
from rich.console import Console

from bryony_service.demo.bots import WITNESS_POLL_SECONDS
from bryony_service.demo.client import Client
from bryony_service.demo.witness import NAME

COSIGNING_SECONDS = 60
CHECKS = {
    "Did any of the staff cheat?": "log.jsonl --key house.key --schedule schedule.jsonl",
    "Was a witnessed draw fair?": "receipt.jsonl --key house.key --witness witness.key",
}


async def show(console: Console, owner: Client, folder: Path, witnessed_table: str) -> None:
    await _collect(owner, folder, witnessed_table)
    console.print(f"An auditor needs only the files in {folder}", soft_wrap=True, markup=False)
    for question, arguments in CHECKS.items():
        console.print(f"\n{question}", style="bold")
        console.print(f"$ bryony verify {arguments}\n{await _verify(folder, arguments)}", soft_wrap=True, markup=False)
    console.print()


async def _collect(owner: Client, folder: Path, table: str) -> None:
    round = (await owner.get(f"/tables/{table}"))["last_result"]["round"]
    folder.mkdir(exist_ok=True)
    (folder / "witness.key").write_text(await _key_of_the_witness_once_it_has_signed(owner))
    routes = {
        "house.key": "/key",
        "log.jsonl": "/export",
        "schedule.jsonl": "/schedule",
        "receipt.jsonl": f"/rounds/{round}/receipt",
    }
    for name, route in routes.items():
        (folder / name).write_bytes(await owner.download(route))


async def _key_of_the_witness_once_it_has_signed(owner: Client) -> str:
    """A receipt is witnessed only when a cosignature covers its round."""
    size = (await owner.get("/witnesses"))["position"]
    try:
        async with asyncio.timeout(COSIGNING_SECONDS):
            while True:
                for witness in (await owner.get("/witnesses"))["witnesses"]:
                    if witness["name"] == NAME and (witness["signed_through"] or 0) >= size:
                        return str(witness["key"])
                await asyncio.sleep(WITNESS_POLL_SECONDS)
    except TimeoutError:
        raise click.ClickException(f"The witness has not signed the log in {COSIGNING_SECONDS} seconds.") from None


async def _verify(folder: Path, arguments: str) -> str:
    """The verdict, up to its long list of what no log can prove."""
    command = [sys.executable, "-m", "bryony_service", "verify", *arguments.split()]
    done = await asyncio.to_thread(subprocess.run, command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"The night did not verify. {done.stdout}{done.stderr}")
    return done.stdout.partition("Not checked:")[0] + "Not checked: …"
