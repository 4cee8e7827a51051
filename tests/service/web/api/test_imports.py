"""Lists that come a second time, and undoing one."""

from tests.floor import code
from tests.service.guest_lists.workbooks import xlsx
from tests.service.web.api.test_guests import importing, stored_anywhere
from tests.service.writer.test_changed_rows import edit

LIST = b"Name,Buy-in\nAlice,500\nBob,1000\n"
WHY = {"reason": "The wrong list"}


def ids(imported):
    return [player["id"] for player in imported["players"]]


async def in_the_cash_box(floor):
    return -(await floor.accounts())["cage"]


async def test_a_list_without_references_is_recognised_and_skipped_only_if_asked(floor):
    first = await importing(floor.cashier, LIST)
    longer = await importing(floor.cashier, LIST + b"Cat,7\nALICE,9\n", "?skip_seen=true")
    assert (longer["registered"], longer["known"], longer["bought_in"], ids(longer)[:2]) == (2, 2, 16, ids(first))
    again = await importing(floor.cashier, LIST, key="again")
    assert (again["registered"], again["bought_in"]) == (2, 1500)
    assert [(warning["code"], warning["rows"]) for warning in again["warnings"]] == [("seen_before", [2, 3])]
    assert await importing(floor.cashier, LIST, key="again") == again


async def test_a_reference_that_a_spreadsheet_has_changed_is_recognised_and_another_one_is_not(floor):
    first = await importing(floor.cashier, "Name,Ref\nZoë Müller,007\nBob,b\nCat,\nDev,d\n".encode())
    saved_again = xlsx(Guests=[["Name", "Ref"], ["Muller, Zoe", 7], ["Bob", "b2"], ["Cat", "c"], ["Dev", None]])
    second = await importing(floor.cashier, saved_again, "?skip_seen=true")
    assert [one == other for one, other in zip(ids(first), ids(second), strict=True)] == [True, False, True, True]


async def test_columns_are_chosen_and_warnings_name_guests_without_the_names_being_remembered(floor):
    file = "Wer,Einsatz,Status\nZoë Quenby,5,Yes\nWynflaed,6,Declined\n".encode("cp1252")
    assert code(await floor.cashier.send("POST", "/imports/players", content=file)) == (400, "no_header")
    chosen = "?name_column=Wer&buy_in_column=2"
    preview = await importing(floor.cashier, file, chosen + "&dry_run=true")
    assert [(warning["code"], warning["rows"]) for warning in preview["warnings"]] == [
        ("not_unicode", [2]),
        ("not_attending", [3]),
    ]
    done = await importing(floor.cashier, file, chosen + "&skip_absent=true&encoding=windows-1252")
    assert (done["registered"], done["bought_in"], done["skipped_rows"]) == (1, 5, [3])
    assert "read as windows-1252. Check these names: Zoë Quenby." in done["warnings"][0]["detail"]
    assert (await stored_anywhere(floor, "Quenby"), await stored_anywhere(floor, "Wynflaed")) == (["people"], [])


async def test_a_manager_undoes_an_import_but_for_the_guests_who_have_used_it(floor, other):
    real = await floor.player(0, "Alice Quenby")
    await floor.cashier.post(f"/players/{real}/buy-ins", {"amount": 1, "note": "Alice Quenby paid by card"})
    cash = await in_the_cash_box(floor)
    file = b"Name,Ref,Buy-in\nAlice Quenby,a,500\nBob,b,1000\nWynflaed,w,\nDev,d,20\n"
    imported = await importing(floor.cashier, file)
    alice, bob, _, dev = ids(imported)
    await floor.cashier.post(f"/players/{bob}/cash-outs", {"amount": 1})
    await floor.manager.post(f"/players/{dev}/bar", WHY)
    path = f"/imports/{imported['id']}/undo"
    assert code(await floor.cashier.send("POST", path, WHY)) == (403, "forbidden")
    assert code(await floor.manager.send("POST", "/imports/imp_1/undo", WHY)) == (404, "import_not_found")

    undone = await other.manager.post(path, WHY)

    assert (undone["removed"], undone["taken_back"], set(undone["kept"])) == (2, 500, {bob, dev})
    assert await in_the_cash_box(floor) == cash + 999 + 20
    assert (await floor.cashier.get(f"/players/{alice}/statement"))["movements"][-1]["note"] == WHY["reason"]
    assert (await floor.cashier.get(f"/players/{real}/statement"))["movements"][0]["note"].startswith("Alice Quenby")
    assert await stored_anywhere(floor, "Wynflaed") == []
    assert (await floor.manager.post(path, WHY))["position"] == undone["position"]
    (listed,) = (await floor.auditor.get("/imports"))["imports"]
    assert (listed["id"], listed["guests"], listed["bought_in"], listed["removed"]) == (imported["id"], 4, 1520, 2)
    assert (await importing(floor.cashier, file))["registered"] == 2


async def test_undoing_gets_no_buy_in_past_the_approval_that_its_reversal_needs(floor):
    imported = await importing(floor.cashier, b"Name,Buy-in\nBob,1000\nAlice,50\n")
    bob, _ = ids(imported)
    await floor.owner.patch("/controls", {"approval_threshold": 600})
    path = f"/imports/{imported['id']}/undo"
    undone = await floor.manager.post(path, WHY)
    assert (undone["removed"], undone["taken_back"], undone["waiting"]) == (1, 50, [bob])
    await floor.manager.post(path, WHY)
    (approval,) = (await floor.owner.get("/approvals"))["approvals"]
    assert await floor.balance(bob) == 1000
    await floor.owner.post(f"/approvals/{approval['id']}/grant")
    assert (await floor.manager.post(path, WHY))["removed"] == 1
    assert await floor.balance(bob) == 0


async def test_undoing_keeps_for_auditors_those_who_moved_cash_as_any_erasure_does(floor):
    await floor.owner.patch("/controls", {"retention_days": 30})
    imported = await importing(floor.cashier, b"Name,Ref,Buy-in\nAlice Quenby,a,500\nBob,b,\nWynflaed,w,\n")
    alice, bob, _ = ids(imported)
    await floor.cashier.patch(f"/players/{alice}", {"name": "Nobody"})
    await floor.cashier.post("/chips/redemptions", {"amount": 5, "player": bob})
    assert (await floor.manager.post(f"/imports/{imported['id']}/undo", WHY))["removed"] == 3
    names = [[each["name"] for each in (await it.get("/players"))["players"]] for it in (floor.auditor, floor.manager)]
    assert names == [["Nobody (formerly Alice Quenby, a)", "Bob", None], [None] * 3]


async def test_undoing_reverses_no_buy_in_that_was_changed_in_the_database(floor):
    imported = await importing(floor.cashier, b"Name,Buy-in\nAlice,77\n")
    await floor.sql(edit(":77", ":7", "type = 'cage.bought_in'"))
    assert code(await floor.manager.send("POST", f"/imports/{imported['id']}/undo", WHY)) == (503, "log_damaged")
