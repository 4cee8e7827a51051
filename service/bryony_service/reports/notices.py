"""Notices: what a front end should hear of, in the order of the log.

Each is built up from the fields named here, and a round's only once it has ended. So none holds a secret or a name.
"""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.events import Event
from bryony_domain.ledger.accounts import purse
from bryony_domain.rules import decode
from bryony_domain.tables.round_events import Result
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, transaction
from bryony_service.store.head import lock_head
from bryony_service.store.log import BLOCK, IN_BLOCKS, balances_at, last_throws

NoticeType = Literal[
    "round.settled",
    "round.voided",
    "round.corrected",
    "balance.changed",
    "player.barred",
    "player.unbarred",
    "player.self_excluded",
    "player.erased",
    "approval.granted",
    "approval.declined",
    "day.closed",
    "alert.raised",
    "exception.raised",
]
TYPES: tuple[NoticeType, ...] = get_args(NoticeType)
RAISED = frozenset({"alert.raised", "exception.raised"})
"""These are no events, and are stored when they are first seen."""
FOR_CLIENTS = tuple(type for type in TYPES if type not in {*RAISED, "day.closed"})

_AT_THE_CAGE = ("bought_in", "cashed_out", "gift_given", "topped_up", "taken_back", "reversed")
_BY_EVENT: dict[str, NoticeType] = {
    type: type for type in TYPES if type not in {*RAISED, "balance.changed", "round.corrected"}
}
_BY_EVENT |= {f"cage.{name}": "balance.changed" for name in _AT_THE_CAGE}
_BY_EVENT["round.resettled"] = "round.corrected"


class Notice(Struct, omit_defaults=True, kw_only=True):
    """Which fields it has depends on its `type`."""

    id: str
    """Ids sort in the order of the feed."""
    type: NoticeType
    position: int
    """Of its event or, for an alert or an exception, of the log's last when it was first seen."""
    at: str
    player: str | None = None
    table: str | None = None
    round: str | None = None
    faces: tuple[int, ...] | None = None
    """Of a settled round's last open spin or throw."""
    results: tuple[Result, ...] | None = None
    cause: str | None = None
    """Of a void; or the type of the event that changed a balance."""
    amount: int | None = None
    """The change in a balance, negative if it fell; or an exception's amount."""
    balance: int | None = None
    until: str | None = None
    approval: str | None = None
    requested_by: str | None = None
    day: str | None = None
    exception: str | None = None
    kind: str | None = None
    """Of an alert or an exception."""
    players: tuple[str, ...] | None = None
    detail: str | None = None


class Place(NamedTuple):
    """In the feed. An event's notice has the number 0, and those raised after it count on from there."""

    position: int
    number: int = 0

    @classmethod
    def of(cls, id: str) -> "Place":
        return cls(*map(int, id.removeprefix("ntc_").split("_")))

    @property
    def id(self) -> str:
        return f"ntc_{self.position:016}" + (f"_{self.number:06}" if self.number else "")


async def notices_after(
    connection: Connection,
    house: str,
    after: Place,
    size: int,
    types: Collection[str],
    limit: int,
    for_client: bool = False,
) -> list[Notice]:
    """`size` must have been read before this is called: whatever was raised at an earlier size is stored by then."""
    found = await _of_events(connection, house, after.position, size, types, limit, for_client)
    if RAISED.intersection(types):
        rows = await connection.fetch(
            """SELECT notice FROM raised_notices
               WHERE house = $1 AND (position, number) > ($2, $3) AND position <= $4 AND type = ANY($5)
               ORDER BY position, number LIMIT $6""",
            *(house, *after, size, list(types), limit),
        )
        found += [msgspec.json.decode(notice, type=Notice) for (notice,) in rows]
    return sorted(found, key=lambda notice: notice.id)[:limit]


async def _of_events(
    connection: Connection, house: str, after: int, size: int, types: Collection[str], limit: int, for_client: bool
) -> list[Notice]:
    # A page of each type from the index of types, so that the bets between them are never read.
    rows = await connection.fetch(
        f"""SELECT line FROM unnest($4::text[]) AS wanted (type), LATERAL (
                SELECT position, line FROM events
                WHERE house = $1 AND type = wanted.type AND position > $2 AND position <= $3 AND {IN_BLOCKS}
                  AND CASE WHEN type = 'round.voided' THEN position('"results"' IN line) > 0
                           WHEN type = 'cage.reversed' THEN position('"player:' IN line) > 0
                           WHEN type LIKE 'approval.%' AND $6 THEN left(stream, 4) IN ('ply_', 'tbl_')
                           ELSE true END
                ORDER BY {BLOCK}, position LIMIT $5) AS page
            ORDER BY position LIMIT $5""",
        *(house, after, size, [event for event, type in _BY_EVENT.items() if type in types], limit, for_client),
    )
    notices = [notice async for (line,) in paced(rows) if (notice := notice_of(decode(line)))]
    settled = {notice.position: notice for notice in notices if notice.type == "round.settled"}
    for position, line in (await last_throws(connection, house, list(settled))).items() if settled else ():
        thrown: Any = decode(line).data
        settled[position].faces = thrown.faces
    changed = {(notice.player or "", notice.position): notice for notice in notices if notice.type == "balance.changed"}
    for asked, balance in (await balances_at(connection, house, list(changed))).items() if changed else ():
        changed[asked].balance = balance
    return notices


def notice_of(event: Event[Any]) -> Notice | None:
    """Without its `faces` and `balance`, which other events give."""
    if event.type not in _BY_EVENT:
        return None
    data, stream = event.data, event.stream
    notice = Notice(
        id=Place(event.position).id,
        type=_BY_EVENT[event.type],
        position=event.position,
        at=event.at,
        player=stream if stream.startswith("ply_") else None,
        table=stream if stream.startswith("tbl_") else None,
        round=event.round,
    )
    match notice.type:
        case "round.settled" | "round.corrected":
            notice.results = data.results
        case "round.voided":
            notice.results, notice.cause = data.results, data.cause
        case "balance.changed":
            own = purse(stream)
            notice.cause = event.type
            notice.amount = sum(it.amount * ((it.to == own) - (it.source == own)) for it in event.transfers)
        case "player.self_excluded":
            notice.until = data.until
        case "approval.granted" | "approval.declined":
            notice.approval, notice.requested_by = data.approval, data.requested_by
        case "day.closed":
            notice.day = data.day
    return notice


async def store_raised(connection: Connection, house: str, by_subject: dict[str, Notice]) -> None:
    """Give a place in the feed to those whose subjects are new."""
    if not await _unknown(connection, house, list(by_subject)):
        return
    # Under the head's lock, or a reader could pass the place before the notice is there.
    async with transaction(connection):
        size = (await lock_head(connection, house)).size
        last = await connection.fetchval(
            "SELECT coalesce(max(number), 0) FROM raised_notices WHERE house = $1 AND position = $2", house, size
        )
        subjects = await _unknown(connection, house, list(by_subject))
        numbers = range(last + 1, last + 1 + len(subjects))
        placed = [
            replace(by_subject[subject], id=Place(size, number).id, position=size)
            for subject, number in zip(subjects, numbers, strict=True)
        ]
        await connection.execute(
            """INSERT INTO raised_notices (house, position, number, subject, type, notice)
               SELECT house, $2, new.* FROM heads, unnest($3::integer[], $4::text[], $5::text[], $6::bytea[]) new
               WHERE house = $1""",
            *(house, size, numbers, subjects, [it.type for it in placed], list(map(msgspec.json.encode, placed))),
        )


async def _unknown(connection: Connection, house: str, subjects: Sequence[str]) -> list[str]:
    rows = await connection.fetch(
        "SELECT subject FROM raised_notices WHERE house = $1 AND subject = ANY($2)", house, subjects
    )
    known = {subject for (subject,) in rows}
    return [subject for subject in subjects if subject not in known]
