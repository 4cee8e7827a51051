"""One command being decided: who asks, when, of what, and the events so far."""

from collections.abc import Callable, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import Actor
from bryony_domain.ledger.accounts import CAGE, MAX_BALANCE, Transfer
from bryony_domain.ledger.codes import INSUFFICIENT_FUNDS
from bryony_domain.ledger.refusals import Refusal, Rejection

BALANCE_LIMIT = Refusal.declare("balance_limit", "The house cannot hold so much coin.")

if TYPE_CHECKING:
    from bryony_domain.tables.draws import Chance


class Expected(NamedTuple):
    """The round and step that a command was meant for. They can only refuse it, so the log need not hold them."""

    round: str | None = None
    step: int | None = None


class Decision:
    __slots__ = ("actor", "approved", "at", "books", "chance", "events", "expected", "stream")

    def __init__(self, books: Books, actor: Actor, at: str, stream: str, chance: "Chance", expected: Expected) -> None:
        self.books = books
        self.actor = actor
        self.at = at
        self.stream = stream
        self.chance = chance
        self.expected = expected
        self.approved = False
        """Whether a second member of staff has agreed to it."""
        self.events: list[Event[Fact]] = []

    def emit(
        self,
        data: Fact,
        transfers: Sequence[Transfer] = (),
        *,
        stream: str | None = None,
        round: str | None = None,
        type: str | None = None,
    ) -> None:
        """Record a fact and evolve the books, so that the rest of the decision sees it. No account is overdrawn."""
        books = self.books
        moving = tuple([transfer for transfer in transfers if transfer.amount])
        event = Event(
            books.position + 1,
            self.at,
            stream or self.stream,
            round,
            self.actor.id,
            type or data.event_type,
            data,
            moving,
        )
        books.evolve(event)
        for transfer in moving:
            if (left := books.balances[transfer.source]) < 0:
                _refuse_overdraft(transfer, left)
        self.events.append(event)


def insufficient_funds(transfer: Transfer, held: int) -> Rejection:
    return INSUFFICIENT_FUNDS(f"This needs {transfer.amount} from {transfer.source}, which holds {held}.")


def _refuse_overdraft(transfer: Transfer, left: int) -> None:
    if transfer.source != CAGE:
        raise insufficient_funds(transfer, left + transfer.amount)
    # The cage is the other side of every coin, so bounding it bounds every balance.
    if left < -MAX_BALANCE:
        raise BALANCE_LIMIT(
            f"A house holds at most {MAX_BALANCE} coins; it has room for {MAX_BALANCE + left + transfer.amount} more.",
        )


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
