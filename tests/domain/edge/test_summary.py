from collections import Counter
from random import Random

from bryony_domain.edge.summary import postings
from bryony_domain.house.ordinary_accounts import ordinary
from bryony_domain.ledger.chart import ACCOUNTS, MOVEMENTS, fixed_accounts
from tests.domain.edge.nights import mixed_night, projection_of


def test_every_entry_balances_and_each_games_revenue_is_its_win_in_the_edge_report():
    salon, books, owed = mixed_night(Random(19)), Counter(), 0
    for event in salon.events:
        posted = postings(event, "2026-12-21")
        assert sum(posted.values()) == 0, event
        books.update({account: amount for (_, account), amount in posted.items()})
        for transfer in event.transfers:
            theirs = [account.startswith(("player:", "stakes:")) for account in (transfer.source, transfer.to)]
            owed += transfer.amount * (theirs[1] - theirs[0])
    won = Counter()
    for line, tally in projection_of(salon).sums.items():
        if line.grouping == "table":
            won[f"win:{line.game}"] += tally.house_win
    assert {id: -books[id] for id in won} == dict(won) and len(+won) > 3
    assert books["players"] == -owed


def test_every_tender_and_sundry_has_an_ordinary_account():
    members = [account for kind in ACCOUNTS.values() if kind.members for account in fixed_accounts(kind)]
    assert {ordinary(account.partition(":")[2]).type for account in members} == {"asset", "revenue", "expense"}


def test_a_movement_between_the_houses_coin_and_anyone_elses_is_one_that_the_summary_knows():
    """A new one needs a line in `summary._ordinary`, or its entry will not balance."""
    own = {"vault", "bank", "rake"}
    crossing = {
        type for type, kind in MOVEMENTS.items() if any((source in own) != (to in own) for source, to in kind.routes)
    }
    assert crossing == {
        *("vault.deposited", "vault.withdrawn", "vault.cleared", "cage.gift_given", "cage.topped_up"),
        *("cage.taken_back", "round.settled", "round.resettled", "table.counted"),
    }
