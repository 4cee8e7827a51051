from collections import Counter
from functools import cache
from random import Random

import pytest
from msgspec.structs import replace

from bryony_domain.games.contract import Pot, Start
from bryony_domain.games.merelon import GAME, MerelonOptions, MoveMan, RemoveMan, Resign, Side
from tests.salon import Salon, refused

# OpenSpiel numbers the points in this order too.
BOARD = "a7 d7 g7 b6 d6 f6 c5 d5 e5 a4 b4 c4 e4 f4 g4 c3 d3 e3 b2 d2 f2 a1 d1 g1".split()  # noqa: SIM905
START = GAME.start(MerelonOptions(), Start((1, 2), ()))


def written(move):
    """`a7` places, `a7-d7` moves and `xa7` removes."""
    if move.startswith("x"):
        return {"type": "remove", "at": move[1:]}
    source, _, to = move.rpartition("-")
    return {"type": "move", "from": source, "to": to} if source else {"type": "place", "to": to}


def play(table, moves):
    for move in moves.split():
        table.move(table.round.to_move[0], written(move))
    return table


def merelon(moves="", **options):
    return play(Salon().table("merelon", 2, **options).enter_all().deal(), moves)


def endgame(first, second, turns=18, **options):
    """A table at which all the men have been placed, with seat 1 to move."""
    table = merelon(**options)
    mover, enemy = (Side(seat, frozenset(men.split()), 0) for seat, men in ((1, first), (2, second)))
    state = replace(table.round.state, mover=mover, enemy=enemy, turns=turns)
    table.salon.books.set_round(table.id, replace(table.round, state=state))
    return table


def listed(table):
    *moves, resign = table.view(table.round.to_move[0])["moves"]
    assert resign == {"type": "resign"}
    return moves


def on_the_board(state):
    return [move for move in GAME.moves(state, state.mover.seat) if not isinstance(move, Resign)]


def after(state, move):
    return GAME.play(state, state.mover.seat, move, lambda fact: None)


def test_the_games_of_one_to_five_turns_number_as_published():
    def whole_turns(state):
        for move in on_the_board(state):
            reached = after(state, move)
            yield from whole_turns(reached) if reached.removing else [reached]

    # Many games lead to one position, which is played on from only once.
    positions, games = Counter([START]), []
    for _ in range(4):
        reached = Counter()
        for state, ways in positions.items():
            for following in whole_turns(state):
                reached[following] += ways
        positions = reached
        games.append(positions.total())
    games.append(sum(ways for state, ways in positions.items() for _ in whole_turns(state)))
    assert games == [24, 552, 12_144, 255_024, 5_140_800]


@cache
def action(move):
    if isinstance(move, MoveMan):
        return 24 + 24 * BOARD.index(move.source) + BOARD.index(move.to)
    return BOARD.index(move.at if isinstance(move, RemoveMan) else move.to)


def endings_beside_openspiel(games, choose):
    pyspiel = pytest.importorskip("pyspiel", reason="open_spiel has no wheel for this platform")
    judge, endings = pyspiel.load_game("nine_mens_morris"), Counter()
    for _ in range(games):
        ours, theirs = START, judge.new_initial_state()
        while not isinstance(awaited := GAME.awaits(ours), Pot):
            moves = on_the_board(ours)
            assert awaited.seats == (theirs.current_player() + 1,), theirs
            assert [*map(action, moves)] == theirs.legal_actions(), theirs
            move = choose(ours, moves)
            GAME.check(ours, ours.mover.seat, move)
            ours = after(ours, move)
            theirs.apply_action(action(move))
        assert theirs.is_terminal(), theirs
        assert awaited.winners == tuple(seat for seat, won in enumerate(theirs.returns(), 1) if won > 0), theirs
        endings[awaited.ruling] += 1
    return endings


def test_openspiel_agrees_on_the_legal_moves_and_the_winner_of_1000_random_games():
    random = Random(9)
    endings = endings_beside_openspiel(1_000, lambda state, moves: random.choice(moves))
    assert endings["the loser is down to two men"] and endings["drawn after 200 turns"]


def test_openspiel_agrees_on_blockades_which_random_games_hardly_ever_reach():
    random = Random(9)

    def room_left(state):
        return 99 if state.removing else len(on_the_board(replace(state, mover=replace(state.mover, in_hand=0))))

    def hem_in(state, moves):
        random.shuffle(moves)
        return moves[0] if state.mover.seat == 2 else min(moves, key=lambda move: room_left(after(state, move)))

    assert endings_beside_openspiel(50, hem_in)["the loser cannot move"]


def test_the_default_is_the_first_legal_move_in_the_order_of_the_points():
    assert listed(merelon("d7")) == [written(point) for point in BOARD if point != "d7"]
    table = endgame("g1 d6 a1 c3", "b6 a4 e5 e4")
    assert listed(table)[:3] == [written("d6-d7"), written("d6-f6"), written("d6-d5")]


def test_a_mill_removes_a_man_in_the_same_turn():
    table = merelon("a7 b6 d7 d6 g7")
    assert (table.round.to_move, table.view()["state"]["removing"]) == ((1,), True)
    assert play(table, "xb6").view()["state"] == {
        "sides": [
            {"seat": 1, "men": ["a7", "d7", "g7"], "in_hand": 6, "flying": False},
            {"seat": 2, "men": ["d6"], "in_hand": 7, "flying": False},
        ],
        "removing": False,
        "turns_left": 195,
    }


@pytest.mark.parametrize("men", ["a7 b6 c5", "b4 c4 e4", "d5 d3 d2"])
def test_three_men_are_no_mill_on_a_diagonal_or_across_the_middle(men):
    first, second, third = men.split()
    assert merelon(f"{first} a1 {second} g1 {third}").round.to_move == (2,)


def test_a_man_in_a_mill_is_safe_while_another_stands_outside():
    table = play(endgame("a7 d7 g4 c3", "b2 d2 f2 e5"), "g4-g7")
    assert listed(table) == [written("xe5")]
    with refused("man_in_mill"):
        play(table, "xb2")


def test_when_all_stand_in_mills_any_can_be_removed():
    table = play(endgame("a7 d7 g4 c3", "b2 d2 f2 f4 f6"), "g4-g7")
    assert listed(table) == [written(f"x{point}") for point in ("f6", "f4", "b2", "d2", "f2")]


def test_two_mills_at_once_remove_one_man():
    assert merelon("d7 b6 g7 d5 a4 e3 a1 f2 a7 xb6").round.to_move == (2,)


def test_three_men_fly_and_four_do_not():
    table = endgame("a7 d7 c3", "b2 d2 e5 g4")
    assert [side["flying"] for side in table.view()["state"]["sides"]] == [True, False]
    assert len(listed(table)) == 3 * 17
    with refused("not_adjacent"):
        play(table, "a7-g1 b2-a7")


def test_a_player_down_to_two_men_loses_and_the_loss_is_raked():
    assert play(endgame("a7 d7 g4 c3", "b2 d2 e5", stake=40, rake=500), "g4-g7 xe5").nets == [38, -40]


@pytest.mark.parametrize("turns", [18, 199])
def test_a_player_who_cannot_move_loses_even_after_the_last_turn(turns):
    assert play(endgame("d7 a4 g4 d2", "a7 g7 a1 g1", turns), "d2-d1").nets == [1, -1]


def test_resigning_loses():
    assert merelon("a7").move(2, {"type": "resign"}).nets == [1, -1]


def test_the_200th_turn_draws_and_a_draw_is_not_raked():
    table = play(endgame("a7 d7 c3 e3", "b2 d2 e5 g4", turns=198, stake=40, rake=500), "a7-a4")
    assert play(table, "b2-b4").nets == [0, 0]


def test_a_mill_on_the_last_turn_still_removes_a_man():
    assert play(endgame("a7 d7 g4 c3", "b2 d2 e5", turns=199), "g4-g7 xe5").nets == [1, -1]


def test_the_other_player_starts_the_next_round():
    table = merelon().move(1, {"type": "resign"}).enter_all().deal()
    assert table.round.to_move == (2,)
    assert [side["seat"] for side in table.view()["state"]["sides"]] == [2, 1]


@pytest.mark.parametrize(
    ("before", "move", "code"),
    [
        ("a7", "a7", "point_taken"),
        ("a7 b6", "a7-d7", "must_place"),
        ("a7 b6", "xb6", "no_mill"),
        ("a7 b6 d7 d6 g7", "a1", "must_remove"),
        ("a7 b6 d7 d6 g7", "xa7", "no_enemy_man"),
        ("", "d4", "invalid_request"),
    ],
)
def test_a_wrong_move_while_placing_is_refused_by_name(before, move, code):
    table = merelon(before)
    with refused(code):
        play(table, move)


@pytest.mark.parametrize(
    ("move", "code"), [("a1", "all_men_placed"), ("b2-b4", "not_your_man"), ("a7-d7", "point_taken")]
)
def test_a_wrong_move_once_all_are_placed_is_refused_by_name(move, code):
    table = endgame("a7 d7 c3 e3", "b2 d2 e5 g4")
    with refused(code):
        play(table, move)
