"""One line of a player's statement: what an event meant for them."""

from typing import Any

from msgspec import Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.games.catalogue import GAMES
from bryony_domain.games.contract import Item, Withdraw
from bryony_domain.house.reversals import Reversed
from bryony_domain.ledger.accounts import purse
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.round_events import Moved, Result, RoundSettled, RoundVoided
from bryony_domain.tables.wallet import PaidOut


class Movement(Struct):
    position: int
    at: str
    type: str
    cause: str
    amount: int
    """Into the player's balance, or out of it if negative. It is 0 for a lost round: the stake left when it was placed."""
    balance: int
    table: str | None
    round: str | None
    actor: str
    items: tuple[Item, ...]
    """The player's result in a round that ended here, or was corrected here."""
    note: str | None = None


def movement(event: Event[Fact], player: str, balance: int) -> Movement:
    account = purse(player)
    amount = sum(
        transfer.amount * ((transfer.to == account) - (transfer.source == account)) for transfer in event.transfers
    )
    table = event.stream if event.stream.startswith("tbl_") else None
    items = tuple(item for result in _results(event.data) if result.player == player for item in result.items)
    cause = _cause(event, items)
    return Movement(
        event.position, event.at, event.type, cause, amount, balance, table, event.round, event.actor, items
    )


def _results(fact: Fact) -> tuple[Result, ...]:
    return fact.results if isinstance(fact, RoundSettled | RoundVoided | RoundResettled) else ()


def _cause(event: Event[Any], items: tuple[Item, ...]) -> str:
    fact = event.data
    if isinstance(fact, Moved):
        game = GAMES[event.type.partition(".")[0]].name
        if isinstance(fact.move, Withdraw):
            return f"{game}: stakes withdrawn"
        spot = _spot(getattr(fact.move, "kind", ""), getattr(fact.move, "numbers", ()))
        return f"{game}: bet on {spot}" if spot else f"{game}: stake"
    if isinstance(fact, RoundSettled):
        net = sum(item.net for item in items)
        outcome = f"won {net}" if net > 0 else f"lost {-net}" if net < 0 else "even"
        return f"{GAMES[fact.game].name}: {outcome}"
    if isinstance(fact, Reversed):
        return "Reversal"
    kind = MOVEMENTS.get(event.type)
    if kind is None:
        return event.type
    if isinstance(fact, PaidOut) and fact.kind != "win":
        return f"{kind.label}: {fact.kind}"
    tender = getattr(fact, "tender", "cash")
    return (kind.on_statement or kind.label) + ("" if tender == "cash" else f" by {tender}")


def _spot(kind: str, numbers: tuple[int, ...]) -> str:
    return " ".join([kind, *map(str, numbers)])


def itemise(item: Item) -> str:
    terms = (
        item.bet != "stake" and _spot(item.bet, item.numbers),
        f"stake {item.stake}",
        item.odds and f"paid {item.odds} to 1",
        item.rake and f"rake {item.rake}",
        item.fee and f"fee {item.fee}",
        f"net {item.net:+}",
    )
    return ", ".join(term for term in terms if term) + (f" ({item.ruling})" if item.ruling else "")
