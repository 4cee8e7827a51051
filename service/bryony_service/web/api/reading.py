"""Reading a request strictly, within limits, with errors that name the field."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import cache
from typing import Any, TypeVar, get_args, get_origin
from urllib.parse import parse_qsl

import msgspec
from litestar.types import Receive

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import ERROR_CODES, NotFound, Rejection, field_in
from bryony_service.base.codes import (
    BODY_TOO_LARGE,
    IDEMPOTENCY_KEY_REQUIRED,
    INVALID_IDEMPOTENCY_KEY,
    INVALID_JSON,
    NOT_FOUND,
    TOO_MANY_UPLOADS,
)
from bryony_service.node.node import Node
from bryony_service.usecases.call import Call, UseCase
from bryony_service.usecases.fields import ID_PATTERN, Strict, in_words
from bryony_service.web.api import refs

MAX_BODY = 64 * 1024
MAX_DEPTH = 16
MAX_QUERY = 4 * 1024
MAX_KEY = 255
MAX_UPLOADS = 2
"""Bodies longer than `MAX_BODY` that a node holds at once."""

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)

_KEY = re.compile(rb'"((?:[ !#-\[\]-~]|\\["\\])+)"|([!#-~][ -~]*)')
_STRUCTURE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_is_id = re.compile(ID_PATTERN).match
_decoder = cache(msgspec.json.Decoder)


async def read_arguments(
    call: Call, usecase: UseCase[..., Any], scope: Any, receive: Receive, path: Mapping[str, str], limit: int = MAX_BODY
) -> dict[str, Any]:
    """Those that a use case takes of the path's parameters, `query` and `body` (as `bytes` to have it undecoded).

    For a write, this also gives the call its idempotency key.
    """
    method, query, key, body = scope["method"], scope["query_string"], None, b""
    try:
        if method != "GET":
            headers = dict(scope["headers"])
            key = idempotency_key(headers.get(b"idempotency-key"))
            body = await read_body(receive, headers.get(b"content-length"), limit)
        return await arguments_in(call, usecase, method, scope["path"], refs.Parts(path, query, body), key)
    except Rejection as rejection:
        await call.check_before(rejection)
        raise


async def arguments_in(
    call: Call, usecase: UseCase[..., Any], method: str, path: str, parts: refs.Parts, key: bytes | None
) -> dict[str, Any]:
    """The same, of a request that has been read whole. Only a write has a `key`."""
    arguments: dict[str, Any] = {}
    hints = usecase.hints
    kind = hints.get("body", Strict)
    if key:
        call.once(key, f"{method} {path}", b"%b\n%b" % (parts.query, parts.body or b"{}"))
    if kind is bytes:
        arguments["body"], parts = parts.body, refs.Parts(parts.path, parts.query, b"")
    if refs.may_be_in(path, parts.query, parts.body) and usecase.roles is not None:
        parsed = _pairs(parts.query), decode_body(_decoder(Any), parts.body)
        parts = await refs.with_ids(call, refs.kinds_at(path), parts, *parsed)
    for name, part in parts.path.items():
        if name in hints:
            arguments[name] = _path_part(name, part, hints[name])
    if "query" in hints:
        arguments["query"] = decode_query(hints["query"], parts.query)
    elif parts.query:
        decode_query(Strict, parts.query)
    if key and kind is not bytes:
        body = decode_body(_decoder(kind), parts.body)
        if "body" in hints:
            arguments["body"] = body
    return arguments


def _path_part(name: str, part: str, kind: Any) -> Any:
    try:
        if _is_id(part):
            return part if kind is str else msgspec.convert(part, kind, strict=False)
    except msgspec.ValidationError:
        pass
    code = next((code for code in ERROR_CODES if (code.kind, code.name) == (NotFound, f"{name}_not_found")), NOT_FOUND)
    raise code(f"The path's `{name}` names nothing in this house.")


@contextmanager
def uploading(node: Node, receive: Receive) -> Iterator[Receive]:
    """A `receive` that takes one of the node's places for a large body, once this one turns out to need it."""
    received = 0

    async def counting() -> Any:
        nonlocal received
        message: Any = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY and counting not in node.uploads:
            if len(node.uploads) >= MAX_UPLOADS:
                raise TOO_MANY_UPLOADS(
                    f"A node takes {MAX_UPLOADS} large files at once. Try again shortly.", limit=MAX_UPLOADS
                )
            node.uploads.add(counting)
        return message

    try:
        yield counting
    finally:
        node.uploads.discard(counting)


async def read_body(receive: Receive, declared: bytes | None, limit: int) -> bytes:
    chunks, length = [], 0
    too_large = declared is not None and int(declared) > limit
    while not too_large:
        message = await receive()
        if message["type"] != "http.request":
            raise INVALID_REQUEST("The connection closed before the body was complete.")
        chunks.append(chunk := message.get("body", b""))
        length += len(chunk)
        too_large = length > limit
        if not too_large and not message.get("more_body"):
            return b"".join(chunks)
    raise body_too_large(limit)


def body_too_large(limit: int) -> Rejection:
    return BODY_TOO_LARGE(f"The request's body must be at most {limit} bytes.", limit=limit)


def decode_body(decoder: msgspec.json.Decoder[T], body: bytes) -> T:
    if body.count(b"[") + body.count(b"{") > MAX_DEPTH:
        _check_depth(body)
    try:
        return decoder.decode(body or b"{}")
    except msgspec.ValidationError as error:
        raise _invalid(error) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        cause = str(error) if isinstance(error, msgspec.DecodeError) else "it is not UTF-8"
        raise INVALID_JSON(f"The body must be JSON, in UTF-8 with no lone surrogates: {cause}.") from None


def _check_depth(body: bytes) -> None:
    depth, field = 0, b"body"
    for match in _STRUCTURE.finditer(body):
        token = match[0]
        if token in b"[{":
            depth += 1
        elif token in b"]}":
            depth -= 1
        elif depth == 1:
            field = token[1:-1]
        if depth > MAX_DEPTH:
            name = field[:64].decode(errors="replace")
            raise INVALID_REQUEST(
                f"`{name}` is nested too deeply: at most {MAX_DEPTH} levels are read.", field=name, limit=MAX_DEPTH
            )


def _pairs(query: bytes) -> list[tuple[str, str]]:
    if len(query) > MAX_QUERY:
        raise INVALID_REQUEST(f"The query must be at most {MAX_QUERY} bytes.", limit=MAX_QUERY)
    try:
        return parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise INVALID_REQUEST("The query must be UTF-8.") from None


@cache
def _repeatable(kind: type[msgspec.Struct]) -> set[str]:
    def takes_a_list(hint: Any) -> bool:
        return get_origin(hint) is list or any(map(takes_a_list, get_args(hint)))

    return {field.encode_name for field in msgspec.structs.fields(kind) if takes_a_list(field.type)}


def decode_query(kind: type[S], query: bytes) -> S:
    given: dict[str, Any] = {}
    for name, value in _pairs(query):
        if name in _repeatable(kind) and "\0" not in value:
            given.setdefault(name, []).append(value)
        elif name in given or "\0" in value:
            raise INVALID_REQUEST(f"Give `{name[:64]}` once, and without NUL.", field=name[:64])
        else:
            given[name] = value
    try:
        decoded = msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(error, " in the query") from None
    for name, attribute in zip(kind.__struct_encode_fields__, kind.__struct_fields__, strict=True):
        # msgspec would take the word null for no value, and a number for a time: either would drop a filter in silence.
        if (read := getattr(decoded, attribute)) is None and name in given:
            raise INVALID_REQUEST(f"Give `{name}` a value, or leave it out of the query.", field=name)
        # At the very ends of the calendar, a time has no equal in UTC and a day has no next.
        if isinstance(read, date) and not (1 < read.year < 9999 and given[name].startswith(f"{read.year:04}-")):
            raise INVALID_REQUEST(f"`{name}` must be an RFC 3339 time in the years 2 to 9998.", field=name)
    return decoded


def _invalid(error: msgspec.ValidationError, where: str = "") -> Rejection:
    return INVALID_REQUEST(f"{in_words(error)}{where}.", field=field_in(str(error)))


def idempotency_key(header: bytes | None) -> bytes:
    """The key, whether it is bare or a quoted string as the IETF draft has it."""
    if header is None:
        raise IDEMPOTENCY_KEY_REQUIRED("Send an Idempotency-Key header, such as a new UUID, with every write.")
    match = _KEY.fullmatch(header.strip())
    key = match and (match[2] or re.sub(rb"\\(.)", rb"\1", match[1]))
    if not key or len(key) > MAX_KEY:
        raise INVALID_IDEMPOTENCY_KEY(
            f"An Idempotency-Key is 1 to {MAX_KEY} printable ASCII characters.", limit=MAX_KEY
        )
    return key
