"""RFC 6962 proofs: that an event is in a log, and that one log extends another.

A proof is the hashes of a few spans of leaves. Each span is made of complete subtrees, which never change, so whoever
keeps those can prove anything about any size that the log has had.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from bryony_domain.audit.merkle import HASH_BYTES, TreeHead, node_hash

Span = tuple[int, int]
"""The leaves from one index up to but not including another, counting from 0."""

Subtree = tuple[int, int]
"""A level and an index: the 2**level leaves from index * 2**level."""


def _split(start: int, end: int) -> int:
    return start + (1 << (end - start - 1).bit_length() - 1)


def inclusion_path(position: int, size: int) -> list[Span]:
    """The spans whose hashes lead from the event at `position` to the root, nearest first."""
    if not 1 <= position <= size:
        raise ValueError(f"a log of {size} events has no position {position}")
    path, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        if position <= middle:
            path.append((middle, end))
            end = middle
        else:
            path.append((start, middle))
            start = middle
    return path[::-1]


def consistency_path(old: int, size: int) -> list[Span]:
    """The spans whose hashes show that the log of `size` events begins with the log of `old`."""
    if not 0 <= old <= size:
        raise ValueError(f"a log of {size} events cannot extend one of {old}")
    if old == 0:
        return []
    path, start, end = [], 0, size
    while end != old:
        middle = _split(start, end)
        if old <= middle:
            path.append((middle, end))
            end = middle
        else:
            path.append((start, middle))
            start = middle
    if start:  # Otherwise this span is the old log itself, whose root the reader has.
        path.append((start, end))
    return path[::-1]


def subtrees(span: Span) -> Iterator[Subtree]:
    """The complete subtrees that make up a span of a path, largest first."""
    start, end = span
    while start < end:
        level = (end - start).bit_length() - 1
        yield level, start >> level
        start += 1 << level


def hashes_of(path: Iterable[Span], known: Mapping[Subtree, bytes]) -> list[bytes]:
    proof = []
    for span in path:
        *lefts, node = (known[subtree] for subtree in subtrees(span))
        for left in reversed(lefts):
            node = node_hash(left, node)
        proof.append(node)
    return proof


def grow(leaves: Sequence[bytes], start: int = 0) -> dict[Subtree, bytes]:
    """Every complete subtree over these leaf hashes. `start` must be a multiple of the largest one's width."""
    known: dict[Subtree, bytes] = {}
    level, row = 0, list(leaves)
    while row:
        known.update(((level, index), node) for index, node in enumerate(row, start >> level))
        level, row = level + 1, list(map(node_hash, row[::2], row[1::2]))
    return known


def is_included(leaf: bytes, position: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 1 <= position <= size or len(path := inclusion_path(position, size)) != len(proof):
        return False
    if any(len(node) != HASH_BYTES for node in (leaf, root, *proof)):
        return False
    node = leaf
    for (start, _), sibling in zip(path, proof, strict=True):
        node = node_hash(node, sibling) if start >= position else node_hash(sibling, node)
    return node == root


def is_consistent(old: TreeHead, new: TreeHead, proof: Sequence[bytes]) -> bool:
    """Whether the log of `new` begins with that of `old`."""
    if not 0 < old.size <= new.size or len(path := consistency_path(old.size, new.size)) != len(proof):
        return False
    if any(len(node) != HASH_BYTES for node in proof):
        return False
    steps = list(zip(path, proof, strict=True))
    was = now = steps.pop(0)[1] if path and path[0][1] == old.size else old.root
    for (start, _), sibling in steps:
        if start >= old.size:
            now = node_hash(now, sibling)
        else:
            was, now = node_hash(sibling, was), node_hash(sibling, now)
    return (was, now) == (old.root, new.root)
