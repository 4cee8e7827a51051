"""A bad network between a browser and the house: a loopback proxy that drops answers, silences streams and goes down."""

import asyncio
import contextlib
import re
from urllib.parse import urlsplit

from tests.browser.visitor import VENUE
from tests.relay import until_either_ends

_REQUEST_LINE = re.compile(rb"[A-Z]+ /\S* HTTP/1\.1\r\n")


class Proxy:
    def __init__(self, url):
        self._far = urlsplit(url)
        self._lines = {}
        """Each connection's task, with the head of its latest request."""
        self._silent = set()
        self._trap = None
        self.down = False
        self.requests = []
        """The head of each request that reached the house."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.url = f"http://{VENUE}:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        lines = list(self._lines)
        self.go_down()
        await asyncio.gather(*lines, return_exceptions=True)

    def drop_answer(self, request):
        """The next request whose first line matches reaches the house. Its answer is lost, and the network goes down.

        It must, or the browser would send the request again by itself. The future is done when that has happened.
        """
        self._trap = re.compile(request), asyncio.Future()
        return self._trap[1]

    def go_down(self):
        self.down = True
        for line in self._lines:
            line.cancel()

    def come_back(self):
        self.down = False

    def silence_streams(self):
        """The streams that are open stay open, and carry nothing more."""
        streams = {line for line, head in self._lines.items() if re.match(r"GET \S*/stream\b", head)}
        assert streams
        self._silent |= streams

    async def _carry(self, from_browser, to_browser):
        line = asyncio.current_task()
        self._lines[line] = ""

        async def up():
            while data := await from_browser.read(1 << 16):
                if _REQUEST_LINE.match(data):
                    self._lines[line] = data.partition(b"\r\n\r\n")[0].decode()
                    self.requests.append(self._lines[line])
                to_house.write(data)

        async def down():
            while data := await from_house.read(1 << 16):
                if self._trap and self._trap[0].match(self._lines[line]):
                    self._trap[1].set_result(None)
                    self._trap = None
                    self.go_down()
                    return
                if line not in self._silent:
                    to_browser.write(data)

        with contextlib.ExitStack() as stack, contextlib.suppress(OSError, asyncio.CancelledError):
            stack.callback(self._lines.pop, line)
            stack.callback(to_browser.transport.abort)
            if self.down:
                return
            from_house, to_house = await asyncio.open_connection(self._far.hostname, self._far.port)
            stack.callback(to_house.close)
            await until_either_ends(up(), down())
