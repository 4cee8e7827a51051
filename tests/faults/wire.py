"""The wire between a node and PostgreSQL: a loopback proxy that knows a commit when it sees one."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from tests.relay import until_either_ends

_EVENT = b'{"position":'
_COMMIT = b"Q\x00\x00\x00\x0bCOMMIT\x00"
_READY = b"Z\x00\x00\x00\x05"
LATE_SECONDS = 0.3


class Wire:
    def __init__(self, url):
        self._far = urlsplit(url)
        self._lines = set()
        self._trap = None
        self.open = asyncio.Event()
        """Clear it and nothing passes, though nothing is refused either."""
        self.open.set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        port = self._server.sockets[0].getsockname()[1]
        login = self._far.netloc.rpartition("@")[0]
        # Without TLS, since it must read what passes.
        self.url = self._far._replace(netloc=f"{login}@127.0.0.1:{port}", query="sslmode=disable").geturl()
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self.cut()

    async def cut(self):
        lines = list(self._lines)
        for line in lines:
            line.cancel()
        await asyncio.gather(*lines, return_exceptions=True)

    async def at(self, moment, act=None, in_transaction=None):
        """Wait for a moment, and `act` in it. With no `act`, the connection is cut instead.

        before  A commit has left the node, and never arrives.
        late    The same, but it arrives after the node has seen its connection close.
        after   A commit has been made, and the node never hears.
        locked  The node is writing events in a transaction, so it holds the head's lock.

        A commit is one statement, or the end of a transaction. `in_transaction` chooses one of the two.
        """
        sprung = asyncio.Future()
        self._trap = {(moment, kind) for kind in (False, True) if in_transaction in (None, kind)}, act, sprung
        try:
            await sprung
        finally:
            self._trap = None

    def _cuts(self, moment, in_transaction):
        if self._trap is None or (moment, in_transaction) not in self._trap[0] or self._trap[2].done():
            return False
        _, act, sprung = self._trap
        sprung.set_result(None)
        if act:
            act()
        return act is None

    async def _carry(self, from_node, to_node):
        self._lines.add(line := asyncio.current_task())
        in_transaction = written = committing = False

        async def up():
            nonlocal written, committing
            while data := await from_node.read(1 << 20):
                await self.open.wait()
                written |= _EVENT in data
                if written and in_transaction and self._cuts("locked", True):
                    return
                # Outside a transaction, the statement that carries the events is the commit.
                if written and (_COMMIT in data or not in_transaction):
                    written, committing = False, True
                    if self._cuts("before", in_transaction):
                        return
                    if self._cuts("late", in_transaction):
                        to_node.transport.abort()
                        await asyncio.sleep(LATE_SECONDS)
                        to_server.write(data)
                        await asyncio.sleep(LATE_SECONDS)
                        return
                to_server.write(data)

        async def down():
            nonlocal in_transaction, committing
            while data := await from_server.read(1 << 20):
                await self.open.wait()
                if data[-6:-1] == _READY:
                    if committing and self._cuts("after", in_transaction):
                        return
                    in_transaction, committing = data[-1:] != b"I", False
                to_node.write(data)

        with contextlib.ExitStack() as stack, contextlib.suppress(OSError, asyncio.CancelledError):
            stack.callback(self._lines.discard, line)
            stack.callback(to_node.close)
            from_server, to_server = await asyncio.open_connection(self._far.hostname, self._far.port)
            stack.callback(to_server.close)
            await until_either_ends(up(), down())
