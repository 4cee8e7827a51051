"""A bare HTTP connection. httpx would take more of the machine than the nodes that are being tried."""

import asyncio
import json

BROKEN = (OSError, EOFError)


class Line:
    def __init__(self, port):
        self._port = port
        self._writer = None

    async def send(self, method, path, token, key=None, body=None):
        """The status and body of the answer. If there is none, one of `BROKEN` is raised."""
        content = b"" if body is None else json.dumps(body).encode()
        head = f"{method} /v1/houses/main{path} HTTP/1.1\r\nHost: faults\r\nAuthorization: Bearer {token}\r\n"
        head += f"Idempotency-Key: {key}\r\nContent-Length: {len(content)}\r\n" if key else ""
        try:
            if self._writer is None:
                self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
            self._writer.write(f"{head}\r\n".encode() + content)
            answer = await self._reader.readuntil(b"\r\n\r\n")
            length = int(answer.partition(b"content-length: ")[2].split()[0])
            return int(answer[9:12]), await self._reader.readexactly(length)
        except BaseException:
            self.close()
            raise

    def close(self):
        if self._writer:
            self._writer.close()
            self._writer = None
