import csv
import io

from bryony_service.audit.inspection import inspect
from bryony_service.audit.verification import verify
from tests.floor import code
from tests.reconciling import assert_reconciles


async def open_till(cashier, name="Front desk", cash=500):
    return "/tills/" + (await cashier.post("/tills", {"name": name, "float": cash}))["id"]


async def counted_table(floor):
    body = {"game": "counted", "name": "Blackjack 1", "bank": 5000, "options": {"edge": 150}}
    return (await floor.manager.post("/tables", body))["id"]


async def assert_sound(floor):
    export = io.BytesIO((await floor.auditor.send("GET", "/export")).content)
    assert verify(export, (await floor.nobody.send("GET", "/key")).text).problem is None
    assert (await inspect(await floor.node.house("main"))).differences == []


async def test_a_cashier_learns_what_was_expected_only_by_closing(floor):
    anne, other = await floor.player(0), await floor.token("cashier")
    till = await open_till(floor.cashier)
    await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 317})
    await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 900, "tender": "card", "slip": "A1042"})
    await floor.cashier.post("/sundries", {"category": "tips", "direction": "out", "amount": 20, "note": "Band"})
    told = [
        await floor.cashier.send("POST", f"{till}/counts", {"counted": 0}),
        await floor.cashier.send("POST", f"/players/{anne}/cash-outs", {"amount": 1000}),
        await floor.cashier.send("GET", till),
        await floor.cashier.send("GET", "/tills"),
    ]
    assert [response.status_code for response in told] == [201, 409, 200, 200]
    assert (told[0].json()["expected"], told[2].json()["expected"], told[2].json()["tenders"]) == (None, None, None)
    assert told[1].json()["detail"].endswith("which holds less.")
    assert told[3].json()["tills"][0]["counts"][0]["difference"] is None
    assert (code(await other.send("GET", till)), await other.get("/tills")) == ((403, "forbidden"), {"tills": []})
    (seen,) = (await floor.manager.get("/tills"))["tills"]
    assert (seen["name"], seen["cashier_name"], seen["expected"]) == ("Front desk", "Test cashier", 797)

    closed = await floor.cashier.post(f"{till}/close", {"counted": 79})
    assert (closed["expected"], closed["difference"]) == (797, -718)
    assert closed["tenders"] == {"cash": {"taken": 317, "paid": 20}, "card": {"taken": 900, "paid": 0}}
    assert code(await floor.cashier.send("POST", f"{till}/close", {"counted": 797})) == (409, "till_closed")
    await floor.manager.post(f"{till}/recounts", {"counted": 790, "reason": "A nought was dropped"})
    (seen,) = (await floor.cashier.get("/tills", status="closed"))["tills"]
    assert [(count["counted"], count["difference"]) for count in seen["closes"]] == [(79, -718), (790, -7)]
    assert (await floor.accounts())["over_short"] == -7
    assert b"Front desk" not in (await floor.auditor.send("GET", "/export")).content
    await assert_sound(floor)


async def test_a_till_opened_on_one_node_is_used_and_closed_on_another(floor):
    anne = await floor.player(0)
    async with floor.another_node() as other:
        await other.cashier.post(f"/players/{anne}/buy-ins", {"amount": 1})
        till = await open_till(floor.cashier)
        await other.cashier.post(f"/players/{anne}/buy-ins", {"amount": 40})
        assert (await floor.cashier.post(f"{till}/close", {"counted": 540}))["difference"] == 0
        await other.cashier.post(f"/players/{anne}/buy-ins", {"amount": 2})
    assert (await floor.accounts())["cage"] == -(10**9) - 43


async def test_a_slip_follows_its_payment_through_approval_and_goes_with_its_guest(floor):
    anne = await floor.player(900)
    till = (await open_till(floor.cashier)).rpartition("/")[2]
    await floor.owner.patch("/controls", {"approval_threshold": 100})
    await floor.cashier.post("/chips/sales", {"amount": 5})
    asked = await floor.cashier.post(
        f"/players/{anne}/cash-outs", {"amount": 600, "tender": "transfer", "slip": "=GB77"}
    )
    await floor.manager.post(f"/approvals/{asked['approval']}/grant")
    (paid,) = (await floor.auditor.get("/cage/transactions", till=till, tender="transfer"))["transactions"]
    assert (paid["what"], paid["player"], paid["amount"], paid["slip"]) == ("Cash-out", anne, 600, "=GB77")
    file = await floor.auditor.send("GET", "/cage/transactions", params={"till": till, "format": "csv"})
    assert [(row["tender"], row["slip"]) for row in csv.DictReader(io.StringIO(file.text))] == [
        ("cash", ""),
        ("transfer", "'=GB77"),
    ]
    assert (await floor.cashier.get(f"/players/{anne}/statement"))["movements"][-1]["cause"] == "Cash-out by transfer"
    await floor.manager.post(f"/players/{anne}/erasure")
    assert await floor.sql("SELECT FROM notes WHERE text LIKE '%GB77%'") == []


async def test_the_owner_banks_the_takings_and_no_coin_is_stranded(floor):
    await floor.owner.post("/vault/deposits", {"amount": 700, "tender": "chips"})
    await floor.cashier.post(
        "/sundries", {"category": "fees", "direction": "in", "amount": 40, "tender": "card", "note": "x"}
    )
    assert (await floor.manager.post("/cage/counts", {"counted": 10**9 - 3}))["difference"] == -3
    for account, amount in (("sundry:fees", 40), ("over_short", 3)):
        assert (await floor.manager.post("/vault/clearings", {"account": account, "amount": amount}))["balance"] == 0
    await floor.manager.post("/cage/settlements", {"tender": "card", "amount": 40})
    assert code(await floor.manager.send("POST", "/vault/withdrawals", {"amount": 1})) == (403, "forbidden")
    assert code(await floor.owner.send("POST", "/vault/withdrawals", {"amount": 10**9 + 38})) == (
        409,
        "insufficient_funds",
    )
    assert (await floor.owner.post("/vault/withdrawals", {"amount": 10**9 + 37}))["balance"] == 700
    listed = (await floor.auditor.get("/cage/accounts"))["accounts"]
    assert {row["account"]: row["balance"] for row in listed if row["balance"]} == {"vault": 700, "chip_stock": -700}
    assert_reconciles((await floor.manager.post("/days/current/close"))["figures"])


async def test_a_counted_tables_win_is_in_its_own_days_reports(floor):
    anne, table = await floor.player(1000), await counted_table(floor)
    night = (await floor.manager.get("/settings"))["day"]
    await floor.manager.post(f"/tables/{table}/fills", {"amount": 2000})
    await floor.manager.post(f"/tables/{table}/ratings", {"player": anne, "average_bet": 25, "rounds": 60})
    assert code(await floor.manager.send("POST", f"/tables/{table}/close")) == (409, "count_needed")
    assert (await floor.manager.post(f"/tables/{table}/counts", {"closer": 4700}))["win"] == -2300
    await floor.manager.post("/days/current/close")
    await floor.auditor.get("/reports/house", min_position=await floor.size())
    wrong = await floor.manager.post(f"/tables/{table}/counts", {"drop": 300, "day": night})
    await floor.manager.post("/reversals", {"position": wrong["position"], "reason": "A nought was dropped"})
    size = (await floor.manager.post(f"/tables/{table}/counts", {"drop": 3000, "day": night}))["position"]

    (row,) = (await floor.auditor.get("/reports/edge", by="day", min_position=size))["rows"]
    assert (row["day"], row["house_win"], row["declared_win"], row["expected_win"]) == (night, 700, 700, "45/2")
    assert (row["edge"], row["return_to_player"], row["luck"]) == (None, None, 0)
    day = (await floor.auditor.get("/reports/house"))["rows"][0]
    assert (day["house_win"], day["drop"], day["table_drop"], day["hold"]) == (700, 1000, 3000, 700 / 4000)
    assert (await floor.auditor.get("/days/current"))["figures"]["late_win"] == 3000
    assert (await floor.accounts())["chips"] == 2300
    assert (await floor.auditor.get("/reports/standings", day=night))["standings"] == []
    old = await floor.manager.send("POST", f"/tables/{table}/counts", {"drop": 1, "day": "2020-01-01"})
    assert code(old) == (409, "day_too_old")
    await assert_sound(floor)


async def test_an_older_client_never_meets_a_counted_table(floor):
    anne, table = await floor.player(), await counted_table(floor)
    assert await floor.client.get("/tables") == {"tables": []}
    for asked in ({"game": "counted"}, {"all": "true"}):
        assert [entry["id"] for entry in (await floor.manager.get("/tables", **asked))["tables"]] == [table]
    for method, path, body in (
        ("GET", "", None),
        ("POST", "/seats", {"player": anne}),
        ("POST", "/moves", {"player": anne, "move": {"type": "enter"}}),
    ):
        assert code(await floor.client.send(method, f"/tables/{table}{path}", body)) == (409, "no_rounds")


async def test_sheets_show_decimals_and_the_api_does_not(floor):
    await floor.manager.patch("/settings", {"currency": "EUR", "decimals": 2})
    assert code(await floor.manager.send("PATCH", "/settings", {"decimals": 3})) == (409, "decimals_set")
    await floor.player(1250)
    assert (await floor.client.get("/settings"))["currency"] == "EUR"
    assert (await floor.auditor.get("/days/current"))["figures"]["buy_ins"] == 1250
    sheet = (await floor.auditor.send("GET", "/days/current?format=text")).text
    assert "Amounts in EUR" in sheet and " 12.50\n" in sheet and " 10,000,012.50\n" in sheet
    whole, decimal = [
        (await floor.auditor.send("GET", f"/reports/journal{query}")).text for query in ("", "?decimals=true")
    ]
    assert ("cage  -1250 coin" in whole, "cage  -12.50 EUR" in decimal) == (True, True)
