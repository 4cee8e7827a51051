import json

from tests.floor import code


async def test_bad_input_gets_a_4xx_that_names_the_field_and_writes_nothing(floor):
    player = await floor.player()
    table = await floor.table("roulette", player)
    buy_in, moves = f"/players/{player}/buy-ins", f"/tables/{table}/moves"

    def bet(**fields):
        return {"player": player, "move": {"type": "bet", "kind": "red", "amount": 1} | fields}

    def options(**given):
        return {"game": "roulette", "options": given}

    deep = "[" * 20_000 + "]" * 20_000
    cases = [
        *((buy_in, {"amount": amount}, "amount") for amount in (0, -1, "5", 5.0, True, None, [5], 10**12 + 1, 10**40)),
        (buy_in, {}, "amount"),
        (buy_in, {"amount": 1, "amuont": 1}, "amuont"),
        (buy_in, {"amount": 1, "note": "a\0b"}, "note"),
        (buy_in, {"amount": 1, "note": "n" * 2001}, "note"),
        (buy_in, '{"amount": 1e999}', "amount"),
        (buy_in, '{"amount": NaN}', "JSON"),
        (buy_in, '{"amount": 1', "JSON"),
        (buy_in, "[]", "object"),
        (buy_in, b'{"amount": 1, "note": "\xff"}', "UTF-8"),
        (buy_in, '{"amount": 1, "note": "' + "n" * 70_000 + '"}', "body"),
        *(("/players", {"name": name}, "name") for name in ("", "  ", "a\0", "a\n", "n" * 201, 7)),
        ("/players", '{"name": "\\ud800"}', "surrogate"),
        ("/tokens", {"role": "timer", "name": "Clock"}, "role"),
        ("/tables", {"game": "roulette", "chance": "loaded"}, "chance"),
        ("/tables", {"game": "roulette", "bank": -1}, "bank"),
        ("/tables", options(seats=25), "seats"),
        ("/tables", options(min_bet=5, max_bet=4), "min_bet"),
        ("/tables", options(betting_seconds=0), "betting_seconds"),
        ("/tables", options(auto_deal="yes"), "auto_deal"),
        ("/tables", options(stake=1), "stake"),
        ("/tables", f'{{"game": "roulette", "options": {{"seats": {deep}}}}}', "options"),
        (moves, f'{{"player": "{player}", "move": {deep}}}', "move"),
        (moves, {"player": player, "move": {"type": "enter"}}, "move"),
        (moves, {"player": player, "move": None}, "move"),
        (moves, {"player": player + "\0", "move": {}}, "player"),
        (moves, bet(amount="1"), "amount"),
        (moves, bet(amount=0), "amount"),
        (moves, bet(kind="straight", numbers=[37]), "numbers"),
        (moves, bet(colour="red"), "colour"),
        (moves, bet() | {"seed": "é" * 33}, "seed"),
        (moves, bet() | {"step": -1}, "step"),
    ]
    size, remembered = await floor.size(), await floor.sql("SELECT count(*) FROM requests")
    for path, body, named in cases:
        caller = floor.client if path == moves else floor.owner
        answer = await caller.send("POST", path, content=body if isinstance(body, str | bytes) else json.dumps(body))
        assert code(answer)[0] == (413 if named == "body" else 400), (path, str(body)[:80], answer.text)
        assert named in answer.json()["detail"], (str(body)[:80], answer.text)
    assert (await floor.size(), await floor.sql("SELECT count(*) FROM requests")) == (size, remembered)


async def test_a_bad_query_names_its_parameter(floor):
    for query, named in (
        ("/events?limit=1001", "limit"),
        ("/events?limit=0", "limit"),
        ("/events?after=-1", "after"),
        ("/events?after=" + "9" * 30, "after"),
        ("/approvals?after=ply_12", "the id of an approval"),
        (f"/players/{await floor.player()}/refusals?after=12", "the id of a refusal"),
        ("/events?from=yesterday", "from"),
        ("/events?to=2026-12-21T20:00:00", "to"),
        ("/events?from=0001-01-01T00:00:00%2B23:00", "from"),
        ("/events?to=9999-12-31T23:59:59-23:00", "to"),
        ("/events?player=%00", "player"),
        ("/events?limit=1&limit=2", "limit"),
        ("/events?tabel=x", "tabel"),
        ("/players?search=%ff", "UTF-8"),
        ("/reports/edge?by=moon", "by"),
        ("/me?x=1", "x"),
    ):
        answer = await floor.owner.send("GET", query)
        assert (code(answer), named in answer.json()["detail"]) == ((400, "invalid_request"), True), answer.text


async def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(floor):
    async def chunks():
        for _ in range(70):
            yield b" " * 1000

    assert code(await floor.owner.send("POST", "/players", content=chunks())) == (413, "body_too_large")


async def test_every_error_is_a_problem_with_a_request_id(floor, service_log):
    for method, path, expected in (
        ("GET", "/nothing", (404, "not_found")),
        ("PUT", "/players", (405, "method_not_allowed")),
        ("GET", "/players/ply_none", (404, "player_not_found")),
        ("GET", "/players/%00", (404, "player_not_found")),
        ("GET", "/tables/tbl_none", (404, "table_not_found")),
        ("GET", "/rounds/rnd_none", (404, "round_not_found")),
        ("GET", f"{floor.url}/v1/houses/none/me", (404, "house_not_found")),
        ("GET", "/reports/edge?min_position=999999", (422, "position_beyond_log")),
    ):
        answer = await floor.owner.send(method, path)
        assert (code(answer), answer.json()["status"]) == (expected, expected[0])
        assert answer.headers["x-request-id"]
        assert answer.headers["cache-control"] == "no-store"
    await floor.owner.send("GET", "/me", headers={"X-Request-ID": "ours-1"})
    await floor.owner.get("/me")
    (line,) = [
        line for line in map(json.loads, service_log.getvalue().splitlines()) if line.get("request_id") == "ours-1"
    ]
    assert (line["path"], line["status"]) == ("/v1/houses/main/me", 200)


async def test_a_name_is_only_text_to_a_search(floor):
    names = ["Zoë 100%", "ZOË.*", "Anne'); DROP TABLE people; --", "[Zed\\"]
    for name in names:
        await floor.player(0, name)

    async def found(part):
        return [player["name"] for player in (await floor.cashier.get("/players", search=part))["players"]]

    assert [await found(part) for part in ("zoë", "%", ".*", "'", "[z", "\\")] == [
        *(names[:2], names[:1], names[1:2], names[2:3], names[3:], names[3:])
    ]


async def test_a_search_narrows_a_lookup_by_reference(floor):
    await floor.player(0, "Zoë", ref="ticket-7")
    for search, matches in {"ZOË": 1, "Ticket": 1, "Anne": 0, ".*": 0}.items():
        assert len((await floor.cashier.get("/players", ref="ticket-7", search=search))["players"]) == matches


async def test_a_query_takes_neither_null_for_nothing_nor_a_number_for_a_time(floor):
    for path in ("/events?to=null", "/events?from=2026", "/reports/edge?min_position=NULL", "/days?to=0000-01-01"):
        assert code(await floor.auditor.send("GET", path)) == (400, "invalid_request"), path
    assert await floor.auditor.get("/events", to="2000-01-01T00:00:00+01:00") == {"events": []}
