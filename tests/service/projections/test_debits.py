"""A slice's debits are added up before they are entered."""

from bryony_domain.core.events import Event
from bryony_domain.house.ordinary_accounts import win_of
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.tables.wallet import Debited, PaidOut
from bryony_service.projections.edge import Edge
from bryony_service.projections.ledger import Ledger
from bryony_service.projections.slices import Slice


def event(data, *transfers):
    return Event(1, "2026-01-01T20:00:00.000000Z", "tbl_1", None, "tok_1", data.event_type, data, transfers)


def debit(player, amount, edge=400):
    staked = [Transfer(f"player:{player}", "outside:tbl_1", amount)] if amount else []
    return event(Debited("ref", player, amount, edge=edge), *staked)


PAYOUT = event(PaidOut("ref", "ply_a", 30), Transfer("outside:tbl_1", "player:ply_a", 30))
PLAY = Slice([debit("ply_a", 0), debit("ply_a", 5), debit("ply_b", 7), PAYOUT, debit("ply_a", 100, edge=100)], {})


async def test_each_player_keeps_their_own_rounds_and_each_debit_its_own_edge():
    await (edge := Edge()).follow_slice(PLAY)
    found = {(line.grouping, line.key): (*tally[:3], tally.expected) for line, tally in edge.sums.items()}
    assert found["player", "ply_a"] == (3, 105, 75, 5 * 400 + 100 * 100)
    assert found["player", "ply_b"] == (1, 7, 7, 7 * 400)
    assert found["table", ""] == (4, 112, 82, 12 * 400 + 100 * 100)


async def test_they_post_their_sum():
    await (ledger := Ledger()).follow_slice(PLAY)
    sums = (await ledger.rows())["period's sum"]
    posted = {account: amount for (_, monthly, _, account), amount in sums.items() if not monthly}
    assert posted == {"players": 82, win_of("outside"): -82}
