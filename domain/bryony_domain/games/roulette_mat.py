"""The roulette mat: every spot, what it covers, what it pays and what it is called."""

import unicodedata

from bryony_domain.ledger.refusals import Invalid

NOT_ON_THE_MAT = Invalid.declare("not_on_the_mat", "The `numbers` are not one spot on the mat.")
UNKNOWN_BET = Invalid.declare("unknown_bet", "There is no such `kind` of bet.")

POCKETS = tuple(range(37))
RED = (1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36)

_NUMBERS = POCKETS[1:]
_ROW_STARTS = _NUMBERS[::3]

EVEN_MONEY = {
    "red": RED,
    "black": tuple(n for n in _NUMBERS if n not in RED),
    "even": _NUMBERS[1::2],
    "odd": _NUMBERS[::2],
    "low": _NUMBERS[:18],
    "high": _NUMBERS[18:],
}
OUTSIDE = EVEN_MONEY | {
    "first_dozen": _NUMBERS[:12],
    "middle_dozen": _NUMBERS[12:24],
    "last_dozen": _NUMBERS[24:],
    "first_column": _NUMBERS[0::3],
    "middle_column": _NUMBERS[1::3],
    "last_column": _NUMBERS[2::3],
}
INSIDE: dict[str, list[tuple[int, ...]]] = {
    "straight": [(n,) for n in POCKETS],
    "split": sorted([(n, n + 1) for n in _NUMBERS if n % 3] + [(n, n + 3) for n in _NUMBERS[:33]]),
    "street": [(n, n + 1, n + 2) for n in _ROW_STARTS],
    "corner": [(n, n + 1, n + 3, n + 4) for n in _NUMBERS[:33] if n % 3],
    "line": [tuple(range(n, n + 6)) for n in _ROW_STARTS[:-1]],
}

SPOTS: dict[tuple[str, tuple[int, ...]], tuple[int, ...]] = {
    **{(kind, ()): covered for kind, covered in OUTSIDE.items()},
    **{(kind, numbers): numbers for kind, spots in INSIDE.items() for numbers in spots},
}
"""The pockets that each kind and `numbers` cover."""

ODDS = {kind: 36 // len(covered) - 1 for (kind, _), covered in SPOTS.items()}

ALSO_CALLED = {
    "straight": ("En Plein", "Plein", "Straight Up"),
    "split": ("En Cheval", "En Chaval", "À Cheval", "Cheval"),
    "street": ("Transversale",),
    "corner": ("Carré",),
    "line": ("Sixain",),
    "first_dozen": ("Premier Douzaine", "Première Douzaine", "Premier"),
    "middle_dozen": ("Moyenne Douzaine", "Moyenne"),
    "last_dozen": ("Dernier Douzaine", "Dernière Douzaine", "Dernier"),
    "first_column": ("Colonne 1",),
    "middle_column": ("Colonne 2",),
    "last_column": ("Colonne 3",),
    "red": ("Rouge",),
    "black": ("Noir",),
    "even": ("Pair",),
    "odd": ("Impair",),
    "low": ("Manque",),
    "high": ("Passe",),
}

_SHAPES = {
    "straight": "one number from 0 to 36",
    "split": "two neighbours on the mat, such as [17, 20]",
    "street": "one row, such as [1, 2, 3]",
    "corner": "a square of four, such as [1, 2, 4, 5]",
    "line": "two neighbouring rows, such as [1, 2, 3, 4, 5, 6]",
}


def _plain(name: str) -> str:
    """A name without its case, accents or spacing."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", name).casefold() if letter.isalnum())


_KINDS = {_plain(name): kind for kind, others in ALSO_CALLED.items() for name in (kind, *others)}


def kind_called(name: str) -> str:
    kind = _KINDS.get(_plain(name))
    if kind is None:
        raise UNKNOWN_BET(f"`kind` must be one of these, or its French name: {', '.join(ODDS)}.", field="move.kind")
    return kind


def spot(name: str, numbers: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    kind, numbers = kind_called(name), tuple(sorted(numbers))
    if (kind, numbers) not in SPOTS:
        wanted = f"must be {_SHAPES[kind]}" if kind in INSIDE else "must be left out"
        raise NOT_ON_THE_MAT(f"For a bet on {kind}, `numbers` {wanted}.", field="move.numbers")
    return kind, numbers
