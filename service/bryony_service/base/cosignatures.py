"""A witness's key and its two kinds of signature: a C2SP `tlog-cosignature` on a checkpoint, and a round's share."""

from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct
from nacl.signing import SigningKey

from bryony_domain.core.times import stamp
from bryony_domain.tables.draws import BAD_WITNESS_KEY, Signatures, share_text
from bryony_service.base.signed_notes import (
    MalformedNote,
    NotSigned,
    PublicKey,
    key_id,
    key_text,
    read_key,
    signature_line,
    split_note,
)

_COSIGNATURE_V1 = b"\x04"
_TIME_BYTES = 8
_LAST_TIME = 253_402_300_799
"""The end of the year 9999. The format allows later times, but no calendar here does."""


def _message(time: int, text: str) -> bytes:
    return f"cosignature/v1\ntime {time}\n{text}".encode()


def cosigned_at(time: int) -> str:
    return stamp(datetime.fromtimestamp(time, UTC))


class Cosigner:
    def __init__(self, secret: bytes) -> None:
        self._private = SigningKey(secret)
        point = bytes(self._private.verify_key)
        self.name = f"bryony-witness/{sha256(point).hexdigest()[:16]}"
        self._id = key_id(self.name, _COSIGNATURE_V1 + point)
        self.key = key_text(self.name, _COSIGNATURE_V1 + point)

    def cosign(self, note: str, time: int) -> str:
        """The note, with one more line. `time` is in seconds since 1970."""
        signature = self._private.sign(_message(time, split_note(note)[0])).signature
        return note + signature_line(self.name, self._id + time.to_bytes(_TIME_BYTES) + signature)

    def share(self, origin: str, round: str, digest: bytes) -> bytes:
        return self._private.sign(share_text(origin, round, digest)).signature


class Cosigned(Struct, frozen=True):
    """A witness's newest cosigned checkpoint."""

    checkpoint: str
    proof: list[bytes]
    """That the longer of it and the checkpoint that it comes with extends the shorter."""


class Cosignature(NamedTuple):
    time: int
    line: str


class WitnessKey:
    def __init__(self, text: str) -> None:
        self.name, self._id, typed_key = read_key(text, "`bryony witness-key` prints it")
        if not typed_key.startswith(_COSIGNATURE_V1):
            raise MalformedNote("it is not a witness's key, which is of type 0x04")
        self.point = typed_key[1:]
        self.public = PublicKey(self.point)
        self.text = key_text(self.name, typed_key)

    def cosignature(self, note: str) -> Cosignature | None:
        """This key's on a note, or None if it has no line there. Raises `NotSigned` for a false one."""
        text, signatures = split_note(note)
        found = []
        for name, signed in signatures:
            if (name, signed[:4]) == (self.name, self._id):
                time, signature = int.from_bytes(signed[4 : 4 + _TIME_BYTES]), signed[4 + _TIME_BYTES :]
                if time > _LAST_TIME or not self.public.signed(_message(time, text), signature):
                    raise NotSigned(f"the cosignature of {self.name} is false")
                found.append(Cosignature(time, signature_line(name, signed)))
        return max(found, default=None)


witness_key = lru_cache(maxsize=1024)(WitnessKey)
"""Checking a point takes as long as checking a signature, and the same few keys come again with every share."""


class Ed25519(Signatures):
    def point(self, key: str) -> bytes:
        try:
            read = witness_key(key)
        except MalformedNote as error:
            raise BAD_WITNESS_KEY(f"The `key` cannot be used: {error}.", field="key") from None
        if read.text != key:
            raise BAD_WITNESS_KEY("The `key` must have no space around it.", field="key")
        return read.point

    def signed(self, key: str, message: bytes, signature: bytes) -> bool:
        try:
            return witness_key(key).public.signed(message, signature)
        except MalformedNote:  # A receipt names its witness's key without the appointment that checked it.
            return False


ED25519 = Ed25519()
