"""The register of barred and excluded guests, and the references that stay refused while a bar or exclusion lasts."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from bryony_domain.house.limits import PLAYER_BARRED, SELF_EXCLUDED, Barred, SelfExcluded, excluded
from bryony_domain.house.players import Player
from bryony_service.base.names import name_key, ref_key
from bryony_service.postgres.database import Connection


class Unwelcome(NamedTuple):
    player: Player
    name: str | None
    ref: str | None


async def unwelcome(connection: Connection, house: str, at: str) -> list[Unwelcome]:
    """In the order of registering. They are few, and the index of types finds them without reading every guest."""
    rows = await connection.fetch(
        """SELECT value, name, ref FROM (SELECT DISTINCT stream FROM events WHERE house = $1 AND type = ANY($2)) AS ever
           JOIN records ON records.house = $1 AND kind = $3 AND id = stream
           LEFT JOIN people ON people.house = $1 AND player = stream
           ORDER BY stream""",
        *(house, [Barred.event_type, SelfExcluded.event_type], Player.kind),
    )
    found = (Unwelcome(msgspec.json.decode(value, type=Player), name, ref) for value, name, ref in rows)
    return [each for each in found if each.player.barred or excluded(each.player, at)]


def _digest(key: bytes, ref: str) -> bytes:
    return blake2b(ref_key(ref).encode(), key=key, person=b"bryony/1/ref", digest_size=16).digest()


class Register:
    def __init__(self, key: bytes, entries: list[Unwelcome], held: Iterable[tuple[bytes, str]]) -> None:
        self._key = key
        self._names: dict[str, list[str]] = {}
        for entry in entries:
            if entry.name:
                self._names.setdefault(name_key(entry.name), []).append(entry.player.id)
        players = {entry.player.id: entry.player for entry in entries}
        own = ((_digest(key, entry.ref), entry.player.id) for entry in entries if entry.ref)
        self._refs: dict[bytes, list[Player]] = {}
        for digest, id in (*held, *own):
            if id in players:
                self._refs.setdefault(digest, []).append(players[id])

    @classmethod
    async def read(cls, connection: Connection, house: str, key: bytes, at: str) -> "Register":
        entries = await unwelcome(connection, house, at)
        held = await connection.fetch("SELECT digest, player FROM held_refs WHERE house = $1", house) if entries else ()
        return cls(key, entries, [(digest, player) for digest, player in held])

    def require_welcome(self, ref: str | None, what: str, but: str | None = None) -> None:
        """Refuse the reference that a barred or excluded guest has or had, however it is spelled."""
        for player in self._refs.get(_digest(self._key, ref), ()) if ref and self._refs else ():
            if player.id == but:
                continue
            if player.barred:
                raise PLAYER_BARRED(f"{what} is that of {player.id}, who is barred.", field="ref", id=player.id)
            detail = f"{what} is that of {player.id}, who is excluded by their own wish until {player.excluded_until}."
            raise SELF_EXCLUDED(detail, field="ref", id=player.id, until=player.excluded_until)

    def namesakes(self, name: str) -> list[str]:
        return self._names.get(name_key(name), []) if self._names else []


async def hold_ref(connection: Connection, house: str, key: bytes, player: str, at: str) -> None:
    """To be called before a guest's reference is changed or erased."""
    for entry in await unwelcome(connection, house, at):
        if entry.player.id == player and entry.ref:
            await connection.execute(
                "INSERT INTO held_refs (house, player, digest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                *(house, player, _digest(key, entry.ref)),
            )


async def release_refs(connection: Connection, house: str, at: str) -> None:
    """Forget those whose bar or exclusion is over."""
    # Asked first, so that a reference which is held meanwhile is not taken for one of them.
    held = {player for (player,) in await connection.fetch("SELECT player FROM held_refs WHERE house = $1", house)}
    over = held - {entry.player.id for entry in await unwelcome(connection, house, at)}
    await connection.execute("DELETE FROM held_refs WHERE house = $1 AND player = ANY($2)", house, list(over))
