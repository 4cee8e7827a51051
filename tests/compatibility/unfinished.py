"""Work that a release leaves half done, for a later one to finish.

Each `leave` gives notes, which the fixtures keep as JSON under its class's name, and `finish` takes them. Released fixtures
hold those names and notes, so add a class rather than change one.
"""

import base64
import contextlib
import gzip
import io
import re

from bryony_service.audit.verification import verify
from bryony_service.audit.witnessing import Trust
from bryony_service.witness.store import DATABASE_FILE
from tests.floor import Caller, code, eventually
from tests.outside import Game
from tests.receiver import Receiver
from tests.service.web.console.accounts import PASSWORD, accept, at_work, by_password, join, shown
from tests.service.web.console.browsing import browsing, hidden_fields
from tests.witnesses import Appointed

WHY = {"reason": "Seen on the camera"}


class OpenTill:
    async def leave(floor):
        cashier, player = await floor.token("cashier"), await floor.player(0)
        till = (await cashier.post("/tills", {"name": "Window 2", "float": 500}))["id"]
        await cashier.post("/chips/sales", {"amount": 200})
        by_card = await cashier.post(f"/players/{player}/buy-ins", {"amount": 300, "tender": "card", "slip": "A1042"})
        fee = await cashier.post("/sundries", {"category": "fees", "direction": "in", "amount": 15, "note": "Cloaks"})
        return {"token": cashier.token, "till": till, "by_card": by_card["position"], "fee": fee["position"]}

    async def finish(floor, token, till, by_card, fee):
        cashier = Caller(floor.http, token)
        (paid,) = (await floor.auditor.get("/cage/transactions", till=till, tender="card"))["transactions"]
        assert (paid["position"], paid["slip"]) == (by_card, "A1042")
        await cashier.post("/chips/redemptions", {"amount": 50})
        await (await floor.token("manager")).post("/reversals", {"position": fee, **WHY})
        await cashier.post(f"/tills/{till}/close", {"counted": 645})
        assert (await floor.auditor.get(f"/tills/{till}"))["closes"][0]["difference"] == 645 - (500 + 200 - 50)


class WaitingTillClose:
    async def leave(floor):
        await floor.owner.patch("/controls", {"count_threshold": 20})
        cashier = await floor.token("cashier")
        till = (await cashier.post("/tills", {"name": "Window 3", "float": 500}))["id"]
        return {"till": till, "approval": (await cashier.post(f"/tills/{till}/close", {"counted": 450}))["approval"]}

    async def finish(floor, till, approval):
        await floor.manager.post(f"/approvals/{approval}/grant")
        assert [close["difference"] for close in (await floor.auditor.get(f"/tills/{till}"))["closes"]] == [-50]


class UncountedTable:
    async def leave(floor):
        table, player = await floor.table("counted", bank=5_000, edge=150), await floor.player(0)
        await floor.manager.post(f"/tables/{table}/fills", {"amount": 2_000})
        await floor.manager.post(f"/tables/{table}/ratings", {"player": player, "average_bet": 20, "rounds": 100})
        return {"table": table}

    async def finish(floor, table):
        count = await floor.manager.post(f"/tables/{table}/counts", {"closer": 4_700, "drop": 3_000})
        (row,) = (await floor.auditor.get("/reports/edge", table=table, min_position=count["position"]))["rows"]
        assert (count["win"], row["house_win"], row["turnover"], row["expected_win"]) == (700, 700, 2_000, "30")


class OutsideStakes:
    async def leave(floor):
        game = await Game.open(floor, edge=400, payout_threshold=1_000)
        player = await game.player(500)
        for ref in ("paid", "open", "doubted"):
            await game.debit(ref, player, 20, round=f"spin {ref}")
        await game.payout("won", player, 50, debit="paid")
        await game.rollback("late", player)
        held = (await game.payout("jackpot", player, 2_000, kind="jackpot")).json()["approval"]
        return {"table": game.table, "token": game.provider.token, "player": player, "held": held}

    async def finish(floor, table, token, player, held):
        game = Game(floor, table, Caller(floor.http, token))
        assert [each["ref"] for each in await game.listed(unsettled=True)] == ["open", "doubted"]
        assert [each["ref"] for each in await game.listed(round="spin open")] == ["open"]
        assert (await game.debit("paid", player, 20, round="spin paid")).json()["balance"] == 480
        assert code(await game.debit("paid", player, 21)) == (409, "ref_reused")
        assert code(await game.debit("late", player, 20)) == (409, "rolled_back")
        await game.payout("settled", player, 5, debit="open")
        await game.rollback("doubted", player)
        await game.debit("new", player, 1)
        await floor.manager.post(f"/approvals/{held}/grant")
        assert await floor.balance(player) == 500 - 3 * 20 + 50 + 5 + 20 - 1 + 2_000


class StaffAccounts:
    async def leave(floor):
        await join(floor, "Cas")
        await join(floor, "Dee", "dealer")
        async with at_work(floor, "Cas") as browser:
            offer = await browser.submit("/console/account", "/console/account/offer", password=PASSWORD)
            secret, form = re.search(r'id="key">([^<]+)', offer.text)[1], "/console/account/code"
            await browser.post(form, data=hidden_fields(offer, form) | {"code": shown(secret)})
        async with at_work(floor, "Dee") as staying, browsing(floor, floor.cashier) as leaving:
            cookies = {"staying": dict(staying.cookies), "ended": dict(leaving.cookies)}
            await leaving.submit("/console/floor", "/console/sign-out")
            await by_password(leaving, "Nobody", "a wrong guess")
        invitation = (await floor.owner.post("/staff", {"name": "Ida", "role": "auditor"}))["invitation"]
        return {"secret": secret, "invitation": invitation, **cookies}

    async def finish(floor, secret, invitation, staying, ended):
        for cookies, status in ((staying, 200), (ended, 401)):
            async with browsing(floor) as browser:
                browser.cookies = cookies
                assert (await browser.get("/console/api/staff/me")).status_code == status
        async with browsing(floor) as browser:
            assert (await by_password(browser, "Cas")).status_code == 401
            assert (await by_password(browser, "Cas", code=shown(secret, 1))).url.path == "/console/floor"
        async with browsing(floor) as browser:
            assert (await accept(browser, invitation)).status_code == 200


class WaitingCashOut:
    """Held by the night's total, though it is under the threshold for one payment."""

    async def leave(floor):
        cashier, player = await floor.token("cashier"), await floor.player(9_000)
        await floor.owner.patch("/controls", {"approval_threshold": 5_000, "daily_threshold": 8_000})
        first, second = [await cashier.post(f"/players/{player}/cash-outs", {"amount": 4_100}) for _ in range(2)]
        assert "approval" not in first
        return {"token": cashier.token, "player": player, "approval": second["approval"]}

    async def finish(floor, token, player, approval):
        cashier = Caller(floor.http, token)
        assert not (await cashier.send("POST", f"/approvals/{approval}/grant")).is_success
        await floor.manager.post(f"/approvals/{approval}/grant")
        assert await floor.balance(player) == 800
        assert "approval" in await cashier.post(f"/players/{player}/cash-outs", {"amount": 1})


class Exceptions:
    async def _large_cash(floor, player, **filters):
        found = await floor.auditor.get("/reports/exceptions", min_position=await floor.size(), **filters)
        return [row["id"] for row in found["exceptions"] if row["players"] == [player]]

    async def leave(floor):
        known, unknown = await floor.player(10_001), await floor.player(10_002)
        (reviewed,), (left,) = [await Exceptions._large_cash(floor, player) for player in (known, unknown)]
        await floor.auditor.post(f"/reports/exceptions/{reviewed}/reviews", {"reason": "Known to the house"})
        return {"known": known, "unknown": unknown, "left": left}

    async def finish(floor, known, unknown, left):
        assert await Exceptions._large_cash(floor, known, unreviewed=True) == []
        assert await Exceptions._large_cash(floor, unknown, unreviewed=True) == [left]
        await floor.auditor.post(f"/reports/exceptions/{left}/reviews", WHY)
        assert await Exceptions._large_cash(floor, unknown, unreviewed=True) == []


class ExcludedGuest:
    """Renamed, excluded and erased. Their old reference is still refused, and a note still holds part of their name."""

    async def leave(floor):
        await floor.owner.patch("/controls", {"retention_days": 90})
        player = await floor.player(name="Rose Thorn", ref="M-1041", born="1980-02-29")
        await floor.cashier.patch(f"/players/{player}", {"name": "Rose Briar", "ref": "M-1042", **WHY})
        await floor.owner.post("/vault/deposits", {"amount": 1, "note": "Found under the briar"})
        await floor.cashier.post(f"/players/{player}/self-exclusions", {"days": 30})
        await floor.manager.post(f"/players/{player}/erasure")
        return {"player": player}

    async def finish(floor, player):
        path = f"/players/{player}"
        again = await floor.cashier.send("POST", "/players", {"name": "Another", "ref": "m-1042"})
        assert code(again) == (409, "self_excluded")
        assert (await floor.auditor.get(path))["name"] == "Rose Briar (formerly Rose Thorn, M-1041, 1980-02-29)"
        assert "Rose" not in str(await floor.cashier.get(path))
        (mention,) = (await floor.manager.get(f"{path}/mentions"))["mentions"]
        await floor.manager.post(f"{path}/mentions/{mention['id']}", {"strike": True})
        assert await floor.sql("SELECT FROM notes WHERE text LIKE '%briar%'") == []


class MistakenImport:
    async def leave(floor):
        return {"id": (await floor.cashier.post("/imports/players", content=b"name,buy_in\nYan,70\nXia,30\n"))["id"]}

    async def finish(floor, id):
        undone = await (await floor.token("manager")).post(f"/imports/{id}/undo", WHY)
        assert (undone["removed"], undone["taken_back"]) == (2, 100)


class FrontEnd:
    """A client's budget, its private table, its refs, a guest's sign-in code, and a batch whose answer was lost."""

    async def leave(floor):
        client = await floor.token("client", may=["open_tables", "give_gifts"], budget=2_000)
        guest, stranger = await floor.player(100, ref="chat-1"), await floor.player(100)
        options = {"betting_seconds": None, "max_bet": 10}
        opened = {"game": "roulette", "bank": 1_500, "ref": "room-1", "invited": [guest], "options": options}
        await client.post("/tables", opened)
        bet = {"player": "ref:chat-1", "move": {"type": "bet", "kind": "straight", "numbers": [5], "amount": 10}}
        steps = {"seats": {"player": "ref:chat-1"}, "moves": bet, "deal": {}}
        batch = [{"key": step, "path": f"/tables/ref:room-1/{step}", "body": body} for step, body in steps.items()]
        return {
            "token": client.token,
            "stranger": stranger,
            "batch": batch,
            "results": (await client.post("/batches", {"commands": batch, "atomic": True}))["results"],
            "sign_in": (await client.post(f"/players/{guest}/sign-in-codes"))["code"],
        }

    async def finish(floor, token, stranger, batch, results, sign_in):
        client = Caller(floor.http, token)
        again = (await client.post("/batches", {"commands": batch, "atomic": True}))["results"]
        assert [(each["body"], each["replayed"]) for each in again] == [(each["body"], True) for each in results]
        assert await floor.balance("ref:chat-1") == 100 + results[-1]["body"]["results"][0]["net"]
        refused = await client.send("POST", "/tables/ref:room-1/seats", {"player": stranger})
        assert refused.json()["code"] == "not_invited"
        refused = await client.send("POST", f"/players/{stranger}/gifts", {"amount": 501})
        assert refused.json()["code"] == "budget_spent"
        await client.post(f"/players/{stranger}/gifts", {"amount": 500})
        await client.post("/tables/ref:room-1/close")
        assert (await floor.nobody.post("/sign-ins", {"code": sign_in}))["token"]


class WebhookBacklog:
    """A webhook's secret is bound to its URL, so the receiver comes back at the same address, which nothing else uses."""

    HOST = "127.77.0.1"

    async def _deliver(floor, receiver, until):
        floor.node.webhook_origins = [receiver.origin]
        async with floor.another_node():
            await eventually(until)
        floor.node.webhook_origins = []

    async def leave(floor):
        async with Receiver(host=WebhookBacklog.HOST) as receiver:
            floor.node.webhook_origins = [receiver.origin]
            added = await floor.owner.post("/webhooks", {"url": f"{receiver.origin}/hook", "types": ["player.barred"]})
            receiver.secret, first, second = added["secret"], await floor.player(0), await floor.player(0)
            await floor.manager.post(f"/players/{first}/bar", WHY)
            await WebhookBacklog._deliver(floor, receiver, lambda: floor.sql("SELECT FROM webhooks WHERE checked > 0"))
        await floor.manager.post(f"/players/{second}/bar", WHY)
        return {"port": receiver.port, "secret": receiver.secret, "barred": second}

    async def finish(floor, port, secret, barred):
        async def taken():
            return receiver.taken

        async with Receiver(host=WebhookBacklog.HOST, port=port) as receiver:
            receiver.secret = secret
            await WebhookBacklog._deliver(floor, receiver, taken)
        assert receiver.taken[0]["player"] == barred


class WitnessedSpin:
    """One spin has had its share, one was voided without it, and one waits for it. The notes hold the witness's file."""

    async def leave(floor):
        witness, player = await Appointed.by(floor, floor.folder / "witness"), await floor.player()
        options = {"betting_seconds": None}
        opened = {"game": "roulette", "bank": 10_000, "witness": witness.id, "options": options}
        table = (await floor.manager.post("/tables", opened))["id"]
        await floor.dealer.post(f"/tables/{table}/seats", {"player": player})

        async def close_betting():
            await floor.bet(table, player, "straight", numbers=[5])
            return (await floor.dealer.post(f"/tables/{table}/deal"))["round"]

        with contextlib.closing(witness.store):
            spun = await close_betting()
            await witness.step()
            await floor.manager.post(f"/rounds/{await close_betting()}/void", WHY)
            await witness.step()
            waiting = await close_betting()
        file = base64.b64encode(gzip.compress((witness.folder / DATABASE_FILE).read_bytes())).decode()
        return {"file": file, "token": witness.caller.token, "rounds": [spun, waiting]}

    async def finish(floor, file, token, rounds):
        (folder := floor.folder / "upgraded witness").mkdir()
        (folder / DATABASE_FILE).write_bytes(gzip.decompress(base64.b64decode(file)))
        witness = await Appointed.resume(floor, folder, token)

        async def has_signed_all():
            await witness.step()
            return (await floor.owner.get("/witnesses"))["witnesses"][-1]["signed_through"] == await floor.size()

        with contextlib.closing(witness.store):
            await eventually(has_signed_all)
            assert [share.round for share in witness.store.shares()] == rounds
            assert witness.store.notices_by_kind()["void_after_close"]
        for round in rounds:
            receipt = io.BytesIO((await floor.auditor.send("GET", f"/rounds/{round}/receipt")).content)
            verdict = verify(receipt, witness.house_key, trust=Trust([witness.key], all_witnessed=True))
            assert (verdict.problem, verdict.witnessed.shares) == (None, 1)


_ALL = (
    OpenTill,
    WaitingTillClose,
    UncountedTable,
    OutsideStakes,
    StaffAccounts,
    WaitingCashOut,
    Exceptions,
    ExcludedGuest,
    MistakenImport,
    FrontEnd,
    WebhookBacklog,
    WitnessedSpin,  # Last, so that the witness follows all the others.
)


async def leave_all(floor):
    return {work.__name__: await work.leave(floor) for work in _ALL}


async def finish_all(floor, notes):
    by_name = {work.__name__: work for work in _ALL}
    for name, own in notes.items():
        await by_name[name].finish(floor, **own)
