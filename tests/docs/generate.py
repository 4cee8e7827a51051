"""Write the parts of the manual that the source declares: `python -m tests.docs.generate`.

A page marks such a part with `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is a function in PARTS.
"""

import re
from collections import defaultdict
from http import HTTPStatus
from importlib import import_module

from prometheus_client import REGISTRY

from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.refusals import ERROR_CODES
from bryony_service.base.answers import status_of
from bryony_service.cli.commands import serve
from tests.docs import limits
from tests.docs.examples import ROOT, pages

_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def declared():
    for file in sorted([*ROOT.glob("domain/**/*.py"), *ROOT.glob("service/**/*.py")]):
        if ".declare(" in file.read_text():
            import_module(".".join(file.relative_to(ROOT).with_suffix("").parts[1:]))
    return [code for code in ERROR_CODES if code.module.startswith("bryony_")]


def _game(code):
    name = code.module.removeprefix("bryony_domain.games.")
    return next((game.name for game in GAMES.values() if name.startswith(game.id)), None)


def errors():
    """By status. Those of one game, whose page has the rules behind them, come last."""
    by_status, by_game = defaultdict(list), defaultdict(list)
    for code in sorted(declared(), key=lambda code: (status_of(code.kind), code.name, code.meaning)):
        status = HTTPStatus(status_of(code.kind))
        if game := _game(code):
            by_game[game].append(f"- `{code.name}` ({status.value}): {code.meaning}\n")
        else:
            by_status[str(status.value)].append(f"- `{code.name}`: {code.meaning}\n")
    sections = [*by_status.items(), *sorted(by_game.items())]
    return "\n".join(f"## {title}\n\n{''.join(lines)}" for title, lines in sections)


def serve_flags():
    return "".join(f"- `{flag.opts[0]}`: {flag.help}\n" for flag in serve.command.params)


def metrics():
    import_module("bryony_service.base.metrics")
    ours = [family for family in REGISTRY.collect() if re.match("bryony_(?!witness)", family.name)]
    return "".join(f"- `{each.name}{'_total' * (each.type == 'counter')}`: {each.documentation}\n" for each in ours)


def alerts():
    rules = (ROOT / "deploy/alerts.yml").read_text()
    found = re.findall(r"alert: (\w+).*?severity: (\w+).*?summary: (.*?)}", rules, re.DOTALL)
    return "".join(f"- `{name}` ({severity}): {summary}\n" for name, severity, summary in found)


PARTS = {"errors": errors, "limits": limits.text, "serve_flags": serve_flags, "metrics": metrics, "alerts": alerts}


def parts_of(page):
    return [name for _, name, _ in _PART.findall(page.read_text())]


def written(page):
    return _PART.sub(lambda part: f"{part[1]}\n{PARTS[part[2]]()}\n{part[3]}", page.read_text())


if __name__ == "__main__":
    for page in filter(parts_of, pages()):
        page.write_text(written(page))
