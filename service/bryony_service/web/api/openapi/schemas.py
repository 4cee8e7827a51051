"""The JSON Schemas of our types: msgspec's own, with what it cannot know added and what misleads generators taken out."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args, get_origin

import msgspec
from msgspec import UNSET, Struct

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.tables.round_events import Moved
from bryony_service.usecases.fields import ID_PATTERN, PORTABLE_PATTERNS
from bryony_service.web.api import refs
from bryony_service.web.api.openapi import docstrings

Schema = dict[str, Any]

_PLACE = "#/components/schemas/"


def ref(name: str) -> Schema:
    return {"$ref": _PLACE + name}


def title_of(name: str) -> str:
    """`RouletteBetPlaced` for `roulette.bet_placed`."""
    return name.replace(".", "_").title().replace("_", "")


def inline(kind: Any) -> Schema:
    """The schema of a type that has no struct in it."""
    schema = msgspec.json.schema(kind)
    _tidy(schema)
    return schema


def allow_refs(name: str, schema: Schema, path: str = "") -> None:
    """In a request, the field or parameter of this name may take a ref in place of an id."""
    for node in nodes(schema) if name in refs.kinds_at(path) else ():
        if node.get("pattern") == _portable(ID_PATTERN):
            node["pattern"] += f"|{refs.PATTERN}"


class Schemas(dict[str, Schema]):
    """The document's components, by name."""

    def __init__(self, sent: Sequence[Any], answered: Sequence[Any]) -> None:
        in_requests = _structs_in(sent)
        structs = list(_structs_in([*sent, *answered]))
        references, components = msgspec.json.schema_components(structs, ref_template="{name}")
        self._names = {kind: _name_of(kind) for kind in structs}
        renamed = {old["$ref"]: self._names[kind] for kind, old in zip(structs, references, strict=True)}
        for node in nodes(components):
            _tidy(node)
            if "$ref" in node:
                node |= ref(renamed[node["$ref"]])
        for kind, old in zip(structs, references, strict=True):
            schema = components[old["$ref"]]
            _describe_fields(kind, schema, kind in in_requests)
            self.add(self._names[kind], schema)

    def add(self, name: str, schema: Schema) -> Schema:
        """Gives a reference to it. Generated clients name their classes so, and two cannot share a name."""
        if name in self:
            raise TypeError(f"two schemas are called {name}: rename a class")
        self[name] = schema | {"title": name}
        return ref(name)

    def name(self, kind: Any) -> str:
        return self._names[kind]

    def ref(self, kind: Any) -> Schema:
        return ref(self._names[kind])

    def of(self, kind: Any) -> Schema:
        return self[self._names[kind]]

    def take(self, kind: Any) -> Schema:
        """Free a type's name for a more exact schema."""
        return self.pop(self._names[kind])

    def used_by(self, rest: Any) -> dict[str, Schema]:
        used, unread = set(), [rest]
        while unread:
            for node in nodes(unread.pop()):
                name = node.get("$ref", "").removeprefix(_PLACE)
                if name in self and name not in used:
                    used.add(name)
                    unread.append(self[name])
        return {name: self[name] for name in sorted(used)}


def nodes(value: Any) -> Iterator[Schema]:
    """Every object in a document, but for the maps whose keys are the names of fields."""
    if isinstance(value, dict):
        yield value
        for key, inner in value.items():
            yield from nodes(list(inner.values()) if key == "properties" else inner)
    elif isinstance(value, list):
        for inner in value:
            yield from nodes(inner)


def _structs_in(kinds: Iterable[Any]) -> dict[Any, None]:
    found: dict[Any, None] = {}
    unread = list(kinds)
    for kind in unread:
        base = get_origin(kind) or kind
        if not (isinstance(base, type) and issubclass(base, Struct)):
            unread += get_args(kind)
        elif kind not in found:
            found[kind] = None
            unread += [field.type for field in msgspec.structs.fields(kind)]
    return found


def _name_of(kind: Any) -> str:
    if get_origin(kind) is Moved:
        return f"{get_args(kind)[0].__name__}Data"
    # An event's type is fixed for ever, and its class is not.
    if EVENT_TYPES.get(event_type := getattr(kind, "event_type", "")) is kind:
        return f"{title_of(event_type)}Data"
    return str(kind.__name__)


def _portable(pattern: str) -> str:
    # Outside Python, `$` alone is the very end; and some languages cannot look ahead.
    return PORTABLE_PATTERNS.get(pattern, pattern).replace(r"$(?!\n)", "$").replace(r"\Z", "$")


def _tidy(schema: Schema) -> None:
    for node in nodes(schema):
        if "pattern" in node:
            node["pattern"] = _portable(node["pattern"])
        if "enum" in node and "type" not in node:
            node["type"] = "string" if isinstance(node["enum"][0], str) else "integer"
        if node.get("type") == "integer" and "enum" not in node:
            node["format"] = "int64"


def _describe_fields(kind: Any, schema: Schema, in_requests: bool) -> None:
    base = get_origin(kind) or kind
    texts, config = docstrings.of_fields(base), base.__struct_config__
    if config.tag_field:
        schema["properties"][config.tag_field] = {"type": "string", "const": config.tag}
    for field in msgspec.structs.fields(kind):
        described = schema["properties"][field.encode_name]
        if in_requests:
            allow_refs(field.encode_name, described)
        sentences = [described.get("description"), texts.get(field.name)]
        # Said in words, since generated clients act on `default`: they require the field, or send it unasked.
        default = described.pop("default", None)
        if not (field.required or in_requests or config.omit_defaults or field.default is UNSET):
            schema["required"].append(field.encode_name)
        elif default not in (None, (), [], {}, ""):
            sentences.append(f"Default: `{json.dumps(default)}`.")
        if any(sentences):
            described["description"] = " ".join(filter(None, sentences))
