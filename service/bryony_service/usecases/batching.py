"""Many commands of play as one piece of work. Each goes through its own use case, which makes an order and leaves it here."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from bryony_domain.ledger.refusals import Invalid, Rejection, Unauthorized
from bryony_domain.tables.round_events import RoundStarted
from bryony_service.base.answers import Answer, FailedDependency, Unavailable
from bryony_service.node.shares import GuestShare
from bryony_service.usecases.call import Call
from bryony_service.writer.orders import Decider, Order

CANNOT_BE_UNDONE = Invalid.declare(
    "cannot_be_undone", "At a seeded table, only the last command of an atomic batch may start or play a round."
)

_LATER: Answer[Any] = Answer(200, b"")

Work = Callable[[Decider], Struct]


@dataclass(slots=True)
class BatchedCall(Call):
    """The call of one command. Its use case must do nothing with the answer but return it."""

    order: Order | None = None

    async def _hand_in(self, order: Order) -> Answer[Any]:
        self.order = order
        return _LATER

    def __enter__(self, requests: int = 1) -> None:
        """Its batch has counted it."""

    def __exit__(self, *_: object) -> None:
        pass


def undoable(work: Work, table: str, deals: bool) -> Work:
    """Refuse work that meets the house's chance or a hidden hand, however it would fall.

    Otherwise a later command that only a winner can afford would undo every loss.
    """

    def refusal() -> Exception:
        return CANNOT_BE_UNDONE("Play at a seeded table cannot be undone. Put this last, or send it without `atomic`.")

    def guarded(decider: Decider) -> Struct:
        round = decider.books.rounds.get(table)
        if round is None or round.chance == "recorded":
            return work(decider)
        if deals or round.phase != "betting":
            raise refusal()
        done = work(decider)
        if any(isinstance(event.data, RoundStarted) for event in decider.events):
            raise refusal()
        return done

    return guarded


async def decide_together(call: Call, orders: Sequence[Order], atomic: bool) -> list[Answer[Any] | Exception]:
    """Each order's answer, or its error. What fails the commit, or the token, is raised for them all."""
    call.house.writer.submit_together(orders, atomic)
    # They are answered at one moment. Unlike `await`, this cancels no order if the caller is cancelled.
    await asyncio.wait([orders[-1].answered])
    outcomes: list[Any] = [order.answered.exception() or order.answered.result() for order in orders]
    first = outcomes[0]
    commit_failed = first is outcomes[-1] and not isinstance(first, (Answer, Rejection))
    if commit_failed or isinstance(first, (Unauthorized, Unavailable)):
        raise first
    if atomic and isinstance(share := call.share, GuestShare):
        share.charge(sum(isinstance(outcome, FailedDependency) for outcome in outcomes))
    return outcomes
