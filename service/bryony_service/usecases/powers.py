"""What a client may do beyond play, and its budget."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from bryony_domain.core.books import Books
from bryony_domain.house.powers import Grant, Power, Powers, PowersSet, powers_of
from bryony_domain.house.roles import OWNERS
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Strict
from bryony_service.writer.orders import Decider

May = Annotated[tuple[Power, ...], Meta(max_length=4)]


class ClientPowers(Struct):
    may: tuple[Power, ...]
    budget: int | None
    """The most that it may take from the vault in a gaming day, in gifts and banks. Null is no limit."""
    spent: int
    """What it has taken in the open day."""


def client_powers(books: Books, clients: Sequence[str]) -> dict[str, ClientPowers]:
    books.need(Powers.kind, clients)
    found = (powers_of(books, client) for client in clients)
    return {it.id: ClientPowers(it.grant.may, it.grant.budget, it.spent_today(books)) for it in found}


@usecase(by=OWNERS)
async def get_powers(call: Call, token: str) -> ClientPowers:
    return await call.read(lambda books: client_powers(books, [token])[token])


class PowersChange(Strict, frozen=True):
    may: May | UnsetType = UNSET
    budget: AmountOrZero | UnsetType | None = UNSET


@usecase(by=OWNERS)
async def set_powers(call: Call, token: str, body: PowersChange) -> Answer[Done]:
    """Change what a client may do, or its budget. What it has spent today stays spent."""
    if body.may is UNSET and body.budget is UNSET:
        raise INVALID_REQUEST("Give `may`, `budget` or both.")

    def work(decider: Decider) -> Done:
        was = powers_of(decider.books, token).grant
        grant = Grant(was.may if body.may is UNSET else body.may, was.budget if body.budget is UNSET else body.budget)
        decider.decide(token, PowersSet(grant))
        return Done(decider.position)

    return await call.submit(work)
