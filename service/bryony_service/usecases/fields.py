"""The kinds of field that requests share, each with its bound."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from bryony_domain.ledger.accounts import MAX_BALANCE

# `$` alone would let a final line break through.
ID_PATTERN = r"^[A-Za-z0-9_.:-]{1,64}$(?!\n)"
APPROVAL_ID = r"^apr_[0-9]{1,16}$(?!\n)"
REFUSAL_ID = r"^ref_0[0-9a-f]{45}$(?!\n)"
NOTICE_ID = r"^(ntc_)?[0-9]{1,16}(_[0-9]{1,6})?$(?!\n)"
CURRENCY_NAME = r'^[^\x00-\x20\x7f0-9";]([^\x00-\x1f\x7f0-9";]*[^\x00-\x20\x7f0-9";])?$(?!\n)'
_LINE = r"^(?=.*\S)[^\x00-\x1f\x7f]*$(?!\n)"
_TEXT = r"^[^\x00]*$"

PATTERNS_IN_WORDS = {
    ID_PATTERN: "an id of up to 64 letters, digits and _ . : -",
    APPROVAL_ID: "the id of an approval, such as apr_12",
    REFUSAL_ID: "the id of a refusal",
    NOTICE_ID: "the id of a notice, or a position",
    CURRENCY_NAME: "a name with no digits, double quotes or semicolons, and no space at either end",
    _LINE: "one line of text that is not blank and has no control characters",
    _TEXT: "text without NUL",
}
PORTABLE_PATTERNS = {_LINE: r"^[^\x00-\x1f\x7f]*[^\s\x00-\x1f\x7f][^\x00-\x1f\x7f]*$"}
"""For the OpenAPI document, whose readers may be unable to look ahead."""

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Name = Annotated[str, Meta(max_length=200, pattern=_LINE)]
Note = Annotated[str, Meta(max_length=2_000, pattern=_TEXT)]
Reason = Annotated[str, Meta(min_length=1, max_length=2_000, pattern=_TEXT)]
Position = Annotated[int, Meta(ge=0, le=MAX_BALANCE)]
Limit = Annotated[int, Meta(ge=1, le=1_000)]
Time = Annotated[datetime, Meta(tz=True)]
Format = Literal["json", "csv"]


class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A body or a query. Unknown fields are refused, so that a misspelled one is never passed over."""


class Explained(Strict, frozen=True, kw_only=True):
    reason: Reason | None = None


class PageQuery(Strict, frozen=True, kw_only=True):
    limit: Limit = 100
    after: Id | None = None


class Period(Strict, frozen=True, kw_only=True):
    start: Time | None = field(name="from", default=None)
    end: Time | None = field(name="to", default=None)
    limit: Limit = 100


def in_words(error: Exception) -> str:
    """A decoder's complaint, with no regular expression in it and of a readable length."""
    cause = str(error)
    for pattern, words in PATTERNS_IN_WORDS.items():
        cause = cause.replace(f"`str` matching regex {pattern!r}", words)
    return cause if len(cause) <= 400 else f"{cause[:200]}…{cause[-100:]}"
