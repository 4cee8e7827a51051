"""A write to several of a house's tables that takes one round trip, and happens only if its first row is as expected."""

import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from typing import Any

import msgspec

from bryony_service.postgres.database import DURABLY, Connection, committing, on_citus

_PLAIN_ARRAY = re.compile(r"\$(\d+)::(text|bigint|smallint|bool)\[\]")
_ONLY_IN_JSON = re.compile(r'\\[^"]')
"""An escape that an array may read otherwise than JSON does."""
_encode = msgspec.json.Encoder().encode


class GuardedWrite:
    """`guard` is an UPDATE of one row. Each of `writes` selects from `guard`. In all of them, $1 is the house.
    Each `$?` is one more parameter, after those that have numbers.

    PostgreSQL gets them as one statement. Citus would send the guard's result to every worker and commit on all of them,
    so there they are the steps of a function, which it hands whole to the house's worker.
    """

    def __init__(self, name: str, guard: str, *writes: str) -> None:
        numbers = count(max(map(int, re.findall(r"\$(\d+)", " ".join((guard, *writes))))) + 1)
        writes = tuple(re.sub(r"\$\?", lambda _: f"${next(numbers)}", write) for write in writes)
        self._literals = {int(number) - 1 for number, _ in _PLAIN_ARRAY.findall(" ".join(writes))}
        writes = tuple(_PLAIN_ARRAY.sub(r"$\1::text::\2[]", write) for write in writes)
        parts = "".join(f", write_{number} AS ({write})" for number, write in enumerate(writes))
        self.statement = f"WITH guard AS ({guard} RETURNING true){parts} SELECT EXISTS (SELECT FROM guard), {DURABLY}"
        steps = "".join(f"WITH guard AS (SELECT) {write};\n" for write in writes)
        self.body = (
            f"BEGIN {guard};\nIF NOT FOUND THEN RETURN false; END IF;\n{steps}PERFORM {DURABLY};\nRETURN true; END"
        )
        # Named for its text, so that during an upgrade each release's nodes call their own.
        self.function = f"{name}_{sha256(self.body.encode()).hexdigest()[:12]}"

    async def run(self, connection: Connection, *arguments: Any) -> bool:
        """Whether it was written."""
        statement = self.statement
        if on_citus(connection):
            statement = f"SELECT {self.function}({', '.join(f'${n + 1}' for n in range(len(arguments)))})"
        sent = [array_literal(each) if at in self._literals else each for at, each in enumerate(arguments)]
        with committing(connection) as timeout:
            return bool(await connection.fetchval(statement, *sent, timeout=timeout))


def array_literal(column: Sequence[Any]) -> str:
    """PostgreSQL's text for an array. Given a list, asyncpg asks slowly of each element whether it is one too."""
    json = _encode(column).decode()
    if "\\" not in json or not _ONLY_IN_JSON.search(json):
        return f"{{{json[1:-1]}}}"
    escaped = (text and text.replace("\\", "\\\\").replace('"', '\\"') for text in column)
    return "{" + ",".join("null" if text is None else f'"{text}"' for text in escaped) + "}"


def as_columns(rows: Sequence[Sequence[object]], width: int) -> list[tuple[object, ...]]:
    """One array for each column, as `unnest` takes them."""
    return list(zip(*rows, strict=True)) if rows else [()] * width
