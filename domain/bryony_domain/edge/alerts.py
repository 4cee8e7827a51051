"""What a manager should look into, in words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from bryony_domain.core.times import later
from bryony_domain.edge.bias import BIAS_ODDS, Bias
from bryony_domain.edge.drift import PLAYER_ODDS, TABLE_ODDS, Luck
from bryony_domain.edge.monitors import Monitor, PairMonitor, PlayerMonitor, TableMonitor
from bryony_domain.edge.projection import Subject
from bryony_domain.tables.round import Round
from bryony_domain.tables.timers import deadline

STALLED_AFTER_SECONDS = 600

AlertKind = Literal["bias", "table_luck", "player_luck", "steady_loss", "stalled", "low_bank"]


class Alert(Struct, frozen=True):
    kind: AlertKind
    table: str | None
    detail: str
    players: tuple[str, ...] = ()
    """For `steady_loss`, the loser and then the winner."""
    since: str | None = None


def alerts(monitors: Mapping[Subject, Monitor], rounds: Mapping[str, Round], now: str) -> list[Alert]:
    """Every alert that stands, given the monitors that have one and the live round of each open table."""
    found = list(_stalled(rounds.values(), now))
    for (_, id), monitor in monitors.items():
        if isinstance(monitor, TableMonitor):
            found += _of_table(id, monitor, is_open=id in rounds)
        elif isinstance(monitor, PlayerMonitor) and monitor.raised:
            detail = f"From this player the house {_strayed(monitor.luck, PLAYER_ODDS, 'players')}"
            found.append(Alert("player_luck", None, detail, (id,), monitor.luck.since))
        elif isinstance(monitor, PairMonitor) and monitor.raised:
            found.append(_of_pair(id, monitor))
    return sorted(found, key=lambda alert: (alert.kind, alert.table or "", alert.players))


def _of_table(table: str, monitor: TableMonitor, is_open: bool) -> Iterator[Alert]:
    for die, bias in monitor.dice.items():
        if bias.since is not None:
            yield Alert("bias", table, _crooked(die, bias), since=bias.since)
    if monitor.luck.since is not None:
        yield Alert(
            "table_luck", table, f"The table {_strayed(monitor.luck, TABLE_ODDS, 'tables')}", since=monitor.luck.since
        )
    if is_open and monitor.bank_is_low:
        short = f"; the least bet at the longest odds needs {monitor.needs:,}" if monitor.bank < monitor.needs else ""
        yield Alert(
            "low_bank", table, f"The bank holds {monitor.bank:,} of the {monitor.left_with:,} it was left with{short}."
        )


def _crooked(die: str, bias: Bias) -> str:
    counts = bias.telling_run()
    draws = sum(counts)
    due = draws / len(counts)
    count, face = max(zip(counts, bias.faces, strict=True), key=lambda seen: abs(seen[0] - due))
    return (
        f"The {die} does not look true: {face} came up {count:,} times in the last {draws:,}, where {due:,.1f} were due. "
        f"At most 1 fair table in {BIAS_ODDS:,} ever looks this crooked."
    )


def _strayed(luck: Luck, odds: int, whom: str) -> str:
    return (
        f"has won {abs(luck.luck):,.0f} {'more' if luck.luck > 0 else 'less'} than expected over {luck.rounds:,} rounds. "
        f"In fair play at most 1 in {odds:,} {whom} ever strays so far."
    )


def _of_pair(pair: str, monitor: PairMonitor) -> Alert:
    flow = monitor.flow
    loser, winner = pair.split() if flow.net > 0 else reversed(pair.split())
    detail = (
        f"{loser} has lost {abs(flow.net):,.0f} to {winner}, of {flow.passed:,.0f} that passed between them in "
        f"{flow.rounds:,} rounds. That is more than chance and a little skill explain."
    )
    return Alert("steady_loss", monitor.table, detail, (loser, winner), flow.since)


def _stalled(rounds: Iterable[Round], now: str) -> Iterator[Alert]:
    for round in rounds:
        if round.players and round.since and later(deadline(round) or round.since, STALLED_AFTER_SECONDS) <= now:
            waited_for = tuple(round.players[seat] for seat in round.to_move)
            what = (
                "the deal" if round.phase == "betting" else "a move" if waited_for else "the dealer to record a throw"
            )
            what = "its witness" if round.awaiting_witness else what
            detail = f"{round.staked:,} in play, and the table has waited for {what} since {round.since}."
            detail += " The house's clocks are stopped." if round.clock_stopped else ""
            yield Alert("stalled", round.table, detail, waited_for, round.since)
