"""What a rewind has lost, read from an export that was made before it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, NamedTuple

from bryony_domain import rules
from bryony_domain.audit.lines import leaf_of
from bryony_domain.audit.merkle import Frontier, TreeHead, leaf_hash
from bryony_domain.audit.restrictions import Restrictions
from bryony_domain.core.events import Event, Fact
from bryony_service.audit.exports import EXPORT_PAGE
from bryony_service.audit.files import AuditFile, CannotRun
from bryony_service.audit.verification import Progress, verify
from bryony_service.audit.wording import printable
from bryony_service.backups.files import BackupError
from bryony_service.node.house import House
from bryony_service.store.head import check_seal, read_head
from bryony_service.store.log import find_events


class Lost(NamedTuple):
    events: int
    last_at: str | None
    """Of the export's last event. Nothing is known of what came after it."""
    restrictions: Restrictions


async def read_later_exports(
    sources: Sequence[IO[bytes]], houses: Sequence[House], progress: Progress | None, may_have_forked: bool
) -> dict[str, Lost]:
    """By house. If `may_have_forked`, a house may have written events of its own since the rewind."""
    by_origin = {house.signer.name: house for house in houses}
    lost: dict[str, Lost] = {}
    for source in sources:
        try:
            file = AuditFile(source)
            house = by_origin.get(file.heading.checkpoint.partition("\n")[0])
            if house is None or file.heading.receipt is not None:
                raise BackupError("A file given with --later-export is not an export of any of these houses.")
            if house.name in lost:
                raise BackupError(f"Two later exports are of {house.name}. Give only the latest.")
            # Its root alone would not do: an event that is replaced by its hash, as if withheld, leaves the same root.
            verdict = verify(source, house.signer.key, progress=progress)
        except CannotRun as error:
            raise BackupError(f"A later export cannot be read. {printable(str(error))}") from None
        if verdict.problem is not None:
            raise BackupError(f"The later export of {house.name} is not sound: {printable(verdict.problem.detail)}")
        assert verdict.size is not None
        surviving = await _surviving(house, file, verdict.size, may_have_forked)
        lost[house.name] = Lost(verdict.size - surviving, verdict.last_at, Restrictions(_relevant(file), surviving))
    return lost


async def _surviving(house: House, file: AuditFile, size: int, may_have_forked: bool) -> int:
    """How many of the export's events the house still has."""
    head = await house.query(read_head)
    check_seal(house.keys.seal, house.name, head)
    tree = Frontier()
    tree.extend(map(leaf_of, islice(file.lines(), min(head.size, size))))
    if TreeHead(tree.size, tree.root()) == head.tree:
        return head.size
    shared = await _shared(house, file, tree.size)
    if shared == size:
        raise BackupError(f"The export of {house.name} is not a later one: it has {size} of these {head.size} events.")
    if not may_have_forked:
        raise BackupError(f"The export of {house.name} is of another history: it leaves this one after event {shared}.")
    return shared


async def _shared(house: House, file: AuditFile, at_most: int) -> int:
    lines = file.lines()
    for after in range(0, at_most, EXPORT_PAGE):
        page = await house.query(find_events, after, min(after + EXPORT_PAGE, at_most), None)
        for stored in page:
            if leaf_hash(stored.line) != leaf_of(next(lines)):
                return stored.position - 1
    return at_most


def _relevant(file: AuditFile) -> Iterator[Event[Fact]]:
    types = [f'"{kind.event_type}"'.encode() for kind in Restrictions.FOLLOWS]
    return (rules.decode(line) for line in file.lines() if any(type in line for type in types))
