"""PostgreSQL's files in the data folder: making them, and taking them back after a crash."""

import contextlib
import os
import secrets
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from bryony_service.base.atomic_files import sync_folder, write_private

from .child import Child, unprivileged_account
from .errors import EmbeddedError
from .locks import open_lock, try_lock
from .programs import find_programs

HOST = "127.0.0.1"
DATABASE = "bryony"
SUPERUSER, OWNER, SERVICE = "postgres", "bryony_owner", "bryony_service"

LEFTOVER_SECONDS = 120
LOG_BYTES = 10_000_000

_ROLES_AND_DATABASE = f"""
CREATE ROLE {OWNER} LOGIN
CREATE ROLE {SERVICE} LOGIN
CREATE DATABASE {DATABASE} OWNER {OWNER}
REVOKE ALL ON DATABASE {DATABASE}, postgres, template1 FROM PUBLIC
GRANT CONNECT ON DATABASE {DATABASE} TO {SERVICE}
"""

# Defaults, written once into postgresql.conf, so that an operator can change them there or with ALTER SYSTEM.
_TUNING = """
# Bryony: a log that is appended to all day.
shared_buffers = 256MB
min_wal_size = 256MB
max_wal_size = 4GB
checkpoint_timeout = 15min
jit = off
log_checkpoints = off
# A failed statement's text and details can quote hands and names.
log_min_error_statement = panic
log_error_verbosity = terse
"""


class Passwords(msgspec.Struct, frozen=True):
    superuser: str
    owner: str
    service: str

    def __repr__(self) -> str:
        return "Passwords(...)"


def read_passwords(folder: Path) -> Passwords | None:
    try:
        return msgspec.json.decode((folder / "postgres.passwords").read_bytes(), type=Passwords)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def has_database(folder: Path) -> bool:
    """An empty `postgres`, such as the place where a disk is not mounted, is none."""
    path = folder / "postgres"
    return path.exists() and any(path.iterdir())


class Cluster:
    """For use only by the process that holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "postgres"
        self.log = folder / "postgres.log"
        # Every process that we start inherits a lock on this file, and so do its children. Unlike a pid, which may
        # be a zombie's or a stranger's by now, the lock says for certain whether any of them is alive.
        self._tenancy = folder / "postgres.pid"
        self._log_start = 0
        self._account = unprivileged_account(self.path)
        self.programs = find_programs(self._major(), self._account)

    def prepare(self) -> Passwords:
        """Bring the files from whatever state they were left in to one that a server can start from."""
        self._evict_leftovers()
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.folder / "postgres.log.old")
        for draft in self.folder.glob(".postgres-draft-*"):
            shutil.rmtree(draft, ignore_errors=True)
        if self._major() is None:
            self._create()
        self._adopt(self.path)
        return read_passwords(self.folder) or self._set_passwords()

    def launch(self, program: str, *arguments: str, data: Path | None = None, database: str | None = None) -> Child:
        with self._vacant() as tenancy, self._way_in(data or self.path) as (path, inherit), open_lock(self.log) as log:
            self._log_start = log.seek(0, os.SEEK_END)
            command = [str(self.programs.bin / program), *arguments, "-D", path, *([database] if database else [])]
            child = Child(command, self._account, log=log, inherit=[tenancy.fileno(), *inherit])
            tenancy.truncate(0)
            tenancy.write(b"%d\n" % child.pid)
        return child

    def ready(self, pid: int) -> bool:
        lines = self._postmaster_file()
        return lines[:1] == [str(pid)] and lines[7:8] == ["ready"]

    def last_words(self) -> str:
        """The end of what the latest program wrote to the log."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return "\n".join(log.read().decode(errors="replace").strip().splitlines()[-8:])

    def _major(self) -> int | None:
        if not has_database(self.folder):
            return None
        try:
            return int((self.path / "PG_VERSION").read_bytes())
        except (FileNotFoundError, ValueError):
            raise EmbeddedError(
                f"{self.path} is not empty, but has no valid PG_VERSION file. "
                "Move it away, and then restore a backup or begin with empty books."
            ) from None

    def _create(self) -> None:
        # Built aside and renamed, so that a cluster which exists is a whole one.
        draft = Path(tempfile.mkdtemp(dir=self.folder, prefix=".postgres-draft-"))
        try:
            self._adopt(draft)
            options = ("--encoding=UTF8", "--locale=C", "--data-checksums", "--auth=reject", "--no-instructions")
            self._finish(self.launch("initdb", f"--username={SUPERUSER}", *options, data=draft), "create its files")
            self._run_sql(_ROLES_AND_DATABASE, draft)
            _append(draft / "postgresql.conf", _TUNING)
            (draft / "pg_hba.conf").write_text("")
            _append(draft / "pg_hba.conf", f"host all,replication all {HOST}/32 scram-sha-256\n")
            (self.folder / "postgres.passwords").unlink(missing_ok=True)
            draft.replace(self.path)
            sync_folder(self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _set_passwords(self) -> Passwords:
        passwords = Passwords(*(secrets.token_hex(24) for _ in range(3)))
        roles = {SUPERUSER: passwords.superuser, OWNER: passwords.owner, SERVICE: passwords.service}
        self._run_sql("".join(f"ALTER ROLE {role} PASSWORD '{word}'\n" for role, word in roles.items()), self.path)
        write_private(self.folder / "postgres.passwords", msgspec.json.encode(passwords).decode() + "\n")
        return passwords

    def _run_sql(self, script: str, data: Path) -> None:
        """Run one statement a line in single-user mode, which needs neither a port nor a password."""
        settings = ("--exit_on_error=on", "--log_statement=none", "--log_min_error_statement=panic")
        child = self.launch("postgres", "--single", *settings, data=data, database="postgres")
        self._finish(child, "set up its roles", script)

    def _finish(self, child: Child, task: str, script: str = "") -> None:
        try:
            succeeded = child.finish(script)
        finally:
            child.end((signal.SIGTERM, 10), (signal.SIGKILL, 10))
        if not succeeded:
            raise EmbeddedError(f"PostgreSQL could not {task}. From {self.log}:\n{self.last_words()}")

    def _adopt(self, data: Path) -> None:
        """Mend the owner and mode that PostgreSQL insists on, which copying a folder loses."""
        if self._account and data.stat().st_uid != self._account.uid:
            # The top goes last, so that an interrupted pass is made again.
            for path in (*data.rglob("*"), data.resolve()):
                os.chown(path, self._account.uid, self._account.gid, follow_symlinks=False)
        if data.stat().st_mode & 0o027:
            data.chmod(0o700)

    @contextlib.contextmanager
    def _way_in(self, data: Path) -> Iterator[tuple[str, list[int]]]:
        """A path by which PostgreSQL's user can reach the data, and the descriptors that it needs to do so."""
        if not self._account:
            yield str(data), []
            return
        # The folders above are root's and closed. An inherited descriptor leads past them to this one folder
        # alone, with no mode loosened and no capability kept.
        descriptor = os.open(data, os.O_RDONLY | os.O_DIRECTORY)
        try:
            path = f"/proc/self/fd/{descriptor}"
            if not os.path.isdir(path):
                raise EmbeddedError(
                    "Running PostgreSQL on root's behalf needs Linux's /proc. "
                    "Run Bryony as an ordinary user, or pass --database-url."
                )
            yield path, [descriptor]
        finally:
            os.close(descriptor)

    def _evict_leftovers(self) -> None:
        with self._vacant() as tenancy:
            tenancy.seek(0)
            # A server that someone started by hand has another pid, and keeps its file and its protection.
            if (pid := self._postmaster_pid()) and tenancy.read().strip() == b"%d" % pid:
                (self.path / "postmaster.pid").unlink()

    @contextlib.contextmanager
    def _vacant(self) -> Iterator[BinaryIO]:
        """Take the tenancy, first stopping any server that a killed service left behind."""
        with open_lock(self._tenancy) as tenancy:
            deadline = time.monotonic() + LEFTOVER_SECONDS
            asked = False
            while not try_lock(tenancy):
                if not asked and (pid := self._postmaster_pid()):
                    asked = True
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        os.kill(pid, signal.SIGINT)
                if time.monotonic() > deadline:
                    raise EmbeddedError(
                        f"PostgreSQL processes from an earlier start still use {self.path} after {LEFTOVER_SECONDS} "
                        f"seconds. `fuser {self._tenancy}` lists them: end them, and start again."
                    )
                time.sleep(0.02)
            yield tenancy

    def _postmaster_pid(self) -> int | None:
        # Single-user mode writes its pid negated.
        first = "".join(self._postmaster_file()[:1]).removeprefix("-")
        return int(first) if first.isdecimal() else None

    def _postmaster_file(self) -> list[str]:
        try:
            return [
                line.strip().decode(errors="replace")
                for line in (self.path / "postmaster.pid").read_bytes().splitlines()
            ]
        except FileNotFoundError:
            return []


def _append(path: Path, text: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
