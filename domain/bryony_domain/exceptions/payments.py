"""Signs at the cage: who gave, who paid, in what lots, and to whom."""

from copy import deepcopy
from typing import Any

from bryony_domain.core.events import Event
from bryony_domain.core.times import later
from bryony_domain.exceptions.report import Trail
from bryony_domain.exceptions.state import Dealings, GuestState, Search
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, GiftGiven, SundryPaid, SundryTaken
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.reversals import Reversed
from bryony_domain.tables.wallet import Debited, PaidOut, RolledBack

SOON_SECONDS = 7 * 86_400
"""An erasure is soon after a payout for so long."""
SPLIT_SECONDS = 15 * 60
"""Two payments look like one if they come so close together. Three or more do at any time of the night."""
NEARLY = 0.8
"""A payment is just under the threshold from this share of it."""


def _trail(guest: GuestState, of: str) -> Trail:
    return guest.trails.setdefault(of, Trail())


def dealings_with(guest: GuestState, person: str) -> Dealings:
    """The most recent come last."""
    dealings = guest.dealings[person] = guest.dealings.pop(person) if person in guest.dealings else Dealings()
    return dealings


def alone(actors: dict[str, str]) -> str | None:
    return next(iter(actors.values())) if len(actors) == 1 else None


def gain(search: Search, player: str, amount: int, position: int, actors: dict[str, str]) -> None:
    """A guest has gained on somebody's word. If a second person agreed, it is neither's alone."""
    if person := alone(actors):
        dealings_with(search.guest(player), person).gained.add(amount, position, actors, player)


def _cash(search: Search, event: Event[Any], way: str, amount: int, tender: str | None) -> None:
    if tender in ("cash", None):
        cash = _trail(search.guest(event.stream), way).add(amount, event.position, search.actors(event), event.stream)
        if cash.amount > search.house.reporting_threshold:
            detail = f"The guest's cash {way} for the day is above the reporting threshold."
            search.note(event.stream, "large_cash", detail, cash, key=way)


def bought(search: Search, event: Event[BoughtIn | ChipsSold]) -> None:
    if event.stream.startswith("ply_"):
        search.house.used = True
        guest = search.guest(event.stream)
        guest.bought_in += event.data.amount
        guest.last_paid = ""
        _cash(search, event, "in", event.data.amount, event.data.tender)


def played_outside(search: Search, event: Event[Debited]) -> None:
    search.guest(event.data.player).last_paid = ""


def paid_outside(search: Search, event: Event[PaidOut]) -> None:
    if event.data.kind == "bonus":
        _gift(search, event, event.data.player)


def rolled_back(search: Search, event: Event[RolledBack]) -> None:
    """The rollback of a debit gives back a stake which may have made room for a payout."""
    undone, subject = event.data, f"rollbacks {event.stream}"
    if undone.unrecovered:
        spent = search.tonight(f"spent {subject}")
        spent.add(undone.unrecovered, event.position, search.actors(event), undone.player)
        detail = "An outside game's payout was rolled back after the guest had spent or cashed it."
        search.note(subject, "outside_rollbacks", detail, spent, key="spent")
    elif undone.kind == "debit":
        stakes = search.tonight(subject).add(undone.amount, event.position, search.actors(event), undone.player)
        if stakes.amount > search.house.scale:
            search.note(subject, "outside_rollbacks", "The stakes that an outside game gave back are large.", stakes)


def paid(search: Search, event: Event[CashedOut | ChipsRedeemed | SundryPaid]) -> None:
    if event.stream.startswith("ply_"):
        _cash(search, event, "out", event.data.amount, event.data.tender)
        _paid_to_guest(search, event, event.data.amount)
    else:
        _paid_to_nobody(search, event)


def _paid_to_guest(search: Search, event: Event[Any], amount: int) -> None:
    player, actors, scale = event.stream, search.actors(event), search.house.scale
    guest = search.guest(player)
    guest.paid += amount
    payout = _trail(guest, "paid").add(amount, event.position, actors, player)
    if guest.house:
        search.note(player, "house_player_paid", "A player who plays with the house's coin was paid out.", payout)
    if guest.paid >= scale or guest.paid - guest.bought_in >= scale / 10:
        guest.payout = guest.day, event.at, deepcopy(payout)
    if (person := alone(actors)) is None:
        return
    if dealings := guest.dealings.get(person):
        dealings.paid.add(amount, event.position, actors, player)
        if (both := min(dealings.gained.amount, dealings.paid.amount)) >= scale:
            detail = "One person was behind the guest's gain, by a throw, a gift or a correction, and also paid it out."
            search.note(player, "both_sides", detail, dealings.gained, dealings.paid, amount=both, key=person)
    if amount <= scale:
        _in_lots(search, event, guest, amount, actors)


def _in_lots(search: Search, event: Event[Any], guest: GuestState, amount: int, actors: dict[str, str]) -> None:
    """A run of payments with no play between them, or many that are just under the threshold whatever came between."""
    player, scale = event.stream, search.house.scale
    if not guest.last_paid:
        guest.trails["run"] = Trail()
    run = guest.trails["run"].add(amount, event.position, actors, player)
    close = guest.last_paid and event.at <= later(guest.last_paid, SPLIT_SECONDS)
    guest.last_paid = event.at
    if (
        amount >= NEARLY * scale
        and (lots := _trail(guest, "lots").add(amount, event.position, actors, player)).count >= 4
    ):
        run = max(run, lots, key=lambda trail: trail.amount)
    if run.amount > scale and (run.count >= 3 or close):
        search.note(player, "split_payments", f"The guest was paid in {run.count} lots, each under the threshold.", run)


def _paid_to_nobody(search: Search, event: Event[Any]) -> None:
    house, actors, amount = search.house, search.actors(event), event.data.amount
    if (person := alone(actors)) is None or amount > house.scale:
        return
    if not isinstance(event.data, ChipsRedeemed):
        sundries = search.tonight(f"sundries {person}").add(amount, event.position, actors)
        if sundries.amount > house.scale:
            detail = f"One person paid out {sundries.count} sundries, each under the threshold and together above it."
            search.note(f"lots {person}", "split_payments", detail, sundries, key="sundries")
    elif amount >= NEARLY * house.scale:
        if event.at > later(house.last_paid.get(person, event.at), SPLIT_SECONDS):
            del house.tonight[f"chips {person}"]
        house.last_paid[person] = event.at
        if (run := search.tonight(f"chips {person}").add(amount, event.position, actors)).count >= 3:
            detail = (
                f"Chips were redeemed for nobody in {run.count} lots, one after another and just under the threshold."
            )
            search.note(f"lots {person}", "split_payments", detail, run, key="chips")


def given(search: Search, event: Event[GiftGiven]) -> None:
    _gift(search, event, event.stream)


def _gift(search: Search, event: Event[GiftGiven] | Event[PaidOut], player: str) -> None:
    search.house.used = True
    actors, amount = search.actors(event), event.data.amount
    gain(search, player, amount, event.position, actors)
    guest = search.guest(player)
    gifts = _trail(guest, "gifts").add(amount, event.position, actors, player)
    # Giving a house player coin to play with is what it is for. Paying it out is not.
    if guest.house:
        return
    if gifts.amount > search.house.scale:
        search.note(player, "large_gifts", "The guest's gifts for the day are large.", gifts)
    else:
        _spread(search, event, amount, player)


def topped_up(search: Search, event: Event[GuestsToppedUp]) -> None:
    search.house.used = True
    if (net := event.data.given - event.data.taken_back) > 0:
        _spread(search, event, net)


def _spread(search: Search, event: Event[Any], amount: int, *players: str) -> None:
    actors = search.actors(event)
    giver = next(iter(actors.values()))
    gifts = search.tonight(f"gifts {giver}").add(amount, event.position, actors, *players)
    if gifts.amount > search.house.scale:
        search.note(
            f"gifts {giver}", "large_gifts", "One person's gifts and top-ups for the day are large in total.", gifts
        )


def reversed_payment(search: Search, event: Event[Reversed]) -> None:
    """Undoing a buy-in pays a guest, and undoing a cash-out gives them coin."""
    reversal, player = event.data, event.stream
    if reversal.type == SundryTaken.event_type:
        _paid_to_nobody(search, event)
    if not player.startswith("ply_"):
        return
    if reversal.type == GiftGiven.event_type:
        guest = search.guest(player)
        gains = (dealings.gained for dealings in guest.dealings.values())
        for trail in (*guest.trails.values(), *search.house.tonight.values(), *gains):
            trail.amount -= reversal.amount * (reversal.original in trail.positions)
        return
    guest, bought_in = search.guest(player), reversal.type in (BoughtIn.event_type, ChipsSold.event_type)
    cash = guest.trails.get("in" if bought_in else "out")
    if cash and reversal.original in cash.positions:
        cash.amount -= reversal.amount
    if bought_in and not guest.rounds and cash and reversal.original in cash.positions:
        guest.bought_in -= reversal.amount  # A slip that was put right before any play.
    elif bought_in:
        _paid_to_guest(search, event, reversal.amount)
    else:
        guest.paid -= reversal.amount
        guest.last_paid = ""
        gain(search, player, reversal.amount, event.position, search.actors(event))


def erased(search: Search, event: Event[PlayerErased]) -> None:
    if payout := search.guest(event.stream).payout:
        day, at, payments = payout
        if event.at <= later(at, SOON_SECONDS):
            erasure = Trail().add(0, event.position, search.actors(event))
            detail = "The guest's name was erased within a week of a payout."
            search.note(event.stream, "erased_after_payout", detail, payments, erasure, day=day)
