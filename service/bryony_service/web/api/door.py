"""What every request passes on its way to a handler: the token, the role, the limits, the key and strict decoding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

import msgspec

from bryony_domain.house.roles import require
from bryony_domain.ledger.codes import UNAUTHORIZED
from bryony_domain.ledger.refusals import NotFound, Rejection
from bryony_service.base.answers import Unavailable
from bryony_service.base.codes import TOO_MANY_REQUESTS, TOO_MANY_UPLOADS
from bryony_service.node.node import Node
from bryony_service.web.api import tickets
from bryony_service.web.api.call import Call
from bryony_service.web.api.fields import ID_PATTERN, Strict
from bryony_service.web.api.operations import Operation
from bryony_service.web.api.reading import MAX_BODY, decode_body, decode_query, idempotency_key, read_body
from bryony_service.web.api.replies import Receive

IN_FLIGHT_LIMIT = 1_024
MAX_UPLOADS = 2
"""Bodies longer than `MAX_BODY` that a node holds at once."""

_is_id = re.compile(ID_PATTERN).match


async def admit(node: Node, operation: Operation, scope: Any, receive: Receive) -> Any:
    """What the operation's handler makes of this request."""
    call = Call(node, dict(scope["headers"]), f"{operation.method} {scope['path']}", operation.status)
    if operation.in_house:
        name = scope["path_params"]["house"]
        call.house = node.houses.get(name) or await node.house(name)
    if operation.roles is None:
        return await _handle(call, operation, scope, receive)
    house = call.house
    if operation.by_ticket and b"authorization" not in call.headers:
        call.actor = await tickets.holder(house, scope["path"], scope["query_string"])
    else:
        call.actor = await house.caller(_bearer(call.headers.get(b"authorization", b"")))
    token = call.actor.id
    if house.in_flight[token] >= IN_FLIGHT_LIMIT:
        raise TOO_MANY_REQUESTS(f"A token may have {IN_FLIGHT_LIMIT} requests under way at once.")
    house.in_flight[token] += 1
    try:
        require(call.actor, operation.roles)
        handle = _upload if operation.max_body > MAX_BODY else _handle
        result = await handle(call, operation, scope, receive)
        if not call.checked:
            await call.check()
        return result
    except Rejection as rejection:
        if not isinstance(rejection, Unavailable):
            await call.check()  # A revoked token learns nothing but that.
        raise
    finally:
        house.in_flight[token] -= 1
        if not house.in_flight[token]:
            del house.in_flight[token]


def _bearer(authorization: bytes) -> bytes:
    scheme, _, secret = authorization.partition(b" ")
    if scheme.lower() != b"bearer" or not secret:
        raise UNAUTHORIZED("Send a token of this house, as `Authorization: Bearer TOKEN`.")
    return secret.strip()


async def _upload(call: Call, operation: Operation, scope: Any, receive: Receive) -> Any:
    with uploading(call.node, receive) as counting:
        return await _handle(call, operation, scope, counting)


@contextmanager
def uploading(node: Node, receive: Receive) -> Iterator[Receive]:
    """A `receive` that takes one of the node's places for a large body, once this one turns out to need it."""
    received = 0

    async def counting() -> Any:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY and counting not in node.uploads:
            if len(node.uploads) >= MAX_UPLOADS:
                raise TOO_MANY_UPLOADS(f"A node takes {MAX_UPLOADS} large files at once. Try again shortly.")
            node.uploads.add(counting)
        return message

    try:
        yield counting
    finally:
        node.uploads.discard(counting)


async def _handle(call: Call, operation: Operation, scope: Any, receive: Receive) -> Any:
    hints, query = operation.hints, scope["query_string"]
    arguments = {
        name: _path_part(name, part, hints[name]) for name, part in scope["path_params"].items() if name in hints
    }
    if "query" in hints:
        arguments["query"] = decode_query(hints["query"], query)
    elif query and operation.in_house:
        decode_query(Strict, query)
    if operation.method != "GET":
        key = idempotency_key(call.headers.get(b"idempotency-key"))
        body = await read_body(receive, call.headers.get(b"content-length"), operation.max_body)
        decoded = decode_body(operation.body_decoder, body) if operation.body_decoder else body
        if "body" in hints:
            arguments["body"] = decoded
        # Keyed, so that what is stored says nothing of a name in the body, even to someone who can guess it.
        secret = call.house.keys.request
        call.key = blake2b(b"%b %b" % (call.actor.id.encode(), key), key=secret, digest_size=16).digest()
        request = b"%b?%b\n%b" % (call.request.encode(), query, body or b"{}")
        call.fingerprint = blake2b(request, key=secret, digest_size=12).digest()
    return await operation.handler(call, **arguments)


def _path_part(name: str, part: str, kind: Any) -> Any:
    try:
        if _is_id(part):
            return part if kind is str else msgspec.convert(part, kind, strict=False)
    except msgspec.ValidationError:
        pass
    raise NotFound(f"{name}_not_found", f"The path's `{name}` names nothing in this house.")
