"""Is coin drifting one way, further than chance would take it?

Both tests keep a sum and a spread such that exp(λ·sum − λ²·spread/2) is a supermartingale, and mix over λ.
"""

from math import log, log1p

from msgspec import Struct

from bryony_domain.edge.evidence import pooled, stands

TABLE_ODDS = 1_000
PLAYER_ODDS = 10_000  # A house has many more players than tables.
PAIR_ODDS = 1_000

SKILL = 0.1
"""A better player may take 55 coins of every 100 that pass between two, and never be suspected."""

# Stakes run from one coin to 10^12, so λ is normal on each of these scales, counted from the first round's spread.
_SCALES = tuple((16.0**step, log(1 / ((step + 1) * (step + 2)))) for step in range(24))


def _evidence(total: float, spread: float, unit: float) -> float:
    return pooled(
        [
            share + (total * total / (spread + scale * unit) - log1p(spread / (scale * unit))) / 2
            for scale, share in _SCALES
        ]
    )


def _stands(total: float, spread: float, unit: float, odds: int, raised: bool) -> bool:
    # No λ does better than the first figure, which spares nearly every round the cost of the mixture.
    return (
        spread > 0
        and stands(total * total / (2 * spread), odds, raised)
        and stands(_evidence(total, spread, unit), odds, raised)
    )


class Luck(Struct, omit_defaults=True):
    """How far the house's win, at one table or from one player, has strayed from what was expected.

    exp(y − y²/6) ≤ 1 + y + y²/3 for every y. So if x has mean 0 and variance v, exp(λx − λ²(x² + 2v)/6) has a mean of at
    most 1, however skewed x is. A long shot that comes in widens the spread by itself, where a z-test would see six sigmas.
    """

    rounds: int = 0
    luck: float = 0
    spread: float = 0
    unit: float = 0
    since: str | None = None

    def add(self, luck: float, variance: float, odds: int, at: str) -> None:
        self.rounds += 1
        self.luck += luck
        self.spread += (luck * luck + 2 * variance) / 3
        self.unit = self.unit or variance
        raised = self.unit > 0 and _stands(self.luck, self.spread, self.unit, odds, self.since is not None)
        self.since = (self.since or at) if raised else None

    def take_back(self, luck: float, variance: float) -> None:
        """Forget a round that has been corrected. An alarm must be raised anew."""
        self.rounds -= 1
        self.luck -= luck
        self.spread = max(self.spread - (luck * luck + 2 * variance) / 3, 0)
        self.since = None


class CoinFlow(Struct, omit_defaults=True):
    """The coin that has passed between two players, counted from the first to the second.

    If x is as likely to go either way, or leans by no more than `SKILL`, then exp(λ(x − SKILL·|x|) − λ²x²/2) has a mean of
    at most 1 (Hoeffding's lemma). Weighing by coin catches whoever wins the small pots and throws the large ones.
    """

    rounds: int = 0
    net: float = 0
    passed: float = 0
    spread: float = 0
    unit: float = 0
    since: str | None = None

    def add(self, coins: float, at: str) -> None:
        self._move(coins, 1)
        self.unit = self.unit or coins * coins
        beyond_skill = max(abs(self.net) - SKILL * self.passed, 0)
        raised = _stands(beyond_skill, self.spread, self.unit, PAIR_ODDS, self.since is not None)
        self.since = (self.since or at) if raised else None

    def take_back(self, coins: float) -> None:
        self._move(coins, -1)
        self.since = None

    def _move(self, coins: float, sign: int) -> None:
        self.rounds += sign
        self.net += sign * coins
        self.passed += sign * abs(coins)
        self.spread = max(self.spread + sign * coins * coins, 0)
