import asyncio
import threading

from bryony_service.guest_lists.importing import Import
from tests.floor import code

LIST = "Guests\nName;Ref;Buy-in;Diet\nZoë;a;1200,00;fish\nBob;;5\nBob;c;\n".encode("cp1252")


def importing(caller, file, query="", **options):
    return caller.post(f"/imports/players{query}", content=file, **options)


async def stored_anywhere(floor, word):
    """The tables that hold a word, as text or in bytes."""
    tables = await floor.sql(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' OR tablename = 'pg_statistic'"
    )
    found = []
    for (table,) in tables:
        search = f'SELECT 1 FROM "{table}" AS row WHERE row::text ILIKE $1 OR row::text LIKE $2'
        if await floor.sql(search, f"%{word}%", f"%{word.encode().hex()}%"):
            found.append(table)
    return found


async def test_a_list_is_registered_and_bought_in_in_the_order_of_its_rows(floor):
    imported = await importing(floor.cashier, LIST)
    players = [await floor.cashier.get(f"/players/{player['id']}") for player in imported["players"]]
    assert [(p["name"], p["ref"], p["balance"]) for p in players] == [
        ("Zoë", "a", 1200),
        ("Bob", None, 5),
        ("Bob", "c", 0),
    ]
    assert (imported["registered"], imported["bought_in"], imported["ignored_columns"]) == (3, 1205, ["Diet"])
    assert imported["position"] == await floor.size()


async def test_a_dry_run_shows_the_rows_and_changes_nothing_not_even_its_key(floor):
    size = await floor.size()
    rehearsed = await importing(floor.cashier, LIST, "?dry_run=true", key="list")
    assert rehearsed["players"][0] == {"id": None, "row": 3, "name": "Zoë", "ref": "a", "buy_in": 1200}
    assert (rehearsed["registered"], await floor.size()) == (3, size)
    assert await stored_anywhere(floor, "Zoë") == []
    assert (await importing(floor.cashier, LIST, key="list"))["registered"] == 3


async def test_the_same_references_buy_nobody_in_twice_even_on_two_nodes_at_once(floor, other):
    file = b"name,ref,buy_in\nAnne,a,10\nBob,b,20\n"
    both = await asyncio.gather(importing(floor.cashier, file), importing(other.cashier, file))
    assert sorted((answer["registered"], answer["known"]) for answer in both) == [(0, 2), (2, 0)]
    longer = await importing(floor.cashier, file + b"Cat,c,40\n")
    assert [player["id"] for player in longer["players"][:2]] == [player["id"] for player in both[0]["players"]]
    assert (await floor.auditor.get("/days/current"))["figures"]["buy_ins"] == 70


async def test_one_doubtful_row_keeps_the_whole_list_out(floor):
    await floor.player(0, "Anne", ref="a")
    size = await floor.size()
    too_rich = b"name,buy_in\n" + b"Bob,1000000000000\n" * 9008
    for file, expected, told in [
        (b"name,buy_in\nBob,5\nCat,0.5\n", (400, "doubtful_rows"), "Row 3: the `buy_in` '0.5'"),
        (b"name,ref\nBob,b\nWynflaed,a\n", (400, "doubtful_rows"), "Row 3: the `ref` 'a' belongs to 'Anne'"),
        (too_rich, (409, "balance_limit"), "9008000000000000"),
    ]:
        for query in ("", "?dry_run=true"):
            response = await floor.cashier.send("POST", f"/imports/players{query}", content=file)
            assert code(response) == expected
            assert told in response.json()["detail"]
    assert await floor.size() == size
    assert await stored_anywhere(floor, "Wynflaed") == []
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert code(await floor.cashier.send("POST", "/imports/players", content=LIST, headers=form)) == (400, "not_csv")
    assert code(await floor.client.send("POST", "/imports/players", content=LIST)) == (403, "forbidden")


async def test_fifty_thousand_guests_are_imported_in_one_commit_of_short_events(floor):
    file = "name,ref,buy_in\n" + "".join(f"Guest {n},r{n},{n % 2}\n" for n in range(50_000))
    imported = await importing(floor.cashier, file.encode())
    assert len({player["id"] for player in imported["players"]}) == 50_000
    assert await floor.balance(imported["players"][-1]["id"]) == 1
    ((commits, events, longest),) = await floor.sql(
        "SELECT count(DISTINCT xmin::text), count(*), max(length(line)) FROM events WHERE stream LIKE 'ply%'"
    )
    assert (commits, events) == (1, 75_000)
    assert longest < 400


async def test_a_reset_reaches_guests_that_this_node_has_never_seen(floor, other):
    guests = [await floor.player(coins) for coins in (0, 100, 250)]
    done = await other.manager.post("/top-ups", {"amount": 100, "reset": True, "note": "A new game"})
    assert (done["guests"], done["given"], done["taken_back"]) == (2, 100, 150)
    guests.append(await floor.player(1))
    await other.manager.post("/top-ups", {"amount": 120})
    assert [await floor.balance(guest) for guest in guests] == [120] * 4


async def test_an_erased_person_is_nowhere_in_the_database_and_no_retry_acts_twice(floor):
    registration = {"name": "Quenby Marsh", "ref": "member-77"}
    quenby = (await floor.cashier.post("/players", registration, key="register"))["id"]
    buy_in = {"amount": 50, "note": "Paid in doubloons"}
    first = await floor.cashier.post(f"/players/{quenby}/buy-ins", buy_in, key="buy")
    await floor.owner.post("/tokens", {"role": "player", "player": quenby, "name": "Quenby's telephone"})
    assert code(await floor.cashier.send("POST", "/players", registration)) == (409, "ref_taken")
    file = b"name,ref,buy_in\nQuenby Marsh,member-77,9\n"
    await importing(floor.cashier, file, key="list")
    bob = await floor.player(0, "Bob")
    await floor.manager.post(f"/players/{bob}/gifts", {"amount": 1, "note": "QUENBY MARSH (member-77) spilt his wine"})
    await floor.player(0, "Cat", ref="c")
    await floor.sql("ANALYZE")
    assert await stored_anywhere(floor, "Quenby") != []

    assert code(await floor.cashier.send("POST", f"/players/{quenby}/erasure")) == (403, "forbidden")
    erased = await floor.manager.post(f"/players/{quenby}/erasure")

    assert (await floor.cashier.post("/players", registration, key="register"))["id"] == quenby
    assert await floor.cashier.post(f"/players/{quenby}/buy-ins", buy_in, key="buy") == first
    await importing(floor.cashier, file, key="list")
    assert await floor.size() == erased["position"]
    for word in ("Quenby", "member-77", "doubloons"):
        assert await stored_anywhere(floor, word) == []
    player = await floor.cashier.get(f"/players/{quenby}")
    assert (player["name"], player["ref"], player["balance"]) == (None, None, 50)
    (gift,) = (await floor.cashier.get(f"/players/{bob}/statement"))["movements"]
    assert gift["note"] == "[erased] ([erased]) spilt his wine"


async def test_the_node_answers_while_a_list_is_being_decided(floor, monkeypatch):
    begun, answered, work = threading.Event(), threading.Event(), Import.work

    def slowly(self, decider):
        begun.set()
        assert answered.wait(20)
        return work(self, decider)

    monkeypatch.setattr(Import, "work", slowly)
    imported = asyncio.ensure_future(importing(floor.cashier, LIST))
    await asyncio.to_thread(begun.wait, 20)
    assert (await floor.cashier.send("GET", "/key")).is_success
    answered.set()
    assert (await imported)["registered"] == 3
