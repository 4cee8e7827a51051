"""Tables that between them try every player count and option of a game, worked out from the options' types."""

from random import Random
from typing import NamedTuple

import msgspec
from msgspec import inspect

from bryony_domain.games.catalogue import AnyGame
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.seating import read_options

# One buy-in and one bank must be able to cover a full table of the largest stakes tried.
LARGEST = 10**8
# In seconds. A round must fit in one gaming day, even if many of its moves time out.
LONGEST = 45


class Setup(NamedTuple):
    game: AnyGame
    players: int
    options: dict
    chance: str = "seeded"
    witnessed: bool = False

    def __repr__(self):
        return (
            f"{self.game.id} for {self.players}, {'witnessed' if self.witnessed else self.chance}, with {self.options}"
        )


def values_of(kind):
    """All the values of a small type, or both ends and two awkward values of a range."""
    match kind:
        case inspect.Metadata():
            return values_of(kind.type)
        case inspect.UnionType():
            return [value for member in kind.types for value in values_of(member)]
        case inspect.NoneType():
            return [None]
        case inspect.BoolType():
            return [False, True]
        case inspect.LiteralType():
            return list(kind.values)
        case inspect.FloatType(ge=float() | int() as least, le=float() | int() as most):
            return [least, min(most, LONGEST)]
        case inspect.IntType(ge=int() as least, le=int() as most):
            step, most = kind.multiple_of or 1, min(most, LARGEST)
            return sorted({least, min(least + 7 * step, most), max(most // 13 // step * step, least), most})
    raise TypeError(f"An option must be a bool, a Literal, or a number with `ge` and `le`; this is {kind}.")


def entrants(game, options):
    """The player counts that these options allow: none, if no table can be opened with them."""
    try:
        return game.entrants(msgspec.convert(read_options(game, options), game.options))
    except Rejection:
        return ()


def option_values(game):
    fields = inspect.type_info(game.options).fields
    return [
        (field.name, value)
        for field in fields
        for value in values_of(field.type)
        if entrants(game, {field.name: value})
    ]


def setups(game):
    """The defaults, and then as few tables as will cover every count and every value."""
    random = Random(game.id)
    values = option_values(game)
    untried, counts = random.sample(values, len(values)), list(game.players)
    found = [Setup(game, entrants(game, {})[0], {})]
    while counts or untried:
        if counts:
            players = counts.pop()
            first = next(
                (options for options in [{}, *(dict([v]) for v in values)] if players in entrants(game, options)), None
            )
            assert first is not None, f"no option lets {players} play {game.id}"
        else:
            first = dict([untried[0]])
            players = random.choice(entrants(game, first))
        options = first
        for name, value in untried:
            if name not in options and players in entrants(game, options | {name: value}):
                options = options | {name: value}
        untried = [tried for tried in untried if tried not in options.items()]
        found.append(Setup(game, players, options))
    if game.recordable:
        found += [setup._replace(chance="recorded") for setup in found[:3]]
    return [*found, found[0]._replace(witnessed=True)]
