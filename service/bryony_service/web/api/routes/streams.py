"""Following tables as server-sent events."""

from typing import Annotated, Any
from urllib.parse import urlencode

from litestar import Request, get
from litestar.types import ASGIApp
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.house.roles import EVERYONE
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.table import find_table
from bryony_domain.tables.view import viewer_for
from bryony_service.base.codes import VIEWER_WITHOUT_TABLE
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Position, Strict
from bryony_service.web.api import tickets
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import EVENT_STREAM, streamed
from bryony_service.web.api.streaming import Stream
from bryony_service.writer.feed import EVERY_TABLE


class StreamQuery(Strict, frozen=True):
    after: Position | None = None
    """Start after this position. It is for a new EventSource, which cannot send `Last-Event-ID`."""
    compact: bool = False
    """One `CompactView` for each command: what a spectator sees, and what differs for each of the caller's players."""
    ticket: Annotated[str, Meta(max_length=200)] | None = None


class TableStreamQuery(StreamQuery, frozen=True):
    viewer: Id | None = field(name="as", default=None)


@usecase(by=EVERYONE)
async def stream_table(call: Call, table: str, query: TableStreamQuery) -> Stream:
    """The table's view after each command at it. It starts with the current view, or after `Last-Event-ID`."""

    def look(books: Books) -> str | None:
        return viewer_for(books, call.actor, find_table(books, table), query.viewer)

    viewer = await call.read(look)
    return Stream(call, table, lambda _: [viewer], query.after, query.compact)


@usecase(by=EVERYONE)
async def stream_house(call: Call, query: StreamQuery) -> Stream:
    """The views of all of the caller's tables, on one connection.

    A player follows the tables that they sit at, and staff every table, as spectators. A client gets each table's view
    once for every player at it, and tells them apart by `as`. All but the last of those have the position before as
    their id, so that resuming from among them gives them all again.
    """
    actor, after, compact = call.actor, query.after, query.compact
    if actor.player is not None:
        return Stream(
            call, actor.player, lambda snapshot: [p for p in snapshot.players if p == actor.player], after, compact
        )
    if actor.role == "client":
        return Stream(call, EVERY_TABLE, lambda snapshot: snapshot.players or [None], after, compact)
    return Stream(call, EVERY_TABLE, lambda _: [None], after, compact)


class TicketQuery(Strict, frozen=True):
    table: Id | None = None
    """Left out, the ticket is for the stream of all of the caller's tables."""
    viewer: Id | None = field(name="as", default=None)


class StreamTicket(Struct):
    ticket: str
    expires: str
    """Until then it opens the stream, any number of times. A stream that is open lasts as long as the token does."""
    path: str
    """The stream's path and query, with the ticket in it."""


@usecase(by=EVERYONE)
async def get_stream_ticket(call: Call, query: TicketQuery) -> StreamTicket:
    """A ticket that opens one stream in place of the caller's token, for a browser's EventSource."""
    table, viewer = query.table, query.viewer
    if table is not None:
        await call.read(lambda books: viewer_for(books, call.actor, find_table(books, table), viewer))
    elif viewer is not None:
        raise VIEWER_WITHOUT_TABLE("Give `as` only with the `table` at which to look.", field="as")
    path = f"/v1/houses/{call.house.name}" + (f"/tables/{table}/stream" if table else "/stream")
    ticket, expires = tickets.issue(call.house, call.actor.id, path, viewer)
    return StreamTicket(ticket, expires, f"{path}?{urlencode(({'as': viewer} if viewer else {}) | {'ticket': ticket})}")


async def as_events(request: Request[Any, Any, Any], call: Given[Call], arguments: Given[dict[str, Any]]) -> ASGIApp:
    # The header wins: a browser that reconnects by itself sends the old address with a newer `Last-Event-ID`.
    if sent := request.headers.get("last-event-id"):
        if not (sent.isascii() and sent.isdigit()) or len(sent) > 16:
            raise INVALID_REQUEST("`Last-Event-ID` must be the position that a message gave as its id.")
        arguments["query"] = replace(arguments["query"], after=int(sent))
    stream: Stream = await request.route_handler.opt["usecase"](call, **arguments)
    return streamed(EVENT_STREAM, stream.messages(), {"x-accel-buffering": "no"})


router = house_router(
    get("/tables/{table:str}/stream", usecase=stream_table, by_ticket=True, media_types=[EVENT_STREAM])(as_events),
    get("/stream", usecase=stream_house, by_ticket=True, media_types=[EVENT_STREAM])(as_events),
    get("/stream-ticket", usecase=get_stream_ticket, refusals=[422])(as_json),
)
