"""Following tables as server-sent events."""

from bryony_domain.books import Books
from bryony_domain.house.roles import EVERYONE
from bryony_domain.refusals import Malformed
from bryony_domain.tables.table import find_table
from bryony_domain.tables.view import TableView, viewer_for
from bryony_service.api.call import Call
from bryony_service.api.operations import route
from bryony_service.api.replies import Flow
from bryony_service.api.routes.tables import As
from bryony_service.api.streaming import MEDIA_TYPE, Stream
from bryony_service.store.feed import EVERY_TABLE


@route("GET", "/tables/{table}/stream", by=EVERYONE, media_types=(MEDIA_TYPE,))
async def stream_table(call: Call, table: str, query: As) -> Flow[TableView]:
    """The table's view after each command at it. It starts with the current view, or after `Last-Event-ID`."""

    def look(books: Books) -> str | None:
        return viewer_for(call.actor, find_table(books, table), query.viewer)

    viewer = await call.read(look)
    return Stream(call, table, lambda _: [viewer], _last_event_id(call)).flow()


@route("GET", "/stream", by=EVERYONE, media_types=(MEDIA_TYPE,))
async def stream_house(call: Call) -> Flow[TableView]:
    """The same for all of the caller's tables, on one connection.

    A player follows the tables that they sit at, and staff every table, as spectators. A client gets each table's view
    once for every player at it, under the same id, and tells them apart by `as`.
    """
    actor, after = call.actor, _last_event_id(call)
    if actor.player is not None:
        return Stream(call, actor.player, lambda scene: [p for p in scene.players if p == actor.player], after).flow()
    if actor.role == "client":
        return Stream(call, EVERY_TABLE, lambda scene: scene.players or [None], after).flow()
    return Stream(call, EVERY_TABLE, lambda _: [None], after).flow()


def _last_event_id(call: Call) -> int | None:
    sent = call.headers.get(b"last-event-id")
    if not sent:
        return None
    if not sent.isdigit() or len(sent) > 16:
        raise Malformed("invalid_request", "`Last-Event-ID` must be the position that a message gave as its id.")
    return int(sent)
