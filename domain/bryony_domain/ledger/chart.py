"""The chart of accounts: every kind of account, and every way in which coin may move between them.

Each transfer is checked against it. A day's figures, reversals, statements and labels are read from it.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import get_args

from msgspec import Struct

from bryony_domain.ledger.accounts import MAX_BALANCE, Category, Transfer
from bryony_domain.ledger.figures import TERMS


class OffChart(Exception):
    """A rule tried to move coin in a way that the chart lacks. That is a fault of the rule, not of whoever asked."""


class AccountKind(Struct, frozen=True):
    name: str
    holds: str
    least: int
    most: int
    owner: str | None = None
    """The kind of record that has one each, as `table` has `bank:tbl_…`."""
    members: tuple[str, ...] = ()
    """Otherwise those that there are, as `tender:card`. With neither, there is one."""


_AT_MOST_0, _AT_LEAST_0, _EITHER = (-MAX_BALANCE, 0), (0, MAX_BALANCE), (-MAX_BALANCE, MAX_BALANCE)

ACCOUNTS = {
    kind.name: kind
    for kind in (
        AccountKind("cage", "The other side of the cash in the safe", *_AT_MOST_0),
        AccountKind("till", "The other side of the cash in a drawer", *_AT_MOST_0, owner="till"),
        AccountKind("tender", "The other side of money that came another way", *_EITHER, members=("card", "transfer")),
        AccountKind("chip_stock", "The other side of the chips that the house owns", *_AT_MOST_0),
        AccountKind("vault", "The house's own coin", *_AT_LEAST_0),
        AccountKind("bank", "What a table can pay out", *_AT_LEAST_0, owner="table"),
        AccountKind("rake", "A table's rake", *_AT_LEAST_0, owner="table"),
        AccountKind("player", "A player's balance", *_AT_LEAST_0, owner="player"),
        AccountKind("stakes", "Coin in play at a table", *_AT_LEAST_0, owner="table"),
        AccountKind("chips", "Chips in guests' hands", *_EITHER),
        AccountKind("over_short", "What counts found over or short", *_EITHER),
        AccountKind("outside", "What an outside game has won for the house", *_EITHER, owner="table"),
        AccountKind("sundry", "Money taken or paid for what is not play", *_EITHER, members=get_args(Category)),
    )
}

_ID_PREFIXES = {"player": "ply", "table": "tbl", "till": "til"}


def fixed_accounts(kind: AccountKind) -> list[str]:
    return [] if kind.owner else [f"{kind.name}:{member}" for member in kind.members] or [kind.name]


_FIXED = {account: kind for kind in ACCOUNTS.values() for account in fixed_accounts(kind)}
_OWNED = {f"{kind.name}:{_ID_PREFIXES[kind.owner]}": kind for kind in ACCOUNTS.values() if kind.owner}


@lru_cache(maxsize=65_536)  # Every bet asks of two.
def kind_of(account: str) -> AccountKind:
    kind = _OWNED.get(account.partition("_")[0]) or _FIXED.get(account)
    if kind is None:
        raise OffChart(f"There is no account {account[:80]!r}.")
    return kind


Route = tuple[str, str]
"""The kinds of account that a transfer leaves and reaches."""

Weights = Mapping[str, int]
"""A figure grows by what each of these kinds of account gains, times its weight."""


def route(sources: str, targets: str) -> tuple[Route, ...]:
    return tuple(product(sources.split(), targets.split()))


def both_ways(one: str, other: str) -> tuple[Route, ...]:
    return route(one, other) + route(other, one)


def gain(kinds: str) -> Weights:
    return dict.fromkeys(kinds.split(), 1)


def loss(kinds: str) -> Weights:
    return dict.fromkeys(kinds.split(), -1)


STATED: Weights = {}
"""For a figure that the event states, since its transfers do not show it."""


class MovementKind(Struct, frozen=True):
    label: str
    routes: tuple[Route, ...]
    """The usual one first."""
    figures: Mapping[str, Weights] = {}
    reversible: bool = False
    on_statement: str | None = None
    """What a player's statement calls it, if not its label."""
    significant: str | None = None
    """What the significant events call it, if they list it."""

    def check(self, transfer: Transfer) -> tuple[Transfer, AccountKind, AccountKind]:
        source, to = kind_of(transfer.source), kind_of(transfer.to)
        if transfer.amount <= 0 or (source.name, to.name) not in self.routes:
            raise OffChart(f"{self.label} cannot move {transfer.amount} from {transfer.source} to {transfer.to}.")
        return transfer, source, to

    def reversed(self) -> "MovementKind":
        """Cash that came by a till goes back by the cage, once that till has closed."""
        back = [(to, source) for source, to in self.routes]
        by_cage = [(source.replace("till", "cage"), to.replace("till", "cage")) for source, to in back]
        return MovementKind(f"{self.label}, reversed", (*back, *by_cage))

    def count(self, transfers: Iterable[Transfer]) -> dict[str, int]:
        """What these transfers add to the day's figures."""
        counted = dict.fromkeys(self.figures, 0)
        for transfer in transfers:
            source, to = kind_of(transfer.source).name, kind_of(transfer.to).name
            for figure, weights in self.figures.items():
                counted[figure] += transfer.amount * (weights.get(to, 0) - weights.get(source, 0))
        return counted

    def count_reversal(self, transfers: Iterable[Transfer]) -> dict[str, int]:
        """What the transfers that undo this movement add to the day's figures."""
        counted = self.count(transfers)
        gross = {figure: counted.pop(figure) for figure in self.figures if figure in TERMS and TERMS[figure].gross}
        return {
            "reversals": sum([amount * TERMS[figure].liability for figure, amount in gross.items()]),
            "cash_reversals": sum([amount * TERMS[figure].cash for figure, amount in gross.items()]),
        } | counted


_MONEY = "cage till tender"
_FILLS, _CREDITS = {"fills": loss("vault")}, {"credits": gain("vault")}
_OVER_SHORT = {"over_short": gain("over_short")}
_OUTSIDE_WIN = {"win": gain("outside"), "outside_win": gain("outside")}

STAKE = MovementKind("Stake", both_ways("player", "stakes"))
"""Of every game's moves. Coin in play is still the player's, so a bet never writes the day's totals."""

MOVEMENTS: dict[str, MovementKind] = {
    # The vault
    "vault.deposited": MovementKind(
        "Deposit",
        route("cage tender chip_stock", "vault"),
        {"deposits": gain("vault"), "non_cash": loss("tender chip_stock")},
        reversible=True,
        significant="Vault funded",
    ),
    "vault.withdrawn": MovementKind(
        "Withdrawal",
        route("vault", "cage tender chip_stock"),
        {"withdrawals": loss("vault"), "non_cash": loss("tender chip_stock")},
        reversible=True,
        significant="Takings banked",
    ),
    "vault.cleared": MovementKind(
        "Clearing",
        both_ways("outside over_short sundry", "vault"),
        {"cleared": gain("vault")},
        reversible=True,
        significant="Account cleared to the vault",
    ),
    # The cage
    "cage.bought_in": MovementKind(
        "Buy-in",
        route(f"{_MONEY} chips", "player"),
        {"buy_ins": gain("player"), "non_cash": loss("tender chips"), "chip_buy_ins": loss("chips")},
        reversible=True,
    ),
    "cage.cashed_out": MovementKind(
        "Cash-out",
        route("player", f"{_MONEY} chips"),
        {"cash_outs": loss("player"), "non_cash": loss("tender chips"), "chip_cash_outs": gain("chips")},
        reversible=True,
    ),
    "cage.gift_given": MovementKind(
        "Gift",
        route("vault", "player"),
        {"gifts": gain("player")},
        reversible=True,
        on_statement="Gift from the house",
        significant="Gift given",
    ),
    "cage.topped_up": MovementKind(
        "Top-up", route("vault", "player"), {"gifts": gain("player")}, on_statement="Top-up from the house"
    ),
    "cage.taken_back": MovementKind(
        "Reset", route("player", "vault"), {"taken_back": loss("player")}, on_statement="Taken back by the house"
    ),
    "chips.sold": MovementKind(
        "Sale of chips",
        route(_MONEY, "chips"),
        {"chip_sales": gain("chips"), "non_cash": loss("tender")},
        reversible=True,
    ),
    "chips.redeemed": MovementKind(
        "Redemption of chips",
        route("chips", _MONEY),
        {"chip_redemptions": loss("chips"), "non_cash": loss("tender")},
        reversible=True,
    ),
    "sundry.taken": MovementKind(
        "Sundry taken",
        route(_MONEY, "sundry"),
        {"sundries_in": gain("sundry"), "non_cash": loss("tender")},
        reversible=True,
    ),
    "sundry.paid": MovementKind(
        "Sundry paid",
        route("sundry", _MONEY),
        {"sundries_out": loss("sundry"), "non_cash": loss("tender")},
        reversible=True,
        significant="Sundry paid",
    ),
    "cage.tender_settled": MovementKind(
        "Settlement of a tender",
        both_ways("cage", "tender"),
        {"settlements": gain("tender")},
        reversible=True,
        significant="Tender settled with the safe",
    ),
    "cage.safe_counted": MovementKind(
        "Count of the safe",
        both_ways("cage", "over_short"),
        _OVER_SHORT,
        reversible=True,
        significant="Safe counted",
    ),
    # Tills
    "till.opened": MovementKind("Float", route("till", "cage"), significant="Till opened"),
    "till.topped_up": MovementKind("Till topped up", route("till", "cage"), reversible=True),
    "till.skimmed": MovementKind("Till skimmed", route("cage", "till"), reversible=True),
    "till.closed": MovementKind(
        "Till closed", both_ways("till", "over_short") + route("cage", "till"), _OVER_SHORT, significant="Till closed"
    ),
    "till.recounted": MovementKind(
        "Recount of a till", both_ways("cage", "over_short"), _OVER_SHORT, significant="Till's close corrected"
    ),
    # Banks
    "table.opened": MovementKind("Opening bank", route("vault", "bank"), _FILLS),
    "table.reopened": MovementKind("Opening bank", route("vault", "bank"), _FILLS),
    "bank.filled": MovementKind("Fill", route("vault", "bank"), _FILLS),
    "bank.made_up": MovementKind("Bank made up", route("vault", "bank rake"), _FILLS),
    "bank.credited": MovementKind("Credit", route("bank rake", "vault"), _CREDITS),
    "bank.returned": MovementKind("Bank returned", route("bank rake", "vault"), _CREDITS),
    # Rounds
    "round.settled": MovementKind(
        "Round settled",
        route("bank", "stakes") + route("stakes", "player rake bank"),
        {"rounds": STATED, "win": gain("bank rake"), "rake": STATED},
    ),
    "round.voided": MovementKind(
        "Void", route("stakes", "player"), {"voids": STATED, "refunded": gain("player")}, on_statement="Round voided"
    ),
    "round.resettled": MovementKind(
        "Result corrected",
        both_ways("player rake bank", "stakes") + both_ways("vault", "player"),
        {"win": gain("bank rake"), "corrected_win": gain("bank rake"), "rake": STATED, "covered": loss("vault")},
    ),
    "round.prisoners_freed": MovementKind("Prisoner freed by a correction", route("stakes", "player")),
    "round.prisoners_released": MovementKind("Release of prisoners", route("stakes", "player")),
    # Counted tables
    "table.counted": MovementKind(
        "Count of a table",
        route("cage", "vault") + both_ways("bank", "chips"),
        {"win": gain("vault bank"), "counted_win": gain("vault bank"), "table_drop": gain("vault"), "late_win": STATED},
        reversible=True,
        significant="Table counted",
    ),
    "table.rated": MovementKind("Rating", (), reversible=True),
    # Outside games
    "outside.debited": MovementKind("Stake at an outside game", route("player", "outside"), _OUTSIDE_WIN),
    "outside.paid_out": MovementKind(
        "Payout from an outside game",
        route("outside", "player"),
        _OUTSIDE_WIN | {"outside_bonuses": STATED, "outside_jackpots": STATED},
    ),
    "outside.rolled_back": MovementKind(
        "Rollback at an outside game",
        both_ways("outside", "player"),
        _OUTSIDE_WIN | {"outside_bonuses": STATED, "outside_jackpots": STATED, "outside_unrecovered": STATED},
    ),
}
"""By type of event."""


def is_possible(account: str, balance: int) -> bool:
    """Whether any house could have this balance. A counted table's bank may stand below zero between counts."""
    kind = kind_of(account)
    return (-MAX_BALANCE if kind.name == "bank" else kind.least) <= balance <= kind.most


def find_movement(event_type: str) -> MovementKind:
    movement = MOVEMENTS.get(event_type)
    if movement is None:
        raise OffChart(f"The chart has no movement {event_type}.")
    return movement


def reversible_types() -> list[str]:
    return [event_type for event_type, movement in MOVEMENTS.items() if movement.reversible]
