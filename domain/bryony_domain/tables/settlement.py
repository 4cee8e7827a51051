"""The ends of a round, by settlement or by a void, and the opening of the next."""

from collections.abc import Iterable, Mapping, Sequence, Set

import msgspec

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.games.catalogue import AnyGame
from bryony_domain.games.contract import Ended, Item, Pot, Seat, Wager
from bryony_domain.games.options import Options
from bryony_domain.house.approvals import held_back
from bryony_domain.house.codes import NOT_DUE
from bryony_domain.house.controls import controls
from bryony_domain.house.players import Player, at_stake, find_player
from bryony_domain.house.roles import CLIENTS, MANAGERS, OPERATOR, TIMER, require
from bryony_domain.house.upgrades import game_in_force
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.ledger.pot import apportion, share
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.access import find_own_table
from bryony_domain.tables.banks import return_to_vault
from bryony_domain.tables.draws import draws_in_force
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Result, RoundOpened, RoundSettled, RoundVoided, TableClosed
from bryony_domain.tables.table import SeatFreed, Table, find_table
from bryony_domain.tables.timers import require_due
from bryony_domain.tables.witnesses import find_witness

ENOUGH_PLAYERS = Refusal.declare("enough_players", "A timer voided a round that could be played.")
ROUND_ENDED = Refusal.declare("round_ended", "Only a live round can be voided.")


def options_under(game: AnyGame, table: Table) -> Options:
    """A table's options may have been set under an earlier version of its game."""
    options: Options = msgspec.convert(game.inherit(table.options), game.options)
    return options


def open_round(
    decision: Decision,
    last_round: str | None = None,
    last_dealer: Seat | None = None,
    prisoners: Sequence[Wager] = (),
    prisoners_from: str | None = None,
) -> None:
    table = find_table(decision.books, decision.stream)
    game = game_in_force(decision.books, table.game)
    id, salt, commitment = decision.chance.new_round()
    opened = RoundOpened(
        game=table.game,
        version=game.version,
        draws=draws_in_force(decision.books, table),
        chance=table.chance,
        options=msgspec.to_builtins(options_under(game, table)),
        salt=salt,
        commitment=commitment,
        seats=table.seats,
        last_round=last_round,
        last_dealer=last_dealer,
        prisoners=tuple(prisoners),
        prisoners_from=prisoners_from if prisoners else None,
        clock_stopped=controls(decision.books).clocks_stopped,
        status=table.status,
        game_off=table.game_off,
        rules=decision.books.house.rules,
        witness=find_witness(decision.books, table.witness).key if table.witness else None,
    )
    decision.emit(opened, round=id)


def divide(pot: Pot, options: Options) -> Mapping[Seat, Sequence[Item]]:
    """Rake what the losers pay, and share the rest."""
    if not pot.winners:
        return {seat: [Item("stake", stake, 0, ruling=pot.ruling)] for seat, stake in pot.put_in.items()}
    owed = pot.put_in if pot.pays is None else pot.pays
    pays = {seat: owed[seat] for seat in pot.put_in if seat not in pot.winners}
    rake = options.rake_on(sum(pays.values()))
    raked = apportion(rake, pays, pot.dealer)
    nets = share(sum(pays.values()) - rake, pot.winners, pot.dealer) | {seat: -paid for seat, paid in pays.items()}
    return {
        seat: [Item("stake", stake, nets[seat], rake=raked.get(seat, 0), ruling=pot.ruling)]
        for seat, stake in pot.put_in.items()
    }


def results_of(end: Ended | Pot, options: Options, players: Mapping[Seat, str], house: Set[Seat]) -> tuple[Result, ...]:
    items = divide(end, options) if isinstance(end, Pot) else end.items
    return tuple(
        Result(player, seat, sum([item.net for item in items[seat]]), tuple(items[seat]), seat in house)
        for seat, player in sorted(players.items())
    )


def taken_by_the_house(results: Iterable[Result]) -> int:
    """Rake and fees, which go to the table's rake account."""
    return sum([item.rake + item.fee for result in results for item in result.items])


def settle(decision: Decision, round: Round, end: Ended | Pot) -> None:
    results = results_of(end, round.options, round.players, round.house)
    prisoners = [
        Wager(result.seat, item.bet, item.stake, item.numbers, prisoner=True)
        for result in results
        for item in result.items
        if item.imprisoned
    ]
    settled = RoundSettled(
        game=round.game.id,
        version=round.game.version,
        options=msgspec.to_builtins(round.options),
        day=decision.books.house.day,
        seed=decision.chance.reveal(round),
        results=results,
        recorded_by=round.recorded_by,
    )
    decision.emit(settled, _payments(round, results, prisoners), round=round.id)
    _clear_the_table(decision, round, prisoners, round.id, unseat_the_broke=round.game.unseats_the_broke)


def _payments(round: Round, results: Sequence[Result], prisoners: Iterable[Wager]) -> list[Transfer]:
    """Empty the stakes account but for the prisoners. The bank pays first, so that no step overdraws."""
    stakes, bank = accounts.stakes(round.table), accounts.bank(round.table)
    due = {result.seat: result.net for result in results}
    for wager in round.wagers.values():
        due[wager.seat] += wager.amount
    for prisoner in prisoners:
        due[prisoner.seat] -= prisoner.amount
    raked = taken_by_the_house(results)
    won = -sum([result.net for result in results]) - raked
    assert min(due.values(), default=0) >= 0, "nobody loses more than was held for them"
    assert round.game.top_odds or not won, "only a banker wins or loses"
    return [
        Transfer(bank, stakes, max(-won, 0)),
        *(Transfer(stakes, accounts.purse(result.player), due[result.seat]) for result in results),
        Transfer(stakes, accounts.rake(round.table), raked),
        Transfer(stakes, bank, max(won, 0)),
    ]


_MAY_VOID: dict[str, Set[str]] = {
    "staff": MANAGERS | CLIENTS,
    "not_enough_players": {TIMER},
    "no_witness": {TIMER},
    "rewind": {OPERATOR},
}


@command(RoundVoided, by=MANAGERS | CLIENTS | {TIMER})
def void(decision: Decision, voided: RoundVoided) -> None:
    find_own_table(decision)
    round: Round | None = decision.books.rounds.get(decision.stream)
    if round is None or decision.expected.round not in (None, round.id):
        raise ROUND_ENDED("That round has ended. Only a live round can be voided.")
    require(decision.actor, _MAY_VOID.get(voided.cause, frozenset()))
    if voided.cause == "not_enough_players":
        require_due(decision, round)
        if round.phase != "betting" or round.playable:
            raise ENOUGH_PLAYERS("This round can be played.")
    if voided.cause == "no_witness":
        require_due(decision, round)
        if not round.awaiting_witness:
            raise NOT_DUE("The round does not wait for a witness.")
    if not held_back(decision, RoundVoided(voided.cause), round.staked, round.id):
        refund(decision, round, voided)


def close_unless_playable(decision: Decision) -> None:
    """A closing table takes no more stakes, so a round that lacks entrants would wait for ever."""
    if find_table(decision.books, decision.stream).status == "closing":
        round: Round = decision.books.rounds[decision.stream]
        if round.phase == "betting" and not round.playable:
            refund(decision, round, RoundVoided("table_closed"))


def refund(decision: Decision, round: Round, voided: RoundVoided) -> None:
    """Void a live round. Its prisoners pass on to the next."""

    def returned(wager: Wager) -> Item:
        kept = wager.prisoner
        return Item(wager.kind, wager.amount, 0, wager.numbers, prisoner=kept, imprisoned=kept, ruling="void")

    def result(seat: Seat, player: str) -> Result:
        items = tuple(returned(wager) for wager in round.wagers.values() if wager.seat == seat)
        return Result(player, seat, 0, items, find_player(decision.books, player).house)

    decision.books.need(Player.kind, round.players.values())
    results = tuple(result(seat, player) for seat, player in sorted(round.players.items()))
    voided = RoundVoided(voided.cause, decision.chance.reveal(round), round.draws, results)
    decision.emit(voided, _payments(round, results, round.prisoners), round=round.id)
    _clear_the_table(decision, round, round.prisoners, round.prisoners_from, unseat_the_broke=False)


def _clear_the_table(
    decision: Decision, round: Round, prisoners: Sequence[Wager], prisoners_from: str | None, unseat_the_broke: bool
) -> None:
    table = find_table(decision.books, round.table)
    if table.status == "closing" and not prisoners:
        for sitter in table.seats:
            decision.emit(SeatFreed(sitter.player, sitter.seat, "table_closed"))
        return_to_vault(decision)
        decision.emit(TableClosed(round.id))
        return
    held = {prisoner.seat for prisoner in prisoners}
    idle_rounds = round.options.idle_rounds
    for sitter in table.seats:
        if sitter.seat in held:
            continue
        if idle_rounds is not None and sitter.idle >= idle_rounds:
            decision.emit(SeatFreed(sitter.player, sitter.seat, "idle"))
        elif unseat_the_broke and _broke(decision.books, sitter.player):
            decision.emit(SeatFreed(sitter.player, sitter.seat, "no_coin"))
    open_round(decision, round.id, round.dealer, prisoners, prisoners_from)


def _broke(books: Books, player: str) -> bool:
    return not books.balance(accounts.purse(player)) and not at_stake(books, find_player(books, player))
