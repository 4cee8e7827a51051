"""Templates, and the filters with which they write amounts, times and names of things."""

import secrets
from datetime import datetime
from fractions import Fraction
from typing import Any

import jinja2
import msgspec
import segno
from jinja2.runtime import Context
from litestar.plugins.jinja import JinjaTemplateEngine
from markupsafe import Markup

from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_service.audit.wording import count
from bryony_service.base import clock
from bryony_service.web.console import event_wording, wording
from bryony_service.web.console.amounts import NOTHING, Figure, number
from bryony_service.web.console.wording import short, unquoted, words


def qr_code(text: str) -> Markup:
    return Markup(segno.make_qr(text, error="m", encoding="utf-8").svg_inline(omitsize=True, light="#fff"))


@jinja2.pass_context
def coins(context: Context, amount: Figure, signed: bool = False) -> str:
    """Every amount goes through this. What is only counted goes through `number`."""
    written: str = context["visit"].money.write(amount, signed)
    return written


@jinja2.pass_context
def gain(context: Context, amount: int | float | str) -> Markup:
    """With its sign, and in its colour."""
    exact = Fraction(amount)
    tone = "gain" if exact > 0 else "loss" if exact < 0 else ""
    return Markup('<span class="{}">{}</span>').format(tone, coins(context, amount, signed=True))


@jinja2.pass_context
def when(context: Context, at: str | None, dated: bool = False) -> Markup:
    """By the house's clock. A guest's page has a script that puts it into their own time."""
    if not at:
        return Markup(NOTHING)
    zone = context["visit"].zone
    local, today = (datetime.fromisoformat(each).astimezone(zone) for each in (at, clock.now()))
    day = f"{local.day} {local:%b %Y}, " if dated or local.date() != today.date() else ""
    return Markup('<time datetime="{}">{}{}</time>').format(at, day, f"{local:%H:%M:%S}")


@jinja2.pass_context
def named(context: Context, text: str) -> str:
    visit = context["visit"]
    return wording.named(text, visit.names, visit.zone)


@jinja2.pass_context
def plainly(context: Context, value: Any, name: str = "") -> str:
    return wording.plainly(value, context["visit"].money, name)


@jinja2.pass_context
def sentence(context: Context, event: dict[str, Any]) -> str:
    return named(context, event_wording.sentence(event, context["visit"].money))


@jinja2.pass_context
def with_amounts(context: Context, text: str) -> str:
    """For a sentence from the rules, which write amounts in the smallest unit."""
    rewritten: str = context["visit"].money.rewrite(text)
    return rewritten


@jinja2.pass_context
def account_name(context: Context, account: str) -> str:
    return wording.capital(wording.account_name(account, context["visit"].names))


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.2%}".replace("-", "−")


def game_name(id: str) -> str:
    return GAMES[id].name if id in GAMES else words(id)


def movement(event_type: str) -> str:
    return MOVEMENTS[event_type].label if event_type in MOVEMENTS else words(event_type)


def as_json(value: Any) -> Any:
    """As a client of the API would read it: for an event's line, or a game's options."""
    return msgspec.json.decode(msgspec.json.encode(value))


def engine() -> JinjaTemplateEngine:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    figures = (coins, gain, number, percent, when, with_amounts)
    texts = (unquoted, words, short, plainly, named, game_name, movement, as_json, qr_code, account_name, sentence)
    environment.filters |= {each.__name__: each for each in (*figures, *texts)} | {"counted": count}
    environment.globals["new_key"] = lambda: secrets.token_hex(16)
    return JinjaTemplateEngine.from_environment(environment)
