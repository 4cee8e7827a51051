"""The whole rules of a house, behind `decide`. Importing this module makes every event and command known."""

from bryony_domain.core.books import Books
from bryony_domain.core.decision import RULES, Decision, Expected
from bryony_domain.core.events import Event, Fact, decode, encode
from bryony_domain.core.versions import require_known
from bryony_domain.house import (
    approvals,
    cage,
    currency,
    day,
    founding,
    guest_records,
    guests,
    limits,
    ordinary_accounts,
    players,
    powers,
    reversals,
    reviews,
    sign_in,
    staff,
    tills,
    tokens,
    upgrades,
    vault,
    webhooks,
)
from bryony_domain.house.codes import DAY_NOT_CLOSED
from bryony_domain.house.roles import require
from bryony_domain.ledger.codes import NOT_A_COMMAND
from bryony_domain.tables import (
    banks,
    betting,
    clocks,
    corrections,
    counted,
    moves,
    outside,
    pit,
    play,
    seating,
    settlement,
    timers,
    wallet,
    witnesses,
)
from bryony_domain.tables.draws import Chance

__all__ = ["CHAPTERS", "decide", "decode", "encode"]

# Importing a module registers its events and commands. Naming it here keeps a linter from dropping the import.
CHAPTERS = (
    *(powers, webhooks, ordinary_accounts),
    *(reviews, vault, tills, currency, counted, outside, wallet),
    *(staff, guest_records),
    *(founding, upgrades, tokens, sign_in, players, limits, cage, reversals, approvals, day, guests),
    *(seating, banks, betting, moves, play, settlement, timers, clocks, pit, corrections, witnesses),
)

ANY_TIME = Expected()


def decide(
    books: Books, actor: str, at: str, stream: str, command: Fact, chance: Chance, expected: Expected = ANY_TIME
) -> list[Event[Fact]]:
    """The events that a command leads to, with the books evolved past them. If it raises, the books are as they were."""
    rule = RULES.get(type(command))
    if rule is None:
        raise NOT_A_COMMAND(f"{type(command).__name__} is a consequence; nobody can ask for it.")
    decision = Decision(books, tokens.actor(books, actor, at), at, stream, chance, expected)
    require(decision.actor, rule.roles)
    if books.position:
        house = books.house
        require_known(house.rules, house.draws)
        if at >= house.cut_off and not isinstance(command, day.DayClosed):
            raise DAY_NOT_CLOSED(f"The day ended at {house.cut_off}; its close comes before all else.")
    mark = books.mark()
    try:
        rule.decide(decision, command)
    except BaseException:
        books.undo(mark)
        raise
    return decision.events
