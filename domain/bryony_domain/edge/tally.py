"""What a settled round adds to the house-edge accounts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from bryony_domain.games.catalogue import AnyGame, find_game
from bryony_domain.games.contract import Item
from bryony_domain.games.options import Options
from bryony_domain.tables.round_events import RoundSettled

Grouping = Literal["table", "bet", "player", "dealer"]


class Tally(NamedTuple):
    """Sums over rounds. `expected` and `variance` are numerators, over the game's scale and its square."""

    rounds: int
    turnover: int
    house_win: int
    rake: int
    expected: int
    variance: int


def tally(game: AnyGame, options: Options, items: Sequence[Item]) -> Tally:
    """Some of one round's items, taken together: ten on red and ten on black risk almost nothing."""
    turnover = house_win = rake = 0
    for item in items:
        turnover += 0 if item.prisoner else item.stake
        house_win += -item.net if game.top_odds else item.rake + item.fee
        rake += item.rake
    expected, variance = game.expectation(options, items)
    return Tally(1, turnover, house_win, rake, expected + rake * game.scale, variance)


def tallies(settled: RoundSettled) -> Iterator[tuple[Grouping, str, Tally]]:
    """A round's tally for each row that it counts in. Variances do not add across rows, so each is worked out whole."""
    game = find_game(settled.game, settled.version)
    options = msgspec.convert(settled.options, game.options)
    by_bet: defaultdict[str, list[Item]] = defaultdict(list)
    for result in settled.results:
        yield "player", result.player, tally(game, options, result.items)
        for item in result.items:
            by_bet[item.bet].append(item)
    for bet, items in by_bet.items():
        yield "bet", bet, tally(game, options, items)
    whole = tally(game, options, [item for result in settled.results for item in result.items])
    yield "table", "", whole
    yield "dealer", settled.recorded_by or "", whole
