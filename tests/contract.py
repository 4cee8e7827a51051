"""The OpenAPI document as a judge of real answers."""

import json
import re
from functools import cache

import jsonschema_rs

from bryony_service.web.api import openapi
from bryony_service.web.api.app import application
from bryony_service.web.api.openapi.schemas import nodes


@cache
def document():
    return json.loads(json.dumps(openapi.document(application())))


@cache
def _closed_components():
    """A field that the document does not name is a fault here, though clients are told to put up with one."""
    components = json.loads(json.dumps(document()["components"]))
    for name, schema in components["schemas"].items():
        if name != "EventEnvelope" and ("properties" in schema or "allOf" in schema):
            schema["unevaluatedProperties"] = False
    return components


@cache
def _validator(schema):
    return jsonschema_rs.Draft202012Validator(json.loads(schema) | {"components": _closed_components()})


def conforms(name, value):
    return _validator(json.dumps({"$ref": f"#/components/schemas/{name}"})).is_valid(value)


def operation_of(request):
    for path, methods in document()["paths"].items():
        if request.method.lower() in methods and re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), request.url.path):
            return methods[request.method.lower()]
    return None


async def judge(response):
    """An httpx hook: the status, the media type and the body are as described, and so was a request that succeeded."""
    request = response.request
    if (operation := operation_of(request)) is None:
        return
    asked = f"{request.method} {request.url.path}"
    assert str(response.status_code) in operation["responses"], f"{asked} answered {response.status_code}"
    described = operation["responses"][str(response.status_code)]
    if "$ref" in described:
        described = document()["components"]["responses"][described["$ref"].rpartition("/")[2]]
    media_type = response.headers["content-type"].partition(";")[0]
    assert media_type in described["content"], f"{asked} answered with {media_type}"
    if media_type.endswith(("/json", "+json")):
        _validator(json.dumps(described["content"][media_type]["schema"])).validate(json.loads(await response.aread()))
    body = operation.get("requestBody", {}).get("content", {}).get("application/json")
    if body and response.is_success:
        _validator(json.dumps(body["schema"])).validate(json.loads(request.content or "{}"))


def untyped():
    """Each place in the document's schemas that would accept anything, or any object."""
    for name, schema in document()["components"]["schemas"].items():
        for field, described in (
            (field, each) for node in nodes(schema) for field, each in node.get("properties", {}).items()
        ):
            for node in nodes(described):
                says = node.keys() - {"description"}
                if not says or (says == {"type"} and node["type"] in ("object", "array")):
                    yield f"{name}.{field}"
