"""Pausing, closing, reopening and changing a table."""

from collections.abc import Awaitable
from typing import Any

from msgspec import UNSET, Struct, UnsetType, field

from bryony_domain.core.events import Fact
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.pit import TableChanged, TableClosing, TablePaused, TableReopened, TableResumed
from bryony_domain.tables.round_events import Result
from bryony_domain.tables.table import Status, find_table
from bryony_service.base.answers import Answer
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained, Id, Name
from bryony_service.writer.orders import Decider


class TableStatus(Struct, omit_defaults=True):
    position: int
    status: Status
    results: tuple[Result, ...] | None = None
    """Given only if the command ended a round."""


def _at_table(call: Call, table: str, command: Fact, reason: str | None) -> Awaitable[Answer[TableStatus]]:
    def work(decider: Decider) -> TableStatus:
        decider.decide(table, command)
        return TableStatus(decider.position, find_table(decider.books, table).status, decider.results)

    return call.submit(work, after=noting(call.house.name, reason))


@usecase(by=MANAGERS)
async def pause_table(call: Call, table: str, body: Explained) -> Answer[TableStatus]:
    """Take no new stakes at a table. What is staked already is played out."""
    return await _at_table(call, table, TablePaused(), body.reason)


@usecase(by=MANAGERS)
async def resume_table(call: Call, table: str, body: Explained) -> Answer[TableStatus]:
    """Take stakes again at a table that is paused, or still closing."""
    return await _at_table(call, table, TableResumed(), body.reason)


@usecase(by=MANAGERS, power="open_tables")
async def close_table(call: Call, table: str, body: Explained) -> Answer[TableStatus]:
    """Close a table once nothing is in play there. Its seats are freed, and its bank and rake go to the vault."""
    return await _at_table(call, table, TableClosing(), body.reason)


class Reopening(Explained, frozen=True):
    bank: AmountOrZero = 0


@usecase(by=MANAGERS)
async def reopen_table(call: Call, table: str, body: Reopening) -> Answer[TableStatus]:
    """Open a closed table again. Its `bank` comes from the vault."""
    return await _at_table(call, table, TableReopened(body.bank), body.reason)


class TableChange(Explained, frozen=True):
    name: Name | None = None
    options: dict[str, Any] = field(default_factory=dict)
    witness: Id | UnsetType | None = UNSET
    """A witness's id, or null for none."""


@usecase(by=MANAGERS, power="open_tables")
async def change_table(call: Call, table: str, body: TableChange) -> Answer[TableStatus]:
    """Rename a table, or change its witness or some of its options from the next round that anyone enters."""
    if body.name is None and not body.options and body.witness is UNSET:
        raise INVALID_REQUEST("Give a `name`, a `witness`, or the `options` that are to change.")
    return await _at_table(call, table, TableChanged(body.options, body.name or "", witness=body.witness), body.reason)
