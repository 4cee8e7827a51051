import asyncio
import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import asyncpg
import pytest

from bryony_service.postgres.embedded import EmbeddedError, EmbeddedServer, find_programs, running_urls
from tests.databases import connected

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SERVICE = """
import os, signal, sys
from pathlib import Path
from bryony_service.postgres.embedded import EmbeddedServer

folder, *uid = sys.argv[1:]
if uid:
    # After the imports, since the interpreter may lie where only root can read.
    os.setgroups([]); os.setgid(int(uid[0])); os.setuid(int(uid[0]))
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with EmbeddedServer(Path(folder)) as server:
    print(server.pid, flush=True)
    sys.stdin.read()
"""


def sql(url, statement):
    async def run():
        async with connected(url) as connection:
            return await connection.fetchval(statement)

    return asyncio.run(run())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def service(folder, *uid, **options):
    """Another process that runs the server until its input closes."""
    command = [sys.executable, "-c", SERVICE, folder, *uid]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options) as process:
        yield process


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """A data folder with one committed row, below a closed parent."""
    parent = tmp_path_factory.mktemp("closed")
    parent.chmod(0o700)
    with EmbeddedServer(parent / "Glück's haus") as server:
        sql(server.owner_url, "CREATE TABLE coins AS SELECT 7 AS amount")
    yield server.folder
    shutil.rmtree(parent)


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "data"
    shutil.rmtree(tmp_path / "data", ignore_errors=True)


def coins(folder):
    with EmbeddedServer(folder) as server:
        return sql(server.owner_url, "SELECT amount FROM coins")


class TestWhileRunning:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(books):
        with EmbeddedServer(books) as server:
            sql(server.superuser_url, "ALTER SYSTEM SET fsync = off")
        with server:
            yield server

    def test_it_is_durable_and_local_whatever_its_files_say(self, server):
        expected = {
            **dict.fromkeys(["fsync", "synchronous_commit", "full_page_writes", "data_checksums"], "on"),
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "server_encoding": "UTF8",
        }
        assert {name: sql(server.superuser_url, f"SHOW {name}") for name in expected} == expected
        assert sql(server.owner_url, "SELECT datcollate FROM pg_database WHERE datname = 'bryony'") == "C"

    def test_every_role_needs_its_own_scram_password(self, server):
        scram = "SELECT count(*) FROM pg_authid WHERE rolpassword LIKE 'SCRAM-SHA-256$%'"
        assert sql(server.superuser_url, scram) == 3
        for role in ("postgres", "bryony_owner"):
            with pytest.raises(asyncpg.InvalidPasswordError):
                sql(server.service_url.replace(server.service_role, role), "SELECT 1")

    @pytest.mark.parametrize(
        "statement",
        [
            "SELECT * FROM coins",
            "CREATE TABLE mine ()",
            "CREATE TEMP TABLE mine ()",
            "CREATE SCHEMA mine",
            "CREATE DATABASE mine",
            "CREATE ROLE mine",
        ],
    )
    def test_the_service_role_begins_with_no_rights(self, server, statement):
        assert sql(server.service_url, "SELECT current_user") == server.service_role
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            sql(server.service_url, statement)

    def test_nothing_in_the_folder_or_above_it_is_opened_to_others(self, server):
        paths = [server.folder.parent, server.folder, *server.folder.iterdir()]
        assert [path for path in paths if path.stat().st_mode & 0o077] == []

    def test_the_log_quotes_no_statement_row_or_password(self, server):
        sql(server.owner_url, "CREATE TABLE hands (cards text CHECK (cards = ''))")
        with pytest.raises(asyncpg.CheckViolationError):
            sql(server.owner_url, "INSERT INTO hands VALUES ('four aces')")
        log = (server.folder / "postgres.log").read_text()
        assert "hands_cards_check" in log
        assert "four aces" not in log
        assert "PASSWORD" not in log

    def test_a_second_server_is_refused_and_the_first_is_still_found(self, server):
        with pytest.raises(EmbeddedError, match="already running"):
            EmbeddedServer(server.folder).start()
        assert running_urls(server.folder) == (server.owner_url, server.service_url)
        assert sql(server.owner_url, "SELECT amount FROM coins") == 7

    def test_a_base_backup_can_be_taken(self, server, folder):
        backup = [server.bin / "pg_basebackup", "-d", server.superuser_url, "-D", folder / "postgres", "-c", "fast"]
        subprocess.run(backup, check=True)
        assert coins(folder) == 7

    @on_linux
    def test_it_is_a_direct_child_with_no_privilege(self, server):
        lines = Path(f"/proc/{server.pid}/status").read_text().splitlines()
        status = {name: values for name, *values in map(str.split, lines)}
        assert status["PPid:"] == [str(os.getpid())]
        assert "0" not in status["Uid:"]
        assert int(status["CapEff:"][0], 16) == 0


def test_a_killed_server_starts_again_on_its_port_with_every_commit(books):
    with EmbeddedServer(books) as server:
        url = server.owner_url
        sql(url, "CREATE TABLE last_words AS SELECT 8 AS amount")
        os.kill(server.pid, signal.SIGKILL)
        wait_until(lambda: not server.running())
        server.start()
        assert sql(url, "SELECT amount FROM last_words") == 8
    assert not server.running()
    assert running_urls(books) is None


def test_a_port_that_was_taken_meanwhile_is_given_up(books):
    with EmbeddedServer(books) as server:
        port = server.port
    with socket.create_server(("127.0.0.1", port)), server:
        assert server.port != port
        assert sql(server.owner_url, "SELECT amount FROM coins") == 7


def test_the_server_outlives_the_thread_that_started_it(books):
    server = EmbeddedServer(books)
    thread = threading.Thread(target=server.start)
    thread.start()
    thread.join()
    try:
        assert sql(server.owner_url, "SELECT amount FROM coins, pg_sleep(0.1)") == 7
    finally:
        server.stop()


def test_the_server_shuts_down_when_the_service_is_killed(books):
    with service(books) as process:
        assert process.stdout.readline()
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not (books / "postgres" / "postmaster.pid").exists())
    assert running_urls(books) is None
    assert coins(books) == 7


@on_linux
@pytest.mark.parametrize("server_too", [False, True])
def test_a_start_clears_up_after_a_service_killed_with_its_watchdog(books, server_too):
    with service(books) as process:
        server = int(process.stdout.readline())
        children = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(process.pid)]).split()
        for pid in map(int, children):
            if pid != server or server_too:
                os.kill(pid, signal.SIGKILL)
        process.kill()
    assert coins(books) == 7


def test_a_pid_that_now_belongs_to_a_stranger_is_neither_trusted_nor_signalled(books):
    owner = (books / "postgres").stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as stranger:
        for name in ("postgres.pid", "postgres/postmaster.pid"):
            (books / name).write_text(f"{stranger.pid}\n")
        assert coins(books) == 7
        assert stranger.poll() is None


def test_ctrl_c_leaves_the_server_up_until_the_service_has_finished(books):
    with service(books) as process:
        assert process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        owner_url, _ = running_urls(books)
        assert sql(owner_url, "SELECT amount FROM coins, pg_sleep(0.1)") == 7
    assert process.returncode == 0
    assert not (books / "postgres" / "postmaster.pid").exists()


def test_a_first_start_killed_halfway_leaves_nothing_in_the_way(folder):
    with service(folder) as process:
        wait_until(lambda: any(folder.glob("*/PG_VERSION")))
        process.kill()
    with EmbeddedServer(folder) as server:
        assert sql(server.service_url, "SELECT current_database()") == "bryony"
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["postgres"]


def test_a_copy_that_lost_its_owner_mode_and_passwords_still_starts(books, folder, monkeypatch):
    shutil.copytree(books / "postgres", folder / "postgres")
    (folder / "postgres").chmod(0o755)
    monkeypatch.setenv("PGDATESTYLE", "meant for another server")
    assert coins(folder) == 7


def test_a_server_that_cannot_start_says_why_and_frees_the_folder(books):
    settings = books / "postgres" / "postgresql.auto.conf"
    before = settings.read_text()
    settings.write_text("shared_buffers = plenty\n")
    try:
        with pytest.raises(EmbeddedError, match=r"shared_buffers.*plenty"):
            EmbeddedServer(books).start()
    finally:
        settings.write_text(before)
    assert coins(books) == 7


def test_files_that_are_not_a_cluster_are_never_overwritten(folder):
    (folder / "postgres" / "base").mkdir(parents=True)
    with pytest.raises(EmbeddedError, match="PG_VERSION"):
        EmbeddedServer(folder).start()
    assert os.listdir(folder / "postgres") == ["base"]


@as_root
def test_an_ordinary_user_can_run_it():
    nobody = pwd.getpwnam("nobody").pw_uid
    environment = os.environ | {"BRYONY_POSTGRES": str(find_programs().bin)}
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, nobody, -1)
        folder = Path(home, "Glück's haus")
        with service(folder, str(nobody), env=environment) as process:
            assert process.stdout.readline()
            _, service_url = running_urls(folder)
            assert sql(service_url, "SELECT current_user") == "bryony_service"
        assert {path.stat().st_uid for path in folder.rglob("*")} == {nobody}
