import csv
import io

import pytest

from bryony_domain.core.times import later
from bryony_domain.house.guest_records import PlayerErased
from bryony_service.base import clock
from bryony_service.store.expiry import forget_expired
from bryony_service.usecases.call import Call
from tests.floor import Caller, code
from tests.service.web.api.test_guests import stored_anywhere


async def days_pass(floor, monkeypatch, days):
    now = later(clock.now(), days * 86_400)
    monkeypatch.setattr(clock, "now", lambda: now)
    async with floor.node.database.reading() as connection:
        await forget_expired(connection, now)


async def note(floor, player, text):
    return (await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1, "note": text}))["position"]


async def notes_of(floor, player):
    return [line["note"] for line in (await floor.cashier.get(f"/players/{player}/statement"))["movements"]]


def card_for(floor, player):
    return floor.cashier.post(f"/players/{player}/sign-in-codes")


async def test_an_exclusion_outlives_erasure_at_the_cage_and_in_an_import_until_it_is_over(floor, monkeypatch):
    gone = await floor.player(0, "Ivy Lane", ref="M-1041")
    await floor.cashier.post(f"/players/{gone}/self-exclusions", {"days": 365})
    await floor.manager.post(f"/players/{gone}/erasure")
    assert await stored_anywhere(floor, "M-1041") == []

    for ref in ("M-1041", "m-1041 "):
        assert code(await floor.cashier.send("POST", "/players", {"name": "Ivy", "ref": ref})) == (409, "self_excluded")
    for query in ("", "?dry_run=true"):
        listed = await floor.cashier.send("POST", f"/imports/players{query}", content="name,ref\nAl,1\nIvy,M-1041\n")
        assert code(listed) == (409, "self_excluded") and "row 3" in listed.json()["detail"]
    renamed = await floor.cashier.send("PATCH", f"/players/{await floor.player()}", {"ref": "M-1041"})
    assert code(renamed) == (409, "self_excluded")

    await days_pass(floor, monkeypatch, 364)
    assert (await floor.cashier.send("POST", "/players", {"name": "Ivy", "ref": "M-1041"})).status_code == 409
    await days_pass(floor, monkeypatch, 2)
    assert await floor.sql("SELECT FROM held_refs") == []
    await floor.player(500, ref="M-1041")


async def test_no_new_spelling_or_change_of_reference_shakes_off_a_bar_but_lifting_it_does(floor):
    barred = await floor.player(0, ref="007")
    await floor.manager.post(f"/players/{barred}/bar", {"reason": "Rude"})
    assert code(await floor.cashier.send("POST", "/players", {"name": "B", "ref": "007"})) == (409, "ref_taken")
    for change in ({"ref": "007"}, {"ref": None}):
        await floor.cashier.patch(f"/players/{barred}", change)
        assert code(await floor.cashier.send("POST", "/players", {"name": "B", "ref": "7"})) == (409, "player_barred")
    await floor.manager.post(f"/players/{barred}/unbar")
    await floor.player(0, ref="007")


async def test_erasure_and_undoing_an_import_end_a_guests_tokens_and_codes(floor):
    imported = await floor.cashier.post("/imports/players", content="name\nAl\n")
    gone, stays = await floor.player(), await floor.player()
    table = await floor.table("roulette", gone)
    signed_in = await floor.nobody.post("/sign-ins", {"code": (await card_for(floor, gone))["code"]})
    tokens = Caller(floor.http, signed_in["token"]), await floor.token("player", player=gone)
    *ended, kept = [await card_for(floor, player) for player in (gone, imported["players"][0]["id"], stays)]

    await floor.manager.post(f"/players/{gone}/erasure")
    await floor.manager.post(f"/imports/{imported['id']}/undo", {"reason": "Twice"})

    for token in tokens:
        bet = await token.send("POST", f"/tables/{table}/moves", {"move": {"type": "bet", "kind": "red", "amount": 1}})
        assert code(bet) == (401, "unauthorized")
    for card in ended:
        assert code(await floor.nobody.send("POST", "/sign-ins", {"code": card["code"]})) == (401, "bad_code")
    await floor.nobody.post("/sign-ins", {"code": kept["code"]})


async def test_the_tokens_and_codes_that_an_older_erasure_left_alone_no_longer_work(floor):
    gone = await floor.player()
    token, card = await floor.token("player", player=gone), await card_for(floor, gone)
    as_in_0_1_0 = await Call.as_operator(floor.node, "main")
    await as_in_0_1_0.command(gone, PlayerErased())
    assert await floor.events(type="token.revoked") == []

    assert code(await token.send("GET", "/me")) == (401, "unauthorized")
    assert code(await floor.nobody.send("POST", "/sign-ins", {"code": card["code"]})) == (401, "bad_code")


async def test_a_record_is_corrected_field_by_field_and_the_log_says_only_which(floor):
    anne, _ = await floor.player(0, "Ane", ref="a"), await floor.player(0, ref="b")
    path = f"/players/{anne}"
    await floor.cashier.patch(path, {"name": "Anne", "born": "1990-02-28"})
    found = await floor.cashier.get(path)
    assert (found["name"], found["ref"], found["born"]) == ("Anne", "a", "1990-02-28")
    assert (await floor.dealer.get("/players", ref="a"))["players"][0]["born"] is None
    assert (await floor.events(type="player.amended"))[0]["data"] == {"changed": ["name", "born"]}
    for body in ({}, {"name": None}, {"born": "1990-02-30"}, {"born": "2999-01-01"}):
        assert code(await floor.cashier.send("PATCH", path, body)) == (400, "invalid_request")
    assert code(await floor.cashier.send("PATCH", path, {"ref": "b"})) == (409, "ref_taken")
    assert code(await floor.dealer.send("PATCH", path, {"name": "X"})) == (403, "forbidden")
    await floor.manager.post(f"{path}/erasure")
    assert await stored_anywhere(floor, "1990-02-28") == []
    assert code(await floor.cashier.send("PATCH", path, {"name": "Anne"})) == (409, "player_erased")


async def test_the_register_lists_the_barred_and_the_excluded_and_a_namesake_is_pointed_out(floor):
    barred = await floor.player(0, "=Rex Cole", born="1990-02-28")
    excluded, welcome = await floor.player(0, "Zoë Müller"), await floor.player(0, "Rex Hale")
    for player in (barred, welcome):
        await floor.manager.post(f"/players/{player}/bar", {"reason": "Rude"})
    await floor.manager.post(f"/players/{welcome}/unbar")
    until = (await floor.cashier.post(f"/players/{excluded}/self-exclusions", {"days": 1}))["excluded_until"]

    (listed,) = (await floor.dealer.get("/players", status="excluded"))["players"]
    assert (listed["id"], listed["excluded_until"]) == (excluded, until)
    assert [each["barred"] for each in (await floor.dealer.get("/players", search="rex"))["players"]] == [True, False]
    (row,) = csv.DictReader(io.StringIO((await floor.cashier.send("GET", "/players?status=barred&format=csv")).text))
    assert (row["id"], row["name"], row["born"], row["barred"]) == (barred, "'=Rex Cole", "1990-02-28", "true")
    assert (await floor.cashier.post("/players", {"name": "Muller, Zoe"}))["namesakes"] == [excluded]
    assert "namesakes" not in await floor.cashier.post("/players", {"name": "Rex Hale"})
    imported = await floor.cashier.post("/imports/players", content="name\nAl\nZOE MULLER\n")
    assert [each["rows"] for each in imported["warnings"] if each["code"] == "namesake"] == [[3]]


@pytest.mark.parametrize(
    ("name", "ref", "text", "left", "offered"),
    [
        ("Will", None, "she will be back", None, "she [erased] be back"),
        ("Ivy Lane", "5000", "keyed 5000, not 50000", None, "keyed [erased], not 50000"),
        ("Zoë Müller", None, "ZOE  MULLER's coat; Mu\u0308ller, Zoe", "[erased]'s coat; [erased]", None),
        ("Cyd O’Hare", "M-77", "Cyd O'Hare (m-77) and Mr OHare", "[erased] ([erased]) and Mr OHare", "Mr [erased]"),
        ("Anne Marsh", None, "Annette and Marshall", None, None),
        ("山田太郎", None, "山田太郎さん", "[erased]さん", None),
    ],
)
async def test_erasure_strikes_only_what_is_surely_the_guests_and_lists_the_rest(floor, name, ref, text, left, offered):
    gone, other = await floor.player(0, name, ref=ref), await floor.player(0, "Bob")
    await note(floor, other, text)
    await floor.manager.post(f"/players/{gone}/erasure")
    assert await notes_of(floor, other) == [left or text]
    listed = (await floor.manager.get(f"/players/{gone}/mentions"))["mentions"]
    assert [mention["struck"].endswith(offered) for mention in listed] == ([True] if offered else [])


async def test_a_manager_strikes_or_keeps_each_doubtful_note_and_can_touch_no_other(floor):
    gone, namesake = await floor.player(0, "Will Marsh"), await floor.player(0, "Will Marsh")
    await floor.owner.post("/staff", {"name": "Will Marsh", "role": "dealer"})
    texts = ["Will Marsh paid by card", "Lent by Mr Marsh", "Counted twice"]
    own, theirs, unrelated = [await note(floor, namesake, text) for text in texts]
    await floor.manager.post(f"/players/{gone}/erasure")
    assert await notes_of(floor, namesake) == texts
    assert (await floor.owner.get("/staff"))["staff"][0]["name"] == "Will Marsh"

    path = f"/players/{gone}/mentions"
    assert code(await floor.cashier.send("POST", f"{path}/{theirs}", {"strike": True})) == (403, "forbidden")
    await floor.manager.post(f"{path}/{theirs}", {"strike": True})
    await floor.manager.post(f"{path}/{own}", {"strike": False})
    for position in (own, unrelated):
        assert code(await floor.manager.send("POST", f"{path}/{position}", {"strike": True})) == (404, "note_not_found")
    assert await notes_of(floor, namesake) == [texts[0], "Lent by Mr [erased]", texts[2]]
    assert await floor.sql("SELECT FROM mentions") == []


async def test_an_erased_guest_who_moved_cash_is_named_to_auditors_alone_and_for_a_while(floor, monkeypatch):
    await floor.owner.patch("/controls", {"retention_days": 30})
    paid, idle = await floor.player(50, "Quenby Marsh", ref="q-1"), await floor.player(0, "Ida Idle")
    for player in (paid, idle, paid):
        await floor.manager.post(f"/players/{player}/erasure")
    await floor.owner.patch("/controls", {"retention_days": None})

    (found,) = (await floor.auditor.get("/players", search="quenby"))["players"]
    assert (found["id"], found["name"], found["ref"], found["erased"]) == (paid, "Quenby Marsh", "q-1", True)
    for caller in (floor.owner, floor.manager, floor.cashier, floor.client):
        assert (await caller.get(f"/players/{paid}"))["name"] is None
        assert (await caller.get("/players", search="quenby"))["players"] == []
    assert await stored_anywhere(floor, "Ida Idle") == []

    await days_pass(floor, monkeypatch, 29)
    assert (await floor.auditor.get(f"/players/{paid}"))["name"] == "Quenby Marsh"
    await days_pass(floor, monkeypatch, 2)
    assert await stored_anywhere(floor, "Quenby") == []


async def test_changing_a_record_before_its_erasure_hides_nothing_from_auditors(floor, monkeypatch):
    await floor.owner.patch("/controls", {"retention_days": 30})
    paid = await floor.player(50, "Quenby Marsh", ref="q-1", born="1990-02-28")
    idle, stays = await floor.player(0, "Ida Idle"), await floor.player(50, "Stan Stayer", ref="s-1")
    for player in (paid, idle, stays):
        for name in ("Nobody", "No One"):
            await floor.manager.patch(f"/players/{player}", {"name": name, "ref": None, "born": None})
    for player in (paid, idle, paid):
        await floor.manager.post(f"/players/{player}/erasure")

    (found,) = (await floor.auditor.get("/players", search="quenby"))["players"]
    assert (found["id"], found["name"]) == (paid, "No One (formerly Quenby Marsh, q-1, 1990-02-28; Nobody)")
    assert (await floor.manager.get("/players", search="quenby"))["players"] == []
    assert await stored_anywhere(floor, "Ida Idle") == []
    living = await floor.auditor.get(f"/players/{stays}")
    assert (living["name"], living["ref"]) == ("No One", None)

    await days_pass(floor, monkeypatch, 31)
    assert await stored_anywhere(floor, "Quenby") == await stored_anywhere(floor, "Stayer") == []
