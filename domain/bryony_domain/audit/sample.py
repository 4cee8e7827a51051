"""A choice of settled rounds that anyone can make again, from the same log and the same text."""

import heapq
import unicodedata
from hashlib import sha256

from msgspec import Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.tables.round_events import RoundSettled

MAX_SAMPLE = 10_000


class Picked(Struct, frozen=True):
    round: str
    table: str
    game: str
    day: str
    position: int
    """Of its settlement."""


class Sample(Struct, frozen=True):
    seed: str
    population: int
    rounds: list[Picked]
    """In the order of their hashes, so that a larger sample begins with a smaller one."""


class Sampler:
    """Keeps the rounds for which the SHA-256 of the seed, a line break and the round's id is least."""

    def __init__(self, size: int, seed: str) -> None:
        self._size = size
        self._seed = unicodedata.normalize("NFC", seed)
        self._population = 0
        self._least: list[tuple[int, int, Picked]] = []

    def follow(self, event: Event[Fact]) -> None:
        if isinstance(settled := event.data, RoundSettled) and event.round:
            self._population += 1
            rank = int.from_bytes(sha256(f"{self._seed}\n{event.round}".encode()).digest())
            picked = Picked(event.round, event.stream, settled.game, settled.day, event.position)
            keep = heapq.heappush if len(self._least) < self._size else heapq.heappushpop
            keep(self._least, (-rank, event.position, picked))

    def sample(self) -> Sample:
        return Sample(self._seed, self._population, [picked for *_, picked in sorted(self._least, reverse=True)])
