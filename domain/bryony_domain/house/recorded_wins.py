"""A recorded throw is one person's word. What a guest wins by it is paid out only once somebody else has confirmed it."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.controls import controls, passes
from bryony_domain.house.people import person_of
from bryony_domain.house.players import Player, RecordedWins
from bryony_domain.ledger.refusals import Refusal

OWN_THROWS = Refusal.declare("own_throws", "Whoever recorded the winning throws cannot confirm the win.")

TOKENS_KEPT = 16
"""Of earlier nights' wins, the greatest so many are remembered."""


def count_recorded_win(books: Books, player: str, token: str, net: int) -> None:
    def counted(before: Player) -> Player:
        wins, night = before.recorded or RecordedWins(""), books.house.night
        if wins.night != night:
            best = Counter(wins.earlier) | Counter(wins.by_token)
            wins = RecordedWins(night, {}, dict(best.most_common(TOKENS_KEPT)))
        by_token = wins.by_token | {token: wins.by_token.get(token, 0) + net}
        return replace(before, recorded=replace(wins, by_token=by_token))

    if net and books.house.rules >= 2:
        books.update(Player, player, counted)


def unconfirmed(books: Books, player: Player) -> dict[str, int]:
    """The wins that pass the house's threshold, by the person who recorded them. Waiting a day does not shake one off."""
    found: Counter[str] = Counter()
    threshold = controls(books).win_threshold
    if player.recorded is None or threshold is None:
        return found
    for by_token in (player.recorded.earlier, player.recorded.by_token):
        by_person: Counter[str] = Counter()
        for token, net in by_token.items():
            by_person[person_of(books, token)] += net
        found.update({person: won for person, won in by_person.items() if passes(won, threshold)})
    return found


@fact("player.wins_confirmed")
class WinsConfirmed(Fact, frozen=True):
    """It follows the cash-out that its actor approved."""

    amount: int

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Player, event.stream, lambda player: replace(player, recorded=None))


def confirm(decision: Decision, wins: dict[str, int]) -> None:
    if person_of(decision.books, decision.actor.id) in wins:
        raise OWN_THROWS("You recorded the throws that this guest won by, so somebody else must confirm the win.")
    decision.emit(WinsConfirmed(sum(wins.values())))
