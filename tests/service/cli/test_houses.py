import csv
import io

from tests.floor import Caller, client_for, code
from tests.process import bryony

SEED = """
title = "The Annex"
time_zone = "Asia/Tokyo"
cut_off_hour = 4
vault = 5000
guests = [{ name = "Anne", ref = "a", buy_in = 70 }]
tables = [{ name = "The Wheel", game = "roulette", bank = 4000 }]
"""


def beside(floor):
    return "--data", floor.folder, "--database-url", floor.database.service


async def test_a_house_from_a_seed_is_served_at_once_with_its_own_key_tokens_and_books(floor, tmp_path):
    await floor.player(5, ref="a")
    (tmp_path / "annex.toml").write_text(SEED)
    made = await bryony(
        "houses", "create", "annex", "--seed", tmp_path / "annex.toml", "--cut-off-hour", 0, *beside(floor)
    )
    assert made.returncode == 0, made.stderr

    async with client_for(floor.url, "annex") as http:
        owner = Caller(http, made.stdout.strip())
        settings, day = await owner.get("/settings"), await owner.get("/days/current")
        assert (settings["time_zone"], settings["cut_off"][11:16]) == ("Asia/Tokyo", "15:00")
        assert [day["figures"][name] for name in ("deposits", "buy_ins", "fills")] == [5000, 70, 4000]
        assert code(await Caller(http, floor.owner.token).send("GET", "/me")) == (401, "unauthorized")
    assert code(await Caller(floor.http, owner.token).send("GET", "/me")) == (401, "unauthorized")

    listed = csv.DictReader(io.StringIO((await bryony("houses", "list", *beside(floor))).stdout), delimiter="\t")
    keys = {row["house"]: row["key"] for row in listed}
    assert keys == {"annex": day["key"], "main": (await floor.auditor.get("/days/current"))["key"]}
    assert keys["annex"].split("+", 2)[2] != keys["main"].split("+", 2)[2]


async def test_no_house_is_opened_for_a_bad_seed_zone_or_name(floor, tmp_path):
    (tmp_path / "poor.toml").write_text(SEED.replace("5000", "10"))
    for arguments, told in [
        (("annex", "--seed", tmp_path / "poor.toml"), "Cannot open 'The Wheel'"),
        (("annex", "--seed", "nowhere.toml"), "longest_night"),
        (("annex", "--time-zone", "Tokyo"), "Asia/Tokyo"),
        (("main",), "There is a house main already"),
    ]:
        refused = await bryony("houses", "create", *arguments, *beside(floor))
        assert (refused.returncode, refused.stdout) == (1, "")
        assert told in refused.stderr
    assert len(await floor.sql("SELECT 1 FROM heads")) == 1


async def test_the_house_main_may_begin_an_installation(database, tmp_path):
    made = await bryony(
        "houses",
        "create",
        "main",
        "--seed",
        "longest_night",
        "--data",
        tmp_path / "new",
        "--database-url",
        database.service,
    )
    assert made.returncode == 0, made.stderr
    assert (tmp_path / "new" / "owner.token").read_text() == made.stdout
