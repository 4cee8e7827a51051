"""What a settled round adds to the house-edge accounts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import sub
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from bryony_domain.games.catalogue import AnyGame, find_game
from bryony_domain.games.contract import Item
from bryony_domain.games.options import Options
from bryony_domain.tables.round_events import RoundSettled

Grouping = Literal["table", "bet", "player", "dealer"]

Circle = Literal["guests", "house", "overlap"]
"""Whose play a tally is of. Where guests and house players share a round, the two tallies both count that round and both
miss their covariance. The `overlap` puts that right, so that the three add up to the tally of everybody."""


class Tally(NamedTuple):
    """Sums over rounds. `expected` and `variance` are numerators, over the game's scale and its square."""

    rounds: int
    turnover: int
    house_win: int
    rake: int
    expected: int
    variance: int
    net: int
    """What the players won. Where they play each other, one player's is not the other side of `house_win`."""


def tally(game: AnyGame, options: Options, items: Sequence[Item]) -> Tally:
    """Some of one round's items, taken together: ten on red and ten on black risk almost nothing."""
    turnover = house_win = rake = net = 0
    for item in items:
        turnover += 0 if item.prisoner else item.stake
        house_win += -item.net if game.top_odds else item.rake + item.fee
        rake += item.rake
        net += item.net
    expected, variance = game.expectation(options, items)
    return Tally(1, turnover, house_win, rake, expected + rake * game.scale, variance, net)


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


def tallies_by_circle(settled: RoundSettled) -> Iterator[tuple[Circle, Grouping, str, Tally]]:
    house = tuple([result for result in settled.results if result.house])
    if len(house) in (0, len(settled.results)):
        circle: Circle = "house" if house else "guests"
        for grouping, key, whole in tallies(settled):
            yield circle, grouping, key, whole
        return
    guests = tuple([result for result in settled.results if not result.house])
    overlaps = {(grouping, key): whole for grouping, key, whole in tallies(settled)}
    for results in (guests, house):
        for circle, grouping, key, part in tallies_by_circle(replace(settled, results=results)):
            yield circle, grouping, key, part
            overlaps[grouping, key] = Tally(*map(sub, overlaps[grouping, key], part))
    for (grouping, key), overlap in overlaps.items():
        if any(overlap):
            yield "overlap", grouping, key, overlap
