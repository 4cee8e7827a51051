from base64 import b64decode, b64encode
from hashlib import sha256

import pytest

from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.proofs import is_included
from bryony_service.base.signed_notes import MalformedNote, NotSigned, Signer, VerifierKey

# The worked example of Go's sumdb/note package, which the C2SP text describes.
GO_SECRET = b64decode("AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz")[1:]
GO_KEY = "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW"
GO_TEXT = "If you think cryptography is the answer to your problem,\nthen you don't know what your problem is.\n"
GO_SIGNATURE = "x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM="

HOUSE = Signer.of_house("main", b"h" * 32)
KEY = VerifierKey(HOUSE.key + "\n")
HEAD = TreeHead(41, sha256(b"root").digest())
ROOT = b64encode(HEAD.root).decode()
NOTE = HOUSE.checkpoint(HEAD)


def test_keys_and_notes_are_those_of_the_reference_implementation():
    signer = Signer("PeterNeumann", GO_SECRET)
    note = f"{GO_TEXT}\n— PeterNeumann {GO_SIGNATURE}\n"
    assert (signer.key, signer.sign(GO_TEXT)) == (GO_KEY, note)
    assert VerifierKey(GO_KEY).open(note) == GO_TEXT


def test_a_checkpoint_is_its_origin_size_and_root_signed_in_the_origins_name():
    origin, size, root, blank, signature, end = NOTE.split("\n")
    assert (origin, size, root, blank, end) == (KEY.name, "41", ROOT, "", "")
    assert signature.startswith(f"\u2014 {origin} ")
    assert KEY.checkpoint(NOTE) == (origin, HEAD)


def test_two_houses_called_main_have_different_origins():
    assert VerifierKey(Signer.of_house("main", b"i" * 32).key).name != KEY.name


def test_signatures_of_unknown_keys_are_passed_over_even_under_the_same_name():
    text, _, ours = NOTE.rpartition("\n\n")
    others = [Signer(KEY.name if n % 2 else "witness", bytes([n]) * 32).sign(text + "\n") for n in range(16)]
    theirs = "".join(note.rpartition("\n\n")[2] for note in others)
    assert KEY.checkpoint(f"{text}\n\n{theirs}{ours}").head == HEAD
    with pytest.raises(NotSigned, match="not signed by this key"):
        KEY.checkpoint(f"{text}\n\n{theirs}")


def test_one_false_signature_of_the_known_key_spoils_the_note():
    with pytest.raises(NotSigned, match="false"):
        KEY.checkpoint(NOTE + HOUSE.sign("other\n").rpartition("\n\n")[2])
    with pytest.raises(NotSigned, match="false"):
        KEY.checkpoint(NOTE.replace("\n41\n", "\n40\n"))


def test_extension_lines_are_allowed():
    assert KEY.checkpoint(HOUSE.sign(f"{KEY.name}\n41\n{ROOT}\nmore\n")).head == HEAD


@pytest.mark.parametrize(
    "note",
    [
        "",
        NOTE[:-1],
        NOTE + "\n",
        NOTE.replace("—", "-"),
        NOTE.replace("\n", "\r\n"),
        HOUSE.sign(f"origin\n041\n{ROOT}\n"),
        HOUSE.sign(f"origin\n-1\n{ROOT}\n"),
        HOUSE.sign(f"origin\n٤١\n{ROOT}\n"),
        HOUSE.sign(f"\n41\n{ROOT}\n"),
        HOUSE.sign("origin\n41\n"),
        HOUSE.sign("origin\n41\nc2hvcnQ=\n"),
        HOUSE.sign(f"origin\n41\n{ROOT}\n\nmore\n"),
        HOUSE.sign(f"ori\tgin\n41\n{ROOT}\n"),
    ],
)
def test_what_the_texts_forbid_is_refused(note):
    with pytest.raises(MalformedNote):
        KEY.checkpoint(note)


@pytest.mark.parametrize("key", ["", "main", GO_KEY[:-1], GO_KEY.replace("c74f", "c74e"), GO_KEY.replace("+AR", "+Ah")])
def test_a_key_that_was_copied_wrongly_is_refused(key):
    with pytest.raises(MalformedNote):
        VerifierKey(key)


def test_a_key_vouches_only_for_the_log_that_it_is_named_for():
    with pytest.raises(NotSigned, match="of the log elsewhere"):
        KEY.checkpoint(HOUSE.sign(f"elsewhere\n41\n{ROOT}\n"))


# The field and the group's order, from RFC 8032.
P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
BASE_Y = 4 * pow(5, -1, P) % P


@pytest.mark.parametrize(
    "y",
    [1, P - 1, 0, P + 1, 1 + 2**255, 2, P - BASE_Y],
    ids=["identity", "order 2", "order 4", "unreduced", "minus zero", "off the curve", "order 2L"],
)
def test_a_key_must_be_a_canonical_point_of_prime_order(y):
    def key(y):
        typed = b"\x01" + y.to_bytes(32, "little")
        id = sha256(b"log\n" + typed).hexdigest()[:8]
        return VerifierKey(f"log+{id}+{b64encode(typed).decode()}")

    assert key(BASE_Y).name == "log"
    with pytest.raises(MalformedNote, match="prime order"):
        key(y)


@pytest.mark.parametrize(
    "respell",
    [
        lambda signed: signed[:36] + (int.from_bytes(signed[36:], "little") + L).to_bytes(32, "little"),
        lambda signed: signed + b"\0",
        lambda signed: signed[:-1],
    ],
)
def test_a_signature_has_one_spelling(respell):
    text, _, signature = NOTE.rpartition(" ")
    with pytest.raises(NotSigned, match="false"):
        KEY.checkpoint(f"{text} {b64encode(respell(b64decode(signature))).decode()}\n")


@pytest.mark.parametrize("root", [b"", b"short"])
def test_nothing_is_included_under_a_root_that_is_no_hash(root):
    assert is_included(HEAD.root, 1, 1, [], HEAD.root)
    assert not is_included(root, 1, 1, [], root)
