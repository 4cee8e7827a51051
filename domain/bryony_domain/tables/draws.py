"""Draws that anyone can work out again, once a round's seed has been shown."""

import hashlib
import hmac
import itertools
import struct
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

from bryony_domain.core.books import Books
from bryony_domain.games.contract import Throw
from bryony_domain.ledger.refusals import Invalid
from bryony_domain.tables.round import Round
from bryony_domain.tables.table import Table

BAD_WITNESS_KEY = Invalid.declare("bad_witness_key", "The `key` is not a sound Ed25519 key of a witness.")

MAX_SEED_BYTES = 64

T = TypeVar("T")


def commitment(seed: bytes) -> str:
    return hashlib.sha256(seed).hexdigest()


def mix(player_seeds: Iterable[str]) -> bytes:
    encoded = (seed.encode() for seed in player_seeds)
    return hashlib.sha256(b"".join(len(seed).to_bytes(2) + seed for seed in encoded)).digest()


def share_text(origin: str, round: str, digest: bytes) -> bytes:
    """What a witness signs once a round's betting has closed. The signature is the round's share."""
    return f"bryony/share/v1\n{origin}\n{round}\n{b64encode(digest).decode()}\n".encode()


def mix_with_share(mix: bytes, share: bytes) -> bytes:
    return hashlib.sha256(mix + share).digest()


def blind(seed: bytes, position: int) -> str:
    # Five dice have only 7,776 outcomes: without a blind, anyone could guess them from the leaf hash.
    return hmac.digest(seed, b"blind" + position.to_bytes(8), "sha256")[:16].hex()


class Draw:
    """The random words of a round's draw number `number`, under version 1 of the draws."""

    def __init__(self, seed: bytes, mix: bytes, number: int) -> None:
        self._words = self._read(seed, mix + number.to_bytes(4))

    @staticmethod
    def suits(table: Table) -> bool:
        """Whether a table uses this version, once it is in force."""
        return True

    @staticmethod
    def _read(seed: bytes, prefix: bytes) -> Iterator[int]:
        for block in itertools.count():
            yield from struct.unpack(">8I", hmac.digest(seed, prefix + block.to_bytes(4), "sha256"))

    def below(self, n: int) -> int:
        unbiased = 2**32 - 2**32 % n
        while (word := next(self._words)) >= unbiased:
            pass
        return word % n

    def throw(self, faces: Sequence[int], count: int) -> tuple[int, ...]:
        return tuple(faces[self.below(len(faces))] for _ in range(count))

    def shuffle(self, items: Sequence[T]) -> tuple[T, ...]:
        order = list(items)
        for i in range(len(order) - 1, 0, -1):
            j = self.below(i + 1)
            order[i], order[j] = order[j], order[i]
        return tuple(order)


class WitnessedDraw(Draw):
    """Version 2. It reads its words as version 1 does, from a mix that holds the witness's share."""

    @staticmethod
    def suits(table: Table) -> bool:
        return table.witness is not None


DRAWS: dict[int, type[Draw]] = {1: Draw, 2: WitnessedDraw}
"""Every version of the draws."""


def draws_in_force(books: Books, table: Table) -> int:
    """The version for a round that opens at this table now."""
    return max(version for version, draw in DRAWS.items() if version <= books.house.draws and draw.suits(table))


class Signatures:
    """The check of witnesses' keys and signatures, which is handed to the rules. This one accepts none."""

    def point(self, key: str) -> bytes:
        """The public key within a verifier key."""
        raise BAD_WITNESS_KEY("No key can be checked here.")

    def signed(self, key: str, message: bytes, signature: bytes) -> bool:
        return False


NO_SIGNATURES = Signatures()


class Chance(Protocol):
    """All that a decision takes from outside the log. The house works it out from its key; an auditor reads it back."""

    signatures: Signatures

    def new_round(self) -> tuple[str, str, str]:
        """The id, salt and commitment of a round that opens now."""

    def throw(self, round: Round, throw: Throw) -> tuple[int, ...]: ...

    def shuffle(self, round: Round, cards: tuple[str, ...]) -> tuple[str, ...]: ...

    def blind(self, round: Round, position: int) -> str: ...

    def reveal(self, round: Round) -> str:
        """The seed of a round that ends now."""


class KeyedChance:
    """The house's own chance. A seed is a keyed hash of its round's salt, so a copy of the log predicts nothing."""

    def __init__(
        self, key: bytes, fresh: Callable[[], tuple[str, str]], signatures: Signatures = NO_SIGNATURES
    ) -> None:
        self.signatures = signatures
        # A round asks for its seed at every draw and blind.
        self._seed = lru_cache(4_096)(lambda salt: hmac.digest(key, salt.encode(), "sha256"))
        self._fresh = fresh

    def new_round(self) -> tuple[str, str, str]:
        id, salt = self._fresh()
        return id, salt, commitment(self._seed(salt))

    def throw(self, round: Round, throw: Throw) -> tuple[int, ...]:
        return self._draw(round).throw(throw.die.faces, throw.count)

    def shuffle(self, round: Round, cards: tuple[str, ...]) -> tuple[str, ...]:
        return self._draw(round).shuffle(cards)

    def blind(self, round: Round, position: int) -> str:
        return blind(self._seed(round.salt), position)

    def reveal(self, round: Round) -> str:
        return self._seed(round.salt).hex()

    def _draw(self, round: Round) -> Draw:
        return DRAWS[round.draws_version](self._seed(round.salt), round.mix, round.draws)
