import csv
import io

from tests.process import bryony


async def test_the_command_rehearses_imports_and_refuses_as_the_route_does(floor, tmp_path):
    file = tmp_path / "guests.csv"
    file.write_bytes("Name\tRef\tBuy in\tDiet\r\n=Zoë\ta\t1.200\tfish\r\n".encode("utf-16"))

    def importing(*flags):
        return bryony("import-players", file, "--data", floor.folder, "--database-url", floor.database.service, *flags)

    doubtful = await importing()
    assert doubtful.returncode == 1
    assert "Row 2: the `buy_in` '1.200' could be 1.2 or 1200" in doubtful.stderr

    rehearsed = await importing("--decimal", "comma", "--dry-run")
    assert "Would register: 1, with buy-ins of 1200" in rehearsed.stderr
    assert "Ignored columns: 'Diet'" in rehearsed.stderr
    assert (await floor.cashier.get("/players"))["players"] == []

    (row,) = csv.DictReader(io.StringIO((await importing("--decimal", "comma")).stdout.lstrip("\ufeff")))
    assert row["name"] == "'=Zoë"
    player = await floor.cashier.get(f"/players/{row['id']}")
    assert (player["name"], player["balance"]) == ("=Zoë", 1200)
