"""The answers of play are stored as positions in the log."""

import pytest

from tests.floor import code


async def a_round(floor):
    """The path, body and key of a bet, and of the deal that settles it."""
    table = await floor.table("roulette", player := await floor.player(100))
    bet = {"player": player, "move": {"type": "bet", "kind": "first_dozen", "amount": 7}}
    return [(f"/tables/{table}/moves", bet, "bet"), (f"/tables/{table}/deal", {}, "deal")]


async def texts(floor, requests):
    return [(await floor.client.send("POST", path, body, key=key)).text for path, body, key in requests]


async def test_a_bet_and_its_deal_are_repeated_to_the_byte_though_neither_answer_is_stored(floor, other):
    requests = await a_round(floor)
    bet, deal = first = await texts(floor, requests)
    assert '"round":"rnd_' in bet
    assert '"bet":"first_dozen"' in deal
    assert await floor.sql("SELECT FROM requests WHERE position('\"round\"' IN answer) > 0") == []
    assert await texts(floor, requests) == await texts(other, requests) == first


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE requests SET answer = '1'",
        "UPDATE requests SET answer = '999999'",
        "UPDATE requests SET answer = '99999999999999999999'",
        "UPDATE events SET line = '?' WHERE type = 'round.settled'",
        "UPDATE events SET line = replace(encode(line, 'escape'), ':7,', ':8,')::bytea WHERE type = 'round.settled'",
    ],
)
async def test_an_answer_whose_positions_or_events_were_changed_is_not_repeated(floor, change):
    requests = await a_round(floor)
    await texts(floor, requests)
    await floor.sql(change)
    path, body, key = requests[-1]
    assert code(await floor.client.send("POST", path, body, key=key)) == (503, "log_damaged")
