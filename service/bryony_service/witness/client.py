"""A witness's calls to its house. Every answer is bounded in bytes and in time, since the house is not trusted."""

import contextlib
import secrets
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx
import msgspec
from msgspec import Raw, Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.log_reader import UnreadableLog
from bryony_service.audit.files import MAX_LINE_BYTES, AuditFile, CannotRun

MAX_PART_BYTES = 512 << 20
"""Of a part of the log. It waits on the disk, not in memory."""
MAX_EXPORT_BYTES = 256 << 30
ANSWER_SECONDS = 120
EXPORT_SECONDS = 6 * 3_600
SILENCE_SECONDS = 30
EVENTS_PAGE = 1_000

_IN_MEMORY = 4 << 20
_PROBLEM_BYTES = 4_096

T = TypeVar("T")


class Trouble(Exception):
    """The house has not answered as it should. That proves nothing against it, so the witness says so and tries again."""


class _Problem(Struct):
    code: str
    detail: str


class _Events(Struct):
    events: list[Raw]


class _Refusals(Struct):
    refused: list[dict[str, str]]


class HouseClient:
    def __init__(self, url: str, token: str, folder: Path, transport: httpx.BaseTransport | None = None) -> None:
        headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=SILENCE_SECONDS, transport=transport)
        self._folder = folder

    def close(self) -> None:
        self._http.close()

    @contextlib.contextmanager
    def log(self, after: int, wait: float, cosigned: bool) -> Iterator[AuditFile]:
        query = {"after": after, "wait": f"{wait:.3f}"} | ({"cosigned": "true"} if cosigned else {})
        with self._fetch("GET", "/log", MAX_PART_BYTES, params=query) as file, reading("its log"):
            yield AuditFile(file)

    def export(self, into: IO[bytes]) -> None:
        self._call("GET", "/export", into, MAX_EXPORT_BYTES, EXPORT_SECONDS)

    def round_events(self, round: str, after: int) -> list[bytes]:
        """The next page of a round's events, each to the byte."""
        query = {"round": round, "after": after, "limit": EVENTS_PAGE}
        return [bytes(event) for event in self._json(_Events, "GET", "/events", params=query).events]

    def hand_in_shares(self, shares: list[tuple[str, str, bytes]]) -> list[dict[str, str]]:
        """Gives the refusals."""
        body = {"shares": [{"table": table, "round": round, "share": share} for table, round, share in shares]}
        return self._json(_Refusals, "POST", "/shares", **_writing(body)).refused

    def hand_in_cosignature(self, note: str) -> None:
        self._json(Struct, "POST", "/cosignatures", **_writing({"checkpoint": note}))

    def _json(self, kind: type[T], method: str, path: str, **request: Any) -> T:
        with self._fetch(method, path, MAX_LINE_BYTES, **request) as file, reading(path):
            return msgspec.json.decode(file.read(), type=kind)

    @contextlib.contextmanager
    def _fetch(self, method: str, path: str, most: int, **request: Any) -> Iterator[IO[bytes]]:
        with tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self._folder)) as file:
            self._call(method, path, file, most, ANSWER_SECONDS, **request)
            file.seek(0)
            yield file

    def _call(self, method: str, path: str, into: IO[bytes], most: int, seconds: float, **request: Any) -> None:
        deadline, size, in_line = time.monotonic() + seconds, 0, 0
        try:
            with self._http.stream(method, path, **request) as response:
                if not response.is_success:
                    raise Trouble(_refusal(path, response))
                for chunk in response.iter_raw():
                    size += len(chunk)
                    in_line = len(chunk) - end if (end := chunk.rfind(b"\n") + 1) else in_line + len(chunk)
                    if in_line > MAX_LINE_BYTES:
                        raise Trouble(f"The house's answer to {path} has a line of over {MAX_LINE_BYTES:,} bytes.")
                    if size > most:
                        raise Trouble(f"The house's answer to {path} is longer than {most:,} bytes.")
                    if time.monotonic() > deadline:
                        raise Trouble(f"The house's answer to {path} took over {seconds:,} seconds.")
                    into.write(chunk)
        except httpx.HTTPError as error:
            raise Trouble(f"The house did not answer {path}: {str(error)[:200] or type(error).__name__}.") from None


@contextlib.contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except (CannotRun, UnreadableLog, msgspec.DecodeError, RecursionError) as error:
        raise Trouble(f"What the house sent for {what} cannot be read. {str(error)[:300]}") from None


def _writing(body: object) -> dict[str, Any]:
    # What a witness hands in can take effect only once, so a retry needs no key of its own.
    headers = {"Idempotency-Key": secrets.token_hex(16), "Content-Type": "application/json"}
    return {"content": msgspec.json.encode(body), "headers": headers}


def _refusal(path: str, response: httpx.Response) -> str:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return "The house refuses this witness's token. It was replaced, revoked or lost in a restore. Ask the owner."
    said = ""
    with contextlib.suppress(*UNREADABLE):
        problem = msgspec.json.decode(next(response.iter_raw(), b"")[:_PROBLEM_BYTES], type=_Problem)
        said = f" ({problem.code[:80]}): {problem.detail[:300].rstrip('.')}"
    return f"The house answered {path} with status {response.status_code}{said}."
