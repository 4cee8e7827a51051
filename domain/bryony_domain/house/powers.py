"""What a client may do beyond play, and how much of the vault it may take for that."""

from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Actor, Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import CLIENTS, OWNERS
from bryony_domain.house.tokens import ALREADY_REVOKED, TOKEN_NOT_FOUND, Token
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import FORBIDDEN
from bryony_domain.ledger.refusals import Invalid, Refusal

BUDGET_SPENT = Refusal.declare("budget_spent", "The client would take more from the vault today than its `budget`.")
NOT_A_CLIENT = Invalid.declare("not_a_client", "`may` and `budget` go with the role `client`, and with no other.")

Power = Literal["open_tables", "give_gifts", "move_cash", "erase"]


class Grant(Struct, frozen=True, forbid_unknown_fields=True):
    may: tuple[Power, ...] = ()
    budget: AmountOrZero | None = None
    """The most that it may take from the vault in a gaming day, in gifts and banks. Null is no limit."""


@record("powers")
class Powers(Record, frozen=True):
    """Its id is the token's."""

    grant: Grant = Grant()
    night: str = ""
    spent: int = 0

    def spent_today(self, books: Books) -> int:
        return self.spent if self.night == books.house.night else 0


def powers_of(books: Books, client: str) -> Powers:
    return books.get(Powers, client) or Powers(client)


def require_power(books: Books, actor: Actor, power: Power) -> str | None:
    """Gives the actor's id if it is a client, and None for staff, whose role is enough."""
    if actor.role not in CLIENTS:
        return None
    if power not in powers_of(books, actor.id).grant.may:
        raise FORBIDDEN(f"A client may do this only with the power {power}, which the owner gives.")
    return actor.id


def require_budget(books: Books, client: str | None, amount: int) -> None:
    if client is None:
        return
    powers = powers_of(books, client)
    budget = powers.grant.budget
    if budget is not None and amount > (left := max(budget - powers.spent_today(books), 0)):
        raise BUDGET_SPENT(
            f"The client's budget is {budget} a day, which leaves {left}.",
            needed=amount,
            available=left,
            limit=budget,
            until=books.house.cut_off,
        )


def spend(books: Books, client: str | None, amount: int) -> None:
    """Coin that comes back to the vault makes no room, or a client could lose the same budget at table after table."""
    if client is not None and amount:
        books.update(
            Powers, client, lambda it: replace(it, night=books.house.night, spent=it.spent_today(books) + amount)
        )


@fact("token.powers_set")
class PowersSet(Fact, frozen=True):
    grant: Grant
    was: Grant | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Powers, event.stream, lambda it: replace(it, grant=self.grant), first=Powers(event.stream))


@command(PowersSet, by=OWNERS)
def set_powers(decision: Decision, asked: PowersSet) -> None:
    token = decision.books.get(Token, decision.stream)
    if token is None:
        raise TOKEN_NOT_FOUND(f"There is no token {decision.stream}.", id=decision.stream)
    if token.role not in CLIENTS:
        raise NOT_A_CLIENT("Give `may` and `budget` with the role `client`, and with no other.", field="may")
    if token.revoked:
        raise ALREADY_REVOKED(f"{token.id} has been revoked.")
    may = tuple(power for power in get_args(Power) if power in asked.grant.may)
    decision.emit(PowersSet(Grant(may, asked.grant.budget), powers_of(decision.books, token.id).grant))
