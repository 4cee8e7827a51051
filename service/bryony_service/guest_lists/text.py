"""From the bytes of a file to its text, whatever saved it."""

import codecs
import re

from bryony_service.base.codes import NOT_CSV, UNKNOWN_ENCODING, WRONG_ENCODING

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or an archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "compressed",
}
# Python also calls these encodings, but no file is saved in them, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}

WESTERN = "windows-1252"
_EASTERN = "windows-1250"
_OTHER_CODE_PAGES = (_EASTERN, "macintosh", "cp850")
_WORD = re.compile(rb"[A-Za-z\x80-\xff]+")
_FOREIGN_SCRIPT = re.compile(rb"[\x80-\xff]{4}")
_TYPOGRAPHY = re.compile(r"[\xa0€£–—]|(?<=\w)’(?=\w)|^[‘“„«]|[”»]$")
# Windows-1250's ř, ě, ů, č, ć, ń and ő are letters in Windows-1252 too, but fall where a western word seldom has them.
_EAST_READ_AS_WEST = re.compile(r"[aeiouyáíé]ø|ø[áíé]|[ìù]\w|è[aeiouáíéý]|i[èæ]\b|ñ(?![aeiouáéíóú])\B|õ(?!e)")
_WORDS_JUDGED = 2000


def decode(file: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was read in. A byte order mark outranks the `encoding` given."""
    for signature, kind in _NOT_TEXT.items():
        if file.startswith(signature):
            raise NOT_CSV(f"This file is {kind}. Save the list as CSV, and send that.")
    marked = next((name for mark, name in _MARKS if file.startswith(mark)), None)
    encoding = marked or encoding or _guess(file)
    try:
        if codecs.lookup(encoding).name in _NOT_CHARSETS:
            raise LookupError(encoding)
        text = file.decode(encoding)
    except UnicodeDecodeError as error:
        line = file.count(b"\n", 0, error.start) + 1
        raise WRONG_ENCODING(
            f"Line {line} is not {encoding}. Save the list as UTF-8, or name its `encoding`."
        ) from None
    except (LookupError, ValueError):
        raise UNKNOWN_ENCODING(
            f"There is no `encoding` {encoding[:40]!r}. Examples: utf-8, windows-1251, shift_jis."
        ) from None
    # Files that were joined keep a mark at each join, and DOS programs end theirs with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a\0"), encoding


def _guess(file: bytes) -> str:
    start = file[:400]
    if start.count(0) > len(start) // 5:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    try:
        file.decode()
    except UnicodeDecodeError:
        return _code_page(file)
    return "utf-8"


def _code_page(file: bytes) -> str:
    """Any bytes can be read in any code page, so take the one in which the words look like words."""
    words = [word for word in dict.fromkeys(_WORD.findall(file)) if not word.isascii()][:_WORDS_JUDGED]
    doubtful = next((word for word in words if _FOREIGN_SCRIPT.search(word) or _is_utf8(word)), None)
    if doubtful is None:
        odd = {page: [word for word in words if _is_odd(word, page)] for page in (WESTERN, *_OTHER_CODE_PAGES)}
        if len(odd[WESTERN]) == min(map(len, odd.values())):
            if not odd[_EASTERN]:
                _refuse_if_eastern(file, words)
            return WESTERN
        clean = [page for page in _OTHER_CODE_PAGES if not odd[page]]
        if len({b" ".join(words).decode(page) for page in clean}) == 1:
            return clean[0]
        doubtful = odd[WESTERN][0]
    raise WRONG_ENCODING(
        f"This file is not all UTF-8, and as {WESTERN} its {_reading(file, doubtful)}. "
        "Save it as UTF-8, or name its `encoding`, such as windows-1250, windows-1251, macintosh or shift_jis.",
    )


def _refuse_if_eastern(file: bytes, words: list[bytes]) -> None:
    """Either reading may be right, so the sender must choose."""
    for word in words:
        if _EAST_READ_AS_WEST.search(word.decode(WESTERN, "replace").lower()):
            raise WRONG_ENCODING(
                f"As {WESTERN} this file's {_reading(file, word)}, and as {_EASTERN} {word[:40].decode(_EASTERN)!r}. "
                "Name its `encoding`, or save it as UTF-8.",
            )


def _reading(file: bytes, word: bytes) -> str:
    line = file.count(b"\n", 0, file.index(word)) + 1
    return f"line {line} reads {word[:40].decode(WESTERN, 'replace')!r}"


def _is_utf8(word: bytes) -> bool:
    """In a file that is not, such a word was pasted in from another."""
    return "\ufffd" not in word.decode(errors="replace")


def _is_odd(word: bytes, page: str) -> bool:
    parts = _TYPOGRAPHY.sub(" ", word.decode(page, "replace")).split()
    return not all(part.isalpha() and (part.isupper() or not _has_inner_capital(part)) for part in parts)


def _has_inner_capital(part: str) -> bool:
    return any(letter.isupper() and not letter.isascii() for letter in part[1:])
