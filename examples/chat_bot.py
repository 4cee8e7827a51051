"""A casino for a text chat, with one token and no database of its own. docs/front-end/clients.md says how to run it.

The terminal stands in for the chat: each line is `NAME: MESSAGE`, and NAME is the chat's own id for whoever speaks.
"""

import os
import sys
import time
import uuid
from urllib.parse import quote

import httpx

ALLOWANCE = 100
WHEEL, WHEELS_BANK, GREATEST_BET = "chat:wheel", 5_000, 100
HELP = "Say: daily, bet red 10, bet 17 5, duel NAME 20, or top."

# By code, from a problem's facts. No sentence of the house's is parsed.
WORDS = {
    "insufficient_funds": "That needs {needed}, and there is only {available}.",
    "above_max_bet": "The most that you can bet is {limit}.",
    "budget_spent": "I have given away all that I may today.",
    "player_not_found": "Everyone must say `daily` before they play.",
    "self_excluded": "You are taking a break until {until:.10}.",
}

house = httpx.Client(base_url=os.environ["HOUSE"], headers={"Authorization": f"Bearer {os.environ['BOT']}"}, timeout=30)


class Refused(Exception):
    """Its argument is the problem."""


def send(method, path, body=None, key=None, **query):
    headers = {"Idempotency-Key": quote(key or str(uuid.uuid4()))}
    for attempt in range(6):
        try:
            response = house.request(method, path, json=body, params=query, headers=headers)
            if response.status_code != 429 and response.status_code < 500:
                return response
        except httpx.TransportError:
            pass
        time.sleep(0.25 * 2**attempt)
    raise Refused({"code": "no_answer", "detail": "The house is not answering."})


def call(method, path, body=None, *, fine=None, **query):
    """The code that is `fine` means that it has been done before."""
    response = send(method, path, body, **query)
    if response.is_error and response.json()["code"] != fine:
        raise Refused(response.json())
    return response.json()


def ref(name):
    return f"ref:chat:{name}"


def in_path(id):
    return quote(id, safe=":")


def play_out(table, answer):
    """Make each player's default move until the round ends: keeping a card, or taking back half a stake after zero."""
    while "results" not in answer:
        view = call("GET", table)
        if view["round"] != answer["round"]:
            return view["last_result"]["results"]  # A timer was quicker.
        player = view["to_move"][0]
        move = call("GET", table, **{"as": player})["moves"][0]
        answer = call("POST", f"{table}/moves", {"player": player, "move": move, "round": view["round"]})
    return answer["results"]


def daily(name):
    call("POST", "/players", {"name": name, "ref": f"chat:{name}"}, fine="ref_taken")
    # The house remembers each key, so the key is all the record that an allowance needs.
    key = f"daily {call('GET', '/settings')['day'][:10]} {name}"
    response = send("POST", f"/players/{in_path(ref(name))}/gifts", {"amount": ALLOWANCE}, key)
    if response.is_error:
        raise Refused(response.json())
    if response.status_code == 202:
        return "A manager must approve your allowance first."
    if "Idempotent-Replayed" in response.headers:
        return "You have had today's allowance."
    return f"Here is {ALLOWANCE}. You have {response.json()['balance']}."


def bet(name, on, amount):
    options = {"max_bet": GREATEST_BET, "betting_seconds": None}
    if not call("GET", "/tables", ref=WHEEL)["tables"]:
        call(
            "POST",
            "/tables",
            {"game": "roulette", "name": "The chat's wheel", "ref": WHEEL, "bank": WHEELS_BANK, "options": options},
        )
    table, player = f"/tables/ref:{WHEEL}", ref(name)
    spot = {"kind": "straight", "numbers": [int(on)]} if on.isdecimal() else {"kind": on}
    move = {"type": "bet", "amount": int(amount), **spot}
    call("POST", f"{table}/seats", {"player": player}, fine="already_seated")
    try:
        round = call("POST", f"{table}/moves", {"player": player, "move": move})["round"]
        play_out(table, call("POST", f"{table}/deal", {"round": round}))
    finally:
        send("DELETE", f"{table}/seats/{in_path(player)}")
    view = call("GET", table, **{"as": player})
    net = sum(result["net"] for result in view["last_result"]["results"] if result["player"] == view["as"])
    return f"The ball falls on {view['last_result']['faces'][0]}: {net:+}. You have {view['balance']}."


def duel(name, other, stake="10"):
    """A challenge is a private table at which the challenger has staked. If it lapses, the house refunds them."""
    if name == other:
        return "Choose somebody else."
    me, waiting = call("GET", "/me")["id"], None
    for table in call("GET", "/tables", player=ref(other), game="whiras_luck", **{"as": ref(name)})["tables"]:
        if table["client"] == me and table["in_play"]:
            waiting = table
    if waiting is None:
        return challenge(name, other, int(stake), me)
    table = f"/tables/{waiting['id']}"
    call("POST", f"{table}/seats", {"player": ref(name)}, fine="already_seated")
    results = play_out(table, call("POST", f"{table}/moves", {"player": ref(name), "move": {"type": "enter"}}))
    call("POST", f"{table}/close")
    nets = {call("GET", f"/players/{result['player']}")["name"]: result["net"] for result in results}
    return "The cards are shown: " + ", ".join(f"{who} {net:+}" for who, net in nets.items()) + "."


def challenge(name, other, stake, me):
    for lapsed in call("GET", "/tables", game="whiras_luck", status="open", limit=1000)["tables"]:
        if lapsed["client"] == me and not lapsed["in_play"]:
            call("POST", f"/tables/{lapsed['id']}/close")
    options = {"stake": stake, "auto_deal": True, "betting_seconds": 300}
    opened = call("POST", "/tables", {"game": "whiras_luck", "invited": [ref(name), ref(other)], "options": options})
    call("POST", f"/tables/{opened['id']}/seats", {"player": ref(name)})
    call("POST", f"/tables/{opened['id']}/moves", {"player": ref(name), "move": {"type": "enter"}})
    return f"You challenge {other} for {stake}. They have five minutes to say: duel {name}"


def top():
    standings = call("GET", "/reports/standings", limit=5)["standings"]
    return "  ".join(f"{it['rank']}. {it['name']} {it['net']:+}" for it in standings) or "Nobody has played today."


def reply(name, message):
    match message.split():
        case ["daily"]:
            return daily(name)
        case ["bet", on, amount] if amount.isdecimal():
            return bet(name, on, amount)
        case ["duel", other]:
            return duel(name, other)
        case ["duel", other, stake] if stake.isdecimal():
            return duel(name, other, stake)
        case ["top"]:
            return top()
    return HELP


if __name__ == "__main__":
    print(f"Type NAME: MESSAGE. {HELP}")
    for line in sys.stdin:
        name, _, message = (part.strip() for part in line.partition(":"))
        try:
            said = reply(name, message)
        except Refused as refused:
            (problem,) = refused.args
            said = WORDS[problem["code"]].format(**problem) if problem["code"] in WORDS else problem["detail"]
        print(f"@{name} {said}", flush=True)
