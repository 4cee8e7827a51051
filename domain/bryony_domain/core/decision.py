"""One command being decided: who asks, when, of what, and the events so far."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from bryony_domain.core.books import Books, Record
from bryony_domain.core.events import Event, Fact
from bryony_domain.ledger.accounts import MAX_BALANCE, Transfer
from bryony_domain.ledger.chart import MovementKind, find_movement, kind_of
from bryony_domain.ledger.codes import INSUFFICIENT_FUNDS
from bryony_domain.ledger.refusals import Refusal, Rejection

BALANCE_LIMIT = Refusal.declare("balance_limit", "The house cannot hold so much coin.")


class Actor(Record, frozen=True):
    role: str
    player: str | None = None
    staff: str | None = None

    @property
    def person(self) -> str:
        return self.staff or self.id


class Expected(Struct, frozen=True, gc=False):
    """The round and step that a command was meant for. They can only refuse it, so the log need not hold them."""

    round: str | None = None
    step: int | None = None


class Decision(Struct, eq=False):
    books: Books
    actor: Actor
    at: str
    stream: str
    chance: Any
    """A `Chance`, which only tables use."""
    expected: Expected
    approved: bool = False
    """Whether a second member of staff has agreed to it."""
    events: list[Event[Fact]] = []

    def emit(
        self,
        data: Fact,
        transfers: Sequence[Transfer] = (),
        *,
        stream: str | None = None,
        round: str | None = None,
        type: str | None = None,
        movement: MovementKind | None = None,
        overdraw: str | None = None,
    ) -> None:
        """Record a fact and evolve the books, so that the rest of the decision sees it.

        Its transfers must be of the chart's `movement` for its type, and leave each account but `overdraw` on its side.
        """
        books, type = self.books, type or data.event_type
        moving, checked = [], []
        for transfer in transfers:
            if transfer.amount:
                moving.append(transfer)
                checked.append((movement or find_movement(type)).check(transfer))
        event = Event(books.position + 1, self.at, stream or self.stream, round, self.actor.id, type, data, (*moving,))
        books.evolve(event)
        for transfer, source, to in checked:
            left, reached = books.balances[transfer.source], books.balances[transfer.to]
            if left < source.least or reached > to.most:
                _require_sides(transfer, left, reached, overdraw)
        self.events.append(event)


def insufficient_funds(transfer: Transfer, held: int) -> Rejection:
    return INSUFFICIENT_FUNDS(
        f"This needs {transfer.amount} from {transfer.source}, which holds {held}.",
        needed=transfer.amount,
        available=held,
        id=transfer.source,
    )


def _require_sides(transfer: Transfer, left: int, reached: int, overdraw: str | None = None) -> None:
    """`left` and `reached` are the balances of its two accounts after it."""
    amount = transfer.amount
    if left < 0 == kind_of(transfer.source).least and transfer.source != overdraw:
        raise insufficient_funds(transfer, left + amount)
    if reached > 0 == kind_of(transfer.to).most:
        # A count of cash may be blind, so not even a refusal says what there should be.
        held = None if kind_of(transfer.to).name in ("cage", "till") else amount - reached
        detail = f"This needs {amount} from {transfer.to}, which holds {'less' if held is None else held}."
        raise INSUFFICIENT_FUNDS(detail, needed=amount, available=held, id=transfer.to)
    if (beyond := max(-left, reached) - MAX_BALANCE) > 0:
        raise BALANCE_LIMIT(
            f"An account holds at most {MAX_BALANCE} coins; there is room for {amount - beyond} more.",
            needed=amount,
            available=amount - beyond,
            limit=MAX_BALANCE,
        )


def require_room(books: Books, transfers: Iterable[Transfer], overdraw: str | None = None) -> None:
    """Refuse now what `emit` would refuse, for transfers that share no account."""
    for transfer in transfers:
        if amount := transfer.amount:
            left, reached = books.balance(transfer.source) - amount, books.balance(transfer.to) + amount
            _require_sides(transfer, left, reached, overdraw)


class Rule(NamedTuple):
    roles: Set[str]
    decide: Callable[[Decision, Any], None]


RULES: dict[type[Fact], Rule] = {}
"""Every fact that can begin a command, with who may ask for it."""

C = TypeVar("C", bound=Fact)


def command(kind: type[C], by: Set[str]) -> Callable[[Callable[[Decision, C], None]], Callable[[Decision, C], None]]:
    """Name the function that decides commands of this kind.

    The first event that it emits must be of the same kind, on the same stream, and hold every input. Deciding that event
    again must give the same events: that is how an auditor checks the log.
    """

    def register(decide: Callable[[Decision, C], None]) -> Callable[[Decision, C], None]:
        RULES[kind] = Rule(by, decide)
        return decide

    return register
