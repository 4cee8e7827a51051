"""Outside games: players' sessions, and a provider's debits, payouts and rollbacks."""

from typing import Any

from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.house.approvals import Approval
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import AUDITORS, MANAGERS, PLAYERS, PROVIDERS, require_own
from bryony_domain.ledger.accounts import AmountOrZero, purse
from bryony_domain.tables.outside import (
    Minutes,
    Session,
    SessionEnded,
    SessionStarted,
    live_sessions,
    session_id,
)
from bryony_domain.tables.wallet import (
    Debited,
    Outcome,
    PaidOut,
    PayoutKind,
    Ref,
    RolledBack,
    Transaction,
    answered,
    ref_id,
)
from bryony_service.base import clock
from bryony_service.base.answers import Answer, Waiting
from bryony_service.store.outside import RefText, hashed
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Name, Strict
from bryony_service.writer.orders import Decider


class SessionRequest(Strict, frozen=True):
    player: Id
    minutes: Minutes | None = None
    """Without it, the session lasts until it is ended."""


class SessionChanged(Struct):
    position: int
    balance: int
    until: str | None


def _change_session(decider: Decider, table: str, change: SessionStarted | SessionEnded) -> SessionChanged:
    decider.decide(table, change)
    session = decider.books.get(Session, session_id(table, change.player))
    assert session is not None
    return SessionChanged(decider.position, decider.books.balance(purse(change.player)), session.until)


@usecase(by=PLAYERS, direct=True)
async def start_session(call: Call, table: str, body: SessionRequest) -> Answer[SessionChanged]:
    """Let an outside game take a player's bets. It replaces any session that they have there."""
    started = SessionStarted(body.player, body.minutes)
    return await call.submit(lambda decider: _change_session(decider, table, started), player=body.player)


@usecase(by=PLAYERS | MANAGERS, direct=True)
async def end_session(call: Call, table: str, player: str) -> Answer[SessionChanged]:
    """Stop an outside game from taking a player's bets. It can still pay them."""
    return await call.submit(lambda decider: _change_session(decider, table, SessionEnded(player)), player=player)


class SessionEntry(Struct):
    table: str
    started: str
    until: str | None


class Sessions(Struct):
    sessions: list[SessionEntry]


@usecase(by=PLAYERS | AUDITORS)
async def list_sessions(call: Call, player: str) -> Sessions:
    """The outside games that may take a player's bets now."""
    require_own(call.actor, player)

    def look(books: Books) -> Sessions:
        find_player(books, player)
        live = live_sessions(books, player, max(clock.now(), books.at))
        return Sessions([SessionEntry(table, it.started, it.until) for table, it in live.items()])

    return await call.read(look)


class RollbackRequest(Strict, frozen=True):
    ref: Name
    """Of the debit or payout to undo."""
    player: Id


class DebitRequest(Strict, frozen=True):
    ref: Name
    """The provider's own id for this transaction. It acts once at this table, for ever."""
    player: Id
    amount: AmountOrZero
    round: Name | None = None
    """The provider's own id for the spin or hand."""


class PayoutRequest(DebitRequest, frozen=True):
    debit: Name | None = None
    """The `ref` of the debit that it settles."""
    kind: PayoutKind = "win"


class Transacted(Struct, gc=False, omit_defaults=True):
    position: int
    balance: int | None
    """The player's, just after it. Null only for the rollback of a player who has never had a session here."""
    unrecovered: int = 0
    """The part of a rolled-back payout that the player had spent."""


def _hash(call: Call, text: str) -> str:
    return hashed(call.house.keys.request, text)


async def _transact(call: Call, table: str, asked: Transaction, ref: str, round: str | None) -> Answer[Transacted]:
    id = ref_id(table, asked.ref)

    def work(decider: Decider) -> Any:
        books = decider.books
        outcome = answered(books, call.actor, table, asked, decider.at)
        if isinstance(outcome, Approval):
            return Waiting(max([outcome.position, *books.by_kind[Ref.kind][id].holds]), outcome.id)
        if outcome is None:
            before = decider.position
            decider.decide(table, asked)
            record: Ref = books.by_kind[Ref.kind][id]
            if record.first > before:
                decider.refs.append(RefText(record.first, table, asked.ref, ref, round))
            outcome = record.undone or record.done or Outcome(decider.position, None)  # Or else it waits.
        return Transacted(outcome.position, outcome.balance, outcome.unrecovered)

    return await call.submit(work, player=asked.player, creates=None if isinstance(asked, RolledBack) else (Ref, id))


@usecase(by=PROVIDERS, direct=True)
async def debit_player(call: Call, table: str, body: DebitRequest) -> Answer[Transacted]:
    """Take a stake from a player who has a session. A repeat of its `ref` gets the first answer."""
    debited = Debited(_hash(call, body.ref), body.player, body.amount, body.round and _hash(call, body.round))
    return await _transact(call, table, debited, body.ref, body.round)


@usecase(by=PROVIDERS, direct=True)
async def pay_player(call: Call, table: str, body: PayoutRequest) -> Answer[Transacted]:
    """Pay a player who has, or has had, a session. Above the table's `payout_threshold`, it waits for a manager."""
    round, debit = (text and _hash(call, text) for text in (body.round, body.debit))
    paid = PaidOut(_hash(call, body.ref), body.player, body.amount, round, debit, body.kind)
    return await _transact(call, table, paid, body.ref, body.round)


@usecase(by=PROVIDERS, direct=True)
async def roll_back(call: Call, table: str, body: RollbackRequest) -> Answer[Transacted]:
    """Undo a debit or a payout, once. If that has not come yet, it will be refused when it does.

    The rollback of a debit waits for a manager if it would pass the table's `payout_threshold`.
    """
    return await _transact(call, table, RolledBack(_hash(call, body.ref), body.player), body.ref, None)
