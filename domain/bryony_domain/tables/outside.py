"""A game that runs on somebody else's server: its table, its provider, and the players who let it take their bets."""

from typing import Annotated, Any

from msgspec import Meta

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Actor, Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house.limits import require_welcome
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import MANAGERS, OWNERS, PLAYERS, PROVIDERS, require_own
from bryony_domain.house.tokens import Token
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import FORBIDDEN
from bryony_domain.ledger.refusals import Invalid, Refusal
from bryony_domain.tables.roundless import DeclaredEdge, RoundlessKind, roundless
from bryony_domain.tables.table import TABLE_IS, Table, find_table

NO_SESSION = Refusal.declare("no_session", "The player has no session at this outside game.")
NOT_OUTSIDE = Refusal.declare("not_outside", "Only an outside game's table has sessions, a provider and transactions.")
TABLE_AND_ROLE = Invalid.declare("table_and_role", "`table` goes with the role `provider`, and with no other.")

MAX_SESSION_MINUTES = 525_600

Minutes = Annotated[int, Meta(ge=1, le=MAX_SESSION_MINUTES)]


class OutsideOptions(DeclaredEdge, frozen=True):
    payout_threshold: AmountOrZero | None = None
    """A payout, or a debit's rollback, waits for a manager if it would take the day's net payouts above this."""


@roundless
class Outside(RoundlessKind):
    id = "outside"
    name = "Outside game"
    options = OutsideOptions
    banked = False


def outside_table(books: Books, id: str) -> Table:
    table = find_table(books, id)
    if table.game != Outside.id:
        raise NOT_OUTSIDE(f"This table's `game` is {table.game}, not {Outside.id}.")
    return table


def require_taking_bets(table: Table) -> None:
    if table.status != "open":
        raise TABLE_IS[table.status](f"This table is {table.status}, and takes no bets.")


# The provider


@record("provider")
class Provider(Record, frozen=True):
    """Its id is the token's."""

    table: str


@fact("token.table_set")
class ProviderAppointed(Fact, frozen=True):
    table: str

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Provider(event.stream, self.table))


@command(ProviderAppointed, by=OWNERS)
def appoint(decision: Decision, appointed: ProviderAppointed) -> None:
    token = decision.books.get(Token, decision.stream)
    if token is None or token.role not in PROVIDERS or table_of(decision.books, token.id):
        raise TABLE_AND_ROLE("Give `table` with the role `provider`, and with no other.", field="table")
    outside_table(decision.books, appointed.table)
    decision.emit(appointed)


def table_of(books: Books, token: str) -> str | None:
    provider = books.get(Provider, token)
    return provider.table if provider else None


def require_provider(books: Books, actor: Actor, table: str) -> None:
    if table_of(books, actor.id) != table:
        raise FORBIDDEN("Only this table's own provider may do this.")


# Sessions


@record("outside_session")
class Session(Record, frozen=True):
    """A player's latest at one table. It stays when it is over, since a payout may come late."""

    started: str
    until: str | None = None

    def is_live(self, at: str) -> bool:
        return self.until is None or at < self.until


def session_id(table: str, player: str) -> str:
    return f"{table} {player}"


def live_session(books: Books, table: str, player: str, at: str) -> Session:
    session = books.get(Session, session_id(table, player))
    if session is None or not session.is_live(at):
        raise NO_SESSION(f"{player} has no session at this game. Only they, or a client, can start one.", id=player)
    return session


def live_sessions(books: Books, player: str, at: str) -> dict[str, Session]:
    """By table."""
    ids = {table.id: session_id(table.id, player) for table in books.every(Table) if table.game == Outside.id}
    books.need(Session.kind, ids.values())
    return {table: session for table, id in ids.items() if (session := books.get(Session, id)) and session.is_live(at)}


@fact("outside.session_started")
class SessionStarted(Fact, frozen=True):
    player: str
    minutes: Minutes | None = None
    until: str | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Session(session_id(event.stream, self.player), event.at, self.until))


@command(SessionStarted, by=PLAYERS)
def start_session(decision: Decision, asked: SessionStarted) -> None:
    """It takes the place of any that the player has here."""
    require_own(decision.actor, asked.player)
    require_taking_bets(outside_table(decision.books, decision.stream))
    require_welcome(find_player(decision.books, asked.player), decision.at)
    until = later(decision.at, asked.minutes * 60) if asked.minutes else None
    decision.emit(SessionStarted(asked.player, asked.minutes, until))


@fact("outside.session_ended")
class SessionEnded(Fact, frozen=True):
    player: str

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Session, session_id(event.stream, self.player), lambda it: Session(it.id, it.started, event.at))


@command(SessionEnded, by=PLAYERS | MANAGERS)
def end_session(decision: Decision, ended: SessionEnded) -> None:
    require_own(decision.actor, ended.player)
    live_session(decision.books, outside_table(decision.books, decision.stream).id, ended.player, decision.at)
    decision.emit(ended)
