"""Members of staff, who join and sign in as they would."""

import base64
import contextlib
import hmac
from datetime import datetime

from bryony_service.base import clock
from tests.service.web.console.browsing import browsing

PASSWORD = "naïve horse battery"


def shown(secret, periods_ahead=0):
    """What an authenticator app shows, by RFC 6238."""
    period = int(datetime.fromisoformat(clock.now()).timestamp()) // 30 + periods_ahead
    mac = hmac.digest(base64.b32decode(secret.replace(" ", "")), period.to_bytes(8), "sha1")
    return f"{(int.from_bytes(mac[mac[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"


def accept(browser, invitation, password=PASSWORD, **fields):
    fields = {"secret": invitation, "new_password": password, "again": password} | fields
    return browser.submit("/console/join", "/console/join", **fields)


def by_password(browser, name, password=PASSWORD, **fields):
    return browser.submit("/console/sign-in/staff", "/console/sign-in/staff", name=name, password=password, **fields)


async def join(floor, name, role="cashier"):
    invited = await floor.owner.post("/staff", {"name": name, "role": role})
    async with browsing(floor) as browser:
        assert (await accept(browser, invited["invitation"])).status_code == 200
    return invited["id"]


@contextlib.asynccontextmanager
async def at_work(floor, name, **fields):
    async with browsing(floor) as browser:
        assert (await by_password(browser, name, **fields)).url.path == "/console/floor"
        yield browser
