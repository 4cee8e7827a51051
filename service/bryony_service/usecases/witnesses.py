"""Witnesses: appointing them, and taking in what they sign."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import AUDITORS, EVERYONE, OWNERS, WITNESSES
from bryony_domain.ledger.refusals import Invalid, Rejection
from bryony_domain.tables.play import NO_SHARE_DUE
from bryony_domain.tables.round import LiveRound
from bryony_domain.tables.round_events import RoundWitnessed
from bryony_domain.tables.witnesses import (
    Witness,
    WitnessAppointed,
    WitnessDismissed,
    WitnessKeyText,
    WitnessTokenReplaced,
)
from bryony_service.audit import exports
from bryony_service.base.answers import Answer
from bryony_service.base.cosignatures import cosigned_at, witness_key
from bryony_service.base.ids import new_id
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey, split_note
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection
from bryony_service.store import cosignatures
from bryony_service.store.cosignatures import StoredCosignature
from bryony_service.store.credentials import NewToken
from bryony_service.store.texts import notes, write_note
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Name, Position, Strict
from bryony_service.writer.feed import WHOLE_LOG
from bryony_service.writer.orders import Decider

BAD_COSIGNATURE = Invalid.declare(
    "bad_cosignature", "It is not this witness's cosignature on a checkpoint of this log."
)

MAX_SHARES = 200
MAX_WAIT_SECONDS = 30


class WitnessRequest(Strict, frozen=True):
    name: Name
    """Guests see it at the tables that it witnesses."""
    key: WitnessKeyText
    """What `bryony witness-key` prints."""


class WitnessToken(Struct, omit_defaults=True):
    position: int
    id: str
    """The witness's."""
    token: str | None = None
    """The secret. It is never stored, so a repeat of the request is answered without it."""


@usecase(by=OWNERS)
async def appoint_witness(call: Call, body: WitnessRequest) -> Answer[WitnessToken]:
    """Appoint a witness, and issue its token."""
    return await _issuing(call, new_id("wit"), lambda token: WitnessAppointed(body.key.strip(), token), body.name)


@usecase(by=OWNERS)
async def replace_witness_token(call: Call, witness: str) -> Answer[WitnessToken]:
    """Issue a new token to a witness, and revoke its old one."""
    return await _issuing(call, witness, WitnessTokenReplaced)


async def _issuing(
    call: Call, id: str, command: Callable[[str], Fact], name: str | None = None
) -> Answer[WitnessToken]:
    house = call.house
    token = NewToken(house.name, house.keys.token, "Witness")

    def work(decider: Decider) -> WitnessToken:
        decider.decide(id, command(token.id))
        return WitnessToken(decider.position, id)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        await token.store(connection, events)
        if name:
            await write_note(connection, house.name, id, None, name)

    answer = await call.submit(work, after=after)
    issued = not answer.replayed or await token.is_stored(house.database)
    return answer.saying(replace(answer.read(WitnessToken), token=token.secret)) if issued else answer


@usecase(by=OWNERS)
async def dismiss_witness(call: Call, witness: str) -> Answer[Done]:
    """Dismiss a witness that no open table draws with. Its token is revoked, and its key cannot be appointed again."""
    return await call.command(witness, WitnessDismissed())


class WitnessEntry(Struct):
    id: str
    name: str
    key: str
    dismissed: bool
    signed_through: int | None
    """The size of the newest checkpoint that it has cosigned."""
    signed_at: str | None
    """When it did so, by its own clock."""


class Witnesses(Struct):
    position: int
    witnesses: list[WitnessEntry]


@usecase(by=EVERYONE)
async def list_witnesses(call: Call) -> Witnesses:
    """The witnesses, in the order of appointment, and how far each has signed."""
    position, found = await call.read(lambda books: (books.position, books.every(Witness)))
    if not found:
        return Witnesses(position, [])
    async with call.house.database.reading() as connection:
        names = await notes(connection, call.house.name, [witness.id for witness in found])
        signed = {
            row.witness: (row.size, cosigned_at(row.time))
            for row in await cosignatures.newest(connection, call.house.name)
        }
    return Witnesses(
        position,
        [
            WitnessEntry(it.id, names.get(it.id, it.id), it.key, it.dismissed, *signed.get(it.id, (None, None)))
            for it in found
        ],
    )


class LogQuery(Strict, frozen=True):
    after: Position = 0
    wait: Annotated[float, Meta(ge=0, le=MAX_WAIT_SECONDS)] = 0
    """Seconds to wait for an event, if there is none yet."""
    cosigned: bool = False
    """Whether the first line is to carry the witnesses' cosignatures."""


@usecase(by=AUDITORS | WITNESSES)
async def follow_log(call: Call, query: LogQuery) -> AsyncGenerator[bytes, None]:
    """The next part of an export: a checkpoint, then each event from `after` up to it.

    A part ends with the command that holds its 5,000th event, or sooner. If the log is no longer than `after`, there is
    only its checkpoint.
    """
    writer = call.house.writer
    subscriber = writer.feed.subscribe(WHOLE_LOG)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(query.wait):
                while writer.size == query.after and not subscriber.ended:
                    subscriber.woken.clear()
                    await subscriber.woken.wait()
    finally:
        writer.feed.forget(subscriber)
    await call.check_again()
    return exports.next_part(call.house, query.after, query.cosigned)


class CosignatureRequest(Strict, frozen=True):
    checkpoint: Annotated[str, Meta(max_length=2_000)]
    """A note that the house has signed, with the witness's own line."""


class CosignatureTaken(Struct):
    size: int


@usecase(by=WITNESSES)
async def hand_in_cosignature(call: Call, body: CosignatureRequest) -> CosignatureTaken:
    """Hand in a cosigned checkpoint. It is checked, and kept unless the house has a newer one of this witness's."""
    house, note = call.house, body.checkpoint
    witnesses, length = await call.read(lambda books: (books.every(Witness), books.position), fresh=False)
    witness = next(witness for witness in witnesses if witness.token == call.actor.id)
    try:
        size = VerifierKey(house.signer.key).checkpoint(note).head.size
        found = witness_key(witness.key).cosignature(note)
    except (MalformedNote, NotSigned) as error:
        raise BAD_COSIGNATURE(f"The `checkpoint` is worthless: {error}.") from None
    if found is None:
        raise BAD_COSIGNATURE(f"The `checkpoint` has no line by {witness.key}.")
    # The house's own signature is not enough: a restore leaves checkpoints of a history that is no longer this one.
    if not 0 < size <= length or split_note(await house.checkpoint(size))[0] != split_note(note)[0]:
        raise BAD_COSIGNATURE("The `checkpoint` is not of this log as it now stands.")
    async with house.database.glancing() as connection:
        await cosignatures.keep_if_newer(connection, house.name, StoredCosignature(witness.id, size, *found))
    return CosignatureTaken(size)


class HandedShare(Strict, frozen=True):
    table: Id
    round: Id
    share: Annotated[bytes, Meta(min_length=64, max_length=64)]


class SharesRequest(Strict, frozen=True):
    shares: Annotated[list[HandedShare], Meta(min_length=1, max_length=MAX_SHARES)]


class RefusedShare(Struct):
    round: str
    code: str
    detail: str


class SharesTaken(Struct):
    position: int
    refused: list[RefusedShare]
    """The others were taken, and their play has begun."""


@usecase(by=WITNESSES)
async def hand_in_shares(call: Call, body: SharesRequest) -> Answer[SharesTaken]:
    """Hand in the shares of rounds that wait for them. One that is refused does not hold up the others."""
    house, tables = call.house, {share.table for share in body.shares}

    def awaiting(books: Books) -> list[LiveRound]:
        rounds = (books.rounds.get(table) for table in tables)
        return [
            live for round in rounds if round and round.awaiting_witness and (live := books.get(LiveRound, round.table))
        ]

    waiting = await call.read(awaiting, fresh=False)
    digests = await house.query(cosignatures.round_digests, waiting)

    def work(decider: Decider) -> SharesTaken:
        refused = []
        for handed in body.shares:
            try:
                if handed.round not in digests:
                    raise NO_SHARE_DUE(f"{handed.round} does not wait for a witness at {handed.table}.")
                witnessed = RoundWitnessed(house.signer.name, digests[handed.round], handed.share)
                decider.decide(handed.table, witnessed, Expected(handed.round))
            except Rejection as rejection:
                refused.append(RefusedShare(handed.round, rejection.code, rejection.detail))
        return SharesTaken(decider.position, refused)

    return await call.submit(work)
