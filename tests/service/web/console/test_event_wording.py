import re

import pytest

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.games.catalogue import GAMES
from bryony_service.web.console.amounts import Money
from bryony_service.web.console.event_wording import SENTENCES, sentence
from tests.service.web.console.browsing import browsing


def test_every_event_of_the_house_has_a_sentence_made_of_its_own_fields():
    assert SENTENCES.keys() == {each for each in EVENT_TYPES if each.partition(".")[0] not in GAMES}
    for event_type, said in SENTENCES.items():
        assert set(re.findall(r"{(\w+)", said)) <= {"moved", *EVENT_TYPES[event_type].__struct_encode_fields__}, said


@pytest.mark.parametrize(
    ("event_type", "data", "said"),
    [
        ("cage.bought_in", {"amount": 1250}, "Bought in for 12.50"),
        ("cage.bought_in", {"amount": 1250, "tender": "card"}, "Bought in for 12.50 by card"),
        ("approval.requested", {"type": "cage.cashed_out", "amount": 900}, "Asked for approval: cash-out, 9.00"),
        ("till.closed", {"difference": -180}, "The till was closed at 0.00, a difference of −1.80"),
        ("approval.threshold_set", {"was": 0}, "The threshold for approval was changed from 0.00 to none"),
        ("player.limits_set", {"limits": {"loss": None}}, "The guest’s limits were changed"),
        ("table.counted", {"drop": 900}, "The table was counted. The box held 9.00"),
        ("draw.thrown", {"faces": [0]}, "The throw showed 0"),
        ("cards.dealt", {"seat": 2, "cards": ["3_of_cups", "the_moon"]}, "Seat 2 was dealt 3 of cups, the moon"),
        ("new_game.stood_pat", {"player": "Bo", "move": {}, "automatic": True}, "Bo stood pat (made by the house)"),
    ],
)
def test_an_event_is_said_in_words_and_in_the_houses_money(event_type, data, said):
    assert sentence({"type": event_type, "data": data, "transfers": []}, Money("EUR", 2)) == said


async def test_the_trail_reads_as_sentences(floor):
    anne = await floor.player(name="Anne")
    wheel = await floor.table("roulette", anne, chance="recorded")
    await floor.bet(wheel, anne, "split", 5, [17, 20])
    await floor.spin(wheel, 17)
    await floor.cashier.post(f"/players/{anne}/cash-outs", {"amount": 20})
    async with browsing(floor, floor.auditor) as browser:
        trail = await browser.read("/console/audit")
    for said in ("Anne bet 5 on split 17, 20", "The round was settled: Anne +85", "Cashed out 20 Anne · by"):
        assert said in trail
