"""Many commands of play in one request."""

import asyncio
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import Meta, Raw, Struct, field

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import Answer, Unavailable
from bryony_service.node.shares import GuestShare
from bryony_service.usecases import play
from bryony_service.usecases.batching import BatchedCall, decide_together, undoable
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Strict
from bryony_service.web.api import refs
from bryony_service.web.api.fast_path import PLAY, Play, find_play
from bryony_service.web.api.reading import MAX_KEY, decode_body, idempotency_key, read_arguments
from bryony_service.web.api.replies import encode, problem_for
from bryony_service.writer.orders import Order, refusing

MAX_COMMANDS = 500
MAX_BATCH_BODY = 256 * 1024

COMMANDS = [each for each in PLAY if each.method != "GET"]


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


class _Routed(NamedTuple):
    command: BatchCommand
    route: Play
    path: str
    parameters: dict[str, str]


_decoder = msgspec.json.Decoder(BatchRequest)


def decode_batch(body: bytes) -> BatchRequest:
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
    house = f"/v1/houses/{call.house.name}"
    routed = [_route(house, number, command) for number, command in enumerate(body.commands)]
    undoables = len(routed) - 1 if body.atomic else 0
    with call.counting_as(len(routed) - 1):  # The request itself has been counted as one.
        if isinstance(share := call.share, GuestShare):
            await share.admit(len(routed) - 1)
        making = (_order_for(call, each, number < undoables) for number, each in enumerate(routed))
        if any(refs.may_be_in(each.path, b"", bytes(each.command.body)) for each in routed):
            orders = await asyncio.gather(*making)  # So that one query finds all the refs.
        else:
            orders = [await order for order in making]
        outcomes = await decide_together(call, orders, body.atomic)
    answers = (each if isinstance(each, Answer) else problem_for(each, request_id, None) for each in outcomes)
    results = [BatchResult(answer.status, Raw(answer.body), answer.replayed) for answer in answers]
    return Answer(200, encode(BatchResults(results)))


def _route(house: str, number: int, command: BatchCommand) -> _Routed:
    try:
        idempotency_key(command.key.encode())
    except Rejection:
        raise _malformed(number, "key", f"1 to {MAX_KEY} printable ASCII characters") from None
    path = house + command.path
    if refs.PREFIX in path or "%" in path:
        path = refs.routable(quote(path, safe="/%:").encode())
    if not command.path.startswith("/") or (found := find_play(command.method, path)) is None:
        raise _malformed(number, "path", f"that of a command of play which takes {command.method}")
    if bytes(command.body)[:1] != b"{":
        raise _malformed(number, "body", "an object")
    return _Routed(command, found[0], path, found[1])


def _malformed(number: int, name: str, must: str) -> Rejection:
    item = f"commands[{number}].{name}"
    return INVALID_REQUEST(f"`{item}` must be {must}. No command was tried.", field=item)


async def _order_for(batch: Call, routed: _Routed, may_be_undone: bool) -> Order:
    """The command is read as a lone request is, so that it gets the same answer and the same fingerprint."""
    command, route, path, parameters = routed
    call = BatchedCall.within(batch, route.status)
    headers = [(b"idempotency-key", command.key.encode())]
    scope = {"method": command.method, "path": path, "query_string": b"", "headers": headers}

    async def receive() -> Any:
        return {"type": "http.request", "body": bytes(command.body)}

    try:
        await route.usecase.admit(call)
        arguments = await read_arguments(call, route.usecase, scope, receive, parameters)
        await route.usecase(call, **arguments)
    except refs.AnsweredBefore:
        may_be_undone = False  # Its order can only repeat an answer, or refuse the ref.
    except Unavailable:
        raise
    except Rejection as rejection:
        return Order(call.actor.id, refusing(rejection))
    assert call.order
    if may_be_undone:
        call.order.work = undoable(call.order.work, arguments["table"], deals=route.usecase is play.deal)
    return call.order
