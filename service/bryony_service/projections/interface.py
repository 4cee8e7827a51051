"""What every projection is."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from bryony_domain.core.events import Event, Fact
from bryony_service.postgres.database import Connection

Rows = Mapping[str, Mapping[tuple[Any, ...], object]]
"""By what `bryony check` calls such a row, and then by its key."""


class Projection(Protocol):
    """One run of a house's events, followed in memory. A new one stands at the start of the log."""

    follows: ClassVar[Collection[str]]
    """Types of event. `follow` may be given others too."""
    tables: ClassVar[Sequence[str]]
    """Each has the columns `house` and `generation`."""
    writes: ClassVar[Sequence[str]]
    """Steps of a `GuardedWrite`, in which $2 is the generation."""

    async def resume(self, connection: Connection, house: str, generation: int, events: Sequence[Event[Fact]]) -> None:
        """Fetch what is needed to follow these events in mid-log."""

    def follow(self, event: Event[Fact]) -> None: ...

    async def arguments(self) -> list[Any]:
        """What has changed, as a value for each `$?` in `writes`."""

    async def rows(self) -> Rows:
        """All that should be stored, once it has followed the log from its start."""

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows: ...
