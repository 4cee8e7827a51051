"""The RFC 6962 Merkle tree over a log, kept as its frontier: the roots of its complete subtrees, largest first."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

HASH_BYTES = 32


class TreeHead(NamedTuple):
    size: int
    root: bytes


def leaf_hash(line: bytes) -> bytes:
    return sha256(b"\x00" + line).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Frontier:
    def __init__(self, size: int = 0, packed: bytes = b"") -> None:
        if len(packed) != HASH_BYTES * size.bit_count():
            raise ValueError(f"a tree of {size} leaves has a frontier of {size.bit_count()} hashes")
        self.size = size
        self._hashes = [packed[start : start + HASH_BYTES] for start in range(0, len(packed), HASH_BYTES)]

    @property
    def packed(self) -> bytes:
        return b"".join(self._hashes)

    def extend(self, leaves: Iterable[bytes], keep_from: int = 64) -> list[tuple[int, int, bytes]]:
        """Add leaf hashes. Gives the level, index and hash of each subtree they complete at level `keep_from` or above.

        The subtree at (level, index) covers the 2**level leaves from index * 2**level, counting from 0.
        """
        hashes, completed = self._hashes, []
        for node in leaves:
            index, level = self.size, 0
            while index & 1:
                node = node_hash(hashes.pop(), node)
                index >>= 1
                level += 1
                if level >= keep_from:
                    completed.append((level, index, node))
            hashes.append(node)
            self.size += 1
        return completed

    def root(self) -> bytes:
        if not self._hashes:
            return sha256().digest()
        root = self._hashes[-1]
        for left in reversed(self._hashes[:-1]):
            root = node_hash(left, root)
        return root
