"""The longest head that a node has seen of a house. It acts on, and signs, only heads that agree with that one."""

from bryony_domain.audit import proofs
from bryony_domain.audit.merkle import HASH_BYTES
from bryony_service.postgres.database import Connection
from bryony_service.store.head import Head, LogDamaged, check_seal, read_head
from bryony_service.store.tree import leads_to


class LastHead:
    def __init__(self, house: str, seal_key: bytes) -> None:
        self._house = house
        self._seal_key = seal_key
        self.head: Head | None = None

    def note(self, head: Head) -> None:
        """Of a committed head that is known to agree."""
        if self.head is None or head.size >= self.head.size:
            self.head = head

    async def accept(self, connection: Connection, head: Head) -> None:
        check_seal(self._seal_key, self._house, head)
        if (last := self.head) is not None and head.size < last.size:
            # Another task may have seen a later head since this one was read.
            latest = await read_head(connection, self._house)
            if latest.size < last.size:
                raise LogDamaged(f"its log was cut back from {last.size} events to {latest.size}")
            await self.accept(connection, latest)
            await self._require_extension(connection, head, latest)
        elif last is not None:
            await self._require_extension(connection, last, head)
        self.note(head)

    async def _require_extension(self, connection: Connection, old: Head, new: Head) -> None:
        if (old.size, old.frontier) == (new.size, new.frontier):
            return
        frontier = {
            (index << level, (index + 1) << level): old.frontier[HASH_BYTES * at : HASH_BYTES * (at + 1)]
            for at, (level, index) in enumerate(proofs.subtrees((0, old.size)))
        }
        if not await leads_to(connection, self._house, frontier, new.tree):
            raise LogDamaged(
                f"its log was cut back or changed, and no longer begins with the {old.size} events seen here"
            )
