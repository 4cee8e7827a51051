import asyncio

import pytest
from litestar import Litestar

from bryony_service.web.api.static_files import CHUNK_BYTES, static_files


async def test_a_file_is_sent_again_only_if_it_has_changed(floor):
    address = f"{floor.url}/console/static/console.js"
    first = await floor.http.get(address)
    assert (first.headers["cache-control"], "javascript" in first.headers["content-type"]) == ("no-cache", True)
    assert (await floor.http.get(address, headers={"if-none-match": first.headers["etag"]})).status_code == 304
    assert (await floor.http.get(address, headers={"if-none-match": '"old"'})).content == first.content
    for nothing in ("", "table", "console.js/x", "%00", "x" * 300):
        assert (await floor.http.get(f"{floor.url}/console/static/{nothing}")).status_code == 404


async def test_a_connection_that_is_not_read_holds_one_piece_of_a_file(tmp_path):
    (tmp_path / "large.js").write_bytes(content := bytes(range(256)) * 4096)
    scope = {"type": "http", "method": "GET", "path": "/files/large.js", "query_string": b"", "headers": []}
    pieces, ended = [], asyncio.Event()

    async def receive():
        await ended.wait()
        return {"type": "http.disconnect"}

    async def send(message):
        pieces.append(message.get("body", b""))
        if "body" in message and not message.get("more_body"):
            ended.set()

    await Litestar([static_files("/files", tmp_path)], logging_config=None)(scope, receive, send)
    assert (b"".join(pieces), max(map(len, pieces))) == (content, CHUNK_BYTES)


@pytest.mark.parametrize("path", ["/console/static/vendor/htmx.min.js", "/docs/swagger-ui.css", "/openapi.json"])
async def test_a_file_is_gzipped_for_those_who_ask(floor, path):
    plain, packed = [
        await floor.http.get(floor.url + path, headers={"accept-encoding": asked}) for asked in ("identity", "br, gzip")
    ]
    assert (plain.headers.get("content-encoding"), packed.headers["content-encoding"]) == (None, "gzip")
    assert (packed.content, packed.headers["vary"]) == (plain.content, "Accept-Encoding")
    assert packed.num_bytes_downloaded < len(plain.content) / 2
