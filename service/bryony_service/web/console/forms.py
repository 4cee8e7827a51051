"""What a browser sent in a form or a query, read with errors that a person can act on."""

import io
import re
from urllib.parse import parse_qsl

import multipart  # type: ignore[import-untyped]

from bryony_service.web.api.fields import ID_PATTERN
from bryony_service.web.console.calls import Refused

MAX_FIELDS = 2_000

_WHOLE = re.compile(r"-?(?:\d{1,16}|\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,5})", re.ASCII)


def mistake(detail: str) -> Refused:
    return Refused(400, "invalid_request", detail)


def whole_number(text: str, label: str) -> int:
    """Thousands may be set apart, but `1,5` and `1.000` are never guessed at."""
    if not _WHOLE.fullmatch(text):
        raise mistake(f"{label} must be a whole number, such as 250.")
    return int(re.sub(r"[^\d-]", "", text))


class Fields:
    def __init__(self, pairs: list[tuple[str, str]], files: dict[str, bytes] | None = None) -> None:
        self.pairs = pairs
        self.files = files or {}

    @classmethod
    def read(cls, body: bytes, content_type: bytes = b"") -> "Fields":
        try:
            kind, options = multipart.parse_options_header(content_type.decode())
            if kind != "multipart/form-data":
                return cls(parse_qsl(body.decode(), True, errors="strict", max_num_fields=MAX_FIELDS))
            size = len(body)
            parser = multipart.MultipartParser(
                io.BytesIO(body), options.get("boundary", ""), size, spool_limit=size, memory_limit=size
            )
            parts = parser.parts()
            return cls(
                [(part.name, part.value) for part in parts if part.filename is None],
                {part.name: part.raw for part in parts if part.filename is not None},
            )
        except (ValueError, LookupError):
            raise mistake("What the browser sent could not be read. Load the page again.") from None

    def all(self, name: str) -> list[str]:
        return [value.strip() for field, value in self.pairs if field == name]

    def text(self, name: str) -> str | None:
        """None if it was left blank."""
        return next(iter(self.all(name)), None) or None

    def required(self, name: str, label: str) -> str:
        if (text := self.text(name)) is None:
            raise mistake(f"{label} is needed.")
        return text

    def number(self, name: str, label: str) -> int | None:
        text = self.text(name)
        return None if text is None else whole_number(text, label)

    def required_number(self, name: str, label: str) -> int:
        return whole_number(self.required(name, label), label)

    def positive(self, name: str, label: str) -> int:
        if (number := self.required_number(name, label)) < 1:
            raise mistake(f"{label} must be 1 or more.")
        return number

    def amount(self) -> int:
        return self.positive("amount", "The amount")

    def id(self, name: str, label: str) -> str:
        """Safe to put in a path."""
        if not re.match(ID_PATTERN, text := self.required(name, label)):
            raise mistake(f"{label} is not one that the house knows.")
        return text

    def given(self, *names: str) -> dict[str, str]:
        """Those of these fields that were filled in."""
        return {name: text for name in names if (text := self.text(name))}
