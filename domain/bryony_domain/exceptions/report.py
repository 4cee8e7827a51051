"""Signs, and the report that is made of them: one row for each incident, however many signs it left."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

Kind = Literal[
    "both_sides",
    "biased_throws",
    "opposed_bets",
    "covered_correction",
    "house_player_paid",
    "split_payments",
    "erased_after_payout",
    "excess_chips",
    "count_changed",
    "leavers_code",
    "large_gifts",
    "outside_rollbacks",
    "stretched_day",
    "control_loosened",
    "count_off",
    "late_void",
    "large_cash",
]
"""The gravest first."""

_GRAVITY = {kind: place for place, kind in enumerate(get_args(Kind))}

POSITIONS_KEPT = 50
NAMES_KEPT = 50
SIGNS_SHOWN = 20


class Trail(Struct, omit_defaults=True):
    """Who did something, to whom, and where the log shows it. Of a long one it keeps the beginning and the latest."""

    amount: int = 0
    count: int = 0
    actors: dict[str, str] = {}
    """Each token, with the person behind it."""
    players: list[str] = []
    positions: list[int] = []

    def add(self, amount: int, position: int, actors: dict[str, str], *players: str) -> "Trail":
        self.amount += amount
        self.count += 1
        self.positions[POSITIONS_KEPT - 1 :] = [position]
        if len(self.actors) < NAMES_KEPT:
            self.actors.update(actors)
        for player in players:
            if player not in self.players and len(self.players) < NAMES_KEPT:
                self.players.append(player)
        return self


class Sign(Struct, frozen=True, tag="sign"):
    """One thing that was noticed. A later sign with the same `incident` and `key` takes its place."""

    incident: str
    key: str
    kind: Kind
    detail: str
    amount: int
    actors: dict[str, str]
    players: tuple[str, ...]
    positions: tuple[int, ...]

    @property
    def through(self) -> int:
        return self.positions[-1]


class Reviewed(Struct, frozen=True, tag="review"):
    incident: str
    key: str
    """The person who reviewed it."""
    by: str
    at: str
    position: int
    through: int


Entry = Sign | Reviewed


def incident_id(day: str, subject: str) -> str:
    return f"exc_{day}_{hashlib.sha256(subject.encode()).hexdigest()[:16]}"


def day_of(incident: str) -> str:
    return incident[4:14]


class ExceptionSign(Struct, frozen=True):
    kind: Kind
    amount: int
    detail: str


class ExceptionReview(Struct, frozen=True):
    by: str
    at: str
    position: int


class ExceptionRow(Struct, frozen=True):
    id: str
    kind: Kind
    """That of its gravest sign, as `amount` is."""
    day: str
    actors: list[str]
    players: list[str]
    amount: int
    positions: list[int]
    """In order. Of a long run of events, the first few dozen and the last."""
    detail: str
    signs: list[ExceptionSign]
    review: ExceptionReview | None
    """The newest that is by none of its actors, and that saw all of it."""


def report(entries: Iterable[Entry]) -> list[ExceptionRow]:
    """The gravest first."""
    signs: defaultdict[str, list[Sign]] = defaultdict(list)
    reviews: defaultdict[str, list[Reviewed]] = defaultdict(list)
    for entry in entries:
        if isinstance(entry, Sign):
            signs[entry.incident].append(entry)
        else:
            reviews[entry.incident].append(entry)
    rows = [_row(incident, found, reviews[incident]) for incident, found in signs.items()]
    return sorted(rows, key=lambda row: (_GRAVITY[row.kind], -row.amount, row.id))


def _row(incident: str, signs: list[Sign], reviews: list[Reviewed]) -> ExceptionRow:
    signs.sort(key=lambda sign: (_GRAVITY[sign.kind], -sign.amount, sign.key))
    actors = {token: person for sign in signs for token, person in sign.actors.items()}
    positions = sorted({position for sign in signs for position in sign.positions})
    sound = (each for each in reviews if each.through >= positions[-1] and each.key not in actors.values())
    review = max(sound, key=lambda each: each.position, default=None)
    shown = [ExceptionSign(sign.kind, sign.amount, sign.detail) for sign in signs[:SIGNS_SHOWN]]
    return ExceptionRow(
        id=incident,
        kind=signs[0].kind,
        day=day_of(incident),
        actors=list(actors),
        players=list(dict.fromkeys(player for sign in signs for player in sign.players)),
        amount=signs[0].amount,
        positions=positions,
        detail=" ".join(dict.fromkeys(sign.detail for sign in shown)),
        signs=shown,
        review=ExceptionReview(review.by, review.at, review.position) if review else None,
    )
