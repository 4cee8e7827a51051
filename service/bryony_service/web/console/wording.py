"""The house's words for programs, put as a person would say them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from bryony_service.web.console.amounts import NOTHING, Money

ID = re.compile(r"\b(?:ply|tbl|tok|stf|til|wit)_\w+")

FIELDS = {
    "ref": "the reference",
    "kind": "the bet",
    "faces": "the throw",
    "buy_in": "the limit on buy-ins",
    "loss": "the limit on losses",
    "cut_off_hour": "the hour",
    "approval_threshold": "the threshold",
    "approval_minutes": "the minutes that a request waits",
    "born": "the date of birth",
    "retention_days": "the days of retention",
    "expires": "the end",
    "cooling_off_hours": "the hours of cooling off",
    "min_bet": "the least bet",
    "max_bet": "the greatest bet",
    "closer": "the tray",
    "drop": "the box",
    "witness_seconds": "the wait for the witness",
    "days": "the number of days",
    "after": "the place in the list",
    "by": "the breakdown",
}
"""Those whose names are not plain words already."""

ACCOUNTS = {
    "player": "{}’s balance",
    "bank": "the bank of {}",
    "rake": "the rake of {}",
    "stakes": "the stakes at {}",
    "till": "the till {}",
    "outside": "the win of {}",
}
_OF_THE_HOUSE = {
    "cage": "the safe",
    "over_short": "overs and shorts",
    "chip_stock": "the stock of chips",
    "tender:card": "cards",
    "tender:transfer": "transfers",
}

AMOUNTS: tuple[str, ...] = (
    "amount",
    "bank",
    "buy_in",
    "loss",
    "approval_threshold",
    "stake",
    "min_bet",
    "max_bet",
    "rake_cap",
)
AMOUNTS += tuple(f"{of}_threshold" for of in ("daily", "correction", "win", "count", "reporting", "payout"))
AMOUNTS += tuple(f"{period}_{of}" for period in ("weekly", "monthly") for of in ("buy_in", "loss"))
AMOUNTS += (
    "balance",
    "given",
    "taken_back",
    "refunded",
    "difference",
    "net",
    "was",
    "fee",
    "pot",
    "win",
    "average_bet",
)
AMOUNTS += ("float", "counted", "expected", "closer", "drop", "topped_up", "skimmed", "taken", "paid", "unrecovered")
_NUMBERS = ("rounds", "voids", "corrections")
"""The figures of a day that are not amounts."""
_ABOUT_AMOUNTS = (
    *("insufficient_funds", "balance_limit", "buy_in_limit", "loss_limit", "below_min_bet", "above_max_bet"),
    *("bank_cannot_cover", "vault_cannot_cover", "stake_too_high"),
)
_BY_CODE = {
    "idempotency_key_reused": "This form has been used for something else already. Send it again if you mean both.",
    "wrong_round": "That round is over. Look at the table again.",
    "wrong_step": "Play has moved on. Look at the table again.",
    "no_throw_due": "The round waits for a player’s choice, not for a throw.",
    "approval_not_found": "That request is no longer waiting. Someone may have answered it already.",
    "count_needed": "Count the tray first: enter its chips, after the last fill or credit.",
    "no_session": "There is no session at that game. It may have ended already.",
    "till_open": "You have an open till already.",
    "already_reversed": "That transaction has been reversed already.",
}
_BY_FACTS = {
    "insufficient_funds": "This needs {needed} from {account}, which holds {available}.",
    "budget_spent": "This needs {needed} from the program’s budget, which has {available} left today.",
    "below_min_bet": "The least bet at this table is {limit}.",
    "above_max_bet": "A bet is at most {limit} here, which leaves room for {available}.",
}
_FOR_VERIFIERS = frozenset(
    {"version", "options", "salt", "blind", "commitment", "seed", "origin", "digest", "share", "items", "house"}
)
_DECODER = re.compile(r"Expected `|Object (missing|contains)|Invalid (enum )?value|at `\$")
_FIELD = re.compile(r"field `(\w+)`|`\$[\w.\[\]]*?(\w+)(?:\[\d+\])*`")
_NAMED = re.compile(r"\b(?:(\w+):)?((?:ply|tbl|tok|stf|til|wit|rnd)_\w+|[0-9a-f]{32,})")
_NOUN = re.compile(r"(?i)((?:\b(?:the|that|a|an|no|one)|'s) )?`(amount|numbers|kind|faces|ref|stake|chance|time_zone)`")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
_FIXED_ACCOUNT = re.compile(r"\b(?:cage|over_short|chip_stock|(?:tender|sundry):\w+)\b")
_STRANGERS = {
    "ply": "a guest",
    "tbl": "a table",
    "til": "a till",
    "tok": "a member of staff",
    "stf": "a member of staff",
    "wit": "a witness",
}


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def words(name: str) -> str:
    """`min_bet` and `round.voided` as a person would write them."""
    return capital(name.replace("_", " ").replace(".", ": "))


def short(id: str) -> str:
    """Ids start with the time, so it is their ends that tell them apart."""
    return f"…{id[-6:]}"


def field_words(name: str) -> str:
    return FIELDS.get(name) or f"the {name.replace('_', ' ')}"


def complaint(error: str, money: Money) -> str:
    """A decoder's message as a sentence. One that a rule worded for itself is left as it is."""
    if not _DECODER.search(error):
        return error
    name = next((found[1] or found[2] for found in _FIELD.finditer(error)), "entry")
    field = capital(field_words(name))
    if error.startswith("Object missing"):
        return f"{field} is needed."
    if bound := re.search(r"`(int|float|str|array)`( of length)? ([<>])= (-?\d+)", error):
        kind, _, side, limit = bound.groups()
        limit = money.write(limit) if name in AMOUNTS else f"{int(limit):,}"
        verb, unit = {"str": ("have", " characters"), "array": ("have", " entries")}.get(kind, ("be", ""))
        return f"{field} must {verb} {'at most' if side == '<' else 'at least'} {limit}{unit}."
    return f"{field} is not one that the house can take."


def named(text: str, names: Mapping[str, str], zone: tzinfo) -> str:
    """With each account and id put as its name, each time by the house's clock, and each hash shortened."""

    def name(found: re.Match[str]) -> str:
        account, id = found.groups()
        known = names.get(id) or _STRANGERS.get(id[:3]) or short(id)
        return ACCOUNTS.get(account, f"{account} at {{}}").format(known) if account else known

    def time(found: re.Match[str]) -> str:
        local = datetime.fromisoformat(found[0]).astimezone(zone)
        return f"{local.day} {local:%b %Y, %H:%M}"

    return _NAMED.sub(name, _STAMP.sub(time, text))


def account_name(account: str, names: Mapping[str, str]) -> str:
    return _OF_THE_HOUSE.get(account) or named(account.removeprefix("sundry:"), names, UTC)


def _from_facts(code: str, facts: Mapping[str, Any], names: Mapping[str, str], money: Money) -> str | None:
    """None if a fact is lacking, as it is in a refusal from the past or from a till whose count is blind."""
    said = {name: money.write(fact) for name, fact in facts.items() if isinstance(fact, int)}
    if account := facts.get("id"):
        said["account"] = account_name(account, names)
    with suppress(KeyError):
        return _BY_FACTS[code].format_map(said)
    return None


def in_words(
    code: str, detail: str, facts: Mapping[str, Any], names: Mapping[str, str], zone: tzinfo, money: Money
) -> str:
    """Why a request was refused."""
    if said := _from_facts(code, facts, names, money):
        return said
    said = _BY_CODE.get(code) or (complaint(detail, money) if code == "invalid_request" else detail)
    if code in _ABOUT_AMOUNTS:
        said = _FIXED_ACCOUNT.sub(lambda found: account_name(found[0], names), money.rewrite(said))
    return capital(named(unquoted(_NOUN.sub(_noun, said)), names, zone))


def unquoted(text: str) -> str:
    """With the names of options and choices as words. Ids are left for `named`."""
    return re.sub(
        r"\b(?!ply_|tbl_|tok_|stf_|rnd_)[a-z]+(_[a-z]+)+", lambda name: name[0].replace("_", " "), text.replace("`", "")
    )


def _noun(found: re.Match[str]) -> str:
    said = field_words(found[2])
    return found[1] + said.removeprefix("the ") if found[1] else said


def plainly(value: Any, money: Money, name: str = "") -> str:
    """An event's data on one line, without what only a verifier reads. `name` is that of the field that holds it."""
    if isinstance(value, dict):
        told = {k: each for k, each in value.items() if k not in _FOR_VERIFIERS and each not in (None, [], (), "")}
        kinds = {k: "amount" if name == "figures" and k not in _NUMBERS else k for k in told}
        return ", ".join(
            f"{field_words(k).removeprefix('the ')} {plainly(each, money, kinds[k])}" for k, each in told.items()
        )
    if isinstance(value, list | tuple):
        return " ".join(plainly(each, money) for each in value)
    if type(value) is int and money.decimals and (name in AMOUNTS or name.endswith("threshold")):
        return money.write(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and re.fullmatch(r"apr_\d+", value):
        return value.replace("apr_", "№ ")
    if isinstance(value, str) and re.fullmatch(r"[a-z]+([._][a-z]+)+", value):
        return words(value).lower()
    return NOTHING if value is None else str(value)
