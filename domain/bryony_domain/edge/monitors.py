"""The state that the edge accounts carry from one event to the next: of the house, and each day, table, player and pair."""

from typing import ClassVar

from msgspec import Struct, field

from bryony_domain.edge.bias import Bias
from bryony_domain.edge.drift import CoinFlow, Luck

LOW_BANK = 4
"""A bank is low once it is down to one part in so many of what it was last left with."""

_STRETCHES = 64
"""A chart gains so many points each time that the day's rounds double."""


class Monitor(Struct, omit_defaults=True):
    kind: ClassVar[str]

    @property
    def raised(self) -> bool:
        """Whether there is an alert to tell of."""
        return False


class HouseMonitor(Monitor):
    kind = "house"
    day: str = ""


class Takings(Struct, omit_defaults=True):
    """Each is net of its reversals."""

    drop: int = 0
    cash_outs: int = 0
    gifts: int = 0
    table_drop: int = 0


class DayMonitor(Monitor):
    kind = "day"
    guests: Takings = field(default_factory=Takings)
    house: Takings = field(default_factory=Takings)
    rounds: int = 0
    stretch: str = ""
    """When the stretch of rounds began that makes the latest point of the day's chart."""

    def next_round(self, at: str) -> str:
        """Count a round, and say which stretch it falls in.

        Stretches lengthen as the day goes on, so that a chart has a few hundred points for a party and for a million rounds.
        """
        doublings = max((self.rounds // _STRETCHES).bit_length() - 1, 0)
        if self.rounds % 2**doublings == 0:
            self.stretch = at
        self.rounds += 1
        return self.stretch


class TableMonitor(Monitor):
    kind = "table"
    dice: dict[str, Bias] = {}
    cups: dict[str, list[int]] = {}
    """The secret throws of the live round. Counting them before it ends would show them."""
    luck: Luck = field(default_factory=Luck)
    bank: int = 0
    left_with: int = 0
    """The bank after its last fill or credit."""
    top_odds: int = 0
    min_bet: int = 1

    @property
    def needs(self) -> int:
        """What the least bet at the longest odds would take. It is 0 where the house is not the banker."""
        return self.top_odds * self.min_bet

    @property
    def bank_is_low(self) -> bool:
        return self.needs > 0 and (self.bank < self.needs or self.bank * LOW_BANK <= self.left_with)

    @property
    def raised(self) -> bool:
        return self.bank_is_low or self.luck.since is not None or any(bias.since for bias in self.dice.values())


class PlayerMonitor(Monitor):
    kind = "player"
    house: bool = False
    luck: Luck = field(default_factory=Luck)

    @property
    def raised(self) -> bool:
        return self.luck.since is not None


class PairMonitor(Monitor):
    """Its id is the two players' ids, in order, with a space between."""

    kind = "pair"
    table: str = ""
    """Where coin last passed between them."""
    flow: CoinFlow = field(default_factory=CoinFlow)

    @property
    def raised(self) -> bool:
        return self.flow.since is not None


MONITORS: dict[str, type[Monitor]] = {
    monitor.kind: monitor for monitor in (HouseMonitor, DayMonitor, TableMonitor, PlayerMonitor, PairMonitor)
}
