"""Running PostgreSQL's programs: never as root, and never for longer than the service lives."""

import contextlib
import os
import pwd
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .errors import EmbeddedError

STAND_INS_FOR_ROOT = ("bryony", "postgres", "nobody")

# Blocks on a pipe that only the service can write to, and which therefore closes however the service dies.
# Linux's parent-death signal would also fire when the starting *thread* ends, and other systems lack it.
_WATCHDOG = 'trap "" HUP INT TERM; read -r _ || kill -s INT -- "-$1"'


@dataclass(frozen=True, slots=True)
class SystemUser:
    uid: int
    gid: int


def unprivileged_account(cluster: Path | None = None) -> SystemUser | None:
    """Who runs PostgreSQL in root's place: the cluster's owner if it has one. None when we are not root."""
    if os.geteuid() != 0:
        return None
    if cluster and cluster.exists() and (status := cluster.stat()).st_uid != 0:
        return SystemUser(status.st_uid, status.st_gid)
    for name in STAND_INS_FOR_ROOT:
        with contextlib.suppress(KeyError):
            user = pwd.getpwnam(name)
            return SystemUser(user.pw_uid, user.pw_gid)
    raise EmbeddedError(
        "PostgreSQL does not run as root, and this machine has no user to run it as. "
        "Add one with `useradd --system bryony`, or run Bryony as an ordinary user."
    )


def spawn_options(account: SystemUser | None) -> dict[str, Any]:
    # PGPORT, PGDATA and their kin describe some other server, and BRYONY_* may hold secrets.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "BRYONY_"))}
    options: dict[str, Any] = {"cwd": "/", "env": environment | {"LC_ALL": "C", "TZ": "UTC"}}
    if account:
        options |= {"user": account.uid, "group": account.gid, "extra_groups": []}
    return options


class Child:
    """A direct child that is interrupted, which to PostgreSQL means a fast, clean shutdown, if this process dies.

    It has a session of its own, so Ctrl-C in a terminal reaches only the service, which can finish its commits first.
    """

    def __init__(
        self, command: Sequence[str], account: SystemUser | None, *, log: IO[bytes], inherit: Sequence[int]
    ) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=inherit,
            start_new_session=True,
            **spawn_options(account),
        )
        self.pid = self._process.pid
        try:
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "bryony-watchdog", str(self.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        except BaseException:
            self._process.kill()
            self._process.communicate()
            raise

    def finish(self, script: str) -> bool:
        """Give the program its input, wait for it, and say whether it succeeded."""
        self._process.communicate(script.encode())
        return self._process.returncode == 0

    def running(self) -> bool:
        if self._process.poll() is None:
            return True
        # The pid is now free for reuse, and the watchdog must not signal its next owner.
        self._watchdog.kill()
        for process in (self._watchdog, self._process):
            process.wait()
            if process.stdin:
                process.stdin.close()
        return False

    def end(self, *steps: tuple[int, float]) -> None:
        """Send each signal in turn and wait its number of seconds, until the program has gone."""
        for number, patience in steps:
            self._process.send_signal(number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
            if not self.running():
                return
