"""The state of a house: what its log adds up to."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.core.events import Event, Fact
from bryony_domain.core.versions import Versions

BALANCE = "balance"
ROUND = "round"
HOUSE = "house"

CACHED_PER_KIND = 200_000


class Record(Struct, frozen=True, omit_defaults=True):
    """A piece of state that has no short stream to replay, and so is stored as a row beside the log."""

    kind: ClassVar[str]
    cached: ClassVar[int] = CACHED_PER_KIND
    """Books that can fetch them again forget all of this kind, once they hold more than this."""
    id: str


R = TypeVar("R", bound=Record)
K = TypeVar("K", bound=type[Record])

RECORD_KINDS: dict[str, type[Record]] = {}


def record(kind: str) -> Callable[[K], K]:
    def name(cls: K) -> K:
        cls.kind = kind
        RECORD_KINDS[kind] = cls
        return cls

    return name


@record(HOUSE)
class HouseRecord(Record, frozen=True):
    name: str
    rules: int
    time_zone: str
    cut_off_hour: int
    day: str
    """The label of the open gaming day."""
    cut_off: str
    """When that day ends, unless a manager closes it sooner."""
    day_opened_at: str
    day_first_position: int
    draws: int = 1
    games: dict[str, int] = field(default_factory=dict)
    second_night: str | None = None
    """Where a change of the cut-off has put two nights under one date: the label with which the second began."""

    @property
    def night(self) -> str:
        """The first label of the open day's night. Closing a day early begins no new one, and so no fresh limits."""
        return self.second_night or self.day[:10]

    @property
    def versions(self) -> Versions:
        """Those in force."""
        return Versions(self.rules, self.draws, self.games)


class Missing(Exception):
    """Partial books were asked for what they do not hold. Whoever keeps them fetches it, and tries again."""

    def __init__(self, kind: str, ids: list[str] | None) -> None:
        self.kind = kind
        self.ids = ids  # None asks for every record of the kind.


Mark = tuple[int, int, str]
"""A moment that the books can be taken back to: the length of the journal, the position and the time."""

_UNKNOWN: Any = object()


class Books:
    """Balances, records and live rounds, with a journal so that a refused command can be undone.

    Every value is immutable. `whole` books hold everything, as the verifier's do. `partial` books are a cache, and raise
    `Missing`. `following` books are a cache that is catching up: they pass over changes to what they do not hold.
    """

    def __init__(self, mode: Literal["whole", "partial", "following"] = "whole") -> None:
        self.mode = mode
        self.position = 0
        self.at = ""
        self.balances: dict[str, int] = {}
        self.rounds: dict[str, Any] = {}
        """The live `Round` of every open table, by table. Even partial books hold them all."""
        self.by_kind: dict[str, dict[str, Any]] = {kind: {} for kind in RECORD_KINDS}
        self.by_kind |= {BALANCE: self.balances, ROUND: self.rounds}
        """All that is held, by kind and id. None stands for a record that is known not to exist."""
        self.complete: set[str] = set()
        """The kinds of which partial books hold every record."""
        self._journal: list[tuple[str, str, Any]] = []

    # Reading

    @property
    def house(self) -> HouseRecord:
        house: HouseRecord = self.by_kind[HOUSE][HOUSE]
        return house

    def balance(self, account: str) -> int:
        if account not in self.balances:
            self.need(BALANCE, (account,))
        return self.balances.get(account, 0)

    def get(self, kind: type[R], id: str) -> R | None:
        held: dict[str, R | None] = self.by_kind[kind.kind]
        if id not in held:
            self.need(kind.kind, (id,))
        return held.get(id)

    def every(self, kind: type[R]) -> list[R]:
        return [self.by_kind[kind.kind][id] for id in self.ids(kind.kind)]

    def ids(self, kind: str) -> list[str]:
        """Of every record of a kind."""
        if not self._holds_all(kind):
            raise Missing(kind, None)
        return sorted(id for id, record in self.by_kind[kind].items() if record is not None)

    def need(self, kind: str, ids: Iterable[str]) -> None:
        """Ask for many things at once, so that partial books fetch them together."""
        if not self._holds_all(kind) and (absent := [id for id in ids if id not in self.by_kind[kind]]):
            raise Missing(kind, absent)

    def presume_absent(self, kind: type[Record], id: str) -> bool:
        """Spare partial books the fetch of a record that should be new. Gives whether they had to presume.

        Whoever keeps them must then make sure, or undo it.
        """
        unknown = id not in self.by_kind[kind.kind]
        if unknown:
            self._set(kind.kind, id, None)
        return unknown

    def overfull(self) -> list[str]:
        """The kinds of which more are held than a cache should keep."""
        return [kind for kind, held in self.by_kind.items() if len(held) > RECORD_KINDS.get(kind, Record).cached]

    def _holds_all(self, kind: str) -> bool:
        return self.mode == "whole" or kind in self.complete

    # Changing, for `evolve` alone

    def evolve(self, event: Event[Fact]) -> None:
        for transfer in event.transfers:
            self._add(transfer.source, -transfer.amount)
            self._add(transfer.to, transfer.amount)
        event.data.evolve(self, event)
        round = self.rounds.get(event.stream)
        if round is not None and round.position != event.position and round.id == event.round:
            # What a game tells changes no state, but a view must stand at the position that its command was answered with.
            self._set(ROUND, event.stream, replace(round, position=event.position))
        self.position = event.position
        self.at = event.at

    def put(self, record: Record) -> None:
        self._set(record.kind, record.id, record)

    def update(self, kind: type[R], id: str, change: Callable[[R], R], first: R | None = None) -> None:
        """Replace a record by `change` of it. If there is none, start from `first`."""
        before = self.by_kind[kind.kind].get(id)
        if before is None and self._follows(kind.kind, id):
            before = self.get(kind, id) or first
        if before is not None:
            self._set(kind.kind, id, change(before))

    def remove(self, kind: type[Record], id: str) -> None:
        self._set(kind.kind, id, None)

    def set_round(self, table: str, round: Any) -> None:
        self._set(ROUND, table, round)
        if round is None:
            del self.rounds[table]

    def _add(self, account: str, amount: int) -> None:
        if (before := self.balances.get(account)) is not None:
            self._journal.append((BALANCE, account, before))
            self.balances[account] = before + amount
        elif self._follows(BALANCE, account):
            self._set(BALANCE, account, self.balance(account) + amount)

    def _follows(self, kind: str, id: str) -> bool:
        """Whether a change to this is applied, and not passed over."""
        return self.mode != "following" or id in self.by_kind[kind] or kind in self.complete

    def _set(self, kind: str, id: str, value: Any) -> None:
        held = self.by_kind[kind]
        self._journal.append((kind, id, held.get(id, _UNKNOWN)))
        held[id] = value

    # The journal

    def mark(self) -> Mark:
        return len(self._journal), self.position, self.at

    def undo(self, mark: Mark) -> None:
        length, self.position, self.at = mark
        while len(self._journal) > length:
            kind, id, before = self._journal.pop()
            if before is _UNKNOWN:
                self.by_kind[kind].pop(id, None)
            else:
                self.by_kind[kind][id] = before

    def changed(self) -> set[tuple[str, str]]:
        """The kind and id of all that has changed since the last `rule_off`."""
        return {(kind, id) for kind, id, _ in self._journal}

    def rule_off(self) -> None:
        """Make all changes so far final."""
        self._journal.clear()

    def rule_off_until(self, mark: Mark) -> Mark:
        """Make the changes before a mark final, and give what now stands for that mark."""
        del self._journal[: mark[0]]
        return 0, mark[1], mark[2]
