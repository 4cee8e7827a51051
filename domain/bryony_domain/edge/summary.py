"""What an event posts to the ordinary accounts. A debit is positive, so each has the other sign than in the ledger."""

from collections import Counter

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.ordinary_accounts import win_of
from bryony_domain.house.reversals import Reversed
from bryony_domain.house.vault import Cleared
from bryony_domain.ledger.chart import MOVEMENTS, kind_of
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.counted import CountedKind, TableCounted
from bryony_domain.tables.outside import Outside
from bryony_domain.tables.round_events import RoundSettled

POSTED = {*MOVEMENTS, Reversed.event_type}
"""The types of event that may post anything."""

_BY_KIND = {
    "cage": "cash",
    "till": "cash",
    "chip_stock": "owner",
    "player": "players",
    "stakes": "players",
    "chips": "chips",
    "over_short": "over_short",
    "outside": win_of(Outside.id),
}
"""A tender or a sundry has the account of its own name. The rest are the house's own coin."""

_BY_FIGURE = {"deposits": "owner", "withdrawals": "owner", "gifts": "gifts", "taken_back": "gifts"}


def postings(event: Event[Fact], today: str) -> Counter[tuple[str, str]]:
    """By date and ordinary account. Each date's sum to zero."""
    posted: Counter[tuple[str, str]] = Counter()
    data = _original(event)
    # What a clearing brings to the vault was counted as it arose. A bet, which is not on the chart, stays the player's.
    if event.type not in POSTED or isinstance(data, Cleared):
        return posted
    for transfer in event.transfers:
        for account, debit in ((transfer.source, transfer.amount), (transfer.to, -transfer.amount)):
            if id := _ordinary(account, data):
                posted[today, id] += debit
    if isinstance(data, TableCounted) and (named := _date(data)) != today:
        win = posted.pop((today, win_of(CountedKind.id)), 0)
        posted.update({(today, "uncounted"): win, (named, "uncounted"): -win, (named, win_of(CountedKind.id)): win})
    return posted


def drop(event: Event[Fact]) -> tuple[str, int] | None:
    """The date that a count names, and what it adds to its table's drop there."""
    if isinstance(counted := _original(event), TableCounted) and counted.drop:
        return _date(counted), counted.drop if counted is event.data else -counted.drop
    return None


def _original(event: Event[Fact]) -> Fact:
    return event.data.restated() if isinstance(event.data, Reversed) else event.data


def _date(counted: TableCounted) -> str:
    assert counted.day is not None
    return counted.day[:10]


def _ordinary(account: str, data: Fact) -> str | None:
    """None where the house's coin only changes its place, as in a fill."""
    kind = kind_of(account)
    if kind.members:
        return account.partition(":")[2]
    if kind.name in _BY_KIND:
        return _BY_KIND[kind.name]
    match data:
        case RoundResettled() if kind.name == "vault":
            return "covered"
        case (
            RoundSettled(game) | RoundResettled(struck=RoundSettled(game)) | RoundResettled(entered=RoundSettled(game))
        ):
            return win_of(game)
        case TableCounted():
            return win_of(CountedKind.id)
    return next((_BY_FIGURE[name] for name in MOVEMENTS[data.event_type].figures if name in _BY_FIGURE), None)
