import pytest

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.games.catalogue import GAMES
from bryony_domain.rules import CHAPTERS  # noqa: F401  (the import registers every event)
from tests.docs.examples import ROOT


@pytest.mark.parametrize("game", GAMES)
def test_each_event_of_a_game_is_named_on_its_page_or_among_those_of_every_table(game):
    text = "".join((ROOT / f"docs/games/{page}.md").read_text() for page in (game, "README"))
    events = [type.removeprefix(game) for type in EVENT_TYPES if type.startswith(f"{game}.")]
    assert ".withdrawn" in events
    assert [event for event in events if f"`{event}`" not in text and f"`{game}{event}`" not in text] == []
