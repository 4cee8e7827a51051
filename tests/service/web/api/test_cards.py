import hashlib
import hmac
import json
import re

from bryony_domain.games.catalogue import GAMES
from tests.floor import code


async def listed(floor, what):
    return {entry["id"]: entry for entry in (await floor.nobody.get(f"{floor.url}/v1/{what}"))[what]}


async def test_a_front_end_can_look_up_every_card_of_every_game_without_a_token(floor):
    games, decks = await listed(floor, "games"), await listed(floor, "decks")
    assert list(games) == list(GAMES)
    assert {game["deck"] for game in games.values()} - {None} == set(decks)
    known = {
        "roulette": None,
        "apprentice": "dorlish",
        "yarock": "avarine",
        "revaelors_folly": "minor_arcana",
        "taroki": "taroki",
    } | dict.fromkeys(("whiras_luck", "tablelands_topple", "fourteen", "plains_pile_up"), "kruth")
    assert {id: games[id]["deck"] for id in known} == known
    sizes = {"avarine": 78, "dorlish": 40, "kruth": 24, "minor_arcana": 56, "taroki": 54}
    assert {id: len(decks[id]["cards"]) for id in sizes} == sizes
    assert {"id": "asca_irminsul", "name": "Asca-Irminsul", "suit": "trumps", "rank": 17} in decks["avarine"]["cards"]
    assert "the house's own" in games["yarock"]["rules"]


def first_shuffle(seed, cards):
    blocks = (hmac.digest(seed, hashlib.sha256().digest() + bytes(4) + i.to_bytes(4), "sha256") for i in range(99))
    words = (int.from_bytes(block[at : at + 4]) for block in blocks for at in range(0, 32, 4))
    cards = list(cards)
    for i in reversed(range(1, len(cards))):
        j = next(word for word in words if word < 2**32 - 2**32 % (i + 1)) % (i + 1)
        cards[i], cards[j] = cards[j], cards[i]
    return cards


async def test_a_hand_reaches_only_its_owner_until_the_round_ends_and_can_then_be_worked_out(floor, service_log):
    deck = [card["id"] for card in (await listed(floor, "decks"))["minor_arcana"]["cards"]]

    def cards_in(anything):
        return set(re.findall(r"\w+", json.dumps(anything))) & set(deck)

    anne, bea = await floor.player(), await floor.player()
    table = await floor.table("revaelors_folly", anne, bea, auto_deal=True)
    as_bea = await floor.token("player", player=bea)
    for player in (anne, bea):
        await floor.move(table, player, {"type": "enter"})
    view = await floor.view(table, anne)
    annes, prize = view["state"]["hand"], view["state"]["prize"]
    beas = (await as_bea.get(f"/tables/{table}"))["state"]["hand"]

    async with as_bea.stream(f"/tables/{table}/stream") as messages:
        assert cards_in(await anext(messages)) == {*beas, prize}
    for path in (f"/tables/{table}", f"/rounds/{view['round']}", "/events"):
        assert cards_in(await floor.owner.get(path)) == {prize}
    assert cards_in(await as_bea.get(f"/rounds/{view['round']}")) == {prize}
    cheat = {"player": anne, "move": {"type": "play", "card": beas[0]}}
    refusal = await floor.client.send("POST", f"/tables/{table}/moves", cheat)
    assert (code(refusal), cards_in(refusal.json())) == ((422, "card_not_held"), set())
    assert cards_in(service_log.getvalue().decode()) == set()

    await floor.manager.post(f"/rounds/{view['round']}/void", {"reason": "Dawn"})
    ended = await floor.auditor.get(f"/rounds/{view['round']}")
    shuffled = first_shuffle(bytes.fromhex(ended["seed"]), deck)
    dealt = [event["data"]["cards"] for event in ended["events"] if event["type"] == "cards.dealt"]
    assert dealt == [shuffled[0:28:2], shuffled[1:28:2]]
    assert (set(dealt[0]), set(dealt[1]), shuffled[28]) == (set(annes), set(beas), prize)
