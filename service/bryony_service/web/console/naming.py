"""What to call the ids on a page."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bryony_service.web.api.replies import encode
from bryony_service.web.console.rendering import game_name
from bryony_service.web.console.visit import Visit

STAFF_ROLES = ("owner", "manager", "cashier", "dealer", "auditor", "client")

_PLAYER = re.compile(rb"ply_\w+")


def table_name(table: Mapping[str, Any]) -> str:
    return table["name"] or game_name(table["game"])


def table_names(tables: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    return {table["id"]: table_name(table) for table in tables}


async def staff_tokens(visit: Visit) -> list[Any]:
    return [token for role in STAFF_ROLES for token in await visit.every("/tokens", role=role)]


async def staff_names(visit: Visit) -> dict[str, str]:
    return {token["id"]: token["name"] or token["role"] for token in await staff_tokens(visit)}


async def guests_in(visit: Visit, *answers: Any) -> dict[str, str]:
    """The name of each player whom these answers mention."""
    return await visit.names(id.decode() for id in set(_PLAYER.findall(encode(answers))))


async def everything_in(visit: Visit, *answers: Any) -> dict[str, str]:
    """Those, with the names of the tables and, for a role that may list them, of the staff."""
    names = await guests_in(visit, *answers) | table_names(await visit.every("/tables"))
    if visit.may("GET", "/tokens"):
        names |= await staff_names(visit)
    return names
