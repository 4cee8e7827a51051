"""One recorded round of each version of each game, so that a change of rules shows as a failing test.

To record a game, or to record it again after a change that was meant:

    python -m tests.domain.games.recording GAME...
"""

import json
import sys
from pathlib import Path

import msgspec

from bryony_domain.games.catalogue import EDITIONS, find_game
from bryony_domain.tables.round_events import Moved, RoundSettled, RoundStarted, Shuffled, Thrown
from tests.domain.games.playthrough import Playthrough, at_random
from tests.domain.games.setups import Setup, entrants
from tests.salon import CLIENT, DEALER

FOLDER = Path(__file__).parents[2] / "cases" / "recorded"

# Amounts that do not divide evenly, for whichever of these options a game has.
AWKWARD = {"stake": 7, "min_bet": 7, "rake": 750}


def name_of(game):
    return game.id if game.version == 1 else f"{game.id}_{game.version}"


def path_of(game):
    return FOLDER / f"{name_of(game)}.txt"


def transcript(play):
    """The game's own moves, draws, facts and results, one a line, without the events of the table around them."""
    setup = {
        "version": play.game.version,
        "players": play.setup.players,
        "options": play.setup.options,
        "seed": play.seed,
    }
    lines = [json.dumps(setup)]
    for step in play.steps:
        for event in step.events:
            match data := event.data:
                case Moved():
                    choices = len(play.legal(step.before, data.seat, None))
                    lines.append(f"move {data.seat} {_json(data.move)} of {choices}")
                case RoundStarted() if event is step.events[0]:
                    lines.append("deal")
                case Thrown():
                    lines.append(f"throw {data.seat or 'house'} {_json(data.faces)}")
                case Shuffled():
                    lines.append(f"shuffle {' '.join(data.cards)}")
                case RoundSettled():
                    lines += [f"result {result.seat} {_json(result.items)}" for result in data.results]
                case _ if type(data).__module__.startswith("bryony_domain.games."):
                    told = {name: value for name, value in msgspec.to_builtins(data).items() if name != "blind"}
                    lines.append(f"{'secret' if event.secret else 'told'} {event.type} {_json(told)}")
    return lines


def _json(value):
    return msgspec.json.encode(value).decode()


def play_again(game, lines):
    """Send a transcript's moves to a new table. The draws follow from the seed."""
    setup = json.loads(lines[0])
    play = Playthrough(Setup(game, setup["players"], setup["options"]), setup["seed"], tidy=True)
    for line in lines[1:]:
        if line == "deal":
            play.do(DEALER, RoundStarted())
        elif line.startswith("move "):
            _, seat, move = line.rpartition(" of ")[0].split(" ", 2)
            play.do(CLIENT, play.moved(int(seat), json.loads(move)))
    return play


def record(game):
    """Of many random rounds, keep one that shows the most kinds of event, and is of middling length among those."""
    options = {name: value for name, value in AWKWARD.items() if name in game.options.__struct_fields__}
    players = min(entrants(game, options), key=lambda count: abs(count - (3.6 if game.version == 1 else 100)))
    plays = [Playthrough(Setup(game, players, options), seed, tidy=True).play(at_random) for seed in range(60)]
    kinds = {play: len({event.type for event in play.events}) for play in plays}
    richest = sorted((play for play in plays if kinds[play] == max(kinds.values())), key=lambda play: len(play.events))
    FOLDER.mkdir(exist_ok=True)
    path_of(game).write_text("\n".join(transcript(richest[len(richest) // 2])) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for game in [*map(find_game, sys.argv[1:])] or [game for game in EDITIONS if not path_of(game).exists()]:
        record(game)
        print(path_of(game))
