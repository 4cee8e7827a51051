"""An event, and the one line of JSON that is stored, hashed and exported for it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from bryony_domain.ledger.accounts import Transfer

if TYPE_CHECKING:
    from bryony_domain.core.books import Books


class Fact(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The `data` of an event. A command is the first fact that it asks to have recorded."""

    event_type: ClassVar[str]

    def evolve(self, books: "Books", event: "Event[Any]") -> None:
        """Bring the books up to date with this fact. It cannot fail.

        It may read `books.house` and `books.rounds`, and reaches every other record through `put` and `update` alone.
        That is what lets a node follow the log while it holds only some of the records.
        """


D = TypeVar("D", covariant=True)


class Event(Struct, Generic[D], frozen=True, forbid_unknown_fields=True):
    position: int
    at: str  # RFC 3339 in UTC, always with six decimals, so that times compare as text.
    stream: str
    round: str | None
    actor: str
    type: str
    data: D
    transfers: tuple[Transfer, ...]

    @property
    def secret(self) -> bool:
        """Whether this must be withheld for as long as its round is live."""
        return getattr(self.data, "blind", None) is not None


EVENT_TYPES: dict[str, Any] = {}
"""The class of `data` for each type of event: the newest, where the versions of a game differ."""

_decoders: dict[str, dict[Any, msgspec.json.Decoder[Any]]] = {}
_envelope = msgspec.json.Decoder(Event[Raw])
_encoder = msgspec.json.Encoder()

F = TypeVar("F", bound=type[Fact])


def register(event_type: str, data: Any) -> None:
    EVENT_TYPES[event_type] = data
    _decoders.setdefault(event_type, {})[data] = msgspec.json.Decoder(data)


def fact(event_type: str) -> Callable[[F], F]:
    """Name a fact in the log. The name is spelled out, so that moving or renaming the class breaks nothing.

    A game's next version may declare what it tells again, in a module of its own.
    """

    def name(kind: F) -> F:
        known = EVENT_TYPES.get(event_type, kind)
        if known is not kind and not (known.__name__ == kind.__name__ and known.evolve is kind.evolve):
            raise TypeError(f"two kinds of event are called {event_type}")
        kind.event_type = event_type
        register(event_type, kind)
        return kind

    return name


def encode(event: Event[Fact]) -> bytes:
    line = _encoder.encode(event)
    if not line.isascii():
        # JSON allows these three raw, but many readers of text take them for the end of a line.
        for character in "\x85\u2028\u2029":
            line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line


def decode(line: bytes) -> Event[Fact]:
    """Raises `msgspec.DecodeError`. Use it through `bryony_domain.rules`, which knows every type."""
    raw = _envelope.decode(line)
    decoders = _decoders.get(raw.type)
    if decoders is None:
        raise msgspec.ValidationError(f"Unknown event type {raw.type[:80]!r}")
    if len(decoders) == 1:
        (decoder,) = decoders.values()
        data = decoder.decode(raw.data)
    else:
        data = _under_any_version(decoders.values(), raw.data)
    return Event(raw.position, raw.at, raw.stream, raw.round, raw.actor, raw.type, data, raw.transfers)


def _under_any_version(decoders: Iterable[msgspec.json.Decoder[Any]], data: Raw) -> Any:
    """Defaults are left out of a line, and versions may differ in them: so prefer a reading that writes it back."""
    readings, errors = [], []
    for decoder in decoders:
        try:
            readings.append(decoder.decode(data))
        except msgspec.ValidationError as error:
            errors.append(error)
    if not readings:
        raise errors[-1]
    return next((reading for reading in readings if _encoder.encode(reading) == bytes(data)), readings[-1])
