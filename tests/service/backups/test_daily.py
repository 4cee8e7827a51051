import stat

import pytest

from bryony_service.backups import daily, taking
from bryony_service.backups.daily import backing_up
from bryony_service.backups.restoring import examine
from bryony_service.base import metrics
from bryony_service.base.atomic_files import drafting
from tests.databases import connected
from tests.floor import eventually


def sizes_in(folder, floor):
    sizes = []
    for path in folder.glob("main-*.backup.gz"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with path.open("rb") as file:
            sizes.append(int(examine(file, floor.node.installation).checkpoints["main"].splitlines()[1]))
    return sorted(sizes)


async def test_a_close_on_any_node_is_backed_up_once_even_if_the_node_stops_at_once(floor, other, tmp_path):
    (held := tmp_path / "held").mkdir()
    async with backing_up(floor.node, held):
        pass
    assert not list(held.iterdir())

    async with backing_up(floor.node, held):
        first = await other.manager.post("/days/current/close")
    await floor.player()
    async with backing_up(floor.node, held):
        pass
    assert sizes_in(held, floor) == [first["position"]]


async def test_a_backup_that_fails_is_owed_and_written_later_while_play_goes_on(
    floor, tmp_path, monkeypatch, service_log
):
    monkeypatch.setattr(daily, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(daily, "RETRY_SECONDS", 0.1)
    unplugged = tmp_path / "stick"

    async def failed():
        return b'"backup failed"' in service_log.getvalue()

    async def nothing_owed():
        return not metrics.BACKUPS_OWED.collect()[0].samples[0].value

    async with backing_up(floor.node, unplugged):
        await floor.manager.post("/days/current/close")
        await eventually(failed)
        assert not await nothing_owed()
        await floor.player()
        unplugged.mkdir()
        await eventually(nothing_owed)
        assert sizes_in(unplugged, floor) == [await floor.size()]


def test_a_backup_that_fails_half_way_leaves_the_last_one_as_it_was(tmp_path):
    (path := tmp_path / "latest.gz").write_bytes(b"good")
    with pytest.raises(OSError, match="full"), drafting(path) as file:
        file.write(b"half")
        raise OSError("The disk is full")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("latest.gz", b"good")]


async def test_a_backup_whose_connection_goes_silent_is_logged_and_tried_again(
    floor, tmp_path, monkeypatch, service_log
):
    monkeypatch.setattr(daily, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(daily, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(taking, "SILENCE_LIMIT", 0.5)
    await floor.manager.post("/days/current/close")

    async def logged(words):
        return words in service_log.getvalue()

    async with connected(floor.database.superuser) as holder:
        await holder.execute("BEGIN; LOCK TABLE people")
        async with backing_up(floor.node, tmp_path):
            await eventually(lambda: logged(b"sent nothing for 0.5 seconds"))
            monkeypatch.setattr(taking, "SILENCE_LIMIT", 60)
            await holder.execute("COMMIT")
            await eventually(lambda: logged(b"backup written"))
    assert sizes_in(tmp_path, floor) == [await floor.size()]
