"""What is changed in the database while no node runs is not believed."""

import contextlib
import io
import json

import pytest

from bryony_service.audit.exports import export
from bryony_service.audit.inspection import inspect
from bryony_service.backups.restoring import load
from bryony_service.backups.rewinds import void_live_rounds
from bryony_service.node import upgrade
from bryony_service.node.node import Node
from bryony_service.store.repair import repair_books
from tests.compatibility.test_releases import RELEASES, installed, kept
from tests.conftest import scratch_database
from tests.floor import Caller, Floor, client_for, code, serve
from tests.process import Service

DAMAGED = 503, "log_damaged"


def edit(old, new, where="true"):
    return f"UPDATE events SET line = replace(encode(line, 'escape'), '{old}', '{new}')::bytea WHERE {where}"


@pytest.fixture
async def down(database, tmp_path):
    """A house that no node serves. Anne has 100 coins, besides 10 on 17 and 5 on red."""
    async with serve(tmp_path, database) as floor:
        await floor.staffed()
        floor.anne = await floor.player(115)
        floor.wheel = await floor.table("roulette", floor.anne, chance="recorded", betting_seconds=None)
        floor.first_bet = (await floor.bet(floor.wheel, floor.anne, "straight", 10, [17]))["position"]
        await floor.bet(floor.wheel, floor.anne, "red", 5)
    return floor


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE balances SET balance = 1000 WHERE account = 'player:{anne}'",
        "UPDATE balances own SET balance = vault.balance, seal = vault.seal FROM balances vault"
        " WHERE own.house = vault.house AND vault.account = 'vault' AND own.account = 'player:{anne}'",
        "UPDATE balances SET balance = 1000, seal = NULL WHERE account = 'player:{anne}'",
        "UPDATE records SET value = replace(value, 'cashier', 'owner') WHERE kind = 'token'",
        "UPDATE records SET value = '?' WHERE kind = 'house'",
        "DELETE FROM records WHERE kind = 'live_round'",
        "UPDATE heads SET at = '3' || substr(at, 2)",
        "UPDATE heads SET seal = substr(seal, 1, 32)",
        edit("[17]", "[16]", "position = {first_bet}"),
        "UPDATE events SET line = '?' WHERE position = {first_bet}",
        "UPDATE events SET round = NULL WHERE position = {first_bet}",
    ],
)
async def test_a_change_stops_the_house_before_anything_is_decided_on_it(down, change):
    await down.sql(change.format(**vars(down)))
    size = await down.sql("SELECT size FROM heads")
    async with another_node(down) as floor:
        assert code(await floor.cashier.send("POST", f"/players/{down.anne}/cash-outs", {"amount": 100})) == DAMAGED
        assert floor.node.houses["main"].writer.damaged
    assert await down.sql("SELECT size FROM heads") == size


@contextlib.asynccontextmanager
async def another_node(floor):
    """As `bryony serve` does, it starts though `main` has stopped."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Node, "found", _nothing)
        async with floor.another_node() as other:
            yield other


async def _nothing(*_):
    pass


async def test_a_rebuild_mends_a_balance_a_seal_and_the_heads_time(down):
    await down.sql("UPDATE balances SET balance = 1000 WHERE account = $1", f"player:{down.anne}")
    await down.sql("UPDATE records SET seal = 1 WHERE kind = 'house'")
    await down.sql("UPDATE heads SET at = '3' || substr(at, 2)")
    async with Node.open(down.folder, down.database.service) as node:
        house = await node.house("main")
        assert not (await inspect(house)).sound
        mended = await repair_books(node.database, "main", house.keys.seal)
        assert set(mended) == {("balance", f"player:{down.anne}"), ("house", "house"), ("head", "at")}
        assert (await inspect(house)).differences == []
    async with down.another_node() as floor:
        await floor.spin(down.wheel, 17)
        assert await floor.balance(down.anne) == 100 + 360


async def test_a_secret_that_is_made_to_name_the_owners_token_opens_nothing(down):
    ((owner,),) = await down.sql("SELECT id FROM records WHERE value LIKE '%owner%'")
    await down.sql("UPDATE credentials SET token = $1 WHERE token = $2", owner, down.dealer.id)
    async with down.another_node() as floor:
        assert code(await floor.dealer.send("POST", "/tokens", {"role": "owner", "name": "x"})) == (401, "unauthorized")
        assert [found.table for found in (await inspect(floor.node.houses["main"])).differences] == ["credentials"]


async def test_a_ref_that_is_made_to_name_another_names_nobody_until_staff_set_it_again(floor):
    anne, thief = await floor.player(0, ref="anne"), await floor.player(0)
    await floor.manager.post("/tables", {"game": "merelon", "ref": "duel"})
    await floor.sql("UPDATE table_refs SET id = $1", await floor.table())
    ((seal,),) = await floor.sql("UPDATE people SET ref = NULL WHERE player = $1 RETURNING seal", anne)
    await floor.sql("UPDATE people SET ref = 'anne', seal = $2 WHERE player = $1", thief, seal)
    await floor.cashier.patch(f"/players/{thief}", {"name": "Renamed"})
    assert code(await floor.cashier.send("POST", "/players/ref:anne/buy-ins", {"amount": 5})) == (
        404,
        "player_not_found",
    )
    assert code(await floor.client.send("GET", "/tables/ref:duel")) == (404, "table_not_found")
    assert (await floor.client.get("/players", ref="anne"))["players"] == []
    assert [found.table for found in (await inspect(floor.node.houses["main"])).differences] == ["people", "table_refs"]
    for player, ref in ((thief, None), (anne, "anne")):
        await floor.cashier.patch(f"/players/{player}", {"ref": ref})
    assert (await floor.client.get("/players/ref:anne"))["id"] == anne
    await floor.manager.post(f"/players/{anne}/erasure")
    assert await floor.sql("SELECT FROM people WHERE seal IS NOT NULL") == []


async def test_an_imported_ref_is_sealed(floor):
    (guest,) = (await floor.cashier.post("/imports/players", content=b"name,ref\nAnne,M-1\n"))["players"]
    assert (await floor.client.get("/players/ref:M-1"))["id"] == guest["id"]


async def test_a_changed_answer_is_neither_repeated_nor_decided_again(floor):
    path = f"/players/{(anne := await floor.player(0))}/buy-ins"
    await floor.cashier.post(path, {"amount": 5}, key="once")
    await floor.sql("UPDATE requests SET answer = replace(encode(answer, 'escape'), ':5', ':500')::bytea")
    assert code(await floor.cashier.send("POST", path, {"amount": 5}, key="once")) == DAMAGED
    assert await floor.balance(anne) == 5


async def test_one_houses_unreadable_event_stops_that_house_alone(down, tmp_path):
    tokens = []
    async with Node.open(down.folder, down.database.service) as node:
        await node.found("annex", tokens.append)
    await down.sql("UPDATE events SET line = '?' WHERE position = $1", down.first_bet)
    service = Service(down.folder, "--database-url", down.database.service, log=tmp_path / "serve.log")
    await service.start()
    try:
        async with client_for(service.url) as main, client_for(service.url, "annex") as annex:
            assert code(await Caller(main, down.owner.token).send("GET", "/tables")) == DAMAGED
            await Caller(annex, tokens[0]).post("/vault/deposits", {"amount": 1})
    finally:
        assert await service.stop() == 0


@pytest.mark.parametrize("regrown_by", [1, 3])
@pytest.mark.parametrize("path", ["/checkpoint", "/export"])
async def test_a_node_signs_no_head_that_does_not_extend_the_last_one_it_saw(floor, path, regrown_by):
    buy_ins = f"/players/{await floor.player(0)}/buy-ins"
    tables = "heads", "events", "entries", "tree", "balances", "records"
    for table in tables:
        await floor.sql(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
    await floor.cashier.post(buy_ins, {"amount": 7})
    house = floor.node.houses["main"]
    house.writer._cache.drop()  # As when it loses the database.
    for table in tables:
        await floor.sql(f"DELETE FROM {table}")
        await floor.sql(f"INSERT INTO {table} SELECT * FROM old_{table}")
    async with floor.another_node() as other:
        for _ in range(regrown_by):
            await other.cashier.post(buy_ins, {"amount": 8})
    with pytest.raises(Exception, match="no longer begins"):
        await (house.checkpoint() if path == "/checkpoint" else anext(export(house)))


async def test_a_node_that_forgot_its_books_proves_the_log_has_only_grown_and_goes_on(floor, other):
    buy_ins = f"/players/{(anne := await floor.player(0))}/buy-ins"
    for more in (1, 2, 70):
        floor.node.houses["main"].writer._cache.drop()
        for _ in range(more):
            await other.cashier.post(buy_ins, {"amount": 1})
        assert (await floor.auditor.send("GET", "/export")).is_success
    assert await floor.balance(anne) == 73


@pytest.fixture
async def old(postgres, tmp_path):
    """What 0.1.0 stored, with its schema migrated, before any node has started."""
    async with scratch_database(postgres, migrated=False) as database:
        with (RELEASES[0] / "backup.gz").open("rb") as file:
            await load(file, installed(RELEASES[0], tmp_path), database.owner)
        await upgrade.migrate(database.owner, postgres.service_role)
        floor = Floor(None, None, tmp_path, database)
        for role, token in kept(RELEASES[0], "house")["tokens"].items():
            setattr(floor, role, Caller(None, token))
        yield floor


def errors(log: io.BytesIO):
    return [line for line in map(json.loads, log.getvalue().splitlines()) if line["level"] == "error"]


async def test_the_upgrade_takes_rows_from_the_log_and_names_those_that_differed(old, service_log):
    ((vault,),) = await old.sql("UPDATE balances SET balance = balance + 900 WHERE account = 'vault' RETURNING balance")
    await old.sql("UPDATE heads SET at = '3' || substr(at, 2)")
    ((owner,),) = await old.sql(
        """UPDATE credentials SET token = (SELECT min(id) FROM records WHERE kind = 'token' AND value LIKE '%owner%')
           WHERE token = (SELECT min(id) FROM records WHERE kind = 'token' AND value LIKE '%dealer%') RETURNING token"""
    )
    async with Node.open(old.folder, old.database.service, sealing=False) as node:
        assert {found.table for found in (await inspect(await node.house("main"))).differences} == {"heads", "balances"}
    async with old.another_node() as floor:
        assert (await floor.accounts())["vault"] == vault - 900
        assert code(await floor.owner.send("GET", "/tokens")) == (401, "unauthorized")
    mended, doubted, *_ = errors(service_log)
    assert (mended["rows"], doubted["tokens"]) == (["balance vault", "head"], [owner])


async def test_the_upgrade_seals_refs_as_they_stand(old):
    ((player, ref), *_) = await old.sql("SELECT player, ref FROM people WHERE house = 'main' AND ref IS NOT NULL")
    async with old.another_node() as floor:
        assert [found["id"] for found in (await floor.cashier.get("/players", ref=ref))["players"]] == [player]


async def test_the_upgrade_vouches_for_nothing_over_a_log_that_was_changed(old):
    await old.sql(
        edit('"amount":', '"amount":1', "position = (SELECT min(position) FROM events WHERE type LIKE 'cage.%')")
    )
    async with Node.open(old.folder, old.database.service) as node:
        assert node.houses["main"].writer.damaged
    assert await old.sql("SELECT FROM balances WHERE seal IS NOT NULL") == []


async def test_an_old_head_that_is_put_back_has_nothing_sealed_again_unless_the_operator_says_so(old, service_log):
    (head,) = await old.sql("SELECT seal FROM heads")
    async with Node.open(old.folder, old.database.service):
        assert errors(service_log) == []
    await old.sql("UPDATE heads SET seal = $1", *head)
    await old.sql("UPDATE credentials SET seal = NULL")
    async with Node.open(old.folder, old.database.service) as node:
        with pytest.raises(Exception, match="after-rewind"):
            await (await node.house("main")).writer.head()
    assert await old.sql("SELECT FROM credentials WHERE seal IS NOT NULL") == []
    async with Node.open(old.folder, old.database.service) as node:
        assert (await void_live_rounds(await node.house("main"))).rounds


async def test_no_reversal_or_correction_rests_on_an_event_that_was_changed(floor):
    anne = await floor.player(0)
    bought = (await floor.cashier.post(f"/players/{anne}/buy-ins", {"amount": 77}))["position"]
    wheel = await floor.table("roulette", anne, chance="recorded")
    bet = (await floor.bet(wheel, anne, "straight", 10, [17]))["position"]
    await floor.spin(wheel, 5)
    await floor.sql(edit(":77", ":7", f"position = {bought}"))
    await floor.sql(edit("[17]", "[16]", f"position = {bet}"))
    assert code(await floor.manager.send("POST", "/reversals", {"position": bought, "reason": "Slip"})) == DAMAGED
    corrections = f"/rounds/{(await floor.view(wheel))['last_round']}/corrections"
    assert code(await floor.manager.send("POST", corrections, {"faces": [16], "reason": "Slip"})) == DAMAGED
    assert await floor.balance(anne) == 67
