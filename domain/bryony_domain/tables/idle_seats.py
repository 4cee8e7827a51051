"""A full table makes room for a newcomer by freeing a seat that has long gone unused."""

from typing import Any

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event
from bryony_domain.core.times import later
from bryony_domain.games.options import Options
from bryony_domain.tables.round import Round
from bryony_domain.tables.table import Sitter, Table

IDLE_SECONDS = 3_600
"""At a table that has `idle_rounds` alone. If nobody stakes there are no rounds to count."""


def idle_seconds(options: Options) -> float | None:
    return options.idle_seconds or (None if options.idle_rounds is None else IDLE_SECONDS)


def note_play(books: Books, event: Event[Any], round: Round) -> None:
    """Its entrants have used their seats until now."""
    if books.house.rules >= 2 and idle_seconds(round.options):
        played = dict.fromkeys(round.players.values(), event.at)
        books.update(Table, round.table, lambda table: replace(table, active=table.active | played))


def idle_sitters(books: Books, table: Table, round: Round, at: str) -> list[Sitter]:
    """Those whose seats a newcomer may have, the longest idle first."""
    seconds = idle_seconds(round.options)
    if seconds is None or books.house.rules < 2:
        return []

    def since(sitter: Sitter) -> str:
        return table.active.get(sitter.player, books.house.day_opened_at)

    out = (sitter for sitter in table.seats if sitter.seat not in round.players)
    return sorted((sitter for sitter in out if later(since(sitter), seconds) <= at), key=since)
