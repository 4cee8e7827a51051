"""An outside game's debits, payouts and rollbacks. They may come twice, late or out of order, and each `ref` acts once."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Actor, Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house import approvals
from bryony_domain.house.approvals import Approval
from bryony_domain.house.limits import check_loss, require_welcome
from bryony_domain.house.players import count_correction, count_winnings, find_player
from bryony_domain.house.roles import MANAGERS, PROVIDERS
from bryony_domain.house.tokens import Token
from bryony_domain.house.totals import count
from bryony_domain.ledger.accounts import AmountOrZero, Transfer, outside, purse, signed
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.outside import (
    NO_SESSION,
    Session,
    live_session,
    require_provider,
    require_taking_bets,
    session_id,
)
from bryony_domain.tables.table import Table, find_table

PAYOUT_STANDS = Refusal.declare("payout_stands", "A debit cannot be rolled back before the payouts that name it.")
REF_REUSED = Refusal.declare("ref_reused", "The `ref` has been used at this table, with other contents.")
ROLLED_BACK = Refusal.declare("rolled_back", "That transaction, or the debit that it names, has been rolled back.")
UNKNOWN_DEBIT = Refusal.declare("unknown_debit", "The payout names no debit of this player's at this table.")

CACHED_REFS = 10_000
MAX_HELD_PAYOUTS = approvals.MAX_WAITING // 2
"""So that no provider can leave the house's own requests without room."""

Hash = Annotated[str, Meta(min_length=32, max_length=32)]
PayoutKind = Literal["win", "bonus", "jackpot"]
Kind = Literal["debit", PayoutKind]

_APART = {"bonus": "outside_bonuses", "jackpot": "outside_jackpots"}


class Contents(Struct, frozen=True, array_like=True, gc=False):
    """What a repeat must say again."""

    kind: Kind
    amount: int
    round: str | None
    debit: str | None


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """What a repeat is answered with."""

    position: int
    balance: int | None
    unrecovered: int = 0


@record("outside_ref")
class Ref(Record, frozen=True, gc=False):
    """All that has happened under one `ref` of one table. There is no end to their number, so nothing may list them."""

    cached: ClassVar[int] = CACHED_REFS
    player: str
    first: int
    """The position of its first event, under which its text is kept."""
    contents: Contents | None = None
    """None if its rollback came first."""
    done: Outcome | None = None
    night: str = ""
    edge: int = 0
    payouts: int = 0
    """Those that name this debit, and stand."""
    approval: str | None = None
    """The latest request, if this payout was made to wait."""
    holds: tuple[int, ...] = ()
    """The positions at which it was."""
    undone: Outcome | None = None


def ref_id(table: str, ref: str) -> str:
    return f"{table} {ref}"


@record("outside_day")
class NetPayouts(Record, frozen=True):
    """What a table has paid tonight with nobody's approval, less what it has taken. Its id is the table's."""

    night: str = ""
    amount: int = 0

    def tonight(self, books: Books) -> "NetPayouts":
        return self if self.night == books.house.night else NetPayouts(self.id, books.house.night)


def _add_to_net_payouts(books: Books, table: str, more: int) -> None:
    def added(last: NetPayouts) -> NetPayouts:
        before = last.tonight(books)
        return replace(before, amount=before.amount + more)

    books.update(NetPayouts, table, added, first=NetPayouts(table))


def _count_payouts(books: Books, table: str, debit: str | None, more: int) -> None:
    if debit is not None:
        books.update(Ref, ref_id(table, debit), lambda ref: replace(ref, payouts=ref.payouts + more))


@fact("outside.debited")
class Debited(Fact, frozen=True):
    ref: Hash
    player: str
    amount: AmountOrZero
    round: Hash | None = None
    balance: int = 0
    edge: int = 0
    house: bool = False

    @property
    def contents(self) -> Contents:
        return Contents("debit", self.amount, self.round, None)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        id, done = ref_id(event.stream, self.ref), Outcome(event.position, self.balance)
        books.put(Ref(id, self.player, event.position, self.contents, done, books.house.night, self.edge))
        count(books, event)
        count_winnings(books, event, self.player, -self.amount)
        _add_to_net_payouts(books, event.stream, -self.amount)


class _Payout(Fact, frozen=True):
    ref: Hash
    player: str
    amount: AmountOrZero
    round: Hash | None = None
    debit: Hash | None = None
    kind: PayoutKind = "win"
    approval: str | None = None

    @property
    def contents(self) -> Contents:
        return Contents(self.kind, self.amount, self.round, self.debit)

    def _change_ref(self, books: Books, event: Event[Any], change: Callable[[Ref], Ref]) -> None:
        first = Ref(ref_id(event.stream, self.ref), self.player, event.position, self.contents)
        books.update(Ref, first.id, change, first)


@fact("outside.payout_held")
class PayoutHeld(_Payout, frozen=True):
    """It follows a request for approval, and keeps the `ref` for that payout."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def held(ref: Ref) -> Ref:
            return replace(ref, approval=self.approval, holds=(*ref.holds, event.position))

        self._change_ref(books, event, held)


@fact("outside.paid_out")
class PaidOut(_Payout, frozen=True):
    balance: int = 0
    house: bool = False

    def evolve(self, books: Books, event: Event[Any]) -> None:
        done = Outcome(event.position, self.balance)
        self._change_ref(books, event, lambda ref: replace(ref, done=done, night=books.house.night))
        _count_payouts(books, event.stream, self.debit, 1)
        count(books, event, **({_APART[self.kind]: self.amount} if self.kind in _APART else {}))
        count_winnings(books, event, self.player, self.amount)
        if self.approval is None:
            _add_to_net_payouts(books, event.stream, self.amount)


@fact("outside.rolled_back")
class RolledBack(Fact, frozen=True):
    ref: Hash
    player: str
    balance: int | None = None
    """None if the player has never had a session here: the provider may not learn it."""
    kind: Kind | None = None
    """Of what it undoes, if that has moved coin. The rest restates it."""
    amount: int = 0
    unrecovered: int = 0
    """The part of a payout that the player had spent."""
    debit: Hash | None = None
    night: str = ""
    edge: int = 0
    approved: bool = False
    """A manager agreed to the payout that it undoes, or to this rollback of a debit."""
    house: bool = False

    @property
    def returned(self) -> int:
        """To the player, or from them if negative."""
        return self.amount if self.kind == "debit" else self.unrecovered - self.amount

    def evolve(self, books: Books, event: Event[Any]) -> None:
        first = Ref(ref_id(event.stream, self.ref), self.player, event.position)
        undone = Outcome(event.position, self.balance, self.unrecovered)
        books.update(Ref, first.id, lambda ref: replace(ref, undone=undone), first)
        if self.kind is None:
            return
        _count_payouts(books, event.stream, self.debit, -1)
        apart = {_APART[self.kind]: -self.amount} if self.kind in _APART else {}
        count(books, event, outside_unrecovered=self.unrecovered, **apart)
        # Undoing an earlier night's play makes no room tonight, for the player or for the provider.
        tonight, debit = self.night == books.house.night, self.kind == "debit"
        if tonight:
            count_winnings(books, event, self.player, self.returned)
        elif not debit:
            count_correction(books, event, self.player, self.returned, self.night)
        if (debit or tonight) and not self.approved:
            _add_to_net_payouts(books, event.stream, self.returned)


Transaction = Debited | PaidOut | RolledBack


def answered(books: Books, actor: Actor, table: str, asked: Transaction, at: str) -> Outcome | Approval | None:
    """What became of this very call before, if it is a repeat."""
    require_provider(books, actor, table)
    ref = books.get(Ref, ref_id(table, asked.ref))
    if ref is None or ref.player != asked.player:
        return None
    if isinstance(asked, RolledBack):
        return ref.undone or _waiting_rollback(books, table, asked.ref, at)
    return ref.done or _waiting(books, ref, at) if ref.contents == asked.contents else None


def _can_be_granted(books: Books, approval: Approval, at: str) -> bool:
    asker = books.get(Token, approval.requested_by)
    return asker is not None and not asker.revoked and not approvals.has_lapsed(books, approval, at)


def _waiting(books: Books, ref: Ref, at: str) -> Approval | None:
    approval = books.get(Approval, ref.approval) if ref.approval else None
    return approval if approval and _can_be_granted(books, approval, at) else None


def _waiting_rollback(books: Books, table: str, ref: str, at: str) -> Approval | None:
    rollbacks = (each for each in books.every(Approval) if each.request.type == RolledBack.event_type)
    of_this_ref = (each for each in rollbacks if (each.stream, each.request.data["ref"]) == (table, ref))
    return next((each for each in of_this_ref if _can_be_granted(books, each, at)), None)


def _unused(books: Books, table: str, asked: Debited | PaidOut) -> Ref | None:
    """Refuses a `ref` that cannot act. Gives its record, if it is that of a payout which was made to wait."""
    ref = books.get(Ref, ref_id(table, asked.ref))
    if ref is None:
        return None
    if ref.done or (ref.contents and (ref.player, ref.contents) != (asked.player, asked.contents)):
        raise REF_REUSED("This `ref` has been used here for another transaction. Give each its own.", field="ref")
    if ref.undone:
        raise ROLLED_BACK("This `ref` was rolled back before it could act, and now never will.", field="ref")
    return ref


@command(Debited, by=PROVIDERS)
def debit(decision: Decision, asked: Debited) -> None:
    books, at, amount = decision.books, decision.at, asked.amount
    require_provider(books, decision.actor, decision.stream)
    table, player = find_table(books, decision.stream), find_player(books, asked.player)
    _unused(books, table.id, asked)
    require_taking_bets(table)
    live_session(books, table.id, player.id, at)
    require_welcome(player, at)
    check_loss(books, player, amount, at)
    left = books.balance(account := purse(player.id)) - amount
    debited = Debited(asked.ref, player.id, amount, asked.round, left, table.options["edge"], player.house)
    decision.emit(debited, [Transfer(account, outside(table.id), amount)])


# A manager pays out, or rolls back, only by approving a request that waits.
@command(PaidOut, by=PROVIDERS | MANAGERS)
def pay_out(decision: Decision, asked: PaidOut) -> None:
    books = decision.books
    if not decision.approved:
        require_provider(books, decision.actor, decision.stream)
    table, player = find_table(books, decision.stream), find_player(books, asked.player)
    held = _unused(books, table.id, asked)
    if books.get(Session, session_id(table.id, player.id)) is None:
        raise NO_SESSION(f"{player.id} has never had a session at this game.", id=player.id)
    if asked.debit is not None:
        _require_standing_debit(books.get(Ref, ref_id(table.id, asked.debit)), player.id)
    payout = asked.ref, player.id, asked.amount, asked.round, asked.debit, asked.kind
    # One that was declined waits again, however low the day's payouts have since become.
    if not decision.approved and (held or _passes_threshold(books, table, asked.amount)):
        if held and _waiting(books, held, decision.at):
            raise REF_REUSED("This payout is waiting for a manager already.", field="ref")
        _ask_approval(decision, PaidOut(*payout), asked.amount)
        decision.emit(PayoutHeld(*payout, approvals.approval_id(decision.events[0].position)))
        return
    balance = books.balance(purse(player.id)) + asked.amount
    paid = PaidOut(*payout, held.approval if held else None, balance, player.house)
    decision.emit(paid, [Transfer(outside(table.id), purse(player.id), asked.amount)])


def _require_standing_debit(named: Ref | None, player: str) -> None:
    if named is not None and named.player == player:
        if named.undone:
            raise ROLLED_BACK("The `debit` that this payout names has been rolled back.", field="debit")
        if named.contents and named.contents.kind == "debit":
            return
    raise UNKNOWN_DEBIT("`debit` must be the `ref` of one of this player's debits here.", field="debit")


def _passes_threshold(books: Books, table: Table, amount: int) -> bool:
    threshold: int | None = table.options["payout_threshold"]
    if threshold is None or not amount:
        return False
    net = (books.get(NetPayouts, table.id) or NetPayouts(table.id)).tonight(books)
    return net.amount + amount > threshold


def _ask_approval(decision: Decision, asked: PaidOut | RolledBack, amount: int) -> None:
    books, at = decision.books, decision.at
    payouts = [each for each in books.every(Approval) if each.request.cause == "payout"]
    if sum(not approvals.has_lapsed(books, each, at) for each in payouts) >= MAX_HELD_PAYOUTS:
        detail = f"{MAX_HELD_PAYOUTS} payouts are waiting for a manager. Send this one again later."
        raise approvals.TOO_MANY_APPROVALS(detail, limit=MAX_HELD_PAYOUTS)
    approvals.waits(decision, asked, amount, "payout")


@command(RolledBack, by=PROVIDERS | MANAGERS)
def roll_back(decision: Decision, asked: RolledBack) -> None:
    books, table = decision.books, decision.stream
    if not decision.approved:
        require_provider(books, decision.actor, table)
    player, ref = find_player(books, asked.player), books.get(Ref, ref_id(table, asked.ref))
    if ref and ref.player != player.id:
        raise REF_REUSED("This `ref` is of another player's transaction.", field="ref")
    if ref and ref.undone:
        raise ROLLED_BACK("This `ref` has been rolled back already.", field="ref")
    if ref and ref.payouts:
        raise PAYOUT_STANDS("A payout names this debit. Roll that back first.", field="ref")
    balance = books.balance(purse(player.id))
    if ref is None or ref.contents is None or ref.done is None:
        known = books.get(Session, session_id(table, player.id)) is not None
        decision.emit(RolledBack(asked.ref, player.id, balance if known else None))
        if ref and ref.approval and (approval := books.get(Approval, ref.approval)):
            decision.emit(approvals.ApprovalDeclined(approval.id, approval.requested_by))
        return
    was = ref.contents
    # Or a provider could make room by a debit, pay out as much, and then give the debit back.
    if was.kind == "debit" and not decision.approved and _passes_threshold(books, find_table(books, table), was.amount):
        _ask_approval(decision, RolledBack(asked.ref, player.id), was.amount)
        return
    undone = RolledBack(
        asked.ref,
        player.id,
        kind=was.kind,
        amount=was.amount,
        unrecovered=0 if was.kind == "debit" else max(was.amount - balance, 0),
        debit=was.debit,
        night=ref.night,
        edge=ref.edge,
        approved=decision.approved or ref.approval is not None,
        house=player.house,
    )
    transfer = signed(outside(table), purse(player.id), undone.returned)
    decision.emit(replace(undone, balance=balance + undone.returned), [transfer])
