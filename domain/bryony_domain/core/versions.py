"""The versions of the rules that a house is under. A change of rule is a new version, and old events keep their own."""

from typing import Annotated

from msgspec import Meta, Struct

from bryony_domain.ledger.codes import UNKNOWN_VERSION

RULES_VERSION = 2
"""The newest version of the house's rules: all but the games and the draws."""
DRAWS_VERSION = 2
"""The newest version of the draws."""

Version = Annotated[int, Meta(ge=1)]


class Versions(Struct, frozen=True, forbid_unknown_fields=True):
    rules: Version = 1
    draws: Version = 1
    games: dict[str, Version] = {}
    """A game that is not named is at version 1."""

    def named(self) -> dict[str, int]:
        return {"the house's rules": self.rules, "the draws": self.draws} | self.games


def require_known(rules: int, draws: int) -> None:
    if not 1 <= rules <= RULES_VERSION:
        raise UNKNOWN_VERSION(f"This release does not know version {rules} of the house's rules.")
    if not 1 <= draws <= DRAWS_VERSION:
        raise UNKNOWN_VERSION(f"This release does not know version {draws} of the draws.")
