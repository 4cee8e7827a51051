"""The files under static/, served from memory."""

import gzip
from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from pathlib import Path

from bryony_service.web.console.calls import Refused
from bryony_service.web.console.visit import Reply

FOLDER = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".css": b"text/css; charset=utf-8",
    ".js": b"text/javascript; charset=utf-8",
    ".svg": b"image/svg+xml",
    ".txt": b"text/plain; charset=utf-8",
    ".woff2": b"font/woff2",
}


def asset(name: str, asked: Mapping[bytes, bytes]) -> Reply:
    if name not in _names():
        raise Refused(404, "not_found", "The console has no such file.")
    plain, packed, tag = _read(name)
    # Asked for again each time, so that an upgrade never leaves a new page with an old script. Fonts do not change.
    lifetime = b"max-age=604800" if name.endswith(".woff2") else b"no-cache"
    headers = {b"etag": tag, b"cache-control": lifetime, b"vary": b"accept-encoding"}
    if asked.get(b"if-none-match") == tag:
        return Reply(304, headers=headers)
    headers[b"content-type"] = MEDIA_TYPES[Path(name).suffix]
    if len(packed) < len(plain) and b"gzip" in asked.get(b"accept-encoding", b""):
        return Reply(200, packed, headers | {b"content-encoding": b"gzip"})
    return Reply(200, plain, headers)


@cache
def _names() -> frozenset[str]:
    return frozenset(path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*") if path.suffix in MEDIA_TYPES)


@cache
def _read(name: str) -> tuple[bytes, bytes, bytes]:
    plain = (FOLDER / name).read_bytes()
    return plain, gzip.compress(plain, mtime=0), b'W/"%b"' % blake2b(plain, digest_size=8).hexdigest().encode()
