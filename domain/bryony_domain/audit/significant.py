"""The events that a supervisor should read: what each one changed, from what, and to what."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from bryony_domain.core.events import Event
from bryony_domain.ledger.chart import MOVEMENTS

STAFF_VOIDS = ("staff", "rewind", "no_witness")
"""The causes of the voids that are listed. The others come before betting closes, and by the rules alone."""


class Change(NamedTuple):
    what: str
    was: Any = None
    now: Any = None


def _token_issued(event: Event[Any]) -> Change:
    given = [field for field in ("staff", "expires") if getattr(event.data, field)]
    return _stating("Token issued", "role", *given)(event)


def _table_opened(event: Event[Any]) -> Change:
    witnessed = ["witness"] if event.data.witness else []
    return _stating("Table opened", "game", "name", "chance", "bank", "options", *witnessed)(event)


def _table_changed(event: Event[Any]) -> Change:
    now = event.data.options | {"name": event.data.name, "witness": event.data.witness}
    return Change("Table changed", event.data.was, {key: now[key] for key in event.data.was})


def _voided(event: Event[Any]) -> Change:
    void = event.data
    refunded = sum(transfer.amount for transfer in event.transfers)
    now = {"cause": void.cause, "draws": void.draws, "refunded": refunded}
    return Change("Round voided after a draw" if void.draws else "Round voided", now=now)


def _switched(event: Event[Any]) -> Change:
    game, on = event.data.game, event.data.on
    return Change("Game switched on" if on else "Game switched off", {game: not on}, {game: on})


def _raised(event: Event[Any]) -> Change:
    was, now = event.data.was.named(), event.data.versions.named()
    raised = [name for name in now if now[name] != was.get(name, 1)]
    return Change("Rules upgraded", {name: was.get(name, 1) for name in raised}, {name: now[name] for name in raised})


def _moved(event: Event[Any]) -> Change:
    stated = {name: value for name, value in msgspec.to_builtins(event.data).items() if not isinstance(value, dict)}
    return Change(MOVEMENTS[event.type].significant or event.type, now=stated)


def _stating(what: str, *fields: str) -> Callable[[Event[Any]], Change]:
    return lambda event: Change(what, now={field: getattr(event.data, field) for field in fields} or None)


def _from_was(what: str, field: str) -> Callable[[Event[Any]], Change]:
    return lambda event: Change(what, event.data.was, getattr(event.data, field))


def _always(what: str, was: Any, now: Any) -> Callable[[Event[Any]], Change]:
    return lambda _: Change(what, was, now)


CHANGES: dict[str, Callable[[Event[Any]], Change]] = {
    "staff.hired": _stating("Member of staff invited", "role"),
    "staff.role_changed": _from_was("Role changed", "role"),
    "staff.password_reset": _stating("Password reset"),
    "staff.password_set": _stating("Password set", "one_time_code"),
    "staff.invitation_withdrawn": _stating("Invitation withdrawn"),
    "staff.dismissed": _always("Member of staff dismissed", "serving", "dismissed"),
    "token.issued": _token_issued,
    "token.powers_set": lambda event: Change(
        "Client's powers set", *msgspec.to_builtins([event.data.was, event.data.grant])
    ),
    "webhook.added": _stating("Webhook added", "types"),
    "webhook.removed": _stating("Webhook removed"),
    "token.table_set": _stating("Provider appointed", "table"),
    "token.revoked": _stating("Token revoked"),
    "sign_in.code_issued": _stating("Sign-in code issued", "expires"),
    "sign_in.code_redeemed": _stating("Sign-in code redeemed"),
    **{event_type: _moved for event_type, movement in MOVEMENTS.items() if movement.significant},
    "house.currency_set": lambda event: Change(
        "Currency set", event.data.was, {"currency": event.data.currency, "decimals": event.data.decimals}
    ),
    "house.accounts_named": _from_was("Journal's accounts named", "names"),
    "cage.reversed": lambda event: Change(
        "Transaction reversed", {"position": event.data.original, "type": event.data.type, "amount": event.data.amount}
    ),
    "guests.topped_up": _stating("Guests topped up", "amount", "reset", "guests", "given", "taken_back"),
    "approval.threshold_set": _from_was("Threshold for approvals set", "threshold"),
    "house.controls_set": lambda event: Change("Controls set", event.data.was.given(), event.data.controls.given()),
    "exception.reviewed": _stating("Exception reviewed"),
    "player.wins_confirmed": _stating("Recorded win confirmed", "amount"),
    "approval.requested": _stating("Approval requested", "type", "amount", "round"),
    "approval.granted": _stating("Approval granted", "approval", "requested_by"),
    "approval.declined": _stating("Approval declined", "approval", "requested_by"),
    "player.limits_set": _from_was("Limits set", "limits"),
    "player.barred": _always("Player barred", "welcome", "barred"),
    "player.unbarred": _always("Bar lifted", "barred", "welcome"),
    "player.self_excluded": _from_was("Player self-excluded", "until"),
    "player.amended": _stating("Record changed", "changed"),
    "player.mention_struck": _stating("Part of a name struck from a note", "note"),
    "player.erased": _stating("Name and notes erased"),
    "table.opened": _table_opened,
    "table.changed": _table_changed,
    "table.paused": _always("Table paused", "open", "paused"),
    "table.resumed": lambda event: Change("Table resumed", event.data.was, "open"),
    "table.closing": lambda event: Change("Table told to close", event.data.was, "closing"),
    "table.reopened": _always("Table reopened", "closed", "open"),
    "witness.appointed": _stating("Witness appointed", "key"),
    "witness.token_replaced": _stating("Witness given a new token", "token"),
    "witness.dismissed": _always("Witness dismissed", "serving", "dismissed"),
    "game.switched": _switched,
    "round.voided": _voided,
    "round.prisoners_released": lambda event: Change(
        "Prisoners released", now={"refunded": sum(transfer.amount for transfer in event.transfers)}
    ),
    "round.corrected": _from_was("Throw corrected", "faces"),
    "house.versions_raised": _raised,
    "house.clocks_stopped": _always("Clocks stopped", "running", "stopped"),
    "house.clocks_started": _always("Clocks started", "stopped", "running"),
    "house.cut_off_changed": lambda event: Change(
        "Cut-off changed", event.data.was, {"time_zone": event.data.time_zone, "cut_off_hour": event.data.cut_off_hour}
    ),
    "day.closed": lambda event: Change("Day closed", event.data.day, event.data.next_day),
    "day.cash_counted": _stating("Cash counted", "day", "amount", "difference"),
}
"""By type of event."""
