"""The night that the fixtures hold: every game, the work of the back office, and a live round at every table."""

from random import Random

from bryony_domain.core.times import later
from bryony_service.base import clock
from bryony_service.demo.bots import Bots, Staff, seated
from bryony_service.demo.client import Client
from bryony_service.demo.night import gather_bots
from bryony_service.usecases.seed_files import plant, shipped_seed
from tests.compatibility.unfinished import WHY
from tests.outside import Game
from tests.receiver import Receiver
from tests.service.web.console.accounts import at_work, join
from tests.witnesses import Appointed


def staff_of(floor):
    return Staff(*(Client(floor.http, getattr(floor, role).token) for role in Staff._fields))


async def play(floor):
    """Gives the bots of each table."""
    seed = shipped_seed("longest_night")
    await plant(await floor.node.house("main"), seed)
    tables = [bots for _, bots in await gather_bots(Client(floor.http, floor.owner.token), seed)]
    for bots in tables:
        await bots.play_a_round()
    await _at_the_cage(floor)
    await _in_the_pit(floor)
    await _at_a_till(floor)
    await _at_other_tables(floor)
    await _after_false_throws(floor)
    await _in_the_office(floor)
    day = (await floor.manager.post("/days/current/close"))["day"]
    await floor.cashier.post(f"/days/{day}/counts", {"amount": 1000})
    await _into_a_second_night(floor)
    return tables


async def _into_a_second_night(floor):
    """Of the same date. The night began at 20:00."""
    await floor.manager.patch("/settings", {"cut_off_hour": 21})
    clock.now = lambda earlier=clock.now: later(earlier(), 3600)
    await floor.owner.post("/vault/deposits", {"amount": 1})


async def _at_the_cage(floor):
    await floor.manager.post("/top-ups", {"amount": 6000, "reset": True})
    listed = await floor.cashier.post("/imports/players", content="name,ref,buy_in\nZoë,z,500\nBob,b,50\n".encode())
    zoe, bob = (f"/players/{player['id']}" for player in listed["players"])
    await floor.manager.post("/top-ups", {"amount": 100})
    slip = await floor.cashier.post(f"{zoe}/buy-ins", {"amount": 900, "note": "By the door"})
    await floor.manager.post("/reversals", {"position": slip["position"], **WHY})
    await floor.cashier.post(f"{zoe}/cash-outs", {"amount": 20})
    await floor.owner.patch("/controls", {"approval_threshold": 5000})
    for answer in ("grant", "decline", None):
        waiting = await floor.manager.post(f"{zoe}/gifts", {"amount": 6000})
        if answer:
            await floor.owner.post(f"/approvals/{waiting['approval']}/{answer}")
    await floor.cashier.patch(f"{zoe}/limits", {"loss": 300})
    await floor.nobody.post("/sign-ins", {"code": (await floor.cashier.post(f"{zoe}/sign-in-codes"))["code"]})
    await floor.manager.post(f"{bob}/bar", WHY)
    await floor.manager.post(f"{bob}/unbar")
    await floor.cashier.post(f"{bob}/self-exclusions", {"days": 30})
    await floor.manager.post(f"{bob}/erasure")
    await floor.owner.delete(f"/tokens/{(await floor.token('dealer')).id}")
    await floor.manager.patch("/settings", {"time_zone": "Europe/London", "cut_off_hour": 5})


async def _in_the_pit(floor):
    anne = await floor.player(name="Anne")
    wheel = await floor.table("roulette", anne, bank=10_000, chance="recorded")
    path, red = f"/tables/{wheel}", {"type": "bet", "kind": "red", "amount": 10}
    await floor.dealer.post(f"{path}/moves", {"player": anne, "move": red})
    await floor.spin(wheel, 0)
    await floor.dealer.post(f"{path}/moves", {"player": anne, "move": {"type": "imprison", "kind": "red"}})
    await floor.spin(wheel, 12)
    await floor.dealer.post(f"{path}/moves", {"player": anne, "move": red})
    mistyped = await floor.spin(wheel, 17)
    await floor.manager.post(f"/rounds/{mistyped['round']}/corrections", {"faces": [7], **WHY})
    staked = await floor.dealer.post(f"{path}/moves", {"player": anne, "move": red})
    await floor.manager.post(f"/rounds/{staked['round']}/void", WHY)
    for movement in ("fills", "credits"):
        await floor.manager.post(f"{path}/{movement}", {"amount": 700})
    await floor.manager.patch(path, {"options": {"min_bet": 5}})
    for step in ("/clocks/stop", "/clocks/start", "/games/roulette/switch-off", "/games/roulette/switch-on"):
        await floor.manager.post(step)
    for step in ("pause", "resume", "close"):
        await floor.manager.post(f"{path}/{step}")
    await floor.manager.post(f"{path}/reopen", {"bank": 900})


async def _at_a_till(floor):
    cashier, guest = await floor.token("cashier"), await floor.player(0)
    till = f"/tills/{(await cashier.post('/tills', {'name': 'Window 1', 'float': 500}))['id']}"
    await cashier.post(f"/players/{guest}/buy-ins", {"amount": 400, "tender": "transfer", "slip": "T-77"})
    await cashier.post(f"/players/{guest}/cash-outs", {"amount": 100, "tender": "chips"})
    await cashier.post("/chips/sales", {"amount": 300, "player": guest})
    await cashier.post("/chips/redemptions", {"amount": 120})
    for category, direction in (("tips", "in"), ("prizes", "out")):
        await cashier.post("/sundries", {"category": category, "direction": direction, "amount": 25, "note": "Raffle"})
    for movement in ("top-ups", "skims"):
        await cashier.post(f"{till}/{movement}", {"amount": 50})
    await cashier.post(f"{till}/counts", {"counted": 680})
    await cashier.post(f"{till}/close", {"counted": 657})
    await floor.manager.post(f"{till}/recounts", {"counted": 675, **WHY})
    await floor.manager.post("/cage/settlements", {"amount": 400, "tender": "transfer"})
    await floor.manager.post("/cage/counts", {"counted": -(await floor.accounts())["cage"] - 2})
    await floor.manager.post("/vault/clearings", {"amount": 7, "account": "over_short"})
    await floor.owner.post("/vault/deposits", {"amount": 3000, "tender": "chips"})
    await floor.owner.post("/vault/withdrawals", {"amount": 1000})


async def _at_other_tables(floor):
    slots, counted = await Game.open(floor, edge=400), f"/tables/{await floor.table('counted', bank=2000, edge=150)}"
    guest = await slots.player(200, minutes=60)
    await floor.manager.post(f"{counted}/ratings", {"player": guest, "average_bet": 10, "rounds": 40})
    await floor.manager.post(f"{counted}/counts", {"closer": 1700, "drop": 450})
    for ref in ("won", "undone"):
        await slots.debit(ref, guest, 20, round=ref)
    await slots.payout("paid", guest, 35, debit="won")
    await slots.rollback("undone", guest)
    await floor.client.delete(f"{slots.path}/sessions/{guest}")


async def _after_false_throws(floor):
    guest = await floor.player()
    wheel = await floor.table("roulette", guest, bank=400, chance="recorded", max_bet=10)

    async def imprison():
        await floor.bet(wheel, guest)
        zero = await floor.spin(wheel, 0)
        await floor.move(wheel, guest, {"type": "imprison", "kind": "red"})
        return zero["round"]

    await floor.manager.post(f"/rounds/{await imprison()}/corrections", {"faces": [1], **WHY})
    await imprison()
    await floor.manager.post(f"/rounds/{(await floor.view(wheel))['round']}/release", WHY)

    await floor.owner.patch("/controls", {"win_threshold": 100})
    await floor.bet(wheel, guest, "straight", numbers=[7])
    lost = await floor.spin(wheel, 17)
    await floor.manager.post(f"/tables/{wheel}/credits", {"amount": 300})
    await floor.manager.post(f"/rounds/{lost['round']}/corrections", {"faces": [7], **WHY})
    waiting = await floor.cashier.post(f"/players/{guest}/cash-outs", {"amount": 50})
    await floor.owner.post(f"/approvals/{waiting['approval']}/grant")


async def _in_the_office(floor):
    await floor.manager.patch("/settings", {"currency": "EUR", "decimals": 2})
    await floor.manager.patch("/settings/accounts", {"names": {"cash": "1000 Kasse"}})
    await floor.owner.patch("/controls", {"blind_counts": True, "cooling_off_hours": 24, "count_threshold": 10**7})
    await floor.owner.patch(f"/tokens/{(await floor.token('client')).id}", {"may": ["erase"]})

    partner = await join(floor, "Max", "owner")
    await (await floor.token("owner", staff=partner)).post("/staff", {"name": "A friend", "role": "cashier"})
    member = f"/staff/{partner}"
    async with at_work(floor, "Max") as browser:
        await browser.submit("/console/floor", "/console/sign-out")
    await floor.owner.patch(member, {"role": "manager"})
    await floor.owner.post(f"{member}/password-resets")
    await floor.owner.delete(member)

    guest = f"/players/{await floor.player(name='Holly Berry')}"
    await floor.cashier.patch(f"{guest}/limits", {"weekly_loss": 100})
    await floor.manager.patch(f"{guest}/limits", {"weekly_loss": 200})
    await floor.owner.post("/vault/deposits", {"amount": 1, "note": "For the berry punch"})
    await floor.manager.post(f"{guest}/erasure")
    (mention,) = (await floor.manager.get(f"{guest}/mentions"))["mentions"]
    await floor.manager.post(f"{guest}/mentions/{mention['id']}", {"strike": True})

    witness = await Appointed.by(floor, floor.folder / "former witness")
    witness.store.close()
    await floor.owner.post(f"/witnesses/{witness.id}/token")
    await floor.owner.delete(f"/witnesses/{witness.id}")

    async with Receiver() as receiver:
        floor.node.webhook_origins = [receiver.origin]
        webhook = await floor.owner.post("/webhooks", {"url": receiver.origin})
        await floor.owner.delete(f"/webhooks/{webhook['id']}")


async def begin_a_round(bots):
    """Gives the table, which is left with stakes on it."""
    view = await bots.look()
    for player in bots.players:
        await bots.stake(player, view)
    # A seeded wheel would spin and settle at once.
    if (view["game"], view["chance"]) != ("roulette", "seeded"):
        await bots.deal(view)
    if waited_for := (await bots.look())["to_move"]:
        await bots.move(await bots.look(waited_for[0]))
    return bots.table if (await bots.look())["round"] == view["round"] else await begin_a_round(bots)


async def finish_the_round(floor, table):
    players = seated(await floor.view(table))
    await Bots(staff_of(floor), table, players, Random(1)).play_a_round()
