"""The text of docs/limits.md: limits.template, in which `{module.CONSTANT}` stands for that constant's value."""

from pathlib import Path
from pkgutil import resolve_name
from string import Formatter
from typing import get_args, get_type_hints

from tests.docs.examples import ROOT

TEMPLATE = (Path(__file__).parent / "limits.template").read_text()
PACKAGES = ROOT / "service/bryony_service", ROOT / "domain/bryony_domain"
SOURCES = {
    (package.name, ".".join(file.relative_to(package).with_suffix("").parts)): file.read_text()
    for package in PACKAGES
    for file in package.rglob("*.py")
}
UNITS = {
    "": {"": 1},
    "bytes": {" GiB": 2**30, " MiB": 2**20, " KiB": 2**10, " bytes": 1},
    "seconds": {" days": 86_400, " hours": 3_600, " minutes": 60, " s": 1},
}


def value_of(name):
    """Of a constant, or the upper bound of a type or of a struct's field."""
    package, module = max((key for key in SOURCES if name.startswith(key[1] + ".")), key=lambda key: len(key[1]))
    constant, _, field = name.removeprefix(module + ".").partition(".")
    value = resolve_name(f"{package}.{module}:{constant}")
    if field:
        value = get_type_hints(value, include_extras=True)[field]
    return (get_args(value)[1].le or get_args(value)[1].max_length) if get_args(value) else value


class _Figures(Formatter):
    def get_field(self, field_name, args, kwargs):
        return value_of(field_name), field_name

    def format_field(self, value, format_spec):
        size, unit = max((size, unit) for unit, size in UNITS[format_spec].items() if size == 1 or value % size == 0)
        return f"{value / size:,.16g}{unit.removesuffix('s') if value == size > 1 else unit}"


def constants():
    return {name for _, name, _, _ in Formatter().parse(TEMPLATE) if name}


def text(template=TEMPLATE):
    return _Figures().format(template)
