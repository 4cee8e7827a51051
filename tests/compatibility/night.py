"""The night that the fixtures hold: every game, the work of the back office, and a live round at every table."""

from random import Random

from bryony_service.demo.bots import Bots, Staff, seated
from bryony_service.demo.client import Client
from bryony_service.demo.night import gather_bots
from bryony_service.usecases.seed_files import plant, shipped_seed

WHY = {"reason": "Seen on the camera"}


def staff_of(floor):
    return Staff(*(Client(floor.http, getattr(floor, role).token) for role in Staff._fields))


async def play(floor):
    """Gives the tables that are left with stakes on them."""
    seed = shipped_seed("longest_night")
    await plant(await floor.node.house("main"), seed)
    tables = [bots for _, bots in await gather_bots(Client(floor.http, floor.owner.token), seed)]
    for bots in tables:
        await bots.play_a_round()
    await _at_the_cage(floor)
    await _in_the_pit(floor)
    day = (await floor.manager.post("/days/current/close"))["day"]
    await floor.cashier.post(f"/days/{day}/counts", {"amount": 1000})
    return [await _begin_a_round(bots) for bots in tables]


async def _at_the_cage(floor):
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


async def _begin_a_round(bots):
    view = await bots.look()
    for player in bots.players:
        await bots.stake(player, view)
    # A seeded wheel would spin and settle at once.
    if (view["game"], view["chance"]) != ("roulette", "seeded"):
        await bots.deal(view)
    if waited_for := (await bots.look())["to_move"]:
        await bots.move(await bots.look(waited_for[0]))
    return bots.table if (await bots.look())["round"] == view["round"] else await _begin_a_round(bots)


async def finish_the_round(floor, table):
    players = seated(await floor.view(table))
    await Bots(staff_of(floor), table, players, Random(1)).play_a_round()
