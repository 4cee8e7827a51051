"""Players, as the log knows them: an opaque id. Their names live outside it, where they can be erased."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import CASHIERS, CLIENTS
from bryony_domain.ledger.codes import BAD_ID
from bryony_domain.ledger.refusals import NotFound

PLAYER_NOT_FOUND = NotFound.declare("player_not_found", "There is no such player.")


class PlayersDay(Struct, frozen=True, omit_defaults=True):
    """What a player's limits are held against. It is kept for everyone, so that a new limit counts the whole day."""

    date: str
    """The house's `night`."""
    first: int
    """The position of the first event that it counts."""
    bought_in: int = 0
    won: int = 0
    paid: int = 0
    """What counts towards the house's `daily_threshold`."""


Period = Literal["weekly", "monthly"]
PERIODS: tuple[Period, ...] = ("weekly", "monthly")


class Earlier(Struct, frozen=True, omit_defaults=True):
    """A player's figures for the nights of one week or month, up to the one before their `day`."""

    start: str
    bought_in: int = 0
    won: int = 0


class PendingLimit(Struct, frozen=True, forbid_unknown_fields=True):
    """A limit that has been raised or lifted, and is cooling off."""

    limit: int | None
    at: str
    """When it comes into force."""


class RecordedWins(Struct, frozen=True, omit_defaults=True):
    """What a player has won from recorded throws since a win was last confirmed, by the token that recorded them."""

    night: str
    by_token: dict[str, int] = field(default_factory=dict)
    earlier: dict[str, int] = field(default_factory=dict)
    """Each token's best earlier night."""


@record("player")
class Player(Record, frozen=True):
    house: bool = False
    tables: tuple[str, ...] = ()
    barred: bool = False
    excluded_until: str | None = None
    buy_in_limit: int | None = None
    loss_limit: int | None = None
    day: PlayersDay | None = None
    code: str | None = None
    """The token of their newest sign-in code, the only one that works."""
    longer_limits: dict[str, int] = field(default_factory=dict)
    """Weekly and monthly ones, by name."""
    pending_limits: dict[str, PendingLimit] = field(default_factory=dict)
    earlier: dict[Period, Earlier] = field(default_factory=dict)
    recorded: RecordedWins | None = None
    client: str | None = None
    """The one that registered them."""


@record("erased")
class Erased(Record, frozen=True):
    """A player whose name, reference and notes are gone."""


def find_player(books: Books, id: str) -> Player:
    player = books.get(Player, id)
    if player is None:
        raise PLAYER_NOT_FOUND(f"There is no player {id}.", id=id)
    return player


def at_stake(books: Books, player: Player) -> int:
    """The coin that the player has in live rounds."""
    return sum(books.rounds[table].held_for(player.id) for table in player.tables)


def today(books: Books, player: Player, position: int = 0) -> PlayersDay:
    """The player's figures for the open day. If they have none yet, blank ones that count from `position`."""
    night = books.house.night
    return player.day if player.day is not None and player.day.date == night else PlayersDay(night, position)


def _start_of(period: Period, day: str) -> str:
    """Weeks begin on Monday, and months on the first."""
    night = date.fromisoformat(day[:10])
    return (night - timedelta(days=night.weekday() if period == "weekly" else night.day - 1)).isoformat()


def _with_earlier(books: Books, player: Player, day: str, bought_in: int, won: int) -> dict[Period, Earlier]:
    """Of this week and this month, with the figures of an earlier night added wherever it falls within them."""
    found = {}
    for period in PERIODS:
        start, before = _start_of(period, books.house.day), player.earlier.get(period)
        sums = before if before and before.start == start else Earlier(start)
        found[period] = Earlier(start, sums.bought_in + bought_in, sums.won + won) if day >= start else sums
    return found


def _turned_over(books: Books, player: Player, position: int) -> Player:
    """With the figures of their last night put by, if that is over. So a round changes one set of figures, not three."""
    last, day = player.day, today(books, player, position)
    if last is None or last is day or books.house.rules < 2:
        return player if last is day else replace(player, day=day)
    return replace(player, day=day, earlier=_with_earlier(books, player, last.date, last.bought_in, last.won))


def so_far(books: Books, player: Player, period: Period | None) -> tuple[int, int]:
    """What the player has bought in and won in this week or month, or else in this day."""
    day = today(books, player)
    if period is None:
        return day.bought_in, day.won
    earlier = _with_earlier(books, _turned_over(books, player, 0), "", 0, 0)[period]
    return earlier.bought_in + day.bought_in, earlier.won + day.won


def _count(books: Books, event: Event[Any], id: str, change: Callable[[PlayersDay], PlayersDay]) -> None:
    def counted(player: Player) -> Player:
        if (day := today(books, player, event.position)) is not player.day:
            player = _turned_over(books, player, event.position)
        return replace(player, day=change(day))

    books.update(Player, id, counted)


def count_buy_in(books: Books, event: Event[Any], amount: int) -> None:
    _count(books, event, event.stream, lambda day: replace(day, bought_in=day.bought_in + amount))


def count_payment(books: Books, event: Event[Any], amount: int) -> None:
    if books.house.rules >= 2:
        _count(books, event, event.stream, lambda day: replace(day, paid=day.paid + amount))


def count_winnings(books: Books, event: Event[Any], player: str, net: int) -> None:
    if net:
        _count(books, event, player, lambda day: replace(day, won=day.won + net))


def count_correction(books: Books, event: Event[Any], id: str, net: int, day: str) -> None:
    """To the result of a round of `day`. If that night is over, tonight's limit is left as it is."""

    def corrected(before: Player) -> Player:
        player = _turned_over(books, before, event.position)
        return replace(player, earlier=_with_earlier(books, player, day, 0, net))

    if books.house.rules < 2 or day >= books.house.night:
        count_winnings(books, event, id, net)
    else:
        books.update(Player, id, corrected)


@fact("player.registered")
class PlayerRegistered(Fact, frozen=True):
    house: bool = False
    client: str | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Player(event.stream, self.house, client=self.client))


@command(PlayerRegistered, by=CASHIERS | CLIENTS)
def register(decision: Decision, registered: PlayerRegistered) -> None:
    if not decision.stream.startswith("ply_") or decision.books.get(Player, decision.stream):
        raise BAD_ID("A player needs a new id that starts with ply_.")
    by_client = decision.actor.role in CLIENTS and decision.books.house.rules >= 2
    decision.emit(replace(registered, client=decision.actor.id if by_client else None))
