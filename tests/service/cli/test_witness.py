"""The witness's commands, as its keeper runs them."""

import re

import httpx
import pytest

from tests.process import bryony as run
from tests.salon import SIGNER
from tests.witnesses import WitnessProcess, bryony, confirm


def test_a_key_is_made_once_and_printed_alone(tmp_path):
    first, again = (bryony("witness-key", "--data", tmp_path / "witness").output for _ in range(2))
    assert first == again and re.fullmatch(r"bryony-witness/[0-9a-f]{16}\+[0-9a-f]{8}\+B[A-Za-z0-9+/]{43}\n", first)
    assert (tmp_path / "witness" / "witness.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"--data": "empty"}, "holds no witness"),
        ({"--house-url": "casino.example"}, "whole address"),
        ({"--house-url": "http://127.0.0.1:1/v1/houses"}, "whole address"),
        ({"--key": "nonsense"}, "--key cannot be used"),
        ({"--token-file": "absent"}, "No such file"),
        ({"--token-file": "witness/witness.db"}, "must hold the witness's token"),
    ],
)
async def test_a_slip_is_named_and_exits_with_2(tmp_path, monkeypatch, changed, said):
    monkeypatch.chdir(tmp_path)
    bryony("witness-key", "--data", "witness")
    (tmp_path / "token").write_text("\ufeffbry_token\r\n")
    flags = {
        "--data": "witness",
        "--house-url": "http://127.0.0.1:1/v1/houses/main",
        "--key": SIGNER.key,
        "--token-file": "token",
    }
    done = await run("witness", *(word for flag in (flags | changed).items() for word in flag))
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


async def test_it_serves_its_page_stops_cleanly_and_exits_with_1_at_a_fork(floor, postgres, tmp_path):
    witness = await WitnessProcess.appoint(floor, tmp_path / "witness", "--port", 0)
    async with witness:
        await witness.reaches(floor, await floor.size())
        url = re.search(r'"url":"([^"]+)"', witness.log.read_text())[1]
        async with httpx.AsyncClient(trust_env=False) as http:
            assert (await http.get(f"{url}/status")).json()["size"] == await floor.size()
            assert (await http.get(f"{url}/healthz")).is_success
        second = await run(*witness.arguments)
        assert (second.returncode, "running in" in second.stderr) == (2, True)
    assert witness.process.returncode == 0

    house = await floor.node.house("main")
    honest = house.signer.checkpoint
    house.signer.checkpoint = lambda head: honest(head._replace(root=bytes(32)))
    for _ in range(2):
        halted = await run(*witness.arguments)
        assert halted.returncode == 1 and "HALTED. The house's history has forked" in halted.stderr
    assert confirm(halted.stderr)["problem"]["code"] == "fork"
