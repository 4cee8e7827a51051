"""Write the tables of docs/front-end/errors.md from the codes that the source declares: `python -m tests.docs.generate`."""

from importlib import import_module

from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.refusals import ERROR_CODES
from bryony_service.base.answers import status_of
from tests.docs.examples import ROOT

PAGE = ROOT / "docs/front-end/errors.md"
MARK = "<!-- The rest is written by `python -m tests.docs.generate`. -->\n"

SECTIONS = {
    "Any command": "bryony_domain",
    "Requests and the service": "bryony_service",
    "Guests, coin, staff and days": "bryony_domain.house",
    "Tables and rounds": "bryony_domain.tables",
    "The games' own": "bryony_domain.games",
}


def declared():
    for file in sorted([*ROOT.glob("domain/**/*.py"), *ROOT.glob("service/**/*.py")]):
        if ".declare(" in file.read_text():
            import_module(".".join(file.relative_to(ROOT).with_suffix("").parts[1:]))
    return [code for code in ERROR_CODES if code.module.startswith("bryony_")]


def _section(code):
    return max((package, title) for title, package in SECTIONS.items() if code.module.startswith(package))[1]


def _game(code):
    name = code.module.removeprefix("bryony_domain.games.")
    return next((f"{game.name}. " for game in GAMES.values() if name.startswith(game.id)), "")


def page():
    text, codes = PAGE.read_text().partition(MARK)[0] + MARK, declared()
    for title in SECTIONS:
        rows = sorted((_game(c), status_of(c.kind), c.name, c.meaning) for c in codes if _section(c) == title)
        text += f"\n## {title}\n\n| Code | Status | When |\n|---|---|---|\n"
        text += "".join(f"| `{name}` | {status} | {game}{meaning} |\n" for game, status, name, meaning in rows)
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
