"""Reading a move as a client sent it. Which moves exist depends on the table's game."""

from functools import cache
from typing import Any, Union

import msgspec

from bryony_domain.games.catalogue import AnyGame
from bryony_domain.games.contract import Move
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import field_in
from bryony_domain.tables.round_events import move_types


def any_move(game: AnyGame) -> Any:
    return Union[move_types(game)]  # noqa: UP007 - built at run time


@cache
def _decoder(game: AnyGame) -> msgspec.json.Decoder[Move]:
    return msgspec.json.Decoder(any_move(game))


def read_move(game: AnyGame, sent: bytes | msgspec.Raw) -> Move:
    try:
        return _decoder(game).decode(sent)
    except (msgspec.DecodeError, UnicodeError) as error:
        cause = str(error)[:300].replace("`$", "`$.move")
        types = ", ".join(str(move.__struct_config__.tag) for move in move_types(game))
        raise INVALID_REQUEST(
            f"{cause}. The `move` types of {game.id} are: {types}.", field=field_in(str(error), within="move")
        ) from None
