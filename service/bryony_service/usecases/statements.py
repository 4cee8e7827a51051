"""A player's statement, and the commands that were refused them."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.statements import Movement, movement
from bryony_domain.core.books import Books
from bryony_domain.core.times import stamp
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import PLAYERS, STAFF, require_own
from bryony_domain.rules import decode
from bryony_domain.tables.round import LiveRound
from bryony_service.base.answers import Problem
from bryony_service.store import statements, texts
from bryony_service.store.log import balances_at, positions_between, times_of
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import REFUSAL_ID, Format, Period, Position
from bryony_service.usecases.players import SEE_BALANCES


class StatementQuery(Period, frozen=True, kw_only=True):
    after: Position = 0
    latest: bool = False
    """The period's last `limit` movements, instead of its first."""
    format: Format = "json"


class Statement(Struct):
    player: str
    name: str | None
    position: int
    """The size of the checkpoint. The statement reflects every event up to it."""
    opening_balance: int
    movements: list[Movement]
    closing_balance: int
    more: bool
    """Whether the period has further movements, `after` the last of these."""
    key: str
    checkpoint: str


@usecase(by=SEE_BALANCES)
async def get_statement(call: Call, player: str, query: StatementQuery) -> Statement:
    """Each movement of a player's coin and each result, with its cause and the balance after it."""
    require_own(call.actor, player)
    await call.read(lambda books: find_player(books, player))
    house, head = call.house, await call.house.writer.head()
    async with house.database.reading() as connection:
        after, through = await positions_between(connection, house.name, head.size, query.after, query.start, query.end)
        if query.latest:
            after = max(after, await statements.before_the_latest(connection, house.name, player, through, query.limit))
        opening = balance = (await balances_at(connection, house.name, [(player, after)]))[player, after]
        rows = await statements.movements(connection, house.name, player, after, through, query.limit + 1)
        movements = []
        for line, moved_to in rows[: query.limit]:
            balance = balance if moved_to is None else moved_to
            movements.append(movement(decode(line), player, balance))
        if call.actor.role in STAFF:  # They write their notes for each other.
            notes = await texts.notes(connection, house.name, [str(line.position) for line in movements])
            for moved in movements:
                moved.note = notes.get(str(moved.position))
        people = await texts.people(connection, house.name, [player], call.retained_at)
    return Statement(
        player=player,
        name=people[0].name if people else None,
        position=head.size,
        opening_balance=opening,
        movements=movements,
        closing_balance=balance,
        more=len(rows) > query.limit,
        key=house.signer.key,
        checkpoint=house.signer.checkpoint(head.tree),
    )


class RefusalQuery(Period, frozen=True, kw_only=True):
    after: Annotated[str, Meta(pattern=REFUSAL_ID)] | None = None


class RefusedCommand(Struct):
    id: str
    at: str
    actor: str
    request: str
    """Its method and path."""
    code: str | None
    """Null for staff while the round is live, if it could tell of a hand. So is `detail`."""
    detail: str | None


class Refusals(Struct):
    refusals: list[RefusedCommand]


@usecase(by=SEE_BALANCES)
async def list_refusals(call: Call, player: str, query: RefusalQuery) -> Refusals:
    """The commands for this player that the rules refused, oldest first. They are kept as long as their keys are."""
    require_own(call.actor, player)
    house = call.house
    found = await house.query(statements.refusals, player, query.start, query.end, query.after, query.limit)

    def rounds_with_secrets(books: Books) -> dict[str, int]:
        tables = [books.rounds[table] for table in find_player(books, player).tables]
        hidden = {round.table for round in tables if round.game.has_secrets and round.phase == "playing"}
        return {live.id: live.first for live in books.every(LiveRound) if live.id in hidden}

    # After the refusals, so that none of them can be from a round that began since.
    opened = await call.read(rounds_with_secrets)
    hidden_since = {}
    if opened and call.actor.role not in PLAYERS:
        times = await house.query(times_of, list(opened.values()))
        hidden_since = {f"/tables/{table}/moves": times[first] for table, first in opened.items()}
    listed = []
    for refused in found:
        problem = msgspec.json.decode(refused.answer, type=Problem)
        hidden = any(path in refused.request and refused.at >= since for path, since in hidden_since.items())
        why = (None, None) if hidden else (problem.code, problem.detail)
        listed.append(RefusedCommand(refused.id, stamp(refused.at), refused.actor, refused.request, *why))
    return Refusals(listed)
