"""Players, as the log knows them: an opaque id. Their names live outside it, where they can be erased."""

from typing import Any

from bryony_domain.books import Books, Record, record
from bryony_domain.decision import Decision, command
from bryony_domain.events import Event, Fact, fact
from bryony_domain.house.roles import CASHIERS, CLIENTS
from bryony_domain.refusals import Invalid, NotFound


@record("player")
class Player(Record, frozen=True):
    house: bool = False
    tables: tuple[str, ...] = ()


def find_player(books: Books, id: str) -> Player:
    player = books.get(Player, id)
    if player is None:
        raise NotFound("player_not_found", f"There is no player {id}.")
    return player


def at_stake(books: Books, player: Player) -> int:
    """The coin that the player has in live rounds."""
    return sum(books.rounds[table].held_for(player.id) for table in player.tables)


@fact("player.registered")
class PlayerRegistered(Fact, frozen=True):
    house: bool = False

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Player(event.stream, self.house))


@command(PlayerRegistered, by=CASHIERS | CLIENTS)
def register(decision: Decision, registered: PlayerRegistered) -> None:
    if not decision.stream.startswith("ply_") or decision.books.get(Player, decision.stream):
        raise Invalid("bad_id", "A player needs a new id that starts with ply_.")
    decision.emit(registered)
