"""Templates, and the ways in which they write numbers, times and names of things."""

import secrets
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from bryony_domain.games.catalogue import GAMES

NOTHING = "–"


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


def coins(amount: int | float | str | None, signed: bool = False) -> str:
    """Whole coins as they are; an expectation, which the API gives as a fraction, to one place."""
    if amount is None:
        return NOTHING
    exact = Fraction(amount)
    digits = f"{abs(exact.numerator):,}" if exact.denominator == 1 else f"{abs(float(exact)):,.1f}"
    return ("−" if exact < 0 else "+" if signed and exact > 0 else "") + digits


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.2%}".replace("-", "−")


def words(name: str) -> str:
    """`min_bet` and `round.voided` as a person would write them."""
    text = name.replace("_", " ").replace(".", ": ")
    return text[:1].upper() + text[1:]


def short(id: str) -> str:
    """Ids start with the time, so it is their ends that tell them apart."""
    return id if len(id) <= 14 else f"{id[:4]}…{id[-6:]}"


def when(at: str | None) -> Markup:
    """In UTC, until the page's script puts it into the reader's own time."""
    return Markup('<time datetime="{}">{} {} UTC</time>').format(at, at[:10], at[11:19]) if at else Markup(NOTHING)


def game_name(id: str) -> str:
    return GAMES[id].name if id in GAMES else id


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bryony_service.console"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {each.__name__: each for each in (coins, percent, words, short, when, game_name)}
    environment.globals["new_key"] = lambda: secrets.token_hex(16)
    return environment
