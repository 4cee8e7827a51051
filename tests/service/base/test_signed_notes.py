from base64 import b64decode, b64encode
from hashlib import sha256

import pytest

from bryony_domain.audit.merkle import TreeHead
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
    assert KEY.checkpoint(HOUSE.sign(f"origin\n41\n{ROOT}\nmore\n")).head == HEAD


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
