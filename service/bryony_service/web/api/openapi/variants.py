"""What depends on a table's game, or on an event's type.

The routes pass these along unread, which is what keeps them fast. Here each gets the type that it really has.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from bryony_domain.audit.lines import Withheld
from bryony_domain.core.events import EVENT_TYPES, Event
from bryony_domain.games.catalogue import GAMES, AnyGame
from bryony_domain.house.approvals import ApprovalRequested
from bryony_domain.house.cage import CashedOut, ChipsRedeemed, GiftGiven, SundryPaid
from bryony_domain.house.day import CashCounted
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.reversals import Reversed
from bryony_domain.house.tills import TillClosed, TillRecounted
from bryony_domain.house.vault import SafeCounted, TenderSettled, Withdrawn
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.tables.banks import Credited
from bryony_domain.tables.correction_events import RoundCorrected
from bryony_domain.tables.counted import TableCounted
from bryony_domain.tables.pit import TableChanged
from bryony_domain.tables.prisoners import PrisonersReleased
from bryony_domain.tables.round_events import RoundOpened, RoundSettled, RoundVoided, move_types
from bryony_domain.tables.roundless import ROUNDLESS, RoundlessKind
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.view import TableView
from bryony_domain.tables.wallet import PaidOut, RolledBack
from bryony_service.usecases.approvals import ApprovalEntry
from bryony_service.usecases.pit import TableChange
from bryony_service.usecases.play import MoveRequest
from bryony_service.usecases.rounds import RoundRecord, RoundStep
from bryony_service.usecases.tables import TableEntry, TableRequest
from bryony_service.usecases.trails import Events
from bryony_service.usecases.transactions import CageTransaction
from bryony_service.web.api.messages import PERSONAL, PlayerPart
from bryony_service.web.api.openapi.schemas import Schema, Schemas, inline, ref, title_of

_MOVES = list(dict.fromkeys(move for game in GAMES.values() for move in move_types(game)))
# The fullest first: a generated client may take the first that fits, and drop the fields that this lacks.
_KINDS: list[AnyGame | RoundlessKind] = [*GAMES.values(), *ROUNDLESS.values()]
_OPTIONS = sorted(dict.fromkeys(game.options for game in _KINDS), key=lambda kind: -len(kind.__struct_fields__))
_MAY_WAIT = (
    *(Reversed, RoundVoided, GuestsToppedUp, CashedOut, GiftGiven, ChipsRedeemed, SundryPaid, Withdrawn, TenderSettled),
    *(SafeCounted, CashCounted, TillClosed, TillRecounted, TableCounted),
    *(Credited, RoundCorrected, PrisonersReleased, PaidOut, RolledBack),
)

SENT: list[Any] = [*_MOVES, *_OPTIONS]
ANSWERED: list[Any] = [
    *(game.view_type for game in GAMES.values()),
    *EVENT_TYPES.values(),
    Transfer,
    Withheld,
    PlayerPart,
]


def spell_out(schemas: Schemas) -> None:
    _moves(schemas)
    _options(schemas)
    _tables(schemas)
    _events(schemas)


def _retype(schemas: Schemas, kinds: Iterable[Any], field: str, schema: Schema) -> None:
    for kind in kinds:
        fields = schemas.of(kind)["properties"]
        fields[field] = schema | {key: said for key, said in fields[field].items() if key == "description"}


def _one_of(description: str, field: str, by_value: dict[str, Schema]) -> Schema:
    mapping = {value: variant["$ref"] for value, variant in by_value.items()}
    return {
        "description": description,
        "oneOf": list(by_value.values()),
        "discriminator": {"propertyName": field, "mapping": mapping},
    }


def _constant(value: str) -> Schema:
    return {"type": "string", "const": value}


def _moves(schemas: Schemas) -> None:
    schemas.pop("Move")
    for game in GAMES.values():
        moves = {str(move.__struct_config__.tag): schemas.ref(move) for move in move_types(game)}
        schemas.add(f"{title_of(game.id)}Move", _one_of(f"A move of {game.name}.", "type", moves))
    # No discriminator: two games may each have a `bet` or a `bid` of their own shape.
    any_move = {"description": "A move of the table's game.", "anyOf": [schemas.ref(move) for move in _MOVES]}
    _retype(schemas, [MoveRequest], "move", schemas.add("Move", any_move))


def _options(schemas: Schemas) -> None:
    whole, some = [], []
    for kind in _OPTIONS:
        name, schema = schemas.name(kind), schemas.take(kind)
        some.append(schemas.add(f"{name}Request", schema))
        always = [option for option in schema["properties"] if option not in ("witness_seconds", "idle_seconds")]
        whole.append(schemas.add(name, deepcopy(schema) | {"required": always}))
    options = schemas.add("TableOptions", {"description": "Every option of the table's game.", "anyOf": whole})
    _retype(schemas, [TableEntry, TableOpened, RoundOpened, RoundSettled, TableChanged], "options", options)
    changes = {"description": "Some options of the table's game.", "anyOf": some}
    _retype(schemas, [TableChange], "options", schemas.add("TableOptionsRequest", changes))
    earlier = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null"]}}
    _retype(schemas, [TableChanged], "was", earlier)
    _retype(schemas, [Reversed, CageTransaction], "details", earlier)


def _tables(schemas: Schemas) -> None:
    empty = {"type": "object", "properties": {}, "additionalProperties": False}
    no_state = schemas.add("NoState", empty | {"description": "A game has no state until betting closes."})

    def seen(game: AnyGame) -> Schema:
        return {
            "options": schemas.ref(game.options),
            "state": {"anyOf": [schemas.ref(game.view_type), no_state]},
            "moves": {"type": "array", "items": ref(f"{title_of(game.id)}Move")},
        }

    def asked(game: AnyGame | RoundlessKind) -> Schema:
        chances = ["seeded", "recorded"] if isinstance(game, RoundlessKind) or game.recordable else ["seeded"]
        return {"options": ref(f"{schemas.name(game.options)}Request"), "chance": {"type": "string", "enum": chances}}

    _compact(
        schemas,
        {
            "anyOf": [
                *(schemas.ref(kind) for kind in dict.fromkeys(game.view_type for game in GAMES.values())),
                no_state,
            ]
        },
    )
    _by_game(schemas, TableView, "A table as one viewer may see it.", GAMES.values(), seen)
    _by_game(schemas, TableRequest, "A table to open.", _KINDS, asked)


def _compact(schemas: Schemas, state: Schema) -> None:
    _retype(schemas, [PlayerPart], "state", state)
    fields = {
        name: deepcopy(it) for name, it in schemas.of(TableView)["properties"].items() if name not in (*PERSONAL, "as")
    }
    fields |= {
        "options": ref("TableOptions"),
        "state": state,
        "players": {"type": "array", "items": schemas.ref(PlayerPart)},
    }
    said = "A table as a spectator sees it, and what differs for each of the caller's players."
    schemas.add("CompactView", {"type": "object", "description": said, "properties": fields, "required": list(fields)})


def _by_game(
    schemas: Schemas, kind: Any, description: str, games: Iterable[Any], own_fields: Callable[[Any], Schema]
) -> None:
    name, shared = schemas.name(kind), schemas.take(kind)
    variants = {}
    for game in games:
        variant: Schema = deepcopy(shared) | {"description": f"{description.removesuffix('.')}: {game.name}."}
        for field, schema in (own_fields(game) | {"game": _constant(game.id)}).items():
            said = variant["properties"][field].get("description")
            variant["properties"][field] = schema | ({"description": said} if said else {})
        variants[game.id] = schemas.add(title_of(game.id) + name, variant)
    schemas.add(name, _one_of(description, "game", variants))


_ENVELOPE = {
    "position": inline(int) | {"description": "Its place in the house's log: 1, 2, 3 and so on, with no gap."},
    "at": {"type": "string", "description": "RFC 3339 in UTC, with six decimals. It never goes back."},
    "stream": {"type": "string", "description": "The player, table or token that it happened to, or `house`."},
    "round": inline(str | None),
    "actor": {"type": "string", "description": "A token's id, `timer` or `operator`."},
}


def _events(schemas: Schemas) -> None:
    fields = _ENVELOPE | {"transfers": {"type": "array", "items": schemas.ref(Transfer)}}
    shared = [field for field in Event.__struct_fields__ if field not in ("type", "data")]
    envelope = schemas.add(
        "EventEnvelope",
        {"type": "object", "properties": {field: fields[field] for field in shared}, "required": shared},
    )
    variants = {}
    for event_type, data in sorted(EVENT_TYPES.items()):
        own = {"type": _constant(event_type), "data": schemas.ref(data)}
        variant = {"allOf": [envelope, {"type": "object", "properties": own, "required": list(own)}]}
        variants[event_type] = schemas.add(f"{title_of(event_type)}Event", variant)
    event = schemas.add("Event", _one_of("One line of the log.", "type", variants))
    line = {"description": "An event, or its stand-in while it is a secret.", "oneOf": [event, schemas.ref(Withheld)]}
    lines = {"type": "array", "items": schemas.add("LogLine", line)}
    _retype(schemas, [Events, RoundRecord, RoundStep], "events", lines)
    _retype(schemas, [ApprovalRequested, ApprovalEntry], "data", {"anyOf": [schemas.ref(kind) for kind in _MAY_WAIT]})
