"""The errors: which statuses an operation can answer with, and which codes go with each."""

from http import HTTPStatus

from bryony_service.base.answers import Problem
from bryony_service.web.api.openapi.codes import by_status
from bryony_service.web.api.openapi.operations import Operation
from bryony_service.web.api.openapi.schemas import Schema, Schemas, ref

_MEANINGS = {
    400: ("Malformed", "The request cannot be read. `detail` names the field."),
    401: ("Unauthorized", "The token is missing, unknown or revoked."),
    403: ("Forbidden", "This role may not do this, or not for this player."),
    404: ("NotFound", "There is no such house, or the house has no such thing."),
    408: ("TooSlow", "The request stalled on its way."),
    409: ("Refused", "The rules refuse this as things stand."),
    413: ("TooLarge", "The body is over its limit."),
    422: ("Invalid", "The rules refuse what is asked for, or the key was used for another request."),
    429: ("TooMany", "Too much is under way. Send it again, under the same key."),
    431: ("HeadersTooLarge", "The request's line and headers are over their limit."),
    500: ("Failed", "The service failed. Send it again, under the same key."),
    503: ("Unavailable", "The house cannot take this now. Send it again, under the same key."),
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}}


def of(operation: Operation) -> dict[str, Schema]:
    statuses = {431, 500, 503, *operation.refusals}
    if operation.in_house:
        statuses |= {400, 404}
    if operation.roles is not None:
        statuses |= {401, 403, 429}
    if operation.method != "GET":
        statuses |= {401, 408, 409, 413, 422}
    if "min_position" in getattr(operation.hints.get("query"), "__struct_fields__", ()):
        statuses.add(422)
    return {str(status): {"$ref": f"#/components/responses/{_MEANINGS[status][0]}"} for status in sorted(statuses)}


def responses() -> dict[str, Schema]:
    return {
        name: {"description": meaning, "content": {"application/problem+json": {"schema": ref(Problem.__name__)}}}
        | ({"headers": _RETRY_AFTER} if status in (429, 503) else {})
        for status, (name, meaning) in _MEANINGS.items()
    }


def spell_out(schemas: Schemas) -> None:
    listed = [
        f"- {status} {HTTPStatus(status).phrase}: {', '.join(f'`{code}`' for code in codes)}"
        for status, codes in by_status().items()
    ]
    code = {
        "description": "\n".join(["Programs may depend on a code. A later release may add some.", "", *listed]),
        "type": "string",
        "enum": sorted({code for codes in by_status().values() for code in codes}),
    }
    problem = schemas.of(Problem)
    problem["description"] = "An error, as in RFC 9457."
    problem["properties"]["code"] = schemas.add("ErrorCode", code)
