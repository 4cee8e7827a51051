"""An event, and the one line of JSON that is stored, hashed and exported for it."""

from collections.abc import Callable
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
"""The class of `data` for each type of event."""

_decoders: dict[str, msgspec.json.Decoder[Any]] = {}
_envelope = msgspec.json.Decoder(Event[Raw])
_encoder = msgspec.json.Encoder()

F = TypeVar("F", bound=type[Fact])


def register(event_type: str, data: Any) -> None:
    if EVENT_TYPES.setdefault(event_type, data) != data:
        raise TypeError(f"two kinds of event are called {event_type}")
    _decoders[event_type] = msgspec.json.Decoder(data)


def fact(event_type: str) -> Callable[[F], F]:
    """Name a fact in the log. The name is spelled out, so that moving or renaming the class breaks nothing."""

    def name(kind: F) -> F:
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
    decoder = _decoders.get(raw.type)
    if decoder is None:
        raise msgspec.ValidationError(f"Unknown event type {raw.type[:80]!r}")
    return Event(
        raw.position, raw.at, raw.stream, raw.round, raw.actor, raw.type, decoder.decode(raw.data), raw.transfers
    )
