"""Is a wheel or a die true? A mixture of likelihood ratios against every face being equally likely."""

from collections.abc import Iterable, Iterator, Sequence
from math import lgamma, log, log1p

from msgspec import Struct

from bryony_domain.edge.evidence import pooled, stands

BIAS_ODDS = 1_000
"""At most one true wheel or die in so many is ever accused."""

# How the coin is shared between ways of being crooked. A tilt multiplies the odds of one face. Most goes on the two
# slightest faults that we promise to find: 0.841 is a die's face at 0.144, and 1.5 is a pocket at 1/25.
_TILTS = {0.1: 0.01, 0.6: 0.03, 0.841: 0.42, 0.95: 0.03, 1.05: 0.03, 1.17: 0.08, 1.5: 0.3, 3.0: 0.03}
# Faults spread over many faces, such as a wheel that is not level: Dirichlet priors, from gross to slight.
_SPREADS = {1.0: 0.03, 100.0: 0.04}

# A long honest past would hide a wheel that has only now gone wrong, so a tenth of the coin is kept for fresh starts.
_WHOLE_LIFE = 0.9
FRESH_START_EVERY = 10_000
_STARTS_KEPT = 3


def evidence(counts: Sequence[int]) -> float:
    """The evidence in one run of draws, from how often each face came up."""
    faces, draws, least, most = len(counts), sum(counts), min(counts), max(counts)
    # Each face has an equal part of a tilt's share. Counting only the best of them can only understate the fortune.
    wagers = [
        log(share / faces) + (most if tilt > 1 else least) * log(tilt) - draws * log1p((tilt - 1) / faces)
        for tilt, share in _TILTS.items()
    ]
    for prior, share in _SPREADS.items():
        seen = sum([lgamma(prior + count) for count in counts]) - faces * lgamma(prior)
        wagers.append(log(share) + seen + lgamma(faces * prior) - lgamma(faces * prior + draws) + draws * log(faces))
    return pooled(wagers)


class Bias(Struct, omit_defaults=True):
    """What one table's wheel or dice have shown. Dice thrown together are counted together: nobody can tell them apart."""

    faces: tuple[int, ...]
    counts: list[int]
    starts: list[tuple[int, list[int]]] = []
    """The latest fresh starts: the number of each, and the counts as they then stood."""
    since: str | None = None
    """When the alarm that now stands was raised."""

    def count(self, faces: Iterable[int], at: str) -> None:
        for face in faces:
            self.counts[self.faces.index(face)] += 1
        raised = stands(pooled([evidence for evidence, _ in self._runs()]), BIAS_ODDS, self.since is not None)
        self.since = (self.since or at) if raised else None
        number = sum(self.counts) // FRESH_START_EVERY
        if number > (self.starts[-1][0] if self.starts else 0):
            self.starts = [*self.starts, (number, list(self.counts))][-_STARTS_KEPT:]

    def correct(self, recorded: Sequence[int], true: Sequence[int], at: str) -> None:
        """Count the true throw in place of a mistyped one. An alarm must then stand on the true counts alone."""
        for face in recorded:
            self.counts[self.faces.index(face)] -= 1
        # A start made since the mistyped throw holds it too, and is given up if that shows.
        self.starts = [start for start in self.starts if min(self._after(start[1])) >= 0]
        since, self.since = self.since, None
        self.count(true, since or at)

    def telling_run(self) -> list[int]:
        """The counts that make the best case against it: its whole life's, or those since a fresh start."""
        return max(self._runs())[1]

    def _runs(self) -> Iterator[tuple[float, list[int]]]:
        yield log(_WHOLE_LIFE) + evidence(self.counts), self.counts
        for number, before in self.starts:
            counts = self._after(before)
            # The shares 1/(n(n+1)) of all the starts that there will ever be add up to one.
            yield log((1 - _WHOLE_LIFE) / (number * (number + 1))) + evidence(counts), counts

    def _after(self, before: Sequence[int]) -> list[int]:
        return [now - then for now, then in zip(self.counts, before, strict=True)]
