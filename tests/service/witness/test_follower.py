"""The witness, against a house that holds its real key and does as it likes."""

import contextlib
import itertools
import shutil
import sqlite3
import tracemalloc
from base64 import b64decode
from random import Random

import httpx
import msgspec
import pytest
from msgspec.structs import replace

from bryony_domain.audit.merkle import TreeHead
from bryony_domain.core import events
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.reversals import reversal_of
from bryony_domain.tables.pit import TableChanged
from bryony_domain.tables.round_events import RoundVoided
from bryony_service.base import clock
from bryony_service.base.signed_notes import Signer, VerifierKey
from bryony_service.witness import checks
from bryony_service.witness.follower import Halted, WitnessFollower
from bryony_service.witness.store import CannotWitness, Store
from tests.domain.audited import bet
from tests.domain.tables.test_witnessed import PUPPET, pocket
from tests.forgery import Log, compact, open_tables, play_a_step
from tests.salon import CASHIER, MANAGER, OWNER, SIGNER, WITNESS_TOKEN, share_of
from tests.witnesses import PlayedHouse, bryony, confirm


@pytest.fixture
def house(tmp_path):
    house = PlayedHouse(tmp_path / "witness")
    yield house
    house.store.close()


def wheel(salon):
    return salon.table("roulette", 2, witness="wit_1")


def stake(table, seat=1):
    return bet(table, seat, "straight", 10, 5)


def take_share(house, table):
    """Put the share that the witness handed in for the table's round into the log."""
    (handed,) = [share for share in house.shares if share["round"] == table.round.id]
    command = replace(share_of(table.salon.events, table.round.id), share=b64decode(handed["share"]))
    table.salon.do(WITNESS_TOKEN, table.id, command)
    return command


def spin(house, table):
    stake(table).deal()
    assert house.step()
    return take_share(house, table)


def halts(house):
    """The problem that `bryony verify` finds in the evidence. The witness has signed nothing since, and never will."""
    signed = [*house.notes], [*house.shares]
    with pytest.raises(Halted) as halted:
        house.step()
    assert (house.notes, house.shares) == signed
    with pytest.raises(Halted):
        house.restart()
    verdict = confirm(halted.value)
    assert verdict["as_signed"]
    return verdict["problem"]["position"], verdict["problem"]["code"]


def notices(house, kind):
    return [notice.detail for notice in house.store.notices() if notice.kind == kind]


def test_it_follows_every_game_through_restarts_and_signs_each_round_once(house):
    tables, random = open_tables(house.salon, witness="wit_1"), Random(2)
    for turn in range(8):
        for table in tables:
            if table.round.awaiting_witness:
                take_share(house, table)
            elif turn == 6:
                table.void()
            else:
                play_a_step(table, random)
        assert house.step(), house.witness.trouble
        assert house.cosigned_sizes()[-1] == len(house.salon.events)
        if turn % 2:
            house.restart()
    assert len({share["round"] for share in house.shares}) == len(house.shares) >= 2 * len(tables)
    assert list(house.store.lines(0, 10**6)) == Log(house.salon).lines


def test_a_live_card_game_holds_up_no_other_table(house):
    cards = house.salon.table("taroki", 3, coins=10**6).enter_all().deal()
    spin(house, wheel(house.salon))
    assert house.step() and house.cosigned_sizes()[-1] == len(house.salon.events)
    assert list(house.witness.state.replay.withheld) == [cards.round.id]


def test_what_it_has_accepted_is_on_its_disk_before_it_signs(house):
    seen = []

    def look():
        with contextlib.closing(Store(house.folder)) as other:
            seen.append((other.state().size, [share.round for share in other.shares()]))
        return [b'{"refused":[]}']

    house.answers = {"shares": look, "cosignatures": look}
    table = stake(wheel(house.salon)).deal()
    assert house.step()
    assert seen == [(len(house.salon.events), [table.round.id])] * 2


def test_a_short_payout_halts_it(house):
    table = house.salon.table("roulette", 1, chance="recorded")
    assert house.step()
    bet(table).deal().record_throw(1)
    house.log = log = Log(house.salon)
    position = log.find("round.settled")
    log.edit(
        position, transfers=[transfer | {"amount": transfer["amount"] - 1} for transfer in log[position]["transfers"]]
    )
    assert halts(house) == (position, "wrong_event")


def test_a_stacked_deck_halts_it_when_the_round_ends(house):
    table = house.salon.table("yarock", 3).enter_all().stack().deal()
    assert house.step()
    house.restart()
    table.void()
    assert halts(house) == (Log(house.salon).find("draw.shuffled"), "wrong_draw")


def test_a_reversal_of_what_never_was_halts_it(house):
    salon = house.salon
    player = salon.player()
    (small,) = salon.do(CASHIER, player, BoughtIn(5))
    salon.do(MANAGER, player, reversal_of(small))
    assert house.step()
    house.restart()
    (small,) = salon.do(CASHIER, player, BoughtIn(5))
    (false,) = salon.do(MANAGER, player, replace(reversal_of(small), amount=500))
    assert halts(house) == (false.position, "misquoted")


def test_a_puppets_share_halts_it(house):
    table = wheel(house.salon)
    round = table.round.id
    honest = spin(house, table)
    house.log = log = Log(house.salon)
    forged = replace(honest, share=PUPPET.share(honest.origin, round, honest.digest))
    position = log.edit(log.find("round.witnessed"), data=msgspec.to_builtins(forged))
    assert halts(house) == (position, "refused")


def test_it_signs_no_second_share_for_a_rounds_id(house):
    table = stake(wheel(house.salon)).deal()
    round = table.round.id
    assert house.step()
    # The house reads the share, voids the round, and opens the next under the same id to have another.
    house.salon.chance._fresh = lambda: (round, "ff")
    stake(table.void(), 2).deal()
    assert halts(house) == (Log(house.salon).find("round.opened"), "reused_round")
    assert len(house.shares) == 1


def test_a_bet_slipped_in_after_the_close_is_a_fork(house):
    stake(wheel(house.salon)).deal()
    assert house.step()
    closed = len(house.salon.events)
    house.salon = house.new_history()
    stake(stake(wheel(house.salon)), 2).deal()
    assert halts(house) == (closed, "fork")


def test_a_log_that_is_cut_back_is_stale_until_it_grows_another_way(house):
    house.salon.player()
    common = len(house.salon.events)
    house.salon.player(7)
    assert house.step()
    house.salon = house.new_history()
    house.salon.player()
    assert not house.step()
    assert f"stale: it has {common} events, and the witness has seen {common + 2}" in house.witness.trouble
    assert house.cosigned_sizes() == [common + 2]
    house.salon.player(8)
    assert halts(house) == (common + 2, "fork")


def test_a_stale_checkpoint_alone_does_no_harm(house):
    earlier = Log(house.salon)
    house.salon.player()
    assert house.step()
    house.log = earlier
    assert not house.step()
    house.log = None
    assert house.step() and house.witness.trouble is None


def test_a_void_after_the_share_was_read_is_reported_with_the_draw_that_it_hid(house):
    table = stake(wheel(house.salon)).deal()
    round = table.round.id
    assert house.step()
    table.time_out()
    assert house.step()
    hidden = pocket(bytes.fromhex(table.told("round.voided")[0].seed), [], b64decode(house.shares[0]["share"]))
    (notice,) = notices(house, "void_after_close")
    assert round in notice and notice.endswith(f"its share never reached the log; its first draw: {hidden}.")


def test_a_restore_after_the_share_was_read_halts_it_and_its_keeper_is_shown_the_orphan(house):
    def until_the_backup(salon, kept=None):
        table = wheel(salon)
        if kept:
            stake(table).deal()
            salon.do(WITNESS_TOKEN, table.id, kept)
        return table

    table = until_the_backup(house.salon)
    kept = spin(house, table)
    round, common = stake(table).round.id, len(house.salon.events)
    table.deal()
    assert house.step()
    house.salon = house.new_history()
    table = stake(until_the_backup(house.salon, kept))
    (voided, *_) = house.salon.do("operator", table.id, RoundVoided("rewind"))
    assert halts(house)[1] == "fork"
    house.store.close()

    retired = bryony("witness-retire", "--data", house.folder, "--yes")
    hidden = pocket(bytes.fromhex(voided.data.seed), [], b64decode(house.shares[1]["share"]))
    assert retired.exit_code == 0, retired.output
    assert f"share {common} events. Orphaned: 1 share." in retired.output
    assert f"  {round}, whose betting closed at {common + 1}; its first draw: {hidden}\n" in retired.output
    new_key = bryony("witness-key", "--data", house.folder).output
    assert retired.output.endswith(new_key) and new_key.strip() != house.key
    (old,) = house.folder.glob("retired-*")
    assert (old / "evidence" / "witness.jsonl").exists() and len((old / "shares.jsonl").read_text().splitlines()) == 2
    assert bryony("witness-key", "--data", old).exit_code == 2


def test_a_witness_quietly_removed_is_reported(house):
    table = wheel(house.salon)
    house.salon.do(MANAGER, table.id, TableChanged({}, witness=None))
    assert house.step()
    assert notices(house, "witness_changed") == [f"Roulette ({table.id}) lost wit_1, and now has no witness."]


def test_it_finds_the_exceptions_that_the_verifier_does_however_often_it_restarts(house):
    salon = house.salon
    salon.do(OWNER, "house", ThresholdSet(1_000))
    friend = salon.player(20_000)
    for _ in range(6):
        salon.do(MANAGER, friend, GiftGiven(1_000))
        salon.do(MANAGER, friend, CashedOut(1_000))
        assert house.step()
        house.restart()
    salon.do(OWNER, "house", ThresholdSet(None))
    assert house.step()
    rows = Log(salon).verdict().exceptions
    found = {notice.id: notice.detail for notice in house.store.notices() if notice.kind == "exception"}
    assert {"both_sides", "control_loosened"} <= {row.kind for row in rows}
    assert found.keys() == {row.id for row in rows} and all(row.detail in found[row.id] for row in rows)


def test_events_dated_ahead_of_its_clock_are_reported_once(house, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda now=house.salon.at: now)
    house.salon.wait(59)
    house.salon.player()
    assert house.step() and notices(house, "ahead_of_clock") == []
    for _ in range(2):
        house.salon.wait(2)
        house.salon.player()
        assert house.step()
    assert len(notices(house, "ahead_of_clock")) == 1


@pytest.mark.parametrize("house_shows_its_cosignature", [True, False])
def test_a_witness_whose_own_data_was_restored_halts(house, tmp_path, house_shows_its_cosignature):
    table = wheel(house.salon)
    assert house.step()
    with contextlib.closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        house.store.database.backup(backup)
    spin(house, table)
    house.store.close()
    shutil.copy(tmp_path / "backup.db", house.folder / "witness.db")
    if not house_shows_its_cosignature:
        house.notes.clear()
    house.restart()
    with pytest.raises(Halted, match="the folder was restored"):
        house.step()


def test_one_key_witnesses_one_house_from_one_process(house):
    assert house.step()
    with pytest.raises(CannotWitness, match="alone"):
        WitnessFollower(house.store, VerifierKey(Signer.of_house("main", bytes(32)).key), None)
    with house.store.alone(), pytest.raises(CannotWitness, match="already"), house.store.alone():
        pass


def test_starting_again_reads_only_the_live_rounds_and_what_it_missed(house, monkeypatch):
    table = wheel(house.salon)
    for _ in range(20):
        spin(house, table)
    assert house.step()
    house.restart()
    read, decode = [], checks.rules.decode
    monkeypatch.setattr(checks.rules, "decode", lambda line: read.append(line) or decode(line))
    stake(table)
    assert house.step()
    assert set(read) == set(Log(house.salon).lines[-2:])


def test_a_new_release_decides_the_copy_again_and_carries_on(house, monkeypatch):
    table = wheel(house.salon)
    spin(house, table)
    cards = house.salon.table("yarock", 3).enter_all().deal()
    assert house.step()
    house.store.database.execute("UPDATE books SET value = 'as another release wrote it'")
    monkeypatch.setattr(checks, "RELEASE", "99")
    house.restart()
    spin(house, table)
    cards.void()
    assert house.step() and house.cosigned_sizes()[-1] == len(house.salon.events)


def test_a_witness_older_than_its_house_asks_to_be_upgraded_accuses_nobody_and_goes_on_afterwards(house, monkeypatch):
    table = wheel(house.salon)
    assert house.step()
    signed = [*house.notes]
    house.salon.do(OWNER, "house", ThresholdSet(5))
    stake(table).deal()
    with monkeypatch.context() as older:
        older.delitem(events._decoders, ThresholdSet.event_type)
        for _ in range(2):
            with pytest.raises(CannotWitness, match=r"needs a newer Bryony.*Upgrade the witness"):
                house.step()
            house.restart()
    assert (house.notes, house.shares) == (signed, []) and not (house.folder / "evidence").exists()

    monkeypatch.setattr(checks, "RELEASE", "99")
    house.restart()
    assert house.step() and house.cosigned_sizes()[-1] == len(house.salon.events)
    take_share(house, table)


def endless(chunk):
    return lambda: itertools.repeat(chunk)


VAST = TreeHead(10**19 - 1, bytes(32))
GARBAGE = {
    "an endless line": (lambda log: endless(b"x" * 65_536), "a line of over 8,388,608 bytes"),
    "a page": (lambda log: lambda: [b"<html>\x1b[2J</html>"], "cannot be read"),
    "nothing": (lambda log: list, "is empty"),
    "deep JSON": (lambda log: lambda: [b'{"a":' + b"[" * 100_000], "cannot be read"),
    "another key": (lambda log: lambda: [log.export().replace(b"main/", b"mean/")], "checkpoint is worthless"),
    "too few lines": (lambda log: lambda: log.export().splitlines(True)[:1], "do not lead to its checkpoint"),
    "other lines": (lambda log: lambda: [log.export()], "do not lead to its checkpoint"),
    "a vast log": (
        lambda log: lambda: [compact({"checkpoint": SIGNER.checkpoint(VAST)})],
        "do not lead to its checkpoint",
    ),
    "an error": (lambda log: lambda: httpx.Response(502, content=endless(b"x" * 65_536)()), "status 502"),
    "a redirect": (lambda log: lambda: httpx.Response(302, headers={"Location": "/"}, content=iter([])), "status 302"),
    "no token": (lambda log: lambda: httpx.Response(401, content=iter([])), "refuses this witness's token"),
}


@pytest.mark.parametrize("garbage", GARBAGE)
def test_garbage_is_reported_in_bounded_memory_and_proves_nothing(house, garbage):
    assert house.step()
    house.salon.player()
    answer, report = GARBAGE[garbage]
    house.answers["log"] = answer(Log(house.salon))
    tracemalloc.start()
    try:
        assert not house.step()
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    assert report in house.witness.trouble and house.witness.trouble.isprintable()
    house.answers.clear()
    assert house.step() and house.cosigned_sizes()[-1] == len(house.salon.events)


def test_an_endless_answer_is_cut_off(house, monkeypatch):
    monkeypatch.setattr("bryony_service.witness.client.MAX_PART_BYTES", 1 << 20)
    house.answers["log"] = endless(b"{}\n" * 1_000)
    assert not house.step() and "longer than 1,048,576 bytes" in house.witness.trouble


def test_it_signs_nothing_past_the_end_of_a_round_whose_secrets_the_house_keeps(house):
    table = house.salon.table("yarock", 3).enter_all().deal()
    assert house.step()
    signed = house.cosigned_sizes()
    table.void()
    house.answers["events"] = lambda: [b'{"events":[{"position":1}]}']
    assert not house.step() and "does not show its event" in house.witness.trouble
    assert house.cosigned_sizes() == signed
    house.answers.clear()
    assert house.step()


def test_an_event_replaced_by_its_hash_on_the_way_is_no_evidence_against_the_house(house):
    stake(wheel(house.salon))
    house.log = Log(house.salon)
    house.log.withhold(len(house.log))
    assert not house.step() and "withheld" in house.witness.trouble
    house.log = None
    assert house.step()
