"""Players, as the log knows them: an opaque id. Their names live outside it, where they can be erased."""

from typing import Any

from msgspec import Struct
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
    first: int
    """The position of the first event that it counts."""
    bought_in: int = 0
    won: int = 0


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


def find_player(books: Books, id: str) -> Player:
    player = books.get(Player, id)
    if player is None:
        raise PLAYER_NOT_FOUND(f"There is no player {id}.")
    return player


def at_stake(books: Books, player: Player) -> int:
    """The coin that the player has in live rounds."""
    return sum(books.rounds[table].held_for(player.id) for table in player.tables)


def today(books: Books, player: Player, position: int = 0) -> PlayersDay:
    """The player's figures for the open day. If they have none yet, blank ones that count from `position`."""
    # By the date alone, or closing a day early would hand everyone fresh limits.
    date = books.house.day[:10]
    return player.day if player.day is not None and player.day.date == date else PlayersDay(date, position)


def count_buy_in(books: Books, event: Event[Any], amount: int) -> None:
    def counted(player: Player) -> Player:
        day = today(books, player, event.position)
        return replace(player, day=replace(day, bought_in=day.bought_in + amount))

    books.update(Player, event.stream, counted)


def count_winnings(books: Books, event: Event[Any], player: str, net: int) -> None:
    def counted(before: Player) -> Player:
        day = today(books, before, event.position)
        return replace(before, day=replace(day, won=day.won + net))

    if net:
        books.update(Player, player, counted)


@fact("player.registered")
class PlayerRegistered(Fact, frozen=True):
    house: bool = False

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Player(event.stream, self.house))


@command(PlayerRegistered, by=CASHIERS | CLIENTS)
def register(decision: Decision, registered: PlayerRegistered) -> None:
    if not decision.stream.startswith("ply_") or decision.books.get(Player, decision.stream):
        raise BAD_ID("A player needs a new id that starts with ply_.")
    decision.emit(registered)
