"""A trial release changes a house rule, the draws and a game. What was played before it must verify beside what follows."""

import importlib.util
import sys
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from bryony_domain.core import events, versions
from bryony_domain.core.versions import Versions
from bryony_domain.games import catalogue, liars_dice
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.upgrades import VersionsRaised, newest, upgrade_due
from bryony_domain.ledger.refusals import ERROR_CODES
from bryony_domain.tables import draws, play
from bryony_domain.tables.pit import TableChanged, TableClosing, TableReopened
from bryony_domain.tables.round_events import register_moves
from bryony_service.audit.files import CannotRun
from tests.forgery import Log, judge, play_a_step, play_out
from tests.salon import MANAGER, Salon, refused

RED = {"type": "bet", "kind": "red", "amount": 10}

SECOND_VERSION = """
from bryony_domain.games.options import StakeOptions

class TrialOptions(StakeOptions, frozen=True, kw_only=True):
    tip: int = 3

class Second(LiarsDice):
    version = 2
    options = TrialOptions
"""


def upgrade(salon):
    return salon.do("operator", "house", upgrade_due(salon.books))[0]


def everything_verifies(salon):
    log = Log(salon)
    assert log.verdict().problem is None
    ended = [event.round for event in salon.events if event.type in ("round.settled", "round.voided")]
    assert [judge(log.receipt(round)).problem for round in ended] == [None] * len(ended) != []


def new_house_rule(monkeypatch):
    """From this version on, the first deal falls to the lowest seat and not the highest."""
    version, start = versions.RULES_VERSION + 1, play._start

    def gated(decision, round):
        start(decision, replace(round, dealer=max(round.players)) if round.rules >= version else round)

    monkeypatch.setattr(versions, "RULES_VERSION", version)
    monkeypatch.setattr(play, "_start", gated)
    return version


def new_draws(monkeypatch):
    class Mirrored(draws.Draw):
        def below(self, n):
            return n - 1 - super().below(n)

    version = versions.DRAWS_VERSION + 1
    monkeypatch.setattr(versions, "DRAWS_VERSION", version)
    monkeypatch.setitem(draws.DRAWS, version, Mirrored)
    return version


@pytest.fixture
def new_liars_dice(monkeypatch, tmp_path):
    """Releases a copy of the game's module, with moves and events of its own, an option more and no rake."""

    def release():
        source = Path(liars_dice.__file__).read_text().replace(".declare(", ".declare('trial_' + ")
        source += SECOND_VERSION
        (tmp_path / "second.py").write_text(source)
        spec = importlib.util.spec_from_file_location("second", tmp_path / "second.py")
        monkeypatch.setitem(sys.modules, "second", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        game = module.Second()
        monkeypatch.setitem(catalogue.GAMES, game.id, game)
        monkeypatch.setitem(catalogue.BY_VERSION, (game.id, game.version), game)
        register_moves(game)

    monkeypatch.setattr(events, "EVENT_TYPES", dict(events.EVENT_TYPES))
    monkeypatch.setattr(events, "_decoders", {type: dict(known) for type, known in events._decoders.items()})
    declared = len(ERROR_CODES)
    yield release
    del ERROR_CODES[declared:]


def test_a_new_house_rule_applies_from_the_first_round_that_opens_after_the_upgrade(monkeypatch):
    salon = Salon()
    table = salon.table("roulette", 3).enter_all()
    new_house_rule(monkeypatch)
    upgrade(salon)
    table.deal().enter_all().deal().enter_all().deal()
    assert [started.dealer for started in table.told("round.started")] == [3, 1, 1]
    everything_verifies(salon)


def test_new_draws_leave_a_live_round_to_the_old_ones(monkeypatch):
    def pockets(salon, between):
        table = salon.table("roulette", 1).move(1, RED)
        between(salon)
        play_out(table), play_out(table)
        everything_verifies(salon)
        return [thrown.faces[0] for thrown in table.told("draw.thrown")]

    first, second = pockets(Salon(), lambda salon: None)
    assert pockets(Salon(), lambda salon: (new_draws(monkeypatch), upgrade(salon))) == [first, 36 - second]


def test_a_games_second_version_is_a_module_of_its_own_that_drops_and_adds_options(new_liars_dice):
    salon = Salon()
    table, closed = (salon.table("liars_dice", 2, stake=7, rake=500) for _ in range(2))
    salon.do(MANAGER, closed.id, TableClosing())
    play_out(table)
    for _ in range(2):
        play_a_step(table, Random(0))
    new_liars_dice()
    assert salon.table("liars_dice").round.game.version == 1, "a release changes nothing until its event"
    upgrade(salon)
    play_out(table, most=400), play_out(table, most=400)
    salon.do(MANAGER, closed.id, TableReopened(0))
    (changed, *_) = salon.do(MANAGER, closed.id, TableChanged({"stake": 9}))
    assert changed.data.was == {"stake": 7}
    opened = table.told("round.opened")
    assert [round.version for round in opened] == [1, 1, 2, 2]
    assert (opened[1].options["rake"], "rake" in opened[2].options) == (500, False)
    assert (opened[2].options["stake"], opened[2].options["tip"]) == (7, 3)
    with refused("invalid_request"):
        salon.table("liars_dice", rake=500)
    everything_verifies(salon)


def test_a_house_opened_by_the_first_release_is_at_version_1_of_everything_until_it_is_raised():
    salon = Salon(opened=HouseOpened("main", 1))
    table = salon.table("fourteen", 2).enter_all().deal()
    assert upgrade(salon).data == VersionsRaised(newest(), was=Versions(1, 1, {}))
    assert upgrade_due(salon.books) is None
    play_out(table), play_out(table)
    assert [round.version for round in table.told("round.opened")] == [1, 2, 2]
    everything_verifies(salon)


@pytest.mark.parametrize("lower", [{"rules": 1}, {"draws": 1}, {"games": {}}, {"games": {"fourteen": 1}}, {}])
def test_no_version_is_lowered(lower, monkeypatch):
    salon = Salon()
    new_house_rule(monkeypatch), new_draws(monkeypatch)
    raised = upgrade(salon)
    lowered = replace(newest(), **lower)
    if lower.get("games"):
        lowered = replace(lowered, games=newest().games | lower["games"])
    with refused("version_not_raised"):
        salon.do("operator", "house", VersionsRaised(lowered))
    log = Log(salon)
    forged = log[raised.position]
    log.insert(len(log) + 1, forged | {"data": {"versions": forged["data"]["was"], "was": forged["data"]["versions"]}})
    assert log.fault() == (len(log), "refused")


def test_only_the_operator_raises_a_version():
    with refused("forbidden"):
        Salon(opened=HouseOpened("main", 1)).do("tok_owner", "house", VersionsRaised(newest()))


@pytest.mark.parametrize("opened, claimed", [(None, 1), (HouseOpened("main", 1), 2)])
def test_a_round_cannot_open_under_any_version_but_the_one_in_force(opened, claimed):
    salon = Salon(opened=opened)
    salon.table("fourteen", 2).void()
    log = Log(salon)
    position = log.edit_data(log.find("round.opened"), version=claimed)
    assert log.fault() == (position, "wrong_event")


@pytest.mark.parametrize("release", [new_house_rule, new_draws])
def test_an_older_release_neither_judges_nor_extends_a_newer_log(release):
    with pytest.MonkeyPatch.context() as patch:
        salon = Salon()
        release(patch)
        upgrade(salon)
        round = play_out(salon.table("roulette", 1))
    log = Log(salon)
    for file in (log.export(), log.receipt(round)):
        with pytest.raises(CannotRun, match="needs a newer Bryony"):
            judge(file)
    with refused("unknown_version"):
        salon.player()


@pytest.mark.parametrize("games", [{"roulette": 99}, {"a_later_game": 1}])
def test_a_game_that_this_release_lacks_gives_no_verdict(games):
    log = Log(Salon())
    log.edit_data(1, games=games)
    with pytest.raises(CannotRun, match="needs a newer Bryony"):
        log.verdict()


LATER_EVENTS = {
    "type": lambda log: log.edit(log.find("cage.bought_in"), type="cage.of_a_later_release"),
    "field": lambda log: log.edit_data(log.find("cage.bought_in"), of_a_later_release=1),
    "choice": lambda log: log.edit_data(log.find("token.issued"), role="of_a_later_release"),
}


@pytest.mark.parametrize("later", LATER_EVENTS)
def test_an_event_that_only_a_later_release_could_write_gives_no_verdict_unless_the_house_did_not_sign_it(later):
    salon = Salon()
    salon.player()
    log = Log(salon)
    heading = log.export().splitlines()[0]
    position = LATER_EVENTS[later](log)
    with pytest.raises(CannotRun, match=f"Position {position} needs a newer Bryony.*of_a_later_release"):
        log.verdict()
    damaged = judge(b"\n".join([heading, *log.lines]))
    assert (damaged.problem.position, damaged.problem.code, damaged.as_signed) == (position, "unreadable", False)
