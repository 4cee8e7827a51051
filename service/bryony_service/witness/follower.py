"""The witness at work: fetch a part of the log, check it, put it on the disk, and only then sign."""

import contextlib
import time
from collections.abc import Iterator
from datetime import datetime
from typing import NoReturn

import msgspec
import structlog
from msgspec import Struct

from bryony_domain.audit.findings import Unsound
from bryony_domain.audit.lines import UNREADABLE, leaf_of, read_withheld
from bryony_domain.audit.merkle import Frontier, TreeHead, leaf_hash
from bryony_domain.tables.round_events import RoundSettled, RoundVoided
from bryony_service.audit.files import AuditFile
from bryony_service.audit.wording import printable
from bryony_service.base import clock
from bryony_service.base.atomic_files import ORDINARY, drafting
from bryony_service.base.cosignatures import witness_key
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey
from bryony_service.witness.checks import Checks, DataLost
from bryony_service.witness.client import EVENTS_PAGE, HouseClient, Trouble
from bryony_service.witness.evidence import Evidence
from bryony_service.witness.store import NOTE_FILE, CannotWitness, Store

WAIT_SECONDS = 10
PACE_SECONDS = 0.025
"""Between requests for the log. Asking after every commit would cost a busy house a share of its speed."""
COSIGN_SECONDS = 0.25
RECOSIGN_SECONDS = 60
"""A log that has not grown is signed again this often, so that the time of its cosignature shows a witness that is up."""
LONGEST_PAUSE_SECONDS = 5
EXPORT_PAUSE_SECONDS = 60
SHARES_AT_ONCE = 200

_ENDINGS = RoundSettled.event_type, RoundVoided.event_type

log = structlog.get_logger()


class Halted(Exception):
    """The witness signs nothing more. The message says why, and where the evidence is."""


class _Diverged(Exception):
    """The lines that came with a checkpoint do not lead to it from the witness's copy."""


class _Envelope(Struct):
    round: str | None = None
    type: str = ""


_envelope = msgspec.json.Decoder(_Envelope)


class WitnessFollower:
    def __init__(self, store: Store, house: VerifierKey, client: HouseClient) -> None:
        self._store, self._house, self._client = store, house, client
        self._cosigner = store.cosigner()
        self._evidence = Evidence(store, house)
        self.state = store.state()
        if self.state.halted:
            raise Halted(self.state.halted)
        if self.state.house_key not in (None, house.text):
            raise CannotWitness(f"This key witnesses {self.state.house_key} alone. Another house needs another --data.")
        self.trouble: str | None = None
        self.heard_at: float | None = None
        """When the house last gave a checkpoint that is level with the copy, in seconds since 1970."""
        self._checks: Checks | None = None
        self._in_touch = False
        self._handed: set[str] = set()
        self._cosigned_size = 0
        self._cosigned_at = self._exported_at = -float("inf")

    def run(self) -> NoReturn:
        pause = PACE_SECONDS
        while True:
            began = time.monotonic()
            pause = PACE_SECONDS if self.try_step() else min(2 * pause, LONGEST_PAUSE_SECONDS)
            time.sleep(max(0, began + pause - time.monotonic()))

    def try_step(self, wait: float = WAIT_SECONDS) -> bool:
        """Take the next part of the log, and sign what is due. False if there was trouble, which is then reported."""
        try:
            self._follow(wait)
            self._hand_in_shares()
            self._cosign()
        except Trouble as trouble:
            if (text := printable(str(trouble))) != self.trouble:
                log.warning("waiting for the house", why=text)
            self.trouble, self._in_touch = text, False
            return False
        if self.trouble or not self._in_touch:
            log.info("following", origin=self._house.name, size=self.state.size)
        self.trouble, self._in_touch = None, True
        return True

    # Following

    def _follow(self, wait: float) -> None:
        state = self.state
        if not self._in_touch:
            wait = 0
        elif self._cosigned_size < state.size:
            wait = min(wait, max(0, self._cosigned_at + COSIGN_SECONDS - time.monotonic()))
        with self._client.log(state.size, wait, cosigned=not self._in_touch) as part:
            note = part.heading.checkpoint
            try:
                head = self._house.checkpoint(note).head
            except (MalformedNote, NotSigned) as error:
                raise Trouble(f"The house's checkpoint is worthless: {error}.") from None
            try:
                self._require_own_past(part)
                if head.size > state.size:
                    self._extend(note, head, part)
                else:
                    self._compare(note, head)
            except DataLost as lost:
                self._halt(f"{lost}, of which {self._store.folder} knows nothing: the folder was restored, or copied.")
            except _Diverged:
                self._investigate(note, head)
        self.heard_at = time.time()

    def _require_own_past(self, part: AuditFile) -> None:
        for carried in part.heading.cosigned:
            with contextlib.suppress(MalformedNote, NotSigned):
                if witness_key(self._store.key).cosignature(carried.checkpoint):
                    size, root = self._house.checkpoint(carried.checkpoint).head
                    if size > self.state.size or root != self._store.root_at(size):
                        raise DataLost(f"This key has cosigned a log of {size:,} events")

    def _compare(self, note: str, head: TreeHead) -> None:
        state = self.state
        if head.root != (state.tree.root() if head.size == state.size else self._store.root_at(head.size)):
            if state.note is None:
                raise Trouble("The house's checkpoint has no events, and yet a root.")
            command = self._evidence.of_rewritten_past(state.note, note)
            self._halt_at_fork(
                f"its first {head.size:,} events are not those that it signed before", command, fetch=True
            )
        if head.size < state.size:
            raise Trouble(
                f"The house's checkpoint is stale: it has {head.size:,} events, and the witness has seen {state.size:,}. "
                "If that lasts, the log was cut back or restored."
            )

    def _extend(self, note: str, head: TreeHead, part: AuditFile) -> None:
        store, before = self._store, self.state.tree
        try:
            checks = self._checks or self._resume()
            self._checks = None  # Until the commit, since a failure leaves it ahead of the disk.
            state = msgspec.structs.replace(self.state, house_key=self._house.text, note=note, size=head.size)
            with store.transaction():
                tree, ended = self._append(part, head)
                shown = {
                    round: self._show(round, before.size) for round in ended if round in checks.replay.withheld_rounds
                }
                with self._saving_evidence(note):
                    for round, positions in shown.items():
                        checks.replay.return_to(round, positions)
                    checks.read_on(state, before, head)
                state.frontier = tree.packed
                store.keep_frontier(before.size, tree)
                store.keep(state)
        except Halted as halted:
            self._halt(str(halted))
        self.state, self._checks = state, checks
        checks.report()

    def _resume(self) -> Checks:
        state = self._store.state()
        with self._store.transaction(), self._saving_evidence(state.note or ""):
            checks = Checks.resume(self._store, self._house.name, state)
        self.state = state
        return checks

    def _append(self, part: AuditFile, head: TreeHead) -> tuple[Frontier, set[str]]:
        """Add the lines to the copy. Gives the tree over it, and the rounds that end among them."""
        tree, ended = self.state.tree, set()

        def rows() -> Iterator[tuple[int, str | None, bytes]]:
            for _, line in zip(range(tree.size, head.size), part.lines(), strict=False):
                tree.extend((leaf_of(line),))
                envelope = _Envelope()
                with contextlib.suppress(*UNREADABLE):  # If the house has signed it, the replay says so.
                    envelope = _envelope.decode(line)
                if envelope.round and envelope.type in _ENDINGS:
                    ended.add(envelope.round)
                yield tree.size, envelope.round, line

        self._store.append(rows())
        if (tree.size, tree.root()) != head:
            raise _Diverged
        return tree, ended

    def _show(self, round: str, through: int) -> set[int]:
        """Fetch the secrets of a round that has ended. Gives their positions."""
        stored = self._store.round_lines(round, through)
        wanted = {leaf_of(line): position for position, line in stored.items() if read_withheld(line)}
        positions = set(wanted.values())
        while wanted:
            before = len(wanted)
            for line in self._client.round_events(round, min(wanted.values()) - 1)[:EVENTS_PAGE]:
                if position := wanted.pop(leaf_hash(line), None):
                    self._store.show(position, line)
            if len(wanted) == before:
                raise Trouble(f"{round} has ended, and the house does not show its event at {min(wanted.values())}.")
        return positions

    # Stopping for good

    @contextlib.contextmanager
    def _saving_evidence(self, note: str) -> Iterator[None]:
        try:
            yield
        except Unsound as unsound:
            found = unsound.finding
            if found.code == "unknown_version":
                raise CannotWitness(
                    f"Position {found.position} needs a newer Bryony. {printable(found.detail)} "
                    "Upgrade the witness and start it again: it goes on from where it stopped."
                ) from None
            if found.code == "wrongly_withheld" and read_withheld(self._store.line(found.position or 0) or b""):
                # A line and its leaf hash have the same root, so anyone on the way could have made this change.
                raise Trouble(f"At position {found.position}: {found.detail}") from None
            command = self._evidence.of_broken_rule(note)
            raise Halted(
                f"The house has signed a log that breaks the rules at position {found.position} ({found.code}). "
                f"{printable(found.detail)} To confirm it:\n  {command}"
            ) from None

    def _investigate(self, note: str, head: TreeHead) -> NoReturn:
        if self.state.note and time.monotonic() > self._exported_at + EXPORT_PAUSE_SECONDS:
            self._exported_at = time.monotonic()
            if command := self._evidence.of_longer_fork(self.state.note, note, self._client):
                self._halt_at_fork("it has signed two logs, and neither extends the other", command)
        raise Trouble(
            f"The lines that the house sent after position {self.state.size:,} do not lead to its checkpoint."
        )

    def _halt_at_fork(self, how: str, command: str, fetch: bool = False) -> NoReturn:
        try:
            self._halt(
                f"The house's history has forked: {how}. To confirm it:\n  {command}\n"
                "If this was an honest restore, `bryony witness-retire` lists the shares that it has orphaned."
            )
        finally:
            with contextlib.suppress(Trouble):
                if fetch:  # The evidence is whole without it. It shows where the two histories part.
                    self._evidence.fetch_export(self._client)

    def _halt(self, why: str) -> NoReturn:
        self.state.halted = why
        self._store.keep(self.state)
        raise Halted(why)

    # Signing

    def _hand_in_shares(self) -> None:
        self._store.sign_shares(self._cosigner, self._house.name)
        waiting = self._store.open_shares()
        self._handed &= {round for _, round, _ in waiting}
        due = [share for share in waiting if share[1] not in self._handed]
        for start in range(0, len(due), SHARES_AT_ONCE):
            batch = due[start : start + SHARES_AT_ONCE]
            for refusal in self._client.hand_in_shares(batch)[:SHARES_AT_ONCE]:
                log.warning("share refused", round=refusal.get("round", "")[:80], code=refusal.get("code", "")[:80])
            self._handed.update(round for _, round, _ in batch)

    def _cosign(self) -> None:
        state, since = self.state, time.monotonic() - self._cosigned_at
        if state.note is None or since < (COSIGN_SECONDS if self._cosigned_size < state.size else RECOSIGN_SECONDS):
            return
        state.cosigned = self._cosigner.cosign(state.note, int(datetime.fromisoformat(clock.now()).timestamp()))
        self._store.keep(state)
        with drafting(self._store.folder / NOTE_FILE, ORDINARY) as file:
            file.write(state.cosigned.encode())
        self._client.hand_in_cosignature(state.cosigned)
        self._cosigned_size, self._cosigned_at = state.size, time.monotonic()
