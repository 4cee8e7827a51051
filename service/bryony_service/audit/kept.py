"""What an auditor has kept from before: a file or a printed sheet, as an editor, a mail program or a scanner left it."""

import codecs
import contextlib
import re
import zlib
from typing import IO

import chardet
import msgspec
from msgspec import Struct

from bryony_domain.audit.lines import UNREADABLE
from bryony_service.audit.files import GZIP, MAX_LINE_BYTES, CannotRun
from bryony_service.base.signed_notes import (
    MAX_NOTE_BYTES,
    Checkpoint,
    MalformedNote,
    NotSigned,
    VerifierKey,
    split_note,
)

MAX_KEPT_BYTES = 32 << 20

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_OPENS_WITH_A_NOTE = re.compile(r"\S+\n\d+\n")
# In text whose white space is single spaces. Printing wraps the long lines, and the dash seldom survives.
_NOTE = re.compile(
    r"(?<![^ \"])(?P<origin>[^ +\"]{1,200}) (?P<size>\d{1,19}) (?P<root>(?:[A-Za-z0-9+/] ?){43}=)"
    r" (?:\S{1,8} )?(?P<name>[^ +]{1,200}) (?P<signature>(?:[A-Za-z0-9+/] ?){91}=)",
    re.ASCII,
)


class _Kept(Struct):
    checkpoint: msgspec.Raw


def as_text(kept: bytes) -> str:
    encoding = chardet.detect(kept, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    return kept.decode(encoding or "utf-8", "replace").replace("\r\n", "\n").strip()


def kept_checkpoint(source: IO[bytes]) -> str:
    """The checkpoint in a kept file: the note itself, a JSON string or an object's `checkpoint`, or a sheet's first."""
    kept = source.read(MAX_KEPT_BYTES)
    if kept.startswith(GZIP):
        with contextlib.suppress(zlib.error):
            kept = zlib.decompressobj(wbits=31).decompress(kept, MAX_KEPT_BYTES)
    json = kept.removeprefix(codecs.BOM_UTF8).strip()
    for document in (json, json[: json.find(b"\n")]):
        with contextlib.suppress(*UNREADABLE):
            note = msgspec.json.decode(document, type=_Kept).checkpoint if document.startswith(b"{") else document
            if len(note) <= MAX_LINE_BYTES:
                return msgspec.json.decode(note, type=str)
    # A note has no carriage returns and ends with one line break, whatever a shell or an editor has done to it since.
    text = as_text(kept[: 2 * MAX_NOTE_BYTES]) + "\n"
    with contextlib.suppress(MalformedNote):
        if _OPENS_WITH_A_NOTE.match(text) and split_note(text):
            return text  # With whatever witnesses have signed.
    return checkpoint_within(text) or text


def checkpoint_within(text: str) -> str | None:
    """The first one, even as a cell of CSV holds it."""
    found = _NOTE.search(" ".join(text.replace("\\n", " ").split()))
    if found is None:
        return None
    root, signature = (found[part].replace(" ", "") for part in ("root", "signature"))
    return f"{found['origin']}\n{found['size']}\n{root}\n\n— {found['name']} {signature}\n"


def read_checkpoint(key: VerifierKey, note: str, called: str) -> Checkpoint:
    """Raises `NotSigned` only for the note of some other key altogether. A slip in copying is no evidence."""
    try:
        return key.checkpoint(note)
    except MalformedNote as error:
        raise CannotRun(f"{called} cannot be read: {error}. Was all of it copied?") from None
    except NotSigned as error:
        if not any(map(key.resembles, split_note(note)[1])):
            raise
        raise CannotRun(
            f"{called} looks mistyped: {error}. Compare it with the original, or scan its QR code."
        ) from None
