"""The signed schedule of names and reasons, from the house to the auditor's tables."""

import contextlib
import io
import sqlite3
import zipfile

from click.testing import CliRunner

from bryony_service.cli import main
from tests.process import bryony


async def test_the_schedule_names_staff_tills_and_reasons_but_no_guest(floor, tmp_path):
    guest = await floor.player(name="Zoë O'Quill")
    await floor.player(name="山田太郎")
    await floor.owner.post("/tokens", {"role": "player", "player": guest, "name": "Zoë's phone"})
    member = await floor.owner.post("/staff", {"name": "Ida Marsh", "role": "cashier"})
    till = await floor.cashier.post("/tills", {"name": "Window 1", "float": 100})
    table = await floor.table("roulette", guest, chance="recorded")
    await floor.bet(table, guest)
    await floor.dealer.post(f"/tables/{table}/deal")
    round = (await floor.view(table))["round"]
    await floor.manager.post(
        f"/rounds/{round}/void", {"reason": "ZOE's sleeve hit the ball, said oquill and 山田太郎さん"}
    )

    for name in ("export", "key", "schedule"):
        (tmp_path / name).write_bytes((await floor.auditor.send("GET", f"/{name}")).content)
    schedule = (tmp_path / "schedule").read_text()
    assert not any(part in schedule.lower() for part in ("zoe's", "zoë", "oquill", "山田"))
    assert (await floor.cashier.send("GET", "/schedule")).status_code == 403
    house = "--data", floor.folder, "--database-url", floor.database.service
    assert (await bryony("export", *house, "--schedule")).stdout == schedule

    def verify(text):
        (tmp_path / "schedule").write_bytes(text.encode())
        flags = (part for name in ("key", "schedule", "to") for part in (f"--{name}", str(tmp_path / name)))
        return CliRunner().invoke(main, ["verify", str(tmp_path / "export"), *flags], catch_exceptions=False)

    reason = "[guest]'s sleeve hit the ball, said [guest] and [guest]"
    printed = verify(schedule.replace("\n", "\r\n")).stdout
    assert f"by Test manager ({floor.manager.id}): {reason!r}" in printed
    with contextlib.closing(sqlite3.connect(tmp_path / "to")) as database:
        names = dict(database.execute("SELECT id, name FROM names"))
        reasons = database.execute("SELECT type, reason FROM events JOIN reasons USING (position)").fetchall()
    assert (names[member["id"]], names[till["id"]], reasons) == ("Ida Marsh", "Window 1", [("round.voided", reason)])

    for changed in (schedule.replace("Ida Marsh", "Ada Marsh"), schedule.partition("\n")[2], schedule[:-30], ""):
        refused = verify(changed)
        assert refused.exit_code == 2 and "The schedule" in refused.stderr


async def test_no_file_of_the_pack_names_a_guest_through_a_note(floor):
    guest = await floor.player(name="Zoë Quenby", ref="zq@example.org")
    erased = await floor.player(name="Wynflaed Ash")
    paid = {"amount": 20_000, "tender": "card", "slip": "QUENBY 0417", "note": "Receipt to ZQ@example.org."}
    await floor.cashier.post(f"/players/{guest}/buy-ins", paid)
    await floor.cashier.post(f"/players/{guest}/buy-ins", {"amount": 20_000, "note": "Came with Wynflaed"})
    await floor.manager.post(f"/players/{erased}/erasure")
    (large,) = (await floor.auditor.get("/reports/exceptions", min_position=await floor.size()))["exceptions"]
    await floor.auditor.post(f"/reports/exceptions/{large['id']}/reviews", {"reason": "Zoe sold her barge"})

    pack = await floor.auditor.send("GET", f"/reports/pack?month={large['day'][:7]}")
    with zipfile.ZipFile(io.BytesIO(pack.content)) as zipped:
        files = {name: zipped.read(name).decode() for name in zipped.namelist()}
    for name, text in files.items():
        assert not any(part in text.lower() for part in ("zoe sold", "quenby", "example.org", "wynflaed")), name
    assert "[guest] 0417,Receipt to [guest]." in files["cage-entries.csv"]
    assert "[guest] sold her barge" in files["exceptions.csv"]
