import json
import runpy

import pytest

from bryony_domain import rules
from bryony_domain.audit import significant
from bryony_domain.audit.statements import movement
from bryony_domain.core import decision, events
from bryony_domain.core.decision import command
from bryony_domain.core.events import fact
from bryony_domain.house.postings import Posting, Reversible, post
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.ledger.chart import ACCOUNTS, MOVEMENTS, MovementKind, OffChart, gain, loss, reversible_types, route
from bryony_domain.ledger.figures import Figures
from bryony_service.reports.hledger import Journal
from tests.forgery import Log
from tests.reconciling import assert_reconciles
from tests.salon import MANAGER, Salon, refused

REFUND = "cage.refunded"


@pytest.fixture
def refunded():
    """A movement that no release has. Its entry and its command are all that is written for it."""
    MOVEMENTS[REFUND] = MovementKind(
        "Refund",
        route("cage", "player"),
        {"buy_ins": gain("player"), "non_cash": loss("tender")},
        reversible=True,
        significant="Guest refunded",
    )

    @fact(REFUND)
    class Refunded(Posting, frozen=True):
        pass

    command(Refunded, by=MANAGERS)(post)
    yield Refunded
    del MOVEMENTS[REFUND], events.EVENT_TYPES[REFUND], decision.RULES[Refunded]


def test_a_new_movement_needs_only_its_entry_and_its_command(refunded):
    salon = Salon(vault=0)
    anne = salon.player(0)
    (first,), (second,) = salon.do(MANAGER, anne, refunded(30)), salon.do(MANAGER, anne, refunded(12))
    salon.do(MANAGER, anne, reversal_of(second))
    figures = salon.close_day().figures

    assert figures == Figures.of(buy_ins=42, reversals=-12, cash_reversals=-12, closing_liability=30, closing_cash=30)
    assert_reconciles(figures)
    line = movement(first, anne, 30)
    assert (line.cause, line.amount) == ("Refund", 30)
    assert runpy.run_path(significant.__file__)["CHANGES"][REFUND](first) == ("Guest refunded", None, {"amount": 30})
    journal = Journal()
    assert f"{REFUND}  ;" in "".join(map(journal.enter, salon.events))
    assert journal.balances == {"cage": -30, f"player:{anne}": 30}
    assert Log(salon).verdict().sound


@pytest.mark.parametrize(
    "transfer",
    [
        Transfer("cage", "player:ply_1", -5),
        Transfer("cage", "plyer:ply_1", 5),
        Transfer("cage", "player:tbl_1", 5),
        Transfer("cage", "player:", 5),
        Transfer("cage:ply_1", "player:ply_1", 5),
        Transfer("tender:cheque", "player:ply_1", 5),
        Transfer("vault", "player:ply_1", 5),
        Transfer("player:ply_1", "cage", 5),
    ],
)
def test_a_transfer_that_is_not_in_the_chart_moves_nothing(refunded, monkeypatch, transfer):
    salon = Salon()
    anne, before = salon.player(), dict(salon.books.balances)
    monkeypatch.setattr(refunded, "transfers", lambda *_: [transfer])
    with pytest.raises(OffChart):
        salon.do(MANAGER, anne, refunded(5))
    assert salon.books.balances == before


def test_an_account_stays_on_its_side_of_zero(refunded):
    MOVEMENTS[REFUND] = MovementKind("Refund", route("tender", "cage"))
    refunded.account_of = lambda self, kind, stream: "tender:card" if kind == "tender" else kind
    salon = Salon(vault=100)
    with refused("insufficient_funds") as caught:
        salon.do(MANAGER, "house", refunded(101))
    assert caught.value.detail == "This needs 101 from cage, which holds less."
    salon.do(MANAGER, "house", refunded(100))
    assert (salon.books.balance("cage"), salon.books.balance("tender:card")) == (0, -100)


def test_the_chart_names_only_accounts_and_figures_that_exist():
    for kind in MOVEMENTS.values():
        assert {name for pair in kind.routes for name in pair} <= set(ACCOUNTS)
        assert {name for weights in kind.figures.values() for name in weights} <= set(ACCOUNTS)
        assert set(kind.figures) <= set(Figures.__struct_fields__)
    assert all(issubclass(events.EVENT_TYPES.get(name, Posting), Reversible) for name in reversible_types())


def test_a_close_states_the_first_figures_always_and_a_later_one_unless_it_is_zero():
    salon = Salon(vault=0)
    salon.close_day()
    figures = json.loads(rules.encode(salon.events[-1]))["data"]["figures"]
    assert (len(figures), figures["buy_ins"], "withdrawals" in figures) == (24, 0, False)
