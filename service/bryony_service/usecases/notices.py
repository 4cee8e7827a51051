"""Notices: what has happened that a front end should hear of, as a feed or by webhook."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.core.times import stamp
from bryony_domain.house.roles import AUDITORS, CLIENTS, OWNERS
from bryony_domain.house.webhooks import WebhookAdded, WebhookRemoved, find_webhook
from bryony_service.base.answers import Answer
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done
from bryony_service.node.raising import raise_notices
from bryony_service.postgres.database import Connection
from bryony_service.reports.notices import FOR_CLIENTS, TYPES, Notice, NoticeType, Place, notices_after
from bryony_service.store import webhooks
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import NOTICE_ID, Limit, Strict
from bryony_service.usecases.reporting import catch_up
from bryony_service.webhooks import sending
from bryony_service.writer.orders import Decider

NoticeId = Annotated[str, Meta(pattern=NOTICE_ID)]
Url = Annotated[str, Meta(max_length=2_000)]


class NoticeQuery(Strict, frozen=True):
    after: NoticeId = "0"
    """The id of the last notice that you read, or a position."""
    limit: Limit = 100


class Notices(Struct):
    position: int
    """The size of the log. To hear only of what happens from now on, give it as `after`."""
    notices: list[Notice]


@usecase(by=AUDITORS | CLIENTS)
async def list_notices(call: Call, query: NoticeQuery) -> Notices:
    """Results, changes of balance at the cage, bars, exclusions, erasures and decided approvals, oldest first.

    Staff also get alerts, exceptions and the closes of days.
    """
    if not (client := call.actor.role in CLIENTS):
        await catch_up(call, None)
        await raise_notices(call.house)
    size, types = await call.log_size(), FOR_CLIENTS if client else TYPES
    found = await call.house.query(notices_after, Place.of(query.after), size, types, query.limit, client)
    return Notices(size, found)


class WebhookRequest(Strict, frozen=True):
    url: Url
    types: Annotated[tuple[NoticeType, ...], Meta(min_length=1, max_length=100)] | None = None
    """By default, all."""


class AddedWebhook(Struct, omit_defaults=True):
    position: int
    id: str
    secret: str | None = None
    """What its notices are signed with. It is never stored, and only a repeat of this request gives it again."""


@usecase(by=OWNERS)
async def add_webhook(call: Call, body: WebhookRequest) -> Answer[AddedWebhook]:
    """Have every notice from now on sent to a `url`, at an origin that the operator lists."""
    house, id = call.house, new_id("whk")
    types = tuple(type for type in TYPES if type in (body.types or TYPES))

    def work(decider: Decider) -> AddedWebhook:
        sending.require_listed(body.url, call.node.webhook_origins)
        decider.decide(id, WebhookAdded(types))
        return AddedWebhook(decider.position, id)

    async def store(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        origin = sending.require_listed(body.url, call.node.webhook_origins)
        await webhooks.insert(connection, house.name, id, body.url, origin, types, Place(events[0].position).id)

    answer = await call.submit(work, after=store)
    added = answer.read(AddedWebhook)
    return answer.saying(AddedWebhook(added.position, added.id, sending.secret_of(house.keys, added.id, body.url)))


class WebhookEntry(Struct):
    id: str
    url: str
    types: list[str]
    listed: bool
    """Whether this node's operator still lists its origin."""
    after: str
    """It has taken every notice of its types up to this one."""
    delivered_at: str | None
    failures: int
    """In a row. While there are any, it is behind."""
    failed_at: str | None
    failure: str | None
    """Why the last attempt that failed did so."""
    retry_at: str | None


class Webhooks(Struct):
    webhooks: list[WebhookEntry]


@usecase(by=OWNERS)
async def list_webhooks(call: Call) -> Webhooks:
    """The webhooks, and how their deliveries stand."""

    def when(at: datetime | None) -> str | None:
        return stamp(at) if at else None

    found = await call.house.query(webhooks.of_house)
    return Webhooks(
        [
            WebhookEntry(
                id=row.id,
                url=row.url,
                types=row.types,
                listed=sending.origin_of(row.url) in call.node.webhook_origins,
                after=row.after,
                delivered_at=when(row.delivered_at),
                failures=row.failures,
                failed_at=when(row.failed_at),
                failure=row.failure,
                retry_at=when(row.leased_until) if row.failures else None,
            )
            for row in found
        ]
    )


class RetryRequest(Strict, frozen=True):
    after: NoticeId | None = None
    """Go back, and send again all that follows this notice or position."""


@usecase(by=OWNERS)
async def retry_webhook(call: Call, webhook: str, body: RetryRequest) -> Answer[Done]:
    """Try a failing webhook again now."""

    def work(decider: Decider) -> Done:
        find_webhook(decider.books, webhook)
        return Done(decider.position)

    async def hurry(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await webhooks.hurry(connection, call.house.name, webhook, body.after and Place.of(body.after).id)

    return await call.submit(work, after=hurry)


@usecase(by=OWNERS)
async def remove_webhook(call: Call, webhook: str) -> Answer[Done]:
    """Send nothing more to a webhook."""

    async def delete(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await webhooks.delete(connection, call.house.name, webhook)

    return await call.command(webhook, WebhookRemoved(), after=delete)
