"""`bryony export`, `verify` and `check`, as an auditor runs them."""

import gzip
import json
import subprocess

import pytest
from click.testing import CliRunner

from bryony_service.cli import main
from tests.forgery import SIGNER, Log, open_tables, play
from tests.process import BRYONY, bryony
from tests.salon import Salon


@pytest.fixture
def log():
    salon = Salon()
    play(open_tables(salon, ["roulette"]), 2)
    return Log(salon)


@pytest.fixture
def keep(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return write


def verify(*arguments, **options):
    return CliRunner().invoke(main, ["verify", *arguments], catch_exceptions=False, **options)


def test_verify_exits_with_0_if_sound_and_1_if_not_naming_the_position(log, keep):
    sound = verify(keep("log", log.export()), "--key", SIGNER.key)
    assert (sound.exit_code, sound.stdout[:6], sound.stderr) == (0, "Sound:", "")
    position = log.edit(log.find("vault.deposited"), actor="tok_dealer")
    forged = verify(keep("log", log.export()), env={"BRYONY_KEY": keep("key", SIGNER.key + "\r\n")})
    assert forged.exit_code == 1 and forged.stdout.startswith(f"NOT SOUND at position {position}: The rules refuse")
    as_json = json.loads(verify(keep("log", log.export()), "--key", SIGNER.key, "--json").stdout)
    assert (as_json["sound"], as_json["as_signed"], as_json["problem"]["position"]) == (False, True, position)


def test_verify_exits_with_2_if_it_could_not_run(log, keep, tmp_path):
    export = keep("log", log.export())
    for arguments, cause in [
        (["nowhere", "--key", SIGNER.key], "Cannot read nowhere"),
        ([str(tmp_path), "--key", SIGNER.key], "Is a directory"),
        ([export, "--key", "main+1234"], "The key cannot be used"),
        ([export, "--key", "k" * 5000], "The key cannot be used"),
        ([export], "--key"),
        ([keep("empty", ""), "--key", SIGNER.key], "is empty"),
        ([export, "--key", SIGNER.key, "--since", "nowhere"], "Cannot read nowhere"),
        ([export, "--key", SIGNER.key, "--since", keep("junk", b"\xff\x00")], "earlier checkpoint cannot be read"),
    ]:
        result = verify(*arguments)
        assert result.exit_code == 2 and cause in result.stderr, arguments
    assert json.loads(verify("nowhere", "--key", SIGNER.key, "--json").stdout)["sound"] is None


def test_since_takes_a_checkpoint_however_it_was_kept(log, keep):
    note = log.checkpoint()
    kept = (
        note,
        note.strip(),
        note.replace("\n", "\r\n"),
        log.export(),
        gzip.compress(log.export()),
        log.receipt("rnd_1"),
    )
    for earlier in kept:
        result = verify(keep("log", log.export()), "--key", SIGNER.key, "--since", keep("since", earlier))
        assert result.exit_code == 0 and f"earlier checkpoint, of {len(log)} events" in result.stdout


def test_verify_reads_a_pipe(log):
    command = [*BRYONY, "verify", "-", "--key", SIGNER.key]
    assert subprocess.run(command, input=gzip.compress(log.export()), capture_output=True).returncode == 0


async def test_a_running_house_is_exported_and_checked_from_the_command_line(floor, tmp_path):
    player = await floor.player()
    house = "--data", floor.folder, "--database-url", floor.database.service
    over_http = (await floor.auditor.send("GET", "/export")).content
    plain = await bryony("export", *house)
    assert plain.stdout.encode() == over_http
    assert plain.stderr == f"Key: {(await floor.nobody.send('GET', '/key')).text}\n"
    file = tmp_path / "log.gz"
    assert (await bryony("export", *house, "-o", file)).returncode == 0
    assert gzip.decompress(file.read_bytes()) == over_http

    await floor.sql("UPDATE balances SET balance = 1 WHERE account = $1", f"player:{player}")
    checked = await bryony("check", *house)
    assert checked.returncode == 1 and f"player:{player} holds 1; the log gives 1000." in checked.stdout
    assert (await bryony("check", *house, "--house", "none")).returncode == 2

    await floor.sql("DELETE FROM events WHERE position = 5")
    failed = await bryony("export", *house, "-o", file)
    assert failed.returncode == 1 and "missing from the database" in failed.stderr
    assert gzip.decompress(file.read_bytes()) == over_http and not list(tmp_path.glob(".log.gz*"))
