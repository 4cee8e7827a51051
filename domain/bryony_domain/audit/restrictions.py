"""What must not be undone when a log goes back in time, and the ordinary commands that put it in force again.

They only ever tighten: a bar that was lifted or a limit that was raised in the lost events stays as it is.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.limits import Barred, Limits, LimitsSet, SelfExcluded, Unbarred, cooling_off, limits_in_force
from bryony_domain.house.players import Player
from bryony_domain.house.powers import Grant, PowersSet, powers_of
from bryony_domain.house.roles import StaffRole, covers
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.staff import Dismissed, PasswordReset, PasswordSet, RoleChanged, StaffSignedOut
from bryony_domain.house.tokens import Member, Token, TokenRevoked
from bryony_domain.house.webhooks import Webhook, WebhookRemoved
from bryony_domain.tables import outside


class Restrictions:
    """Those that the events after position `surviving` left in force."""

    FOLLOWS = (
        *(Barred, Unbarred, SelfExcluded, LimitsSet, PlayerErased, TokenRevoked, CodeIssued, CodeRedeemed),
        *(Dismissed, RoleChanged, PasswordReset, PasswordSet, StaffSignedOut, PowersSet, WebhookRemoved),
        outside.SessionEnded,
    )

    def __init__(self, log: Iterable[Event[Fact]], surviving: int) -> None:
        self._barred: set[str] = set()
        self._excluded_until: dict[str, str] = {}
        self._limits: dict[str, LimitsSet] = {}
        self._erased: set[str] = set()
        self._revoked: set[str] = set()
        self._spent_codes: set[str] = set()
        self._dismissed: set[str] = set()
        self._roles: dict[str, StaffRole] = {}
        self._old_passwords: set[str] = set()
        self._grants: dict[str, Grant] = {}
        self._webhooks: set[str] = set()
        self._sessions: dict[str, set[str]] = {}
        self._surviving = surviving
        newest_code: dict[str, str] = {}
        for event in log:
            lost = event.position > surviving
            if isinstance(event.data, CodeIssued):
                if lost and (replaced := newest_code.get(event.data.player)):
                    self._spent_codes.add(replaced)
                newest_code[event.data.player] = event.stream
            elif lost:
                self._follow(event.stream, event.data)

    def _follow(self, stream: str, fact: Fact) -> None:
        match fact:
            case Barred():
                self._barred.add(stream)
            case Unbarred():
                self._barred.discard(stream)
            case SelfExcluded():
                self._excluded_until[stream] = fact.until
            case LimitsSet():
                self._limits[stream] = fact
            case PlayerErased():
                self._erased.add(stream)
            case TokenRevoked() | StaffSignedOut():
                self._revoked.add(stream)
            case CodeRedeemed():
                self._spent_codes.add(stream)
            case Dismissed():
                self._dismissed.add(stream)
            case RoleChanged():
                self._roles[stream] = fact.role
            case PasswordReset() | PasswordSet():
                self._old_passwords.add(stream)
            case PowersSet():
                self._grants[stream] = fact.grant
            case WebhookRemoved():
                self._webhooks.add(stream)
            case outside.SessionEnded():
                self._sessions.setdefault(stream, set()).add(fact.player)

    def subjects(self) -> list[str]:
        """The players, staff, tokens, webhooks and outside games that they concern."""
        return sorted(
            {*self._barred, *self._excluded_until, *self._limits, *self._erased, *self._revoked, *self._spent_codes}
            | {*self._dismissed, *self._roles, *self._old_passwords, *self._grants, *self._webhooks, *self._sessions}
        )

    def strangers(self, books: Books) -> list[str]:
        """Barred, excluded or limited players whose registration was lost too, so that nothing here can hold them."""
        return [id for id in sorted({*self._barred, *self._excluded_until, *self._limits}) if not books.get(Player, id)]

    def commands(self, books: Books, subject: str, at: str) -> list[Fact]:
        """What is still lacking."""
        if subject.startswith("tok_"):
            token = books.get(Token, subject)
            # A code that was redeemed before the rewind is its player's token by now.
            due = token and (subject in self._revoked or token.expires is not None) and not token.revoked
            if token and not token.revoked and subject in self._grants and subject not in self._revoked:
                return list(self._of_client(books, subject))
            return [TokenRevoked()] if due else []
        if subject in self._webhooks:
            return [WebhookRemoved()] if books.get(Webhook, subject) else []
        if ended := sorted(self._sessions.get(subject, ())):
            sessions = {player: books.get(outside.Session, outside.session_id(subject, player)) for player in ended}
            return [outside.SessionEnded(player) for player, it in sessions.items() if it and it.is_live(at)]
        if subject.startswith("stf_"):
            member = books.get(Member, subject)
            return list(self._of_member(member)) if member and not member.left else []
        player = books.get(Player, subject)
        return list(self._of_player(player, at)) if player else []

    def _of_client(self, books: Books, client: str) -> Iterator[Fact]:
        held, later = powers_of(books, client).grant, self._grants[client]
        budgets = [budget for budget in (held.budget, later.budget) if budget is not None]
        narrower = Grant(tuple(power for power in held.may if power in later.may), min(budgets, default=None))
        if narrower != held:
            yield PowersSet(narrower)

    def _of_member(self, member: Member) -> Iterator[Fact]:
        if member.id in self._dismissed:
            yield Dismissed()
            return
        if (role := self._roles.get(member.id)) and not covers(role, member.role):
            yield RoleChanged(role)
        # The new password is lost, and the old one may have been changed because somebody else knew it.
        if member.id in self._old_passwords and member.since <= self._surviving:
            yield PasswordReset()

    def _of_player(self, player: Player, at: str) -> Iterator[Fact]:
        if player.id in self._barred and not player.barred:
            yield Barred()
        if (until := self._excluded_until.get(player.id, "")) > max(at, player.excluded_until or ""):
            # An exclusion is for whole days, so this one ends up to a day later.
            yield SelfExcluded(-((datetime.fromisoformat(at) - datetime.fromisoformat(until)) // timedelta(days=1)))
        held, last = limits_in_force(player, at), self._limits.get(player.id, LimitsSet({}))
        called_off = cooling_off(player, at).keys() - last.pending.keys()
        tighter: Limits = {
            name: limit
            for name, limit in last.limits.items()
            if limit is not None
            and ((before := held.get(name)) is None or limit < before or (limit == before and name in called_off))
        }
        if tighter:
            yield LimitsSet(tighter)
        if player.id in self._erased:
            yield PlayerErased()
