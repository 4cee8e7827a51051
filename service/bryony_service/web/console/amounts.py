"""How amounts are written on a page and read from a form. Nothing else in the console knows."""

import re
from dataclasses import dataclass
from fractions import Fraction

from bryony_domain.ledger.codes import INVALID_REQUEST

NOTHING = "–"

Figure = int | float | str | None

_WHOLE = re.compile(r"-?(?:\d{1,16}|\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,5})", re.ASCII)


def number(figure: Figure, signed: bool = False) -> str:
    """A whole number as it is; an expectation, which reports give as a fraction, to one place."""
    if figure is None:
        return NOTHING
    exact = Fraction(figure)
    digits = f"{abs(exact.numerator):,}" if exact.denominator == 1 else f"{abs(float(exact)):,.1f}"
    return ("−" if exact < 0 else "+" if signed and exact > 0 else "") + digits


def whole_number(text: str, label: str) -> int:
    """Thousands may be set apart, but `1,5` and `1.000` are never guessed at."""
    if not _WHOLE.fullmatch(text):
        raise INVALID_REQUEST(f"{label} must be a whole number, such as 250.")
    return int(re.sub(r"[^\d-]", "", text))


@dataclass(frozen=True, slots=True)
class Money:
    """A house's amounts."""

    def write(self, amount: Figure, signed: bool = False) -> str:
        return number(amount, signed)

    def typed(self, amount: int) -> str:
        """As a form's field holds it."""
        return str(amount)

    def read(self, text: str, label: str) -> int:
        return whole_number(text, label)
