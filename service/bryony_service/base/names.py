"""Comparing people's names, whatever their accents, case, apostrophes and order of words."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

_APOSTROPHES = "'`´ʹʻʼ‘’‛′"
# What a name may hold between any two letters: apostrophes, accents that were typed apart, and soft hyphens.
_IGNORED = f"[{_APOSTROPHES}\u0300-\u036f\xad]"
# Letters that Unicode does not take apart.
_PLAINER = str.maketrans(dict(zip("øłđðħı", "olddhi", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"})
_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")
_BETWEEN_WORDS = re.compile(r"[\s,.;:/()\"“”‐-―-]+")


def fold(text: str) -> str:
    """Without case, accents or apostrophes."""
    if text.isascii():
        return text.lower().replace("'", "").replace("`", "")
    apart = unicodedata.normalize("NFKD", text.replace("´", "")).casefold()
    return unicodedata.normalize("NFC", re.sub(_IGNORED, "", apart)).translate(_PLAINER)


def words_of(name: str) -> list[str]:
    return [word for word in _BETWEEN_WORDS.split(fold(name)) if word]


def name_key(name: str) -> str:
    """The same for namesakes."""
    return " ".join(sorted(words_of(name))) or name


def visible(ref: str) -> str:
    if ref.isascii():
        return ref
    return "".join(letter for letter in unicodedata.normalize("NFKC", ref) if unicodedata.category(letter) != "Cf")


def ref_key(ref: str) -> str:
    """The same for one reference, however it is spelled. A spreadsheet saves 007 again as 7, or as 7.0."""
    plain = fold(visible(ref)).strip()
    return number[1] if (number := _NUMBER.fullmatch(plain)) else plain


def word_patterns(search: str) -> list[str]:
    """For each word, a regular expression that finds it in a name, in PostgreSQL or in Python.

    Names are searched as they are stored, so no folded copy has to be kept up to date, or erased.
    """
    words = dict.fromkeys(words_of(search))
    return [f"{_IGNORED}*".join(map(_pattern, re.findall("ss|ae|oe|th|ij|.", word))) for word in words]


def _pattern(letters: str) -> str:
    spellings = _spellings().get(letters, set())
    if len(letters) == 1:
        return _one_of(spellings | {letters})
    return f"(?:{_one_of(spellings)}|{_pattern(letters[0])}{_IGNORED}*{_pattern(letters[1])})"


def _one_of(letters: set[str]) -> str:
    return "[" + "".join(f"\\U{ord(letter):08x}" for letter in sorted(letters)) + "]"


@cache
def _spellings() -> dict[str, set[str]]:
    """The letters that fold to each letter or pair: those of the alphabets, and their wide forms."""
    spellings = defaultdict(set)
    for letter in map(chr, [*range(0x41, 0x2000), *range(0xFF10, 0xFFA0)]):
        spellings[fold(letter)].add(letter)
    # Someone who types the first half of such a letter has found it too.
    for pair in ("ss", "ae", "oe", "th", "ij"):
        spellings[pair[0]] |= spellings[pair]
    return dict(spellings)
