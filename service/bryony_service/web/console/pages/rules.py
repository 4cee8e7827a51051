"""Each game's rules: the manual's own pages, so that there is one text to keep true."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from litestar import get
from litestar.params import FromPath
from markdown_it import MarkdownIt
from markupsafe import Markup

from bryony_service.base.codes import GAME_NOT_FOUND
from bryony_service.usecases import games
from bryony_service.web.console.guards import ANYONE
from bryony_service.web.console.sessions import Side
from bryony_service.web.console.visit import Reply, Visiting

_CONSOLE = Path(__file__).parents[1]
# A wheel carries a copy. In a checkout they are read where they are written.
FOLDER = _CONSOLE / "rules" if (_CONSOLE / "rules").is_dir() else _CONSOLE.parents[3] / "docs" / "games"
FOR_PROGRAMMERS = ("Moves", "The view")
GENERAL = "general"


class Rules(NamedTuple):
    title: str
    for_players: Markup
    for_programmers: Markup


@get("/rules", guards=ANYONE)
async def index(visit: Visiting) -> Reply:
    return visit.render("rules_index.html", games=games.list_games().games)


@get("/rules/{name:str}", guards=ANYONE)
async def rules(visit: Visiting, name: FromPath[str]) -> Reply:
    if name not in _files():
        raise GAME_NOT_FOUND("The house has no such game.")
    assert visit.session is not None
    return visit.render("rules.html", rules=_read(name, visit.session.side))


@cache
def _files() -> dict[str, Path]:
    return {GENERAL if path.stem == "README" else path.stem: path for path in FOLDER.glob("*.md")}


@cache
def _read(name: str, side: Side) -> Rules:
    heading, _, text = _files()[name].read_text(encoding="utf-8").partition("\n")
    parts = re.split(r"(?m)^(?=## )", text)
    technical = [part for part in parts if part.partition("\n")[0].removeprefix("## ") in FOR_PROGRAMMERS]
    plain = [part for part in parts if part not in technical]
    return Rules(heading.removeprefix("# "), _html("".join(plain), side), _html("".join(technical), side))


def _html(text: str, side: Side) -> Markup:
    def link(found: re.Match[str]) -> str:
        file, anchor, words = found["file"], found["anchor"] or "", found["words"]
        name = next((name for name, path in _files().items() if path.name == file), None)
        if file and not name:
            return words  # A page of the manual that the console does not serve.
        address = f"/console/rules/{name}{'?side=guest' if side == 'guest' else ''}" if name else ""
        return f'<a href="{address}{anchor}">{words}</a>'

    def anchored(found: re.Match[str]) -> str:
        slug = re.sub(r"<[^>]+>|[^\w -]", "", found[2]).lower().replace(" ", "-")
        return f'<{found[1]} id="{slug}">{found[2]}</{found[1]}>'

    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(text)
    html = re.sub(r'(?s)<a href="(?P<file>[^"#]*)(?P<anchor>#[^"]*)?">(?P<words>.*?)</a>', link, html)
    html = re.sub(r"<(h[23])>(.*?)</\1>", anchored, html)
    html = re.sub(r' style="text-align:\w+"', "", html)  # The content security policy allows no inline style.
    return Markup(
        html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")
    )
