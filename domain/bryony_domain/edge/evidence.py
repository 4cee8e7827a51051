"""Evidence that may be weighed after every round, all night, without crying wolf.

Each test here is a wager against fairness that starts with one coin. Where play is fair the wager's fortune is at most a
supermartingale, and Ville's inequality says that it ever reaches N with a chance of at most 1 in N, however often anyone
looks. Evidence is the logarithm of that fortune.
"""

from collections.abc import Sequence
from math import exp, log

_LAPSE = log(100)


def pooled(evidence: Sequence[float]) -> float:
    """The evidence of several wagers that have shared the one coin between them."""
    greatest = max(evidence)
    return greatest + log(sum([exp(each - greatest) for each in evidence]))


def stands(evidence: float, odds: int, raised: bool) -> bool:
    """Whether an alarm stands. Once raised it holds until the fortune is a hundredth of that, so it does not flicker."""
    return evidence >= log(odds) - (_LAPSE if raised else 0)
