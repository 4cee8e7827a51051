"""Money that crosses the counter: a guest's buy-ins and cash-outs, chips and sundries. And gifts."""

from typing import Any

from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command, require_room
from bryony_domain.core.events import Event, fact
from bryony_domain.house.approvals import waits
from bryony_domain.house.limits import check_buy_in, require_welcome
from bryony_domain.house.players import Player, count_buy_in, find_player
from bryony_domain.house.postings import Posting, post, post_once_approved
from bryony_domain.house.powers import require_budget, require_power, spend
from bryony_domain.house.recorded_wins import confirm, unconfirmed
from bryony_domain.house.roles import CASHIERS, CLIENTS, MANAGERS
from bryony_domain.house.tills import Tendered, at_till
from bryony_domain.house.vault import Deposited as Deposited
from bryony_domain.ledger.accounts import Category
from bryony_domain.ledger.refusals import Invalid

WRONG_TENDER = Invalid.declare("wrong_tender", "That cannot be paid in chips.")


class _Purchase(Tendered, frozen=True):
    """It counts against the buy-in limit of the player on whose stream it stands."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        count_buy_in(books, event, self.amount)

    def undo(self, books: Books, reversal: Event[Any], position: int) -> None:
        def unbought(player: Player) -> Player:
            """A buy-in of an earlier day makes no room under this day's limit."""
            day = player.day
            if day is None or position < day.first:
                return player
            return replace(player, day=replace(day, bought_in=day.bought_in - self.amount))

        super().undo(books, reversal, position)
        books.update(Player, reversal.stream, unbought)


@fact("cage.bought_in")
class BoughtIn(_Purchase, frozen=True):
    pass


@fact("cage.cashed_out")
class CashedOut(Tendered, frozen=True):
    in_daily_totals = True


@fact("cage.gift_given")
class GiftGiven(Posting, frozen=True):
    in_daily_totals = True
    client: str | None = None
    """Whose budget it is taken from."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        spend(books, self.client, self.amount)


@command(BoughtIn, by=CASHIERS | CLIENTS)
def buy_in(decision: Decision, bought: BoughtIn) -> None:
    require_power(decision.books, decision.actor, "move_cash")
    check_buy_in(decision.books, find_player(decision.books, decision.stream), bought.amount, decision.at)
    post(decision, at_till(decision, bought))


@command(CashedOut, by=CASHIERS | CLIENTS)
def cash_out(decision: Decision, cashed: CashedOut) -> None:
    require_power(decision.books, decision.actor, "move_cash")
    player = find_player(decision.books, decision.stream)
    if cashed.tender == "chips":  # They are for play, so a barred or excluded guest is paid only in money.
        require_welcome(player, decision.at)
    wins = unconfirmed(decision.books, player)
    cashed = at_till(decision, cashed)
    require_room(decision.books, cashed.transfers(decision.stream))
    if wins and waits(decision, cashed, cashed.amount, "recorded_win"):
        return
    post_once_approved(decision, cashed)
    if wins:
        confirm(decision, wins)


@command(GiftGiven, by=MANAGERS | CLIENTS)
def give(decision: Decision, gift: GiftGiven) -> None:
    if not decision.approved:
        gift = replace(gift, client=require_power(decision.books, decision.actor, "give_gifts"))
    player = find_player(decision.books, decision.stream)
    if decision.books.house.rules >= 2:
        require_welcome(player, decision.at)
    require_budget(decision.books, gift.client, gift.amount)
    post_once_approved(decision, gift)


# Chips


@fact("chips.sold")
class ChipsSold(_Purchase, frozen=True):
    """On the stream of the player, if one was named."""


@fact("chips.redeemed")
class ChipsRedeemed(Tendered, frozen=True):
    """On the stream of the player, if one was named."""

    in_daily_totals = True


def _require_money(asked: Tendered) -> None:
    if asked.tender == "chips":
        raise WRONG_TENDER("`tender` must be cash, card or transfer.", field="tender")


@command(ChipsSold, by=CASHIERS)
def sell_chips(decision: Decision, sold: ChipsSold) -> None:
    _require_money(sold)
    if decision.stream != HOUSE:
        check_buy_in(decision.books, find_player(decision.books, decision.stream), sold.amount, decision.at)
    post(decision, at_till(decision, sold))


@command(ChipsRedeemed, by=CASHIERS)
def redeem_chips(decision: Decision, redeemed: ChipsRedeemed) -> None:
    _require_money(redeemed)
    if decision.stream != HOUSE:
        find_player(decision.books, decision.stream)
    post_once_approved(decision, at_till(decision, redeemed))


# Sundries


class _Sundry(Tendered, frozen=True, kw_only=True):
    category: Category

    def account_of(self, kind: str, stream: str) -> str:
        return f"sundry:{self.category}" if kind == "sundry" else super().account_of(kind, stream)


@fact("sundry.taken")
class SundryTaken(_Sundry, frozen=True):
    pass


@fact("sundry.paid")
class SundryPaid(_Sundry, frozen=True):
    in_daily_totals = True


@command(SundryTaken, by=CASHIERS)
def take_sundry(decision: Decision, taken: SundryTaken) -> None:
    _require_money(taken)
    post(decision, at_till(decision, taken), HOUSE)


@command(SundryPaid, by=CASHIERS)
def pay_sundry(decision: Decision, paid: SundryPaid) -> None:
    _require_money(paid)
    post_once_approved(decision, at_till(decision, paid), HOUSE)
