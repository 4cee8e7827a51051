"""What an OpenAPI document or the command line lets its users count on, as facts that can be compared."""

from dataclasses import dataclass, field

import click

_CEILINGS = ("maximum", "maxLength", "maxItems")
_FLOORS = ("minimum", "minLength", "minItems")


@dataclass
class Interface:
    offers: set[str] = field(default_factory=set)
    """None of these may go."""
    burdens: set[tuple[str, str]] = field(default_factory=set)
    """A place, and what a user must do or put up with there. A place that was offered may get no new one."""
    bounds: dict[tuple[str, str], float] = field(default_factory=dict)
    """On input, with floors negated: none may shrink."""


def breaks(old, new):
    tighter = {
        (at, f"has a tighter {bound}")
        for (at, bound), now in new.bounds.items()
        if now < old.bounds.get((at, bound), 1e99)
    }
    widened = {(at, what) for at, what in new.burdens if (at, what.rpartition("|^")[0]) in old.burdens}
    added = (new.burdens - old.burdens - widened) | tighter
    return sorted(
        [f"gone: {offer}" for offer in old.offers - new.offers]
        + [f"new: {at} {what}" for at, what in added if at in old.offers]
    )


class Api(Interface):
    """A schema's name is an offer too, since generated clients name their types after it."""

    def __init__(self, document):
        super().__init__()
        self._document = document
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                self._operation(f"{method.upper()} {path}", operation)

    def _resolved(self, node):
        if "$ref" not in node:
            return node
        kind, name = node["$ref"].split("/")[-2:]
        return self._document["components"][kind][name]

    def _operation(self, at, operation):
        self.offers |= {at, f"{at} is named {operation['operationId']}"}
        self.offers |= {f"{at} by {role}" for role in operation.get("x-roles", ())}
        self.offers |= {f"{at} with {list(way) or 'no token'}" for way in operation.get("security") or [{}]}
        for parameter in map(self._resolved, operation.get("parameters", ())):
            name = f"{parameter['in']} {parameter['name']}"
            self._schema(f"{at} {name}", parameter["schema"], "sent")
            if parameter.get("required"):
                self.burdens.add((at, f"requires {name}"))
        body = self._resolved(operation.get("requestBody", {}))
        if body.get("required"):
            self.burdens.add((at, "requires a body"))
        for media_type, content in body.get("content", {}).items():
            self._schema(f"{at} takes {media_type}", content["schema"], "sent")
        for status, response in operation["responses"].items():
            response = self._resolved(response)
            self.offers |= {f"{at} {status} header {name}" for name in response.get("headers", ())}
            for media_type, content in response.get("content", {}).items():
                self._schema(f"{at} {status} {media_type}", content.get("schema", {}), "answered")

    def _schema(self, at, schema, way):
        self.offers.add(at)
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            self.offers.add(f"{at} may be {name}")
            if f"{way} {name}" not in self.offers:
                self._schema(f"{way} {name}", self._resolved(schema), way)
        values = [schema["const"]] if "const" in schema else schema.get("enum", ())
        self.offers |= {f"{at} may be {value!r}" for value in values}
        (self._sent if way == "sent" else self._answered)(at, schema)
        for name, inner in schema.get("properties", {}).items():
            self._schema(f"{at}.{name}", inner, way)
        for inner in (*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ())):
            self._schema(at, inner, way)
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                self._schema(f"{at}[]", schema[key], way)

    def _sent(self, at, schema):
        self.offers |= {f"{at} may be of type {kind}" for kind in _types(schema)}
        self.burdens |= {(at, f"requires {name}") for name in schema.get("required", ())}
        if "pattern" in schema:
            self.burdens.add((at, f"must match {schema['pattern']}"))
        if "enum" in schema or "const" in schema:
            self.burdens.add((at, "must be one of a list"))
        for bound in schema.keys() & {*_CEILINGS, *_FLOORS}:
            self.bounds[at, bound] = schema[bound] if bound in _CEILINGS else -schema[bound]

    def _answered(self, at, schema):
        self.offers |= {f"{at} always has {name}" for name in schema.get("required", ())}
        self.burdens |= {(at, f"may be of type {kind}") for kind in _types(schema)}


def _types(schema):
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def described(command, name="bryony"):
    """Each command under this one, with its flags and arguments, as JSON."""
    context = click.Context(command)
    parameters = {}
    for number, parameter in enumerate(p for p in command.params if isinstance(p, click.Argument)):
        parameters[f"argument {number + 1}"] = parameter
    parameters |= {flag: p for p in command.params if isinstance(p, click.Option) for flag in p.opts + p.secondary_opts}
    commands = {
        name: {
            key: {"variable": p.envvar, "required": p.required, "choices": list(getattr(p.type, "choices", ()))}
            for key, p in parameters.items()
        }
    }
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        commands |= described(command.get_command(context, inner), f"{name} {inner}")
    return commands


class CommandLine(Interface):
    def __init__(self, commands):
        super().__init__()
        for command, parameters in commands.items():
            self.offers.add(command)
            for name, parameter in parameters.items():
                at = f"{command} {name}"
                self.offers |= {at, *(f"{at} {choice}" for choice in parameter["choices"])}
                if parameter["variable"]:
                    self.offers.add(f"{at} as {parameter['variable']}")
                if parameter["required"]:
                    self.burdens.add((command, f"requires {name}"))
