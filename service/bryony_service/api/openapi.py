"""The OpenAPI document, built from the same types that the routes decode and encode."""

import inspect
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_args, get_origin

import msgspec

from bryony_service.answers import Answer, Problem, Waiting
from bryony_service.api.operations import Operation
from bryony_service.api.replies import Document, Flow

_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "required": True,
    "description": "New for each request, and the same for each retry of it.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


def _answer_type(operation: Operation) -> Any:
    returned = operation.hints["return"]
    if get_origin(returned) in (Answer, Flow):
        return get_args(returned)[0]
    json = [kind for kind in get_args(returned) or [returned] if kind not in (Document, Flow)]
    return json[0] if json else bytes


def document(operations: Sequence[Operation]) -> dict[str, Any]:
    types: list[Any] = [Problem, Waiting]
    for operation in operations:
        types += [operation.hints.get("body", bytes), _answer_type(operation)]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}", schema_hook=lambda _: {}
    )
    problem = {"description": "A problem.", "content": {"application/problem+json": {"schema": schemas[0]}}}
    waiting = {"description": "It waits for approval.", "content": {"application/json": {"schema": schemas[1]}}}
    paths: dict[str, dict[str, Any]] = {}
    for operation, body, answer in zip(operations, schemas[2::2], schemas[3::2], strict=True):
        described = _describe(operation, body, answer, problem)
        if operation.may_wait:
            described["responses"]["202"] = waiting
        paths.setdefault(operation.path, {})[operation.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {"title": "Bryony", "version": version("bryony")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _describe(operation: Operation, body: Any, answer: Any, problem: Any) -> dict[str, Any]:
    summary, _, more = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    content = (
        {} if operation.method != "GET" else {kind: {"schema": {"type": "string"}} for kind in operation.media_types}
    )
    if _answer_type(operation) is not bytes and get_origin(operation.hints["return"]) is not Flow:
        content["application/json"] = {"schema": answer}
    described: dict[str, Any] = {
        "operationId": operation.name,
        "summary": summary,
        "description": more,
        "tags": [operation.handler.__module__.rpartition(".")[2]],
        "security": [] if operation.roles is None else [{"token": []}],
        "parameters": _parameters(operation),
        "responses": {
            str(operation.status): {"description": "Done.", "content": content},
            "4XX": problem,
            "5XX": problem,
        },
    }
    if operation.hints.get("body") is bytes:
        raw = {kind: {"schema": {"type": "string"}} for kind in operation.media_types}
        described["requestBody"] = {"required": True, "content": raw}
    elif "body" in operation.hints:
        described["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    return described


def _parameters(operation: Operation) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": msgspec.json.schema(operation.hints.get(name, str))}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    if "query" in operation.hints:
        parameters += [
            {
                "name": field.encode_name,
                "in": "query",
                "required": field.required,
                "schema": msgspec.json.schema(field.type),
            }
            for field in msgspec.structs.fields(operation.hints["query"])
        ]
    return parameters if operation.method == "GET" else [*parameters, _KEY]
