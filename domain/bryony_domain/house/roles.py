"""Who may do what."""

from collections.abc import Set
from typing import Literal

from bryony_domain.core.decision import Actor as Actor
from bryony_domain.ledger.codes import FORBIDDEN

Role = Literal["owner", "manager", "cashier", "dealer", "auditor", "client", "player", "witness", "provider"]
StaffRole = Literal["owner", "manager", "cashier", "dealer", "auditor"]

# The two actors that hold no token: a deadline that has passed, and whoever runs the installation.
TIMER = "timer"
OPERATOR = "operator"

CODE = "sign_in_code"
"""The role of a player's token until its code is redeemed."""
SIGNING_IN = "signing_in"
"""The role of a member of staff who has shown an invitation or a password, and holds no token yet."""

OWNERS = frozenset({"owner", OPERATOR})
MANAGERS = OWNERS | {"manager"}
CASHIERS = MANAGERS | {"cashier"}
DEALERS = MANAGERS | {"dealer"}
AUDITORS = MANAGERS | {"auditor"}
STAFF = CASHIERS | DEALERS | AUDITORS
CLIENTS = frozenset({"client"})
PLAYERS = CLIENTS | {"player"}
"""Those who move and see for a player."""
EVERYONE = STAFF | PLAYERS
WITNESSES = frozenset({"witness"})
"""Not of `EVERYONE`: a witness reads what an export holds, hands in what it signs, and does nothing else."""
PROVIDERS = frozenset({"provider"})
"""Nor is an outside game's server, which reaches only its own table."""


def covers(role: str, other: str) -> bool:
    """Whether a member of staff in `role` may hold a token of the `other`."""
    return other in (role, "client") or (role in MANAGERS and other in STAFF and (role == "owner" or other != "owner"))


def require(actor: Actor, roles: Set[str], to: str = "do this") -> None:
    if actor.role not in roles:
        allowed = ", ".join(sorted(roles - {TIMER, OPERATOR, CODE, SIGNING_IN})) or "none"
        raise FORBIDDEN(f"The role {actor.role} may not {to}. Roles that may: {allowed}.")


def require_own(actor: Actor, player: str) -> None:
    """A player's token stands for that player alone."""
    if actor.player is not None and actor.player != player:
        raise FORBIDDEN(f"This token stands for {actor.player} alone.")
