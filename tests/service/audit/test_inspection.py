"""A database that was edited behind the house's back."""

import asyncio
from collections import deque

import pytest

from bryony_domain.audit import log_reader
from bryony_service.audit import inspection
from bryony_service.audit.inspection import inspect


@pytest.fixture
async def played(floor):
    """A player and a table, in a log long enough to have stored subtrees."""
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    await asyncio.gather(*(floor.bet(table, player, amount=1) for _ in range(120)))
    await floor.spin(table, 1)
    return player, table


async def differences(floor):
    found = await inspect(floor.node.houses["main"])
    assert (found.sound, found.count) == (not found.differences, len(found.differences))
    return [(difference.table, difference.detail) for difference in found.differences]


async def test_an_honest_house_is_sound_while_play_goes_on(floor, played, monkeypatch):
    monkeypatch.setattr(inspection, "_PAGE", 7)
    player, table = played
    cards = await floor.table("fourteen", player, other := await floor.player(), auto_deal=True)
    for who in (player, other):
        await floor.move(cards, who, {"type": "bet", "amount": 5})
    checking = asyncio.create_task(differences(floor))
    while not checking.done():
        await floor.bet(table, player, amount=1)
        await floor.spin(table, 1)
    assert checking.result() == []


async def test_the_rows_after_a_fault_are_not_kept(floor, played, monkeypatch):
    monkeypatch.setattr(inspection, "_PAGE", 7)
    monkeypatch.setattr(log_reader, "_READ_AHEAD_BYTES", 1)
    monkeypatch.setattr(inspection, "deque", lambda: rows)
    rows = deque()
    await floor.sql("UPDATE events SET line = 'damaged' WHERE position = 3")
    assert "At position 3" in (await differences(floor))[0][1]
    assert 0 < len(rows) <= 7


async def test_each_edited_row_is_named(floor, played, monkeypatch):
    monkeypatch.setattr(inspection, "_PAGE", 32)
    player, _ = played
    held = 1000 - sum(bet["position"] <= 40 for bet in await floor.events(type="roulette.bet_placed"))
    for edit in (
        f"UPDATE balances SET balance = balance + 7 WHERE account = 'player:{player}'",
        "INSERT INTO balances VALUES ('main', 'player:ply_ghost', 3)",
        f"UPDATE records SET value = replace(value, 'dealer', 'owner') WHERE id = '{floor.dealer.id}'",
        f"DELETE FROM records WHERE kind = 'player' AND id = '{player}'",
        "INSERT INTO records VALUES ('main', 'token', 'tok_ghost', '{}')",
        "UPDATE events SET actor = 'timer' WHERE position = 30",
        "UPDATE events SET secret = true WHERE position = 31",
        "UPDATE entries SET balance = balance - 1 WHERE position = 40",
        "DELETE FROM entries WHERE position = 41",
        "INSERT INTO entries VALUES (0, 3, 'main', 'ply_ghost')",
        "UPDATE tree SET hash = sha256(hash) WHERE level = 6 AND index = 1",
        "DELETE FROM tree WHERE level = 7",
    ):
        await floor.sql(edit)
    assert sorted(await differences(floor)) == sorted(
        [
            ("balances", f"player:{player} holds 1127; the log gives 1120."),
            ("balances", "player:ply_ghost holds 3; the log gives 0."),
            ("records", f'The token {floor.dealer.id} has `role` "owner" where the log gives "dealer".'),
            ("records", f"The player {player} is missing."),
            ("records", "The token tok_ghost is not in the log."),
            ("events", f"`actor` of event 30 is timer; its line gives {floor.client.id}."),
            ("events", "`secret` of event 31 is True; its line gives False."),
            ("entries", f"The entry of {player} at position 40 has the balance {held - 1}; the log gives {held}."),
            ("entries", f"The entry of {player} at position 41 is missing."),
            ("entries", "The entry of ply_ghost at position 0 is not in the log."),
            ("tree", "The subtree at level 6, index 1 is wrong."),
            ("tree", "The subtree at level 7, index 0 is missing."),
        ]
    )


async def test_an_edited_report_is_named(floor, played):
    await floor.auditor.get("/reports/edge", min_position=await floor.size())
    await floor.sql("UPDATE edge SET house_win = 0 WHERE grouping = 'player'")
    ((table, detail),) = await differences(floor)
    assert table == "projections" and played[0] in detail


async def test_an_edited_log_or_head_is_named_and_nothing_is_measured_by_it(floor, played):
    await floor.sql("DELETE FROM events WHERE position = 50")
    ((table, detail),) = await differences(floor)
    assert table == "events" and detail.startswith("At position 50")
    await floor.sql(
        """UPDATE events SET line = replace(encode(line, 'escape'), '"amount":1}]', '"amount":2}]')::bytea
           WHERE position = 40"""
    )
    ((table, detail),) = await differences(floor)
    assert table == "events" and detail.startswith("At position 40")
    await floor.sql("UPDATE heads SET size = 32, frontier = substr(frontier, 1, 32)")
    assert [table for table, _ in await differences(floor)] == ["heads"]


@pytest.mark.parametrize(("position", "where"), [(70, "From position 65 to 128"), (130, "From position 129 to ")])
async def test_an_edit_that_breaks_no_rule_is_placed_within_64_events(floor, played, position, where):
    await floor.sql("UPDATE events SET line = line || ' '::bytea WHERE position = $1", position)
    ((table, detail),) = await differences(floor)
    assert table == "events" and detail.startswith(where)
