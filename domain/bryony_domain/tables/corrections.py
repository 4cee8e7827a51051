"""A dealer typed 17 for 7: the round is played again with the true last throw, and the difference is posted."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.games.catalogue import find_game
from bryony_domain.games.contract import Ended, Pot, Start, Throw, Turn
from bryony_domain.house.approvals import waits
from bryony_domain.house.controls import controls, passes
from bryony_domain.house.players import Player
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger import accounts
from bryony_domain.ledger.accounts import VAULT, Transfer, purse
from bryony_domain.ledger.pot import clockwise
from bryony_domain.ledger.refusals import Invalid, Refusal
from bryony_domain.tables.banks import exposure, make_up, return_to_vault
from bryony_domain.tables.codes import IMPOSSIBLE_THROW
from bryony_domain.tables.correction_events import (
    Correction,
    FirstPlay,
    PrisonersFreed,
    RoundCorrected,
    RoundResettled,
    as_first_settled,
)
from bryony_domain.tables.play import require_faces
from bryony_domain.tables.prisoners import Released, homeward
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Result, untold
from bryony_domain.tables.settlement import close_unless_playable, results_of, taken_by_the_house
from bryony_domain.tables.table import find_table

PRISONERS_IN_PLAY = Refusal.declare("prisoners_in_play", "The zero's prisoners are in the spin under way.")
SAME_THROW = Refusal.declare("same_throw", "The correction changes nothing.")
SEQUEL_NEEDED = Invalid.declare("sequel_needed", "A correction leaves out the round that decided its prisoners.")
VAULT_CANNOT_COVER = Refusal.declare("vault_cannot_cover", "The vault cannot make up what the correction needs.")


@command(RoundCorrected, by=MANAGERS)
def correct(decision: Decision, asked: RoundCorrected) -> None:
    books, played = decision.books, asked.played
    table = find_table(books, decision.stream)
    standing = _standing(books, played)
    throw, results = play_again(played, asked.faces)
    if asked.faces == standing.faces:
        raise SAME_THROW(f"The last throw stands as {list(standing.faces)} already.", field="faces")
    holder, sequel = _trace_prisoners(books, table.id, asked, standing)
    corrected = RoundCorrected(asked.faces, played, sequel, throw.die.name, standing.faces)
    if standing.prisoners_struck:
        results = without_prisoners(results)
    moved = _moved(standing.results, results)
    if sequel is not None:
        moved += _moved(_standing(books, sequel).results, without_prisoners(_standing(books, sequel).results))
    if passes(moved, controls(books).correction_threshold) and waits(
        decision, corrected, moved, "correction", played.round
    ):
        return
    decision.emit(corrected, round=played.round)
    # The prisoners come home first, so that their coin is there to pay what the true throw asks.
    if holder is not None:
        free_prisoners(decision, holder)
    if sequel is not None:
        _resettle(decision, sequel, without_prisoners(_standing(books, sequel).results))
    _resettle(decision, played, results)
    if table.status == "closed":
        return_to_vault(decision)
    else:
        close_unless_playable(decision)


def _moved(struck: Iterable[Result], entered: Iterable[Result]) -> int:
    """The players' differences, added without their signs."""
    nets = Counter({result.player: result.net for result in entered})
    nets.subtract({result.player: result.net for result in struck})
    return sum(map(abs, nets.values()))


def _standing(books: Books, played: FirstPlay) -> Correction:
    return books.get(Correction, played.round) or as_first_settled(played)


def play_again(played: FirstPlay, faces: tuple[int, ...]) -> tuple[Throw, tuple[Result, ...]]:
    """What the last throw was of, and the results had it been `faces`: none, if play would have needed another throw."""
    settled = played.settled
    game = find_game(settled.game, settled.version)
    options = msgspec.convert(settled.options, game.options)
    players = {result.seat: result.player for result in settled.results}
    house = frozenset(result.seat for result in settled.results if result.house)
    state = game.start(options, Start(tuple(clockwise(players, played.dealer)), played.wagers, house))
    throw = None
    for thrown in (*played.throws[:-1], faces):
        throw = game.awaits(state)
        if not isinstance(throw, Throw):
            raise IMPOSSIBLE_THROW("The round would have ended before its last throw.")
        require_faces(throw, thrown)
        state = game.thrown(state, thrown, untold)
    assert isinstance(throw, Throw)
    # The moment for a choice has passed, so each is the default: after zero, to reclaim.
    while isinstance(end := game.awaits(state), Turn):
        seat = end.seats[0]
        state = game.play(state, seat, next(iter(game.moves(state, seat))), untold)
    return throw, results_of(end, options, players, house) if isinstance(end, Ended | Pot) else ()


def without_prisoners(results: Iterable[Result]) -> tuple[Result, ...]:
    kept = ((result, tuple(item for item in result.items if not item.prisoner)) for result in results)
    return tuple(replace(result, items=items, net=sum(item.net for item in items)) for result, items in kept if items)


def _trace_prisoners(
    books: Books, table: str, asked: RoundCorrected, standing: Correction
) -> tuple[Round | None, FirstPlay | None]:
    """Where the prisoners that the wrong throw made are now: in the live round, or decided by a settled one."""
    if not any(item.imprisoned for result in standing.results for item in result.items):
        return None, None
    if books.get(Released, standing.id):
        return None, None
    live: Round | None = books.rounds.get(table)
    if live is not None and live.prisoners_from == standing.id:
        if live.phase != "betting":
            raise PRISONERS_IN_PLAY("That zero's prisoners are in the spin now under way. Finish or void it first.")
        return live, None
    if asked.sequel is None or asked.sequel.prisoners_from != standing.id:
        raise SEQUEL_NEEDED("The round that decided this one's prisoners must be restated too.")
    return None, asked.sequel


def free_prisoners(decision: Decision, round: Round) -> None:
    decision.emit(PrisonersFreed(round.prisoners), homeward(round), round=round.id)


def _resettle(decision: Decision, played: FirstPlay, results: Sequence[Result]) -> None:
    books, table = decision.books, decision.stream
    standing = _standing(books, played)
    struck, entered = (
        replace(played.settled, results=tuple(side)) if side else None for side in (standing.results, results)
    )
    differences = RoundResettled(books.house.day, struck, entered).differences()
    books.need(Player.kind, differences)
    books.need(BALANCE, map(purse, differences))
    covered = _cover(books, differences, standing)
    to_rake = taken_by_the_house(results) - taken_by_the_house(standing.results)
    to_bank = -sum(differences.values()) - to_rake
    bank_lacks = exposure(books, table) - to_bank - books.balance(accounts.bank(table))
    rake_lacks = -to_rake - books.balance(accounts.rake(table))
    _require_vault(books, sum(max(amount, 0) for amount in (bank_lacks, rake_lacks, *covered.values())))
    make_up(decision, accounts.bank(table), bank_lacks)
    make_up(decision, accounts.rake(table), rake_lacks)
    gains = {purse(player): difference for player, difference in differences.items()}
    gains |= {accounts.rake(table): to_rake, accounts.bank(table): to_bank}
    stakes = accounts.stakes(table)
    transfers = [
        *(Transfer(VAULT, purse(player), amount) for player, amount in covered.items() if amount > 0),
        *(Transfer(account, stakes, -gain) for account, gain in gains.items() if gain < 0),
        *(Transfer(stakes, account, gain) for account, gain in gains.items() if gain > 0),
        *(Transfer(purse(player), VAULT, -amount) for player, amount in covered.items() if amount < 0),
    ]
    decision.emit(
        RoundResettled(books.house.day, struck, entered, covered, decision.approved), transfers, round=played.round
    )


def _cover(books: Books, differences: dict[str, int], standing: Correction) -> dict[str, int]:
    """The house pays what a player owes and has spent. If a later correction pays them again, that comes back first."""
    covered = {}
    for player, difference in differences.items():
        if difference < 0:
            covered[player] = max(-difference - books.balance(purse(player)), 0)
        else:
            covered[player] = -min(difference, standing.covered.get(player, 0))
    return {player: amount for player, amount in covered.items() if amount}


def _require_vault(books: Books, needed: int) -> None:
    if needed > (vault := books.balance(VAULT)):
        raise VAULT_CANNOT_COVER(
            f"This correction needs {needed} from the vault, which holds {vault}. Deposit or credit the rest first.",
            needed=needed,
            available=vault,
        )
