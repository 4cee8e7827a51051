"""What one connection may cost. uvicorn alone would read a head of any length, and wait for a client for ever."""

import asyncio
from collections.abc import Hashable, Iterable
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import rejected
from bryony_service.base.codes import HEADERS_TOO_LARGE, REQUEST_TIMEOUT, TOO_MANY_CONNECTIONS

MAX_CONNECTIONS = 20_000
MAX_HEAD = 64 * 1024
MAX_PIPELINED = 256
STALL_SECONDS = 60
BODY_PER_STALL = 64 * 1024
"""A body that takes longer than `STALL_SECONDS` over this many bytes has stalled."""
SWEEP_SECONDS = 5

_PIECE = 8 * 1024


class _Joining:
    """The transport of one answer. It keeps the head back for the body, where uvicorn would wake the client for each."""

    __slots__ = ("_head", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is not None:
            self._transport.write(self._head + data)
            self._head = b""
        elif data.startswith(b"HTTP/1.1 100 "):
            self._transport.write(data)
        else:
            self._head = data

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    _unused = 0
    """The bytes that have come since the last that completed a head or added to a body."""
    _body = 0
    _deaf = False
    _idle = False
    """Whether nothing has come since the last answer."""
    _awaited: Hashable = None
    _sweeps = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            self._refuse(
                TOO_MANY_CONNECTIONS(f"This node holds at most {MAX_CONNECTIONS} connections.", limit=MAX_CONNECTIONS)
            )

    def on_headers_complete(self) -> None:
        HttpToolsProtocol.on_headers_complete(self)
        if self.scope["method"] != "HEAD" and not self.parser.should_upgrade():
            self.cycle.transport = _Joining(self.transport)  # type: ignore[assignment]

    def on_response_complete(self) -> None:
        if self.pipeline or self.transport.is_closing():
            HttpToolsProtocol.on_response_complete(self)
        else:  # The same, but for a timer, whose work the sweep does.
            self.flow.resume_reading()
            self._idle = True

    def data_received(self, data: bytes) -> None:
        self._idle = False
        if len(data) > _PIECE:
            for start in range(0, len(data), _PIECE):
                if not self.transport.is_closing():
                    self.data_received(data[start : start + _PIECE])
        elif not self._deaf:
            cycle = self.cycle
            held = len(cycle.body) if cycle else 0
            try:
                HttpToolsProtocol.data_received(self, data)
            except httptools.HttpParserUpgrade as upgrade:
                self._decline_upgrade(data[upgrade.args[0] :])
                return
            if self.cycle is not cycle:
                self._unused = 0
                if len(self.pipeline) > MAX_PIPELINED:
                    self.transport.abort()
            elif cycle and len(cycle.body) > held:
                self._unused = 0
                self._body += len(data)
            else:
                self._unused += len(data)
                if self._unused > MAX_HEAD:
                    self._stop_reading()

    def _should_upgrade(self) -> bool:
        return True  # So that uvicorn starts nothing for such a request, and calls the next method.

    def handle_websocket_upgrade(self) -> None:
        raise  # The parser's exception, which says where the head ended.

    def _decline_upgrade(self, rest: bytes) -> None:
        """Read the request again without `Upgrade`. The parser takes all that follows it for another protocol's."""
        if self.scope["method"] == "CONNECT":
            self.send_400_response("This is not a proxy.")
            return
        line = f"{self.scope['method']} %b HTTP/{self.scope['http_version']}\r\n".encode() % self.url
        headers = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser, self._unused = httptools.HttpRequestParser(self), 0
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn's own.
        self.data_received(b"".join([line, *headers, b"\r\n", rest]))

    def sweep(self) -> None:
        """Hang up if the client has been awaited for the same thing for too long."""
        awaited = self._awaiting()
        self._sweeps = self._sweeps + 1 if awaited is not None and awaited == self._awaited else 0
        self._awaited = awaited
        idle = self._idle and not self.transport.get_write_buffer_size()
        if self._sweeps * SWEEP_SECONDS < (self.timeout_keep_alive if idle else STALL_SECONDS):
            return
        if idle:
            self.transport.close()
        elif self._may_answer() and not self._deaf and not self.transport.get_write_buffer_size():
            self._refuse(REQUEST_TIMEOUT(f"The request made no headway for {STALL_SECONDS} seconds."))
        else:
            self.transport.abort()

    def _awaiting(self) -> Hashable:
        cycle = self.cycle
        if unsent := self.transport.get_write_buffer_size():
            return "reading", cycle, unsent
        if cycle is None or cycle.response_complete:
            return "request" if self._idle else "head", cycle
        if cycle.more_body and not self.flow.read_paused:
            return "body", cycle, self._body // BODY_PER_STALL
        return None

    def _may_answer(self) -> bool:
        """Whether a request has begun, and nothing has been or will be said to it or to one before it."""
        cycle = self.cycle
        if cycle is None or cycle.scope is not self.scope:
            return self.scope is not None and (cycle is None or cycle.response_complete)
        return not cycle.response_started and not self.pipeline

    def _stop_reading(self) -> None:
        if self.transport.is_closing():
            return
        if self._may_answer():
            self._refuse(
                HEADERS_TOO_LARGE(f"A request's line and headers must be at most {MAX_HEAD} bytes.", limit=MAX_HEAD)
            )
        elif self.cycle.response_complete:
            # The rest of a body that was refused unread. Most clients look for the answer only once it is all sent.
            self._deaf = True
            self.transport.write_eof()
        else:
            self.transport.abort()

    def _refuse(self, rejection: Rejection) -> None:
        answer = rejected(rejection)
        status, body = answer.status, answer.body
        head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/problem+json\r\n"
        head += f"content-length: {len(body)}\r\nconnection: close\r\n" + "retry-after: 1\r\n" * (status == 503)
        self._deaf = True
        if self.cycle and not self.cycle.response_complete:
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        self.transport.write(f"{head}\r\n".encode() + body)
        self.transport.write_eof()
        # Closing while bytes still arrive resets the connection, and the client may lose the answer with it.
        self.loop.call_later(1, self.transport.abort)


async def drop_the_stalled(connections: Iterable[object]) -> None:
    """A sweep costs a request nothing, where a timer for each would."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        for connection in list(connections):
            if isinstance(connection, Connection):
                connection.sweep()
