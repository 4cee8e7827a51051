"""Connecting by a URL as libpq's users write it.

asyncpg takes any option that it does not know for one of the server's settings, and quotes a URL that it cannot read.
"""

import re
import socket
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg

_HOST = r"(\[[^\]@]+\]|[^\[\]:,@]*)(:[0-9]*)?"
_NETLOC = re.compile(rf"([^@]*@)?{_HOST}(,{_HOST})*")

# Where a system lacks one, libpq passes it over too.
_TCP_OPTIONS = {
    "keepalives_idle": getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)),
    "keepalives_interval": getattr(socket, "TCP_KEEPINTVL", None),
    "keepalives_count": getattr(socket, "TCP_KEEPCNT", None),
    "tcp_user_timeout": getattr(socket, "TCP_USER_TIMEOUT", None),
}
_NUMBERS = ("connect_timeout", "keepalives", *_TCP_OPTIONS)
_UNAVAILABLE = ("channel_binding", "gssencmode")


class DatabaseUrl:
    """Raises `ValueError`, with no part of the URL in it."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            options = dict(parse_qsl(parts.query, strict_parsing=True))
        except ValueError:
            raise _unreadable() from None
        # An unescaped / ? or # ends the password early, and leaves the rest of it with the @ that follows.
        if parts.scheme not in ("postgresql", "postgres") or not _NETLOC.fullmatch(parts.netloc):
            raise _unreadable()
        if "@" in "".join((parts.path, parts.fragment, *options)):
            raise _unreadable()
        self._numbers = {name: _number(name, options.pop(name)) for name in _NUMBERS if name in options}
        for name in _UNAVAILABLE:
            if options.pop(name, None) == "require":
                raise ValueError(f"Bryony cannot offer {name}=require; use sslmode=verify-full instead")
        self._target = options.get("target_session_attrs")
        self._several_hosts = "," in (parts.netloc.rpartition("@")[2] or options.get("host", ""))
        self._dsn = f"{parts.scheme}://{parts.netloc}{parts.path}?{urlencode(options)}"

    async def connect(
        self, timeout: float, primary: bool = False, **options: Any
    ) -> "asyncpg.Connection[asyncpg.Record]":
        """A standby may be behind. It will do only if the URL asks for one or names nothing else, and never for `primary`."""
        if (primary and self._target != "read-write") or (self._several_hosts and not self._target):
            options["target_session_attrs"] = "primary"
        connection: asyncpg.Connection[asyncpg.Record] = await asyncpg.connect(
            self._dsn, timeout=self._numbers.get("connect_timeout") or timeout, **options
        )
        try:
            self._keep_alive(connection._transport.get_extra_info("socket"))  # type: ignore[attr-defined]
        except BaseException:
            connection.terminate()
            raise
        return connection

    def _keep_alive(self, own: socket.socket | None) -> None:
        if own is not None and own.family != socket.AF_UNIX and self._numbers.get("keepalives", 1):
            own.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, option in _TCP_OPTIONS.items():
                if option is not None and (value := self._numbers.get(name)):
                    own.setsockopt(socket.IPPROTO_TCP, option, value)


def _number(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError(f"{name} in the URL must be a whole number")
    return int(text)


def _unreadable() -> ValueError:
    return ValueError(
        "the URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE. Write / ? # @ [ ] in a "
        "name or password as %2F %3F %23 %40 %5B %5D, or give the password in PGPASSWORD"
    )
