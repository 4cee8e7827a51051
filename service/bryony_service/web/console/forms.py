"""What a browser sent in a form or a query, read with errors that a person can act on."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from litestar.datastructures import FormMultiDict, UploadFile
from litestar.plugins.htmx import HTMXRequest

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.usecases.fields import Id
from bryony_service.web.console.amounts import Money, whole_number
from bryony_service.web.console.wording import complaint

MAX_FIELDS = 2_000

S = TypeVar("S", bound=msgspec.Struct)

_UNREADABLE = "What the browser sent could not be read. Load the page again."
_is_unstorable = re.compile("[\0\ud800-\udfff]").search


def decoded(encoded: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError:
        raise INVALID_REQUEST(_UNREADABLE) from None


class FormRequest(HTMXRequest):
    async def form(self) -> FormMultiDict:
        """Whatever character set it claims, a form holds text that can be stored, or is refused."""
        try:
            if self.content_type[0] == "multipart/form-data":
                form: FormMultiDict = await super().form()
            else:
                # Litestar's own parser guesses at bad bytes, and keeps its last thousand forms, with their tokens.
                form = FormMultiDict(decoded(await self.body()))
        except (ValueError, LookupError):
            raise INVALID_REQUEST(_UNREADABLE) from None
        storable(form.multi_items())
        return form


def storable(pairs: Iterable[tuple[str, Any]]) -> list[tuple[str, str]]:
    """The fields that are text."""
    texts = [(name, value) for name, value in pairs if not isinstance(value, UploadFile)]
    if any(_is_unstorable(name + value) for name, value in texts):
        raise INVALID_REQUEST(_UNREADABLE)
    return texts


class Fields:
    def __init__(self, pairs: list[tuple[str, str]], money: Money, files: dict[str, bytes] | None = None) -> None:
        self.pairs = pairs
        self.money = money
        self.files = files or {}

    def all(self, name: str) -> list[str]:
        return [value.strip() for field, value in self.pairs if field == name]

    def text(self, name: str) -> str | None:
        """None if it was left blank."""
        return next(iter(self.all(name)), None) or None

    def given(self, *names: str) -> dict[str, str]:
        """Those of these fields that were filled in."""
        return {name: text for name in names if (text := self.text(name))}

    def changed(self, name: str) -> bool:
        """Whether it differs from what the page showed. A page may be old, so what was left alone must not be sent."""
        return self.text(name) != self.text(f"was.{name}")

    def required(self, name: str, label: str) -> str:
        if (text := self.text(name)) is None:
            raise INVALID_REQUEST(f"{label} is needed.")
        return text

    def number(self, name: str, label: str) -> int:
        return whole_number(self.required(name, label), label)

    def amount(self, name: str = "amount", label: str = "The amount") -> int:
        return self.money.read(self.required(name, label), label)

    def optional_amount(self, name: str, label: str) -> int | None:
        return self.amount(name, label) if self.text(name) else None

    def id(self, name: str, label: str) -> str:
        try:
            id: str = msgspec.convert(self.required(name, label), Id)
        except msgspec.ValidationError:
            raise INVALID_REQUEST(f"{label} is not one that the house knows.") from None
        return id

    def into(self, kind: type[S], /, *names: str, **values: Any) -> S:
        """A use case's request, within its bounds: the fields `names` as they were filled in, and `values` as given."""
        try:
            return msgspec.convert(self.given(*names) | values, kind, strict=False)
        except msgspec.ValidationError as error:
            raise INVALID_REQUEST(complaint(str(error), self.money)) from None
