"""Keyed hashes over what a decision reads from the database, so that whoever can only write there cannot steer one.

Their inputs are part of the stored format. A revision that changes a sealed row must leave it to `bryony rebuild`.
"""

from collections.abc import Iterable
from hashlib import blake2b

from bryony_domain.core.books import Books
from bryony_domain.tables.round import LiveRound

_SUM_BYTES = 16

Leaf = tuple[int, str, str | None, bytes]
"""An event's position, stream, round and leaf hash."""


def _seal(key: bytes, purpose: bytes, sealed: bytes) -> int:
    # Eight bytes are enough, since a guess can be tried only on a node, and a wrong one raises the alarm.
    return int.from_bytes(blake2b(sealed, key=key, person=purpose, digest_size=8).digest(), signed=True)


def row_seal(key: bytes, kind: str, id: str, value: int | str) -> int:
    """Of a balance, or of a record's JSON."""
    return _seal(key, b"row", f"{kind}\n{id}\n{value}".encode())


def answer_seal(key: bytes, request_key: bytes, fingerprint: bytes, status: int, answer: bytes) -> int:
    return _seal(key, b"answer", f"{request_key.hex()}\n{fingerprint.hex()}\n{status}\n".encode() + answer)


def credential_seal(key: bytes, digest: bytes, token: str) -> int:
    return _seal(key, b"credential", f"{digest.hex()}\n{token}".encode())


def ref_seal(key: bytes, id: str, ref: str) -> int:
    return _seal(key, b"ref", f"{id}\n{ref}".encode())


class LiveEvents:
    """One digest of the events of all live rounds, which the head carries. It shows one that is changed, added or gone.

    It is made from a sum of keyed hashes, so a bet adds one term, and a round that ends takes its own away.
    """

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._by_table: dict[str, int] = {}
        self._total = 0

    def sums_after(self, books: Books, leaves: Iterable[Leaf]) -> dict[str, int]:
        """The new sum of each table that these events touch. The books stand just after the last of them."""
        pointers: dict[str, LiveRound | None] = books.by_kind[LiveRound.kind]
        sums: dict[str, int] = {}
        for position, table, round, leaf in leaves:
            if round is None:
                continue
            live = pointers.get(table)
            if table not in sums:
                sums[table] = self._by_table.get(table, 0) if live and live.first < position else 0
            if live and live.round == round:
                sums[table] += int.from_bytes(self._hash(b"live event", position.to_bytes(8) + leaf))
        return sums

    def digest(self, sums: dict[str, int] | None = None) -> bytes:
        """As it stands, or as it would with these sums."""
        return self._hash(b"live rounds", b"%d" % self._total_with(sums or {}))

    def take(self, sums: dict[str, int]) -> None:
        self._total = self._total_with(sums)
        self._by_table.update(sums)

    def _total_with(self, sums: dict[str, int]) -> int:
        return self._total + sum(new - self._by_table.get(table, 0) for table, new in sums.items())

    def _hash(self, purpose: bytes, hashed: bytes) -> bytes:
        return blake2b(hashed, key=self._key, person=purpose, digest_size=_SUM_BYTES).digest()
