"""A connection that fails in the two ways that a client must get over."""

import asyncio
import contextlib
import re
from urllib.parse import urlsplit


class BadLine:
    """A proxy. It loses the answer to the first move, once that is made, and breaks the first stream after one message."""

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._tasks = set()
        self.faults_left = {b"/moves ", b"/stream?"}

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader, writer):
        self._tasks.add(asyncio.create_task(self._carry(reader, writer)))

    async def _carry(self, from_client, to_client):
        from_house, to_house = await asyncio.open_connection("127.0.0.1", self._port)
        due = set()

        async def ask():
            with contextlib.closing(to_house), contextlib.suppress(ConnectionError):
                while sent := await from_client.read(65536):
                    due.update(fault for fault in self.faults_left if fault in sent.partition(b"\n")[0])
                    self.faults_left -= due
                    to_house.write(sent)

        self._tasks.add(asyncio.create_task(ask()))
        with contextlib.closing(to_client), contextlib.closing(to_house):
            while (answer := await from_house.read(65536)) and b"/moves " not in due:
                first = re.match(rb".*?\ndata: [^\n]*\n\n", answer, re.DOTALL) if due else None
                to_client.write(first[0] if first else answer)
                if first:
                    break
