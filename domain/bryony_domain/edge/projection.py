"""The house-edge accounts, built from events: sums that only grow, and the state of the tests for bias and drift."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.bias import Bias
from bryony_domain.edge.drift import PLAYER_ODDS, TABLE_ODDS, Luck
from bryony_domain.edge.monitors import DayMonitor, HouseMonitor, Monitor, PairMonitor, PlayerMonitor, TableMonitor
from bryony_domain.edge.tally import Tally, tallies_by_circle
from bryony_domain.games.catalogue import GAMES, find_game
from bryony_domain.games.contract import DICE
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.guests import TakenBack, ToppedUp
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.house.reversals import Reversed
from bryony_domain.ledger import accounts
from bryony_domain.tables.banks import Credited, Filled, MadeUp, Returned
from bryony_domain.tables.correction_events import RoundCorrected, RoundResettled
from bryony_domain.tables.counted import CountedKind, PlayerRated, TableCounted, won
from bryony_domain.tables.outside import Outside
from bryony_domain.tables.pit import TableChanged, TableReopened
from bryony_domain.tables.round_events import Result, RoundSettled, RoundVoided, Thrown
from bryony_domain.tables.roundless import EDGE_SCALE
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.wallet import Debited, PaidOut, RolledBack, Transaction

W = TypeVar("W", bound=Monitor)

Subject = tuple[str, str]
"""The kind and the id of a monitor."""


class Line(NamedTuple):
    """What one stored sum is of."""

    grouping: str
    """A `Grouping`, or `stretch` for the points of a day's chart."""
    day: str
    table: str
    key: str
    circle: str
    scale: int
    game: str


class EdgeProjection:
    """The accounts of a run of events. One that starts in mid-log is first given the `subjects` of those events."""

    def __init__(self, monitors: dict[Subject, Monitor] | None = None) -> None:
        self.monitors = monitors or {}
        self.sums: dict[Line, Tally] = {}

    def follow(self, event: Event[Fact]) -> None:
        if (enter := _ENTRIES.get(event.type)) is not None:
            enter(self, event)

    def monitor(self, kind: type[W], id: str) -> W:
        found: Any = self.monitors.get((kind.kind, id))
        if found is None:
            found = self.monitors[kind.kind, id] = kind()
        monitor: W = found
        return monitor

    def add(self, line: Line, tally: Tally) -> None:
        before = self.sums.get(line)
        self.sums[line] = tally if before is None else Tally._make(map(int.__add__, before, tally))

    def declare(
        self,
        game: str,
        table: str,
        day: str,
        player: str | None = None,
        house: bool = False,
        *,
        rounds: int = 0,
        turnover: int = 0,
        edge: int = 0,
        win: int = 0,
    ) -> None:
        """Add play that is somebody's word. It has no variance, and no place on the chart of luck."""
        tally = Tally(rounds, turnover, win, 0, turnover * edge, 0, -win)
        for grouping, key in {"table": "", "dealer": "", "bet": game, "player": player}.items():
            if key is not None:
                self.add(Line(grouping, day, table, key, "house" if house else "guests", EDGE_SCALE, game), tally)


def subjects(event: Event[Fact]) -> Iterator[Subject]:
    """The monitors that following an event may touch, apart from the house's and the open day's."""
    data = event.data
    yield TableMonitor.kind if event.stream.startswith("tbl_") else PlayerMonitor.kind, event.stream
    if isinstance(counted := _original(event)[0], TableCounted) and counted.day:
        yield DayMonitor.kind, counted.day
    for settled in (data.struck, data.entered) if isinstance(data, RoundResettled) else (data,):
        if isinstance(settled, RoundSettled):
            if find_game(settled.game, settled.version).top_odds:
                yield from [(PlayerMonitor.kind, result.player) for result in settled.results]
            else:
                yield from [(PairMonitor.kind, pair) for pair, _ in _flows(settled)]


# The day and the cage


def _open_day(projection: EdgeProjection, event: Event[HouseOpened | DayClosed]) -> None:
    data = event.data
    house = projection.monitor(HouseMonitor, HOUSE)
    house.day = data.next_day if isinstance(data, DayClosed) else data.day
    projection.monitor(DayMonitor, house.day)


def _register(projection: EdgeProjection, event: Event[PlayerRegistered]) -> None:
    if event.data.house:
        projection.monitor(PlayerMonitor, event.stream).house = True


def _reverse(projection: EdgeProjection, event: Event[Reversed]) -> None:
    if (enter := _ENTRIES.get(event.data.type)) is not None:
        enter(projection, event)


def _at_the_cage(projection: EdgeProjection, event: Event[Fact]) -> None:
    player = projection.monitors.get((PlayerMonitor.kind, event.stream))
    day = projection.monitor(DayMonitor, projection.monitor(HouseMonitor, HOUSE).day)
    takings = day.house if isinstance(player, PlayerMonitor) and player.house else day.guests
    gain = _gain(event, accounts.purse(event.stream))
    match event.data.type if isinstance(event.data, Reversed) else event.type:
        case BoughtIn.event_type:
            takings.drop += gain
        case CashedOut.event_type:
            takings.cash_outs -= gain
        case _:
            takings.gifts += gain


def _gain(event: Event[Fact], account: str) -> int:
    gain = 0
    for transfer in event.transfers:
        if transfer.to == account:
            gain += transfer.amount
        elif transfer.source == account:
            gain -= transfer.amount
    return gain


# Banks


def _open_table(projection: EdgeProjection, event: Event[TableOpened]) -> None:
    game = GAMES.get(event.data.game)
    projection.monitor(TableMonitor, event.stream).top_odds = game.top_odds if game else 0
    _set_options(projection, event)
    _fill_or_credit(projection, event)


def _set_options(projection: EdgeProjection, event: Event[TableOpened | TableChanged]) -> None:
    projection.monitor(TableMonitor, event.stream).min_bet = event.data.options.get("min_bet", 1)


def _fill_or_credit(projection: EdgeProjection, event: Event[Fact]) -> None:
    if gain := _gain(event, accounts.bank(event.stream)):
        table = projection.monitor(TableMonitor, event.stream)
        table.left_with = table.bank = table.bank + gain


# Tables without rounds


def _count(projection: EdgeProjection, event: Event[Any]) -> None:
    counted, sign = _original(event)
    projection.monitor(DayMonitor, counted.day).guests.table_drop += sign * (counted.drop or 0)
    projection.declare(CountedKind.id, event.stream, counted.day, win=won(event))


def _rate(projection: EdgeProjection, event: Event[Any]) -> None:
    rated, sign = _original(event)
    rounds = sign * rated.rounds
    play = {"rounds": rounds, "turnover": rounds * rated.average_bet, "edge": rated.edge}
    projection.declare(CountedKind.id, event.stream, rated.day, rated.player, rated.house, **play)


def _transact(projection: EdgeProjection, event: Event[Transaction]) -> None:
    """A rollback counts in the day on which it comes, as it does in that day's close."""
    data, day = event.data, projection.monitor(HouseMonitor, HOUSE).day
    play = {"win": _gain(event, accounts.outside(event.stream))}
    if isinstance(data, Debited):
        play |= {"rounds": 1, "turnover": data.amount, "edge": data.edge}
    elif isinstance(data, RolledBack) and data.kind == "debit":
        play |= {"rounds": -1, "turnover": -data.amount, "edge": data.edge}
    if any(play.values()):
        projection.declare(Outside.id, event.stream, day, data.player, data.house, **play)


def _original(event: Event[Any]) -> tuple[Any, int]:
    return (event.data.restated(), -1) if isinstance(event.data, Reversed) else (event.data, 1)


# Draws


def _throw(projection: EdgeProjection, event: Event[Thrown]) -> None:
    table, thrown = projection.monitor(TableMonitor, event.stream), event.data
    if event.secret:
        table.cups.setdefault(thrown.of, []).extend(thrown.faces)
    else:
        _bias(table, thrown.of).count(thrown.faces, event.at)


def _lift_cups(projection: EdgeProjection, event: Event[Fact]) -> None:
    table = projection.monitor(TableMonitor, event.stream)
    for die, faces in table.cups.items():
        _bias(table, die).count(faces, event.at)
    table.cups = {}


def _correct_throw(projection: EdgeProjection, event: Event[RoundCorrected]) -> None:
    corrected = event.data
    _bias(projection.monitor(TableMonitor, event.stream), corrected.of).correct(
        corrected.was, corrected.faces, event.at
    )


def _bias(table: TableMonitor, die: str) -> Bias:
    if die not in table.dice:
        faces = DICE[die].faces
        table.dice[die] = Bias(faces, [0] * len(faces))
    return table.dice[die]


# Results


def _settle(projection: EdgeProjection, event: Event[RoundSettled]) -> None:
    settled = event.data
    _lift_cups(projection, event)
    projection.monitor(TableMonitor, event.stream).bank += _gain(event, accounts.bank(event.stream))
    _book(projection, event, settled, settled.day, projection.monitor(DayMonitor, settled.day).next_round(event.at))


def _resettle(projection: EdgeProjection, event: Event[RoundResettled]) -> None:
    resettled = event.data
    projection.monitor(TableMonitor, event.stream).bank += _gain(event, accounts.bank(event.stream))
    stretch = projection.monitor(DayMonitor, resettled.day).next_round(event.at)
    if resettled.struck is not None:
        _book(projection, event, resettled.struck, resettled.day, stretch, struck=True)
    if resettled.entered is not None:
        _book(projection, event, resettled.entered, resettled.day, stretch)


def _book(
    projection: EdgeProjection, event: Event[Fact], settled: RoundSettled, day: str, stretch: str, struck: bool = False
) -> None:
    """Add a round's results to the sums and the tests of drift, or strike them out."""
    game, table = find_game(settled.game, settled.version), event.stream
    scale = game.scale
    wholes: list[Tally] = []
    players: dict[str, Tally] = {}
    for circle, grouping, key, tally in tallies_by_circle(settled):
        signed = Tally._make([-figure for figure in tally]) if struck else tally
        projection.add(Line(grouping, day, table, key, circle, scale, game.id), signed)
        if grouping == "player":
            players[key] = tally
        elif grouping == "table":
            projection.add(Line("stretch", day, table, stretch, circle, scale, game.id), signed)
            wholes.append(tally)

    if not game.top_odds:
        _monitor_pairs(projection, event, settled, struck)
        return

    def weigh(luck: Luck, odds: int, tally: Tally, carried: int) -> None:
        stray, variance = ((tally.house_win + carried) * scale - tally.expected) / scale, tally.variance / scale**2
        if struck:
            luck.take_back(stray, variance)
        else:
            luck.add(stray, variance, odds, event.at)

    carried = [_carried(result) for result in settled.results]
    whole = Tally._make(map(sum, zip(*wholes, strict=True)))
    weigh(projection.monitor(TableMonitor, table).luck, TABLE_ODDS, whole, sum(carried))
    for result, own in zip(settled.results, carried, strict=True):
        weigh(projection.monitor(PlayerMonitor, result.player).luck, PLAYER_ODDS, players[result.player], own)


def _monitor_pairs(projection: EdgeProjection, event: Event[Fact], settled: RoundSettled, struck: bool) -> None:
    """Where the house is not the banker it has no luck to test, so follow the coin that passes between players."""
    for pair, coins in _flows(settled):
        monitor = projection.monitor(PairMonitor, pair)
        monitor.table = event.stream
        if struck:
            monitor.flow.take_back(coins)
        else:
            monitor.flow.add(coins, event.at)


def _carried(result: Result) -> int:
    """What a spin was expected to win from a prisoner, and only the next can collect.

    The sums may wait for it. A sequential test may not: it needs each round's luck to have a mean of zero by itself.
    """
    return sum([(item.imprisoned - item.prisoner) * (item.stake - item.stake // 2) for item in result.items])


def _flows(settled: RoundSettled) -> Iterator[tuple[str, float]]:
    """What each loser paid to each winner, taking the winnings to have come from the losers in proportion."""
    winners = [result for result in settled.results if result.net > 0]
    losers = [result for result in settled.results if result.net < 0]
    lost = -sum([loser.net for loser in losers])
    for loser in losers:
        for winner in winners:
            coins = -loser.net * winner.net / lost
            if loser.player < winner.player:
                yield f"{loser.player} {winner.player}", coins
            else:
                yield f"{winner.player} {loser.player}", -coins


_BY_FACT: dict[type[Fact], Callable[[EdgeProjection, Event[Any]], None]] = {
    HouseOpened: _open_day,
    DayClosed: _open_day,
    PlayerRegistered: _register,
    **dict.fromkeys((BoughtIn, CashedOut, GiftGiven, ToppedUp, TakenBack), _at_the_cage),
    Reversed: _reverse,
    TableCounted: _count,
    PlayerRated: _rate,
    **dict.fromkeys((Debited, PaidOut, RolledBack), _transact),
    TableOpened: _open_table,
    TableChanged: _set_options,
    **dict.fromkeys((Filled, Credited, MadeUp, Returned, TableReopened), _fill_or_credit),
    Thrown: _throw,
    RoundVoided: _lift_cups,
    RoundCorrected: _correct_throw,
    RoundSettled: _settle,
    RoundResettled: _resettle,
}
_ENTRIES = {kind.event_type: enter for kind, enter in _BY_FACT.items()}

FOLLOWED = tuple(_ENTRIES)
"""The types of event that the accounts read. A bet is not among them: it counts only when its round is settled."""
