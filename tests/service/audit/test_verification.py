"""Files that were damaged, cut or swapped after the house had signed them."""

import codecs
import gzip
from random import Random

import pytest

from bryony_service.audit.files import CannotRun
from bryony_service.audit.wording import describe
from bryony_service.base.signed_notes import Signer
from tests.forgery import Log, compact, judge, open_tables, play
from tests.salon import Salon


def night(seed=0, steps=3):
    salon = Salon()
    play(open_tables(salon, ["roulette", "fourteen"]), steps, seed)
    return Log(salon)


@pytest.fixture
def log():
    return night()


def problem(file, since=None):
    verdict = judge(file, since)
    assert not verdict.sound
    return verdict.problem.position, verdict.problem.code


@pytest.mark.parametrize(
    "keep",
    [
        lambda file: file.replace(b"\n", b"\r\n"),
        gzip.compress,
        lambda file: gzip.compress(file.replace(b"\n", b"\r\n")),
        lambda file: codecs.BOM_UTF8 + file,
        lambda file: file.rstrip(),
        lambda file: file + b"\n\r\n",
    ],
)
def test_an_export_is_sound_however_it_was_kept(log, keep):
    assert judge(keep(log.export())).sound


def test_a_flipped_byte_is_caught_at_its_position_and_is_not_laid_on_the_house(log):
    verdict = judge(log.export().replace(b'"amount":1000000000}]', b'"amount":1000000001}]'))
    assert (verdict.problem.position, verdict.as_signed) == (log.find("vault.deposited"), False)
    assert "not as the house signed it" in describe(verdict)


def test_a_flipped_byte_that_breaks_no_rule_is_caught_by_the_root(log):
    assert problem(log.export().replace(b'"name":"main"', b'"name":"mainX"')) == (None, "wrong_root")


def test_no_flipped_byte_passes_or_gives_a_traceback():
    log, random = night(steps=1), Random(0)
    for file in (log.export(), log.receipt("rnd_1")):
        heading = file.index(b"\n")
        for _ in range(150):
            flipped = bytearray(file)
            flipped[random.randrange(heading + 1, len(file) - 1)] ^= 1 << random.randrange(8)
            verdict = judge(flipped)
            # The last digit of a hash in base64 has two bits to spare.
            assert not verdict.sound or (verdict == judge(file) and verdict.kind == "receipt")
            describe(verdict)


def test_a_cut_tail_is_caught_where_it_was_cut(log):
    lines = log.export().splitlines(keepends=True)
    assert problem(b"".join(lines[:-3])) == (len(log) - 2, "cut_short")
    assert problem(b"".join(lines[:20])[:-30]) == (19, "unreadable")
    assert problem(lines[0]) == (1, "cut_short")


def test_a_cut_gzip_file_says_so():
    packed = gzip.compress(night(steps=20).export())
    assert "gzip file is damaged" in judge(packed[:-500]).problem.detail
    assert not judge(packed[:-1]).sound


def test_events_beyond_the_checkpoint_are_refused(log):
    assert problem(log.export() + log.lines[-1]) == (len(log) + 1, "beyond_checkpoint")


def test_a_log_extends_each_of_its_earlier_checkpoints(log):
    for size in (0, 1, 17, len(log)):
        verdict = log.verdict(since=log.checkpoint(size))
        assert (verdict.sound, verdict.extends) == (True, size)


def test_a_fork_is_caught_by_a_checkpoint_that_was_kept(log):
    other = night(seed=1, steps=5)
    assert other.verdict().sound
    assert problem(other.export(), since=log.checkpoint()) == (len(log), "fork")


def test_a_log_that_was_cut_back_and_signed_again_is_caught_by_a_checkpoint_that_was_kept(log):
    assert problem(log.export(), since=night(steps=4).checkpoint()) == (len(log) + 1, "cut_back")


def test_a_checkpoint_signed_by_another_key_is_worthless(log):
    forged = Signer.of_house("main", b"x" * 32).sign(log.checkpoint().partition("\n\n")[0] + "\n")
    assert problem(b"\n".join([compact({"checkpoint": forged}), *log.lines])) == (None, "bad_signature")
    assert problem(log.export(), since=forged) == (None, "bad_signature")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "is empty"),
        (b'{"code":"unauthorized"}', "begins '{\"code"),
        (b"\x89PNG\r\n\x1a\n", "begins"),
        (b"\x1f\x8bnot gzip", "gzip file is damaged"),
        ('{"checkpoint":""}'.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_is_no_export_gets_no_verdict(file, cause):
    with pytest.raises(CannotRun, match=cause):
        judge(file)


def test_a_forgers_text_cannot_write_on_the_terminal(log):
    log.edit(8, actor="\x1b[2J\nSound")
    assert "\x1b" not in (words := describe(log.verdict())) and "\nSound" not in words


def test_the_verdict_says_what_was_not_checked(log):
    words = describe(log.verdict())
    assert words.startswith(f"Sound: {len(log)} events")
    assert "2 live rounds" in words and "withheld event" in words and "--since" in words
