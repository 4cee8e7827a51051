"""How far the witnesses that an auditor trusts vouch for a log, and which of its draws they had no part in."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.findings import Finding, Unsound
from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.proofs import is_consistent
from bryony_domain.audit.shares import LateVoid, Voided
from bryony_domain.core.events import Event, Fact
from bryony_domain.tables.draws import share_text
from bryony_domain.tables.round_events import RoundOpened, RoundStarted, RoundWitnessed
from bryony_service.audit.files import CannotRun
from bryony_service.base.cosignatures import ED25519, Cosigned, WitnessKey, cosigned_at
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey

ROUNDS_LISTED = 10_000
_SHARE_LINE_BYTES = 4096


class PublishedShare(Struct, frozen=True):
    """One line of the shares that a witness publishes."""

    round: str
    position: int
    """Of its `round.started`."""
    digest: Annotated[bytes, Meta(min_length=32, max_length=32)]
    share: Annotated[bytes, Meta(min_length=64, max_length=64)]


class Trust(Struct, frozen=True):
    """What an auditor asks of the witnesses."""

    keys: Sequence[str] = ()
    all_witnessed: bool = False
    shares: Sequence[IO[bytes]] = ()


class Vouch(Struct):
    key: str
    size: int | None = None
    """The position through which it vouches for this log. Null if the file carries nothing that it has signed."""
    at: str | None = None


class UnwitnessedRound(Struct, frozen=True):
    position: int
    round: str | None
    table: str


class Witnessed(Struct):
    witnesses: list[Vouch]
    shares: int
    unwitnessed: int
    """The seeded rounds that were played without a witness."""
    unwitnessed_rounds: list[UnwitnessedRound]
    """The last 10,000 of them."""


class WitnessCheck:
    def __init__(self, trust: Trust) -> None:
        try:
            self._keys = {key.text: key for key in map(WitnessKey, trust.keys)}
        except MalformedNote as error:
            raise CannotRun(f"A witness's key cannot be used: {error}.") from None
        if trust.all_witnessed and not trust.keys:
            raise CannotRun("--all-witnessed needs --witness, or the house could be its own witness.")
        self._trust = trust
        self._vouches = {key: Vouch(key) for key in self._keys}
        self._opened: dict[str, RoundOpened] = {}
        self._unwitnessed: deque[UnwitnessedRound] = deque(maxlen=ROUNDS_LISTED)
        self._counts = {"shares": 0, "unwitnessed": 0}
        self._finding: Finding | None = None
        self.followers = [self._follow] if self._keys else []

    def weigh(self, cosigned: Iterable[Cosigned], house: VerifierKey, head: TreeHead) -> None:
        """Take in the cosignatures that a file carries. Raises `Unsound` for one that is false, or of another history."""
        for carried in cosigned if self._keys else ():
            if signed := self._cosigners(carried.checkpoint, house):
                theirs = house.checkpoint(carried.checkpoint).head
                if not is_consistent(min(theirs, head), max(theirs, head), carried.proof):
                    detail = (
                        f"{signed[0][0].name} cosigned {theirs.size} events, and they are not shown to be this log's."
                    )
                    raise Unsound(None, "fork", detail)
                self._note(signed, min(theirs.size, head.size))

    def weigh_kept(self, note: str, house: VerifierKey) -> None:
        """A checkpoint that the log is held against anyway."""
        self._note(self._cosigners(note, house), house.checkpoint(note).head.size)

    def _cosigners(self, note: str, house: VerifierKey) -> list[tuple[WitnessKey, int]]:
        try:
            house.checkpoint(note)
            return [(key, found.time) for key in self._keys.values() if (found := key.cosignature(note))]
        except (MalformedNote, NotSigned) as error:
            raise Unsound(None, "bad_cosignature", f"A cosigned checkpoint is worthless: {error}.") from None

    def _note(self, signed: list[tuple[WitnessKey, int]], size: int) -> None:
        for key, time in signed:
            if size > (self._vouches[key.text].size or 0):
                self._vouches[key.text] = Vouch(key.text, size, cosigned_at(time))

    def _follow(self, event: Event[Fact]) -> None:
        if isinstance(event.data, RoundOpened):
            self._opened[event.stream] = event.data
        elif isinstance(event.data, RoundStarted):
            if (opened := self._opened[event.stream]).chance == "seeded" and not opened.witness:
                self._counts["unwitnessed"] += 1
                self._unwitnessed.append(UnwitnessedRound(event.position, event.round, event.stream))
                if self._trust.all_witnessed:
                    self._find(event, "not_witnessed", f"{event.round} was drawn without a witness.")
        elif isinstance(event.data, RoundWitnessed):
            self._counts["shares"] += 1
            if (key := self._opened[event.stream].witness) not in self._keys:
                self._find(event, "untrusted_share", f"This share was made by {key}, which you have not trusted.")

    def _find(self, event: Event[Fact], code: str, detail: str) -> None:
        self._finding = self._finding or Finding(event.position, code, detail)

    def finding(self, through: int) -> Finding | None:
        """`through` is the position that some witness must vouch for."""
        signed = max((vouch.size or 0 for vouch in self._vouches.values()), default=through)
        if self._finding or signed >= through:
            return self._finding
        if not signed:
            return Finding(None, "not_cosigned", "None of the witnesses that you trust has signed this log.")
        detail = (
            f"The witnesses have signed {signed} events, and this round runs to {through}. Fetch its receipt again."
        )
        return Finding(None, "not_cosigned", detail)

    def report(self) -> Witnessed | None:
        if not self._keys:
            return None
        return Witnessed([*self._vouches.values()], unwitnessed_rounds=[*self._unwitnessed], **self._counts)

    def late_voids(self, voids: Sequence[Voided], origin: str) -> list[LateVoid]:
        """With the first draw of each that the witnesses' published shares give."""
        listed = {voided.void.round: voided.void for voided in voids}
        lacking = {voided.void.round: voided for voided in voids if voided.digest and not voided.void.share_logged}
        for published in _read_shares(self._trust.shares):
            if (voided := lacking.get(published.round)) and voided.digest and voided.void.witness:
                if not ED25519.signed(
                    voided.void.witness, share_text(origin, published.round, voided.digest), published.share
                ):
                    raise CannotRun(
                        f"The published share of {published.round} is not for this log's bets, or is false."
                    )
                listed[published.round] = voided.with_share(published.share)
        return [*listed.values()]


def _read_shares(files: Iterable[IO[bytes]]) -> Iterator[PublishedShare]:
    for file in files:
        while line := file.readline(_SHARE_LINE_BYTES):
            try:
                if line.strip():
                    yield msgspec.json.decode(line.decode("utf-8-sig"), type=PublishedShare)
            except UNREADABLE as error:
                raise CannotRun(f"A line of the shares cannot be read: {str(error)[:200]}.") from None
