"""The console as a browser with no scripts would use it."""

import contextlib
import html
import re

import httpx

from tests.floor import NO_TLS

FOR_PROGRAMS = re.compile(
    r"\b(ply|tbl|tok|wit|rnd|apr)_\w|Expected `?(int|str)|\$\.\w|\dT\d\d:\d\d:\d\d|`|\b[a-z]+_[a-z_]+\b"
)
"""Ids, a decoder's messages, stamps and the names of fields."""


def hidden_fields(page, action):
    """Those of the first form on a page whose action starts so."""
    form = re.search(rf'<form method="post" action="{re.escape(action)}["?].*?</form>', page.text, re.DOTALL)
    assert form, f"{page.url} has no form for {action}"
    fields = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form[0])
    return {name: html.unescape(value) for name, value in fields}


def as_filled_in(page, action):
    """The same, with each tracked field left as the page shows it."""
    hidden = hidden_fields(page, action)
    return hidden | {name.removeprefix("was."): value for name, value in hidden.items() if name.startswith("was.")}


def words(page):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())


class Browser(httpx.AsyncClient):
    async def submit(self, at, action, **fields):
        return await self.post(action, data=as_filled_in(await self.get(at), action) | fields)

    async def sign_in(self, secret, **fields):
        return await self.submit("/console/sign-in", "/console/sign-in", secret=secret, **fields)

    async def read(self, path, **params):
        page = await self.get(path, params=params or None)
        assert (page.status_code, page.url.path) == (200, path), words(page)
        return words(page)


@contextlib.asynccontextmanager
async def browsing(floor, caller=None):
    async with Browser(
        base_url=floor.url, follow_redirects=True, verify=NO_TLS, trust_env=False, timeout=60
    ) as browser:
        if caller:
            await browser.sign_in(caller.token)
        yield browser
