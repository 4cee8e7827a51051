"""A system clock that jumps forward."""

import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from prometheus_client import REGISTRY

from bryony_service.base import clock
from bryony_service.cli import main
from tests.floor import code, eventually

HOUR, YEAR = 3_600, 365 * 86_400


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Its clock is `wrong_by` seconds, and `passed` seconds go by on top of those that really do."""
    machine, uptime = SimpleNamespace(wrong_by=0, passed=0), clock.uptime
    monkeypatch.setattr(clock, "system_time", lambda: time.time() + machine.passed + machine.wrong_by)
    monkeypatch.setattr(clock, "uptime", lambda: uptime() + machine.passed)
    monkeypatch.setattr(clock, "steady", clock.SteadyClock())
    clock.steady.resume(tmp_path)
    machine.followed = lambda: pytest.approx(clock.steady.seconds() - time.time() - machine.passed, abs=5)
    return machine


async def test_a_year_ahead_ends_no_exclusion_and_moves_no_day_until_the_operator_accepts_it(
    machine, floor, service_log
):
    anne = await floor.player()
    await floor.cashier.post(f"/players/{anne}/self-exclusions", {"days": 30})
    buy_in = f"/players/{anne}/buy-ins", {"amount": 1}
    machine.wrong_by, machine.passed = YEAR, 0

    async def ahead():
        return REGISTRY.get_sample_value("bryony_clock_ahead_seconds")

    assert await eventually(ahead) == pytest.approx(YEAR, abs=5)
    assert b"clock jump not followed" in service_log.getvalue()
    assert code(await floor.cashier.send("POST", *buy_in))[0] == 409
    await floor.owner.post("/vault/deposits", {"amount": 1})
    assert await floor.sql("SELECT FROM events WHERE at > now() + interval '1 minute'") == []

    assert CliRunner().invoke(main, ["accept-time", "--data", str(floor.folder)]).exit_code == 0
    await eventually(lambda: floor.sql("SELECT 1 FROM events WHERE type = 'day.closed'"))
    await floor.cashier.post(*buy_in)


@pytest.mark.parametrize(("jump", "at_once", "later"), [(30, 30, 30), (HOUR, 0, HOUR), (YEAR, 0, 0), (-YEAR,) * 3])
def test_a_step_is_followed_at_once_a_short_jump_once_it_has_lasted_and_a_long_one_never(
    machine, tmp_path, jump, at_once, later
):
    machine.wrong_by = jump
    clock.steady.review(tmp_path)
    assert machine.followed() == at_once
    machine.passed = 301
    clock.steady.review(tmp_path)
    assert machine.followed() == later


def test_a_clock_that_went_back_may_come_forward_again(machine):
    for machine.wrong_by in (-YEAR, 0):
        assert machine.followed() == machine.wrong_by


@pytest.mark.skipif(not clock._boot_id(), reason="Only Linux tells one start of the machine from another.")
def test_a_node_that_starts_again_during_a_jump_does_not_follow_it(machine, tmp_path):
    clock.steady.review(tmp_path)
    machine.wrong_by = YEAR
    clock.steady = clock.SteadyClock()
    clock.steady.resume(tmp_path)
    assert machine.followed() == 0
