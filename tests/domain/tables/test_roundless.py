"""A table whose `game` is not of the catalogue, tried with a kind of the test's own."""

import pytest
from msgspec import Struct

from bryony_domain.edge.projection import EdgeProjection
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.banks import Filled
from bryony_domain.tables.pit import TableChanged, TableClosing, TablePaused, TableReopened, TableResumed
from bryony_domain.tables.round_events import RoundStarted
from bryony_domain.tables.roundless import ROUNDLESS, RoundlessKind
from bryony_domain.tables.table import SeatTaken
from bryony_domain.tables.view import view
from tests.domain.audited import audit
from tests.floor import code
from tests.salon import DEALER, MANAGER, Salon, refused


class RaffleOptions(Struct, forbid_unknown_fields=True):
    drawn: bool = True


class Raffle(RoundlessKind):
    id, name, options = "raffle", "Raffle", RaffleOptions

    def before_closing(self, decision):
        if not decision.books.by_kind["table"][decision.stream].options["drawn"]:
            raise INVALID_REQUEST("Draw the raffle first.")


@pytest.fixture(autouse=True)
def raffles(monkeypatch):
    monkeypatch.setitem(ROUNDLESS, "raffle", Raffle())


def test_it_is_opened_filled_changed_closed_and_reopened_without_a_round():
    salon = Salon(vault=1000)
    table = salon.table("raffle", bank=100, drawn=False)
    for command in (Filled(50), TablePaused(), TableResumed()):
        salon.do(MANAGER, table.id, command)
    with refused("invalid_request"):
        salon.do(MANAGER, table.id, TableClosing())
    salon.do(MANAGER, table.id, TableChanged({"drawn": True}))
    salon.do(MANAGER, table.id, TableClosing())
    assert (table.record.status, salon.books.balance("vault")) == ("closed", 1000)
    salon.do(MANAGER, table.id, TableReopened(30))
    assert table.record.status == "open"
    assert not any(event.round for event in salon.events)
    projection = EdgeProjection()
    for event in salon.events:
        projection.follow(event)
    assert projection.monitors["table", table.id].bank == 30
    audit(salon)


def test_it_has_no_seats_deal_or_view():
    salon = Salon()
    table = salon.table("raffle")
    for command in (SeatTaken(salon.player()), RoundStarted()):
        with refused("no_rounds"):
            salon.do(DEALER, table.id, command)
    with refused("no_rounds"):
        view(salon.books, table.record, None, None)


def test_a_kind_without_a_bank_takes_no_fill(monkeypatch):
    monkeypatch.setattr(Raffle, "banked", False)
    salon = Salon()
    with refused("no_bank"):
        salon.table("raffle", bank=1)
    with refused("no_bank"):
        salon.do(MANAGER, salon.table("raffle", bank=0).id, Filled(1))


async def test_streams_and_reports_pass_it_over(floor):
    wheel = await floor.table()
    before = await floor.size()
    async with floor.dealer.stream("/stream") as live:
        assert (await anext(live))[1]["id"] == wheel
        raffle = await floor.table("raffle")
        await floor.manager.post(f"/tables/{wheel}/pause")
        assert (await anext(live))[1]["id"] == wheel
    async with floor.dealer.stream("/stream", after=before) as resumed:
        _, seen = await anext(resumed)
        assert (seen["id"], seen["status"], seen["reset"]) == (wheel, "paused", False)
    for path in (f"/tables/{raffle}", f"/tables/{raffle}/stream"):
        assert code(await floor.dealer.send("GET", path)) == (409, "no_rounds")
    for path in ("/reports/alerts", "/reports/edge", "/reports/house", "/tables"):
        await floor.manager.get(path)
