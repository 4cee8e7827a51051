"""A rewind must not let an excluded guest back in, or bring back a token or a name."""

import gzip
import io
import json

import pytest

from bryony_domain.audit.lines import withhold
from bryony_domain.core.times import later
from bryony_service.backups.files import BackupError
from bryony_service.backups.restoring import restore
from bryony_service.backups.taking import take
from tests.floor import code, serve
from tests.outside import Game
from tests.process import bryony
from tests.service.web.console.accounts import at_work, by_password, join
from tests.service.web.console.browsing import browsing


@pytest.fixture
async def spare(postgres):
    async with postgres.scratch() as urls:
        yield urls


async def export_of(floor):
    return (await floor.auditor.send("GET", "/export")).content


async def backup_of(floor):
    await take(floor.node.installation, floor.database.service, [], file := io.BytesIO())
    return file


async def test_a_restore_applies_again_what_was_forbidden_since_and_loosens_nothing(floor, spare, tmp_path):
    barred, pardoned, excluded, limited, signed_in = [await floor.player() for _ in range(5)]
    erased = await floor.player(name="Zoë Müller")
    await floor.cashier.post(f"/players/{barred}/buy-ins", {"amount": 1, "note": "From Zoë Müller"})
    await floor.manager.patch(f"/players/{limited}/limits", {"loss": 50, "buy_in": 50})
    await floor.bet(await floor.table("roulette", excluded), excluded)
    used, replaced, unused, old = [
        await floor.cashier.post(f"/players/{player}/sign-in-codes")
        for player in (barred, pardoned, limited, signed_in)
    ]
    session = await floor.nobody.post("/sign-ins", {"code": old["code"]})
    dismissed, slots = await floor.token("cashier"), await Game.open(floor)
    spinner = await slots.player(10)
    stake = (await slots.debit("d1", spinner, 4)).json()
    (backup := tmp_path / "backup.gz").write_bytes((await backup_of(floor)).getvalue())

    await floor.nobody.post("/sign-ins", {"code": used["code"]})
    for player in (pardoned, signed_in):
        await floor.cashier.post(f"/players/{player}/sign-in-codes")
    newcomer = await floor.player()
    for player in (barred, pardoned, newcomer):
        await floor.manager.post(f"/players/{player}/bar", {"reason": "Rude"})
    await floor.manager.post(f"/players/{pardoned}/unbar", {})
    until = (await floor.cashier.post(f"/players/{excluded}/self-exclusions", {"days": 30}))["excluded_until"]
    await floor.manager.patch(f"/players/{limited}/limits", {"loss": 5, "buy_in": 500})
    await floor.manager.post(f"/players/{erased}/erasure")
    await floor.owner.delete(f"/tokens/{dismissed.id}")
    await floor.client.delete(f"{slots.path}/sessions/{spinner}")
    (export := tmp_path / "later.gz").write_bytes(gzip.compress(await export_of(floor)))

    done = await bryony(
        "restore", backup, "--data", floor.folder, "--database-url", spare.owner, "--later-export", export
    )

    assert done.returncode == 0, done.stderr
    assert (
        "Applied again: 1 bar, 1 self-exclusion, 1 tightened limit, 1 erasure, 3 revocations, 1 ended session."
        in done.stdout
    )
    assert newcomer in done.stdout and "work again" not in done.stdout
    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        held = {id: await again.cashier.get(f"/players/{id}/limits") for id in (barred, pardoned, excluded, limited)}
        assert (held[barred]["barred"], held[pardoned]["barred"]) == (True, False)
        assert (await slots.at(again).debit("d1", spinner, 4)).json() == stake
        assert code(await slots.at(again).debit("d2", spinner, 4)) == (409, "no_session")
        assert [each["ref"] for each in await slots.at(again).listed()] == ["d1"]
        assert until <= held[excluded]["excluded_until"] < later(until, 86_400)
        assert (held[limited]["loss"], held[limited]["buy_in"]) == (5, 50)
        assert not await again.sql("SELECT 1 FROM notes WHERE text ~ 'Zo' UNION SELECT 1 FROM people WHERE name ~ 'Zo'")
        assert code(await again.nobody.send("GET", "/me", headers=dismissed.headers)) == (401, "unauthorized")
        for spent in (used, replaced):
            assert code(await again.nobody.send("POST", "/sign-ins", {"code": spent["code"]})) == (401, "bad_code")
        await again.nobody.post("/sign-ins", {"code": unused["code"]})
        assert (
            await again.nobody.send("GET", "/me", headers={"Authorization": f"Bearer {session['token']}"})
        ).is_success
    checked = await bryony("check", "--data", floor.folder, "--database-url", spare.service)
    assert checked.returncode == 0, checked.stdout


async def test_an_export_that_turns_up_after_play_has_resumed_is_applied_from_the_fork(floor, spare, tmp_path):
    anne, bea = await floor.player(), await floor.player()
    await floor.manager.post(f"/players/{bea}/bar", {"reason": "Rude"})
    backup = await backup_of(floor)
    await floor.manager.post(f"/players/{anne}/bar", {"reason": "Rude"})
    (export := tmp_path / "later.jsonl").write_bytes(await export_of(floor))
    await restore(backup, floor.node.installation, spare.owner)
    async with serve(floor.folder, spare) as again:
        await again.with_tokens_of(floor).manager.post(f"/players/{bea}/unbar", {})

    for applied in ("1 bar", "nothing"):
        done = await bryony(
            "after-rewind", "--data", floor.folder, "--database-url", spare.service, "--later-export", export
        )
        assert f"has 1 lost event. Applied again: {applied}." in done.stdout, done.stderr

    async with serve(floor.folder, spare) as again:
        again.with_tokens_of(floor)
        assert [(await again.cashier.get(f"/players/{id}/limits"))["barred"] for id in (anne, bea)] == [True, False]


async def test_nothing_is_restored_with_an_export_that_is_not_this_logs_true_sequel(floor, spare, postgres):
    anne = await floor.player()
    older, earlier_backup = await export_of(floor), await backup_of(floor)
    await floor.player()
    backup = await backup_of(floor)
    await floor.manager.post(f"/players/{anne}/bar", {"reason": "Rude"})
    *lines, bar = (await export_of(floor)).splitlines()
    await floor.node.found("annex", lambda _: None)
    annex = json.dumps({"checkpoint": await (await floor.node.house("annex")).checkpoint()}).encode()
    async with postgres.scratch() as elsewhere:
        await restore(earlier_backup, floor.node.installation, elsewhere.owner)
        async with serve(floor.folder, elsewhere) as fork:
            await fork.with_tokens_of(floor).player()
            forked = await export_of(fork)

    for export, cause in [
        (b"\n".join([*lines, withhold(bar, len(lines), "rnd_1")]), "not sound"),
        (older, "not a later one"),
        (forked, "another history"),
        (annex, "not an export of any of these houses"),
        (backup.getvalue(), "cannot be read"),
    ]:
        with pytest.raises(BackupError, match=cause):
            await restore(backup, floor.node.installation, spare.owner, later_exports=[io.BytesIO(export)])
    await restore(backup, floor.node.installation, spare.owner)  # Which it would refuse, had any left a house there.


async def test_a_restore_dismisses_again_and_brings_back_no_password_role_or_session(floor, spare, tmp_path):
    leaver, demoted, forgetful = [await join(floor, name, "manager") for name in ("Lee", "Dee", "Fay")]
    held = await floor.token("manager", staff=leaver)
    async with at_work(floor, "Dee") as dee:
        (backup := tmp_path / "backup.gz").write_bytes((await backup_of(floor)).getvalue())
        cookies = dee.cookies
    await floor.owner.delete(f"/staff/{leaver}")
    await floor.owner.patch(f"/staff/{demoted}", {"role": "dealer"})
    await floor.owner.post(f"/staff/{forgetful}/password-resets")
    (export := tmp_path / "later.gz").write_bytes(gzip.compress(await export_of(floor)))

    done = await bryony(
        "restore", backup, "--data", floor.folder, "--database-url", spare.owner, "--later-export", export
    )

    assert "Applied again: 1 dismissal, 1 changed role, 1 password reset" in done.stdout, done.stderr
    async with serve(floor.folder, spare) as again, browsing(again) as browser:
        staff = (await again.owner.get("/staff"))["staff"]
        assert [(each["role"], each["status"]) for each in staff] == [
            ("manager", "dismissed"),
            ("dealer", "serving"),
            ("manager", "invited"),
        ]
        assert code(await again.nobody.send("GET", "/me", headers=held.headers)) == (401, "unauthorized")
        browser.cookies = cookies
        assert (await browser.get("/console/api/staff/me")).status_code == 401
        assert [(await by_password(browser, name)).status_code for name in ("Lee", "Fay", "Dee")] == [401, 401, 200]


async def test_a_restore_brings_back_no_power_or_webhook_that_was_taken_away(floor, spare, tmp_path):
    floor.node.webhook_origins = [floor.url]  # It was started with none, so it sends nothing.
    bot = await floor.token("client", may=["give_gifts", "move_cash"], budget=100)
    webhook = (await floor.owner.post("/webhooks", {"url": floor.url}))["id"]
    (backup := tmp_path / "backup.gz").write_bytes((await backup_of(floor)).getvalue())
    await floor.owner.patch(f"/tokens/{bot.id}", {"may": ["give_gifts", "erase"], "budget": 10})
    await floor.owner.delete(f"/webhooks/{webhook}")
    (export := tmp_path / "later").write_bytes(await export_of(floor))
    done = await bryony(
        "restore", backup, "--data", floor.folder, "--database-url", spare.owner, "--later-export", export
    )
    assert "Applied again: 1 narrowed power, 1 removed webhook." in done.stdout, done.stderr
    async with serve(floor.folder, spare) as again:
        assert await again.owner.get("/webhooks") == {"webhooks": []}
        powers = {token["id"]: token["powers"] for token in (await again.owner.get("/tokens"))["tokens"]}
        assert powers[bot.id] == {"may": ["give_gifts"], "budget": 10, "spent": 0}


async def test_a_restore_brings_back_no_raise_of_a_limit_that_was_called_off(floor, spare):
    await floor.owner.patch("/controls", {"cooling_off_hours": 24})
    path = f"/players/{await floor.player()}/limits"
    for loss in (50, 500):
        await floor.manager.patch(path, {"loss": loss})
    backup = await backup_of(floor)
    await floor.cashier.patch(path, {"loss": 50})

    await restore(backup, floor.node.installation, spare.owner, later_exports=[io.BytesIO(await export_of(floor))])

    async with serve(floor.folder, spare) as again:
        limits = await again.with_tokens_of(floor).cashier.get(path)
    assert (limits["loss"], limits["pending"]) == (50, {})
