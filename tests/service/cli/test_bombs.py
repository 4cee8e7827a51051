"""Small files that unpack to a great deal, and the largest honest ones, given to commands that have 300 MB."""

import gzip
import io
import json
import resource
import subprocess
from random import Random

import pytest

from bryony_domain.audit.merkle import TreeHead
from bryony_domain.tables.betting import MOVES_PER_PLAYER
from bryony_service.audit import files
from bryony_service.backups import files as backups
from bryony_service.backups.files import BackupHeading, BackupReader, BackupWriter, TableHeading
from bryony_service.base.installation import Installation
from tests.forgery import SIGNER, Log, compact, judge
from tests.process import BRYONY
from tests.salon import Salon

MB = 1_000_000
NOTE = SIGNER.checkpoint(TreeHead(10**12, bytes(32)))
EXPORT = compact({"checkpoint": NOTE}) + b"\n"
RECEIPT = compact({"checkpoint": NOTE, "receipt": "rnd_1"}) + b"\n"
EVENT = b'{"position":1,"at":"","stream":"","round":null,"actor":"","type":"table.opened","transfers":[],"data":'


def bomb(start, filling, megabytes, end=b""):
    """Gzip files can be joined, which spares packing the same megabyte many times."""
    return gzip.compress(start) + gzip.compress(filling * (MB // len(filling))) * megabytes + gzip.compress(end)


def capped(*arguments, input=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (300 * MB, 300 * MB))
        resource.setrlimit(resource.RLIMIT_FSIZE, (50 * MB, 50 * MB))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    done = subprocess.run([*BRYONY, *map(str, arguments)], input=input, capture_output=True, preexec_fn=cap)
    assert b"Traceback" not in done.stderr, done.stderr[-1000:]
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ((b'{"checkpoint":"', b"a", 200), "Line 1 is longer"),
        ((EXPORT + EVENT + b'{"options":{"a":[', b"{},", 60, b"{}]}}}\n"), "Line 2 is longer"),
        ((EXPORT + EVENT + b'{"options":{"a":[', b"[],", 7, b"[]]}}}\n"), "Line 2 holds over"),
        ((RECEIPT, b"\n", 200), "blank"),
        ((EXPORT, b"x" * 99 + b"\n", 200), "unpacks to over"),
    ],
)
def test_verify_gives_no_verdict_on_a_bomb(tmp_path, parts, cause):
    (file := tmp_path / "bomb.gz").write_bytes(bomb(*parts))
    status, said = capped("verify", file, "--key", SIGNER.key)
    assert status == 2 and cause in said


@pytest.mark.parametrize("parts", [("🎭".encode(), b"\xff", 200), ('{"checkpoint":"🎭'.encode(), b"a", 33, b'"}')])
def test_nor_on_one_that_is_given_as_the_earlier_checkpoint(tmp_path, parts):
    (since := tmp_path / "bomb.gz").write_bytes(bomb(*parts))
    status, said = capped("verify", "-", "--key", SIGNER.key, "--since", since, input=EXPORT)
    assert status == 2 and "earlier checkpoint cannot be read" in said


def test_a_pipe_is_refused_before_all_of_it_is_kept():
    status, said = capped("verify", "-", "--key", SIGNER.key, input=EXPORT + b"\n" * 60 * MB)
    assert status == 2 and "blank" in said


def test_the_fullest_round_with_the_most_monotonous_bets_verifies_however_tightly_it_is_packed():
    salon = Salon()
    table = salon.table("roulette", 24, seats=24)
    for seat in table.players:
        for _ in range(MOVES_PER_PLAYER):
            table.move(seat, {"type": "bet", "kind": "red", "amount": 1})
    table.deal()
    # With no allowance for a small file, since a house may play such rounds all night.
    export = Log(salon).export()
    packed = gzip.compress(export, 9)
    assert len(export) < files.MAX_EXPANSION // 2 * len(packed)
    assert judge(packed).sound


@pytest.fixture
def installation(tmp_path):
    return Installation.open(tmp_path / "data", create=True)


@pytest.mark.parametrize(
    ("after_heading", "parts", "cause"),
    [
        (False, (b'{"backup":1,"revision":"', b"a", 220), "a line is too long"),
        (False, (b'{"backup":1,"more":', b"[", 10, b"\n"), "not a backup"),
        (True, (b'{"table":"events","columns":[', b'"ab",', 220, b'""]}\n'), "a line is too long"),
        (True, (b'{"table":"events","columns":[]}\n', b"a", 250), "cut short"),
        (True, (b'{"table":"events","columns":[]}\n', b"\n", 220), "cut short"),
        (True, (b"", b'{"table":"a","columns":[]}\n\\.\n', 100), "over 1000 tables"),
    ],
)
def test_restore_refuses_a_bomb(installation, after_heading, parts, cause):
    heading = {"backup": 1, "revision": "0001", "taken_at": "", "fingerprint": installation.fingerprint.hex()}
    start = gzip.compress(json.dumps(heading | {"checkpoints": {}}).encode() + b"\n") if after_heading else b""
    status, said = capped("restore", "-", "--data", installation.folder, input=start + bomb(*parts))
    assert status == 1 and said.startswith("Error: Nothing was restored.") and cause in said


def test_a_backup_gives_back_its_rows_wherever_they_fall_among_its_chunks(monkeypatch):
    monkeypatch.setattr(backups, "_CHUNK_BYTES", 80)
    random, file = Random(0), io.BytesIO()
    rows = [
        b"".join(b"a" * random.randrange(200) + random.choice([b"\n", b"\\\\.\n"]) for _ in range(random.randrange(4)))
        for _ in range(500)
    ]
    writer = BackupWriter(file, b"key")
    writer.begin(BackupHeading(1, "0001", "", "", {}))
    for table in rows:
        writer.begin(TableHeading("table", []))
        writer.write(table)
        writer.end_rows()
    writer.finish()
    assert [b"".join(chunks) for _, chunks in BackupReader(file).tables(b"key")] == rows
