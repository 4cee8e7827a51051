"""The schedule: the names and reasons that an export lacks, signed by the house. No guest is named in it."""

import codecs
from base64 import b64encode
from hashlib import sha256
from typing import IO

import msgspec
from msgspec import Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.core.events import Event, Fact
from bryony_service.audit.files import CannotRun
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey

MAX_SCHEDULE_BYTES = 256 << 20


class Entry(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A line: an id with its name, an event with its reason, or last of all the signature over the others."""

    id: str | None = None
    name: str = ""
    position: int | None = None
    at: str = ""
    """A restored backup gives a position to another event, but not at the same time."""
    reason: str = ""
    signed: str | None = None


def signed_text(origin: str, digest: bytes) -> str:
    """Its second line is no size, so it can never pass for a checkpoint."""
    return f"{origin}\nschedule/v1\n{b64encode(digest).decode()}\n"


class Schedule:
    """A schedule that the key vouches for. As it follows a log, it keeps the reasons that belong to it."""

    def __init__(self, source: IO[bytes], key: VerifierKey) -> None:
        self.names: dict[str, str] = {}
        self.reasons: dict[int, str] = {}
        self._offered: dict[int, Entry] = {}
        file = source.read(MAX_SCHEDULE_BYTES + 1)
        if len(file) > MAX_SCHEDULE_BYTES:
            raise CannotRun(f"A schedule is at most {MAX_SCHEDULE_BYTES} bytes.")
        body, _, last = file.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip().rpartition(b"\n")
        try:
            text = key.open(msgspec.json.decode(last, type=Entry).signed or "")
        except (*UNREADABLE, MalformedNote):
            raise CannotRun("The schedule does not end with its signature: it is cut short, or is none.") from None
        except NotSigned as error:
            raise CannotRun(f"The schedule cannot be used: {error}.") from None
        if text != signed_text(key.name, sha256(body and body + b"\n").digest()):
            raise CannotRun("The schedule is not as the house signed it. Fetch it again.")
        try:
            entries = msgspec.json.Decoder(Entry).decode_lines(body)
        except UNREADABLE as error:
            raise CannotRun(f"The schedule cannot be read: {str(error)[:300]}.") from None
        for entry in entries:
            if entry.id is not None:
                self.names[entry.id] = entry.name
            elif entry.position is not None:
                self._offered[entry.position] = entry

    def follow(self, event: Event[Fact]) -> None:
        if (entry := self._offered.pop(event.position, None)) and entry.at == event.at:
            self.reasons[event.position] = entry.reason
