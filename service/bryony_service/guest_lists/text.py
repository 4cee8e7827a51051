"""From the bytes of a file to its text."""

import codecs

import chardet

from bryony_service.base.codes import NOT_CSV, UNKNOWN_ENCODING, WRONG_ENCODING

# Each of Python's codecs, with the name that an answer gives it.
_MARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16", "utf-32": "utf-32"}
_UNMARKED = {"ascii": "utf-8", "utf-8": "utf-8", "utf-16-le": "utf-16-le", "utf-16-be": "utf-16-be"}
_CODE_PAGES = {
    **{f"cp{page}": f"windows-{page}" for page in (1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)},
    **{codec: codec for codec in ("cp850", "cp866", "koi8-r", "mac-cyrillic", "cp874", "cp932", "cp949", "gb18030")},
    "mac-roman": "macintosh",
}
_ENCODINGS = _MARKED | _UNMARKED | _CODE_PAGES
# Python also calls these encodings, but no file is saved in them, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}
_END_OF_FILE = "\x1a"


def decode(file: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was read in. A byte order mark outranks the `encoding` given."""
    found = chardet.detect(
        file.removesuffix(_END_OF_FILE.encode()),
        include_encodings=_ENCODINGS,
        max_bytes=len(file) + 1,
        compat_names=False,
    )["encoding"]
    encoding = _MARKED.get(found or "") or encoding or _ENCODINGS.get(found or "")
    if encoding is None:
        raise NOT_CSV("This file is neither text nor a workbook. Save the list as CSV, .xlsx or .ods.")
    try:
        if codecs.lookup(encoding).name in _NOT_CHARSETS:
            raise LookupError(encoding)
        text = file.decode(encoding)
    except UnicodeDecodeError as error:
        line = file.count(b"\n", 0, error.start) + 1
        raise WRONG_ENCODING(
            f"Line {line} is not {encoding}. Save the list as UTF-8, or name its `encoding`.", field="encoding"
        ) from None
    except (LookupError, ValueError):
        raise UNKNOWN_ENCODING(
            f"There is no `encoding` {encoding[:40]!r}. Examples: utf-8, windows-1251, shift_jis.", field="encoding"
        ) from None
    # Files that were joined keep a mark at each join, and DOS programs end theirs with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip(_END_OF_FILE + "\0"), encoding


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")
