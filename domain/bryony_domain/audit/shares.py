"""What an audit makes of witnesses' shares: the digest that each must sign, and the draw that a void has hidden."""

from base64 import b64encode
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.audit.findings import Unsound
from bryony_domain.audit.logged_chance import derive
from bryony_domain.audit.merkle import leaf_hash
from bryony_domain.core.events import Event, Fact
from bryony_domain.games.contract import Shuffle, Throw, Turn
from bryony_domain.tables import draws
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import RoundOpened, RoundStarted, RoundVoided, RoundWitnessed, untold


class Digests:
    """For each live witnessed round, the SHA-256 of its leaf hashes from its opening to the close of its betting."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._betting: dict[str | None, bytearray] = {}
        self.closed: dict[str | None, bytes] = {}

    def follow(self, event: Event[Fact], line: bytes) -> None:
        data = event.data
        if type(data) is RoundOpened and data.witness:
            self._betting[event.round] = bytearray()
        if (leaves := self._betting.get(event.round)) is not None:
            leaves += leaf_hash(line)
            if isinstance(data, RoundStarted):
                self.closed[event.round] = sha256(self._betting.pop(event.round)).digest()
        elif type(data) is RoundWitnessed:
            self._hold_to_the_lines(event, data)

    def _hold_to_the_lines(self, event: Event[Fact], witnessed: RoundWitnessed) -> None:
        if witnessed.origin != self._origin:
            raise Unsound(event.position, "wrong_share", f"This share is for another log, {witnessed.origin}.")
        if witnessed.digest != (digest := self.closed[event.round]):
            detail = (
                "The witness signed for other bets than these: one was added, dropped or changed after the close. "
                f"The digest of this round's events is {b64encode(digest).decode()}."
            )
            raise Unsound(event.position, "wrong_share", detail)

    def forget(self, round: str) -> None:
        self._betting.pop(round, None)
        self.closed.pop(round, None)


class LateVoid(Struct, frozen=True):
    """A round that was voided after its betting had closed, when its outcome may have been known."""

    position: int
    round: str
    table: str
    cause: str
    at_stake: int
    witness: str | None
    share_logged: bool
    first_draw: tuple[int | str, ...] | None = None
    """The faces or the order of cards that it had, or would have had. Null if it is recorded, or its share is not at hand."""


class Voided(NamedTuple):
    """A `LateVoid`, with what gives its first draw once its share is found."""

    void: LateVoid
    digest: bytes | None
    version: int
    seed: bytes
    mix: bytes
    asked: Throw | Shuffle | None

    @classmethod
    def of(cls, event: Event[Fact], round: Round, digest: bytes | None) -> "Voided":
        voided = event.data
        assert isinstance(voided, RoundVoided)
        shared = round.witness is not None and not round.awaiting_witness
        void = LateVoid(event.position, round.id, round.table, voided.cause, round.staked, round.witness, shared)
        asked = first_asked(round) if round.chance == "seeded" else None
        found = cls(void, digest, round.draws_version, bytes.fromhex(voided.seed), round.mix, asked)
        return found if round.awaiting_witness else found._replace(void=found._drawn(round.mix))

    def with_share(self, share: bytes) -> LateVoid:
        return self.void if self.void.share_logged else self._drawn(draws.mix_with_share(self.mix, share))

    def _drawn(self, mix: bytes) -> LateVoid:
        return replace(self.void, first_draw=self.asked and derive(self.version, self.seed, mix, 0, self.asked))


def first_asked(round: Round) -> Throw | Shuffle | None:
    """The first draw that a round's game asks for, if any move before it is the default."""
    game, state = round.game, round.first_state()
    while isinstance(awaited := game.awaits(state), Turn):
        seat = awaited.seats[0]
        state = game.play(state, seat, next(iter(game.moves(state, seat))), untold)
    return awaited if isinstance(awaited, Throw | Shuffle) else None
