"""What a stream says of a table after one command: a view for each viewer, or one compact message for them all."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from bryony_domain.core.books import Books
from bryony_domain.ledger.accounts import purse
from bryony_domain.tables.view import TableView, last_result, state_for, view
from bryony_service.base import clock
from bryony_service.web.api.replies import encode
from bryony_service.writer.feed import TableSnapshot

VIEWS_KEPT_BYTES = 8 << 20

PERSONAL = ("viewer", "moves", "more_moves", "balance")
"""The fields of a view that a compact message lacks."""


class PlayerPart(Struct, omit_defaults=True):
    """What one player sees that a spectator does not."""

    player: str
    balance: int | None = None
    state: Any = None
    """Given only if it differs from a spectator's."""


class _ViewCache(OrderedDict[tuple[TableSnapshot, str | None, bool], bytes]):
    """The latest encodings, so that a table's spectators share one."""

    size = 0

    def keep(self, key: tuple[TableSnapshot, str | None, bool], encoded: bytes) -> bytes:
        self[key] = encoded
        self.size += len(encoded)
        while self.size > VIEWS_KEPT_BYTES:
            self.size -= len(self.popitem(last=False)[1])
        return encoded


_kept = _ViewCache()


class Messages:
    def __init__(self, books: Books, not_before: str, with_balances: bool, reset: bool) -> None:
        self._books = books
        self._not_before = not_before
        self._with_balances = with_balances
        self._reset = reset

    def full(self, snapshot: TableSnapshot, viewers: Sequence[str | None]) -> bytes:
        # Only a command's last view passes its position, so a reader cut off among them loses none.
        return b"".join(
            b"id: %d\ndata: %b\n\n" % (snapshot.position - (viewer != viewers[-1]), self._encoded(snapshot, viewer))
            for viewer in viewers
        )

    def compact(self, snapshot: TableSnapshot, viewers: Sequence[str | None]) -> bytes:
        if not viewers:
            return b""
        if (shared := _kept.get(key := (snapshot, None, True))) is None:
            fields = asdict(self._view(snapshot, None))
            for name in PERSONAL:
                del fields[name]
            shared = _kept.keep(key, b'id: %d\ndata: %b,"players":' % (snapshot.position, encode(fields)[:-1]))
        return b"%b%b}\n\n" % (shared, encode([self._part(snapshot, viewer) for viewer in viewers if viewer]))

    def _part(self, snapshot: TableSnapshot, player: str) -> PlayerPart:
        part = PlayerPart(player, self._balance(snapshot, player))
        if snapshot.round and snapshot.round.state is not None:
            own = state_for(snapshot.table, snapshot.round, player)
            part.state = None if own == state_for(snapshot.table, snapshot.round, None) else own
        return part

    def _encoded(self, snapshot: TableSnapshot, viewer: str | None) -> bytes:
        if viewer and not self._with_balances:
            return encode(self._view(snapshot, viewer))
        key = snapshot, viewer, False
        return _kept.get(key) or _kept.keep(key, encode(self._view(snapshot, viewer)))

    def _view(self, snapshot: TableSnapshot, viewer: str | None) -> TableView:
        # What a snapshot lacks was not in the cache, so nothing had changed it lately.
        result = snapshot.result or last_result(self._books, snapshot.table.id)
        if result and result.position > snapshot.position:
            result = None
        seen = view(self._books, snapshot.table, snapshot.round, viewer, self._not_before, clock.now(), result)
        return replace(seen, reset=self._reset, balance=self._balance(snapshot, viewer) if viewer else None)

    def _balance(self, snapshot: TableSnapshot, player: str) -> int | None:
        if not self._with_balances:
            return None
        known = snapshot.balances.get(player)
        return self._books.balance(purse(player)) if known is None else known
