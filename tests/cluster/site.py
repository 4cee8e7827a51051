"""The machines of deploy/cluster, as processes on this one.

Their files are used as they stand, but for addresses, paths and passwords. The private network becomes a block of
loopback addresses, and each well-known port a free one.
"""

import contextlib
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bryony_service.postgres.embedded.child import Child, spawn_options, unprivileged_account
from tests.process import free_ports

DEPLOY = Path(__file__).parents[2] / "deploy" / "cluster"
PORTS = (443, 2379, 2380, 5000, 5432, 6432, 8000, 8008)
MACHINES = {
    "front": 10,
    "node1": 11,
    "node2": 12,
    "db1": 21,
    "db2": 22,
    "db3": 23,
    "coordinator": 30,
    "worker1": 31,
    "worker2": 32,
    "worker3": 33,
}
TAKES_MINUTES = pytest.mark.skipif(not os.environ.get("BRYONY_TEST_CLUSTER"), reason="run by `make test-cluster`")


def program(name):
    """Its path. Without it the test is skipped, but in CI, which installs what it runs."""
    if sys.platform != "linux":
        pytest.skip("a cluster on one machine needs Linux's block of loopback addresses")
    if found := shutil.which(name, path=f"/usr/sbin:/usr/bin:{os.environ['PATH']}"):
        return found
    return (pytest.fail if os.environ.get("BRYONY_REQUIRE_TOOLS") else pytest.skip)(f"{name} is not installed")


class Site(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        # Not under pytest's own folder, which an unprivileged user cannot enter if root runs the tests.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bryony-cluster-")))
        self.account = unprivileged_account()
        self._hand_over(self.folder)
        self._network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}"
        self.ports = dict(zip(PORTS, free_ports(range(20_000, 32_000)), strict=False))
        roles = ("SUPERUSER", "OWNER", "SERVICE", "REPLICATION", "PATRONI")
        self.passwords = {role: secrets.token_hex(16) for role in roles}

    def address(self, machine):
        return f"{self._network}.{MACHINES[machine]}"

    def localhost(self, machine):
        """What stands for that machine's own 127.0.0.1."""
        return f"{self._network}.{100 + MACHINES[machine]}"

    def url(self, machine, role):
        user = "postgres" if role == "SUPERUSER" else f"bryony_{role.lower()}"
        return f"postgresql://{user}:{self.passwords[role]}@{self.address(machine)}:{self.ports[5432]}/bryony"

    def text(self, machine, file, changes=None):
        """A file of deploy/cluster, for one machine. `changes` are further addresses or paths."""
        home = self.home(machine)
        changes = (changes or {}) | {f"{role}_PASSWORD": word for role, word in self.passwords.items()}
        changes |= {"THIS_NAME": machine, "THIS_ADDRESS": self.address(machine), "127.0.0.1": self.localhost(machine)}
        rules = {
            # Whichever loopback address a connection goes to, it comes from this one.
            r"[\d.]+/(?:24|32)\b": lambda _: "127.0.0.1/32",
            "|".join(map(re.escape, changes)): changes.get,
            r"10\.0\.0\b": lambda _: self._network,
            rf"(?<!maxconn )\b(?:{'|'.join(map(str, PORTS))})\b": lambda port: str(self.ports[int(port)]),
            r"/(?:etc|var|dev)/[\w./]+": lambda path: str(home / path.strip("/").replace("/", "-")),
        }
        ways = list(rules.values())
        pattern = "|".join(f"({rule})" for rule in rules)
        return re.sub(pattern, lambda found: ways[found.lastindex - 1](found[0]), (DEPLOY / file).read_text())

    def variables(self, machine, file):
        return dict(line.split("=", 1) for line in self.text(machine, file).splitlines() if not line.startswith("#"))

    def install(self, machine, file, changes=None):
        return self.write(machine, Path(file).name, self.text(machine, file, changes))

    def home(self, machine):
        (home := self.folder / machine).mkdir(exist_ok=True)
        return self._hand_over(home)

    def write(self, machine, name, text):
        (path := self.home(machine) / name).write_text(text)
        path.chmod(0o600)
        return self._hand_over(path)

    def run(self, *command, input=None, check=True):
        command = "env", f"HOME={self.folder}", *command
        done = subprocess.run(command, input=input, capture_output=True, text=True, **spawn_options(self.account))
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def start(self, machine, *command, env=None):
        """A server that ends with the site, or with this process."""
        settings = [f"{name}={value}" for name, value in ({"HOME": self.home(machine)} | (env or {})).items()]
        with (self.home(machine) / f"{Path(command[0]).name}.log").open("ab") as log:
            child = Child(["env", "--default-signal", *settings, *map(str, command)], self.account, log=log, inherit=())
        self.callback(child.end, (signal.SIGINT, 30), (signal.SIGKILL, 10))
        return child

    def logs(self, lines=40):
        """For a failing test to show."""
        tails = ((path, path.read_text().splitlines()[-lines:]) for path in sorted(self.folder.glob("*/*.log")))
        return "\n".join(f"== {path.relative_to(self.folder)}\n" + "\n".join(tail) for path, tail in tails)

    def _hand_over(self, path):
        if self.account:
            os.chown(path, self.account.uid, self.account.gid)
        return path
