"""What import-linter cannot hold."""

import re
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SERVICE, DOMAIN = ROOT / "service/bryony_service", ROOT / "domain/bryony_domain"


def test_at_most_three_modules_lie_loose_in_a_package():
    for package in (SERVICE, DOMAIN, ROOT / "migrations/bryony_migrations", ROOT / "seeds/bryony_seeds"):
        assert 1 <= len(list(package.glob("*.py"))) <= 3


def test_routes_use_cases_and_the_command_line_have_no_sql():
    files = [file for folder in ("web", "usecases", "cli") for file in (SERVICE / folder).rglob("*.py")]
    sql = re.compile(r"\b(SELECT|INSERT INTO|UPDATE \w+ SET|DELETE FROM)\s")
    assert files and not [file for file in files if sql.search(file.read_text())]


def test_no_two_classes_share_a_name():
    """But for the games, each of which has its own `State` and its own words."""
    files = [file for file in (*SERVICE.rglob("*.py"), *DOMAIN.rglob("*.py")) if DOMAIN / "games" not in file.parents]
    names = Counter(name for file in files for name in re.findall(r"^class (\w+)", file.read_text(), re.MULTILINE))
    assert names and not [name for name, count in names.items() if count > 1]


def test_the_manual_draws_the_layers_that_are_held_and_follows_a_bet_through_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    drawn = [line[6:] for line in page.split("```")[1].splitlines() if line.startswith(" ")]
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    held = {each["containers"][0]: each["layers"] for each in contracts if "containers" in each}
    for line, layer in zip(drawn, held["bryony_service"] + held["bryony_domain"], strict=True):
        assert line.startswith("  ".join(re.findall(r"\w+", layer)))
    for path in re.findall(r"`((?!tests/)[\w/]+/\w+\.py)`", page):
        assert (SERVICE / path).exists() or (DOMAIN / path).exists(), path
