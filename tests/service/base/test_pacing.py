import asyncio

import pytest

from bryony_service.base import pacing


@pytest.mark.parametrize("reports", [1, 20])
async def test_however_many_reports_are_being_made_a_bet_waits_for_about_one_turn(reports, monkeypatch):
    """The clock is the work itself: each item takes a thousandth of a turn."""
    done = 0
    monkeypatch.setattr(pacing, "perf_counter", lambda: done * pacing.TURN_SECONDS / 1_000)

    async def report():
        nonlocal done
        async for _ in pacing.paced(range(5_000)):
            done += 1

    making, waits = asyncio.gather(*(report() for _ in range(reports))), []
    while not making.done():
        before = done
        await asyncio.sleep(0)
        waits.append(done - before)
    assert done == reports * 5_000
    assert max(waits[1:]) <= 1_100
