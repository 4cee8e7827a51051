import pytest

from bryony_service.usecases.seed_files import shipped_seed
from tests.databases import skip_on_citus
from tests.faults.mishaps import MISHAPS
from tests.faults.night import Night
from tests.faults.rig import Disk, two_nodes, whole_rig

SHORT_RUN = [name for name in MISHAPS if name.startswith("cut_")] + [
    "step_clock_back",
    "jump_clock_ahead",
    "change_a_row",
    "kill_node",
    "kill_witness",
    "fill_disk",
    "read_only_spell",
    "pause_node_with_the_lock",
    "kill_postgres",
]


async def test_a_night_of_faults_loses_nothing(tmp_path):
    async with whole_rig(tmp_path) as rig:
        faults = [name for name in SHORT_RUN if name != "fill_disk" or rig.disk.mounted]
        outcome = await Night(rig, seed=1, last_moves=3).run(faults)
    assert outcome.complaints == []
    assert outcome.figures["games played"] == len({table.game for table in shipped_seed("longest_night").tables})
    assert all(
        outcome.figures[name]
        for name in ("batches", "commands refused", "requests sent again", "streams resumed", "shares")
    )


def test_the_disk_of_that_night_really_fills(tmp_path):
    with Disk(tmp_path / "disk") as disk:
        if not disk.mounted:
            pytest.skip("This user may not mount a tmpfs, so the night of faults never fills the disk.")
        (disk.folder / "some").write_bytes(b"x")
        with disk.full(), pytest.raises(OSError, match="No space left"):
            (disk.folder / "more").write_bytes(b"x")
        (disk.folder / "more").write_bytes(b"x")


@pytest.mark.parametrize(
    ("breakage", "faults", "noticed"),
    [
        ("answers_before_the_commit", ["cut_before_statement"] * 3, {"commands"}),
        ("ignores_keys", ["cut_after_statement"], {"commands", "keys"}),
        ("writes_without_checking_the_head", ["overtake_node"] * 10, {"failure"}),
        ("reads_without_checking_the_head", [], {"reads"}),
        ("drops_stream_messages", [], {"streams"}),
    ],
)
async def test_the_harness_notices_a_node_that(breakage, faults, noticed, database, tmp_path):
    if breakage == "writes_without_checking_the_head":
        await skip_on_citus(database, "the commit is a function in the database, which a node cannot break")
    async with two_nodes(tmp_path, database.service, breakage) as rig:
        outcome = await Night(rig, seed=1, games=["roulette"], last_moves=0).run(faults, verify=False)
    assert noticed <= {complaint.partition(":")[0] for complaint in outcome.complaints}, outcome.complaints[:5]
