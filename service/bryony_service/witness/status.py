"""What a witness says of itself, for its status page and its metrics."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bryony_service.base.cosignatures import cosigned_at, witness_key
from bryony_service.base.signed_notes import split_note
from bryony_service.witness.follower import WitnessFollower
from bryony_service.witness.store import NoticeKind, Store, WitnessNotice

NOTICES_SHOWN = 200


class Status(Struct, kw_only=True):
    key: str
    house_key: str | None
    state: Literal["starting", "following", "waiting", "halted"]
    why: str | None
    """What it waits for, or why it has halted."""
    heard_at: str | None
    size: int
    last_event_at: str | None
    cosigned_size: int | None
    cosigned_at: str | None
    checkpoint: str | None
    """Its newest cosigned note."""
    withheld_rounds: int
    shares: int
    notices_by_kind: dict[str, int]
    notices: list[WitnessNotice]
    """The newest 200."""


class Reporter(Collector):
    """It reads the store through a connection of its own, and so sees only what is on the disk."""

    def __init__(self, witness: WitnessFollower, store: Store) -> None:
        self._witness = witness
        self._folder = store.folder

    def store(self) -> contextlib.closing[Store]:
        return contextlib.closing(Store(self._folder))

    def status(self) -> Status:
        trouble, heard_at = self._witness.trouble, self._witness.heard_at
        with self.store() as store:
            state = store.state()
            note = state.cosigned
            cosignature = witness_key(store.key).cosignature(note) if note else None
            return Status(
                key=store.key,
                house_key=state.house_key,
                state="halted" if state.halted else "waiting" if trouble else "following" if heard_at else "starting",
                why=state.halted or trouble,
                heard_at=cosigned_at(int(heard_at)) if heard_at else None,
                size=state.size,
                last_event_at=state.replay.at or None,
                cosigned_size=int(split_note(note)[0].split("\n")[1]) if note else None,
                cosigned_at=cosigned_at(cosignature.time) if cosignature else None,
                checkpoint=note,
                withheld_rounds=len(state.replay.withheld),
                shares=store.shares_signed(),
                notices_by_kind=dict.fromkeys(get_args(NoticeKind), 0) | store.notices_by_kind(),
                notices=list(store.notices(NOTICES_SHOWN)),
            )

    def collect(self) -> Iterator[Metric]:
        status = self.status()
        signed_at = datetime.fromisoformat(status.cosigned_at).timestamp() if status.cosigned_at else 0
        for name, meaning, value in (
            ("following", "Whether the house's last answer was as it should be.", status.state == "following"),
            ("log_events", "Events that have been checked and kept.", status.size),
            ("cosigned_events", "The size of the newest cosigned checkpoint.", status.cosigned_size or 0),
            ("cosigned_timestamp_seconds", "When it was cosigned.", signed_at),
            ("withheld_rounds", "Live rounds whose secrets are yet to be checked.", status.withheld_rounds),
        ):
            yield GaugeMetricFamily(f"bryony_witness_{name}", meaning, value)
        yield CounterMetricFamily("bryony_witness_shares", "Shares signed.", status.shares)
        notices = CounterMetricFamily("bryony_witness_notices", "Things for the keeper to look at.", labels=["kind"])
        for kind, count in status.notices_by_kind.items():
            notices.add_metric([kind], count)
        yield notices
