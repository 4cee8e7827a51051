"""Tables that have no game of the catalogue, and so no seats and no rounds: only a book of what they win."""

from typing import Annotated, ClassVar, TypeVar

from msgspec import Meta, Struct

from bryony_domain.core.decision import Decision

EDGE_SCALE = 10_000


class DeclaredEdge(Struct, frozen=True, forbid_unknown_fields=True):
    edge: Annotated[int, Meta(ge=0, le=EDGE_SCALE)] = 0
    """What the house expects to win of each stake, in hundredths of a percent."""


class RoundlessKind:
    """What such a table's `game` names. Opening, changing, pausing and closing it are the same for every kind."""

    id: ClassVar[str]
    name: ClassVar[str]
    options: ClassVar[type[Struct]]
    banked: ClassVar[bool] = True
    """Whether it keeps a bank, and so takes fills."""
    bank_is_exact: ClassVar[bool] = True
    """If not, its tray may hold more than the books know of, and a credit may take its bank below zero."""

    def before_closing(self, decision: Decision) -> None:
        """Refuse the close of the decision's table, or record what must come first. Its bank then goes to the vault."""


ROUNDLESS: dict[str, RoundlessKind] = {}

K = TypeVar("K", bound=type[RoundlessKind])


def roundless(kind: K) -> K:
    ROUNDLESS[kind.id] = kind()
    return kind
