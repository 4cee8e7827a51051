"""The OpenAPI document, built from the same types that the routes decode and encode."""

import sys
from importlib.metadata import version
from typing import Any

from litestar import Litestar

from bryony_service.web.api.openapi import batches, paths, problems, variants
from bryony_service.web.api.openapi.operations import operations as operations_of
from bryony_service.web.api.openapi.schemas import Schemas

_INTRODUCTION = """\
A gaming house's book of record: its guests, its coin, its tables, and the evidence for all three.

- Send a token as `Authorization: Bearer TOKEN`. The first is in `owner.token` in the data folder, for the house `main`.
- Every write takes an `Idempotency-Key`. Sent again under its key, a request gets its first answer and changes nothing.
- A write is answered once it is durable, with the `position` of the last event that it wrote.
- `ref:VALUE` stands for the player or the table with that `ref`, wherever its id goes.
- Amounts are whole coins. Unknown fields are refused. An error is a `Problem`, with a stable `code`.
"""


def document(app: Litestar) -> dict[str, Any]:
    operations = operations_of(app)
    schemas = Schemas(
        sent=[*paths.bodies(operations), *variants.SENT],
        answered=[*paths.answers(operations), *variants.ANSWERED],
    )
    variants.spell_out(schemas)
    problems.spell_out(schemas)
    described: dict[str, dict[str, Any]] = {}
    for operation in operations:
        described.setdefault(operation.path, {})[operation.method.lower()] = paths.describe(operation, schemas)
    batches.spell_out(schemas, operations, described)
    tags = {paths.tag(operation): sys.modules[operation.subject.__module__].__doc__ for operation in operations}
    responses = problems.responses()
    return {
        "openapi": "3.1.0",
        "info": {"title": "Bryony", "version": version("bryony"), "description": _INTRODUCTION},
        "tags": [{"name": name, "description": tags[name]} for name in sorted(tags)],
        "paths": described,
        "components": {
            "schemas": schemas.used_by([described, responses]),
            "responses": responses,
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "A token of the house in the path."},
                "ticket": {
                    "type": "apiKey",
                    "in": "query",
                    "name": "ticket",
                    "description": "For streams, from `/stream-ticket`.",
                },
            },
        },
    }
