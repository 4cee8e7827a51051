"""conda-forge's build of PostgreSQL, fetched once for a machine that has none."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .errors import EmbeddedError
from .locks import open_lock

CHANNEL = "conda-forge"
DEFAULT_MAJOR = 17
FETCH_SECONDS = 900


def cache_folder() -> Path:
    if chosen := os.environ.get("BRYONY_CACHE"):
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:
        # Root's home is closed to the user who will run these programs.
        return Path("/var/cache/bryony")
    cache_home = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (cache_home if cache_home.is_absolute() else Path.home() / ".cache") / "bryony"


def provide(major: int | None) -> Path:
    """The bin folder of that major version, fetched first if the cache lacks it."""
    major = major or DEFAULT_MAJOR
    prefix = cache_folder() / f"postgresql-{major}"
    # Installing writes the prefix into the programs, so they cannot be built aside and renamed: a mark comes last.
    mark = prefix / ".complete"
    try:
        if not mark.exists():
            _make_reachable(prefix.parent)
            with open_lock(prefix.with_suffix(".lock")) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not mark.exists():
                    _fetch(major, prefix, lock.fileno())
                    mark.touch()
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or b""
        cause = said.decode(errors="replace").strip() or error
        raise EmbeddedError(
            f"Could not fetch PostgreSQL {major} from {CHANNEL} into {prefix.parent}: {cause}\n"
            f"Check the network and that folder (BRYONY_CACHE moves it), install PostgreSQL {major} with the "
            "system's package manager, or pass --database-url."
        ) from None
    return prefix / "bin"


def _make_reachable(folder: Path) -> None:
    """Make the missing folders open to all, whatever the umask. Those that exist are not ours to change."""
    if not folder.exists():
        _make_reachable(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _fetch(major: int, prefix: Path, lock: int) -> None:
    downloads = prefix.with_suffix(".downloads")
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    if sys.stderr.isatty():
        print(f"Fetching PostgreSQL {major} from {CHANNEL}, once...", file=sys.stderr)
    # A process of its own has its own umask and event loop. It shares the lock in case it outlives us.
    program = f"import sys, {__name__} as module; module.install(*sys.argv[1:])"
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", program, str(major), prefix, downloads],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=FETCH_SECONDS,
            umask=0o022,
            pass_fds=[lock],
        )
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    # The mark must not reach the disk before what it vouches for.
    os.sync()


def install(major: str, prefix: str, downloads: str) -> None:
    """The whole life of the fetching process."""
    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            [CHANNEL],
            [f"postgresql {major}.*"],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:
        sys.exit(str(error))
    # The library's threads can crash an interpreter that is shutting down, which would pass for a failed fetch.
    os._exit(0)
