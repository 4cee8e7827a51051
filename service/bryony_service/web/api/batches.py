"""Many commands of play in one request."""

import asyncio
from typing import Annotated, Any, Literal
from urllib.parse import quote

import msgspec
from litestar.types import Receive
from msgspec import Meta, Raw, Struct, field

from bryony_domain.house.roles import require
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import Answer, Unavailable
from bryony_service.node.shares import GuestShare
from bryony_service.usecases import play
from bryony_service.usecases.batching import BatchedCall, decide_together, undoable
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Strict
from bryony_service.web.api import refs
from bryony_service.web.api.play_routes import PLAY, Play, Routes
from bryony_service.web.api.reading import (
    MAX_BODY,
    MAX_KEY,
    arguments_in,
    body_too_large,
    decode_body,
    decode_query,
    idempotency_key,
    read_body,
)
from bryony_service.web.api.replies import encode, problem_for
from bryony_service.writer.orders import Order, refusing

MAX_COMMANDS = 500
MAX_BATCH_BODY = 256 * 1024

COMMANDS = [each for each in PLAY if each.method != "GET"]
assert not any(each.usecase.power for each in COMMANDS), "a batch checks the role alone"


class BatchCommand(Strict, frozen=True):
    key: Annotated[str, Meta(min_length=1, max_length=MAX_KEY)]
    """An ordinary idempotency key, shared with lone requests and other batches."""
    path: str
    """Of a command of play, relative to the house, such as `/tables/ID/moves`."""
    body: Raw = field(default_factory=lambda: Raw(b"{}"))
    """As that route takes it."""
    method: Literal["POST", "DELETE"] = "POST"


class BatchRequest(Strict, frozen=True):
    commands: Annotated[list[BatchCommand], Meta(min_length=1, extra_json_schema={"maxItems": MAX_COMMANDS})]
    atomic: bool = False
    """Whether one refusal undoes them all. The others are then answered 424 `batch_undone`, and their keys stay unused."""


class BatchResult(Struct, gc=False, omit_defaults=True):
    status: int
    body: Raw
    replayed: bool = False
    """Whether this is the remembered answer to an earlier request."""


class BatchResults(Struct):
    results: list[BatchResult]
    """One for each command, in order."""


class _Target(Struct):
    """Where a command is sent."""

    route: Play
    path: str
    parameters: dict[str, str]


class _Routed(Struct):
    target: _Target
    key: bytes
    body: bytes


_find = Routes(COMMANDS).find
_decoder = msgspec.json.Decoder(BatchRequest)


async def read_batch(call: Call, scope: Any, receive: Receive) -> dict[str, Any]:
    """The arguments of `send_batch`."""
    try:
        if scope["query_string"]:
            decode_query(Strict, scope["query_string"])
        with call:
            body = await read_body(receive, dict(scope["headers"]).get(b"content-length"), MAX_BATCH_BODY)
        return {"body": _decode(body), "request_id": scope["state"]["request_id"]}
    except Rejection as rejection:
        await call.check_before(rejection)
        raise


def _decode(body: bytes) -> BatchRequest:
    """Nesting is left to be measured in each command, where few bodies have brackets enough to need it."""
    try:
        return _decoder.decode(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return decode_body(_decoder, body)  # To word the complaint.


@usecase(by={role for each in COMMANDS for role in each.usecase.roles or ()}, direct=True)
async def send_batch(call: Call, body: BatchRequest, request_id: str) -> Answer[BatchResults]:
    """Send up to 500 commands of play, which act in order.

    Each is answered as it would have been alone: a move, a deal, a throw, taking or leaving a seat, or a provider's call.
    """
    if len(body.commands) > MAX_COMMANDS:
        item = f"commands[{MAX_COMMANDS}]"
        raise INVALID_REQUEST(
            f"`{item}` is one too many: a batch has at most {MAX_COMMANDS} commands.", field=item, limit=MAX_COMMANDS
        )
    routed = _route(f"/v1/houses/{call.house.name}", body.commands)
    undoables = len(routed) - 1 if body.atomic else 0
    with call.counting_as(len(routed) - 1):  # The request itself has been counted as one.
        if isinstance(share := call.share, GuestShare):
            await share.admit(len(routed) - 1)
        making = (_order_for(call, each, number < undoables) for number, each in enumerate(routed))
        paths, bodies = "".join([each.target.path for each in routed]), b"".join([each.body for each in routed])
        if refs.may_be_in(paths, b"", bodies):
            orders = await asyncio.gather(*making)  # So that one query finds all the refs.
        else:
            orders = [await order for order in making]
        outcomes = await decide_together(call, orders, body.atomic)
    answers = [each if isinstance(each, Answer) else problem_for(each, request_id, None) for each in outcomes]
    results = [BatchResult(answer.status, Raw(answer.body), answer.replayed) for answer in answers]
    return Answer(200, encode(BatchResults(results)))


def _route(house: str, commands: list[BatchCommand]) -> list[_Routed]:
    routed: list[_Routed] = []
    targets: dict[tuple[str, str], _Target] = {}
    for number, command in enumerate(commands):
        try:
            key = idempotency_key(command.key.encode())
        except Rejection:
            raise _malformed(number, "key", f"1 to {MAX_KEY} printable ASCII characters") from None
        if (to := (command.method, command.path)) not in targets:
            targets[to] = _target(house, number, command)
        if not (body := bytes(command.body)).startswith(b"{"):
            raise _malformed(number, "body", "an object")
        routed.append(_Routed(targets[to], key, body))
    return routed


def _target(house: str, number: int, command: BatchCommand) -> _Target:
    path = house + command.path
    if refs.PREFIX in path or "%" in path:
        path = refs.routable(quote(path, safe="/%:").encode())
    if not command.path.startswith("/") or (found := _find(command.method, path)) is None:
        raise _malformed(number, "path", f"that of a command of play which takes {command.method}")
    return _Target(found[0], path, found[1])


def _malformed(number: int, name: str, must: str) -> Rejection:
    item = f"commands[{number}].{name}"
    return INVALID_REQUEST(f"`{item}` must be {must}. No command was tried.", field=item)


async def _order_for(batch: Call, routed: _Routed, may_be_undone: bool) -> Order:
    """The command is read as a lone request is, so that it gets the same answer and the same fingerprint."""
    target = routed.target
    method, _, usecase, status, _ = target.route
    # The writer checks the token for every order, even one that is only a rejection.
    call = BatchedCall(batch.node, batch.house, batch.actor, checked=True, status=status)
    try:
        require(call.actor, usecase.roles or set())
        if len(routed.body) > MAX_BODY:
            raise body_too_large(MAX_BODY)
        parts = refs.Parts(target.parameters, b"", routed.body)
        arguments = await arguments_in(call, usecase, method, target.path, parts, routed.key)
        await usecase.function(call, **arguments)
    except refs.AnsweredBefore:
        may_be_undone = False  # Its order can only repeat an answer, or refuse the ref.
    except Unavailable:
        raise
    except Rejection as rejection:
        return Order(call.actor.id, refusing(rejection))
    assert call.order
    if may_be_undone:
        call.order.work = undoable(call.order.work, arguments["table"], deals=usecase is play.deal)
    return call.order
