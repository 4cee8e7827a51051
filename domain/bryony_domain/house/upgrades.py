"""Raising a house to the versions of a newer release."""

from typing import Any

from msgspec.structs import replace

from bryony_domain.core import versions
from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.versions import Versions
from bryony_domain.games.catalogue import GAMES, AnyGame, find_game
from bryony_domain.house.roles import OPERATOR
from bryony_domain.ledger.codes import UNKNOWN_VERSION
from bryony_domain.ledger.refusals import Refusal

VERSION_NOT_RAISED = Refusal.declare("version_not_raised", "A version of the rules can only go up.")


def newest() -> Versions:
    return Versions(versions.RULES_VERSION, versions.DRAWS_VERSION, {id: game.version for id, game in GAMES.items()})


def game_in_force(books: Books, game: str) -> AnyGame:
    """The rules of a game for a round that opens now."""
    return find_game(game, books.house.games.get(game, 1))


def require_released(wanted: Versions) -> None:
    versions.require_known(wanted.rules, wanted.draws)
    for game, version in wanted.games.items():
        if game not in GAMES:
            raise UNKNOWN_VERSION(f"This release does not know the game {game[:80]}.")
        find_game(game, version)


@fact("house.versions_raised")
class VersionsRaised(Fact, frozen=True):
    """A round that is live keeps the versions that it opened with."""

    versions: Versions
    was: Versions | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        now = self.versions
        books.put(replace(books.house, rules=now.rules, draws=now.draws, games=now.games))


def _lowered(was: Versions, now: Versions) -> list[str]:
    named = now.named()
    return [name for name, version in was.named().items() if named.get(name, 0) < version]


def upgrade_due(books: Books) -> VersionsRaised | None:
    """What this release must record before it takes a command for the house."""
    if not books.position or (was := books.house.versions) == (now := newest()) or _lowered(was, now):
        return None
    return VersionsRaised(now)


@command(VersionsRaised, by={OPERATOR})
def raise_versions(decision: Decision, raised: VersionsRaised) -> None:
    was = decision.books.house.versions
    require_released(raised.versions)
    if lowered := _lowered(was, raised.versions):
        raise VERSION_NOT_RAISED(f"This would lower the version of {lowered[0]}.")
    if raised.versions == was:
        raise VERSION_NOT_RAISED("These versions are in force already.")
    decision.emit(VersionsRaised(raised.versions, was), stream=HOUSE)
