"""What every projection is."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from bryony_domain.core.events import Event, Fact
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.projections.slices import Slice

Rows = Mapping[str, Mapping[tuple[Any, ...], object]]
"""By what `bryony check` calls such a row, and then by its key."""


class Projection(Protocol):
    """One run of a house's events, followed in memory. A new one stands at the start of the log."""

    follows: ClassVar[Collection[str]]
    """The types of event that it reads whole."""
    tables: ClassVar[Sequence[str]]
    """Each has the columns `house` and `generation`."""
    writes: ClassVar[Sequence[str]]
    """Steps of a `GuardedWrite`, in which $2 is the generation."""

    async def resume(self, connection: Connection, house: str, generation: int, slice: Slice) -> None:
        """Fetch what is needed to follow this slice in mid-log."""

    def follow(self, event: Event[Fact]) -> None: ...

    async def follow_slice(self, slice: Slice) -> None:
        async for event in paced(slice.events):
            self.follow(event)

    async def arguments(self) -> list[Any]:
        """What has changed, as a value for each `$?` in `writes`."""

    async def rows(self) -> Rows:
        """All that should be stored, once it has followed the log from its start."""

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows: ...


async def stored_states(
    connection: Connection, table: str, house: str, generation: int, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """From a table of JSON states by kind and id, those of `wanted` that it has."""
    # LIMIT keeps it to a look-up for each, even where the statistics have yet to hear of a new generation.
    rows = await connection.fetch(
        f"""SELECT kind, id, state FROM unnest($3::text[], $4::text[]) AS wanted (kind, id),
            LATERAL (SELECT state FROM {table}
                     WHERE house = $1 AND generation = $2 AND kind = wanted.kind AND id = wanted.id LIMIT 1) AS found""",
        *(house, generation, *as_columns(list(wanted), 2)),
    )
    return {(kind, id): state for kind, id, state in rows}
