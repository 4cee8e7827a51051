"""What every version of every game in the catalogue must do, at every player count and option. It knows no game by name."""

from collections import Counter
from pathlib import Path

import msgspec
import pytest
from msgspec import inspect
from msgspec.structs import asdict, replace

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.edge.tally import tallies
from bryony_domain.games.catalogue import EDITIONS, GAMES, find_game
from bryony_domain.games.contract import Back, Throw, ThrowNow, Withdraw
from bryony_domain.ledger import accounts
from bryony_domain.ledger.refusals import Malformed, Refusal
from bryony_domain.tables.round_events import LastResult, Moved, RoundVoided, Thrown, move_types
from bryony_domain.tables.seating import read_options
from bryony_service.web.api import messages
from tests.compatibility.test_releases import RELEASES, events_of
from tests.domain.games import disguises, recording
from tests.domain.games.playthrough import Playthrough, at_random_or_late, by_default, fork
from tests.domain.games.setups import Setup, entrants, option_values, setups
from tests.domain.games.winners import places_that_never_win
from tests.salon import CLIENT, MANAGER

DOCS = Path(__file__).parents[3] / "docs" / "games"

# Trying every move costs far more than making one, so it is done at this many moments of each game.
MOMENTS = 100


@pytest.fixture(scope="module", params=EDITIONS, ids=recording.name_of)
def game(request):
    return request.param


@pytest.fixture(scope="module")
def random_rounds(game):
    """A random round at each setup, and a short search for the moves that those missed, such as roulette's after zero."""
    tables = setups(game)
    played = [Playthrough(setup, seed).play(at_random_or_late) for seed, setup in enumerate(tables)]
    unseen = set(game.playing_moves).difference(*map(offered, played))
    seed, commands = len(tables), 0
    while unseen and commands < 4_000:
        play = Playthrough(tables[1], seed).play(at_random_or_late)
        seed, commands = seed + 1, commands + len(play.steps)
        if found := unseen & offered(play):
            played.append(play)
            unseen -= found
    return played


@pytest.fixture
def plays(random_rounds):
    """Seeded afresh, so that a test does the same alone as after the others."""
    for play in random_rounds:
        play.random.seed(play.seed)
    return random_rounds


def offered(play):
    waits = ((step.before, seat) for step in play.steps[:300] for seat in play.round(step.before).to_move)
    return {type(move) for books, seat in waits for move in play.legal(books, seat)}


def moments(plays):
    """Some of each round's steps: one in betting, the last, and others from anywhere."""
    for play in plays:
        others = play.random.sample(play.steps, min(len(play.steps), MOMENTS // len(plays)))
        for step in [play.steps[1 % len(play.steps)], play.steps[-1], *others]:
            yield play, step.before


def nearby(move):
    """Moves that are a little off: a number one out, a list one short, an item twice."""
    for name, value in asdict(move).items():
        if type(value) is int:
            yield from (replace(move, **{name: value + by}) for by in (-1, 1))
        elif isinstance(value, tuple) and value:
            yield from (
                replace(move, **{name: other}) for other in (value[1:], value + value[:1], value[:1] + value[:-1])
            )


def test_the_setups_cover_every_player_count_and_option(game):
    tables = setups(game)
    assert {setup.players for setup in tables} == set(game.players)
    assert {tried for setup in tables for tried in setup.options.items()} == set(option_values(game))
    tried = Counter(name for name, _ in option_values(game))
    assert [name for name in game.options.__struct_fields__ if tried[name] < 2] == []


def test_every_listed_move_is_accepted(plays):
    for play, books in moments(plays):
        round = play.round(books)
        for seat in round.to_move if round.phase == "playing" else play.entrants[-1:]:
            moves = play.view(books, seat).moves
            assert len(set(moves)) == len(moves), f"{play} lists a move twice"
            # The stakes on offer hardly change from moment to moment, so a few at each will do.
            for move in moves if round.phase == "playing" else play.random.sample(moves, min(len(moves), 12)):
                recorded = play.attempt(books, CLIENT, play.moved(seat, move)).events[0].data
                assert (recorded.seat, recorded.move) == (seat, move), play


def test_any_other_move_or_one_out_of_turn_is_refused_by_name_and_changes_nothing(game, plays):
    made = (step.command.move for play in plays for step in play.steps if isinstance(step.command, Moved))
    in_play = [move for move in dict.fromkeys(made) if not isinstance(move, (Withdraw, *game.betting_moves))]
    for play, books in moments(plays):
        round, random = play.round(books), play.random
        stakes = [Withdraw(), game.offers(round.options)[0]]
        for seat in {*round.to_move, random.choice(list(play.players))}:
            legal = play.legal(books, seat, None)
            tries = [Back(), *random.sample(in_play, min(len(in_play), 8))]
            if round.phase == "playing":
                tries += stakes + [other for move in random.choices(legal, k=2 * bool(legal)) for other in nearby(move)]
            for move in tries:
                after = fork(books)
                try:
                    command = play.moved(seat, move)
                    if game.tidy(command.move) in legal:
                        continue
                    rules.decide(after, CLIENT, books.at, play.table, command, play.chance)
                except (Refusal, Malformed) as refusal:
                    assert refusal.code.isidentifier() and refusal.detail, (play, move)
                    if round.phase == "playing" and seat not in round.to_move and move in in_play:
                        waits = "awaiting_witness" if round.awaiting_witness else "not_your_turn"
                        assert refusal.code == waits, (play, move)
                    assert (after.position, after.by_kind) == (books.position, books.by_kind), (play, move)
                else:
                    pytest.fail(f"{play} took {move} from seat {seat}, which it does not list")


def steps_taken(play):
    last = play.steps[-1]
    books = fork(last.before)
    for event in last.events:
        books.evolve(event)
        if event.type == "round.settled":
            return play.round(books).step
    raise AssertionError(f"{play} did not settle")


def test_random_play_ends_within_the_games_bound(game, plays):
    assert max(map(steps_taken, plays)) <= (game.most_steps or 1_000)


def test_defaults_alone_end_it_within_the_bound_and_conserve_coin(game):
    for seed, setup in enumerate(setups(game)):
        play = Playthrough(setup, seed).play(by_default)
        assert steps_taken(play) <= (game.most_steps or 1_000), play
        check_the_coin(play)


def test_a_player_whose_time_runs_out_gets_the_first_listed_move(plays):
    for play in plays:
        for step in play.steps:
            if step.actor == "timer":
                moved = step.events[0].data
                assert (moved.automatic, moved.move) == (True, play.view(step.before, moved.seat).moves[0]), play


def check_the_coin(play):
    first, last, table = play.steps[0].before, play.books, play.table

    def gained(account):
        return last.balance(account) - first.balance(account)

    held = Counter()
    for event in play.events:
        for transfer in event.transfers if isinstance(event.data, Moved) else ():
            held[transfer.source] += transfer.amount
            held[transfer.to] -= transfer.amount
    results = play.settled.results
    assert [result.seat for result in results] == play.entrants, play
    imprisoned = Counter()
    for result in results:
        purse = accounts.purse(result.player)
        imprisoned[purse] = sum(item.stake for item in result.items if item.imprisoned)
        assert gained(purse) + imprisoned[purse] == result.net >= -held[purse], play
        assert 0 <= sum(item.stake for item in result.items) <= held[purse], play
    assert last.balance(accounts.stakes(table)) == imprisoned.total(), play
    house_win = gained(accounts.bank(table)) + gained(accounts.rake(table))
    assert house_win == -sum(result.net for result in results), play
    assert play.game.top_odds or gained(accounts.bank(table)) == 0, play
    assert sum(last.balances.values()) == 0, play
    counted = Counter()
    for grouping, _, tally in tallies(play.settled):
        counted[grouping] += tally.house_win
    assert set(counted.values()) == {house_win}, play


def test_coin_is_conserved_and_nobody_loses_more_than_was_held(plays):
    for play in plays:
        check_the_coin(play)


@pytest.mark.parametrize("newest", GAMES.values(), ids=GAMES)
def test_every_place_in_the_order_of_play_sometimes_wins(newest):
    """An old version may have been replaced for failing this."""
    # A stake of 1 would go to one winner of several, as the odd coin.
    stake = {"stake": 60} if "stake" in newest.options.__struct_fields__ else {}
    for players in newest.players:
        choices = [stake, *(stake | dict([value]) for value in option_values(newest))]
        setup = Setup(newest, players, next(options for options in choices if players in entrants(newest, options)))
        assert places_that_never_win(setup, rounds=1_000) == set(), setup


def test_a_table_of_any_earlier_version_can_go_on_under_this_one(game):
    for earlier in (find_game(game.id, version) for version in range(1, game.version)):
        for setup in setups(earlier):
            written = read_options(earlier, setup.options)
            assert max(entrants(game, game.inherit(written)), default=0) >= max(entrants(earlier, written)), setup


def test_the_stored_bytes_give_the_same_state_and_the_same_decisions_at_every_step(plays):
    for play in plays:
        books = Books()
        for event in play.prelude:
            books.evolve(rules.decode(rules.encode(event)))
        for step in play.steps:
            read = [rules.decode(rules.encode(event)) for event in step.events]
            assert play.attempt(books, step.actor, read[0].data, step.at).events == read, play
            for event in read:
                books.evolve(event)
            assert books.by_kind == step.after.by_kind, play


def test_a_void_at_any_step_refunds_everyone(plays):
    for play in plays:
        before = {account: coins for account, coins in play.steps[0].before.balances.items() if coins}
        for step in play.steps[:-1]:
            balances = play.attempt(step.after, MANAGER, RoundVoided("staff")).after.balances
            assert {account: coins for account, coins in balances.items() if coins} == before, play


def test_nothing_leaks(game, plays):
    secret = [event for play in plays for step in play.steps for event in step.events if event.secret]
    assert bool(secret) == game.has_secrets
    assert not (game.has_secrets and game.recordable), "staff may look through any player's eyes at a recorded table"
    assert not any(event.transfers for event in secret)
    kinds = {event.type for play in plays for step in play.steps[:-1] for event in step.events if event.secret}
    changed = Counter()
    for attempt in range(10):
        for play in plays:
            changed += disguises.search(play, tries=1 + 40 // len(plays))
        if attempt and changed.keys() == kinds:
            break
    assert changed.keys() == kinds, "no change to these secrets goes unnoticed, so a public event gives them away"


@pytest.mark.parametrize("leaking", ["view", "compact message", "last result", "notice"])
def test_the_search_for_leaks_catches_whatever_shows_a_secret(game, plays, leaking, monkeypatch):
    def as_a_result(books, table):
        return LastResult(repr(books.rounds[table].state), 0, "settled", None, ())

    monkeypatch.setattr(
        *{
            "view": (type(game), "view", lambda self, state, seat: repr(state)),
            "compact message": (messages.Messages, "compact", lambda self, snapshot, _: repr(snapshot.round.state)),
            "last result": (messages, "last_result", as_a_result),
            "notice": (disguises, "notice_of", lambda event: event.data),
        }[leaking]
    )
    try:
        for play in plays:
            disguises.search(play, tries=10)
    except disguises.Leak:
        assert game.has_secrets
    else:
        assert not game.has_secrets


def test_a_view_is_of_the_type_that_the_game_publishes_and_names_no_table_or_round(game, plays):
    decoder = msgspec.json.Decoder(game.view_type)
    for play, books in moments(plays):
        if play.round(books).phase == "playing":
            for seat in (None, *play.players):
                shown = msgspec.json.encode(play.view(books, seat).state)
                assert msgspec.json.encode(decoder.decode(shown)) == shown, play
                assert b"tbl_" not in shown and b"rnd_" not in shown, play


def test_a_recorded_table_waits_for_the_dealer_at_every_throw(game, plays):
    recorded = [play for play in plays if play.setup.chance == "recorded"]
    assert bool(recorded) == game.recordable
    for play in recorded:
        for step in play.steps:
            assert not any(isinstance(event.data, Thrown) for event in step.events[1:]), play
            if isinstance(play.round(step.before).awaited, Throw):
                seen = play.view(step.before, play.entrants[0])
                assert (seen.to_move, seen.awaiting.count) == ([], len(step.command.faces)), play
                assert ThrowNow() not in seen.moves, play


def bounded(kind):
    match kind:
        case inspect.Metadata():
            return bounded(kind.type)
        case inspect.StructType():
            return all(bounded(field.type) for field in kind.fields)
        case inspect.UnionType():
            return all(map(bounded, kind.types))
        case inspect.TupleType():
            return all(map(bounded, kind.item_types))
        case inspect.CollectionType():
            return kind.max_length is not None and bounded(kind.item_type)
        case inspect.StrType():
            return kind.max_length is not None
        case inspect.IntType():
            return kind.ge is not None and kind.le is not None
    return isinstance(kind, inspect.BoolType | inspect.LiteralType | inspect.EnumType | inspect.NoneType)


def test_every_field_of_a_move_is_bounded(game):
    assert [move.__name__ for move in move_types(game) if not bounded(inspect.type_info(move))] == []


def test_the_names_that_games_give_to_the_api_schema_do_not_clash():
    published = [kind for game in GAMES.values() for kind in (game.options, game.view_type, *move_types(game))]
    _, schemas = msgspec.json.schema_components(published)
    assert [name for name in schemas if name.startswith("bryony_domain")] == []


def test_the_game_has_a_page_that_explains_its_own_options_and_moves(game):
    page = (DOCS / f"{game.id}.md").read_text(encoding="utf-8")
    options = set(game.options.__struct_fields__) - set(game.options.__base__.__struct_fields__)
    moves = (move.__struct_config__.tag for move in (*game.betting_moves, *game.playing_moves))
    assert [name for name in options if f"`{name}`" not in page] == []
    assert [tag for tag in moves if f'"{tag}"' not in page and f"`{tag}`" not in page] == []


def released():
    opened = (event["data"] for event in events_of(RELEASES[-1]) if event.get("type") == "round.opened")
    return {(round["game"], round["version"]) for round in opened}


def test_the_recorded_game_still_plays_the_same(game):
    path = recording.path_of(game)
    if not path.exists():
        assert (game.id, game.version) not in released(), "record it with: python -m tests.domain.games.recording"
        pytest.skip("it has not been released, so its rules may still change")
    lines = path.read_text(encoding="utf-8").splitlines()
    assert recording.transcript(recording.play_again(game, lines)) == lines
