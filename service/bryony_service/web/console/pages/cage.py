"""The cage: finding and registering guests, their coin, and what limits their play."""

from typing import get_args

from litestar import get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.limits import LimitName
from bryony_service.usecases import (
    cage,
    controls,
    corrections,
    guest_records,
    limits,
    lookups,
    players,
    statements,
    tokens,
)
from bryony_service.usecases.fields import Explained, PageQuery
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import refuse_if_waiting, requests_about
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

GUESTS_LISTED = 50
MOVEMENTS_LISTED = 20
NAMESAKES_LISTED = 5
NOTES_LISTED = 20
STATEMENT_LINES = 1_000

_COIN = {
    "buy-ins": (cage.buy_in, BoughtIn.event_type, "Bought in for"),
    "cash-outs": (cage.cash_out, CashedOut.event_type, "Cashed out"),
    "gifts": (cage.give_gift, GiftGiven.event_type, "Gave"),
}


def _at(player: str) -> str:
    return f"/console/guests/{player}"


async def find_guests(visit: Visit, limit: int) -> tuple[list[players.PlayerEntry], str | None]:
    """Those that the query asks for, and the `after` of the next page if there is one."""
    asked = visit.query.into(players.PlayerQuery, "search", "after", limit=limit + 1)
    found = (await players.list_players(visit.call, asked)).players
    return found[:limit], found[limit - 1].id if len(found) > limit else None


@get("/cage", guards=staff(players.get_player))
async def the_cage(visit: Visiting) -> Reply:
    found, after = await find_guests(visit, GUESTS_LISTED)
    return visit.render("cage.html", guests=found, after=after, last_day=await lookups.get_last_closed_day(visit.call))


@post("/guests", guards=staff(players.register_player))
async def register(visit: Visiting, form: Form) -> Reply:
    asked = form.into(players.Registration, "name", "ref", "house", "born")
    guest = await players.register_player(visit.call, asked)
    return visit.done(guest, _at(guest.value.id), f"{asked.name} is registered.")


@get("/guests/{player:str}", guards=staff(players.get_player))
async def guest(visit: Visiting, player: FromPath[str]) -> Reply:
    call, latest = visit.call, statements.StatementQuery(latest=True, limit=MOVEMENTS_LISTED)
    reverses, revokes = visit.may(corrections.reverse_transaction), visit.may(tokens.revoke_token)
    found = await players.get_player(call, player)
    namesakes = [id for id in await players.namesakes_of(call, found.name) if id != player] if found.name else []
    strikes = found.erased and visit.may(guest_records.list_mentions)
    mentions = (
        (await guest_records.list_mentions(call, player, PageQuery(limit=NOTES_LISTED))).mentions if strikes else []
    )
    cards = await lookups.list_unused_codes(call, [player]) if visit.may(lookups.list_unused_codes) else {}
    await visit.learn_names(found, [mention.player for mention in mentions])
    return visit.render(
        "guest.html",
        guest=found,
        namesakes=[await players.get_player(call, id) for id in namesakes[:NAMESAKES_LISTED]],
        mentions=mentions,
        card_until=cards.get(player),
        retention_days=(await controls.get_controls(call)).retention_days,
        requests=await requests_about(visit, player),
        limits=await limits.get_limits(call, player),
        statement=await statements.get_statement(call, player, latest),
        reversible=await lookups.list_reversible(call, player, MOVEMENTS_LISTED) if reverses else [],
        tokens=await visit.every(tokens.list_tokens, tokens.TokenQuery(player=player, role="player"))
        if revokes
        else [],
    )


@post("/guests/{player:str}/coin/{kind:str}", guards=staff(cage.buy_in))
async def move_coin(visit: Visiting, form: Form, player: FromPath[str], kind: FromPath[str]) -> Reply:
    if kind not in _COIN:
        raise NotFoundException
    (move, event_type, did), coins = _COIN[kind], form.into(cage.Coins, "note", "tender", "slip", amount=form.amount())
    await refuse_if_waiting(visit, player, event_type, coins.amount)
    return visit.done(await move(visit.call, player, coins), _at(player), f"{did} {visit.money.write(coins.amount)}.")


_REVERSED_AT = ("/guests/{player:str}", "/tills/{till:str}", "/tables/{table:str}", "/controls", "/safe")


@post([f"{page}/reversals" for page in _REVERSED_AT], guards=staff(corrections.reverse_transaction))
async def reverse(visit: Visiting, form: Form) -> Reply:
    asked = form.into(corrections.ReversalRequest, "reason", position=form.number("position", "The transaction"))
    done, back = await corrections.reverse_transaction(visit.call, asked), visit.here().removesuffix("/reversals")
    return visit.done(done, back, "The transaction is reversed. Both entries stay in the books.")


@post("/guests/{player:str}/limits", guards=staff(limits.set_limits))
async def set_limits(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    changed = {name: form.optional_amount(name, "A limit") for name in get_args(LimitName) if form.changed(name)}
    if not changed:
        return visit.unchanged(_at(player))
    done = await limits.set_limits(visit.call, player, form.into(limits.LimitsRequest, "reason", **changed))
    cooling = done.value.pending.keys() & changed.keys()
    return visit.done(done, _at(player), "A raised limit must cool off first." if cooling else "The limits are set.")


@post("/guests/{player:str}/bar", guards=staff(limits.bar_player))
async def bar(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    done = await limits.bar_player(visit.call, player, form.into(limits.BarRequest, "reason"))
    return visit.done(done, _at(player), "The guest is barred. They can still finish a round and cash out.")


@post("/guests/{player:str}/unbar", guards=staff(limits.unbar_player))
async def unbar(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    done = await limits.unbar_player(visit.call, player, form.into(Explained, "reason"))
    return visit.done(done, _at(player), "The bar is lifted.")


@post("/guests/{player:str}/self-exclusions", guards=staff(limits.exclude_player))
async def exclude(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    asked = form.into(limits.ExclusionRequest, days=form.number("days", "The number of days"))
    done = await limits.exclude_player(visit.call, player, asked)
    return visit.done(done, _at(player), "The guest is excluded, at their own wish.")


@get("/guests/{player:str}/statement", guards=staff(statements.get_statement))
async def statement(visit: Visiting, player: FromPath[str]) -> Reply:
    call, query, period = visit.call, visit.query, visit.period()
    asked = period | query.given("after") | {"limit": str(STATEMENT_LINES)}
    found = await statements.get_statement(call, player, query.into(statements.StatementQuery, **asked))
    refusals = (await statements.list_refusals(call, player, query.into(statements.RefusalQuery, **period))).refusals
    await visit.learn_names(refusals)
    return visit.render("statement.html", statement=found, refusals=refusals, period=period, asked=asked)
