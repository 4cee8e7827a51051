"""Witnessed draws, by the rules alone."""

import hashlib
import hmac
import itertools
from base64 import b64encode

import pytest
from msgspec.structs import replace

from bryony_domain.core.times import later
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.pit import TableChanged, TableClosing, TableReopened
from bryony_domain.tables.round_events import RoundVoided
from bryony_domain.tables.witnesses import WitnessAppointed, WitnessDismissed, WitnessTokenReplaced
from bryony_service.base.cosignatures import Cosigner
from bryony_service.base.signed_notes import key_text
from tests.domain.audited import bet
from tests.salon import CLIENT, MANAGER, OWNER, SIGNER, WITNESS, WITNESS_TOKEN, Salon, refused, share_of

PUPPET = Cosigner(b"p" * 32)
GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


@pytest.fixture
def table(salon):
    return salon.table("roulette", 2, witness=salon.appoint())


def pocket(seed, player_seeds, share=None):
    """A round's first spin, written out from the manual."""
    mix = hashlib.sha256(b"".join(len(text).to_bytes(2) + text.encode() for text in player_seeds)).digest()
    if share is not None:
        mix = hashlib.sha256(mix + share).digest()
    block = hmac.digest(seed, mix + bytes(8), "sha256")
    words = (int.from_bytes(block[at : at + 4]) for at in range(0, 32, 4))
    return next(word % 37 for word in words if word < 2**32 - 2**32 % 37)


def test_nothing_is_drawn_until_the_share_comes_and_the_draw_then_follows_from_it(salon, table):
    opened = table.told("round.opened")[-1]
    assert (opened.draws, opened.witness, opened.options["witness_seconds"]) == (2, WITNESS.key, 120)
    assert (table.view()["witness"], table.view()["awaiting_witness"]) == (WITNESS.key, False)
    table.move(1, {"type": "bet", "kind": "straight", "numbers": [5], "amount": 10}, seed="mine").deal()
    seen = table.view(1)
    assert (seen["awaiting_witness"], seen["moves"], seen["deadline"]) == (True, [], later(salon.at, 120))
    assert table.told("draw.thrown") == []
    with refused("betting_closed"):
        bet(table, 2)
    with refused("awaiting_witness"):
        table.move(1, {"type": "back"})
    table.witnessed()
    (share,) = table.told("round.witnessed")
    assert table.told("draw.thrown")[0].faces == (pocket(bytes.fromhex(table.settled.seed), ["mine"], share.share),)


def test_a_table_without_a_witness_writes_what_it_always_did(salon):
    salon.appoint()
    opened = salon.table("roulette").told("round.opened")[0]
    assert (opened.draws, opened.witness, "witness_seconds" in opened.options) == (1, None, False)


def test_a_round_whose_share_does_not_come_in_time_is_refunded(salon):
    table = salon.table("roulette", 1, witness=salon.appoint(), witness_seconds=5)
    started = salon.at
    bet(table).deal()
    late = share_of(salon.events, table.round.id)
    with refused("not_due"):
        salon.do("timer", table.id, RoundVoided("no_witness"))
    table.time_out()
    assert (salon.at, salon.balance(table.players[1])) == (later(started, 5), 1000)
    assert table.told("round.voided")[0].cause == "no_witness"
    with refused("no_share_due"):
        salon.do(WITNESS_TOKEN, table.id, late)


def test_only_the_witnesss_own_signature_for_this_round_is_a_share(salon, table):
    bet(table).deal()
    share = share_of(salon.events, table.round.id)
    # The same signature with S + L, which a lax verifier would take for another.
    malleated = share.share[:32] + (int.from_bytes(share.share[32:], "little") + GROUP_ORDER).to_bytes(32, "little")
    for false in (
        share_of(salon.events, table.round.id, PUPPET),
        replace(share, share=malleated),
        replace(share, share=WITNESS.share(share.origin, "rnd_other", share.digest)),
        replace(share, digest=bytes(32)),
    ):
        with refused("bad_share"):
            salon.do(WITNESS_TOKEN, table.id, false)
    with refused("forbidden"):
        salon.do(OWNER, table.id, share)
    assert table.round.awaiting_witness


def test_a_round_takes_one_share(salon):
    table = salon.table("yarock", 3, witness=salon.appoint()).enter_all().deal().witnessed()
    with refused("no_share_due"):
        table.witnessed()


def test_a_change_of_witness_holds_from_the_next_round(salon, table):
    bet(table)
    (changed,) = salon.do(MANAGER, table.id, TableChanged({}, witness=None))
    assert changed.data.was == {"witness": "wit_1"}
    with refused("witness_in_use"):
        salon.do(OWNER, "wit_1", WitnessDismissed())
    table.deal().witnessed()
    while table.round.phase != "betting":
        table.time_out()
    assert table.round.witness is None
    salon.do(OWNER, "wit_1", WitnessDismissed())
    with refused("witness_dismissed"):
        salon.do(MANAGER, table.id, TableChanged({}, witness="wit_1"))
    with refused("unauthorized"):
        salon.do(WITNESS_TOKEN, table.id, RoundVoided("staff"))


def test_a_closed_table_does_not_reopen_with_a_witness_that_has_gone(salon, table):
    salon.do(MANAGER, table.id, TableClosing())
    salon.do(OWNER, "wit_1", WitnessDismissed())
    with refused("witness_dismissed"):
        salon.do(MANAGER, table.id, TableReopened(0))


def test_only_a_seeded_table_has_a_witness_and_it_must_be_appointed(salon):
    with refused("witness_not_found"):
        salon.table("roulette", witness="wit_1")
    with refused("invalid_request"):
        salon.table("roulette", chance="recorded", witness=salon.appoint())


def test_a_witnesss_token_comes_only_with_its_appointment_and_a_new_one_ends_the_old(salon, table):
    with refused("role_by_appointment"):
        salon.do(OWNER, "tok_new", TokenIssued("witness"))
    with refused("forbidden"):
        salon.do(MANAGER, "wit_2", WitnessAppointed(PUPPET.key, "tok_new"))
    salon.do(OWNER, "wit_1", WitnessTokenReplaced("tok_new"))
    bet(table).deal()
    with refused("unauthorized"):
        table.witnessed()
    salon.do("tok_new", table.id, share_of(salon.events, table.round.id))


@pytest.mark.parametrize(
    ("key", "code"),
    [
        (key_text("identity", b"\x04\x01" + bytes(31)), "bad_witness_key"),
        (SIGNER.key, "bad_witness_key"),
        (f"{PUPPET.key}\n", "bad_witness_key"),
        (b64encode(bytes(33)).decode(), "bad_witness_key"),
        (key_text("alias", b"\x04" + bytes(WITNESS._private.verify_key)), "witness_key_used"),
    ],
)
def test_a_key_must_be_a_witnesss_sound_and_its_own(salon, key, code):
    salon.appoint()
    with refused(code):
        salon.do(OWNER, "wit_2", WitnessAppointed(key, "tok_new"))


def seventeens(table, spins):
    """The house knows each round's seed, and its accomplice tries seeds until one gives 17, then bets last."""
    salon = table.salon
    for _ in range(spins):
        table.move(1, {"type": "bet", "kind": "straight", "numbers": [1], "amount": 1}, seed="honest")
        secret = bytes.fromhex(salon.chance.reveal(table.round))
        # At a witnessed table it must guess the share. Its best is the last one, or one by a key of its own.
        shares = table.told("round.witnessed")
        guess = table.round.witness and (shares[-1].share if shares else PUPPET.share("", table.round.id, bytes(32)))
        chosen = next(seed for seed in map(str, itertools.count()) if pocket(secret, ["honest", seed], guess) == 17)
        table.move(2, {"type": "bet", "kind": "straight", "numbers": [17], "amount": 1}, seed=chosen, by=CLIENT).deal()
        if table.round.awaiting_witness:
            table.witnessed()
    return [thrown.faces for thrown in table.told("draw.thrown")].count((17,))


def test_a_house_with_every_secret_and_an_accomplice_chooses_the_pocket_unless_there_is_a_witness():
    salon = Salon()
    assert seventeens(salon.table("roulette", 2), 20) == 20
    # Chance gives 10 in 370, and more than 22 about once in 5,000 tries.
    assert seventeens(salon.table("roulette", 2, witness=salon.appoint()), 370) <= 22
