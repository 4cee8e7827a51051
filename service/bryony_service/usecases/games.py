"""The catalogue of games, and their decks."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from bryony_domain.games.cards.decks import DECKS, Card
from bryony_domain.games.catalogue import GAMES, AnyGame


class PlayerCounts(Struct):
    min: int
    max: int
    counts: list[int]


class GameEntry(Struct):
    id: str
    name: str
    version: int
    players: PlayerCounts
    options: dict[str, Any]
    """The JSON Schema of each option, with its default."""
    rules: str
    recordable: bool
    banked: bool
    """Whether the house is the banker, so that a table needs a `bank`."""
    deck: str | None
    """For a card game, the `id` of its deck in `/v1/decks`."""


class Games(Struct):
    games: list[GameEntry]


def list_games() -> Games:
    """The games that a house can offer."""
    return Games([_entry(game) for game in GAMES.values()])


@cache
def _entry(game: AnyGame) -> GameEntry:
    options = msgspec.json.schema(game.options)["$defs"][game.options.__name__]["properties"]
    del options["witness_seconds"]  # It belongs to a witnessed table, and a form for any other must not send it.
    options["idle_seconds"]["default"] = None  # It is left out of a table's options unless it is given.
    players = PlayerCounts(min(game.players), max(game.players), list(game.players))
    return GameEntry(
        id=game.id,
        name=game.name,
        version=game.version,
        players=players,
        options=options,
        rules=game.rules,
        recordable=game.recordable,
        banked=game.top_odds > 0,
        deck=game.deck.id if game.deck else None,
    )


class DeckEntry(Struct):
    id: str
    name: str
    cards: tuple[Card, ...]
    """Lowest first, which is the order that a shuffle starts from."""


class Decks(Struct):
    decks: list[DeckEntry]


def list_decks() -> Decks:
    """Every card, with what a front end needs to draw it."""
    return Decks([DeckEntry(deck.id, deck.name, deck.cards) for deck in DECKS.values()])
