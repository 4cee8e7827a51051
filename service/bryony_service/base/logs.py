"""JSON lines on standard error. No seed, hand, key or token is logged, and a traceback shows no variables."""

import asyncio
import contextlib
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec
import structlog
from structlog.typing import EventDict

from bryony_domain.ledger.refusals import Rejection

LEVELS = ("debug", "info", "warning", "error")


class _Lines:
    """Gathers the lines of one turn of the event loop, and writes them with one system call."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lines: list[bytes] = []

    def msg(self, line: bytes) -> None:
        self._lines.append(line)
        if len(self._lines) == 1:
            try:
                asyncio.get_running_loop().call_soon(self._write)
            except RuntimeError:
                self._write()

    debug = info = warning = error = critical = msg

    def _write(self) -> None:
        lines, self._lines = self._lines, []
        with contextlib.suppress(OSError, ValueError):  # A full disk or a closed pipe must not stop play.
            self._file.write(b"".join(lines))
            self._file.flush()


_encoder = msgspec.json.Encoder(enc_hook=lambda value: f"<{type(value).__name__}>")


def _render(_: Any, level: str, fields: EventDict) -> bytes:
    if error := fields.pop("exc_info", None):
        fields.update(_describe(error if isinstance(error, BaseException) else sys.exception()))
    return _encoder.encode({"at": datetime.now(UTC), "level": level, **fields}) + b"\n"


def _describe(error: BaseException | None) -> dict[str, Any]:
    # Not the message: that of a KeyError or of a database error quotes a value, which may be a card or a name.
    frames = traceback.extract_tb(error.__traceback__) if error else []
    return {
        "error": type(error).__name__,
        "sqlstate": getattr(error, "sqlstate", None),
        "traceback": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames[-20:]],
    }


class _Forward(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        log = structlog.get_logger()
        if error and isinstance(cause := error.__cause__ or error, Rejection):
            # Raising is ASGI's one way to break off a reply that has begun, and uvicorn takes it for a fault.
            log.info("reply broken off", code=cause.code)
            return
        write = log.error if record.levelno >= logging.ERROR else log.warning
        write(record.getMessage().partition("\n")[0], logger=record.name, exc_info=error)


class _Request(msgspec.Struct, gc=False):
    at: datetime
    level: str
    event: str
    request_id: str
    method: str
    path: str | None
    status: int
    ms: float


_requests: _Lines | None = None


def request(id: str, method: str, path: str | None, status: int, seconds: float) -> None:
    """The one line that goes round structlog, whose three dictionaries would add a thirtieth to the cost of a bet."""
    if _requests:
        line = _Request(datetime.now(UTC), "info", "request", id, method, path, status, int(10_000 * seconds) / 10)
        _requests.msg(_encoder.encode(line) + b"\n")


def configure(level: str = "info", file: BinaryIO | None = None) -> None:
    global _requests
    lines = _Lines(file or sys.stderr.buffer)
    _requests = lines if level in ("debug", "info") else None
    structlog.configure(
        processors=[_render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: lines,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_Forward()], force=True)
