"""Members of staff, as the log knows them: an opaque id and a role. Names and passwords stay outside it.

A session is a token that stands for its member of staff, so it counts as that person and ends on every node at once.
"""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house.approvals import Approval, ApprovalDeclined
from bryony_domain.house.controls import controls
from bryony_domain.house.people import person_of
from bryony_domain.house.powers import powers_of
from bryony_domain.house.roles import MANAGERS, OWNERS, PROVIDERS, SIGNING_IN, STAFF, StaffRole, covers
from bryony_domain.house.tokens import Member, Token, TokenRevoked, find_serving, has_expired, require_new_id
from bryony_domain.ledger.codes import BAD_ID, INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal, Rejection, Unauthorized

BAD_INVITATION = Unauthorized.declare("bad_invitation", "The invitation is wrong, used, replaced or expired.")
BAD_ONE_TIME_CODE = Unauthorized.declare("bad_one_time_code", "The one-time code is missing, wrong or used.")
BAD_PASSWORD = Unauthorized.declare("bad_password", "The name or the password is wrong.")
OWN_ACCOUNT = Refusal.declare("own_account", "Only another owner can dismiss an owner, or change their role.")

INVITATION_HOURS = 72
SESSION_HOURS = 24


def bad_invitation() -> Rejection:
    return BAD_INVITATION(
        "This invitation is wrong, used or expired. If you have chosen a password, sign in; if not, ask the owner."
    )


def bad_password() -> Rejection:
    return BAD_PASSWORD("The name or the password is wrong.")


def _live_tokens(decision: Decision) -> Iterator[Token]:
    return (token for token in decision.books.every(Token) if not token.revoked and not has_expired(token, decision.at))


def _could_know(books: Books, member: str) -> Iterator[Member]:
    """The invited whose invitations this person saw, or a token that they issued."""
    for other in books.every(Member):
        by = books.get(Token, other.invited_by) if other.invited_until else None
        if by and member in (by.staff, by.issuer):
            yield other


def _another(decision: Decision) -> Member:
    """So that no house loses its last owner by a slip."""
    if decision.stream == decision.actor.staff:
        raise OWN_ACCOUNT("This is your own account, so another owner must do that.")
    return find_serving(decision.books, decision.stream)


# What an owner does


@fact("staff.hired")
class Hired(Fact, frozen=True):
    role: StaffRole
    invited_until: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Member(event.stream, self.role, event.position, self.invited_until, event.actor))


@command(Hired, by=OWNERS)
def hire(decision: Decision, hired: Hired) -> None:
    if not decision.stream.startswith("stf_") or decision.books.get(Member, decision.stream):
        raise BAD_ID("A member of staff needs a new id that starts with stf_.")
    decision.emit(Hired(hired.role, later(decision.at, INVITATION_HOURS * 3600)))


@fact("staff.password_reset")
class PasswordReset(Fact, frozen=True):
    """The password and the one-time code stop working, and a new invitation replaces any other."""

    invited_until: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def reset(member: Member) -> Member:
            return Member(member.id, member.role, event.position, self.invited_until, event.actor)

        books.update(Member, event.stream, reset)


@command(PasswordReset, by=OWNERS)
def reset_password(decision: Decision, _: PasswordReset) -> None:
    find_serving(decision.books, decision.stream)
    decision.emit(PasswordReset(later(decision.at, INVITATION_HOURS * 3600)))
    _end_sessions(decision)


@fact("staff.role_changed")
class RoleChanged(Fact, frozen=True):
    role: StaffRole
    was: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Member, event.stream, lambda member: replace(member, role=self.role))


@command(RoleChanged, by=OWNERS)
def change_role(decision: Decision, changed: RoleChanged) -> None:
    """A token's role never changes, so they sign in again. No secret that they know may do more than they now may."""
    member = _another(decision)
    decision.emit(RoleChanged(changed.role, member.role))
    if changed.role == member.role:
        return
    _end_sessions(decision)
    for token in _live_tokens(decision):
        if member.id in (token.staff, token.issuer) and _outranks(decision.books, token, changed.role):
            decision.emit(TokenRevoked(), stream=token.id)
    for invited in _could_know(decision.books, member.id):
        if not covers(changed.role, invited.role):
            decision.emit(InvitationWithdrawn(), stream=invited.id)


def _outranks(books: Books, token: Token, role: str) -> bool:
    """A provider pays out, and a client's powers are a manager's. Other programs and guests only play or read."""
    if token.role in STAFF:
        return not covers(role, token.role)
    if token.role in PROVIDERS:
        return role not in OWNERS
    return role not in MANAGERS and bool(powers_of(books, token.id).grant.may)


@fact("staff.dismissed")
class Dismissed(Fact, frozen=True):
    """The end of all that they hold, have issued or have asked for follows it."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Member, event.stream, lambda member: replace(member, left=True, invited_until=None))


@fact("staff.invitation_withdrawn")
class InvitationWithdrawn(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Member, event.stream, lambda member: replace(member, invited_until=""))


@command(Dismissed, by=OWNERS)
def dismiss(decision: Decision, dismissed: Dismissed) -> None:
    books, leaver = decision.books, _another(decision).id
    decision.emit(dismissed)
    # Whoever issues a token, a code or an invitation has seen its secret.
    for token in _live_tokens(decision):
        if leaver in (token.staff, token.issuer):
            decision.emit(TokenRevoked(), stream=token.id)
    for invited in _could_know(books, leaver):
        decision.emit(InvitationWithdrawn(), stream=invited.id)
    for approval in sorted(books.every(Approval), key=lambda approval: approval.position):
        if person_of(books, approval.requested_by) == leaver:
            decision.emit(ApprovalDeclined(approval.id, approval.requested_by), stream=approval.stream)


# What a member of staff does, once the service has checked their invitation or password


@fact("staff.password_set")
class PasswordSet(Fact, frozen=True):
    """A password has been chosen, or a one-time code taken up or given up."""

    replaces: int
    """The `since` of the invitation or the password that was shown."""
    one_time_code: bool = False

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def chosen(member: Member) -> Member:
            step = member.step if self.one_time_code else 0
            return Member(member.id, member.role, event.position, one_time_code=self.one_time_code, step=step)

        books.update(Member, event.stream, chosen)


@command(PasswordSet, by={SIGNING_IN})
def set_password(decision: Decision, chosen: PasswordSet) -> None:
    member = find_serving(decision.books, decision.actor.id)
    if chosen.replaces != member.since or (member.invited_until is not None and member.invited_until <= decision.at):
        raise bad_invitation()
    decision.stream = member.id
    decision.emit(chosen)
    _end_sessions(decision)


@fact("staff.signed_in")
class StaffSignedIn(Fact, frozen=True):
    password: int
    """The `since` of the password that was shown."""
    step: Annotated[int, Meta(ge=1)] | None = None
    """The period of the one-time code that was shown."""
    staff: str = ""
    role: str = ""
    expires: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Token(event.stream, self.role, staff=self.staff, expires=self.expires, session=True))
        books.update(Member, self.staff, lambda member: replace(member, step=self.step or 0))


@command(StaffSignedIn, by={SIGNING_IN})
def sign_in(decision: Decision, asked: StaffSignedIn) -> None:
    member = find_serving(decision.books, decision.actor.id)
    if asked.password != member.since or member.invited_until is not None:
        raise bad_password()
    if member.one_time_code != (asked.step is not None) or must_enrol(decision.books, member):
        raise BAD_ONE_TIME_CODE("Give the one-time code that your app shows.")
    if asked.step is not None and asked.step <= member.step:
        raise BAD_ONE_TIME_CODE("That one-time code has been used. Wait for the next.")
    require_new_id(decision.books, decision.stream)
    decision.emit(replace(asked, staff=member.id, role=member.role, expires=later(decision.at, SESSION_HOURS * 3600)))


def must_enrol(books: Books, member: Member) -> bool:
    return controls(books).one_time_codes and not member.one_time_code


@fact("staff.signed_out")
class StaffSignedOut(Fact, frozen=True):
    """Unlike a revocation, it leaves what the session asked for waiting."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Token, event.stream, lambda token: replace(token, expires=event.at))


@command(StaffSignedOut, by=STAFF)
def sign_out(decision: Decision, ended: StaffSignedOut) -> None:
    if not (isinstance(decision.actor, Token) and decision.actor.session):
        raise INVALID_REQUEST("This token is no session.")
    decision.emit(ended, stream=decision.actor.id)


def _end_sessions(decision: Decision) -> None:
    for token in _live_tokens(decision):
        if token.session and token.staff == decision.stream:
            decision.emit(StaffSignedOut(), stream=token.id)
