"""A witness killed at any line of its work, before a house that then shows it another history."""

import contextlib
import json
import os
import signal
import sys
from base64 import b64encode
from pathlib import Path
from random import Random

import pytest

from bryony_service import witness
from bryony_service.witness.follower import Halted, WitnessFollower
from bryony_service.witness.store import Store
from tests.domain.audited import bet
from tests.witnesses import PlayedHouse

KILLS = int(os.environ.get("WITNESS_KILLS", 60))
WITNESS_CODE = str(Path(witness.__file__).parent)


def history(house, pocket):
    """Both have a round of the same id at the same positions. They differ in one bet."""
    salon = house.new_history()
    bet(salon.table("roulette", 1, witness="wit_1"), 1, "straight", 10, pocket).deal()
    return salon


def step_until_killed(house, lines):
    """In a child, which is killed after so many lines. Gives what reached the house, and the lines of a whole step."""
    told = house.folder / "told"
    house.store.close()
    if not (child := os.fork()):
        try:
            run = 0

            def trace(frame, event, _):
                nonlocal run
                if not frame.f_code.co_filename.startswith(WITNESS_CODE):
                    return None
                run += event == "line"
                if run == lines:
                    told.write_text(json.dumps([house.shares, house.notes, None]))
                    os.kill(os.getpid(), signal.SIGKILL)
                return trace

            house.restart()
            sys.settrace(trace)
            house.step()
            told.write_text(json.dumps([house.shares, house.notes, run]))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return json.loads(told.read_text())


def signatures(house, shares, notes):
    """The shares and the roots that the house was handed, or that the witness would publish."""
    with contextlib.closing(Store(house.folder)) as store:
        shares = {share["share"] for share in shares} | {b64encode(it.share).decode() for it in store.shares()}
        notes = [*notes, store.state().cosigned]
    return shares, {note.split("\n")[2] for note in notes if note}


def kills(tmp_path, count):
    """For each kill, how many shares of the round and how many histories were signed, and whether the witness halted."""

    def trial(name, lines):
        house = PlayedHouse(tmp_path / name)
        house.salon = history(house, 1)
        shares, notes, run = step_until_killed(house, lines)
        shares, roots = signatures(house, shares, notes)
        house.salon, halted = history(house, 2), False
        house.restart()
        try:
            assert house.step()
        except Halted:
            halted = True
        house.store.close()
        later = signatures(house, house.shares, house.notes)
        return len(shares | later[0]), len(roots | later[1]), halted, run

    whole = trial("whole", -1)[3]
    # Most lines go on reading the log. Half the kills fall near the commit and the signatures that follow it.
    points = [Random(number).randrange(max(whole - 150, 1) if number % 2 else 1, whole) for number in range(count)]
    return [trial(str(number), lines)[:3] for number, lines in enumerate(points)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_never_signs_two_digests_for_a_round_or_two_histories(tmp_path):
    outcomes = kills(tmp_path, KILLS)
    assert max(max(shares, histories) for shares, histories, _ in outcomes) == 1
    assert {halted for *_, halted in outcomes} == {False, True}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_kills_catch_a_witness_that_signs_before_it_commits(tmp_path, monkeypatch):
    step = WitnessFollower.try_step

    @contextlib.contextmanager
    def uncommitted(store):
        if not store.database.in_transaction:
            store.database.execute("BEGIN")
        yield

    def sign_at_once(store, cosigner, origin):
        for round, digest in store.database.execute("SELECT round, digest FROM shares").fetchall():
            store.database.execute("UPDATE shares SET share = ?", (cosigner.share(origin, round, digest),))

    def step_then_commit(self, wait):
        try:
            return step(self, wait)
        finally:
            self._store.database.commit()

    monkeypatch.setattr(Store, "transaction", uncommitted)
    monkeypatch.setattr(Store, "sign_shares", sign_at_once)
    monkeypatch.setattr(WitnessFollower, "try_step", step_then_commit)
    assert any(shares == 2 for shares, *_ in kills(tmp_path, 20))
