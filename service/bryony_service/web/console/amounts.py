"""How amounts are written on a page and read from a form. Nothing else in the console knows."""

import re
from dataclasses import dataclass
from fractions import Fraction

from bryony_domain.house.currency import Currency
from bryony_domain.ledger.codes import INVALID_REQUEST

NOTHING = "–"

Figure = int | float | str | None

_WHOLE = re.compile(r"-?(?:\d{1,16}|\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,5})", re.ASCII)
_DECIMAL = re.compile(rf"(?P<whole>{_WHOLE.pattern}|(?=\.))(?:\.(?P<part>\d+)|,(?P<after_comma>\d\d?))?", re.ASCII)
_ONE_COMMA = re.compile(r"-?\d+,\d{3}")
_IN_A_SENTENCE = re.compile(r"(?<![\w:.,-])(?<!1 in )-?\d+(?:,\d{3})*(?![\w:-]|[.,]\d| rounds| times| in \d)")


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
    """A house's amounts. They are kept in the smallest unit, so with two `decimals` 1250 is written 12.50."""

    name: str | None = None
    decimals: int = 0

    def write(self, amount: Figure, signed: bool = False) -> str:
        if amount is None or not self.decimals:
            return number(amount, signed)
        units = round(Fraction(amount))
        return ("−" if units < 0 else "+" if signed and units > 0 else "") + self._currency.write(abs(units))

    def typed(self, amount: int) -> str:
        """As a form's field holds it."""
        return self._currency.write(amount, grouped=False)

    def read(self, text: str, label: str) -> int:
        """A comma is a decimal mark only where it cannot be setting thousands apart."""
        if not self.decimals:
            return whole_number(text, label)
        found = _DECIMAL.fullmatch(text)
        part = (found["part"] or found["after_comma"] or "") if found else ""
        if not found or len(part) > self.decimals or (self.decimals > 2 and _ONE_COMMA.fullmatch(text)):
            example = self.typed(250 * 10**self.decimals)
            raise INVALID_REQUEST(f"{label} must be a number such as {example}, with {self.decimals} decimals at most.")
        return int(re.sub(r"[^\d-]", "", found["whole"]) + part.ljust(self.decimals, "0"))

    def rewrite(self, sentence: str) -> str:
        """A sentence from the rules, in which each number is an amount unless it counts rounds or gives odds."""
        if not self.decimals:
            return sentence
        return _IN_A_SENTENCE.sub(lambda found: self.write(found[0].replace(",", "")), sentence)

    @property
    def _currency(self) -> Currency:
        return Currency("", self.name, self.decimals)
