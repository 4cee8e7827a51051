"""A log that is shared between two processes gets the verdict that one alone would give."""

import contextlib
import gzip
import io
import subprocess
import tempfile

import pytest

from bryony_domain import rules
from bryony_domain.audit import log_reader, stretches
from bryony_domain.audit.checker import CommandChecker, Origin
from bryony_domain.audit.lines import withhold
from bryony_domain.audit.log_reader import LogReader
from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.replay import Replay
from bryony_service.audit import second_process, verification
from bryony_service.audit.second_process import Reports, report
from bryony_service.base.cosignatures import ED25519
from tests.domain.audit.test_nights import night
from tests.forgery import Log, judge, open_tables, play, play_out
from tests.salon import ORIGIN, SIGNER, Salon


@pytest.fixture
def decided(monkeypatch):
    """The positions of the commands that this process decides."""
    positions, decide = [], CommandChecker.decide
    monkeypatch.setattr(
        CommandChecker, "decide", lambda self, first: positions.append(first.position) or decide(self, first)
    )
    return positions


@pytest.fixture
def shared(monkeypatch, decided):
    """The verdict with the second process's reports all at hand, each of a few commands. It may have read another file."""

    def verdict(export, share=0.5, read=None, finished_by=1):
        @contextlib.contextmanager
        def finished(path, origin, size):
            with tempfile.TemporaryFile(buffering=0) as file:
                written = b"".join(report(io.BytesIO(read or export), origin, size))
                file.write(written[: int(len(written) * finished_by)])
                decided.clear()
                yield Reports(file)

        with monkeypatch.context() as patch:
            patch.setattr(verification, "second_process", finished)
            patch.setattr(second_process, "_FIRST_SHARE", share)
            patch.setattr(stretches, "MOST_BYTES", 5000)
            patch.setattr(log_reader, "_READ_AHEAD_BYTES", 1)
            return judge(export)

    return verdict


@pytest.fixture
def log():
    salon = Salon()
    play(open_tables(salon, ["roulette"]), 30)
    return Log(salon)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_night_of_every_control_and_of_secrets_gets_the_same_verdict(shared, decided, share):
    for export in night(0)[1][1::2]:
        verdict = shared(export, share)
        assert verdict.problem is None and len(decided) < (share + 0.2) * verdict.checked.commands
        assert verdict == judge(export)


def test_witnessed_rounds_of_every_game_may_span_the_two_halves(shared, decided):
    salon = Salon()
    tables = open_tables(salon, witness=salon.appoint())
    play(tables, 4)
    for table in tables:
        play_out(table, most=3)
    export = Log(salon).export()
    for share in (0.3, 0.4, 0.5, 0.6):
        verdict = shared(export, share)
        assert len(decided) < verdict.checked.commands
        assert verdict.voids_after_close and verdict == judge(export)


def test_events_that_are_taken_on_trust_promise_what_they_would_if_decided():
    salon = Salon()
    play(open_tables(salon, witness=salon.appoint()), 6)
    log = Log(salon, withholding=False)

    def promises(trusted_through):
        replay = Replay(LogReader(log.lines, TreeHead(len(log), b"")), Origin(ORIGIN, ED25519))
        replay.trusted_through = trusted_through
        assert sum(map(len, replay.commands())) == len(log)
        return {round: (each.draws, each.blinds, each.mix) for round, each in replay.checker.chance.promises.items()}

    assert len(promises(0)) > 5 and promises(len(log)) == promises(0)


def test_a_long_run_of_withheld_lines_is_no_part_of_a_stretch(shared, monkeypatch):
    salon = Salon()
    (cards,) = open_tables(salon, ["fourteen"])
    play([cards], 1)
    play(wheels := open_tables(salon, ["roulette"]), 10)
    run = range(salon.books.position + 1, salon.books.position + 301)
    log = Log(salon)
    log.lines += [withhold(b"", position, cards.round.id) for position in run]
    salon.books.position, before = run[-1], len(salon.events)
    play(wheels, 5)
    log.lines += map(rules.encode, salon.events[before:])
    adopted, adopt = [], stretches._adopt
    monkeypatch.setattr(stretches, "_adopt", lambda replay, each: adopted.append(each) or adopt(replay, each))
    assert shared(log.export(), 0.05) == log.verdict()
    assert adopted[-1].after > run[-1] and not any(each.after < run[0] < each.through for each in adopted)


def test_the_first_process_can_take_over_at_any_point_of_a_night(shared):
    export = night(1)[1][-1]
    alone = judge(export)
    for finished_by in (0.2, 0.4, 0.6, 0.8):
        assert shared(export, 0.05, finished_by=finished_by) == alone


@pytest.mark.parametrize("nth", [3, -3])
def test_one_more_coin_in_either_half_is_named(shared, log, nth):
    position = log.find("roulette.bet_placed", nth)
    log.edit(position, transfers=[log[position]["transfers"][0] | {"amount": 2}])
    problem = shared(log.export()).problem
    assert (problem.position, problem.code) == (position, "wrong_event")


def test_a_false_blind_in_the_first_half_is_named_by_a_seed_in_the_second(shared):
    salon = Salon()
    (table,) = open_tables(salon, ["fourteen"])
    play([table], 1)
    play(open_tables(salon, ["roulette"]), 30)
    table.void()
    log = Log(salon)
    position = log.edit_data(log.find("draw.shuffled"), blind="0" * 32)
    problem = shared(log.export()).problem
    assert (problem.position, problem.code) == (position, "wrong_blind")


def test_a_report_on_other_lines_spares_nothing(shared, log):
    honest = log.export()
    position = log.edit(log.find("roulette.bet_placed", -3), actor="tok_nobody")
    assert shared(log.export(), read=honest).problem.position == position


def test_what_a_dead_process_left_undone_is_decided_by_the_first(shared, decided, log):
    verdict = shared(log.export(), finished_by=0.5)
    assert len(decided) < verdict.checked.commands and decided[-1] == log.find("round.started")
    assert verdict == log.verdict()


@pytest.fixture
def started(monkeypatch):
    """Real second processes, even for a short log."""
    processes, start = [], subprocess.Popen
    monkeypatch.setattr(second_process, "LEAST_EVENTS", 1)
    monkeypatch.setattr(second_process, "_cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(start(*a, **k)) or processes[-1])
    return processes


def verify(path, progress=None):
    with path.open("rb") as file:
        return verification.verify(file, SIGNER.key, progress=progress)


@pytest.mark.parametrize("keep", [bytes, gzip.compress])
def test_a_real_second_process_decides_the_second_half(tmp_path, monkeypatch, started, decided, log, keep):
    (path := tmp_path / "log").write_bytes(keep(log.export()))
    (tmp_path / "msgspec.py").write_text("raise SystemExit('Code beside the evidence was run.')")
    monkeypatch.chdir(tmp_path)
    verdict = verify(path, progress=lambda *_: started[0].wait())
    assert (started[0].returncode, verdict.origin) == (0, ORIGIN)
    assert max(decided) < 0.6 * len(log)
    assert verdict == log.verdict()


def test_an_interruption_ends_the_second_process(tmp_path, started, log):
    def interrupt(*_):
        raise KeyboardInterrupt

    (path := tmp_path / "log").write_bytes(log.export())
    with pytest.raises(KeyboardInterrupt):
        verify(path, interrupt)
    assert started[0].returncode is not None


def test_one_core_gets_no_second_process(tmp_path, monkeypatch, started, log):
    monkeypatch.setattr(second_process, "_cores", lambda: 1)
    (path := tmp_path / "log").write_bytes(log.export())
    assert verify(path).sound and not started
