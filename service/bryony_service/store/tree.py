"""Proofs from the stored tree. Each reads a logarithmic number of subtrees and at most a few blocks of events."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import groupby

from bryony_domain.audit import proofs
from bryony_domain.audit.merkle import TreeHead, leaf_hash, node_hash
from bryony_domain.audit.proofs import Span, Subtree
from bryony_domain.core.events import Event, Fact
from bryony_domain.rules import decode
from bryony_service.base.codes import LOG_DAMAGED
from bryony_service.postgres.database import Connection
from bryony_service.store.head import LogDamaged, check_seal, read_head
from bryony_service.store.log import Stored

LOWEST_STORED_LEVEL = 6
_BLOCK = 1 << LOWEST_STORED_LEVEL


async def prove(connection: Connection, house: str, paths: Sequence[Sequence[Span]]) -> list[list[bytes]]:
    wanted = {subtree for path in paths for span in path for subtree in proofs.subtrees(span)}
    small = {(level, index) for level, index in wanted if level < LOWEST_STORED_LEVEL}
    known = await stored_subtrees(connection, house, wanted - small)
    known |= await _hash_blocks(connection, house, {(index << level) // _BLOCK * _BLOCK for level, index in small})
    if not wanted <= known.keys():
        raise LogDamaged("a part of its tree is missing from the database")
    return [proofs.hashes_of(path, known) for path in paths]


async def earlier_head(connection: Connection, house: str, head: TreeHead, size: int) -> TreeHead:
    """The tree over the first `size` events, if the stored subtrees that give it also lead to `head`."""
    path = proofs.inclusion_path(size, head.size)
    (node,), siblings = await prove(connection, house, [[(size - 1, size)], path])
    if not proofs.is_included(node, size, head.size, siblings, head.root):
        raise LogDamaged(f"its first {size} events do not lead to its head")
    # All that lies to the left of an event's path is the log before it.
    for (start, _), sibling in zip(path, siblings, strict=True):
        if start < size:
            node = node_hash(sibling, node)
    return TreeHead(size, node)


async def leads_to(connection: Connection, house: str, known: Mapping[Span, bytes], tree: TreeHead) -> bool:
    """Whether these hashes, of leaves or complete subtrees, are in the tree. The stored one gives the rest."""
    starts = sorted(start for start, _ in known)

    def fold(start: int, end: int, other: Callable[[Span], bytes]) -> bytes:
        if (start, end) in known:
            return known[start, end]
        if bisect_left(starts, start) == bisect_left(starts, end):
            return other((start, end))
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        return node_hash(fold(start, middle, other), fold(middle, end, other))

    if not known or not all(0 <= start < end <= tree.size for start, end in known):
        return not known
    others: dict[Span, bytes] = {}
    fold(0, tree.size, lambda span: others.setdefault(span, b""))
    (hashes,) = await prove(connection, house, [list(others)])
    return fold(0, tree.size, dict(zip(others, hashes, strict=True)).__getitem__) == tree.root


async def proven(connection: Connection, house: str, seal_key: bytes, stored: Sequence[Stored]) -> list[Event[Fact]]:
    """Past events, for a decision to rest on: they are shown to be those under the house's sealed head."""
    head = await read_head(connection, house)
    check_seal(seal_key, house, head)
    leaves = {(event.position - 1, event.position): leaf_hash(event.line) for event in stored}
    if not await leads_to(connection, house, leaves, head.tree):
        raise LOG_DAMAGED(
            "The events that this rests on have been changed in the database. The operator must look into it."
        )
    return [decode(event.line) for event in stored]


async def stored_subtrees(connection: Connection, house: str, subtrees: Collection[Subtree]) -> dict[Subtree, bytes]:
    rows = await connection.fetch(
        """SELECT wanted.level, wanted.index, hash
           FROM unnest($2::smallint[], $3::bigint[]) AS wanted (level, index),
           LATERAL (SELECT hash FROM tree
                    WHERE house = $1 AND level = wanted.level AND index = wanted.index LIMIT 1) AS one""",
        house,
        [level for level, _ in subtrees],
        [index for _, index in subtrees],
    )
    return {(level, index): hash for level, index, hash in rows}


async def _hash_blocks(connection: Connection, house: str, starts: Collection[int]) -> dict[Subtree, bytes]:
    rows = await connection.fetch(
        r"""SELECT start, leaf FROM unnest($2::bigint[]) AS start,
            LATERAL (SELECT position, sha256('\x00'::bytea || line) AS leaf FROM events
                     WHERE house = $1 AND position > start AND position <= start + $3 ORDER BY position) AS block
            ORDER BY position""",
        house,
        list(starts),
        _BLOCK,
    )
    known: dict[Subtree, bytes] = {}
    for start, block in groupby(rows, key=lambda row: row["start"]):
        known |= proofs.grow([row["leaf"] for row in block], start)
    return known
