"""Close a mill, or else block one, or else work towards one. Never resign."""

from random import Random
from typing import Any

from bryony_domain.games.merelon import LINES, NEIGHBOURS, POINTS, Point, in_mill


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    seat = next(sitter["seat"] for sitter in view["seats"] if sitter["player"] == view["as"])
    own, enemy = sorted(view["state"]["sides"], key=lambda side: side["seat"] != seat)
    ours, theirs = frozenset(own["men"]), frozenset(enemy["men"])

    def worth(move: dict[str, Any]) -> float:
        men = ours - {move.get("from")} | {move["to"]} if "to" in move else ours
        left = theirs - {move.get("at")}
        closes = "to" in move and in_mill(men, move["to"])
        threats = 3 * _threats(men, left, _reaches_anywhere(own)) - 5 * _threats(left, men, _reaches_anywhere(enemy))
        pairs = sum(len(men.intersection(line)) == 2 and left.isdisjoint(line) for line in LINES)
        return 20 * closes + threats + pairs + 2 * random.random()

    moves: list[dict[str, Any]] = [move for move in view["moves"] if move["type"] != "resign"]
    return max(moves, key=worth)


def _reaches_anywhere(side: dict[str, Any]) -> bool:
    return bool(side["in_hand"] or side["flying"])


def _threats(men: frozenset[Point], enemy: frozenset[Point], anywhere: bool) -> int:
    """The empty points on which these men could close a mill with their next move."""

    def closes(point: Point) -> bool:
        if anywhere:
            return in_mill(men | {point}, point)
        return any(in_mill(men - {source} | {point}, point) for source in NEIGHBOURS[point] if source in men)

    return sum(closes(point) for point in POINTS if point not in men and point not in enemy)
