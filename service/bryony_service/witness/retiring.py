"""Retiring a witness's key, which is how its keeper accepts a new history."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
from msgspec.structs import replace

from bryony_domain import rules
from bryony_domain.audit.lines import UNREADABLE, leaf_of, read_withheld
from bryony_domain.audit.shares import Voided
from bryony_domain.audit.steps import steps
from bryony_domain.core.events import Event, Fact
from bryony_domain.tables.round_events import RoundSettled, RoundStarted, RoundVoided, RoundWitnessed
from bryony_service.audit.files import AuditFile, CannotRun
from bryony_service.audit.verification import verify
from bryony_service.audit.witnessing import PublishedShare
from bryony_service.base.atomic_files import ORDINARY, drafting, sync_folder
from bryony_service.witness import evidence
from bryony_service.witness.store import DATABASE_FILE, NOTE_FILE, CannotWitness, Store

SHARES_FILE = "shares.jsonl"


class Orphan(NamedTuple):
    """A share that the house has read, and that its new history does not hold."""

    share: PublishedShare
    first_draw: tuple[int | str, ...] | None
    """Null if neither history shows the round's seed."""


class Retired(NamedTuple):
    kept_in: Path
    common: int | None
    """How many events the two histories share. Null if there was no other history to compare."""
    orphans: list[Orphan]
    new_key: str


def retire(folder: Path, export: Path | None) -> Retired:
    """`export` is of the new history. By default it is the one that the witness fetched when it found the fork."""
    store = Store(folder)
    with store.alone():
        with contextlib.closing(store):
            fetched = folder / evidence.FOLDER / evidence.THEIR_LOG
            common, orphans = None, list[Orphan]()
            if path := export or (fetched if fetched.exists() else None):
                with path.open("rb") as source:
                    common, orphans = _compare(store, source)
            kept_in = folder / f"retired-{store.key.partition('+')[0].rpartition('/')[2]}"
            kept_in.mkdir(exist_ok=True)
            with drafting(kept_in / SHARES_FILE, ORDINARY) as file:
                file.writelines(msgspec.json.encode(share) + b"\n" for share in store.shares())
            store.destroy_secret()
        for name in (evidence.FOLDER, NOTE_FILE, f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm", DATABASE_FILE):
            with contextlib.suppress(FileNotFoundError):
                (folder / name).rename(kept_in / name)
        sync_folder(kept_in)
        with contextlib.closing(Store(folder, create=True)) as fresh:
            return Retired(kept_in, common, orphans, fresh.key)


def _compare(store: Store, source: IO[bytes]) -> tuple[int, list[Orphan]]:
    state = store.state()
    if state.house_key is None:
        return 0, []
    try:
        verdict, file = verify(source, state.house_key), AuditFile(source)
    except CannotRun as error:
        raise CannotWitness(f"The export of the new history cannot be read. {error}") from None
    if verdict.problem or verdict.kind != "export":
        raise CannotWitness("The new history must be a sound export of this house. `bryony verify` says what is wrong.")
    common = 0
    for ours, theirs in zip(store.lines(0, state.size), file.lines(), strict=False):
        if leaf_of(ours) != leaf_of(theirs):
            break
        common += 1
    lost = {share.round: share for share in store.shares(open_after=common)}
    seeds: dict[str | None, str] = {}
    for event in _events(line for number, line in enumerate(file.lines()) if number >= common):
        if isinstance(event.data, RoundWitnessed):
            lost.pop(event.round or "", None)
        elif isinstance(event.data, RoundVoided) and event.round in lost:
            seeds[event.round] = event.data.seed
    return common, [
        Orphan(share, _first_draw(store, share, state.size, seeds.get(share.round))) for share in lost.values()
    ]


def _events(lines: Iterator[bytes]) -> Iterator[Event[Fact]]:
    for line in lines:
        with contextlib.suppress(*UNREADABLE):
            if not read_withheld(line):
                yield rules.decode(line)


def _first_draw(store: Store, share: PublishedShare, size: int, seed: str | None) -> tuple[int | str, ...] | None:
    events = list(_events(iter(store.round_lines(share.round, size).values())))
    seed = next((event.data.seed for event in events if isinstance(event.data, RoundSettled | RoundVoided)), seed)
    if seed is None:
        return None
    closed = next(step for step in steps(events) if isinstance(step.events[0].data, RoundStarted))
    as_if_voided = replace(closed.events[0], data=RoundVoided("rewind", seed))
    return Voided.of(as_if_voided, closed.round, share.digest).with_share(share.share).first_draw
