"""One operation: what it reads, who may ask, and each way in which it can answer."""

import inspect
import re
from collections.abc import Sequence
from typing import Any, get_args, get_origin

import msgspec

from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.roles import Role
from bryony_domain.tables.view import TableView
from bryony_service.base.answers import Answer, Problem, Waiting
from bryony_service.usecases.fields import Id
from bryony_service.web.api.openapi import docstrings, problems
from bryony_service.web.api.openapi.operations import Operation
from bryony_service.web.api.openapi.schemas import Schema, Schemas, allow_refs, inline, ref
from bryony_service.web.api.reading import MAX_KEY
from bryony_service.web.api.replies import BYTES, EVENT_STREAM, JSON_LINES

_TEXT = {"type": "string"}
_FILE = {"type": "string", "format": "binary"}

_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "required": True,
    "description": "New for each request, and the same for each retry of it. Bare, or as a quoted string.",
    "schema": _TEXT | {"pattern": rf'^([!#-~][ -~]{{0,{MAX_KEY - 1}}}|"([ !#-\[\]-~]|\\["\\]){{1,{MAX_KEY}}}")$'},
}
_LAST_EVENT_ID = {
    "name": "Last-Event-ID",
    "in": "header",
    "required": False,
    "description": "The `id` of the last message that you read. It overrides `after`.",
    "schema": _TEXT | {"pattern": "^[0-9]{0,16}$"},
}
_REPLAYED = {
    "Idempotent-Replayed": {
        "description": "`true` if this is the remembered answer to an earlier request.",
        "schema": _TEXT,
    }
}

_IN_PATH: dict[str, Schema] = {
    "house": {"description": "The house's name.", "example": "main"},
    "game": {"schema": _TEXT | {"enum": list(GAMES)}},
    "day": {"description": "A gaming day, such as `2026-12-21`, or `current`."},
}
_IN_QUERY = {
    "after": "Start after this: a position for events, otherwise the last id of the page before.",
    "as": "The player through whose eyes to look.",
    "from": "Inclusive.",
    "limit": "The most to list. A shorter page is the last.",
    "min_position": "Wait, for five seconds at most, until the report reflects this position.",
    "to": "Exclusive.",
}


def tag(operation: Operation) -> str:
    return str(operation.subject.__module__).rpartition(".")[2]


def bodies(operations: Sequence[Operation]) -> list[Any]:
    return [operation.hints["body"] for operation in operations if "body" in operation.hints]


def answers(operations: Sequence[Operation]) -> list[Any]:
    return [Problem, Waiting, *filter(None, map(_json_answer, operations))]


def _json_answer(operation: Operation) -> Any:
    returned = operation.hints["return"]
    kind = get_args(returned)[0] if get_origin(returned) is Answer else returned
    return kind if isinstance(kind, type) and issubclass(kind, msgspec.Struct) else None


def describe(operation: Operation, schemas: Schemas) -> Schema:
    text = inspect.getdoc(operation.subject) or ""
    summary, *more = re.split(r"(?<=\.)\s+", text, maxsplit=1)
    roles = [role for role in get_args(Role) if role in (operation.roles or ())]
    who = f"Roles: {', '.join(f'`{role}`' for role in roles)}." if roles else "It needs no token."
    if power := getattr(operation.subject, "power", None):
        who += f" A client needs the power `{power}`."
    security: list[Schema] = [{"token": []}] if roles else []
    if operation.by_ticket:
        security.append({"ticket": []})
    described = {
        "operationId": operation.subject.__name__,
        "summary": " ".join(summary.replace("`", "").split()),  # A summary is plain text.
        "description": "\n\n".join([*more, who]),
        "tags": [tag(operation)],
        "security": security,
        "x-roles": roles,
        "parameters": _parameters(operation),
        "responses": _successes(operation, schemas) | problems.of(operation),
    }
    if (body := operation.hints.get("body")) is bytes:
        content = {kind: {"schema": _FILE} for kind in (*operation.media_types, "application/octet-stream")}
        described["requestBody"] = {"required": True, "content": content}
    elif body is not None:
        required = any(field.required for field in msgspec.structs.fields(body))
        described["requestBody"] = {"required": required, "content": _json(schemas.ref(body))}
    return described


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _query_fields(operation: Operation) -> dict[str, msgspec.structs.FieldInfo]:
    query = operation.hints.get("query")
    return {field.encode_name: field for field in msgspec.structs.fields(query)} if query else {}


def _successes(operation: Operation, schemas: Schemas) -> dict[str, Schema]:
    answer = _json_answer(operation)
    content = _json(schemas.ref(answer)) if answer else {}
    if operation.or_answers:
        content = _json({"anyOf": [schemas.ref(answer), schemas.ref(operation.or_answers)]})
    if operation.method == "GET":
        content |= {kind.partition(";")[0]: _other_content(kind, schemas) for kind in operation.media_types}
        said = "Server-sent events. Each `id` is a position, and each `data` a `TableView` or a `CompactView`."
        return {"200": {"description": said if EVENT_STREAM in content else "As asked.", "content": content}}
    done = {str(operation.status): {"description": "Done, and durable.", "headers": _REPLAYED, "content": content}}
    if "dry_run" in _query_fields(operation):
        done["200"] = {"description": "What would be done. Nothing was.", "content": content}
    if operation.may_wait:
        waiting = _json(schemas.ref(Waiting))
        done["202"] = {"description": "It waits for approval.", "headers": _REPLAYED, "content": waiting}
    return done


def _other_content(media_type: str, schemas: Schemas) -> Schema:
    # OpenAPI 3.1 cannot say what a sequence holds. In 3.2 that is `itemSchema`.
    if media_type == EVENT_STREAM:
        return {"schema": _TEXT, "x-item-schema": schemas.ref(TableView), "x-compact-item-schema": ref("CompactView")}
    if media_type in (JSON_LINES, BYTES):
        return {"schema": _FILE}
    return {"schema": {"type": "object"} if media_type == "application/json" else _TEXT}


def _parameters(operation: Operation) -> list[Schema]:
    parameters: list[Schema] = [
        {"name": name, "in": "path", "required": True, "description": f"The {name}'s id.", "schema": inline(Id)}
        | _IN_PATH.get(name, {})
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    for name, field in _query_fields(operation).items():
        if operation.by_ticket and name == "ticket":
            continue  # It is a security scheme.
        said = docstrings.of_fields(operation.hints["query"]).get(field.name) or _IN_QUERY.get(name)
        parameter = {"name": name, "in": "query", "required": field.required, "schema": _query_schema(field)}
        parameters.append(parameter | ({"description": said} if said else {}))
    for each in parameters:
        allow_refs(each["name"], each["schema"], operation.path)
    if EVENT_STREAM in operation.media_types:
        parameters.append(_LAST_EVENT_ID)
    return parameters if operation.method == "GET" else [*parameters, _KEY]


def _query_schema(field: msgspec.structs.FieldInfo) -> Schema:
    schema = inline(field.type)
    # A query has no null: the parameter is left out.
    if (choices := schema.pop("anyOf", None)) is not None:
        choices = [choice for choice in choices if choice != {"type": "null"}]
        schema |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    return schema if field.required or field.default is None else schema | {"default": field.default}
