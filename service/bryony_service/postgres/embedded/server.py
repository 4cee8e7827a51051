"""Starting and stopping the server, and telling other processes where it listens."""

import contextlib
import signal
import socket
import time
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from .child import Child
from .cluster import DATABASE, HOST, OWNER, SERVICE, SUPERUSER, Cluster, read_passwords
from .errors import EmbeddedError
from .locks import open_lock, try_lock

# Long enough to replay a full write-ahead log on a slow disk.
START_SECONDS = 600
PORT_ATTEMPTS = 5

# A clean shutdown, then one that needs recovery, then no choice. None of them loses a commit.
_SHUTDOWN = ((signal.SIGINT, 60), (signal.SIGQUIT, 10), (signal.SIGKILL, 10))

# On the command line, which outranks every configuration file.
_FIXED_SETTINGS = (
    "--fsync=on",
    "--synchronous_commit=on",
    "--full_page_writes=on",
    f"--listen_addresses={HOST}",
    "--unix_socket_directories=",
)


class Urls(NamedTuple):
    owner: str
    service: str


class EmbeddedServer:
    """The PostgreSQL of one data folder. Its address, URLs, `pid` and `bin` are known once it has started."""

    service_role = SERVICE
    owner_url: str
    service_url: str
    superuser_url: str
    pid: int
    bin: Path

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.port = 0
        self._lock: BinaryIO | None = None
        self._port_file: BinaryIO | None = None
        self._child: Child | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def running(self) -> bool:
        return self._child is not None and self._child.running()

    def start(self) -> None:
        """Return once the server takes connections. After a crash, call it again: the port stays if it is free."""
        if self.running():
            return
        try:
            self._claim_folder()
            self._withdraw_port()
            cluster = Cluster(self.folder)
            passwords = cluster.prepare()
            self._listen(cluster)
            self.bin = cluster.programs.bin
            self.owner_url = _url(OWNER, passwords.owner, self.port)
            self.service_url = _url(SERVICE, passwords.service, self.port)
            self.superuser_url = _url(SUPERUSER, passwords.superuser, self.port)
            self._publish_port()
        except OSError as error:
            self.stop()
            raise _unusable(self.folder, error) from error
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._withdraw_port()
        if self._child:
            self._child.end(*_SHUTDOWN)
            self._child = None
        if self._lock:
            self._lock.close()
            self._lock = None

    def _claim_folder(self) -> None:
        if self._lock:
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = open_lock(self.folder / "postgres.lock")
        if not try_lock(self._lock):
            raise EmbeddedError(
                f"Another Bryony process is already running the database in {self.folder}. "
                "Stop it first, or choose another folder with --data."
            )

    def _listen(self, cluster: Cluster) -> None:
        for _ in range(PORT_ATTEMPTS):
            self.port = _free_port(preferred=self.port)
            self._child = cluster.launch("postgres", *_FIXED_SETTINGS, f"--port={self.port}")
            self.pid = self._child.pid
            deadline = time.monotonic() + START_SECONDS
            while self._child.running():
                if cluster.ready(self.pid):
                    return
                if time.monotonic() > deadline:
                    raise EmbeddedError(f"PostgreSQL was not ready after {START_SECONDS} seconds. See {cluster.log}.")
                time.sleep(0.01)
            # Someone may have taken the port between our look and the server's bind.
            if "could not bind" not in cluster.last_words():
                break
        raise EmbeddedError(f"PostgreSQL did not start. From {cluster.log}:\n{cluster.last_words()}")

    def _publish_port(self) -> None:
        # Its lock tells readers that the port is live. It is not the folder's lock, or a reader's look could refuse a start.
        draft = self.folder / ".postgres.port"
        self._port_file = open_lock(draft)
        try_lock(self._port_file)
        self._port_file.truncate(0)
        self._port_file.write(b"%d\n" % self.port)
        draft.replace(self.folder / "postgres.port")

    def _withdraw_port(self) -> None:
        if self._port_file:
            self._port_file.close()
            self._port_file = None
            with contextlib.suppress(OSError):
                (self.folder / "postgres.port").unlink()


def running_urls(folder: Path) -> Urls | None:
    """None unless a live Bryony process is running a server in this folder."""
    try:
        with (folder / "postgres.port").open("rb") as port_file:
            if try_lock(port_file, shared=True):
                return None
            port = int(port_file.read())
        passwords = read_passwords(folder)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unusable(folder, error) from error
    if passwords is None:
        return None
    try:
        socket.create_connection((HOST, port), timeout=10).close()
    except OSError:
        return None
    return Urls(_url(OWNER, passwords.owner, port), _url(SERVICE, passwords.service, port))


def _url(role: str, password: str, port: int) -> str:
    # Spelled out, because PGSSLMODE and its kin may be set for some other server.
    options = "sslmode=disable&target_session_attrs=any"
    return f"postgresql://{role}:{password}@{HOST}:{port}/{DATABASE}?{options}"


def _free_port(preferred: int) -> int:
    try:
        probe = socket.create_server((HOST, preferred))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return int(probe.getsockname()[1])


def _unusable(folder: Path, error: OSError) -> EmbeddedError:
    return EmbeddedError(
        f"Cannot run the database in {folder}: {error}. Run as the folder's owner, or choose another with --data."
    )
