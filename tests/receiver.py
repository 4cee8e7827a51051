"""A receiver of webhooks on loopback, which misbehaves as it is told to."""

import asyncio
import contextlib
import socket
from collections import deque

from standardwebhooks import Webhook

_OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Receiver:
    """`script` says how it meets its next requests. After that it does as `usually`."""

    def __init__(self, usually="take", host="127.0.0.1", port=0):
        self.script, self.usually = deque(), usually
        self.secret = self.redirect_to = None
        self.requests, self.taken, self.connections = [], [], 0
        self.at_once = self.most_at_once = 0
        self._writers = set()
        # Bound for as long as this lives, so that no other program gets the port while the receiver is down.
        self._host = host
        self._held = self._bind(port)
        self.port = self._held.getsockname()[1]
        self.origin = f"http://{host}:{self.port}"

    def _bind(self, port):
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        bound.bind((self._host, port))
        return bound

    async def start(self):
        self._server = await asyncio.start_server(self._serve, sock=self._bind(self.port))

    def stop(self):
        self._server.close()
        for writer in list(self._writers):
            writer.transport.abort()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        self.stop()
        self._held.close()

    async def _serve(self, reader, writer):
        self.connections += 1
        self._writers.add(writer)
        with contextlib.suppress(OSError, asyncio.IncompleteReadError), contextlib.closing(writer):
            while True:
                lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[1:-2]
                headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
                notice = Webhook(self.secret).verify(await reader.readexactly(int(headers["content-length"])), headers)
                self.at_once += 1
                self.most_at_once = max(self.most_at_once, self.at_once)
                await self._answer(self.script.popleft() if self.script else self.usually, notice, reader, writer)
        self._writers.discard(writer)

    async def _answer(self, how, notice, reader, writer):
        self.requests.append((how, notice["id"]))
        try:
            await (reader.read() if how == "hang" else asyncio.sleep(0.002))
        finally:
            self.at_once -= 1
        if how in ("take", "endless"):
            self.taken.append(notice)
        if how == "take":
            writer.write(_OK)
        elif how == "refuse":
            writer.write(b"HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n")
        elif how == "redirect":
            writer.write(f"HTTP/1.1 307 Go\r\nLocation: {self.redirect_to}\r\nContent-Length: 0\r\n\r\n".encode())
        elif how == "drop":
            writer.transport.abort()
        elif how.startswith("endless"):
            writer.write(b"HTTP/1.1 200 OK\r\n" + (b"\r\n" if how == "endless" else b""))
            while True:
                writer.write(b"X-More: and more\r\n" * 500)
                await writer.drain()
                await asyncio.sleep(0.001)
