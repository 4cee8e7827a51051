"""What an auditor takes away: the key, checkpoints, proofs and the export."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from bryony_domain.audit.proofs import Span, consistency_path, inclusion_path
from bryony_domain.house.roles import AUDITORS, EVERYONE, WITNESSES
from bryony_domain.ledger.accounts import MAX_BALANCE
from bryony_domain.ledger.refusals import NotFound
from bryony_service.audit import exports
from bryony_service.base.codes import POSITION_BEYOND_LOG, SHUTTING_DOWN, TOO_MANY_EXPORTS
from bryony_service.store.tree import prove
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Position, Strict

NOT_COSIGNED = NotFound.declare("not_cosigned", "No witness has cosigned a checkpoint yet.")

MAX_EXPORTS = 4


@usecase(by=None)
async def get_key(call: Call) -> str:
    """The key that checks this house's checkpoints, as a C2SP `signed-note` verifier key."""
    return call.house.signer.key


class CheckpointQuery(Strict, frozen=True):
    witnessed: bool = False
    """Give the newest checkpoint that a witness has cosigned instead, with the lines of all who have."""


NOW = CheckpointQuery()


@usecase(by=None)
async def get_checkpoint(call: Call, query: CheckpointQuery = NOW) -> str:
    """The log's size and root now, as a signed C2SP `tlog-checkpoint`."""
    if not query.witnessed:
        return await call.house.checkpoint()
    stored, length = await exports.newest_cosignatures(call.house), await call.log_size()
    if not (size := max((row.size for row in stored if row.size <= length), default=0)):
        raise NOT_COSIGNED("No witness has cosigned a checkpoint of this house.")
    return await call.house.checkpoint(size) + "".join(row.line for row in stored if row.size == size)


class InclusionQuery(Strict, frozen=True):
    position: Annotated[int, Meta(ge=1, le=MAX_BALANCE)]
    size: Position | None = None


class ConsistencyQuery(Strict, frozen=True):
    old: Position
    size: Position | None = None


class Proof(Struct):
    size: int
    hashes: list[bytes]


@usecase(by=EVERYONE)
async def prove_inclusion(call: Call, query: InclusionQuery) -> Proof:
    """The RFC 6962 audit path of one event, in the log as it was at `size`: by default, as it is now."""
    size = await _size(call, query.size, "position", query.position)
    return await _proof(call, size, inclusion_path(query.position, size))


@usecase(by=EVERYONE)
async def prove_consistency(call: Call, query: ConsistencyQuery) -> Proof:
    """The RFC 6962 proof that the log at `size`, by default its size now, extends the log at `old`."""
    size = await _size(call, query.size, "old", query.old)
    return await _proof(call, size, consistency_path(query.old, size))


async def _size(call: Call, asked: int | None, field: str, within: int) -> int:
    length = await call.log_size()
    size = length if asked is None else asked
    if size > length:
        raise POSITION_BEYOND_LOG(f"`size` can be at most {length}, the length of the log.", field="size", limit=length)
    if within > size:
        raise POSITION_BEYOND_LOG(f"`{field}` can be at most {size}, the `size` of the tree.", field=field, limit=size)
    return size


async def _proof(call: Call, size: int, path: Sequence[Span]) -> Proof:
    (hashes,) = await call.house.query(prove, [path])
    return Proof(size, hashes)


class _Exports:
    under_way: ClassVar[int] = 0


@usecase(by=AUDITORS | WITNESSES)
async def export_log(call: Call) -> AsyncGenerator[bytes, None]:
    """The whole log for `bryony verify`: a checkpoint, then each event up to it. Live secrets are withheld."""
    return as_an_export(call, exports.export(call.house))


@usecase(by=AUDITORS)
async def get_schedule(call: Call) -> AsyncGenerator[bytes, None]:
    """The names of staff, tokens and tills, and the reasons given, signed for `bryony verify`. No guest is named."""
    return as_an_export(call, exports.schedule(call.house))


async def as_an_export(call: Call, file: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
    if _Exports.under_way >= MAX_EXPORTS:
        raise TOO_MANY_EXPORTS(
            f"A node sends at most {MAX_EXPORTS} exports at once. Try again shortly.", limit=MAX_EXPORTS
        )
    _Exports.under_way += 1
    try:
        async with aclosing(file) as pages:
            async for page in pages:
                yield page
                # Raising breaks the connection, so that a part is never taken for the whole.
                if call.node.stopping:
                    raise SHUTTING_DOWN("This node is stopping. Ask for the export again.")
                await call.check_again()
    finally:
        _Exports.under_way -= 1
