"""Signs in how the house is run: its days, its controls, and those who have left."""

from typing import Any

from bryony_domain.core.events import Event
from bryony_domain.core.times import later
from bryony_domain.exceptions.report import Reviewed, Trail
from bryony_domain.exceptions.state import Search, TokenState
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.controls import ControlsSet
from bryony_domain.house.founding import CutOffChanged
from bryony_domain.house.reviews import ExceptionReviewed
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.staff import Dismissed, StaffSignedIn
from bryony_domain.house.tokens import TokenIssued, TokenRevoked
from bryony_domain.tables.pit import TableChanged

LONG_DAY_HOURS = 26
"""A change of the clocks makes a day of 25."""

_TIGHTER_IF_HIGHER = ("blind_counts", "cooling_off_hours", "retention_days", "one_time_codes")


def cut_off_changed(search: Search, event: Event[CutOffChanged]) -> None:
    house, changed = search.house, event.data
    assert changed.was is not None
    # A new house may set its zone as it likes: there is no revenue to move yet.
    if house.used:
        changes = search.tonight("cut-off").add(0, event.position, search.actors(event))
        if changed.cut_off > max(str(changed.was["cut_off"]), later(house.opened_at, LONG_DAY_HOURS * 3600)):
            detail = f"Changing the cut-off kept the gaming day open for more than {LONG_DAY_HOURS} hours."
            search.note("cut-off", "stretched_day", detail, changes)


def _loosened(search: Search, event: Event[Any], name: str, detail: str) -> None:
    subject = f"controls {search.person(event.actor)}"
    changes = search.tonight(subject).add(0, event.position, search.actors(event))
    search.note(subject, "control_loosened", detail, changes, key=name)


def _compare(search: Search, event: Event[Any], name: str, was: Any, now: Any) -> None:
    if was is None or was is False:
        return
    if now is None or (now < was if name in _TIGHTER_IF_HIGHER else now > was):
        did = "turned off" if now is None or now is False else "loosened"
        _loosened(search, event, name, f"The control of the {name.replace('_', ' ')} was {did}.")


def threshold_set(search: Search, event: Event[ThresholdSet]) -> None:
    search.house.approval_threshold = event.data.threshold
    _compare(search, event, "approval_threshold", event.data.was, event.data.threshold)


def controls_set(search: Search, event: Event[ControlsSet]) -> None:
    was = event.data.was.given()
    for name, now in event.data.controls.given().items():
        _compare(search, event, name, was[name], now)
        if name in ("reporting_threshold", "count_threshold"):
            setattr(search.house, name, now)


def table_changed(search: Search, event: Event[TableChanged]) -> None:
    if event.data.witness is None:
        _loosened(search, event, "witness", "A table's witness was taken away.")
    changed, name = event.data, "payout_threshold"
    _compare(search, event, name, changed.was.get(name), changed.options.get(name))


def witness_dismissed(search: Search, event: Event[Any]) -> None:
    _loosened(search, event, "dismissal", "A witness was dismissed.")


def token_issued(search: Search, event: Event[TokenIssued | StaffSignedIn]) -> None:
    if event.data.staff:
        search.state(TokenState, event.stream).person = event.data.staff


def left(search: Search, event: Event[TokenRevoked | Dismissed]) -> None:
    search.state(TokenState, event.stream).left = True


def code_issued(search: Search, event: Event[CodeIssued]) -> None:
    search.state(TokenState, event.stream).issued_by = event.actor, search.person(event.actor), event.position


def code_redeemed(search: Search, event: Event[CodeRedeemed]) -> None:
    issued_by = search.state(TokenState, event.stream).issued_by
    issuer = issued_by and search.states.get((TokenState.kind, issued_by[1]))
    if issued_by and isinstance(issuer, TokenState) and issuer.left:
        token, person, position = issued_by
        used = search.tonight(f"codes {person}").add(0, event.position, {token: person}, event.data.player)
        detail = "A guest's sign-in code was used after whoever issued it had left."
        search.note(f"codes {person}", "leavers_code", detail, used, Trail(positions=[position]))


def reviewed(search: Search, event: Event[ExceptionReviewed]) -> None:
    incident, person = event.data.exception, search.person(event.actor)
    search.entries[incident, person] = Reviewed(
        incident, person, event.actor, event.at, event.position, event.data.through
    )
