"""docs/limits.md says what the code does."""

import re
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args, get_type_hints

ROOT = Path(__file__).parent.parent
PACKAGES = ROOT / "service/bryony_service", ROOT / "domain/bryony_domain"
SOURCES = {
    (package.name, ".".join(file.relative_to(package).with_suffix("").parts)): file.read_text()
    for package in PACKAGES
    for file in package.rglob("*.py")
}
ROWS = re.findall(r"^\| .* \| ([\d,]+) ?(\w*) \|(.*)\| `([\w.]+)` \|$", (ROOT / "docs/limits.md").read_text(), re.M)
UNITS = {"KiB": 2**10, "MiB": 2**20}


def in_the_code(name):
    package, module = max((key for key in SOURCES if name.startswith(key[1] + ".")), key=lambda key: len(key[1]))
    constant, _, field = name.removeprefix(module + ".").partition(".")
    value = resolve_name(f"{package}.{module}:{constant}")
    if field:
        value = get_type_hints(value, include_extras=True)[field]
    return (get_args(value)[1].le or get_args(value)[1].max_length) if get_args(value) else value


def test_each_figure_is_its_constant():
    stated = {name: int(figure.replace(",", "")) * UNITS.get(unit, 1) for figure, unit, _, name in ROWS}
    assert stated == {name: in_the_code(name) for name in stated}


def test_each_error_code_is_one_that_is_given():
    codes = {code for _, _, beyond, _ in ROWS for code in re.findall(r"\d{3} `(\w+)`", beyond)}
    assert {code for code in codes if not any(f'"{code}"' in source for source in SOURCES.values())} == set()


def test_every_constant_that_is_named_as_a_limit_is_on_the_page():
    limits = {
        f"{module}.{constant}"
        for (_, module), source in SOURCES.items()
        if not module.startswith("games.")
        for constant in re.findall(r"^(MAX_\w+|[A-Z_]+_LIMIT) = (?!\w+\.declare)", source, re.M)
    }
    assert len(limits) > 30
    assert limits - {name for *_, name in ROWS} == set()
