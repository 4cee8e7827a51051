"""Our parsers, given spoiled copies of good files: each reads the file or refuses it in words, and never fails.

The examples are few and fixed. `FUZZ_EXAMPLES=20000 pytest tests/test_fuzz.py` tries new ones.
"""

import contextlib
import encodings.aliases
import gzip
import io
import json
import os
import tomllib
from functools import cache
from importlib.resources import files

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bryony_domain.audit.merkle import TreeHead
from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.refusals import Rejection
from bryony_service.audit.files import CannotRun
from bryony_service.audit.kept import kept_checkpoint
from bryony_service.audit.wording import describe, printable
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey
from bryony_service.guest_lists.reading import read_guest_list
from bryony_service.usecases.seed_files import read_seed, rehearse
from tests.domain.audit.test_nights import Night
from tests.forgery import SIGNER, Log, judge, open_tables, play_out
from tests.salon import Salon

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzzing = settings(
    max_examples=EXAMPLES or 60,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=HealthCheck,
)
pytestmark = [pytest.mark.timeout(0)] if EXAMPLES else []

AWKWARD_BYTES = [
    *(bytes([byte]) for byte in b"\0\r\n\t\"',;|.-+=(){}[]\\ \x1a\x81\xff"),
    *(text.encode() for text in ("\ufeff", "\u2028", "\x85", "٣", "²", "−", "€", "—", "sep=", "Total", "1e999", "nan")),
    *(b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"+2AA-", b"\n\n", b"9" * 5_000, b"[" * 3_000, b'{"a":' * 3_000),
]
AWKWARD_VALUES = [
    *(None, True, -1, 0, 1, 2, 37, 2**31, 2**53, 2**63, -(2**63), 10**30, 0.5, 1e308, [], {}, [[]], [0] * 50),
    *("", " ", "\0", "\x1b[2J", "x" * 5_000, "house", "timer", "cage", "../UTC", "Europe", "zz"),
    *("0001-01-01T00:00:00.000000Z", "9999-12-31T23:59:59.999999Z", "2026-02-30T00:00:00.000000Z", "9999-12-31"),
]


@st.composite
def spoiled(draw, originals):
    file = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 4))):
        start, source = (draw(st.integers(0, len(file))) for _ in range(2))
        patch = draw(st.sampled_from(AWKWARD_BYTES) | st.binary(max_size=4) | st.just(file[source : source + 30]))
        file = file[:start] + patch + file[start + draw(st.sampled_from([0, 0, 1, 3, 20, len(file)])) :]
    return file


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def spoil_a_value(random, tree, donor):
    """Well-formed still, so that it gets past the decoder and reaches the rules."""
    holder, key = random.choice(list(places(tree)))
    alike = [other[at] for other, at in places(donor) if at == key]
    if (roll := random.random()) < 0.15:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(random.choice(alike if alike and roll < 0.55 else AWKWARD_VALUES)))
    return tree


GUEST_LISTS = [
    text.encode(encoding)
    for text in (
        'name,ref,buy_in\r\nZoë,a1,"1,000"\r\n"Wren, the ""Small""",a2,5.00\r\n\r\nTotal,,1005\r\n',
        "sep=;\nGuests\n\nName;Buy-in (€);Notes\nFrançois;1.250,00 €;x\nHare;(3);\n# end\n",
        'ref\tname\tbuy in\n="007"\t"Two\nlines"\t1 000\n8\tÅsa\t1E3\n',
    )
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "windows-1252")
]


@fuzzing
@given(
    spoiled(GUEST_LISTS),
    st.none() | st.none() | st.sampled_from(sorted(set(encodings.aliases.aliases.values()))),
    st.sampled_from([None, "point", "comma"]),
)
def test_a_guest_list_is_refused_or_holds_only_what_can_be_stored(file, encoding, decimal):
    try:
        read = read_guest_list(file, encoding, decimal)
    except Rejection as rejection:
        assert 0 < len(rejection.detail.encode()) < 20_000
        return
    msgspec.json.encode(read.ignored_columns)
    for guest in read.guests:
        assert guest.name.strip() and 0 <= guest.buy_in <= 10**12
        assert b"\0" not in (guest.name + (guest.ref or "")).encode()


@cache
def logs():
    """A round of each game, with its receipt's round, and nights that use every control."""
    made = []
    for game in GAMES:
        (table,) = open_tables(salon := Salon(), [game])
        round = play_out(table, most=12)
        made.append((Log(salon).lines, round))
    for seed in range(6):
        night = Night(seed)
        for _ in range(150):
            night.step()
        made.append((Log(night.salon).lines, None))
    return made


def log_of(lines):
    log = Log(Salon())
    log.lines = list(lines)
    return log


def verdict_on(file):
    with contextlib.suppress(CannotRun):
        verdict = judge(file)
        assert printable(said := describe(verdict).replace("\n", "")) == said
        msgspec.json.encode(verdict)
        return verdict
    return None


@fuzzing
@given(st.data())
def test_a_spoiled_export_or_receipt_never_passes_for_another_log(data):
    lines, round = data.draw(st.sampled_from(logs()[: len(GAMES)]))
    log = log_of(lines)
    files = [log.export(), log.receipt(round), gzip.compress(log.export(), mtime=0)]
    file = data.draw(spoiled(files))
    assert isinstance(kept_checkpoint(io.BytesIO(file)), str)
    if (verdict := verdict_on(file)) and verdict.sound:
        assert verdict in map(judge, files)


@fuzzing
@given(st.randoms(use_true_random=True))
def test_any_event_that_a_crooked_house_signs_gets_a_verdict(random):
    lines, round = random.choice(logs())
    log = log_of(lines)
    # By type first, or most of the spoiling would fall on moves.
    events = [json.loads(line) for line in lines]
    type = random.choice(sorted({event.get("type", "") for event in events}))
    position = random.choice([event["position"] for event in events if event.get("type", "") == type])
    log[position] = spoil_a_value(random, log[position], events)
    verdict_on(log.export())
    if round:
        verdict_on(log.receipt(round))


HEAD = TreeHead(41, bytes(range(32)))
NOTE = SIGNER.checkpoint(HEAD)


@fuzzing
@given(spoiled([NOTE.encode()]), spoiled([NOTE.partition("\n\n")[0].encode() + b"\n"]), spoiled([SIGNER.key.encode()]))
def test_a_spoiled_note_or_key_is_refused_or_vouches_for_the_same_head(note, text, key):
    for key_, note_ in ((SIGNER.key.encode(), note), (key, NOTE.encode())):
        with contextlib.suppress(MalformedNote, NotSigned):
            trusted = VerifierKey(key_.decode(errors="surrogateescape"))
            assert trusted.checkpoint(note_.decode(errors="surrogateescape")).head == HEAD
    with contextlib.suppress(MalformedNote, NotSigned):
        signed = VerifierKey(SIGNER.key).checkpoint(SIGNER.sign(text.decode(errors="replace")))
        assert signed.head.size >= 0 and len(signed.head.root) == 32


SEED = (files("bryony_seeds") / "longest_night.toml").read_bytes()


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return "1979-05-27T07:32:00" if value is None else json.dumps(value)


@st.composite
def seeds_with_a_spoiled_value(draw):
    random, whole = draw(st.randoms(use_true_random=True)), tomllib.loads(SEED.decode())
    seed = whole | {"time_zone": "UTC", "guests": whole["guests"][-2:], "tables": [random.choice(whole["tables"])]}
    return "\n".join(f"{key} = {toml(value)}" for key, value in spoil_a_value(random, seed, whole).items()).encode()


@fuzzing
@given(spoiled([SEED]) | seeds_with_a_spoiled_value())
def test_a_seed_file_is_refused_or_can_be_planted(file):
    try:
        rehearse(read_seed(file))
    except Rejection as rejection:
        assert 0 < len(rejection.detail.encode()) < 2_000
