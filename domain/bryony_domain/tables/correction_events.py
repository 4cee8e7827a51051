"""The events of a correction, and what they restate of the rounds that it reaches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.quotes import Quote, Quoting
from bryony_domain.games.contract import Seat, Wager
from bryony_domain.house.players import count_correction
from bryony_domain.house.recorded_wins import count_recorded_win
from bryony_domain.house.totals import add_to_totals, count
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.codes import SEEDED_TABLE
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import (
    Result,
    RoundFact,
    RoundOpened,
    RoundSettled,
    RoundStarted,
    TableResult,
    Thrown,
)

ROUND_NOT_SETTLED = Refusal.declare("round_not_settled", "Only a settled round can be corrected.")


class FirstPlay(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A settled round at a recorded table, as it was first played: enough to play it again."""

    round: str
    first: int
    last: int
    """The positions of its opening and its settlement."""
    dealer: Seat
    wagers: tuple[Wager, ...]
    throws: tuple[tuple[int, ...], ...]
    settled: RoundSettled
    prisoners_from: str | None = None


def restate(events: Sequence[Event[Fact]]) -> FirstPlay:
    """From a round's events, in order."""
    first = events[0]
    if not isinstance(first.data, RoundOpened) or first.data.chance != "recorded":
        raise SEEDED_TABLE("Only a throw that a dealer recorded can be corrected. A seeded draw stands.")
    round = first.data.begin(first)
    throws: list[tuple[int, ...]] = []
    for event in events[1:]:
        data = event.data
        if isinstance(data, RoundSettled):
            assert round.dealer is not None
            wagers = tuple(round.wagers.values())
            return FirstPlay(
                round.id,
                first.position,
                event.position,
                round.dealer,
                wagers,
                tuple(throws),
                data,
                round.prisoners_from,
            )
        if isinstance(data, Thrown):
            throws.append(data.faces)
        elif isinstance(data, RoundFact) and (round.phase == "betting" or isinstance(data, RoundStarted)):
            round = data.after(round, event)
    raise ROUND_NOT_SETTLED("Only a settled round can be corrected. A live one can be voided.")


@record("correction")
class Correction(Record, frozen=True):
    """How a round stands, once a correction has reached it. Its id is the round's."""

    faces: tuple[int, ...]
    results: tuple[Result, ...]
    """Empty if the round now counts for nothing."""
    prisoners_struck: bool = False
    """Those that it inherited should never have been made."""
    covered: dict[str, int] = field(default_factory=dict)
    """What the house has paid in each player's place."""


def as_first_settled(played: FirstPlay) -> Correction:
    return Correction(played.round, played.throws[-1], played.settled.results)


def _correct_last_result(books: Books, event: Event[Any], **changes: Any) -> None:
    def corrected(it: TableResult) -> TableResult:
        return replace(it, last=replace(it.last, corrected=True, **changes)) if it.last.round == event.round else it

    books.update(TableResult, event.stream, corrected)


@fact("round.corrected")
class RoundCorrected(Quoting, frozen=True):
    """The last throw was really `faces`. The coin moves with the `round.resettled` that follows."""

    faces: tuple[int, ...]
    played: FirstPlay
    sequel: FirstPlay | None = None
    """The later round that decided the prisoners which this one made."""
    of: str = ""
    was: tuple[int, ...] = ()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        played, sequel = self.played, self.sequel
        books.update(Correction, played.round, lambda it: replace(it, faces=self.faces), as_first_settled(played))
        if sequel is not None:
            books.update(
                Correction, sequel.round, lambda it: replace(it, prisoners_struck=True), as_first_settled(sequel)
            )
        _correct_last_result(books, event, faces=self.faces)
        add_to_totals(books, {"corrections": 1})

    def quotes(self, event: Event[Any]) -> Iterator[Quote]:
        for played in (self.played, self.sequel):
            if played is not None:
                yield _quote(played, event.stream)


def _quote(played: FirstPlay, table: str) -> Quote:
    def faithful(events: Sequence[Event[Fact]]) -> bool:
        try:
            return events[0].stream == table and restate(events) == played
        except Refusal:
            return False

    return Quote(played.first, played.last, played.round, faithful)


@fact("round.resettled")
class RoundResettled(Fact, frozen=True):
    """An ended round's results are struck out and entered anew, in the open day. Its transfers are the difference."""

    day: str
    struck: RoundSettled | None
    entered: RoundSettled | None
    """None, on either side, is a round that counts for nothing."""
    covered: dict[str, int] = field(default_factory=dict)
    """What the vault paid for players who had spent it, or got back from them if negative."""
    approved: bool = False
    """A second person agreed to the correction, so what it gives needs no confirming."""

    @property
    def results(self) -> tuple[Result, ...]:
        return self.entered.results if self.entered else ()

    def differences(self) -> dict[str, int]:
        """The change in the net of every player on either side."""
        nets: Counter[str] = Counter()
        for sign, settled in ((-1, self.struck), (1, self.entered)):
            for result in settled.results if settled else ():
                nets[result.player] += sign * result.net
        return dict(nets)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def resettled(before: Correction) -> Correction:
            covered = Counter(before.covered)
            covered.update(self.covered)
            return replace(before, results=self.results, covered=dict(+covered))

        assert event.round is not None
        books.update(Correction, event.round, resettled)
        _correct_last_result(books, event, results=self.results)
        played = self.struck or self.entered
        for player, difference in self.differences().items():
            assert played is not None
            count_correction(books, event, player, difference + self.covered.get(player, 0), played.day)
            if difference > 0 and not self.approved:
                count_recorded_win(books, player, event.actor, difference)
        struck, entered = (settled.rake if settled else 0 for settled in (self.struck, self.entered))
        count(books, event, rake=entered - struck)


@fact("round.prisoners_freed")
class PrisonersFreed(RoundFact, frozen=True):
    """The zero that made this round's prisoners was never spun."""

    prisoners: tuple[Wager, ...]

    def after(self, round: Round, event: Event[Any]) -> Round:
        wagers = {spot: wager for spot, wager in round.wagers.items() if not wager.prisoner}
        return replace(
            round,
            wagers=wagers,
            players={wager.seat: round.players[wager.seat] for wager in wagers.values()},
            staked=sum(wager.amount for wager in wagers.values()),
            since=round.since if wagers else None,
            prisoners_from=None,
            position=event.position,
        )
