"""Signs at the tables: throws that are beyond chance, bets that cancel out, corrections and voids."""

from collections.abc import Sequence

import msgspec

from bryony_domain.core.events import Event
from bryony_domain.exceptions.payments import dealings_with, gain
from bryony_domain.exceptions.state import GuestState, Mirror, Search, TableState
from bryony_domain.games.catalogue import AnyGame, find_game
from bryony_domain.games.options import Options
from bryony_domain.tables.correction_events import RoundCorrected, RoundResettled
from bryony_domain.tables.round_events import Result, RoundSettled, RoundStarted, RoundVoided

ODDS = 100_000
"""Fair throws bring the wagers on one guest and one dealer to this in about one night of as many."""
SHARES = (0.95, 0.4)
"""Of its fortune, what each wager stakes on a round: one for a dealer who always cheats, one for a dealer who often does."""
LATE_START = 0.01
"""A fresh wager begins at every round, so that honest play hides no later cheating. The night's first has 1."""

MIRRORED = 0.85
"""Two guests' bets are opposed if they cancel out in this share of all the rounds that each has played tonight."""
FIRST_ROUNDS = 2
"""So a mirror that is not there within these never could be."""
FEW_ROUNDS = 6
ONE_WAY_ROUNDS = 10
SIGMAS = 3.5


def started(search: Search, event: Event[RoundStarted]) -> None:
    search.state(TableState, event.stream).started = event.round


def voided(search: Search, event: Event[RoundVoided]) -> None:
    if search.state(TableState, event.stream).started == event.round:
        actors, void = search.actors(event), event.data
        subject = f"voids {next(iter(actors.values()))}"
        refunded, players = sum(each.amount for each in event.transfers), (each.player for each in void.results)
        voids = search.tonight(subject).add(refunded, event.position, actors, *players)
        rounds = "A round was" if voids.count == 1 else f"{voids.count} rounds were"
        search.note(subject, "late_void", f"{rounds} voided after betting had closed.", voids)


def corrected(search: Search, event: Event[RoundCorrected]) -> None:
    search.house.correcting = search.actors(event)


def resettled(search: Search, event: Event[RoundResettled]) -> None:
    actors, differences = search.house.correcting, event.data.differences()
    for player, difference in differences.items():
        gain(search, player, difference, event.position, actors)
    if (covered := sum(amount for amount in event.data.covered.values() if amount > 0)) > 0:
        subject, players = f"correction {event.round}", (player for player, amount in differences.items() if amount)
        trail = search.tonight(subject).add(covered, event.position, actors, *players)
        detail = "A throw was corrected after its winner had spent or cashed the win, and the vault paid for them."
        search.note(subject, "covered_correction", detail, trail)


def settled(search: Search, event: Event[RoundSettled]) -> None:
    round = event.data
    game, guests = find_game(round.game, round.version), [search.guest(result.player) for result in round.results]
    may_mirror = False
    for guest in guests:
        guest.rounds += 1
        guest.last_paid = ""
        may_mirror = may_mirror or guest.rounds <= FIRST_ROUNDS or bool(guest.mirrors)
    dealer = {round.recorded_by: search.person(round.recorded_by)} if round.recorded_by else {}
    if dealer:
        options = msgspec.convert(round.options, game.options)
        for guest, result in zip(guests, round.results, strict=True):
            _weigh_the_throw(search, event.position, dealer, game, options, guest, result)
    if may_mirror and game.top_odds:
        _find_mirrors(search, event.position, dealer, guests, round.results)


# A dealer's throws. See `edge.evidence` for why a wager's fortune may be looked at after every round.


def _wager(fortunes: list[float], returned: float, first: bool) -> list[float]:
    """`returned` is what a coin staked came to. Where throws are fair, it is at most 1 on average."""
    fresh = (1 if first else LATE_START) / len(SHARES)
    # An alarm of an earlier night has been given, and must be raised anew.
    before = fortunes if fortunes and not (first and sum(fortunes) >= ODDS) else [0.0] * len(SHARES)
    return [
        min((fortune + fresh) * (1 - share + share * returned), ODDS * 100)
        for fortune, share in zip(before, SHARES, strict=True)
    ]


def _weigh_the_throw(
    search: Search,
    position: int,
    dealer: dict[str, str],
    game: AnyGame,
    options: Options,
    guest: GuestState,
    result: Result,
) -> None:
    (person,) = dealer.values()
    dealings, player = dealings_with(guest, person), result.player
    dealings.gained.add(result.net, position, dealer, player)
    first = dealings.thrown.add(result.net, position, dealer, player).count == 1
    items = [item for item in result.items if not item.prisoner]
    risked = sum([item.stake for item in items]) if game.top_odds else game.hold(options)
    if not risked:
        return
    net = sum([item.net for item in items])
    dealings.favour = _wager(dealings.favour, 1 + net / risked, first)
    if game.top_odds:
        wiped_out = 0.0
        if net == -risked:
            # By Cantelli's inequality, the chance of losing everything is at most variance / (variance + gap²).
            expected, variance = game.expectation(options, items)
            gap = risked * game.scale - expected
            wiped_out = 1 + gap * gap / variance if variance else 1
        dealings.harm = _wager(dealings.harm, wiped_out, first)
    for fortunes, did in ((dealings.favour, "favoured"), (dealings.harm, "harmed")):
        if sum(fortunes) >= ODDS:
            detail = f"One person's recorded throws {did} a guest far beyond chance."
            search.note(f"throws {person}", "biased_throws", detail, dealings.thrown, key=player)


# Opposed bets


def _find_mirrors(
    search: Search, position: int, dealer: dict[str, str], guests: Sequence[GuestState], results: Sequence[Result]
) -> None:
    winners = [(guest, result) for guest, result in zip(guests, results, strict=True) if result.net > 0]
    for loser, lost in zip(guests, results, strict=True):
        for winner, won in winners if lost.net < 0 else ():
            new = max(winner.rounds, loser.rounds) <= FIRST_ROUNDS
            if (new or lost.player in winner.mirrors) and abs(won.net + lost.net) * 10 <= won.net:
                for guest, own, other in ((winner, won, lost), (loser, lost, won)):
                    mirror = guest.mirrors.setdefault(other.player, Mirror())
                    mirror.rounds.add(own.net, position, dealer, own.player, other.player)
                    mirror.won += own.net > 0
                    mirror.moved += abs(own.net)
                _judge(search, dealer, winner.mirrors[lost.player], max(winner.rounds, loser.rounds))
    for guest in guests:
        if guest.mirrors:
            guest.mirrors = {
                other: mirror
                for other, mirror in guest.mirrors.items()
                if guest.rounds - mirror.rounds.count <= FIRST_ROUNDS + (1 - MIRRORED) * guest.rounds
            }


def _judge(search: Search, dealer: dict[str, str], mirror: Mirror, played: int) -> None:
    rounds, scale = mirror.rounds, search.house.scale
    # Two honest guests may well back red and black all night, so it takes high stakes too, or a lead beyond chance.
    lead = 2 * mirror.won - rounds.count
    lopsided = lead == rounds.count >= FEW_ROUNDS or lead * lead >= SIGMAS**2 * rounds.count
    large = abs(rounds.amount) >= scale and (lopsided or mirror.moved >= scale * rounds.count)
    one_way = bool(dealer) and mirror.won == rounds.count >= ONE_WAY_ROUNDS
    if rounds.count >= MIRRORED * played and (large or one_way):
        pair = " ".join(sorted(rounds.players))
        subject = f"throws {next(iter(dealer.values()))}" if dealer else f"pair {pair}"
        detail = "Two guests' bets cancelled out round after round, so that coin passed from one to the other."
        search.note(subject, "opposed_bets", detail, rounds, key=pair)
