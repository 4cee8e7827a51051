"""What `bryony verify` makes of witnesses, in logs that a crooked house has signed."""

import io
import json
from base64 import b64decode, b64encode
from hashlib import sha256

import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec.structs import replace

from bryony_domain.audit import proofs
from bryony_domain.audit.merkle import Frontier, TreeHead, leaf_hash
from bryony_domain.tables.pit import TableChanged
from bryony_service.audit.files import CannotRun
from bryony_service.audit.witnessing import PublishedShare
from bryony_service.audit.wording import describe
from bryony_service.base.cosignatures import Cosigner, WitnessKey
from bryony_service.base.signed_notes import NotSigned
from tests.domain.audited import bet
from tests.domain.tables.test_witnessed import pocket
from tests.forgery import Log, judge, open_tables, play_out
from tests.salon import MANAGER, WITNESS, WITNESS_TOKEN, Salon, share_of

PUPPET = Cosigner(b"p" * 32)
TRUSTED = {"keys": [WITNESS.key]}


@pytest.fixture
def table():
    salon = Salon()
    return salon.table("roulette", 2, witness=salon.appoint())


def stake(table, seat=1):
    return bet(table, seat, "straight", 10, 5)


def spin(table):
    round = table.round.id
    stake(table).deal().witnessed()
    return round


def problem(verdict):
    return verdict.problem.position, verdict.problem.code


def test_a_cosignature_is_the_bytes_that_c2sp_describes():
    """Read here by the text of tlog-cosignature and signed-note, with OpenSSL where the witness uses libsodium."""
    note = Log(Salon()).checkpoint()
    cosigned = WITNESS.cosign(note, 1_679_315_147)
    name, id, material = WITNESS.key.split("+", 2)
    material = b64decode(material)
    assert (material[0], len(material)) == (4, 33)
    assert bytes.fromhex(id) == sha256(name.encode() + b"\n" + b"\x04" + material[1:]).digest()[:4]
    assert cosigned.startswith(note) and cosigned.endswith("\n")
    dash, signer, encoded = cosigned.removeprefix(note)[:-1].split(" ")
    signed = b64decode(encoded, validate=True)
    assert (dash, signer, signed[:4].hex(), len(signed)) == ("\u2014", name, id, 4 + 8 + 64)
    assert signed[4:12] == bytes.fromhex("00000000641850cb")
    body = note[: note.index("\n\n") + 1]
    message = b"cosignature/v1\ntime 1679315147\n" + body.encode()
    Ed25519PublicKey.from_public_bytes(material[1:]).verify(signed[12:], message)


def test_another_programs_cosignature_is_read():
    note, private = Log(Salon()).checkpoint(), Ed25519PrivateKey.from_private_bytes(bytes(32))
    material = b"\x04" + private.public_key().public_bytes_raw()
    id = sha256(b"witness.example/w1\n" + material).digest()[:4]
    key = WitnessKey(f"witness.example/w1+{id.hex()}+{b64encode(material).decode()}")
    signature = private.sign(b"cosignature/v1\ntime 7\n" + note[: note.index("\n\n") + 1].encode())

    def dated(time):
        return f"{note}\u2014 witness.example/w1 {b64encode(id + time.to_bytes(8) + signature).decode()}\n"

    assert (key.cosignature(dated(7)).time, key.cosignature(note)) == (7, None)
    with pytest.raises(NotSigned):
        key.cosignature(dated(8))


def test_a_consistency_proof_ties_two_sizes_of_one_log_and_nothing_else():
    leaves = [leaf_hash(b"%d" % number) for number in range(20)]
    tree, frontier, heads = proofs.grow(leaves), Frontier(), []
    for leaf in leaves:
        frontier.extend([leaf])
        heads.append(TreeHead(frontier.size, frontier.root()))
    for new in heads:
        for old in heads[: new.size]:
            proof = proofs.hashes_of(proofs.consistency_path(old.size, new.size), tree)
            assert proofs.is_consistent(old, new, proof)
            assert not proofs.is_consistent(old._replace(root=bytes(32)), new, proof)
            assert not proofs.is_consistent(old, new._replace(root=bytes(32)), proof)


def test_every_game_verifies_at_a_witnessed_table_as_an_export_and_as_a_receipt():
    salon = Salon()
    rounds = [play_out(table, most=12) for table in open_tables(salon, witness=salon.appoint())]
    log = Log(salon)
    cosigned = log.cosigned()
    verdict = judge(log.export(cosigned), all_witnessed=True, **TRUSTED)
    assert (verdict.problem, verdict.witnessed.shares) == (None, len(rounds))
    for round in rounds:
        assert judge(log.receipt(round, cosigned), all_witnessed=True, **TRUSTED).problem is None


def test_it_says_how_far_each_witness_vouches(table):
    spin(table)
    size = len(table.salon.events)
    spin(table)
    log = Log(table.salon)
    verdict = judge(log.export(log.cosigned(size, time=86_400)), keys=[WITNESS.key, PUPPET.key])
    assert verdict.sound
    assert [(vouch.size, vouch.at) for vouch in verdict.witnessed.witnesses] == [
        (size, "1970-01-02T00:00:00.000000Z"),
        (None, None),
    ]
    assert f"through position {size}, as of 1970-01-02" in describe(verdict)


def test_a_log_or_a_receipt_that_no_trusted_witness_has_signed_fails(table):
    round = spin(table)
    log = Log(table.salon)
    early = log.cosigned(log.find("round.started"))
    for file in (log.export(), log.export(log.cosigned(by=PUPPET)), log.receipt(round), log.receipt(round, early)):
        assert judge(file).sound
        assert problem(judge(file, **TRUSTED)) == (None, "not_cosigned")


def test_a_fork_and_a_cut_back_log_are_caught(table):
    salon = table.salon
    spin(table)
    common = len(salon.events)
    spin(table)
    witnessed = Log(salon)
    latest = witnessed.cosigned()
    other = Salon()
    twin = other.table("roulette", 2, witness=other.appoint())
    spin(twin)
    cut = Log(other)
    stake(twin, 2)
    spin(twin)
    forked = Log(other)
    attached = replace(forked.cosigned(len(witnessed)), checkpoint=latest.checkpoint)
    assert problem(judge(forked.export(attached), **TRUSTED)) == (None, "fork")
    # The house attaches an early cosignature, which its fork does extend. Only the witness's own note tells.
    early = forked.export(forked.cosigned(common))
    assert judge(early, **TRUSTED).sound
    assert problem(judge(early, latest.checkpoint, **TRUSTED)) == (len(witnessed), "fork")
    assert problem(judge(cut.export(cut.cosigned()), latest.checkpoint, **TRUSTED)) == (common + 1, "cut_back")
    assert judge(witnessed.export(), latest.checkpoint, **TRUSTED).witnessed.witnesses[0].size == len(witnessed)


def test_a_puppets_share_is_caught(table):
    salon = table.salon
    salon.do(MANAGER, table.id, TableChanged({}, witness=salon.appoint(PUPPET, "wit_2")))
    round = table.round.id
    stake(table).deal().witnessed(PUPPET)
    log = Log(salon)
    for file in (log.export(log.cosigned()), log.receipt(round, log.cosigned())):
        assert problem(judge(file, **TRUSTED)) == (log.find("round.witnessed"), "untrusted_share")


def test_a_share_by_another_key_than_the_rounds_is_caught_without_any_trust(table):
    round = spin(table)
    log = Log(table.salon)
    forged = share_of(table.salon.events, round, PUPPET).share
    position = log.edit_data(log.find("round.witnessed"), share=b64encode(forged).decode())
    assert log.fault() == problem(judge(log.receipt(round))) == (position, "refused")


def test_a_second_share_for_one_round_is_caught():
    salon = Salon()
    salon.table("merelon", 2, witness=salon.appoint()).enter_all().deal().witnessed()
    log = Log(salon, withholding=False)
    second = log.insert(len(log) + 1, log[log.find("round.witnessed")])
    assert log.fault() == (second, "refused")


def test_a_bet_slipped_in_after_the_close_is_caught_and_a_receipt_can_omit_none():
    def night(accomplice):
        salon = Salon()
        table = stake(salon.table("roulette", 2, witness=salon.appoint()))
        return (stake(table, 2) if accomplice else table).deal()

    honest, rewritten = night(accomplice=False), night(accomplice=True)
    round = honest.round.id
    rewritten.salon.do(WITNESS_TOKEN, rewritten.id, share_of(honest.salon.events, round))
    log = Log(rewritten.salon)
    assert log.fault() == problem(judge(log.receipt(round))) == (log.find("round.witnessed"), "wrong_share")

    # A bet that was taken back leaves no trace in the results, so only the digest misses it.
    table = stake(night(accomplice=False).void(), 2).move(2, {"type": "withdraw"})
    round = spin(table)
    heading, opened, _, _, *rest = Log(table.salon).receipt(round).splitlines(True)
    assert judge(b"".join([heading, opened, *rest])).problem.code == "wrong_share"


def test_a_witness_quietly_removed_is_listed_and_fails_when_all_must_be_witnessed(table):
    spin(table)
    table.salon.do(MANAGER, table.id, TableChanged({}, witness=None))
    round = table.round.id
    stake(table).deal()
    log = Log(table.salon)
    export = log.export(log.cosigned())
    verdict = judge(export, **TRUSTED)
    assert verdict.sound and [listed.round for listed in verdict.witnessed.unwitnessed_rounds] == [round]
    assert round in describe(verdict)
    assert problem(judge(export, all_witnessed=True, **TRUSTED)) == (log.find("round.started"), "not_witnessed")
    with pytest.raises(CannotRun, match="needs --witness"):
        judge(export, all_witnessed=True)


def test_a_round_that_opens_without_its_tables_witness_is_caught(table):
    spin(table)
    log = Log(table.salon)
    position = log.find("round.opened")
    data = {name: value for name, value in log[position]["data"].items() if name != "witness"}
    log.edit(position, data=data | {"draws": 1})
    assert log.fault() == (position, "wrong_event")


@pytest.mark.parametrize("end", ["void", "time_out"])
def test_a_void_after_the_share_was_read_is_listed_with_the_draw_that_it_hid(table, end):
    round = stake(table).deal().round.id
    read = share_of(table.salon.events, round)
    getattr(table, end)()
    log, seed = Log(table.salon), bytes.fromhex(table.told("round.voided")[0].seed)
    published = msgspec.json.encode(PublishedShare(round, 0, read.digest, read.share))
    for file in (log.export(), log.receipt(round)):
        (void,) = judge(file).voids_after_close
        assert (void.round, void.share_logged, void.first_draw) == (round, False, None)
        verdict = judge(file, shares=[io.BytesIO(published)])
        assert verdict.voids_after_close[0].first_draw == (pocket(seed, [], read.share),)
        assert f"its first draw: {pocket(seed, [], read.share)}" in describe(verdict)
    false = json.loads(published) | {"share": b64encode(bytes(64)).decode()}
    with pytest.raises(CannotRun, match="is false"):
        judge(log.export(), shares=[io.BytesIO(json.dumps(false).encode())])
