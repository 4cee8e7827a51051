"""`ref:VALUE` in place of a player's or a table's id.

Refs are replaced before a request is decoded, by the name of the field or parameter. So every route takes them, and no use
case, event or stored refusal ever holds one.
"""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn
from urllib.parse import quote, unquote, urlencode

import msgspec

from bryony_domain.core.books import Books
from bryony_domain.house.players import PLAYER_NOT_FOUND
from bryony_domain.house.roles import PROVIDERS, WITNESSES
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.outside import Session, session_id, table_of
from bryony_domain.tables.table import TABLE_NOT_FOUND
from bryony_service.base.answers import Answer
from bryony_service.store.refs import Kind, Ref
from bryony_service.usecases.call import Call

PREFIX = "ref:"
PATTERN = r"^ref:[^\x00-\x1f\x7f]{1,200}$"
KINDS: dict[str, Kind] = {
    "player": "player",
    "players": "player",
    "invited": "player",
    "as": "player",
    "table": "table",
}
"""By the name of a field or parameter."""
_LISTS: dict[str, Kind] = {"players": "player", "tables": "table"}

_is_ref = re.compile(PATTERN).fullmatch
_in_path = re.compile(r"/ref:[^/]*")


class Parts(msgspec.Struct, gc=False):
    """Of a request: its path's parameters, its query and its JSON."""

    path: Mapping[str, str]
    query: bytes
    body: bytes


class AnsweredBefore(Exception):
    """A repeat of a request whose ref has since been erased or changed."""

    def __init__(self, answer: Answer[Any]) -> None:
        self.answer = answer


def kinds_at(path: str) -> dict[str, Kind]:
    """In the lists of players and of tables, `after` is one of them."""
    listed = _LISTS.get(path.rstrip("/").rpartition("/")[2])
    return KINDS | {"after": listed} if listed else KINDS


def routable(raw_path: bytes) -> str:
    """A path whose refs stay quoted, since one may hold a slash."""
    parts = (unquote(part) for part in raw_path.decode("latin-1").split("/"))
    return "/".join(quote(part, safe=":") if part.startswith(PREFIX) else part for part in parts)


def masked(path: str) -> str:
    """A ref may say who someone is, so the service's log has none."""
    return _in_path.sub(f"/{PREFIX}…", path) if PREFIX in path else path


def may_be_in(path: str, query: bytes, body: bytes) -> bool:
    # With bytes, `in` takes twice as long as `count`.
    marks = body.count(b"ref:") or body.count(b"\\u00") or (query and (b"ref:" in query or b"%" in query))
    return PREFIX in path or bool(marks)


async def with_ids(
    call: Call, kinds: Mapping[str, Kind], parts: Parts, query: list[tuple[str, str]], body: Any
) -> Parts:
    """`query` and `body` are those of `parts`, parsed. An unknown ref is refused."""
    path = {name: unquote(part) if part.startswith(PREFIX) else part for name, part in parts.path.items()}
    given = [path, [{name: value} for name, value in query], body]
    wanted: dict[Ref, str] = {}
    _replace(given, kinds, wanted.setdefault)
    if not wanted:
        return parts
    with call:
        ids = dict(zip(wanted, await asyncio.gather(*map(call.house.refs.find, wanted)), strict=True))
    for (kind, ref), field in wanted.items():
        if (id := ids[kind, ref]) is None or not await _may_know(call, kind, id):
            missing = PLAYER_NOT_FOUND if kind == "player" else TABLE_NOT_FOUND
            await _refuse(call, missing(f"No {kind} has that `ref`.", field=field, id=PREFIX + ref))
    path, pairs, body = _replace(given, kinds, lambda ref, _: ids[ref])
    for name, part in parts.path.items():
        call.request = call.request.replace(f"/{part}", f"/{path[name]}", 1)
    return Parts(
        path,
        urlencode([pair for each in pairs for pair in each.items()]).encode(),
        parts.body and msgspec.json.encode(body),
    )


async def _may_know(call: Call, kind: Kind, id: str) -> bool:
    """A ref may say who someone is. No guest, provider or witness must learn which the house knows, or whose they are."""

    def is_the_providers(books: Books) -> bool:
        table = table_of(books, call.actor.id) or ""
        return id == table if kind == "table" else books.get(Session, session_id(table, id)) is not None

    if call.actor.role in PROVIDERS:
        with call:
            # A session is never forgotten, so only its absence may be out of date.
            return await call.read(is_the_providers, fresh=False) or await call.read(is_the_providers)
    return call.actor.role not in WITNESSES and (kind == "table" or call.actor.player in (None, id))


def _replace(value: Any, kinds: Mapping[str, Kind], id_of: Callable[[Ref, str], str | None], name: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _replace(inner, kinds, id_of, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_replace(inner, kinds, id_of, name) for inner in value]
    if name in kinds and isinstance(value, str) and value.startswith(PREFIX):
        if not _is_ref(value):
            raise INVALID_REQUEST(f"In `{name}`, a reference is one line of 1 to 200 characters.", field=name)
        return id_of((kinds[name], value.removeprefix(PREFIX)), name)
    return value


async def _refuse(call: Call, rejection: Rejection) -> NoReturn:
    def refusing(_: object) -> NoReturn:
        raise rejection

    if call.key is None:
        raise rejection
    with call:
        raise AnsweredBefore(await call.submit(refusing))
