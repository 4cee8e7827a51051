"""Checkpoints: a C2SP `tlog-checkpoint`, signed with Ed25519 as a C2SP `signed-note`."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from nacl.bindings import crypto_core_ed25519_is_valid_point, crypto_sign_BYTES
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from bryony_domain.audit.merkle import HASH_BYTES, TreeHead

MAX_NOTE_BYTES = 1 << 20
"""Room for a hundred witnesses' signatures, even post-quantum ones."""

_ED25519 = b"\x01"
_KEY = re.compile(r"([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})")
_SIGNATURE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/=]{8,})")
_SIZE = re.compile(r"0|[1-9][0-9]{0,18}")
_FORBIDDEN = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")


class MalformedNote(Exception):
    """The text is not a key, or not a checkpoint. The message says why."""


class NotSigned(Exception):
    """The note is well formed, but the key does not vouch for it."""


class Checkpoint(NamedTuple):
    origin: str
    head: TreeHead


def key_id(name: str, typed_key: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + typed_key).digest()[:4]


def key_text(name: str, typed_key: bytes) -> str:
    return f"{name}+{key_id(name, typed_key).hex()}+{b64encode(typed_key).decode()}"


def read_key(text: str, given_by: str) -> tuple[str, bytes, bytes]:
    """A verifier key's name, its id, and its type followed by its point."""
    parts = _KEY.fullmatch(text.strip())
    if parts is None or _FORBIDDEN.search(parts[1]):
        raise MalformedNote(f"a key is one line, NAME+ID+BASE64, as {given_by}")
    name, id, typed_key = parts[1], bytes.fromhex(parts[2]), b64decode(parts[3])
    if key_id(name, typed_key) != id:
        raise MalformedNote("its id does not match the rest of it, so it was copied wrongly")
    return name, id, typed_key


def signature_line(name: str, signed: bytes) -> str:
    """`signed` is a key's id and then its signature."""
    return f"— {name} {b64encode(signed).decode()}\n"


def split_note(note: str) -> tuple[str, list[tuple[str, bytes]]]:
    """A note's text, and the name and bytes of each signature. None of them is checked."""
    if _FORBIDDEN.search(note) or len(note.encode()) > MAX_NOTE_BYTES:
        raise MalformedNote(f"a note is at most {MAX_NOTE_BYTES} bytes of text, with no control characters")
    text, blank, lines = note.rpartition("\n\n")
    if not blank or not lines.endswith("\n"):
        raise MalformedNote("it does not end with an empty line and then whole lines of signatures")
    signatures = []
    for line in lines[:-1].split("\n"):
        if (parts := _SIGNATURE.fullmatch(line)) is None:
            raise MalformedNote("a signature line is not an em dash, a key's name and base64")
        signatures.append((parts[1], _base64(parts[2], "a signature")))
    return text + "\n", signatures


def _base64(text: str, what: str) -> bytes:
    try:
        return b64decode(text, validate=True)
    except ValueError:
        raise MalformedNote(f"{what} is not base64") from None


class PublicKey:
    """An Ed25519 key under which nobody can forge a signature, or turn one signature into another.

    It is libsodium's check. OpenSSL takes any point for a key, and under the identity one signature fits every message.
    """

    def __init__(self, point: bytes) -> None:
        if not crypto_core_ed25519_is_valid_point(point):
            raise MalformedNote("it is not a canonical point of prime order, so its signatures would prove nothing")
        self._key = VerifyKey(point)

    def signed(self, message: bytes, signature: bytes) -> bool:
        """Only with a canonical R, and S below the group's order."""
        if len(signature) != crypto_sign_BYTES:
            return False
        try:
            self._key.verify(message, signature)
        except BadSignatureError:
            return False
        return True


class Signer:
    def __init__(self, name: str, secret: bytes) -> None:
        self.name = name
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        typed_key = _ED25519 + self._private.public_key().public_bytes_raw()
        self._id = key_id(name, typed_key)
        self.key = key_text(name, typed_key)

    @classmethod
    def of_house(cls, house: str, secret: bytes) -> "Signer":
        # Most houses are called `main`, and an origin must be unique. An address would not do: those change.
        public = Ed25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()
        return cls(f"bryony/{house}/{sha256(public).hexdigest()[:16]}", secret)

    def sign(self, text: str) -> str:
        return f"{text}\n{signature_line(self.name, self._id + self._private.sign(text.encode()))}"

    def checkpoint(self, head: TreeHead) -> str:
        return self.sign(f"{self.name}\n{head.size}\n{b64encode(head.root).decode()}\n")


class VerifierKey:
    def __init__(self, text: str) -> None:
        self.name, self._id, typed_key = read_key(text, "the house's /key gives it")
        if not typed_key.startswith(_ED25519):
            raise MalformedNote("it is not an Ed25519 key of a house")
        self._public = PublicKey(typed_key[1:])
        self.text = key_text(self.name, typed_key)

    def open(self, note: str) -> str:
        """The text of a note that this key has signed. Other keys' signatures are passed over."""
        text, signatures = split_note(note)
        signed = False
        for name, signature in signatures:
            if (name, signature[:4]) == (self.name, self._id):
                if not self._public.signed(text.encode(), signature[4:]):
                    raise NotSigned("its signature is false")
                signed = True
        if not signed:
            raise NotSigned(f"it is not signed by this key, {self.name}")
        return text

    def resembles(self, signature: tuple[str, bytes]) -> bool:
        """Whether one of a note's signatures has this key's name, or else its id."""
        return signature[0] == self.name or signature[1][:4] == self._id

    def checkpoint(self, note: str) -> Checkpoint:
        lines = self.open(note)[:-1].split("\n")
        if len(lines) < 3 or not all(lines) or not _SIZE.fullmatch(lines[1]):
            raise MalformedNote("its text is not an origin, a size and a root")
        root = _base64(lines[2], "its root")
        if len(root) != HASH_BYTES:
            raise MalformedNote("its root is not a SHA-256 hash")
        if lines[0] != self.name:
            raise NotSigned(f"it is of the log {lines[0][:200]}, and this key is that of {self.name}")
        return Checkpoint(lines[0], TreeHead(int(lines[1]), root))
