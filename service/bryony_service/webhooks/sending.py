"""Where a notice may go, and one attempt to get it there."""

import asyncio
import contextlib
import hmac
import re
from base64 import b64encode
from collections.abc import Collection
from datetime import UTC, datetime

import httpx
import msgspec
from standardwebhooks import Webhook

from bryony_domain.ledger.refusals import Invalid
from bryony_service.base.installation import HouseKeys
from bryony_service.reports.notices import Notice

ORIGIN_NOT_LISTED = Invalid.declare(
    "origin_not_listed", "The operator has not listed the `url` with `--webhook-origin`."
)

ANSWER_SECONDS = 10
_BODY_SECONDS = 0.1
_BODY_BYTES = 16 * 1024

# Nothing that parsers disagree about, such as a user before the host, a backslash or a space.
_is_plain = re.compile(
    r"https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?([/?][!\"$-\[\]-~]*)?", re.I | re.A
).fullmatch


def origin_of(url: str) -> str | None:
    """As the client that sends to it reads it."""
    with contextlib.suppress(httpx.InvalidURL):
        if _is_plain(url):
            return f"{(read := httpx.URL(url)).scheme}://{read.netloc.decode()}"
    return None


def require_listed(url: str, origins: Collection[str]) -> str:
    """Gives its origin."""
    origin = origin_of(url)
    if origin is None or origin not in origins:
        listed = f"These are listed: {', '.join(origins)}." if origins else "None is listed."
        raise ORIGIN_NOT_LISTED(
            f"`url` must be a plain address at an origin that the operator lists with --webhook-origin. {listed}",
            field="url",
        )
    return origin


def secret_of(keys: HouseKeys, webhook: str, url: str) -> str:
    """It is derived, so the database holds none, and a `url` that is changed there gets no true signature."""
    return "whsec_" + b64encode(hmac.digest(keys.token, f"webhook\n{webhook}\n{url}".encode(), "sha256")).decode()


def new_client() -> httpx.AsyncClient:
    """It follows no redirect, and takes no proxy or credentials from the environment."""
    transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None))
    return httpx.AsyncClient(transport=transport, trust_env=False, timeout=None, headers={"user-agent": "Bryony"})


async def send(client: httpx.AsyncClient, url: str, secret: str, notice: Notice, seconds: float) -> str | None:
    """Gives the reason if it was not taken. That never quotes the receiver."""
    body, now = msgspec.json.encode(notice).decode(), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": notice.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(notice.id, now, body),
    }
    try:
        async with asyncio.timeout(seconds):
            response = await client.send(
                httpx.Request("POST", url, headers=headers | dict(client.headers), content=body), stream=True
            )
    except TimeoutError:
        return f"No answer came in {ANSWER_SECONDS} seconds."
    except httpx.ConnectError:
        return "No connection could be made."
    except httpx.HTTPError:
        return "The connection broke, or the answer was not HTTP."
    client.cookies.clear()
    await _discard_body(response)
    if response.is_success:
        return None
    return f"It answered {response.status_code}{', and redirects are not followed' if response.is_redirect else ''}."


async def _discard_body(response: httpx.Response) -> None:
    """The status decides. A short body is read only so that the connection can serve again."""
    with contextlib.suppress(TimeoutError, httpx.HTTPError):
        async with contextlib.aclosing(response), asyncio.timeout(_BODY_SECONDS):
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > _BODY_BYTES:
                    break
