"""What /healthz says of a full disk and of a stopped house."""

import pytest

from bryony_service.node import upgrade
from bryony_service.postgres.embedded import EmbeddedServer
from tests.faults.rig import Disk
from tests.floor import Caller, Urls, client_for, code, eventually, serve


def health(floor):
    return floor.http.get(f"{floor.url}/healthz")


async def test_a_stopped_house_shows_and_leaves_the_node_in_service(floor):
    assert (await health(floor)).json() == {"status": "ok"}
    tokens = []
    await floor.node.found("annex", tokens.append)
    await floor.sql("UPDATE heads SET seal = 'forged' WHERE house = 'annex'")
    async with client_for(floor.url, "annex") as http:
        assert code(await Caller(http, *tokens).send("GET", "/me")) == (503, "log_damaged")

    answer = await health(floor)
    assert (answer.status_code, answer.json()) == (200, {"status": "ok", "houses_stopped": 1})
    assert "\nbryony_houses_stopped 1.0\n" in (await floor.http.get(f"{floor.url}/metrics")).text
    await floor.player()


async def test_a_full_disk_fails_health_until_there_is_room_with_no_command_to_tell(tmp_path):
    with Disk(tmp_path / "disk") as disk:
        if not disk.mounted:
            pytest.skip("This user may not mount a tmpfs.")
        with EmbeddedServer(disk.folder) as server:
            await upgrade.migrate(server.owner_url, server.service_role)
            async with serve(tmp_path / "data", Urls(server.service_url, "", "")) as floor:

                async def answers(status):
                    answer = await health(floor)
                    return answer.status_code == status and answer

                assert await answers(200)
                with disk.full():
                    assert "disk is full" in (await eventually(lambda: answers(503))).json()["detail"]
                await eventually(lambda: answers(200))
