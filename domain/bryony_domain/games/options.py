"""The options that games share. A game's own extend one of these."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from bryony_domain.ledger.accounts import MAX_AMOUNT, Amount, AmountOrZero

Seconds = Annotated[float, Meta(ge=0.01, le=86_400)]
IdleRounds = Annotated[int, Meta(ge=1, le=10_000, description="Free a seat after so many rounds out.")]
Rake = Annotated[int, Meta(ge=0, le=10_000, description="In hundredths of a percent of what the losers pay.")]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    auto_deal: Annotated[bool, Meta(description="Start once everyone seated has entered.")] = False
    idle_rounds: IdleRounds | None = None
    betting_seconds: Seconds | None = 60.0
    move_seconds: Seconds | None = 60.0
    witness_seconds: Seconds | UnsetType = UNSET
    """At a witnessed table: how long to wait for a share before the stakes are refunded. It is 120 unless given."""
    idle_seconds: Seconds | UnsetType | None = UNSET
    """A seat that has gone unused for so long goes to a newcomer if the table is full. With `idle_rounds` it is 3,600."""

    def rake_on(self, losses: int) -> int:
        return 0


class BetOptions(Options, frozen=True, kw_only=True):
    """For games in which players choose their bet."""

    min_bet: Amount = 1
    max_bet: Amount = MAX_AMOUNT

    def __post_init__(self) -> None:
        if self.min_bet > self.max_bet:
            raise ValueError("`min_bet` must not be above `max_bet`")


class StakeOptions(Options, frozen=True, kw_only=True):
    """For games in which the table sets the stake."""

    stake: AmountOrZero = 1


class PotOptions(StakeOptions, frozen=True, kw_only=True):
    """For games played for a pot, which the house may rake."""

    rake: Rake = 0
    rake_cap: AmountOrZero | None = None

    def rake_on(self, losses: int) -> int:
        return raked(losses, self.rake, self.rake_cap)


def raked(losses: int, rake: int, cap: int | None) -> int:
    taken = losses * rake // 10_000
    return taken if cap is None else min(taken, cap)
