"""Templates, and the ways in which they write numbers, times and names of things."""

import re
import secrets
from collections.abc import Mapping
from datetime import datetime
from fractions import Fraction
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from bryony_domain.games.catalogue import GAMES
from bryony_service.base import clock

NOTHING = "–"

_FOR_VERIFIERS = frozenset({"version", "options", "salt", "blind", "commitment", "seed", "items", "house"})
_ID_OR_HASH = re.compile(r"\b(?:(?:ply|tbl|tok|rnd)_\w+|[0-9a-f]{32,})")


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


@jinja2.pass_context
def when(context: jinja2.runtime.Context, at: str | None, dated: bool = False) -> Markup:
    """By the house's clock for staff. For a guest it is in UTC, until the page's script puts it into their own time."""
    if not at:
        return Markup(NOTHING)
    zone = context["visit"].zone
    local, today = (datetime.fromisoformat(each).astimezone(zone) for each in (at, clock.now()))
    day = f"{local.day} {local:%b %Y}, " if dated or local.date() != today.date() else ""
    return Markup('<time datetime="{}">{}{}</time>').format(at, day, f"{local:%H:%M:%S}")


def gain(amount: int | float | str) -> Markup:
    """With its sign, and in its colour."""
    exact = Fraction(amount)
    tone = "gain" if exact > 0 else "loss" if exact < 0 else ""
    return Markup('<span class="{}">{}</span>').format(tone, coins(amount, signed=True))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plainly(value: Any) -> str:
    """An event's data on one line, without what only a verifier reads."""
    if isinstance(value, dict):
        told = {name: each for name, each in value.items() if name not in _FOR_VERIFIERS and each not in (None, [], "")}
        return ", ".join(f"{name.replace('_', ' ')} {plainly(each)}" for name, each in told.items())
    if isinstance(value, list):
        return " ".join(map(plainly, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return NOTHING if value is None else str(value)


def named(text: str, names: Mapping[str, str]) -> str:
    """With each id put as its name, or else shortened, as each hash is."""
    return _ID_OR_HASH.sub(lambda found: names.get(found[0]) or short(found[0]), text)


def game_name(id: str) -> str:
    return GAMES[id].name if id in GAMES else id


_FILTERS = (coins, gain, counted, percent, words, short, when, plainly, named, game_name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bryony_service.web.console"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    environment.globals["new_key"] = lambda: secrets.token_hex(16)
    return environment
