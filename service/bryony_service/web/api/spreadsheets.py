"""Answers as CSV."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import date
from inspect import isawaitable
from typing import Any, TypeVar

import msgspec
from litestar import Response, get
from litestar.handlers import HTTPRouteHandler

from bryony_domain.audit.statements import Movement, itemise
from bryony_domain.core.events import Event
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.usecases.call import Call, UseCase
from bryony_service.usecases.statements import Statement
from bryony_service.web.api.handlers import Given
from bryony_service.web.api.replies import CSV, attachment, document, download, json_response

T = TypeVar("T")


def json_or_csv(
    path: str,
    usecase: UseCase[..., T],
    name: str,
    as_csv: Callable[[T, Any], bytes | Awaitable[bytes]],
    **options: Any,
) -> HTTPRouteHandler:
    """The route of a report whose query has a `format`. The file's `name` may quote the `query` and the `report`."""

    @get(path, usecase=usecase, media_types=[CSV], **options)
    async def respond(call: Given[Call], arguments: Given[dict[str, Any]]) -> Response[bytes]:
        query, report = arguments["query"], await usecase(call, **arguments)
        if query.format == "json":
            return json_response(report)
        table, named = as_csv(report, query), name.format(query=query, report=report)
        position = getattr(report, "position", None)
        headers = attachment(f"{named}.csv") if position is None else download(call, named, position, "csv")
        return document(CSV, await table if isawaitable(table) else table, headers)

    return respond


def of_statement(statement: Statement) -> bytes:
    # As a JSON string, because a line of the note may begin with a plus sign, which a spreadsheet must be kept from.
    checkpoint = msgspec.json.encode(statement.checkpoint).decode()
    closing = "Carried forward: more movements follow" if statement.more else "Closing balance"
    rows = [
        {"cause": "Opening balance", "balance": statement.opening_balance},
        *(
            msgspec.structs.asdict(line) | {"items": "; ".join(map(itemise, line.items))}
            for line in statement.movements
        ),
        {"cause": closing, "balance": statement.closing_balance, "key": statement.key, "checkpoint": checkpoint},
    ]
    columns = (*Movement.__struct_fields__, "key", "checkpoint")
    return write_csv(columns, ([row.get(column) for column in columns] for row in rows))


def of_events(lines: Iterable[msgspec.Raw]) -> bytes:
    columns = (*Event.__struct_fields__, "withheld")
    return write_csv(
        columns, ([_cell(event.get(name)) for name in columns] for event in map(msgspec.json.decode, lines))
    )


def of_structs(kind: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> bytes:
    return write_csv(kind.__struct_fields__, ([*map(_cell, msgspec.structs.astuple(row))] for row in rows))


def _cell(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | date) else msgspec.json.encode(value).decode()
