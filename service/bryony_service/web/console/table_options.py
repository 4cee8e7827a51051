"""A game's options as the fields of a form, and back. They are read from its JSON Schema, so a new game needs no page."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from bryony_domain.ledger.accounts import MAX_AMOUNT
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.usecases.games import GameEntry
from bryony_service.web.console.amounts import Money, whole_number
from bryony_service.web.console.forms import Fields
from bryony_service.web.console.wording import AMOUNTS, words

# The options that games share, in words for staff. The last five come last in a form.
_WORDS = {
    "min_bet": ("Least bet", None),
    "max_bet": ("Greatest bet", "Blank for no limit."),
    "stake": ("Stake", "What each player puts in."),
    "rake": ("Rake, in percent", "Of what the losers pay."),
    "rake_cap": ("Greatest rake", "In one round. Blank for no cap."),
    "betting_seconds": ("Seconds to bet", "From the first stake. Blank for no timer."),
    "move_seconds": ("Seconds to move", "Blank for no timer."),
    "idle_rounds": ("Idle rounds", "A seat is freed after so many. Blank for never."),
    "idle_seconds": ("Idle seconds", "After so long, an unused seat at a full table goes to a newcomer."),
    "auto_deal": ("Deal by itself", "Once everyone seated has entered."),
}
_IN_PERCENT = ("rake", "edge")
_PACE = list(_WORDS)[-5:]
_DECIMAL = re.compile(r"\d{1,6}(\.\d{1,2})?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    label: str
    hint: str | None
    kind: str
    choices: list[Any]
    default: Any
    nullable: bool

    def written(self, value: Any, money: Money) -> str:
        if value is None or (self.name == "max_bet" and value == MAX_AMOUNT):
            return ""
        if self.name in _IN_PERCENT or self.kind == "number":
            return f"{(Decimal(str(value)) / (100 if self.name in _IN_PERCENT else 1)).normalize():f}"
        return money.typed(value) if self.name in AMOUNTS else str(value)

    def read(self, form: Fields) -> Any:
        text = form.text(f"option.{self.name}")
        if self.kind == "boolean":
            return text is not None
        if text is None:
            return None if self.nullable else self.default
        if self.choices:
            return next((choice for choice in self.choices if str(choice) == text), text)
        if self.name in _IN_PERCENT or self.kind == "number":
            if not _DECIMAL.fullmatch(text):
                raise INVALID_REQUEST(f"“{self.label}” must be a number such as 5 or 2.5, with two decimals at most.")
            return int(Decimal(text) * 100) if self.name in _IN_PERCENT else float(text)
        if self.name in AMOUNTS:
            return form.money.read(text, f"“{self.label}”")
        return whole_number(text, f"“{self.label}”") if self.kind == "integer" else text


EDGE = Option("edge", "Edge, in percent", "What the house expects to win of each stake.", "integer", [], 0, False)
"""Of a table that has no game of the catalogue."""
_HOLDS = "Payouts wait for a manager once the game would lose more than this in a day. Blank for never."
OF_OUTSIDE = [EDGE, Option("payout_threshold", "Payout threshold", _HOLDS, "integer", [], None, True)]


def table_url(table: str) -> str:
    return f"/console/tables/{table}"


def options_of(game: GameEntry) -> list[Option]:
    options = [_option(name, schema) for name, schema in game.options.items()]
    return sorted(options, key=lambda option: _PACE.index(option.name) if option.name in _PACE else -1)


def _option(name: str, schema: dict[str, Any]) -> Option:
    kinds = schema.get("anyOf", [schema])
    schema = next(kind for kind in kinds if kind.get("type") != "null") | schema
    label, hint = _WORDS.get(name) or (words(name), schema.get("description", "").replace("null", "blank"))
    nullable = any(kind.get("type") == "null" for kind in kinds)
    return Option(name, label, hint, schema.get("type", ""), schema.get("enum", []), schema.get("default"), nullable)
