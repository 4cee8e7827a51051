"""Signs in the counts: cash that is not what the books say, and chips that the house never issued."""

from typing import Any

from bryony_domain.core.events import Event
from bryony_domain.exceptions.payments import alone
from bryony_domain.exceptions.report import Trail
from bryony_domain.exceptions.state import CountState, Search, Tray
from bryony_domain.house.approvals import ApprovalRequested
from bryony_domain.house.cage import ChipsRedeemed
from bryony_domain.house.day import CashCounted
from bryony_domain.house.reversals import Reversed
from bryony_domain.house.tills import TillClosed, TillCounted, TillRecounted
from bryony_domain.house.vault import SafeCounted
from bryony_domain.ledger.accounts import CHIPS, bank
from bryony_domain.tables.banks import Returned
from bryony_domain.tables.counted import CountedKind, TableCounted
from bryony_domain.tables.table import TableOpened


def subject_of(event: Event[Any]) -> str:
    """The day or the till that a count is of."""
    data = event.data
    if isinstance(data, ApprovalRequested):
        return str(data.data.get("day", event.stream))
    return data.day if isinstance(data, CashCounted) else event.stream


def _is_off(search: Search, difference: int) -> bool:
    return abs(difference) > (search.house.count_threshold or 0)


def _count(search: Search, event: Event[Any], counted: int, difference: int | None) -> None:
    """A day's counts belong to that day, however much later they are made."""
    subject = subject_of(event)
    state = search.state(CountState, subject)
    state.day = state.day or (search.house.day if subject.startswith("til_") else subject[:10])
    counts = state.counts.add(0, event.position, search.actors(event))
    if state.first is None:
        state.first = counted
    if counted != state.first:
        detail = "The cash was counted again, and came to another amount than at first."
        search.note(
            f"count {subject}", "count_changed", detail, counts, amount=abs(counted - state.first), day=state.day
        )
    elif difference is not None and _is_off(search, difference):
        detail = f"The count found the cash {'over' if difference > 0 else 'short'}."
        search.note(f"count {subject}", "count_off", detail, counts, amount=abs(difference), day=state.day)


def day_counted(search: Search, event: Event[CashCounted]) -> None:
    _count(search, event, event.data.amount, event.data.difference)


def till_closed(search: Search, event: Event[TillClosed | TillRecounted]) -> None:
    _count(search, event, event.data.counted, event.data.difference)


def requested(search: Search, event: Event[ApprovalRequested]) -> None:
    """A count that waits is a count all the same, though it may be declined."""
    if event.data.cause == "count" and event.data.type != SafeCounted.event_type:
        _count(search, event, event.data.amount, None)


def spot_checked(search: Search, event: Event[TillCounted | SafeCounted]) -> None:
    if _is_off(search, difference := event.data.difference):
        subject, what = (
            f"count {event.stream}",
            "the safe" if isinstance(event.data, SafeCounted) else "a till in mid-shift",
        )
        counts = search.tonight(subject).add(abs(difference), event.position, search.actors(event))
        search.note(subject, "count_off", f"A count of {what} did not agree with the books.", counts, key="check")


def slightly_off(search: Search, event: Event[TillClosed | SafeCounted]) -> None:
    """Differences that are each within the threshold add up, for whoever counted."""
    difference, actors = event.data.difference, search.actors(event)
    if difference and not _is_off(search, difference):
        subject = f"counts {next(iter(actors.values()))}"
        if _is_off(search, (counts := search.tonight(subject).add(difference, event.position, actors)).amount):
            detail = (
                f"{counts.count} of one person's counts were each a little off, and add up to more than the threshold."
            )
            search.note(subject, "count_off", detail, counts)


def reversed_count(search: Search, event: Event[Reversed]) -> None:
    if event.data.type in (SafeCounted.event_type, TableCounted.event_type):
        subject = f"count {event.stream}"
        undone = search.tonight(f"undone {subject}").add(event.data.amount, event.position, search.actors(event))
        search.note(subject, "count_changed", "A count was reversed.", undone)


# Chips


def follow_chips(search: Search, event: Event[Any]) -> None:
    house, table = search.house, event.stream
    if isinstance(event.data, TableOpened) and event.data.game == CountedKind.id:
        house.trays[table] = Tray()
    tray, before = house.trays.get(table), house.chips
    for transfer in event.transfers:
        for account, amount in ((transfer.source, -transfer.amount), (transfer.to, transfer.amount)):
            if account == CHIPS:
                house.chips += amount
            elif tray and account == bank(table):
                tray.chips += amount
    if tray and isinstance(event.data, TableCounted) and event.data.closer is not None:
        tray.counted = event.position
    if house.chips < before and tray is None:
        players = [table] if table.startswith("ply_") else []
        search.tonight("redeemed").add(before - house.chips, event.position, search.actors(event), *players)
    if house.chips < before or isinstance(event.data, Returned):
        # Until a tray is counted, any of its chips may be in guests' hands.
        _note_excess(search, event, house.chips + sum(max(tray.chips, 0) for tray in house.trays.values()))


def chips_lost_and_paid(search: Search, event: Event[TableCounted | ChipsRedeemed]) -> None:
    """A tray that is counted low says that guests have won chips. Whoever then redeems those need have none in hand."""
    data, actors = event.data, search.actors(event)
    if (person := alone(actors)) is None:
        return
    lost, paid = search.tonight(f"trays {person}"), search.tonight(f"redeemed {person}")
    if isinstance(data, TableCounted):
        lost.add(-data.win, event.position, actors)
    else:
        paid.add(data.amount, event.position, actors)
    if (both := min(lost.amount, paid.amount)) >= search.house.scale:
        detail = "One person counted a loss at the tables, and also paid for the chips."
        search.note(f"lots {person}", "both_sides", detail, lost, paid, amount=both)


def day_ends(search: Search, event: Event[Any]) -> None:
    if redeemed := search.house.tonight.get("redeemed"):
        uncounted = (tray.chips for tray in search.house.trays.values() if tray.counted < redeemed.positions[-1])
        _note_excess(search, event, search.house.chips + sum(max(chips, 0) for chips in uncounted))


def _note_excess(search: Search, event: Event[Any], out: int) -> None:
    if out < 0 and (redeemed := search.house.tonight.get("redeemed")):
        found = Trail(positions=[event.position])
        search.note(
            "chips", "excess_chips", "More chips were redeemed than had been issued.", redeemed, found, amount=-out
        )
