"""The house's exceptions report, as the witness finds it for itself."""

import sqlite3
from collections.abc import Sequence

import msgspec

from bryony_domain.core.events import Event, Fact
from bryony_domain.exceptions.finder import THE_HOUSE, Finder, named, subjects
from bryony_domain.exceptions.report import Entry, ExceptionRow, report
from bryony_domain.exceptions.state import STATES, Subject, SubjectState

TABLES = {
    "exception_states": "(kind TEXT, id TEXT, state BLOB, PRIMARY KEY (kind, id)) WITHOUT ROWID",
    "exceptions": "(incident TEXT, key TEXT, entry BLOB, PRIMARY KEY (incident, key)) WITHOUT ROWID",
}

_encode = msgspec.json.Encoder().encode
_entry: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


def find_exceptions(database: sqlite3.Connection, events: Sequence[Event[Fact]]) -> list[ExceptionRow]:
    """Follow the next events. Gives each row that they have begun or added to."""
    finder = Finder(_states(database, {THE_HOUSE, *(subject for event in events for subject in subjects(event))}))
    for event in events:
        finder.follow(event)
    database.executemany(
        "REPLACE INTO exception_states VALUES (?, ?, ?)", [(*key, _encode(it)) for key, it in finder.states.items()]
    )
    database.executemany(
        "REPLACE INTO exceptions VALUES (?, ?, ?)", [(*key, _encode(it)) for key, it in finder.entries.items()]
    )
    return report(
        _entry.decode(entry)
        for incident in {incident for incident, _ in finder.entries}
        for (entry,) in database.execute("SELECT entry FROM exceptions WHERE incident = ?", (incident,))
    )


def _states(database: sqlite3.Connection, wanted: set[Subject]) -> dict[Subject, SubjectState]:
    states: dict[Subject, SubjectState] = {}
    while wanted:
        subject = wanted.pop()
        if row := database.execute("SELECT state FROM exception_states WHERE kind = ? AND id = ?", subject).fetchone():
            states[subject] = msgspec.json.decode(row[0], type=STATES[subject[0]])
            wanted.update(other for other in named(states[subject]) if other not in states)
    return states
