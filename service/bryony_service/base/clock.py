"""The one place where the service reads the time of day, but for the lines that it logs.

Time in a log never goes back, so a clock that is wrongly ahead for a moment would do lasting harm. The system's clock is
therefore held against one that cannot be set, and after a jump forward the time goes on as if there had been none.
"""

import contextlib
import time
from datetime import UTC, datetime
from pathlib import Path

from bryony_domain.core.times import stamp
from bryony_service.base.atomic_files import write_private

STEP_LIMIT = 60
"""Seconds. A step forward of up to this is followed at once."""
JUMP_LIMIT = 7 * 86_400
"""Seconds. A jump of up to this, as when a virtual machine is woken, is followed once it has lasted."""
LASTING_SECONDS = 300
CLOCK_FILE = "clock"

_COUNTS_SLEEP = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def system_time() -> float:
    return time.time()


def uptime() -> float:
    return time.clock_gettime(_COUNTS_SLEEP)


class SteadyClock:
    def __init__(self) -> None:
        self._booted = system_time() - uptime()
        """The latest that the system's clock has credibly made it. So one that goes back may come forward again."""
        self._steadied = False
        """Only a node's is. A witness goes by its own machine's clock, whatever that says."""
        self._noted: float | None = None
        self._jump: tuple[float, float] | None = None
        """How far ahead the system's clock is, and the uptime since which it has been."""

    def seconds(self) -> float:
        said, up = system_time(), uptime()
        if self._steadied and said - up > self._booted + STEP_LIMIT:
            return self._booted + up
        self._booted = max(self._booted, said - up)
        return said

    @property
    def ahead(self) -> float:
        """The jump that is not being followed, in seconds, or 0."""
        jump = system_time() - uptime() - self._booted
        return jump if jump > STEP_LIMIT else 0

    def resume(self, folder: Path) -> None:
        """Starting again is no reason to believe a long jump, so go by what was noted since the machine started."""
        self._steadied, self._noted = True, None
        noted = _read(folder) if _boot_id() else None
        if noted is not None and self._booted - noted > JUMP_LIMIT:
            self._booted = noted

    def review(self, folder: Path) -> bool:
        """Follow a jump that has lasted or been accepted, and say whether there was one. To be called now and then."""
        self.seconds()
        ahead, up = self.ahead, uptime()
        if not ahead:
            self._jump = None
            if self._noted is None or self._booted - self._noted > STEP_LIMIT:
                self._noted = self._booted
                with contextlib.suppress(OSError):  # The node has said that it cannot write there.
                    _write(folder, self._booted)
            return False
        if self._jump is None or abs(self._jump[0] - ahead) > STEP_LIMIT:
            self._jump = ahead, up
        accepted = abs((_read(folder) or 0) - self._booted - ahead) <= STEP_LIMIT / 2
        if not accepted and (ahead > JUMP_LIMIT or up - self._jump[1] < LASTING_SECONDS):
            return False
        self._booted += ahead
        return True


def accept(folder: Path) -> str:
    """Have the folder's nodes follow the system's clock, and give what it says."""
    _write(folder, system_time() - uptime())
    return stamp(datetime.fromtimestamp(system_time(), UTC))


def _boot_id() -> str:
    """Empty but on Linux."""
    with contextlib.suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


def _write(folder: Path, booted: float) -> None:
    write_private(folder / CLOCK_FILE, f"{_boot_id()} {booted:.0f}\n")


def _read(folder: Path) -> float | None:
    with contextlib.suppress(OSError, ValueError):
        boot, booted = (folder / CLOCK_FILE).read_text().split(" ")
        if boot == _boot_id():
            return int(booted)
    return None


steady = SteadyClock()


def now() -> str:
    return stamp(datetime.fromtimestamp(steady.seconds(), UTC))


def seconds_until(at: str) -> float:
    return (datetime.fromisoformat(at) - datetime.fromisoformat(now())).total_seconds()
