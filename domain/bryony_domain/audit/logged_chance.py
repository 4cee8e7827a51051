"""Chance as an auditor has it: taken from the log on trust, and checked when the round's seed is shown."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from bryony_domain.audit.findings import Finding, earliest
from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.games.contract import Shuffle, Throw
from bryony_domain.tables import draws
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Shuffled, Thrown

LineAt = Callable[[int], bytes | None]

_HEX_32_BYTES = re.compile(r"[0-9a-f]{64}")
_ROUND_ID = re.compile(r"rnd_[0-9A-Za-z_-]{1,64}")
_SALT = re.compile(r"[0-9a-f]{1,128}")
_NO_SEED = bytes(32)
_DRAWS = {Thrown, Shuffled}

D = TypeVar("D")


class _Glimpse(Struct, Generic[D]):
    round: str | None
    data: D


def _glimpse(field: str, kind: Any) -> msgspec.json.Decoder[_Glimpse[Any]]:
    """A decoder that reads an event's round and one field of its `data`, whatever its type."""
    return msgspec.json.Decoder(_Glimpse[msgspec.defstruct(field, [(field, kind)])])  # type: ignore[misc]


class _Opening(Struct):
    salt: str
    commitment: str


_opening = msgspec.json.Decoder(_Glimpse[_Opening])
_faces = _glimpse("faces", tuple[int, ...])
_cards = _glimpse("cards", tuple[str, ...])
_blind = _glimpse("blind", str)
_seed = _glimpse("seed", str)


def _read(decoder: msgspec.json.Decoder[_Glimpse[D]], line: bytes | None) -> _Glimpse[D] | None:
    try:
        return None if line is None else decoder.decode(line)
    except UNREADABLE:
        return None


def derive(
    version: int, seed: bytes, mix: bytes, number: int, asked: Throw | Shuffle
) -> tuple[int, ...] | tuple[str, ...]:
    draw = draws.DRAWS[version](seed, mix, number)
    return draw.throw(asked.die.faces, asked.count) if isinstance(asked, Throw) else draw.shuffle(asked.cards)


class Promise:
    """What the log has said of one live round that only its seed can bear out, by position."""

    __slots__ = ("blinds", "commitment", "draws", "mix", "version")

    def __init__(self, commitment: str, version: int) -> None:
        self.version = version
        self.commitment = commitment
        self.mix = b""
        self.draws: dict[int, tuple[int, Throw | Shuffle, tuple[Any, ...]]] = {}
        """Each draw's number, what was asked for, and what the log says came of it."""
        self.blinds: dict[int, str] = {}

    def opened_by(self, seed: str) -> bool:
        return bool(_HEX_32_BYTES.fullmatch(seed)) and draws.commitment(bytes.fromhex(seed)) == self.commitment

    def broken(self, seed: str, shown_at: int) -> Finding | None:
        """The first draw or blind that does not follow from the seed."""
        secret = bytes.fromhex(seed)
        return earliest(
            next(self._false_draws(secret, shown_at), None), next(self._false_blinds(secret, shown_at), None)
        )

    def _false_draws(self, seed: bytes, shown_at: int) -> Iterator[Finding]:
        for position, (number, asked, logged) in self.draws.items():
            if (true := derive(self.version, seed, self.mix, number, asked)) == logged:
                continue
            if isinstance(asked, Throw):
                said, due = f"This throw shows {list(logged)}", f"{list(true)}"
            else:
                place = next(place for place, card in enumerate(true) if card != logged[place])
                said, due = f"Card {place + 1} of this shuffle is {logged[place]}", f"{true[place]}"
            yield Finding(position, "wrong_draw", f"{said}, but the seed shown at {shown_at} gives {due}.")

    def _false_blinds(self, seed: bytes, shown_at: int) -> Iterator[Finding]:
        for position, logged in self.blinds.items():
            if logged != draws.blind(seed, position):
                yield Finding(position, "wrong_blind", f"This blind does not follow from the seed shown at {shown_at}.")


class LoggedChance:
    """A `Chance` that reads each answer from the line where the rules are about to record it.

    If that line is withheld, missing or false, it makes an answer up and lets the decision finish. The events are
    compared afterwards, in order, so the first one that differs is the one that gets the blame.
    """

    def __init__(self, books: Books, line_at: LineAt, signatures: draws.Signatures) -> None:
        self.signatures = signatures
        self._books = books
        self._line_at = line_at
        self.promises: dict[str, Promise] = {}
        """By live round."""
        self.wanted: dict[int, str] = {}
        """By position: what the line there should have held, wherever an answer had to be made up."""
        self.shown: dict[int, tuple[Round, str]] = {}
        """By position: a round, and the seed that is shown for it there."""

    def _next(self, decoder: msgspec.json.Decoder[_Glimpse[D]]) -> _Glimpse[D] | None:
        return _read(decoder, self._line_at(self._books.position + 1))

    def _want(self, what: str) -> None:
        self.wanted[self._books.position + 1] = what

    def promise(self, round: Round) -> Promise:
        promise = self.promises.get(round.id)
        if promise is None:
            promise = self.promises[round.id] = Promise(round.commitment, round.draws_version)
        return promise

    def new_round(self) -> tuple[str, str, str]:
        if (found := self._next(_opening)) and found.round:
            salt, commitment = found.data.salt, found.data.commitment
            if _ROUND_ID.fullmatch(found.round) and _SALT.fullmatch(salt) and _HEX_32_BYTES.fullmatch(commitment):
                return found.round, salt, commitment
        self._want("a round's id, with a salt and a SHA-256 commitment in hex")
        return "rnd_", "", ""

    def throw(self, round: Round, throw: Throw) -> tuple[int, ...]:
        found = self._next(_faces)
        faces: tuple[int, ...] = found.data.faces if found else ()
        if len(faces) == throw.count and set(faces).issubset(throw.die.faces):
            self.trust(self._books.position + 1, round, throw, faces)
            return faces
        self._want(f"{throw.count} of the faces of the {throw.die.name}")
        # These must vary from draw to draw, or a game that throws again on a tie would never finish.
        return draws.Draw(_NO_SEED, b"", round.draws).throw(throw.die.faces, throw.count)

    def shuffle(self, round: Round, cards: tuple[str, ...]) -> tuple[str, ...]:
        found = self._next(_cards)
        order: tuple[str, ...] = found.data.cards if found else ()
        if sorted(order) == sorted(cards):
            self.trust(self._books.position + 1, round, Shuffle(cards), order)
            return order
        self._want(f"the {len(cards)} cards that were there to shuffle")
        return draws.Draw(_NO_SEED, b"", round.draws).shuffle(cards)

    def trust(self, position: int, round: Round, asked: Throw | Shuffle, logged: tuple[Any, ...]) -> None:
        """Take a draw as the log gives it, until its round's seed is shown."""
        promise = self.promise(round)
        promise.mix = round.mix
        promise.draws[position] = round.draws, asked, logged

    def assume(self, event: Event[Fact], round: Round) -> None:
        """Hold a round to the draw and the blind of an event that is not being decided. `round` is as it was before."""
        data: Any = event.data
        if type(data) in _DRAWS and round.chance == "seeded":
            assert isinstance(round.awaited, Throw | Shuffle)
            self.trust(event.position, round, round.awaited, data.faces if type(data) is Thrown else data.cards)
        if (blind := getattr(data, "blind", None)) is not None:
            self.promise(round).blinds[event.position] = blind

    def blind(self, round: Round, position: int) -> str:
        if (found := _read(_blind, self._line_at(position))) is None:
            self.wanted.setdefault(position, "a blind")
            return ""
        blind: str = found.data.blind
        self.promise(round).blinds[position] = blind
        return blind

    def reveal(self, round: Round) -> str:
        found = self._next(_seed)
        if found is None or not self.promise(round).opened_by(found.data.seed):
            self._want(f"the seed whose SHA-256 is the round's commitment, {round.commitment}")
            return ""
        seed: str = found.data.seed
        self.shown[self._books.position + 1] = round, seed
        return seed

    def disproved_by(self, position: int, line: bytes) -> Finding | None:
        """For a line that can no longer be decided again: if it shows a seed, check what was taken on trust."""
        found = _read(_seed, line) if self.promises and b'"seed"' in line else None
        if found and found.round in self.promises and self.promises[found.round].opened_by(found.data.seed):
            return self.promises.pop(found.round).broken(found.data.seed, position)
        return None
