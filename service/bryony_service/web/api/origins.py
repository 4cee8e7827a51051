"""CORS: letting pages at listed origins call the API."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from litestar.config.cors import CORSConfig

_USUAL_PORTS = {"http": 80, "https": 443}

_is_origin = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?/?").fullmatch


def as_browsers_write(origin: str) -> str:
    """In small letters, with no final slash and no usual port. Raises ValueError for what is not an origin."""
    if not _is_origin(origin.lower()):
        raise ValueError(f"{origin!r} is not an origin. Give a scheme, a host in ASCII and perhaps a port, and no more")
    parts = urlsplit(origin.lower())
    host = parts.netloc if parts.port is None else parts.netloc.rpartition(":")[0]
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def cors_config(origins: Collection[str]) -> CORSConfig:
    return CORSConfig(
        allow_origins=list(origins),
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["authorization", "content-type", "idempotency-key", "last-event-id", "x-request-id"],
        expose_headers=["bryony-position", "content-disposition", "idempotent-replayed", "retry-after", "x-request-id"],
        max_age=7200,
    )
